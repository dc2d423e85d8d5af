#pragma once

// Gridding one channel, which is limited by arithmetic. A thread takes a sample and evaluates K for
// all targets of a tile, with the sums in registers. A tile's candidates are cut into parts for
// several teams, so that a few crowded tiles still fill the device, and the parts are then added
// in a fixed order.

#include "core/tuning/grid.hpp"
#include "grid/accumulators.hpp"
#include "grid/binner.hpp"

#include <skerry/core/parallel.hpp>

namespace skerry::grid::detail {

/// What one value adds to the two sums before the kernel applies; nothing if it is blank.
template <class Real>
struct Term {
  Real sum;
  Real weight;

  KOKKOS_FORCEINLINE_FUNCTION static Term of(Real value, Real weight) {
    const bool usable = is_finite(value) && is_finite(weight);
    return {usable ? weight * value : Real(0), usable ? weight : Real(0)};
  }
};

template <class Exec, class Real, class Profile>
struct ConvolveMap {
  using Shape = tuning::GridMap<Exec, Real>;
  static constexpr int size = Shape::tile_width * Shape::tile_height;
  static constexpr int threads = Shape::threads;
  using Frame = TileFrame<Profile, size>;

  struct Scratch {
    Frame frame;
    double total[2 * size];
    Real by_thread[threads][2 * size + 1];  // the odd length avoids bank conflicts
  };

  SortedSamples sorted;
  Profile profile;
  Span<const typename Frame::Sample> points;  ///< sorted, with this channel's values
  Span<const Real> weights;                   ///< likewise; empty if all are 1
  Span<const std::uint32_t> first_part;       ///< for each tile of this launch, and one more
  std::int64_t first_tile;
  int tile_count;
  Span<double> totals;  ///< [part][sums, then weights]

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    auto& scratch = team_scratch<Scratch>(team);
    const int thread = team.team_rank();
    const auto item = static_cast<std::uint32_t>(team.league_rank());
    const int local =
        partition_point(0, tile_count, [&](int k) { return first_part[k + 1] <= item; });
    const std::int64_t tile = first_tile + local;
    const std::int64_t candidates = sorted.candidates(tile);
    const std::int64_t part = item - first_part[local];
    const std::int64_t parts = first_part[local + 1] - first_part[local];
    const auto last = static_cast<int>(candidates * (part + 1) / parts);

