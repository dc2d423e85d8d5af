#pragma once

// Gridding spectra, which is limited by memory. K does not depend on the channel, so a team
// evaluates it once for a run of a tile's candidates, drops those that reach no target, and
// multiplies that small matrix with the spectra. They are read in place, with channels along the
// threads.

#include "core/tuning/grid.hpp"
#include "grid/accumulators.hpp"
#include "grid/tile.hpp"

#include <skerry/core/lanes.hpp>

namespace skerry::grid::detail {

enum class Product {
  unmasked_sums,  ///< does not look for blanks unless a result shows one
  sums,
  weights,
};

/// K w for a run of a tile's candidates, in scratch.
template <class Exec, class Real>
struct RunWeights {
  using Shape = tuning::GridCube<Exec, Real>;
  static constexpr int size = Shape::tile_width * Shape::tile_height;
  static constexpr std::uint32_t dropped = UINT32_MAX;  ///< the row of one that reaches no target

  /// For each target. Aligned, so that a GPU moves four floats with one instruction.
  struct alignas(16) Weights {
    Real of[size];
  };

  std::uint32_t row_by_slot[Shape::max_run];
  /// By slot, and then 0, for padding. It ends the scratch, so a shorter run can do with less.
  Weights weight[Shape::max_run + 1];
};

/// One thread's share of a run's `count` slots.
struct Slots {
  int first, last, count;
};

/// The first `used` of a thread's channels, which start at `at`. The others are 0.
template <class Exec, int Width, class T, class Real = std::remove_const_t<T>>
KOKKOS_FORCEINLINE_FUNCTION Lanes<Real, Width> load_lanes(const Span<T>& array, std::int64_t at,
                                                          int used) {
  using Shape = tuning::GridCube<Exec, Real>;
  constexpr int lanes = Shape::lanes;
  static_cast<void>(array[at + std::int64_t{used - 1} * lanes]);  // a bounds check of the last
  const Real* from = &array[at];
  if (used == Width) {
    prefetch(from + Shape::prefetch_distance);
    return Lanes<Real, Width>::template load<lanes>(from);
  }
  Real some[Width];
  SKERRY_VECTORISE
  for (int v = 0; v < Width; ++v) some[v] = v < used ? from[v * lanes] : Real(0);
  return Lanes<Real, Width>::load(some);
}

/// Adds each target's `sum` to the first `used` of a thread's channels, which start at `first`.
template <class Exec, class Real, int Width, int Size>
KOKKOS_FORCEINLINE_FUNCTION void add_lanes(const Accumulator<Real>& result,
                                           const Lanes<Real, Width> (&sum)[Size],
                                           const std::int32_t (&targets)[Size], std::int64_t first,
                                           int used) {
  constexpr int lanes = tuning::GridCube<Exec, Real>::lanes;
  constexpr int group = tuning::GridCube<Exec, Real>::targets_in_flight;
  SKERRY_UNROLL
  for (int start = 0; start < Size; start += group) {
    // All loads come first: the compiler cannot move one past a store that might alias it.
    Lanes<Real, Width> total[group];
    SKERRY_UNROLL
    for (int g = 0; g < group; ++g) {
      const std::int32_t target = targets[start + g] == no_target ? targets[0] : targets[start + g];
      total[g] = load_lanes<Exec, Width>(result.sum, target * result.columns + first, used);
    }
    bool is_compensated[group];
    SKERRY_UNROLL
    for (int g = 0; g < group; ++g)
      is_compensated[g] =
          targets[start + g] != no_target && result.is_compensated(targets[start + g]);
    SKERRY_UNROLL
    for (int g = 0; g < group; ++g) {
      const int t = start + g;
      if (targets[t] == no_target) continue;
      const std::int64_t at = targets[t] * result.columns + first;
      Real terms[Width];
      if (is_compensated[g]) {
        sum[t].store(terms);
        SKERRY_VECTORISE
        for (int v = 0; v < Width; ++v) {
          if (v < used) result.add_compensated(at + v * lanes, terms[v]);
        }
        continue;
      }
      total[g].add_product(1, sum[t]);
      total[g].store(terms);
      if (used == Width) {
        SKERRY_VECTORISE
        for (int v = 0; v < Width; ++v) result.sum[at + v * lanes] = terms[v];
      } else {
        SKERRY_UNROLL
        for (int v = 0; v < Width; ++v) {
          if (v < used) result.sum[at + v * lanes] = terms[v];
        }
      }
    }
  }
}

/// The matrix product for spectra that are on the gridder's channels.
template <class Exec, class Real>
struct RunProduct {
  using Shape = tuning::GridCube<Exec, Real>;
  static constexpr int size = RunWeights<Exec, Real>::size;
  static constexpr int width = Shape::channels_per_thread;
  static constexpr int lanes = Shape::lanes;
  static constexpr int depth = Shape::rows_in_flight;
  static constexpr int channels_per_team = Shape::channels_per_team;

