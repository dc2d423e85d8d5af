#pragma once

// The kernels of the global filters and of particles. One thread analyses a row.

#include "assim/tables.hpp"
#include "core/tuning/assim.hpp"

#include <skerry/core/parallel.hpp>

#if SKERRY_HAS_KOKKOS_KERNELS
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#endif

namespace skerry::assim::detail {

/// One worker's array, whose values alternate with those of `Width` - 1 other workers.
template <int Width>
struct Workspace {
  Span<double> values;

  KOKKOS_FORCEINLINE_FUNCTION double& operator[](std::int64_t k) const { return values[k * Width]; }

  KOKKOS_FORCEINLINE_FUNCTION Workspace part(std::int64_t first, std::int64_t count) const {
    return {span(values, first * Width, count * Width)};
  }

  /// Splits off the first `count` values.
  KOKKOS_FORCEINLINE_FUNCTION Workspace take(std::int64_t count) {
    Workspace first = part(0, count);
    *this = part(count, values.size() / Width - count);
    return first;
  }
};

template <class Body, int Width>
struct AnalyseRows {
  Body body;
  Span<double> work;
  std::int64_t values, workers, rows;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t worker) const {
    const Workspace<Width> own{
        span(work, worker / Width * Width * values + worker % Width, Width * values)};
    SKERRY_KEEP_LOOP
    for (std::int64_t row = worker; row < rows; row += workers) body(row, own);
  }
};

/// Calls body(row, work), where `work` has room for body.work_values(). Rows share a bounded number
/// of workers, so the workspace does not grow with the model. Does not fence.
template <class Exec, class Body>
void for_each_row(const char* label, const Exec& exec, std::int64_t rows,
                  Vector<double, Exec>& workspace, const Body& body) {
  using Shape = tuning::Analysis<Exec>;
  const std::int64_t padded = ceil_div(body.work_values(), 16) * 16;  // to whole cache lines
  const std::int64_t workers =
      clamp<std::int64_t>(Shape::max_work_bytes / 8 / padded, 1,
                          clamp<std::int64_t>(rows, 1, Shape::max_workers(exec)));
  reserve(workspace, "skerry::assim::work",  // and one line more, where the last Spans end
          (ceil_div(workers, Shape::interleaved) * padded + 1) * Shape::interleaved);
  par_for(label, exec, workers,
          AnalyseRows<Body, Shape::interleaved>{body, workspace, padded, workers, rows});
}

/// The analysis of a row by a Transform that serves all rows.
struct ApplyTransform {
  template <class T>
  using Matrix =
      Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

  Span<const double> left, right;
  int rank, members;
  Spreading spreading;
  Span<double> state;

  std::int64_t work_values() const { return rank + members; }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Array work) const {
    const Span<double> values = span(state, row * members, members);
    const double mean = mean_of(values, members);
    const Array increments = work.take(members);
    for (int j = 0; j < members; ++j) increments[j] = values[j] - mean;
    multiply(increments, left, members, rank, work);
    multiply(work, right, rank, members, increments);
    update_members(values, members, mean, increments, spreading);
  }

  /// y = x a, for a matrix stored by row.
  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply(const Workspace<Width>& x,
                                                   const Span<const double>& a, int rows,
                                                   int columns, const Workspace<Width>& y) {
#if SKERRY_HAS_KOKKOS_KERNELS
    using Layout = Kokkos::LayoutStride;
    using Plain = KokkosBatched::Trans::NoTranspose;
    KokkosBatched::SerialGemm<Plain, Plain, KokkosBatched::Algo::Gemm::Unblocked>::invoke(
        1.0, Matrix<double>(x.values.data(), Layout(1, 1, rows, Width)),
        Matrix<const double>(a.data(), Layout(rows, columns, columns, 1)), 0.0,
        Matrix<double>(y.values.data(), Layout(1, 1, columns, Width)));
#else
    for (int j = 0; j < columns; ++j) y[j] = 0;
    for (std::int64_t i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) y[j] += x[i] * a[i * columns + j];
    }
#endif
  }
};

/// A LocalTable in a kernel's memory.
struct LocalObservations {
  Span<const double> values;
  int count, members;
  Localisation localisation;
  Span<const Position> positions;  ///< of the rows; empty if nothing is localised

  KOKKOS_FORCEINLINE_FUNCTION Span<const double> heading(std::int64_t k) const {
    return span(values, k * (LocalTable::heading + members), LocalTable::heading);
  }

  KOKKOS_FORCEINLINE_FUNCTION Span<const double> by_member(std::int64_t k) const {
    return span(values, k * (LocalTable::heading + members) + LocalTable::heading, members);
  }

  KOKKOS_FORCEINLINE_FUNCTION Position position_of(std::int64_t row) const {
    return positions.data() != nullptr ? positions[row] : Position{};
  }

  // The records from the first up to the second are near enough along x.
  KOKKOS_FORCEINLINE_FUNCTION int first_in_reach(const Position& here) const {
    return partition_point(0, count,
                           [&](int k) { return heading(k)[0] < here.x - localisation.radius; });
  }
  KOKKOS_FORCEINLINE_FUNCTION int first_beyond_reach(const Position& here) const {
    return partition_point(0, count,
                           [&](int k) { return heading(k)[0] <= here.x + localisation.radius; });
  }

  KOKKOS_FORCEINLINE_FUNCTION double weight(const Position& here, int record) const {
    const auto at = heading(record);
    return taper(here, {at[0], at[1], at[2]}, localisation);
  }

  /// Of the record's row of S with itself and those before it; empty if they are not listed.
  KOKKOS_FORCEINLINE_FUNCTION Span<const double> products(int record) const {
    const auto offset = static_cast<std::int64_t>(heading(record)[+LocalTable::products]);
    return span(values, offset, offset > 0 ? values.size() - offset : 0);
  }

  /// Multiplies a row's particle weights by the tapered likelihoods.
  KOKKOS_FORCEINLINE_FUNCTION void weigh(std::int64_t row, const Span<double>& weights) const {
    bool is_reached = false;
    const Position here = position_of(row);
    for (int record = first_in_reach(here), end = first_beyond_reach(here); record < end;
         ++record) {
      const double share = weight(here, record);
      if (!(share > 0)) continue;
      const auto logarithms = by_member(record);
      for (int j = 0; j < members; ++j)
        weights[j] = (is_reached ? weights[j] : math::log(weights[j])) + share * logarithms[j];
      is_reached = true;
    }
    if (is_reached) weights_from_logarithms(weights, members);
  }
};

}  // namespace skerry::assim::detail
