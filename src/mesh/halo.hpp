#pragma once

// Which cells are ghosts of which ranks. Every rank knows each rank's range of keys, and by the 2:1
// balance two positions beyond each side meet all of a cell's neighbours. So the owner of a cell
// can tell by itself who needs it, and nobody has to ask.

#include "core/shared_outboxes.hpp"
#include "mesh/partition.hpp"

#include <skerry/mesh/topology.hpp>

namespace skerry::mesh::detail {

struct Owners {
  Grid grid;
  Span<const Key> starts;  ///< by rank
  int ranks;
  Key first, end;  ///< this rank's keys

  /// Calls visit(key) for the eight positions.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void around(Id id, const Visit& visit) const {
    for (int side = 0; side < 4; ++side) {
      const Key beyond = grid.across(id, side);
      if (beyond == no_key) continue;
      visit(Grid::touching(id, side, beyond));
      visit(Grid::touching(id, side, beyond, true));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_own(Key key) const { return key >= first && key < end; }

  /// The lowest other rank above `after` that owns a neighbour, or `ranks`.
  KOKKOS_INLINE_FUNCTION int next_beside(Id id, int after) const {
    int next = ranks;
    around(id, [&](Key key) {
      if (is_own(key)) return;
      const int owner =
          partition_point(1, ranks, [&](int rank) { return starts[rank] <= key; }) - 1;
      if (owner > after) next = min(next, owner);
    });
    return next;
  }
};

/// The ranks that need an owned cell: in their inner layer or, with a `topology`, in either.
struct Destinations {
  Owners owners;
  Span<const Id> ids;
  Span<const std::uint8_t> inner_counts = {};
  Topology topology = {};

  KOKKOS_INLINE_FUNCTION int next(std::int64_t cell, int after) const {
    if (inner_counts.size() == 0) return owners.next_beside(ids[cell], after);
    int rank = inner_counts[cell] > 0 ? owners.next_beside(ids[cell], after) : owners.ranks;
    topology.for_each_neighbour(cell, [&](std::int32_t other, int) {
      if (inner_counts[other] > 0) rank = min(rank, owners.next_beside(ids[other], after));
    });
    return rank;
  }
};

struct CountDestinations {
  Destinations destinations;
  Span<std::uint8_t> counts;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    std::uint8_t count = 0;
    for (int rank = destinations.next(cell, -1); rank < destinations.owners.ranks;
         rank = destinations.next(cell, rank))
      ++count;
    counts[cell] = count;
  }
};

/// The high half counts the cells that are sent, and the low half their copies.
struct CopiesAndCells {
  Span<const std::uint8_t> counts;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    return counts[cell] + (counts[cell] > 0 ? std::int64_t{1} << 32 : 0);
  }
};

struct ListBorder {
  Span<const std::uint8_t> counts;
  Span<std::int32_t> border;
  Span<std::uint32_t> first_copy;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell, std::int64_t before) const {
    if (counts[cell] == 0) return;
    border[before >> 32] = static_cast<std::int32_t>(cell);
    first_copy[before >> 32] = static_cast<std::uint32_t>(before);
  }
};

struct ListCopies {
  Destinations destinations;
  Span<const std::int32_t> border;
  Span<const std::uint32_t> first_copy;
  Span<std::uint32_t> ranks;
  Span<std::int32_t> cells;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    std::uint32_t copy = first_copy[k];
    for (int rank = destinations.next(border[k], -1); rank < destinations.owners.ranks;
         rank = destinations.next(border[k], rank)) {
      ranks[copy] = rank;
      cells[copy++] = border[k];
    }
  }
};

/// The fields that one kernel packs or unpacks. All `width` fields of an exchange lie interleaved
/// in its buffer, where these begin at `first`.
template <class T, int Count>
struct FieldGroup {
  static constexpr int count = Count;

  Span<T> fields[Count];
  std::int64_t first, width;
};

/// Calls visit(group) for the columns from `first` on, four at a time and then the rest.
template <int Count = 4, class T, class Visit>
void for_each_group(const std::vector<Span<T>>& columns, const Visit& visit,
                    std::int64_t first = 0) {
  FieldGroup<T, Count> group{{}, first, static_cast<std::int64_t>(columns.size())};
  for (; group.first + Count <= group.width; group.first += Count) {
    std::copy_n(columns.begin() + group.first, Count, group.fields);
    visit(group);
  }
  if constexpr (Count > 1) for_each_group<Count - 1>(columns, visit, group.first);
}

/// A border's cells are scattered, and seldom still in the caches. So packing waits for memory, and
/// is the quicker the more loads are under way.
template <class T, int Count>
struct Pack {
  FieldGroup<T, Count> group;
  Span<const std::int32_t> cells;
  Span<T> buffer;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    constexpr std::int64_t prefetch_distance = 128;
    const std::int32_t cell = cells[k];
    const std::int32_t soon = cells[min<std::int64_t>(k + prefetch_distance, cells.size() - 1)];
    const std::int64_t place = k * group.width + group.first;
    for (int f = 0; f < Count; ++f) {
      prefetch(&group.fields[f][soon]);
      buffer[place + f] = group.fields[f][cell];
    }
  }
};

