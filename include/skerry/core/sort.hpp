#pragma once

// A stable least-significant-digit radix sort. Each pass counts digits by block, scans the counts
// and scatters. A block is first ordered in scratch, so that its writes come in runs.

#include <skerry/core/detail/sort_tuning.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/core/require.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace skerry {
namespace detail {

template <class Exec, class Key>
struct RadixPass {
  using Shape = tuning::Sort<Exec>;
  static constexpr int threads = Shape::threads;
  static constexpr int block = threads * Shape::keys_per_thread;
  static constexpr int digits = 1 << Shape::digit_bits;
  static_assert(block < (1 << 16), "skerry: positions within a block are 16 bits wide");

  /// One counter for each digit and thread, so that counting needs no atomics.
  struct Counters {
    static constexpr int size = digits * threads;
    std::uint16_t padded[size + size / 32];

    // The padding spreads threads that each walk `digits` counters over the memory banks.
    KOKKOS_FORCEINLINE_FUNCTION std::uint16_t& flat(int i) {
      return padded[threads > 1 ? i + i / 64 * 2 : i];
    }
    KOKKOS_FORCEINLINE_FUNCTION std::uint16_t& of(int digit, int thread) {
      return flat(digit * threads + thread);
    }
    KOKKOS_FORCEINLINE_FUNCTION void clear(int thread) {
      for (int digit = 0; digit < digits; ++digit) of(digit, thread) = 0;
    }
  };

  struct Scratch {
    Key keys[block];
    std::uint32_t shift_to_output[digits];
    std::uint16_t order[block];
    Counters counters;
  };

  struct Count {};
  struct Scatter {};

  Span<const Key> keys;
  Span<const std::uint32_t> indices;  ///< not read in the first pass, when they are 0, 1, 2, ...
  Span<Key> sorted_keys;
  Span<std::uint32_t> sorted_indices;
  Span<std::uint32_t> offsets;  ///< [digit][block]: counts, then their exclusive scan
  std::int64_t count;
  int low_bit;

