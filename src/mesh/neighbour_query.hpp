#pragma once

// The neighbours and ghosts of a mesh in a file's order, for code without Kokkos. Rank r has the
// cells from share_start(r) up to the next rank's, and gets the answers for those.

#include "core/facade.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/mesh/setup.hpp>

#include <array>

namespace skerry::mesh::detail {

struct HostCells {
  std::vector<std::int32_t> i, j, level;
};

struct QueryOptions {
  Domain domain;
  const HostCells& cells;
  Hash hash;
  bool needs_ghosts, is_timed;
};

class NeighbourQuery {
 public:
  /// For make_for(). Every rank throws InputError for an invalid mesh. Collective.
  template <class Exec>
  static std::unique_ptr<NeighbourQuery> make_on(const Communicator& ranks,
                                                 const QueryOptions& options);
  virtual ~NeighbourQuery() = default;

  // Each is collective.

  /// Indices in the file's order, or `outside`. They hold until the next call.
  virtual const std::vector<std::int32_t>& neighbours(int side) = 0;

  /// The layer in which each cell is a ghost of `rank`, or 0, if `ranks` ranks shared the file.
  virtual std::vector<std::int8_t> ghost_layers(int rank, int ranks) = 0;

  virtual std::vector<PhaseTime> timings() const = 0;

  HashReport report;
};

}  // namespace skerry::mesh::detail
