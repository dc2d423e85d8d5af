#pragma once

// The analyses in which one Transform serves all rows.

#include "assim/members.hpp"

#include <skerry/core/launch.hpp>

#if SKERRY_HAS_KOKKOS_KERNELS
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#endif

namespace skerry::assim::detail {

using Strided =
    Kokkos::View<double**, Kokkos::LayoutStride, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

/// c = a b.
KOKKOS_FORCEINLINE_FUNCTION void multiply(const Strided& a, const Strided& b, const Strided& c) {
#if SKERRY_HAS_KOKKOS_KERNELS
  using Plain = KokkosBatched::Trans::NoTranspose;
  KokkosBatched::SerialGemm<Plain, Plain, KokkosBatched::Algo::Gemm::Unblocked>::invoke(1.0, a, b,
                                                                                        0.0, c);
#else
  for (std::size_t i = 0; i < c.extent(0); ++i) {
    for (std::size_t j = 0; j < c.extent(1); ++j) {
      c(i, j) = 0;
      for (std::size_t k = 0; k < a.extent(1); ++k) c(i, j) += a(i, k) * b(k, j);
    }
  }
#endif
}

struct ApplyTransform {
  double* transform;
  int rank, members;
  Spreading spreading;
  double* state;

  std::int64_t work_values() const { return rank + members; }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Array work) const {
    double* values = state + row * members;
    const double mean = mean_of(values, members);
    const Array changes = work.take(members);
    for (int j = 0; j < members; ++j) changes[j] = values[j] - mean;
    const auto stride = static_cast<std::size_t>(&changes[1] - &changes[0]);
    const Strided by_member(changes.data, Kokkos::LayoutStride(1, 1, members, stride));
    const Strided by_rank(work.data, Kokkos::LayoutStride(1, 1, rank, stride));
    multiply(by_member, Strided(transform, Kokkos::LayoutStride(members, 1, rank, members)),
             by_rank);
    multiply(by_rank,
             Strided(transform + std::int64_t{rank} * members,
                     Kokkos::LayoutStride(rank, members, members, 1)),
             by_member);
    update_members(values, members, mean, changes, spreading);
  }
};

}  // namespace skerry::assim::detail
