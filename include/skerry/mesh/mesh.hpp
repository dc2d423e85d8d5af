#pragma once

#include <skerry/core/ranks.hpp>
#include <skerry/mesh/neighbours.hpp>
#include <skerry/mesh/topology.hpp>

#include <Kokkos_Core.hpp>

#include <memory>
#include <vector>

namespace skerry::mesh {

/// What a cell asks of adapt().
enum Flag : std::int8_t { coarsen = -1, keep = 0, refine = 1 };

/// How a split cell's children share its value. Both conserve the integral.
enum class Remap { constant, linear };

struct Options {
  Hash hash = Hash::automatic;
  bool is_timed = false;  ///< fences around each phase, and counts probes
};

namespace detail {
template <class Exec>
struct MeshState;
}

/// An adaptive mesh in Morton order, with fields, shared among ranks. A rank numbers its own cells
/// first, and then two layers of ghosts in their global order. The mesh and its sums are the same
/// for any number of ranks and threads. `Exec` is any enabled execution space. Copies share their
/// state, as Views do.
///
/// Every call that takes `exec` is collective, and throws InputError for a View of the wrong
/// length.
template <class Exec>
class Mesh {
 public:
  using Field = Column<Exec, double>;

  /// The coarse cells, with `fields` fields of zeros. Fences.
  Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain, int fields,
       const Options& options = {});

  /// From any part of the cells on each rank, in any order, with each field's values. Every rank
  /// throws InputError if they are not a valid mesh. Fences.
  Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain, const Cells<Exec>& cells,
       const std::vector<Column<Exec, const double>>& values, const Options& options = {});

  // These hold until the next adapt() or rebalance().

  std::int64_t owned() const;
  std::int64_t size() const;         ///< with the ghosts
  std::int64_t total() const;        ///< over all ranks
  std::int64_t first_index() const;  ///< the global one of this rank's cell 0
  Topology topology() const;
  Field field(int index) const;                     ///< of size()
  Column<Exec, Flag> flags() const;                 ///< of owned(); all `keep` until they are set
  Column<Exec, const std::int32_t> border() const;  ///< the cells of Zone::border

  /// Begins to fill the ghosts of these Views of size(), the mesh's own or any others. Until
  /// finish_exchange(), kernels may work on Zone::interior. Fences if there are other ranks.
  void start_exchange(const Exec& exec, const std::vector<Field>& fields);
  void finish_exchange(const Exec& exec);

  /// Splits the cells flagged `refine`, and the fewest more that keep the 2:1 balance. Merges four
  /// siblings that are all flagged `coarsen`, where that balance allows. Remaps the fields, and
  /// rebalances if a rank has 5% more cells than the mean. Returns whether anything changed. The
  /// fields' ghosts then need an exchange. Fences.
  bool adapt(const Exec& exec, Remap remap = Remap::linear);

  /// Gives each rank a stretch of about equal weight, with its fields. `weights` are of owned(),
  /// not negative, or empty for equal ones. After a call with weights, adapt() no longer
  /// rebalances. Fences.
  void rebalance(const Exec& exec, const Column<Exec, const std::int32_t>& weights = {});

  /// Of the owned cells' values, over all ranks, rounded once. The integral weighs each by its
  /// share of a coarse cell. Both fence.
  double sum(const Exec& exec, const Column<Exec, const double>& values) const;
  double integral(const Exec& exec, const Column<Exec, const double>& values) const;

  HashReport hash_report() const;

  /// Empty unless the mesh is timed. Collective.
  std::vector<PhaseTime> timings() const;

 private:
  std::shared_ptr<detail::MeshState<Exec>> state_;
};

}  // namespace skerry::mesh
