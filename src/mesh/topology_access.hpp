#pragma once

#include <skerry/mesh/topology.hpp>

namespace skerry::mesh::detail {

/// The parts of Topology that are no promise to users.
struct TopologyAccess {
  static Topology make(const Id* ids, const std::uint8_t* levels, const Zone* zones,
                       const std::int32_t* neighbours, std::int64_t stride, int max_level) {
    return {ids, levels, zones, neighbours, stride, max_level};
  }

  KOKKOS_FORCEINLINE_FUNCTION static Key place(const Topology& topology, std::int64_t cell) {
    return topology.place(cell);
  }
};

}  // namespace skerry::mesh::detail
