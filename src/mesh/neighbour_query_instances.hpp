#pragma once

// CMake compiles this file once for each SKERRY_EXEC. The cells go to Morton order with their place
// in the file as a field, and the answers come back by that.

#include "mesh/forest.hpp"
#include "mesh/neighbour_query.hpp"

#include <optional>

namespace skerry::mesh::detail {

struct ListOrigins {
  Span<const double> origins;
  Span<std::uint32_t> keys;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    keys[cell] = static_cast<std::uint32_t>(origins[cell]);
  }
};

struct OriginOfNeighbour {
  Topology topology;
  Span<const double> origins;
  int side;

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t operator()(std::int64_t cell) const {
    const std::int32_t other = topology.neighbour(cell, side);
    return other < 0 ? other : static_cast<std::int32_t>(origins[other]);
  }
};

/// The distance in faces to the cells with origins from `first` up to `last`, if it is 1 or 2.
struct LayerAround {
  Topology topology;
  Span<const double> origins;
  double first, last;

  KOKKOS_INLINE_FUNCTION std::int8_t operator()(std::int64_t cell) const {
    const auto is_theirs = [&](std::int64_t one) {
      return origins[one] >= first && origins[one] < last;
    };
    if (is_theirs(cell)) return 0;
    bool is_inner = false;
    bool is_outer = false;
    topology.for_each_neighbour(cell, [&](std::int32_t near, int) {
      is_inner = is_inner || is_theirs(near);
      topology.for_each_neighbour(
          near, [&](std::int32_t far, int) { is_outer = is_outer || is_theirs(far); });
    });
    return is_inner ? 1 : is_outer ? 2 : 0;
  }
};

template <class T, class Answer>
struct AnswerInOrder {
  Answer answer;
  Span<const std::uint32_t> order;
  Span<T> answers;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    answers[k] = answer(order[k]);
  }
};

template <class T>
struct PutBack {
  Span<const T> answers;
  Span<const std::uint32_t> origins;
  std::int64_t first;
  Span<T> to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    to[origins[k] - first] = answers[k];
  }
};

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
      par_for("skerry::mesh::count_origins", exec_, count_, CountFrom<double>{own, first_});
      origins.push_back(own);
    }
    Forest<Exec>& forest =
        forest_.emplace(exec_, ranks, options.domain, cells, origins,
                        Options{is_alone ? Hash::automatic : options.hash, options.is_timed});
    report = forest.report();
    if (!origins.empty()) plan_return();
    if (!is_alone) return;
    // The file's own order serves, and shows what the method does with it.
    direct_ = uninitialized<Vector<std::int32_t, Exec>>("skerry::mesh::neighbours", 4 * count_);
    Finder<Exec> finder;
    report =
        finder.find(exec_, options.domain, list_of(options.domain, cells), count_,
                    NeighbourArrays::in(direct_, count_), options.hash, false, forest.timers, true);
  }

  const std::vector<std::int32_t>& neighbours(int side) override {
    if (direct_.size() == 0) {
      return one_side_ = returned<std::int32_t>(
                 OriginOfNeighbour{forest_->topology(), forest_->field(0), side});
    }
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
    const auto start = [&](int of) {
      return static_cast<double>(share_start(forest_->total(), of, ranks));
    };
    return returned<std::int8_t>(
        LayerAround{forest_->topology(), forest_->field(0), start(rank), start(rank + 1)});
  }

  std::vector<PhaseTime> timings() const override {
    return forest_->timers.summary(forest_->ranks());
  }

 private:
  void plan_return() {
    Forest<Exec>& forest = *forest_;
    const Communicator& ranks = forest.ranks();
    forest.exchange(exec_, std::vector{forest.field(0)});
    forest.timers.time(exec_, Phase::sorting, [&] {
      par_for("skerry::mesh::list_origins", exec_, forest.owned(),
              ListOrigins{forest.field(0), by_origin_.new_keys(forest.owned())});
      by_origin_.sort(exec_, static_cast<std::uint32_t>(forest.total()));
      std::vector<std::uint32_t> bounds(ranks.size());
      for (int rank = 0; rank < ranks.size(); ++rank)
        bounds[rank] = static_cast<std::uint32_t>(share_start(forest.total(), rank, ranks.size()));
      plan_ = plan_by_splitters(exec_, ranks, by_origin_.keys(), bounds, arriving_);
      reserve(arriving_, "skerry::mesh::origins", count_);
      forest.partition.distributor.migrate(exec_, ranks, plan_, by_origin_.keys(), arriving_);
    });
  }

  template <class T, class Answer>
  std::vector<T> returned(const Answer& answer) {
    const auto sent = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", forest_->owned());
    const auto arrived = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", count_);
    const auto ordered = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", count_);
    par_for("skerry::mesh::answer", exec_, sent.size(),
            AnswerInOrder<T, Answer>{answer, by_origin_.indices(), sent});
    forest_->partition.distributor.migrate(exec_, forest_->ranks(), plan_, sent, arrived);
    par_for("skerry::mesh::put_back", exec_, count_,
            PutBack<T>{arrived, arriving_, first_, ordered});
    return download(exec_, ordered);
  }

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
