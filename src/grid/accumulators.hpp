#pragma once

// The sums that last between calls. They are held in Real, and short runs of terms are added to
// them. In float that is precise enough for a few runs. A target that gets more is summed with
// compensation, in a second array that exists only once some target needs it.

#include "core/tuning/grid.hpp"

#include <skerry/core/parallel.hpp>
#include <skerry/grid/targets.hpp>

#include <limits>
#include <vector>

namespace skerry::grid::detail {

/// Each plain addition may cost 6e-8, so this many cost under 2e-6.
inline constexpr std::int64_t max_plain_runs = 32;

/// The elements from `first` on.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Span<T> tail(const Span<T>& array, std::int64_t first) {
  return span(array, first, array.size() - first);
}

/// 0 where `is_kept`, else NaN: added to values, it blanks the others.
template <class Real>
std::vector<Real> nan_unless(const std::vector<bool>& is_kept) {
  std::vector<Real> mask;
  mask.reserve(is_kept.size());
  for (const bool kept : is_kept) mask.push_back(kept ? 0 : std::numeric_limits<Real>::quiet_NaN());
  return mask;
}

/// Scratch in which a team adds up its threads' sums, in a fixed order.
template <class T, int Threads, int Count>
struct TeamSums {
  T by_thread[Threads][Count];

  /// Gives every thread the totals. Ends with a barrier.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Member& team, T (&sums)[Count]) {
    for (int k = 0; k < Count; ++k) by_thread[team.team_rank()][k] = sums[k];
    team.team_barrier();
    for (int k = 0; k < Count; ++k) {
      sums[k] = 0;
      for (int thread = 0; thread < Threads; ++thread) sums[k] += by_thread[thread][k];
    }
    team.team_barrier();
  }
};

/// A kernel's handle on sums indexed [target][column].
template <class Real>
struct Accumulator {
  Span<Real> sum;
  Span<Real> compensation;
  Span<const std::int64_t> runs;  ///< by target, those of the present batch included
  std::int64_t columns;

  KOKKOS_FORCEINLINE_FUNCTION bool is_compensated(std::int64_t target) const {
    return sizeof(Real) == 4 && runs[target] > max_plain_runs;
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add_compensated(std::int64_t at, Value value) const {
    const double total = double{sum[at]} + compensation[at] + value;
    sum[at] = static_cast<Real>(total);
    compensation[at] = static_cast<Real>(total - static_cast<Real>(total));
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t target, std::int64_t column,
                                       Value value) const {
    const std::int64_t at = target * columns + column;
    if (is_compensated(target)) return add_compensated(at, value);
    sum[at] = static_cast<Real>(sum[at] + value);
  }
};

template <class Exec, class Real>
struct AccumulatorStorage {
  std::int64_t columns = 0;
  Vector<Real, Exec> sum;
  Vector<Real, Exec> compensation;

  AccumulatorStorage() = default;
  AccumulatorStorage(const Exec& exec, std::int64_t targets, std::int64_t columns)
      : columns(columns), sum(zeros<Real>(exec, "skerry::grid::sums", targets * columns)) {}

  Accumulator<Real> table(const Span<const std::int64_t>& runs = {}) const {
    return {span(sum), span(compensation), runs, columns};
  }

  void enable_compensation(const Exec& exec) {
    if (compensation.size() == sum.size()) return;
    compensation = zeros<Real>(exec, "skerry::grid::compensation", sum.size());
  }

  void clear(const Exec& exec) const {
    fill_with_zeros(exec, sum);
    fill_with_zeros(exec, compensation);
  }

