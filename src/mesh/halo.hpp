#pragma once

// Which cells are ghosts of which ranks. Every rank knows each rank's range of keys, and by the 2:1
// balance two positions beyond each side meet all of a cell's neighbours. So the owner of a cell
// can tell by itself who needs it, and nobody has to ask.

#include "mesh/share.hpp"

#include <skerry/mesh/topology.hpp>

namespace skerry::mesh::detail {

struct Owners {
  Grid grid;
  const Key* starts;  ///< by rank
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
struct Takers {
  Owners owners;
  const Id* ids;
  const std::uint8_t* inner_counts = nullptr;
  Topology topology = {};

  KOKKOS_INLINE_FUNCTION int next(std::int64_t cell, int after) const {
    if (inner_counts == nullptr) return owners.next_beside(ids[cell], after);
    int rank = inner_counts[cell] > 0 ? owners.next_beside(ids[cell], after) : owners.ranks;
    topology.for_each_neighbour(cell, [&](std::int32_t other, int) {
      if (inner_counts[other] > 0) rank = min(rank, owners.next_beside(ids[other], after));
    });
    return rank;
  }
};

struct CountTakers {
  Takers takers;
  std::uint8_t* counts;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    std::uint8_t count = 0;
    for (int rank = takers.next(cell, -1); rank < takers.owners.ranks;
         rank = takers.next(cell, rank))
      ++count;
    counts[cell] = count;
  }
};

/// The high half counts the cells that are sent, and the low half their copies.
struct CopiesAndCells {
  const std::uint8_t* counts;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    return counts[cell] + (counts[cell] > 0 ? std::int64_t{1} << 32 : 0);
  }
};

struct ListBorder {
  const std::uint8_t* counts;
  std::int32_t* border;
  std::uint32_t* first_copy;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell, std::int64_t before) const {
    if (counts[cell] == 0) return;
    border[before >> 32] = static_cast<std::int32_t>(cell);
    first_copy[before >> 32] = static_cast<std::uint32_t>(before);
  }
};

struct ListCopies {
  Takers takers;
  const std::int32_t* border;
  const std::uint32_t* first_copy;
  std::uint32_t* ranks;
  std::int32_t* cells;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    std::uint32_t copy = first_copy[k];
    for (int rank = takers.next(border[k], -1); rank < takers.owners.ranks;
         rank = takers.next(border[k], rank)) {
      ranks[copy] = rank;
      cells[copy++] = border[k];
    }
  }
};

template <class T>
struct Unpack {
  const T* from;
  std::int64_t stride;
  T* to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const { to[k] = from[k * stride]; }
};

/// The plan for filling ghosts, which serves until the mesh changes.
template <class Exec>
class Halo {
 public:
  std::int64_t ghosts() const { return route_.received.back(); }
  Vector<std::int32_t, Exec> border() const { return head(border_, border_count_); }

  /// From how many ranks take each owned cell. Collective.
  void plan(const Exec& exec, const Share<Exec>& share, const Takers& takers,
            const std::uint8_t* counts) {
    grow(exec, border_, "skerry::mesh::border", share.owned);
    grow(exec, first_copy_, "skerry::mesh::first_copy", share.owned);
    const std::int64_t totals =
        scan("skerry::mesh::list_border", exec, share.owned, total_, CopiesAndCells{counts},
             ListBorder{counts, border_.data(), first_copy_.data()});
    border_count_ = totals >> 32;
    const std::int64_t copies = totals & 0xffffffff;
    grow(exec, unsorted_, "skerry::mesh::copies", copies);
    grow(exec, sent_, "skerry::mesh::sent", copies);
    sorter_.new_keys(unsorted_.size());  // with the same room to spare
    Kokkos::parallel_for("skerry::mesh::list_copies", range(exec, border_count_),
                         ListCopies{takers, border_.data(), first_copy_.data(),
                                    sorter_.new_keys(copies).data(), unsorted_.data()});
    sorter_.sort(exec, share.ranks.size());
    gather(exec, copies, unsorted_.data(), sorter_.indices().data(), sent_.data());
    std::vector<std::uint32_t> ranks(share.ranks.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    route_ = route_by(exec, share.ranks, sorter_.keys().data(), copies, ranks, bounds_);
  }

  /// Each column has room for its ghosts after the owned cells. Fences.
  template <class T>
  void start(const Exec& exec, Share<Exec>& share, const std::vector<T*>& columns) {
    const auto width = static_cast<std::int64_t>(columns.size());
    const std::int64_t item_bytes = width * sizeof(T);
    grow(exec, packed_, "skerry::mesh::packed", route_.sent.back() * item_bytes);
    grow(exec, arrived_, "skerry::mesh::arrived", ghosts() * item_bytes);
    for (std::int64_t k = 0; k < width; ++k)
      gather(exec, route_.sent.back(), columns[k], sent_.data(),
             reinterpret_cast<T*>(packed_.data()) + k, width);
    share.courier.start(exec, share.ranks, route_, item_bytes, packed_.data(), arrived_.data());
  }

  template <class T>
  void finish(const Exec& exec, Share<Exec>& share, const std::vector<T*>& columns) {
    share.courier.finish(exec);
    const auto width = static_cast<std::int64_t>(columns.size());
    for (std::int64_t k = 0; k < width; ++k) {
      Kokkos::parallel_for(
          "skerry::mesh::unpack", range(exec, ghosts()),
          Unpack<T>{reinterpret_cast<T*>(arrived_.data()) + k, width, columns[k] + share.owned});
    }
  }

 private:
  CommunicationPlan route_ = {{0}, {0}};
  std::int64_t border_count_ = 0;
  Vector<std::int32_t, Exec> border_, unsorted_, sent_;
  Vector<std::uint32_t, Exec> first_copy_, bounds_;
  KeySorter<Exec, std::uint32_t> sorter_;
  Mailbox<std::int64_t, Exec> total_;
  Vector<char, Exec> packed_, arrived_;
};

}  // namespace skerry::mesh::detail
