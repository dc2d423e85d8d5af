#pragma once

#include "core/tuning.hpp"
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

  KOKKOS_FORCEINLINE_FUNCTION Real value(std::int64_t target, std::int64_t channel) const {
    constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    const Real weight = weights.rounded[weights.columns == 1 ? target
                                                             : target * weights.columns + channel];
    if (quantity == Quantity::weight) return weight;
    const Real sum = sums.rounded[target * sums.columns + channel];
    if (quantity == Quantity::sum) return sum;
    return weight == 0 ? nan : sum / weight;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    auto& square = team_scratch<Scratch>(team).square;
    const auto columns = static_cast<int>(ceil_div(channels, side));
    const std::int64_t top = std::int64_t{team.league_rank() / columns} * side;
    const std::int64_t left = std::int64_t{team.league_rank() % columns} * side;
    const auto height = static_cast<int>(smaller<std::int64_t>(side, targets - top));
    const auto width = static_cast<int>(smaller<std::int64_t>(side, channels - left));
    const int x = team.team_rank() % across;
    const int y = team.team_rank() / across;
    for (int t = y; t < height; t += down) {
      for (int c = x; c < width; c += across) square[t][c] = value(top + t, first_channel + left + c);
    }
    team.team_barrier();
    for (int c = y; c < width; c += down) {
      for (int t = x; t < height; t += across) {
        planes[(left + c) * plane_stride + top + t] = square[t][c];
      }
    }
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
