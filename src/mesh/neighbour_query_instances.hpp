#pragma once

// CMake compiles this file once for each SKERRY_EXEC. The cells go to Morton order with their place
// in the file as a field, and the answers come back by that.

#include "mesh/forest.hpp"
#include "mesh/neighbour_query.hpp"

namespace skerry::mesh::detail {

template <class Exec>
class DeviceNeighbourQuery : public NeighbourQuery {
 public:
  DeviceNeighbourQuery(const Communicator& ranks, const QueryOptions& options)
      : count_(static_cast<std::int64_t>(options.cells.i.size())) {
    const Cells<Exec> cells{upload(exec_, "skerry::mesh::i", options.cells.i),
                            upload(exec_, "skerry::mesh::j", options.cells.j),
                            upload(exec_, "skerry::mesh::level", options.cells.level)};
    const std::int64_t total = ranks.sum(count_);
    first_ = share_start(total, ranks.rank(), ranks.size());
    const bool is_alone = ranks.size() == 1;
    std::vector<Column<Exec, const double>> origins;
    if (!is_alone || options.needs_ghosts) {
      const auto own = uninitialized<Column<Exec, double>>("skerry::mesh::origins", count_);
      count_from(exec_, span(own), first_);
      origins.push_back(own);
    }
    Forest<Exec>& forest =
        forest_.emplace(exec_, ranks, options.domain, cells, origins,
                        Options{is_alone ? Hash::automatic : options.hash, options.is_timed});
    report = forest.report();
    if (!origins.empty()) forest.timers.time(exec_, Phase::sorting, [&] { plan_return(); });
    if (!is_alone) return;
    // The file's own order serves, and shows what the method does with it.
    direct_ = uninitialized<Vector<std::int32_t, Exec>>("skerry::mesh::neighbours", 4 * count_);
    report =
        Finder<Exec>().find(exec_, options.domain, list_of(options.domain, cells), options.hash,
                            false, {NeighbourArrays::in(direct_, count_), forest.timers, true});
  }

  const std::vector<std::int32_t>& neighbours(int side) override {
    if (direct_.size() == 0) return one_side_ = across_ranks(side);
    one_side_.reserve(count_);
    prefer_huge_pages(one_side_.data(), count_ * sizeof(std::int32_t));
    one_side_.resize(count_);
    Kokkos::deep_copy(exec_,
                      Kokkos::View<std::int32_t*, Kokkos::HostSpace>(one_side_.data(), count_),
                      part_of(direct_, side * count_, count_));
    exec_.fence();
    return one_side_;
  }

  std::vector<std::int8_t> ghost_layers(int rank, int ranks) override {
    const Topology topology = forest_->topology();
    const Span<const double> origins = forest_->field(0);
    const auto first = static_cast<double>(share_start(forest_->total(), rank, ranks));
    const auto end = static_cast<double>(share_start(forest_->total(), rank + 1, ranks));
    const auto order = by_origin_.indices();
    const auto layers =
        uninitialized<Vector<std::int8_t, Exec>>("skerry::mesh::layers", order.size());
    par_for(
        "skerry::mesh::find_layers", exec_, order.size(), KOKKOS_LAMBDA(std::int64_t at) {
          const auto is_theirs = [&](std::int64_t k) {
            return origins[k] >= first && origins[k] < end;
          };
          layers[at] = 0;
          if (is_theirs(order[at])) return;
          topology.for_each_neighbour(order[at], [&](std::int32_t near, int) {
            if (is_theirs(near)) layers[at] = 1;
            topology.for_each_neighbour(near, [&](std::int32_t far, int) {
              if (layers[at] == 0 && is_theirs(far)) layers[at] = 2;
            });
          });
        });
    return returned(layers);
  }

  std::vector<PhaseTime> timings() const override {
    return forest_->timers.summary(forest_->ranks());
  }

  // These are public for nvcc, since they hold device lambdas.

  std::vector<std::int32_t> across_ranks(int side) {
    const Topology topology = forest_->topology();
    const Span<const double> origins = forest_->field(0);
    const auto order = by_origin_.indices();
    const auto found = uninitialized<Column<Exec>>("skerry::mesh::neighbours", order.size());
    par_for(
        "skerry::mesh::list_neighbours", exec_, order.size(), KOKKOS_LAMBDA(std::int64_t at) {
          const std::int32_t other = topology.neighbour(order[at], side);
          found[at] = other < 0 ? other : static_cast<std::int32_t>(origins[other]);
        });
    return returned(found);
  }

  void plan_return() {
    Forest<Exec>& forest = *forest_;
    const Communicator& ranks = forest.ranks();
    const Span<double> origins = forest.field(0);
    forest.exchange(exec_, std::vector{origins});
    const Span<std::uint32_t> keys = by_origin_.new_keys(forest.owned());
    par_for(
        "skerry::mesh::list_origins", exec_, keys.size(),
        KOKKOS_LAMBDA(std::int64_t k) { keys[k] = static_cast<std::uint32_t>(origins[k]); });
    by_origin_.sort(exec_, static_cast<std::uint32_t>(forest.total()));
    std::vector<std::uint32_t> bounds(ranks.size());
    for (int rank = 0; rank < ranks.size(); ++rank)
      bounds[rank] = static_cast<std::uint32_t>(share_start(forest.total(), rank, ranks.size()));
    plan_ = plan_by_splitters(exec_, ranks, by_origin_.keys(), bounds, arriving_);
    reserve(arriving_, "skerry::mesh::origins", count_);
    forest.partition.distributor.migrate(exec_, ranks, plan_, by_origin_.keys(), arriving_);
  }

  /// From answers in the order of `by_origin_` to those for this rank's cells of the file.
  template <class View>
  std::vector<typename View::value_type> returned(const View& answers) {
    const auto arrived = uninitialized<View>("skerry::mesh::answers", count_);
    const auto ordered = uninitialized<View>("skerry::mesh::answers", count_);
    forest_->partition.distributor.migrate(exec_, forest_->ranks(), plan_, answers, arrived);
    const auto origins = arriving_;
    const std::int64_t first = first_;
    par_for(
        "skerry::mesh::put_back", exec_, count_,
        KOKKOS_LAMBDA(std::int64_t k) { ordered[origins[k] - first] = arrived[k]; });
    return download(exec_, ordered);
  }

 private:
  Exec exec_;
  std::int64_t count_, first_ = 0;
  std::optional<Forest<Exec>> forest_;
  Vector<std::int32_t, Exec> direct_;
  std::vector<std::int32_t> one_side_;  ///< kept, since fresh pages cost more than the copy
  KeySorter<Exec, std::uint32_t> by_origin_;
  CommunicationPlan plan_;
  Vector<std::uint32_t, Exec> arriving_;
};

template <class Exec>
std::unique_ptr<NeighbourQuery> NeighbourQuery::make_on(const Communicator& ranks,
                                                        const QueryOptions& options) {
  return std::make_unique<DeviceNeighbourQuery<Exec>>(ranks, options);
}

template std::unique_ptr<NeighbourQuery> NeighbourQuery::make_on<SKERRY_EXEC>(const Communicator&,
                                                                              const QueryOptions&);

}  // namespace skerry::mesh::detail
