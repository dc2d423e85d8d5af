#pragma once

// Neighbours in a whole mesh on one rank. `Exec` is any enabled execution space.

#include <skerry/mesh/setup.hpp>

#include <Kokkos_Core.hpp>

#include <array>
#include <memory>

namespace skerry::mesh {

template <class Exec, class T = std::int32_t>
using Column = Kokkos::View<T*, typename Exec::memory_space>;

/// Fewer than 2^31 leaves, in any order.
template <class Exec>
struct Cells {
  Column<Exec, const std::int32_t> i, j, level;
};

/// By Side, then by cell. Of two finer neighbours it is the lower or the left one.
template <class Exec>
using Neighbours = std::array<Column<Exec>, 4>;

/// Throws InputError, naming the rule and a cell, unless the cells cover the domain exactly once
/// and those that share a face differ by at most one level. Fences.
template <class Exec>
void validate(const Exec& exec, const Domain& domain, const Cells<Exec>& cells);

namespace detail {
template <class Exec>
class Finder;
}

/// Keeps its tables from call to call.
template <class Exec>
class NeighbourFinder {
 public:
  NeighbourFinder();

  /// The mesh must be valid. Throws InputError for Views of other lengths, or with the size needed
  /// if a perfect table does not fit. Fences to choose a method, or to count probes.
  HashReport find(const Exec& exec, const Domain& domain, const Cells<Exec>& cells,
                  const Neighbours<Exec>& neighbours, Hash hash = Hash::automatic,
                  bool counts_probes = false);

 private:
  std::shared_ptr<detail::Finder<Exec>> finder_;
};

}  // namespace skerry::mesh
