#pragma once

// The product of convolve_cube.hpp for spectra that a Doppler shift has moved off the output's
// channels. They are interpolated in registers as they are read, since writing aligned copies would
// take longer than the rest. The weights need a product of their own only near the end of some
// spectrum's band and beside blanks.

#include "grid/convolve_cube.hpp"

namespace skerry::grid::detail {

template <class Exec, class Real>
struct ShiftedProduct {
  using Shape = tuning::GridCube<Exec, Real>;
  static constexpr int size = RunWeights<Exec, Real>::size;
  static constexpr int width = Shape::channels_per_thread;
  static constexpr int lanes = Shape::lanes;
  static constexpr int depth = Shape::shifted_rows_in_flight;
  static constexpr int slipping_depth = Shape::slipping_rows_in_flight;
  static constexpr int channels_per_team = min<int>(Shape::channels_per_team, shifted_block);
  static_assert(shifted_block % channels_per_team == 0);

  /// A spectrum over one block. The block's channel k starts in the input channel `shift` + k, or
  /// in the next. The fraction of it that lies past the first is `share` + k `slope`.
  struct alignas(8) Entry {
    static constexpr int slot_bits = 10;

    std::uint32_t row;
    std::int32_t shift_and_slot;  ///< together, since scratch is short
    Real share, slope;

    KOKKOS_FORCEINLINE_FUNCTION int shift() const { return shift_and_slot >> slot_bits; }
    KOKKOS_FORCEINLINE_FUNCTION int slot() const { return shift_and_slot & ((1 << slot_bits) - 1); }

    /// A copy that weighs nothing: the slot after the last holds 0.
    KOKKOS_FORCEINLINE_FUNCTION Entry padding(Slots slots) const {
      return {row, shift_and_slot - slot() + slots.count, share, slope};
    }
  };
  static_assert(Shape::max_run < (1 << Entry::slot_bits) &&
                max_shifted_inputs < (1 << (31 - Entry::slot_bits)));

  struct List {
    static constexpr int room = Shape::max_run + depth + slipping_depth;

    /// From the front, the spectra that give each channel two inputs. From the back, those that
    /// slip past an edge within the block, and so need three.
    Entry entry[room];
    int count, slipping;
    int low, high;  ///< the block's channels between these have all their inputs in every spectrum
    typename RunWeights<Exec, Real>::Weights total;

    KOKKOS_FORCEINLINE_FUNCTION bool is_empty() const { return count + slipping == 0; }
  };
  struct Run : List, RunWeights<Exec, Real> {};

  SampleBatch<Real> rows;
  Accumulator<Real> result;
  Accumulator<Real> weights;

  /// Returns the inputs that each channel needs: 2 or 3, or 0 if the spectrum misses the block.
  KOKKOS_FORCEINLINE_FUNCTION int place(const Run& run, int slot, std::int64_t block_first,
                                        Entry& entry) const {
    const std::uint32_t row = run.row_by_slot[slot];
    const ChannelEdges edges = rows.edges[row];
    const auto last =
        static_cast<double>(min<std::int64_t>(channels_per_team, result.columns - block_first) - 1);
    // A reversed spectrum has been turned round, so that its channels count from -end.
    const bool is_reversed = edges.width < 0;
    const double start = (is_reversed ? -1 : 1) * edges.at(rows.first_channel + block_first, 0);
    const double per_width = 1 / math::fabs(edges.width);
    const double slip = math::fabs(edges.width) - 1;
    const double whole = math::floor(min(start, start + slip * last));
    const double shift =
        whole +
        static_cast<double>(is_reversed ? rows.first_input + rows.value_stride : -rows.first_input);
    if (!(shift + last + 2 >= 0 && shift < static_cast<double>(rows.value_stride))) return 0;
    const double share = (start - whole + slip) * per_width;
    const double last_share = share + slip * per_width * last;
    entry.row = row;
    entry.shift_and_slot = static_cast<std::int32_t>(shift) * (1 << Entry::slot_bits) + slot;
    entry.share = static_cast<Real>(share);
    entry.slope = static_cast<Real>(slip * per_width);
    return min(share, last_share) >= 0 && max(share, last_share) <= min(per_width, 1.0) ? 2 : 3;
  }

