#pragma once

#include "core/tuning/stream.hpp"

#include <skerry/core/lanes.hpp>
#include <skerry/stream/stream.hpp>

namespace skerry::stream {

/// q = sqrt(2) - 1. A pass multiplies a by q (2 + q), which is then 1.
inline constexpr double scalar = 0.41421356237309505;

/// The whole packets of an array that is aligned for them, as Kokkos's allocations are.
template <class Group, class Real>
Span<Group> packets(const Span<Real>& array) {
  return span_at(reinterpret_cast<Group*>(array.data()),
                 array.size() * sizeof(Real) / sizeof(Group));
}

/// out[i] = formula(x[i], y[i]) for one of the first four kernels.
template <class Real, Kernel Which>
struct Elementwise {
  static constexpr bool reads_y = Which == Kernel::add || Which == Kernel::triad;

  Span<Real> out;
  Span<const Real> x, y;
  Real q = Real(scalar);

  KOKKOS_FORCEINLINE_FUNCTION Real formula(Real first, Real second) const {
    if (Which == Kernel::copy) return first;
    if (Which == Kernel::scale) return q * first;
    return Which == Kernel::add ? first + second : first + q * second;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    out[i] = formula(x[i], reads_y ? y[i] : Real(0));
  }
};

/// Work item i takes packets i, i + width, i + 2 width, ... Item `width` takes what is left over.
template <class Real, Kernel Which, class Shape>
struct Strided {
  using Group = Packet<Real, Shape::packet>;
  static constexpr int depth = Shape::packets_per_thread;

  Elementwise<Real, Which> element;
  std::int64_t size;
  std::int64_t width = size / (depth * Shape::packet);
  Span<Group> out_packets = packets<Group>(element.out);
  Span<const Group> x_packets = packets<const Group>(element.x);
  Span<const Group> y_packets = packets<const Group>(element.y);

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    if (i == width) {
      for (std::int64_t k = width * depth * Shape::packet; k < size; ++k) element(k);
      return;
    }
    Group x[depth];
    Group y[depth] = {};
    SKERRY_UNROLL
    for (int k = 0; k < depth; ++k) {
      x[k] = x_packets[i + k * width];
      if (element.reads_y) y[k] = y_packets[i + k * width];
    }
    SKERRY_UNROLL
    for (int k = 0; k < depth; ++k) {
      Group result;
      SKERRY_UNROLL
      for (int l = 0; l < Shape::packet; ++l) {
        result.lane[l] = element.formula(x[k].lane[l], y[k].lane[l]);
      }
      out_packets[i + k * width] = result;
    }
  }
};

/// Each team leaves the sum over its share of the packets in `partial`.
template <class Exec, class Real, class Shape>
struct StridedDot {
  using Group = Packet<Real, Shape::packet>;
  static constexpr int depth = Shape::dot_packets_per_thread;
  static constexpr int step = depth * Shape::dot_threads;  ///< packets that a team loads at once

  Span<const Real> a, b;
  Span<double> partial;
  std::int64_t size;
  Span<const Group> a_packets = packets<const Group>(a);
  Span<const Group> b_packets = packets<const Group>(b);

  using Sums = Lanes<double, Shape::packet>;

  KOKKOS_INLINE_FUNCTION double thread_sum(int thread, int team, int teams) const {
    const std::int64_t steps = size / (step * Shape::packet);
    constexpr bool interleaved = Shape::dot_interleaved;
    const std::int64_t last = interleaved ? steps : steps * (team + 1) / teams;
    Sums sums = Sums::all(0);
    for (std::int64_t s = interleaved ? team : steps * team / teams; s < last;
         s += interleaved ? teams : 1) {
      SKERRY_UNROLL
      for (int k = 0; k < depth; ++k) {
        const std::int64_t i = s * step + k * Shape::dot_threads + thread;
        sums.add_product(1, Sums::widen(a_packets[i]) * Sums::widen(b_packets[i]));
      }
    }
    double lanes[Shape::packet];
    sums.store(lanes);
    double sum = 0;
    SKERRY_UNROLL
    for (int l = 0; l < Shape::packet; ++l) sum += lanes[l];
    if (team == 0) {
      for (std::int64_t i = steps * step * Shape::packet + thread; i < size;
           i += Shape::dot_threads) {
        sum += double{a[i]} * b[i];
      }
    }
    return sum;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, int{Shape::dot_threads}),
        [&](int thread, double& sum) {
          sum += thread_sum(thread, team.league_rank(), team.league_size());
        },
        total);
    if (team.team_rank() == 0) partial[team.league_rank()] = total;
  }
};

/// One team adds up the partial sums.
template <class Exec, class Shape>
struct DotTotal {
  Span<const double> partial;
  int count;
  Span<double> result;  ///< one element

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, int{Shape::dot_threads}),
        [&](int thread, double& sum) {
          SKERRY_UNROLL_ON_DEVICE
          for (int first = 0; first < Shape::dot_teams; first += Shape::dot_threads) {
            sum += first + thread < count ? partial[first + thread] : 0;
          }
        },
        total);
    if (team.team_rank() == 0) result[0] = total;
  }
};

}  // namespace skerry::stream
