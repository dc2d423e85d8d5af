#pragma once

#include <skerry/core/launch.hpp>
#include <skerry/mesh/detail/morton.hpp>
#include <skerry/mesh/setup.hpp>

namespace skerry::mesh {

enum class Zone : std::uint8_t {
  interior,  ///< owned, and more than two faces from any ghost
  border,    ///< owned, and a ghost of another rank
  inner_ghost,
  outer_ghost
};

namespace detail {
struct TopologyAccess;
}

/// A rank's cells as a kernel sees them. Capture it by value. It holds until the mesh changes.
class Topology {
 public:
  Topology() = default;  ///< of no cells

  KOKKOS_FORCEINLINE_FUNCTION int level(std::int64_t cell) const { return levels_[cell]; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t i(std::int64_t cell) const {
    return detail::gathered(place(cell));
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t j(std::int64_t cell) const {
    return detail::gathered(place(cell) >> 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Zone zone(std::int64_t cell) const {
    return zones_.size() != 0 ? zones_[cell] : Zone::interior;
  }

  /// As a share of a coarse cell's.
  KOKKOS_FORCEINLINE_FUNCTION double width(std::int64_t cell) const {
    return 1.0 / (1 << level(cell));
  }

  /// Of two finer ones, the lower or the left. May be `outside`, and for an outer ghost `absent`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t neighbour(std::int64_t cell, int side) const {
    return neighbours_[side * stride_ + cell];
  }

  /// The other of two finer neighbours, given the first.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t beside(std::int64_t first, int side) const {
    return neighbour(first, side < bottom ? top : right);
  }

  /// Calls visit(neighbour, side) for each cell that shares a face. Not for outer ghosts.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(std::int64_t cell, const Visit& visit) const {
    for (int side = left; side <= top; ++side) {
      const std::int32_t first = neighbour(cell, side);
      if (first < 0) continue;
      visit(first, side);
      if (level(first) > level(cell)) visit(beside(first, side), side);
    }
  }

 private:
  friend struct detail::TopologyAccess;

  Topology(const Span<const detail::Id>& ids, const Span<const std::uint8_t>& levels,
           const Span<const Zone>& zones, const Span<const std::int32_t>& neighbours,
           std::int64_t stride, int max_level)
      : ids_(ids),
        levels_(levels),
        zones_(zones),
        neighbours_(neighbours),
        stride_(stride),
        max_level_(max_level) {}

  /// The interleaved bits of i and j.
  KOKKOS_FORCEINLINE_FUNCTION detail::Key place(std::int64_t cell) const {
    return ids_[cell] >> (2 * (max_level_ - level(cell)) + 1);
  }

  Span<const detail::Id> ids_;
  Span<const std::uint8_t> levels_;
  Span<const Zone> zones_;
  Span<const std::int32_t> neighbours_;
  std::int64_t stride_ = 0;
  int max_level_ = 0;
};

}  // namespace skerry::mesh