  KOKKOS_FORCEINLINE_FUNCTION int digit_of(Key key) const {
    return static_cast<int>(key >> low_bit) & (digits - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& offset(const Team<Exec>& team, int digit) const {
    return offsets[std::int64_t{digit} * team.league_size() + team.league_rank()];
  }

  KOKKOS_INLINE_FUNCTION void operator()(Count /*tag*/, const Team<Exec>& team) const {
    auto& counters = team_scratch<Counters>(team);
    const int thread = team.team_rank();
    const std::int64_t first = std::int64_t{team.league_rank()} * block;
    const int size = static_cast<int>(min<std::int64_t>(block, count - first));
    counters.clear(thread);
    SKERRY_UNROLL
    for (int step = 0; step < Shape::keys_per_thread; ++step) {
      const int i = step * threads + thread;
      if (i < size) ++counters.of(digit_of(keys[first + i]), thread);
    }
    team.team_barrier();
    for (int digit = thread; digit < digits; digit += threads) {
      std::uint32_t total = 0;
      for (int other = 0; other < threads; ++other) total += counters.of(digit, other);
      offset(team, digit) = total;
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(Scatter /*tag*/, const Team<Exec>& team) const {
    auto& scratch = team_scratch<Scratch>(team);
    const int thread = team.team_rank();
    const std::int64_t first = std::int64_t{team.league_rank()} * block;
    const int size = static_cast<int>(min<std::int64_t>(block, count - first));
    SKERRY_UNROLL
    for (int step = 0; step < Shape::keys_per_thread; ++step) {
      const int i = step * threads + thread;
      if (i < size) scratch.keys[i] = keys[first + i];
    }
    scratch.counters.clear(thread);
    team.team_barrier();
    order_block(team, scratch, size);
    SKERRY_UNROLL
    for (int step = 0; step < Shape::keys_per_thread; ++step) {
      const int place = step * threads + thread;
      if (place >= size) continue;
      const int i = scratch.order[place];
      const Key key = scratch.keys[i];
      const std::uint32_t to = scratch.shift_to_output[digit_of(key)] + place;
      sorted_keys[to] = key;
      sorted_indices[to] = low_bit > 0 ? indices[first + i] : static_cast<std::uint32_t>(first + i);
    }
  }

  /// Fills `order` and `shift_to_output`. Threads own consecutive keys, which keeps ties in order.
  KOKKOS_INLINE_FUNCTION void order_block(const Team<Exec>& team, Scratch& scratch,
                                          int size) const {
    const int thread = team.team_rank();
    const int own_first = thread * Shape::keys_per_thread;
    const int own_last = min(own_first + Shape::keys_per_thread, size);
    auto& counters = scratch.counters;
    for (int i = own_first; i < own_last; ++i) ++counters.of(digit_of(scratch.keys[i]), thread);
    team.team_barrier();

    int subtotal = 0;
    for (int k = 0; k < digits; ++k) subtotal += counters.flat(thread * digits + k);
    int start = team.team_scan(subtotal);
    for (int k = 0; k < digits; ++k) {
      std::uint16_t& counter = counters.flat(thread * digits + k);
      const int own = counter;
      counter = static_cast<std::uint16_t>(start);
      start += own;
    }
    team.team_barrier();
    for (int digit = thread; digit < digits; digit += threads) {
      scratch.shift_to_output[digit] = offset(team, digit) - counters.of(digit, 0);
    }
    team.team_barrier();
    for (int i = own_first; i < own_last; ++i) {
      scratch.order[counters.of(digit_of(scratch.keys[i]), thread)++] =
          static_cast<std::uint16_t>(i);
    }
    team.team_barrier();
  }
};

struct ExclusiveScan {
  using value_type = std::uint32_t;
  Span<std::uint32_t> values;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i, std::uint32_t& sum, bool final) const {
    const std::uint32_t value = values[i];
    if (final) values[i] = sum;
    sum += value;
  }
};

}  // namespace detail

/// A stable sort of fewer than 2^32 unsigned keys, with the permutation that sorts them. The result
/// is the same on every backend. The sorter is its own workspace, of two keys and two indices an
/// element, and allocates only for more keys than before. Calls that share a sorter must be
/// ordered: use one instance of `Exec`, or fence between them.
template <class Exec, class Key>
class KeySorter {
  static_assert(std::is_unsigned_v<Key>, "skerry::KeySorter: the keys must be unsigned integers");

 public:
  static constexpr Key any_key = std::numeric_limits<Key>::max();

  /// Sorts a copy of `keys`, a contiguous View in the memory of `exec` that is not this sorter's
  /// own. No key may exceed `largest`; a smaller bound saves passes. Does not fence. Throws
  /// InputError for 2^32 keys or more.
  void sort(const Exec& exec, const Span<const Key>& keys, Key largest = any_key) {
    new_keys(keys.size());
    sort_from(exec, keys, largest);
  }

  /// Room for `count` keys, for a kernel to fill before sort(exec, largest). That spares the caller
  /// an array. Earlier results are lost. Throws InputError for 2^32 keys or more.
  Vector<Key, Exec> new_keys(std::int64_t count) {
    SKERRY_REQUIRE(count <= UINT32_MAX, "cannot sort " << count << " keys, only " << UINT32_MAX);
    count_ = count;
    for (int side = 0; side < 2; ++side) {
      reserve(keys_[side], "skerry::sort::keys", count);
      reserve(indices_[side], "skerry::sort::indices", count);
    }
    return keys();
  }

  /// Sorts the keys of new_keys(), none of which may exceed `largest`. Does not fence.
  void sort(const Exec& exec, Key largest) { sort_from(exec, span(keys_[0], 0, count_), largest); }

  /// After sort(), the keys in ascending order. Valid until the next sort() or new_keys().
  Vector<Key, Exec> keys() const { return head(keys_[0], count_); }

  /// After sort(), the index that each of keys() had before. Valid for as long as keys().
  Vector<std::uint32_t, Exec> indices() const { return head(indices_[0], count_); }

 private:
  void sort_from(const Exec& exec, const Span<const Key>& unsorted, Key largest) {
    using Pass = detail::RadixPass<Exec, Key>;
    if (count_ == 0) return;
    const Region region("skerry::sort");
    const std::int64_t blocks = ceil_div(count_, Pass::block);
    reserve(offsets_, "skerry::sort::offsets", blocks * Pass::digits);
    int low_bit = 0;
    do {
      const Pass pass{low_bit == 0 ? unsorted : Span<const Key>(span(keys_[0], 0, count_)),
                      span(indices_[0], 0, count_),
                      span(keys_[1], 0, count_),
                      span(indices_[1], 0, count_),
                      span(offsets_, 0, blocks * Pass::digits),
                      count_,
                      low_bit};
      Kokkos::parallel_for("skerry::sort::count",
                           teams_with_scratch<typename Pass::Counters, typename Pass::Count>(
                               exec, blocks, Pass::threads),
                           pass);
      Kokkos::parallel_scan("skerry::sort::scan", range(exec, pass.offsets.size()),
                            detail::ExclusiveScan{pass.offsets});
      Kokkos::parallel_for("skerry::sort::scatter",
                           teams_with_scratch<typename Pass::Scratch, typename Pass::Scatter>(
                               exec, blocks, Pass::threads),
                           pass);
      std::swap(keys_[0], keys_[1]);
      std::swap(indices_[0], indices_[1]);
      low_bit += Pass::Shape::digit_bits;
      largest >>= Pass::Shape::digit_bits;
    } while (largest != 0);
  }

  std::int64_t count_ = 0;
  std::array<Vector<Key, Exec>, 2> keys_;
  std::array<Vector<std::uint32_t, Exec>, 2> indices_;
  Vector<std::uint32_t, Exec> offsets_;
};

/// The indices that sort `keys`, a contiguous View of unsigned integers, with ties in their order.
/// No key may exceed `largest`. Fences. To sort repeatedly without allocating, keep a KeySorter.
/// Throws InputError for 2^32 keys or more.
template <class Exec, class View, class Key = typename View::non_const_value_type>
Vector<std::uint32_t, Exec> argsort(
    const Exec& exec, const View& keys,
    typename View::non_const_value_type largest = KeySorter<Exec, Key>::any_key) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "skerry::argsort: the keys must be accessible from the execution space");
  KeySorter<Exec, Key> sorter;
  sorter.sort(exec, span(keys), largest);
  exec.fence();
  return sorter.indices();
}

}  // namespace skerry