  struct alignas(8) Entry {
    std::uint32_t row;
    std::int32_t slot;
  };

  struct List {
    Entry entry[Shape::max_run + depth];
    int count;

    KOKKOS_FORCEINLINE_FUNCTION bool is_empty() const { return count == 0; }
  };
  struct Run : List, RunWeights<Exec, Real> {};

  SampleBatch<Real> rows;
  Accumulator<Real> result;
  Product product;
  Span<int> found_blank;           ///< one element
  Accumulator<Real> weight_plane;  ///< empty if the weights are kept by channel

  /// Lists, in order, the candidates that reach a target, and adds them to the plane of weights.
  KOKKOS_INLINE_FUNCTION void list(const Team<Exec>& team, Run& run,
                                   const std::int32_t (&targets)[size], Slots slots,
                                   std::int64_t block_first) const {
    int kept = 0;
    for (int slot = slots.first; slot < slots.last; ++slot)
      kept += run.row_by_slot[slot] != Run::dropped;
    int next = team.team_scan(kept);
    for (int slot = slots.first; slot < slots.last; ++slot) {
      if (run.row_by_slot[slot] != Run::dropped) run.entry[next++] = {run.row_by_slot[slot], slot};
    }
    if (team.team_rank() == team.team_size() - 1) run.count = next;
    team.team_barrier();
    for (int d = team.team_rank(); d < depth - 1; d += team.team_size()) {
      if (run.count > 0) run.entry[run.count + d] = {run.entry[0].row, slots.count};
    }
    team.team_barrier();
    if (run.is_empty() || block_first > 0 || weight_plane.sum.size() == 0) return;
    // In the product's order, so that a plane has the bits that a channel without blanks would.
    for (int t = team.team_rank(); t < size; t += team.team_size()) {
      if (targets[t] == no_target) continue;
      Real sum = 0;
      for (int i = 0; i < run.count; ++i) sum += run.weight[run.entry[i].slot].of[t];
      weight_plane.add(targets[t], 0, sum);
    }
  }

  using Values = Lanes<Real, width>;

  /// Adds the run to channels first, first + lanes, ... of the tile's targets.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Run& run, const std::int32_t (&targets)[size],
                                              std::int64_t first) const {
    const std::int64_t left = result.columns - first;
    const auto values = tail(rows.values, first);
    Values sum[size];
    if (product == Product::unmasked_sums && left > (width - 1) * lanes) {
      multiply(run, sum, [&](std::int64_t row) {
        return load_lanes<Exec, width>(values, row * rows.value_stride, width);
      });
      // A blank turns to NaN in its channel for every target, even at weight 0, so one target
      // tells.
      if (sum[0].all_finite()) return add_lanes<Exec>(result, sum, targets, first, width);
    }
    const auto used = static_cast<int>(min<std::int64_t>(width, ceil_div(left, lanes)));
    Values nan_probe = Values::all(0);
    multiply(run, sum, [&](std::int64_t row) {
      const Values value = load_lanes<Exec, width>(values, row * rows.value_stride, used);
      const Values weight =
          rows.weights_by_channel
              ? load_lanes<Exec, width>(rows.weights, row * rows.weight_stride + first, used)
              : Values::all(1);
      nan_probe.add_product(0, value);
      return (product == Product::weights ? weight : weight * value).where_finite(value, weight);
    });
    if (product == Product::unmasked_sums && !nan_probe.all_finite()) {
      Kokkos::atomic_exchange(&found_blank[0], 1);
    }
    add_lanes<Exec>(result, sum, targets, first, used);
  }

  template <class Load>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply(const Run& run, Values (&sum)[size],
                                                   const Load& load_row) {
    SKERRY_UNROLL
    for (int t = 0; t < size; ++t) sum[t] = Values::all(0);
    const int count = run.count;
    for (int next = 0; next < count; next += depth) {
      Values x[depth];
      int slot[depth];
      SKERRY_UNROLL
      for (int d = 0; d < depth; ++d) {
        const auto entry = run.entry[next + d];
        slot[d] = entry.slot;
        x[d] = load_row(entry.row);
      }
      SKERRY_UNROLL
      for (int d = 0; d < depth; ++d) {
        const auto weight = run.weight[slot[d]];
        SKERRY_UNROLL
        for (int t = 0; t < size; ++t) sum[t].add_product(weight.of[t], x[d]);
      }
    }
  }
};