    for (int k = thread; k < 2 * size; k += threads) scratch.total[k] = 0;
    scratch.frame.load(team, sorted, tile);
    CandidateIterator iterator(sorted, tile);
    constexpr int step = Shape::run * threads;
    for (auto first = static_cast<int>(candidates * part / parts); first < last; first += step) {
      sum_run(scratch.frame, iterator, first + thread, min(first + step, last),
              scratch.by_thread[thread]);
      team.team_barrier();
      for (int k = thread; k < 2 * size; k += threads) {
        double total = scratch.total[k];
        for (int other = 0; other < threads; ++other) total += scratch.by_thread[other][k];
        scratch.total[k] = total;
      }
      team.team_barrier();
    }
    for (int k = thread; k < 2 * size; k += threads) {
      totals[std::int64_t{item} * 2 * size + k] = scratch.total[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_run(const Frame& frame, CandidateIterator& iterator,
                                           int first, int last,
                                           Real (&result)[2 * size + 1]) const {
    const Profile kernel = profile;
    Real sum[size] = {};
    Real weight[size] = {};
    typename Frame::Sample next{};  // read a turn ahead, so that the arithmetic hides the wait
    Real next_weight = 1;
    const auto read = [&](int candidate) {
      if (candidate >= last) return;
      const int sample = iterator.index(sorted, candidate);
      next = points[sample];
      next_weight = weights.size() > 0 ? weights[sample] : 1;
    };
    read(first);
    for (int candidate = first; candidate < last; candidate += threads) {
      const auto position = frame.locate(sorted, next);
      if constexpr (std::is_same_v<Profile, NarrowGaussian>) next_weight *= kernel.factor;
      const auto term = Term<Real>::of(static_cast<Real>(next.value), next_weight);
      read(candidate + threads);
      SKERRY_VECTORISE
      for (int t = 0; t < size; ++t) {
        const auto apart = frame.from_target(t, position);
        const auto k = static_cast<Real>(kernel(apart));
        sum[t] = apart.q < 1 ? sum[t] + k * term.sum : sum[t];
        weight[t] = apart.q < 1 ? weight[t] + k * term.weight : weight[t];
      }
    }
    SKERRY_VECTORISE
    for (int t = 0; t < size; ++t) {
      result[t] = sum[t];
      result[size + t] = weight[t];
    }
  }
};

/// Members are public because nvcc allows no device lambda in a private one.
template <class Exec, class Real>
struct MapConvolver {
  using Shape = tuning::GridMap<Exec, Real>;
  static constexpr int size = Shape::tile_width * Shape::tile_height;
  // Together these two bound `totals` at 134 MB.
  static constexpr int max_parts = 64;
  static constexpr std::int64_t tiles_per_launch = 8192;

  PointStorage<Exec> points;
  Vector<Real, Exec> sorted_weights;
  Vector<std::uint32_t, Exec> first_part;
  Vector<double, Exec> totals;

  /// Adds every channel of `rows`. Fences on the way but not at the end.
  template <class Profile>
  void add(const Exec& exec, Binner<Exec, Real>& binner, const SortedSamples& sorted,
           const Profile& profile, const SampleBatch<Real>& rows, const Accumulator<Real>& sums,
           const Accumulator<Real>& weights) {
    using Exact = typename Profile::Real;
    if constexpr (std::is_same_v<Profile, RoundGaussian<float>>) {
      if (const auto narrow = NarrowGaussian::of(profile))
        return add(exec, binner, sorted, *narrow, rows, sums, weights);
    }
    using Convolve = ConvolveMap<Exec, Real, Profile>;
    const std::int64_t tile_count = sorted.tile_count();
    const auto gathered = points.template room<Exact>(rows.count);
    const std::int64_t weighted = rows.weights.size() > 0 ? rows.count : 0;
    reserve(sorted_weights, "skerry::grid::sorted_weights", weighted);
    reserve(first_part, "skerry::grid::first_part", tiles_per_launch + 1);
    for (std::int64_t channel = 0; channel < sums.columns; ++channel) {
      gather(exec, binner, rows, channel, gathered);
      for (std::int64_t first_tile = 0; first_tile < tile_count; first_tile += tiles_per_launch) {
        const auto tiles = static_cast<int>(min(tiles_per_launch, tile_count - first_tile));
        const std::int64_t parts = cut_into_parts(exec, sorted, first_tile, tiles);
        if (parts == 0) continue;
        reserve(totals, "skerry::grid::totals", parts * 2 * size);
        Kokkos::parallel_for(
            "skerry::grid::convolve_map",
            teams_with_scratch<typename Convolve::Scratch, Kokkos::Schedule<Kokkos::Dynamic>,
                               typename Shape::Bounds>(exec, parts, Shape::threads),
            Convolve{sorted, profile, gathered, span(sorted_weights, 0, weighted),
                     span(first_part, 0, tiles + 1), first_tile, tiles,
                     span(totals, 0, parts * 2 * size)});
        add_parts(exec, tail(sorted.tile_targets, first_tile * size), tiles, channel, sums,
                  weights);
      }
    }
  }

  /// Puts the points, with one channel's values and weights, in sorted order.
  template <class Exact>
  void gather(const Exec& exec, Binner<Exec, Real>& binner, const SampleBatch<Real>& rows,
              std::int64_t channel, const Span<SamplePoint<Exact>>& to) const {
    const auto from = binner.points.template room<Exact>(rows.count);
    const auto keys = span(binner.sorter.keys());
    const auto row_of = span(binner.sorter.indices());
    const std::uint32_t out_of_reach = binner.lookup.out_of_reach;
    const auto weights = span(sorted_weights);
    par_for(
        "skerry::grid::gather_points", exec, rows.count, KOKKOS_LAMBDA(std::int64_t i) {
          const std::int64_t row = row_of[i];
          if (keys[i] == out_of_reach) return;
          prefetch(&from[row_of[min(i + 16, rows.count - 1)]]);
          if (channel == 0) {
            to[i] = from[row];
          } else {
            to[i].value = rows.values[row * rows.value_stride + channel];
          }
          if (rows.weights.size() > 0)
            weights[i] = rows.row_weight(row) * rows.channel_weight(row, channel);
        });
  }

  /// Fills `first_part` and returns the number of parts. Fences.
  std::int64_t cut_into_parts(const Exec& exec, const SortedSamples& sorted,
                              std::int64_t first_tile, int tiles) const {
    const auto first = span(first_part);
    Kokkos::parallel_scan(
        "skerry::grid::cut_into_parts", range(exec, tiles + 1),
        KOKKOS_LAMBDA(std::int64_t k, std::uint32_t & before, bool final) {
          if (final) first[k] = before;
          if (k == tiles) return;
          const std::int64_t wanted = ceil_div(sorted.candidates(first_tile + k), Shape::part);
          before += static_cast<std::uint32_t>(min<std::int64_t>(wanted, max_parts));
        });
    // Not the scan's own total, which Kokkos 3.4 fetches without waiting for the instance.
    std::uint32_t parts = 0;
    Kokkos::deep_copy(exec, parts, Kokkos::subview(first_part, tiles));
    exec.fence();
    return parts;
  }

  void add_parts(const Exec& exec, const Span<const std::int32_t>& targets, int tiles,
                 std::int64_t channel, const Accumulator<Real>& sums,
                 const Accumulator<Real>& weights) const {
    const auto first = span(first_part);
    const auto by_part = span(totals);
    par_for(
        "skerry::grid::add_parts", exec, std::int64_t{tiles} * size, KOKKOS_LAMBDA(std::int64_t i) {
          const std::int64_t tile = i / size;
          if (targets[i] == no_target || first[tile] == first[tile + 1]) return;
          double sum = 0;
          double weight = 0;
          for (std::int64_t part = first[tile]; part < first[tile + 1]; ++part) {
            sum += by_part[part * 2 * size + i % size];
            weight += by_part[(part * 2 + 1) * size + i % size];
          }
          sums.add(targets[i], channel, sum);
          weights.add(targets[i], channel, weight);
        });
  }
};

}  // namespace skerry::grid::detail
