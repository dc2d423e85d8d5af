#pragma once

#include "core/tuning/grid.hpp"
#include "grid/sums.hpp"

#include <skerry/grid/targets.hpp>

#include <limits>

namespace skerry::grid::detail {

/// Turns the sums, indexed [target][channel], into planes, indexed [channel][target]. Squares go
/// through scratch so that both the reads and the writes are contiguous.
template <class Exec, class Real>
struct Readout {
  static constexpr int side = tuning::Grid<Exec>::transpose_side;
  static constexpr int threads = tuning::Grid<Exec>::transpose_threads;
  static constexpr int across = threads < side ? threads : side;
  static constexpr int down = threads / across;

  struct Scratch {
    Real square[side][side + 1];
  };

  SumTable<Real> sums;
  SumTable<Real> weights;
  Quantity quantity;
  Real* planes;
  std::int64_t plane_stride;
  std::int64_t targets;
  std::int64_t first_channel;
  std::int64_t channels;

  /// Calls visit(row, column) for this thread's part of a square that is `height` by `width`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void sweep(int thread, int height, int width,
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
    Real* out = planes + left * plane_stride + top;
    const auto write = [&](const auto& value) {
      sweep(thread, width, height, [&](int c, int t) { out[c * plane_stride + t] = value(t, c); });
    };

    const bool one_plane = weights.columns == 1;
    const Real* plane = weights.rounded + top;
    if (one_plane && quantity == Quantity::weight) {
      return write([&](int t, int /*c*/) { return plane[t]; });
    }
    const Real* from = (quantity == Quantity::weight ? weights.rounded : sums.rounded) + corner;
    sweep(thread, height, width, [&](int t, int c) { square[t][c] = from[t * sums.columns + c]; });
    if (!one_plane && quantity == Quantity::mean) {
      const Real* weight = weights.rounded + corner;
      sweep(thread, height, width,
            [&](int t, int c) { square[t][c] = mean(square[t][c], weight[t * sums.columns + c]); });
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
