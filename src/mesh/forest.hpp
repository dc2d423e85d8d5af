#pragma once

// A rank's part of a mesh, with its ghosts and neighbours. Every call with `exec` is collective.

#include "mesh/finder.hpp"
#include "mesh/halo.hpp"
#include "mesh/topology_access.hpp"

#include <skerry/mesh/mesh.hpp>

namespace skerry::mesh::detail {

template <class Exec>
class Forest {
 public:
  Forest(const Exec& exec, const Communicator& ranks, const Domain& domain, int fields,
         const Options& options);
  Forest(const Exec& exec, const Communicator& ranks, const Domain& domain,
         const Cells<Exec>& cells, const std::vector<Column<Exec, const double>>& values,
         const Options& options);

  const Domain& domain() const { return domain_; }
  const Communicator& ranks() const { return share.ranks; }
  std::int64_t owned() const { return share.owned; }
  std::int64_t size() const { return share.owned + halo_.ghosts(); }
  std::int64_t total() const { return share.partition.cells.back(); }
  std::int64_t first_index() const { return share.partition.cells[ranks().rank()]; }
  double* field(int index) const { return share.fields[index].now.data(); }
  const Vector<Flag, Exec>& flags() const { return flags_; }
  Vector<std::int32_t, Exec> border() const { return halo_.border(); }
  const HashReport& report() const { return report_; }

  Topology topology() const {
    return TopologyAccess::make(share.ids.now.data(), levels_.data(),
                                ranks().size() > 1 ? zones_.data() : nullptr, neighbours_.data(),
                                stride_, domain_.max_level);
  }

  /// Of the owned cells and the ghosts, until the next call.
  Cells<Exec> cells(const Exec& exec);

  /// For finding owned cells by key. Not with a hash.
  const Curve& curve() const { return curve_; }

  /// After the share has changed: evens it out if it `may_move` and needs it, then finds ghosts and
  /// neighbours. The fields get room for their ghosts, and all flags are `keep`.
  void connect(const Exec& exec, bool may_move, bool checks_balance = false);

  template <class T>
  void start_exchange(const Exec& exec, const std::vector<T*>& columns) {
    if (ranks().size() > 1)
      timers.time(exec, Phase::halo_exchange, [&] { halo_.start(exec, share, columns); });
  }

  template <class T>
  void finish_exchange(const Exec& exec, const std::vector<T*>& columns) {
    if (ranks().size() > 1)
      timers.time(exec, Phase::halo_exchange, [&] { halo_.finish(exec, share, columns); });
  }

  template <class T>
  void exchange(const Exec& exec, const std::vector<T*>& columns) {
    start_exchange(exec, columns);
    finish_exchange(exec, columns);
  }

  Share<Exec> share;
  Timers timers;

 private:
  void fetch_ghosts(const Exec& exec, const Takers& takers, Vector<std::uint8_t, Exec>& counts);
  void find_neighbours(const Exec& exec, bool checks_balance, bool is_repeat);
  void hash_neighbours(const Exec& exec);
  Found found() const;

  Domain domain_;
  Hash hash_;
  Halo<Exec> halo_;
  Finder<Exec> finder_;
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