  /// Lists, in order, the candidates that reach a target and the block. Ends with a barrier.
  KOKKOS_INLINE_FUNCTION void list(const Team<Exec>& team, Run& run,
                                   const std::int32_t (&/*targets*/)[size], Slots slots,
                                   std::int64_t block_first) const {
    constexpr int one_slipping = 1 << 16;  // so that one scan counts both kinds
    int kept = 0;
    int low = 0;
    int high = channels_per_team;
    Entry entry{};
    for (int slot = slots.first; slot < slots.last; ++slot) {
      if (run.row_by_slot[slot] == Run::dropped) continue;
      const int inputs = place(run, slot, block_first, entry);
      if (inputs == 0) {
        run.row_by_slot[slot] = Run::dropped;
        run.weight[slot] = {};
        continue;
      }
      kept += inputs == 2 ? 1 : one_slipping;
      low = max(low, -entry.shift());
      high = min(high, static_cast<int>(rows.value_stride) - entry.shift() - (inputs - 1));
    }
    team.team_reduce(Kokkos::Max<int>(low));
    team.team_reduce(Kokkos::Min<int>(high));
    const int before = team.team_scan(kept);
    int count = before % one_slipping;
    int slipping = before / one_slipping;
    for (int slot = slots.first; slot < slots.last; ++slot) {
      if (run.row_by_slot[slot] == Run::dropped) continue;
      const int inputs = place(run, slot, block_first, entry);
      run.entry[inputs == 2 ? count++ : Run::room - 1 - slipping++] = entry;
    }
    if (team.team_rank() == team.team_size() - 1) {
      run.count = count;
      run.slipping = slipping;
      run.low = low;
      run.high = high;
    }
    team.team_barrier();
    constexpr int back = Run::room - 1;
    for (int d = team.team_rank(); d < depth - 1 && run.count > 0; d += team.team_size())
      run.entry[run.count + d] = run.entry[0].padding(slots);
    for (int d = team.team_rank(); d < slipping_depth - 1 && run.slipping > 0;
         d += team.team_size())
      run.entry[back - run.slipping - d] = run.entry[back].padding(slots);
    for (int t = team.team_rank(); t < size; t += team.team_size()) {
      Real sum = 0;
      for (int slot = 0; slot < slots.count; ++slot) sum += run.weight[slot].of[t];
      run.total.of[t] = sum;
    }
    team.team_barrier();
  }

  /// Adds the run to channels first, first + lanes, ... of the tile's targets.
  SKERRY_SHARED_FUNCTION void operator()(const Run& run, const std::int32_t (&targets)[size],
                                         std::int64_t first) const {
    using Values = Lanes<Real, width>;
    const auto own = static_cast<int>(first % channels_per_team);
    const auto left = static_cast<int>(min<std::int64_t>(result.columns - first, lanes * width));
    const int used = (left + lanes - 1) / lanes;
    const auto inputs = static_cast<int>(rows.value_stride);
    const auto start_of = [&](const Entry& entry) { return std::int64_t{entry.row} * inputs; };
    const auto data = [&](const Entry& entry, int input) {
      return within_band<width>(own + entry.shift() + input, used,
                                [&](int j) { return rows.values[start_of(entry) + j]; });
    };

    // The threads that read adjacent channels all take the same way.
    const int common = own - own % lanes;
    const auto end =
        static_cast<int>(min<std::int64_t>(result.columns - (first - own), common + lanes * width));
    Values sum[size];
    if (common >= run.low && common + lanes * width <= min(run.high, end)) {
      multiply<depth, slipping_depth>(run, own, sum, [&](const Entry& entry, int input) {
        const std::int64_t at = start_of(entry) + (own + entry.shift()) + input;
        if (input == 0) return load_lanes<Exec, width>(rows.values, at, width);
        static_cast<void>(rows.values[at + (width - 1) * lanes]);  // a bounds check of the last
        return Values::template load<lanes>(&rows.values[at]);
      });
    } else {
      multiply<depth, slipping_depth>(run, own, sum, data);
    }
    // A blank turns to NaN in its channel for every target, even at weight 0, so one target tells.
    if (sum[0].all_finite()) {
      add_lanes<Exec>(result, sum, targets, first, used);
      return add_band_weights(run, targets, first, used, end);
    }
    SKERRY_KEEP_LOOP
    for (int is_weight = 0; is_weight < 2; ++is_weight) {
      multiply<1, 1>(run, own, sum, [&](const Entry& entry, int input) {
        const Values value = data(entry, input);
        const Values term = is_weight == 0 ? value
                                           : within_band<width>(own + entry.shift() + input, used,
                                                                [](int) { return Real(1); });
        return term.where_finite(value, value);
      });
      add_lanes<Exec>(is_weight == 0 ? result : weights, sum, targets, first, used);
    }
  }