template <class T, int Count>
struct Unpack {
  FieldGroup<T, Count> group;
  Span<const T> buffer;
  std::int64_t first_ghost;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    const std::int64_t place = k * group.width + group.first;
    for (int f = 0; f < Count; ++f) group.fields[f][first_ghost + k] = buffer[place + f];
  }
};

/// The plan for filling ghosts, which serves until the mesh changes.
template <class Exec>
class Halo {
 public:
  std::int64_t ghosts() const { return plan_.received.back(); }
  Vector<std::int32_t, Exec> border() const { return head(border_, border_count_); }

  /// From the number of ranks that need each owned cell. Collective.
  void plan(const Exec& exec, const Partition<Exec>& partition, const Destinations& destinations,
            const Span<const std::uint8_t>& counts) {
    grow(exec, border_, "skerry::mesh::border", partition.owned);
    grow(exec, first_copy_, "skerry::mesh::first_copy", partition.owned);
    const std::int64_t totals =
        scan("skerry::mesh::list_border", exec, partition.owned, total_, CopiesAndCells{counts},
             ListBorder{counts, border_, first_copy_});
    border_count_ = totals >> 32;
    const std::int64_t copies = totals & 0xffffffff;
    grow(exec, unsorted_, "skerry::mesh::copies", copies);
    grow(exec, sent_, "skerry::mesh::sent", copies);
    sorter_.new_keys(unsorted_.size());  // with the same room to spare
    par_for("skerry::mesh::list_copies", exec, border_count_,
            ListCopies{destinations, border_, first_copy_, sorter_.new_keys(copies), unsorted_});
    sorter_.sort(exec, partition.ranks.size());
    gather(exec, unsorted_, sorter_.indices(), sent_);
    std::vector<std::uint32_t> ranks(partition.ranks.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    plan_ = plan_by_splitters(exec, partition.ranks, sorter_.keys(), ranks, bounds_);
    outboxes_.plan(partition.ranks, plan_.sent, plan_.received, !is_gpu<Exec>);
  }

  /// Each column has room for its ghosts after the owned cells. Fences.
  template <class T>
  void start(const Exec& exec, Partition<Exec>& partition, const std::vector<Span<T>>& columns) {
    const auto width = static_cast<std::int64_t>(columns.size());
    const std::int64_t copies = plan_.sent.back();
    char* const outbox = outboxes_.outbox(width * sizeof(T));
    is_in_outbox_ = outbox != nullptr;
    const Span<T> packed = is_in_outbox_ ? span_at(reinterpret_cast<T*>(outbox), copies * width)
                                         : buffer<T>(exec, packed_, copies * width);
    for_each_group(columns, [&](auto group) {
      par_for("skerry::mesh::pack", exec, copies,
              Pack<T, decltype(group)::count>{group, span(sent_, 0, copies), packed});
    });
    if (is_in_outbox_) {
      exec.fence();
      outboxes_.start();
    } else {
      partition.distributor.start(exec, partition.ranks, plan_, packed,
                                  buffer<T>(exec, arrived_, ghosts() * width), width);
    }
  }

  template <class T>
  void finish(const Exec& exec, Partition<Exec>& partition, const std::vector<Span<T>>& columns) {
    const auto unpack = [&](const SharedOutboxes::Arrival& part) {
      const auto values =
          span_at(reinterpret_cast<const T*>(part.data), part.count * columns.size());
      for_each_group(columns, [&](auto group) {
        par_for("skerry::mesh::unpack", exec, part.count,
                Unpack<T, decltype(group)::count>{group, values, partition.owned + part.first});
      });
    };
    if (is_in_outbox_) {
      for (const SharedOutboxes::Arrival& part : outboxes_.finish()) unpack(part);
    } else {
      partition.distributor.finish(exec);
      unpack({arrived_.data(), 0, ghosts()});
    }
  }

 private:
  template <class T>
  static Span<T> buffer(const Exec& exec, Vector<char, Exec>& bytes, std::int64_t count) {
    grow(exec, bytes, "skerry::mesh::halo_buffer", count * sizeof(T));
    return span_at(reinterpret_cast<T*>(bytes.data()), count);
  }

  CommunicationPlan plan_ = {{0}, {0}};
  std::int64_t border_count_ = 0;
  Vector<std::int32_t, Exec> border_, unsorted_, sent_;
  Vector<std::uint32_t, Exec> first_copy_, bounds_;
  KeySorter<Exec, std::uint32_t> sorter_;
  DeviceScalar<std::int64_t, Exec> total_;
  Vector<char, Exec> packed_, arrived_;
  SharedOutboxes outboxes_;
  bool is_in_outbox_ = false;  ///< the exchange that has been started
};

}  // namespace skerry::mesh::detail