/// `Multiplier` is RunProduct or ShiftedProduct.
template <class Exec, class Real, class Profile, class Multiplier>
struct ConvolveCube {
  using Shape = tuning::GridCube<Exec, Real>;
  using Run = typename Multiplier::Run;
  static constexpr int size = Run::size;
  static constexpr int channels_per_team = Multiplier::channels_per_team;

  struct Scratch {
    TileFrame<Profile, size> frame;
    Run run;
  };

  SortedSamples sorted;
  Span<const SamplePoint<typename Profile::Real>> points;  ///< in the order of the rows
  Profile profile;
  Multiplier product;
  int run_length;
  /// Teams a tile, each for a block of channels.
  int blocks = static_cast<int>(ceil_div(product.result.columns, channels_per_team));

  /// The bytes at the end of Scratch that a run of this length leaves unused.
  KOKKOS_FORCEINLINE_FUNCTION static int unused_bytes(int length) {
    return (Shape::max_run - length) * static_cast<int>(sizeof(typename Run::Weights));
  }

  /// The longest run for which a multiprocessor has the scratch of all its teams.
  static int longest_run() {
    int length = Shape::max_run;
    if constexpr (is_gpu<Exec>) {
      const std::int64_t room = scratch_room(gpu_limits(), Shape::max_threads, Shape::teams_per_sm);
      while (length > 1 && std::int64_t{scratch_bytes<Scratch>} - unused_bytes(length) > room)
        length /= 2;
    }
    return length;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const std::int64_t tile = team.league_rank() / blocks;
    const int block = team.league_rank() % blocks;
    const int candidates = sorted.candidates(tile);
    if (candidates == 0) return;
    auto& scratch = team_scratch<Scratch>(team, unused_bytes(run_length));
    const int thread = team.team_rank();
    scratch.frame.load(team, sorted, tile);

    const std::int64_t block_first = std::int64_t{block} * channels_per_team;
    const auto block_last = min(block_first + channels_per_team, product.result.columns);
    const int own =
        thread / Shape::lanes * Shape::lanes * Shape::channels_per_thread + thread % Shape::lanes;
    const int step = team.team_size() * Shape::channels_per_thread;
    CandidateIterator iterator(sorted, tile);
    for (int first = 0; first < candidates; first += run_length) {
      const Slots slots =
          stage(team, scratch, iterator, first, min(run_length, candidates - first));
      product.list(team, scratch.run, scratch.frame.target, slots, block_first);
      if (!scratch.run.is_empty()) {
        for (std::int64_t channel = block_first + own; channel < block_last; channel += step) {
          product(scratch.run, scratch.frame.target, channel);
        }
      }
      team.team_barrier();
    }
  }

  /// Evaluates K for `count` candidates. Returns those that this thread took.
  KOKKOS_INLINE_FUNCTION Slots stage(const Team<Exec>& team, Scratch& scratch,
                                     CandidateIterator& iterator, int first, int count) const {
    Run& run = scratch.run;
    if (team.team_rank() == 0) run.weight[count] = {};
    const int share = (count + team.team_size() - 1) / team.team_size();
    const int own_first = team.team_rank() * share;
    const int own_last = min(own_first + share, count);
    for (int slot = own_first; slot < own_last; ++slot) {
      const std::uint32_t row = sorted.rows[iterator.index(sorted, first + slot)];
      const Real row_weight = product.rows.row_weight(row);
      const auto position = scratch.frame.locate(sorted, points[row]);
      typename Run::Weights weight;
      SKERRY_VECTORISE
      for (int t = 0; t < size; ++t) {
        weight.of[t] = static_cast<Real>(scratch.frame.evaluate(profile, t, position)) * row_weight;
      }
      bool reaches = false;
      SKERRY_UNROLL
      for (int t = 0; t < size; ++t) reaches |= weight.of[t] != 0;
      run.weight[slot] = weight;
      run.row_by_slot[slot] = reaches ? row : Run::dropped;
    }
    return {own_first, own_last, count};
  }

  /// Does not fence.
  void launch(const Exec& exec) const {
    const std::int64_t channels = product.result.columns;
    int threads = Shape::lanes;  // a power of two, as team_scan needs
    while (threads < Shape::max_threads && threads * Shape::channels_per_thread < channels)
      threads *= 2;
    Kokkos::parallel_for("skerry::grid::convolve_cube",
                         teams_with_scratch<Scratch, Kokkos::Schedule<Kokkos::Dynamic>,
                                            LaunchBounds<Shape::max_threads, Shape::teams_per_sm>>(
                             exec, sorted.tile_count() * blocks, threads, unused_bytes(run_length)),
                         *this);
  }
};

}  // namespace skerry::grid::detail