  /// The weights of channels without blanks. `end` is the block's first channel past those that
  /// this thread and its neighbours hold.
  KOKKOS_FORCEINLINE_FUNCTION void add_band_weights(const Run& run,
                                                    const std::int32_t (&targets)[size],
                                                    std::int64_t first, int used, int end) const {
    constexpr int narrow = Shape::band_edge_channels_per_thread;
    Real terms[size][width];
    SKERRY_UNROLL
    for (int done = 0; done < width; done += narrow) {
      const int own = static_cast<int>(first % channels_per_team) + done * lanes;
      const int common = own - own % lanes;
      Lanes<Real, narrow> part[size];
      if (done >= used || (common >= run.low && min(common + lanes * narrow, end) <= run.high)) {
        SKERRY_UNROLL
        for (int t = 0; t < size; ++t) part[t] = Lanes<Real, narrow>::all(run.total.of[t]);
      } else {
        multiply<depth, 1>(run, own, part, [&](const Entry& entry, int input) {
          return within_band<narrow>(own + entry.shift() + input, narrow,
                                     [](int) { return Real(1); });
        });
      }
      SKERRY_UNROLL
      for (int t = 0; t < size; ++t) {
        SKERRY_UNROLL
        for (int v = 0; v < narrow; ++v) terms[t][done + v] = part[t][v];
      }
    }
    Lanes<Real, width> sum[size];
    SKERRY_UNROLL
    for (int t = 0; t < size; ++t) sum[t] = Lanes<Real, width>::load(terms[t]);
    add_lanes<Exec>(weights, sum, targets, first, used);
  }

  /// value(j) for the first `used` of the inputs first, first + lanes, ...; 0 beyond the band.
  template <int Width, class Value>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<Real, Width> within_band(int first, int used,
                                                             const Value& value) const {
    const auto inputs = static_cast<unsigned>(rows.value_stride);
    Real some[Width];
    SKERRY_VECTORISE
    for (int v = 0; v < Width; ++v) {
      const int j = first + v * lanes;
      some[v] = v < used && static_cast<unsigned>(j) < inputs ? value(j) : Real(0);
    }
    return Lanes<Real, Width>::load(some);
  }

  /// The product for the block's channels own, own + lanes, ... read(entry, input) gives those
  /// channels' first, second or third input.
  template <int Depth, int SlippingDepth, int Width, class Read>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply(const Run& run, int own,
                                                   Lanes<Real, Width> (&sum)[size],
                                                   const Read& read) {
    using Values = Lanes<Real, Width>;
    Real numbers[Width];
    SKERRY_UNROLL
    for (int v = 0; v < Width; ++v) numbers[v] = static_cast<Real>(v * lanes);
    const Values apart = Values::load(numbers);
    const auto channel = static_cast<Real>(own);
    const auto share_of = [&](const Entry& entry) {
      Values share = Values::all(entry.share + entry.slope * channel);
      share.add_product(entry.slope, apart);
      return share;
    };
    const auto add = [&](const Entry& entry, const Values& value) {
      const auto weight = run.weight[entry.slot()];
      SKERRY_UNROLL
      for (int t = 0; t < size; ++t) sum[t].add_product(weight.of[t], value);
    };
    SKERRY_UNROLL
    for (int t = 0; t < size; ++t) sum[t] = Values::all(0);

    const int count = run.count;
    SKERRY_KEEP_LOOP
    for (int next = 0; next < count; next += Depth) {
      Values x[Depth][2];
      SKERRY_UNROLL
      for (int d = 0; d < Depth; ++d) {
        x[d][0] = read(run.entry[next + d], 0);
        x[d][1] = read(run.entry[next + d], 1);
      }
      SKERRY_UNROLL
      for (int d = 0; d < Depth; ++d) {
        const Entry& entry = run.entry[next + d];
        add(entry, Values::map([](auto a, auto b, auto share) { return a + share * (b - a); },
                               x[d][0], x[d][1], share_of(entry)));
      }
    }
    const int slipping = run.slipping;
    SKERRY_KEEP_LOOP
    for (int next = 0; next < slipping; next += SlippingDepth) {
      Values x[SlippingDepth][3];
      SKERRY_UNROLL
      for (int d = 0; d < SlippingDepth; ++d) {
        const Entry entry = run.entry[Run::room - 1 - next - d];
        SKERRY_UNROLL
        for (int input = 0; input < 3; ++input) x[d][input] = read(entry, input);
      }
      SKERRY_UNROLL
      for (int d = 0; d < SlippingDepth; ++d) {
        const Entry entry = run.entry[Run::room - 1 - next - d];
        const Real per_width = 1 - entry.slope;
        const auto blend = [per_width](auto a, auto b, auto c, auto share) {
          const auto within_one = [](auto x) {
            const decltype(x) zero{};
            x = x > zero ? x : zero;
            return x < zero + 1 ? x : zero + 1;
          };
          const auto past_first = within_one(share);
          const auto past_second = within_one(share - per_width);
          return (1 - past_first) * a + (past_first - past_second) * b + past_second * c;
        };
        add(entry, Values::map(blend, x[d][0], x[d][1], x[d][2], share_of(entry)));
      }
    }
  }
};

}  // namespace skerry::grid::detail
