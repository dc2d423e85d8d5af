#pragma once

// The public classes' members. CMake compiles this file once for each SKERRY_EXEC.

#include "mesh/field_rule.hpp"
#include "mesh/forest_members.hpp"

namespace skerry::mesh {
namespace detail {

template class Forest<SKERRY_EXEC>;

/// A Forest, and the workspace of what Mesh does with it.
template <class Exec>
struct MeshState {
  Forest<Exec> forest;
  Adapter<Exec> adapter = {};
  std::optional<std::vector<Span<double>>> exchanged = {};

  void require_at_rest() const {
    SKERRY_REQUIRE(!exchanged, "an exchange has been started and not finished");
  }

  void require_length(const char* name, std::size_t length, std::int64_t least) const {
    SKERRY_REQUIRE(static_cast<std::int64_t>(length) >= least,
                   name << " has " << length << " values, but needs " << least);
  }
};

struct IsNegative {
  Span<const std::int32_t> values;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const { return values[index] < 0; }
};

/// Rank r starts at the first cell with r / ranks of the weight before it.
template <class Exec>
void balance_weights(const Exec& exec, Partition<Exec>& partition,
                     const Span<const std::int32_t>& weights) {
  const Communicator& ranks = partition.ranks;
  const auto before =
      uninitialized<Vector<std::int64_t, Exec>>("skerry::mesh::weights", partition.owned);
  DeviceScalar<std::int64_t, Exec> own;
  const auto all =
      ranks.gather_all(std::vector{scan("skerry::mesh::add_weights", exec, partition.owned, own,
                                        Read<std::int32_t>{weights}, Keep<std::int64_t>{before})});
  std::int64_t total = 0;
  std::int64_t earlier = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank == ranks.rank()) earlier = total;
    total += all[rank][0];
  }
  if (total == 0) return partition.balance_load(exec);
  std::vector<std::int64_t> bounds(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank)
    bounds[rank] = share_start(total, rank, ranks.size()) - earlier;
  Vector<std::int64_t, Exec> workspace;
  partition.migrate(exec, plan_by_splitters(exec, ranks, before, bounds, workspace));
}

}  // namespace detail

template <class Exec>
void validate(const Exec& exec, const Domain& domain, const Cells<Exec>& cells) {
  const detail::Forest<Exec> checked(exec, Communicator(), domain, cells, {}, {});
  exec.fence();
}

template <class Exec>
NeighbourFinder<Exec>::NeighbourFinder() : finder_(std::make_shared<detail::Finder<Exec>>()) {}

template <class Exec>
HashReport NeighbourFinder<Exec>::find(const Exec& exec, const Domain& domain,
                                       const Cells<Exec>& cells, const Neighbours<Exec>& neighbours,
                                       Hash hash, bool counts_probes) {
  detail::require_valid(domain);
  detail::NeighbourArrays found{};
  for (int side = 0; side < 4; ++side) {
    SKERRY_REQUIRE(neighbours[side].size() == cells.i.size(),
                   "the neighbours of side " << side << " have " << neighbours[side].size()
                                             << " values for " << cells.i.size() << " cells");
    found.by_side[side] = neighbours[side];
  }
  const Region region("skerry::mesh::find_neighbours");
  detail::Timers untimed;
  return finder_->find(exec, domain, detail::list_of(domain, cells), cells.i.size(), found, hash,
                       false, untimed, counts_probes);
}

template <class Exec>
Mesh<Exec>::Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain, int fields,
                 const Options& options) {
  SKERRY_REQUIRE(fields >= 0, "there cannot be " << fields << " fields");
  state_.reset(
      new detail::MeshState<Exec>{{exec, Communicator::of(ranks), domain, fields, options}});
  exec.fence();
}

template <class Exec>
Mesh<Exec>::Mesh(const Exec& exec, const Ranks& ranks, const Domain& domain,
                 const Cells<Exec>& cells, const std::vector<Column<Exec, const double>>& values,
                 const Options& options)
    : state_(new detail::MeshState<Exec>{
          {exec, Communicator::of(ranks), domain, cells, values, options}}) {
  exec.fence();
}

template <class Exec>
std::int64_t Mesh<Exec>::owned() const {
  return state_->forest.owned();
}

template <class Exec>
std::int64_t Mesh<Exec>::size() const {
  return state_->forest.size();
}

