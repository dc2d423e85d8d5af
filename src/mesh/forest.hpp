#pragma once

// A rank's part of a mesh, with its ghosts and neighbours. Every call with `exec` is collective.

#include "mesh/finder.hpp"
#include "mesh/halo.hpp"

#include <skerry/core/reduce.hpp>
#include <skerry/mesh/mesh.hpp>

namespace skerry::mesh::detail {

/// The parts of Topology that are no promise to users.
struct TopologyAccess {
  template <class... Members>
  static Topology make(const Members&... members) {
    return Topology(members...);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Key place(const Topology& topology, std::int64_t cell) {
    return topology.place(cell);
  }
};

template <class Exec>
class Forest {
 public:
  Forest(const Exec& exec, const Communicator& ranks, const Domain& domain, int fields,
         const Options& options);
  Forest(const Exec& exec, const Communicator& ranks, const Domain& domain,
         const Cells<Exec>& cells, const std::vector<Column<Exec, const double>>& values,
         const Options& options);

  const Domain& domain() const { return domain_; }
  const Communicator& ranks() const { return partition.ranks; }
  std::int64_t owned() const { return partition.owned; }
  std::int64_t size() const { return partition.owned + halo_.ghosts(); }
  std::int64_t total() const { return partition.offsets.cells.back(); }
  std::int64_t first_index() const { return partition.offsets.cells[ranks().rank()]; }
  Span<double> field(int index) const { return partition.fields[index].now; }
  const Vector<Flag, Exec>& flags() const { return flags_; }
  Vector<std::int32_t, Exec> border() const { return halo_.border(); }
  const HashReport& report() const { return report_; }

  Topology topology() const {
    return TopologyAccess::make(partition.ids.now, levels_, zones_, neighbours_, stride_,
                                domain_.max_level);
  }

  /// Of the owned cells and the ghosts, until the next call.
  Cells<Exec> cells(const Exec& exec);

  /// The sum of the owned cells' values, times their areas if `by_area`. NaN if one is not finite.
  double sum(const Exec& exec, const Span<const double>& values, bool by_area);

  /// For finding owned cells by key. Not with a hash.
  const Curve& curve() const { return curve_; }

  /// After the owned cells have changed: balances the load if it `may_move` and needs it, then
  /// finds ghosts and neighbours. The fields get room for their ghosts, and all flags are `keep`.
  void connect(const Exec& exec, bool may_move, bool checks_balance = false);

  template <class T>
  void start_exchange(const Exec& exec, const std::vector<Span<T>>& columns) {
    if (ranks().size() > 1)
      timers.time(exec, Phase::halo_exchange, [&] { halo_.start(exec, partition, columns); });
  }

  template <class T>
  void finish_exchange(const Exec& exec, const std::vector<Span<T>>& columns) {
    if (ranks().size() > 1)
      timers.time(exec, Phase::halo_exchange, [&] { halo_.finish(exec, partition, columns); });
  }

  template <class T>
  void exchange(const Exec& exec, const std::vector<Span<T>>& columns) {
    start_exchange(exec, columns);
    finish_exchange(exec, columns);
  }

  Partition<Exec> partition;
  Timers timers;

 private:
  void fetch_ghosts(const Exec& exec, const Destinations& destinations,
                    Vector<std::uint8_t, Exec>& counts);
  void find_neighbours(const Exec& exec, bool checks_balance, bool is_repeat);

  Domain domain_;
  Hash hash_;
  Halo<Exec> halo_;
  Finder<Exec> finder_;
  ExactReducer<Exec> reducer_;
  HashReport report_;
  Curve curve_ = {};
  std::int64_t stride_ = 0;
  Vector<std::int32_t, Exec> neighbours_, cells_;
  Vector<std::uint8_t, Exec> levels_, inner_counts_, counts_;
  Vector<Zone, Exec> zones_;
  Vector<Flag, Exec> flags_;
  Vector<Key, Exec> starts_;
};

}  // namespace skerry::mesh::detail