  /// Sets every column to the single column of `plane`.
  void broadcast(const Exec& exec, const AccumulatorStorage& plane) {
    const bool compensated = plane.compensation.size() > 0;
    if (compensated) enable_compensation(exec);
    const Accumulator<Real> to = table();
    const Accumulator<Real> from = plane.table();
    const auto lanes = min<std::int64_t>(columns, tuning::Grid<Exec>::row_threads);
    par_for(
        "skerry::grid::broadcast", exec, plane.sum.size() * lanes, KOKKOS_LAMBDA(std::int64_t i) {
          const std::int64_t target = i / lanes;
          const Real sum = from.sum[target];
          const Real rest = compensated ? from.compensation[target] : Real(0);
          for (std::int64_t column = i % lanes; column < to.columns; column += lanes) {
            to.sum[target * to.columns + column] = sum;
            if (to.compensation.size() > 0) to.compensation[target * to.columns + column] = rest;
          }
        });
  }
};

/// Turns the sums, indexed [target][channel], into planes, indexed [channel][target]. Squares go
/// through scratch so that both the reads and the writes are contiguous.
template <class Exec, class Real>
struct ReadPlanes {
  static constexpr int side = tuning::Grid<Exec>::transpose_side;
  static constexpr int threads = tuning::Grid<Exec>::transpose_threads;
  static constexpr int across = threads < side ? threads : side;
  static constexpr int down = threads / across;

  struct Scratch {
    Real square[side][side + 1];
  };

  Accumulator<Real> sums;
  Accumulator<Real> weights;
  Quantity quantity;
  Span<Real> planes;
  std::int64_t plane_stride;
  std::int64_t targets;
  std::int64_t first_channel;
  std::int64_t channels;

  /// Calls visit(row, column) for this thread's part of a square that is `height` by `width`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_element(int thread, int height, int width,
                                                           const Visit& visit) {
    const int x = thread % across;
    const int y = thread / across;
    if (height == side && width == side) {  // fixed lengths let a GPU issue its loads together
      SKERRY_UNROLL_ON_DEVICE
      for (int i = 0; i < side / down; ++i) {
        for (int j = 0; j < side / across; ++j) visit(y + i * down, x + j * across);
      }
    } else {
      for (int row = y; row < height; row += down) {
        for (int column = x; column < width; column += across) visit(row, column);
      }
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    auto& square = team_scratch<Scratch>(team).square;
    const auto columns = static_cast<int>(ceil_div(channels, side));
    const std::int64_t top = std::int64_t{team.league_rank() / columns} * side;
    const std::int64_t left = std::int64_t{team.league_rank() % columns} * side;
    const auto height = static_cast<int>(min<std::int64_t>(side, targets - top));
    const auto width = static_cast<int>(min<std::int64_t>(side, channels - left));
    const int thread = team.team_rank();
    const auto mean = [](Real sum, Real weight) {
      constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
      return weight == 0 ? nan : sum / weight;
    };
    const std::int64_t corner = top * sums.columns + first_channel + left;
    const auto out = tail(planes, left * plane_stride + top);
    const auto write = [&](const auto& value) {
      for_each_element(thread, width, height,
                       [&](int c, int t) { out[c * plane_stride + t] = value(t, c); });
    };

    const bool one_plane = weights.columns == 1;
    const auto plane = tail(weights.sum, top);
    if (one_plane && quantity == Quantity::weight) {
      return write([&](int t, int /*c*/) { return plane[t]; });
    }
    const auto from =
        quantity == Quantity::weight ? tail(weights.sum, corner) : tail(sums.sum, corner);
    for_each_element(thread, height, width,
                     [&](int t, int c) { square[t][c] = from[t * sums.columns + c]; });
    if (!one_plane && quantity == Quantity::mean) {
      const auto weight = tail(weights.sum, corner);
      for_each_element(thread, height, width, [&](int t, int c) {
        square[t][c] = mean(square[t][c], weight[t * sums.columns + c]);
      });
    }
    team.team_barrier();
    if (one_plane && quantity == Quantity::mean) {
      return write([&](int t, int c) { return mean(square[t][c], plane[t]); });
    }
    write([&](int t, int c) { return square[t][c]; });
  }

  /// Does not fence.
  void launch(const Exec& exec) const {
    const std::int64_t squares = ceil_div(targets, side) * ceil_div(channels, side);
    if (squares == 0) return;
    Kokkos::parallel_for("skerry::grid::read", teams_with_scratch<Scratch>(exec, squares, threads),
                         *this);
  }
};

}  // namespace skerry::grid::detail