template <class Exec>
std::int64_t Mesh<Exec>::total() const {
  return state_->forest.total();
}

template <class Exec>
std::int64_t Mesh<Exec>::first_index() const {
  return state_->forest.first_index();
}

template <class Exec>
Topology Mesh<Exec>::topology() const {
  return state_->forest.topology();
}

template <class Exec>
typename Mesh<Exec>::Field Mesh<Exec>::field(int index) const {
  const auto& fields = state_->forest.partition.fields;
  SKERRY_REQUIRE(index >= 0 && index < static_cast<int>(fields.size()),
                 "there is no field " << index << " among " << fields.size());
  return head(fields[index].now, size());
}

template <class Exec>
Column<Exec, Flag> Mesh<Exec>::flags() const {
  return head(state_->forest.flags(), owned());
}

template <class Exec>
Column<Exec, const std::int32_t> Mesh<Exec>::border() const {
  return state_->forest.border();
}

template <class Exec>
void Mesh<Exec>::start_exchange(const Exec& exec, const std::vector<Field>& fields) {
  state_->require_at_rest();
  std::vector<Span<double>> columns;
  for (const Field& field : fields) {
    state_->require_length("a field", field.size(), size());
    columns.push_back(field);
  }
  state_->forest.start_exchange(exec, state_->exchanged.emplace(columns));
}

template <class Exec>
void Mesh<Exec>::finish_exchange(const Exec& exec) {
  SKERRY_REQUIRE(state_->exchanged, "no exchange has been started");
  state_->forest.finish_exchange(exec, *std::exchange(state_->exchanged, std::nullopt));
}

template <class Exec>
bool Mesh<Exec>::adapt(const Exec& exec, Remap remap) {
  state_->require_at_rest();
  const Region region("skerry::mesh::adapt");
  detail::Forest<Exec>& forest = state_->forest;
  const bool has_changed =
      state_->adapter.adapt(exec, forest, [&](std::int64_t count, const auto& apply) {
        std::vector<Span<double>> columns;
        for (const auto& field : forest.partition.fields) columns.push_back(field.now);
        forest.exchange(exec, columns);
        for (auto& field : forest.partition.fields)
          apply(detail::FieldRule{forest.topology(), remap == Remap::linear, field.now,
                                  field.spare(exec, count)});
      });
  if (!has_changed)
    par_for("skerry::mesh::clear_flags", exec, size(), detail::Fill<Flag>{forest.flags(), keep});
  exec.fence();
  return has_changed;
}

template <class Exec>
void Mesh<Exec>::rebalance(const Exec& exec, const Column<Exec, const std::int32_t>& weights) {
  detail::Forest<Exec>& forest = state_->forest;
  const bool is_weighted = forest.ranks().sum(weights.size()) > 0;
  forest.ranks().together([&] {
    state_->require_at_rest();
    if (!is_weighted) return;
    state_->require_length("weights", weights.size(), owned());
    const auto negative = detail::first_fault(exec, owned(), detail::IsNegative{weights});
    SKERRY_REQUIRE(!negative, "the weight of cell " << first_index() + *negative << " is negative");
  });
  forest.timers.time(exec, detail::Phase::load_balance, [&] {
    is_weighted ? detail::balance_weights(exec, forest.partition, weights)
                : forest.partition.balance_load(exec);
  });
  forest.connect(exec, false);
  state_->adapter.rebalances = !is_weighted;
  exec.fence();
}

template <class Exec>
double Mesh<Exec>::sum(const Exec& exec, const Column<Exec, const double>& values) const {
  state_->require_length("the field", values.size(), owned());
  return state_->forest.sum(exec, values, false);
}

template <class Exec>
double Mesh<Exec>::integral(const Exec& exec, const Column<Exec, const double>& values) const {
  state_->require_length("the field", values.size(), owned());
  return state_->forest.sum(exec, values, true);
}

template <class Exec>
HashReport Mesh<Exec>::hash_report() const {
  return state_->forest.report();
}

template <class Exec>
std::vector<PhaseTime> Mesh<Exec>::timings() const {
  return state_->forest.timers.summary(state_->forest.ranks());
}

template void validate(const SKERRY_EXEC&, const Domain&, const Cells<SKERRY_EXEC>&);
template class NeighbourFinder<SKERRY_EXEC>;
template class Mesh<SKERRY_EXEC>;

}  // namespace skerry::mesh
