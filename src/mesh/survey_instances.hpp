#pragma once

// CMake compiles this file once for each SKERRY_EXEC. The cells go to Morton order with their place
// in the file as a field, and the answers come back by that.

#include "mesh/forest.hpp"
#include "mesh/survey.hpp"

#include <optional>

namespace skerry::mesh::detail {

struct ListOrigins {
  const double* origins;
  std::uint32_t* keys;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    keys[cell] = static_cast<std::uint32_t>(origins[cell]);
  }
};

struct OriginOfNeighbour {
  Topology topology;
  const double* origins;
  int side;

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t operator()(std::int64_t cell) const {
    const std::int32_t other = topology.neighbour(cell, side);
    return other < 0 ? other : static_cast<std::int32_t>(origins[other]);
  }
};

/// The distance in faces to the cells with origins from `first` up to `last`, if it is 1 or 2.
struct LayerAround {
  Topology topology;
  const double* origins;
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
  const std::uint32_t* order;
  T* answers;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    answers[k] = answer(order[k]);
  }
};

template <class T>
struct PutBack {
  const T* answers;
  const std::uint32_t* origins;
  std::int64_t first;
  T* to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    to[origins[k] - first] = answers[k];
  }
};

template <class Exec>
class DeviceSurvey : public Survey {
 public:
  DeviceSurvey(const Communicator& ranks, const SurveyRequest& request)
      : count_(static_cast<std::int64_t>(request.cells.i.size())) {
    const Cells<Exec> cells{upload(exec_, "skerry::mesh::i", request.cells.i),
                            upload(exec_, "skerry::mesh::j", request.cells.j),
                            upload(exec_, "skerry::mesh::level", request.cells.level)};
    const std::int64_t total = ranks.sum(count_);
    first_ = share_start(total, ranks.rank(), ranks.size());
    const bool is_alone = ranks.size() == 1;
    std::vector<Column<Exec, const double>> origins;
    if (!is_alone || request.needs_ghosts) {
      const auto own = uninitialized<Column<Exec, double>>("skerry::mesh::origins", count_);
      Kokkos::parallel_for("skerry::mesh::count_origins", range(exec_, count_),
                           CountFrom<double>{own.data(), first_});
      origins.push_back(own);
    }
    Forest<Exec>& forest =
        forest_.emplace(exec_, ranks, request.domain, cells, origins,
                        Options{is_alone ? Hash::automatic : request.hash, request.is_timed});
    report = forest.report();
    if (!origins.empty()) plan_return();
    if (!is_alone) return;
    // The file's own order serves, and shows what the method does with it.
    direct_ = uninitialized<Vector<std::int32_t, Exec>>("skerry::mesh::neighbours", 4 * count_);
    std::int32_t* to = direct_.data();
    Finder<Exec> finder;
    report = finder.find(exec_, request.domain, list_of(request.domain, cells), count_,
                         {{to, to + count_, to + 2 * count_, to + 3 * count_}}, request.hash, false,
                         forest.timers, true);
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
      Kokkos::parallel_for(
          "skerry::mesh::list_origins", range(exec_, forest.owned()),
          ListOrigins{forest.field(0), by_origin_.new_keys(forest.owned()).data()});
      by_origin_.sort(exec_, static_cast<std::uint32_t>(forest.total()));
      std::vector<std::uint32_t> bounds(ranks.size());
      for (int rank = 0; rank < ranks.size(); ++rank)
        bounds[rank] = static_cast<std::uint32_t>(share_start(forest.total(), rank, ranks.size()));
      route_ = route_by(exec_, ranks, by_origin_.keys().data(), forest.owned(), bounds, arriving_);
      reserve(arriving_, "skerry::mesh::origins", count_);
      forest.share.courier.deliver(exec_, ranks, route_, by_origin_.keys().data(),
                                   arriving_.data());
    });
  }

  template <class T, class Answer>
  std::vector<T> returned(const Answer& answer) {
    const auto sent = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", forest_->owned());
    const auto arrived = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", count_);
    const auto ordered = uninitialized<Vector<T, Exec>>("skerry::mesh::answers", count_);
    Kokkos::parallel_for(
        "skerry::mesh::answer", range(exec_, sent.size()),
        AnswerInOrder<T, Answer>{answer, by_origin_.indices().data(), sent.data()});
    forest_->share.courier.deliver(exec_, forest_->ranks(), route_, sent.data(), arrived.data());
    Kokkos::parallel_for("skerry::mesh::put_back", range(exec_, count_),
                         PutBack<T>{arrived.data(), arriving_.data(), first_, ordered.data()});
    return download(exec_, ordered);
  }

  Exec exec_;
  std::int64_t count_, first_ = 0;
  std::optional<Forest<Exec>> forest_;
  Vector<std::int32_t, Exec> direct_;
  std::vector<std::int32_t> one_side_;  ///< kept, since fresh pages cost more than the copy
  KeySorter<Exec, std::uint32_t> by_origin_;
  CommunicationPlan route_;
  Vector<std::uint32_t, Exec> arriving_;
};

template <class Exec>
std::unique_ptr<Survey> make_survey_on(const Communicator& ranks, const SurveyRequest& request) {
  return std::make_unique<DeviceSurvey<Exec>>(ranks, request);
}

template std::unique_ptr<Survey> make_survey_on<SKERRY_EXEC>(const Communicator&,
                                                             const SurveyRequest&);

}  // namespace skerry::mesh::detail
