#pragma once

// A rank's own cells and fields, and how they come to lie in Morton order across the ranks.

#include "mesh/curve.hpp"
#include "mesh/functors.hpp"

#include <skerry/core/distributor.hpp>
#include <skerry/core/sort.hpp>

#include <algorithm>

namespace skerry::mesh::detail {

/// Each rank's first cell and first key, with one more for the end. Ranks cover all keys.
struct RankOffsets {
  std::vector<std::int64_t> cells;
  std::vector<Key> keys;

  double imbalance() const {
    std::int64_t most = 0;
    for (std::size_t rank = 0; rank + 1 < cells.size(); ++rank)
      most = max(most, cells[rank + 1] - cells[rank]);
    return static_cast<double>(most) /
           static_cast<double>(ceil_div(cells.back(), static_cast<std::int64_t>(cells.size()) - 1));
  }
};

/// The sum of the lower ranks' values. Collective.
inline std::int64_t sum_before(const Communicator& ranks, std::int64_t own) {
  const auto all = ranks.gather_all(std::vector{own});
  std::int64_t sum = 0;
  for (int rank = 0; rank < ranks.rank(); ++rank) sum += all[rank][0];
  return sum;
}

/// An array with a spare, into which a change is written.
template <class T, class Exec>
struct Swapped {
  Vector<T, Exec> now, next;

  Span<T> spare(const Exec& exec, std::int64_t count) {
    grow(exec, next, "skerry::mesh::column", count);
    return head(next, count);
  }
};

template <class Exec>
struct Partition {
  Partition(Communicator group, int field_count) : ranks(std::move(group)), fields(field_count) {}

  Communicator ranks;
  std::int64_t owned = 0;
  Swapped<Id, Exec> ids;
  std::vector<Swapped<double, Exec>> fields;
  RankOffsets offsets;
  Distributor<Exec> distributor;

  /// Calls `change` for the ids and each field, and then makes the spares current.
  template <class Change>
  void replace(std::int64_t count, const Change& change) {
    change(ids);
    std::swap(ids.now, ids.next);
    for (auto& field : fields) {
      change(field);
      std::swap(field.now, field.next);
    }
    owned = count;
  }

  /// Collective.
  void migrate(const Exec& exec, const CommunicationPlan& plan) {
    const std::int64_t count = plan.received.back();
    require_room(count);
    replace(count, [&](auto& column) {
      distributor.migrate(exec, ranks, plan, column.now, column.spare(exec, count));
    });
  }

  /// Collective.
  void require_room(std::int64_t count) const {
    constexpr std::int64_t most = 2'000'000'000;  // leaves room for ghosts in 32-bit indices
    ranks.together([&] {
      if (count > most)
        throw Error("a rank would have " + std::to_string(count) +
                    " cells, over the limit of 2e9; use more ranks");
    });
  }

  /// To equal numbers of cells. `offsets` must be up to date. Collective.
  void balance_load(const Exec& exec) {
    std::vector<std::int64_t> sent(ranks.size() + 1);
    for (int rank = 0; rank <= ranks.size(); ++rank) {
      sent[rank] = clamp<std::int64_t>(
          share_start(offsets.cells.back(), rank, ranks.size()) - offsets.cells[ranks.rank()], 0,
          owned);
    }
    migrate(exec, CommunicationPlan::create(ranks, sent));
  }

  /// Collective.
  void update_offsets(const Exec& exec) {
    offsets = {{0, owned}, {0, end_of_keys}};
    if (ranks.size() == 1) return;
    const auto all = ranks.gather_all(std::vector<Key>{
        static_cast<Key>(owned), owned > 0 ? first_key(element_of(exec, ids.now, 0)) : 0});
    offsets = {{0}, std::vector<Key>(ranks.size() + 1, end_of_keys)};
    for (const auto& other : all)
      offsets.cells.push_back(offsets.cells.back() + static_cast<std::int64_t>(other[0]));
    for (int rank = ranks.size() - 1; rank >= 0; --rank) {
      offsets.keys[rank] = offsets.cells[rank] == 0 ? 0
                           : all[rank][0] > 0       ? all[rank][1]
                                                    : offsets.keys[rank + 1];
    }
  }
};

template <class Exec>
static void sort_own(const Exec& exec, Partition<Exec>& partition, KeySorter<Exec, Key>& sorter,
                     Key largest) {
  const Span<const Id> ids = partition.ids.now;
  const Span<Key> keys = sorter.new_keys(partition.owned);
  std::int64_t descents = 0;
  par_reduce(
      "skerry::mesh::first_keys", exec, partition.owned,
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t & count) {
        keys[k] = first_key(ids[k]);
        count += k > 0 && keys[k] < first_key(ids[k - 1]) ? 1 : 0;
      },
      Kokkos::Sum<std::int64_t>(descents));
  if (descents == 0) return;
  sorter.sort(exec, largest);
  partition.replace(partition.owned, [&](auto& column) {
    gather(exec, column.now, sorter.indices(), column.spare(exec, partition.owned));
  });
  exec.fence();
}

/// From any order and any distribution. Each rank samples in proportion to its cells. Collective.
template <class Exec>
void sample_sort(const Exec& exec, Partition<Exec>& partition, Key largest) {
  const Communicator& ranks = partition.ranks;
  KeySorter<Exec, Key> sorter;
  sort_own(exec, partition, sorter, largest);
  if (ranks.size() == 1) return;
  const std::int64_t spacing = ranks.sum(partition.owned) / (std::int64_t{64} * ranks.size()) + 1;
  std::vector<std::int64_t> places;
  for (std::int64_t k = spacing / 2; k < partition.owned; k += spacing) places.push_back(k);
  auto own = uninitialized<Vector<Key, Exec>>("skerry::mesh::samples", places.size());
  const auto order = upload(exec, "skerry::mesh::places", places);
  gather(exec, sorter.keys(), order, own);
  std::vector<Key> samples;
  for (const auto& other : ranks.gather_all(download(exec, own)))
    samples.insert(samples.end(), other.begin(), other.end());
  std::sort(samples.begin(), samples.end());
  std::vector<Key> splitters(ranks.size());
  for (int rank = 1; rank < ranks.size() && !samples.empty(); ++rank)
    splitters[rank] = samples[samples.size() * rank / ranks.size()];
  partition.migrate(exec, plan_by_splitters(exec, ranks, sorter.keys(), splitters, own));
  sort_own(exec, partition, sorter, largest);
}

}  // namespace skerry::mesh::detail
