#pragma once

// A rank's own cells and fields, and how they come to lie in Morton order across the ranks.

#include "mesh/functors.hpp"
#include "mesh/keys.hpp"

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

/// Also counts the keys that are below the one before.
struct FirstKeys {
  Span<const Id> ids;
  Span<Key> keys;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k, std::int64_t& descents) const {
    keys[k] = first_key(ids[k]);
    descents += k > 0 && keys[k] < first_key(ids[k - 1]) ? 1 : 0;
  }
};

/// An array with a spare, into which a change is written.
template <class T, class Exec>
struct Swapped {
  Vector<T, Exec> now, next;

  Span<T> spare(const Exec& exec, std::int64_t count) {
    grow(exec, next, "skerry::mesh::column", count);
    return head(next, count);
  }

  void swap() { std::swap(now, next); }
};

template <class Exec>
class Partition {
 public:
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
    ids.swap();
    for (auto& field : fields) {
      change(field);
      field.swap();
    }
    owned = count;
  }

  /// From any order and any distribution, by sample sort. Collective.
  void sort(const Exec& exec, Key largest) {
    KeySorter<Exec, Key> sorter;
    sort_own(exec, sorter, largest);
    if (ranks.size() == 1) return;
    Vector<Key, Exec> bounds;
    migrate(exec,
            plan_by_splitters(exec, ranks, sorter.keys(), splitters(exec, sorter.keys()), bounds));
    sort_own(exec, sorter, largest);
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
    const auto all = ranks.gather_all(
        std::vector<Key>{static_cast<Key>(owned), owned > 0 ? first_key(id_at(exec, 0)) : 0});
    offsets = {{0}, std::vector<Key>(ranks.size() + 1, end_of_keys)};
    for (const auto& other : all)
      offsets.cells.push_back(offsets.cells.back() + static_cast<std::int64_t>(other[0]));
    for (int rank = ranks.size() - 1; rank >= 0; --rank) {
      offsets.keys[rank] = offsets.cells[rank] == 0 ? 0
                           : all[rank][0] > 0       ? all[rank][1]
                                                    : offsets.keys[rank + 1];
    }
  }

  /// Fences.
  Id id_at(const Exec& exec, std::int64_t cell) const {
    return download(exec, part_of(ids.now, cell, 1))[0];
  }

 private:
  void sort_own(const Exec& exec, KeySorter<Exec, Key>& sorter, Key largest) {
    std::int64_t descents = 0;
    par_reduce("skerry::mesh::first_keys", exec, owned, FirstKeys{ids.now, sorter.new_keys(owned)},
               Kokkos::Sum<std::int64_t>(descents));
    if (descents == 0) return;
    sorter.sort(exec, largest);
    replace(owned, [&](auto& column) {
      gather(exec, column.now, sorter.indices(), column.spare(exec, owned));
    });
    exec.fence();
  }

  /// Each rank samples in proportion to its cells.
  std::vector<Key> splitters(const Exec& exec, const Vector<Key, Exec>& keys) const {
    const std::int64_t spacing = ranks.sum(owned) / (std::int64_t{64} * ranks.size()) + 1;
    std::vector<std::int64_t> places;
    for (std::int64_t place = spacing / 2; place < owned; place += spacing) places.push_back(place);
    const auto own = uninitialized<Vector<Key, Exec>>("skerry::mesh::samples", places.size());
    const auto order = upload(exec, "skerry::mesh::places", places);
    gather(exec, keys, order, own);
    std::vector<Key> samples;
    for (const auto& other : ranks.gather_all(download(exec, own)))
      samples.insert(samples.end(), other.begin(), other.end());
    std::sort(samples.begin(), samples.end());
    std::vector<Key> bounds(ranks.size());
    for (int rank = 1; rank < ranks.size() && !samples.empty(); ++rank)
      bounds[rank] = samples[samples.size() * rank / ranks.size()];
    return bounds;
  }
};

}  // namespace skerry::mesh::detail
