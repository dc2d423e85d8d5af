#pragma once

// One step on a fixed mesh: its length, its two halves, and shorter tries if a depth goes negative.

#include "mesh/validation.hpp"
#include "shallow_water/corrector.hpp"
#include "shallow_water/model.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::mesh::water {

using detail::Phase;

template <class Exec>
State state_of(const detail::Forest<Exec>& forest) {
  return {forest.field(depth).data(), forest.field(discharge_x).data(),
          forest.field(discharge_y).data(), forest.field(bed).data()};
}

struct IsAsFast {
  CrossingRate rate;
  double fastest;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t cell) const {
    return rate.of(cell) >= fastest * (1 - 1e-12);
  }
};

template <class Exec>
class Stepper {
 public:
  /// All must outlive it.
  Stepper(const Case& setup, const Terrain<Exec>& terrain, const FarField& far_field,
          detail::Forest<Exec>& forest)
      : setup_(setup), terrain_(terrain), far_field_(far_field), forest_(forest) {}

  /// As Model::step(), without the adaptation. Fences.
  Step advance(const Exec& exec, double time, double longest, double shortest) {
    constexpr int most_retries = 20;
    Step taken{};
    forest_.timers.time(exec, Phase::time_step,
                        [&] { taken.seconds = choose_step(exec, time, longest, shortest); });
    bool is_done = false;
    while (!is_done) {
      forest_.timers.time(exec, Phase::update, [&] {
        const Outcome outcome = try_step(exec, time, taken.seconds);
        const bool is_sound = outcome.first_fault == detail::no_fault;
        is_done = forest_.ranks().sum(is_sound ? 0 : 1) == 0;
        if (is_done) {
          taken.inflow = total_of(forest_.ranks(), outcome.inflow) * setup_.coarse_width() *
                         setup_.coarse_height();
        } else if (taken.seconds /= 2; ++taken.retries > most_retries || taken.seconds < shortest) {
          fail(exec,
               is_sound ? std::nullopt
                        : std::optional(static_cast<std::int64_t>(outcome.first_fault)),
               time, "no step keeps the depth finite and not negative");
        }
      });
    }
    return taken;
  }

 private:
  StepParameters parameters_at(double time) const {
    StepParameters step{forest_.topology(),
                        terrain_.bed,
                        {setup_.gravity, setup_.dry_depth},
                        terrain_.manning,
                        far_field_,
                        {},
                        1 / setup_.coarse_width(),
                        1 / setup_.coarse_height()};
    for (int side = 0; side < 4; ++side) step.edges[side] = edge_at(setup_.boundaries[side], time);
    return step;
  }

  /// Also fills start_.
  double choose_step(const Exec& exec, double time, double longest, double shortest) {
    grow(exec, start_, "skerry::mesh::water", forest_.size());
    CrossingRate rate{parameters_at(time), state_of(forest_), start_.data()};
    for (const Boundary& boundary : setup_.boundaries)
      longest = min(longest, longest_step(boundary, time, shortest));
    const double step = min(longest, stable_step(exec, rate, time, shortest));

    // A level that rises within the step speeds the waves by at most 3 sqrt(g rise).
    double rise = 0;
    for (int side = 0; side < 4; ++side) {
      EdgeNow& edge = rate.step.edges[side];
      if (!edge.has_level()) continue;
      const double highest = highest_level(setup_.boundaries[side], time, time + step);
      rise = max(rise, highest - std::exchange(edge.level, highest));
    }
    const double extra_courant =
        3 * std::sqrt(setup_.gravity * rise) * step *
        std::ldexp(rate.step.per_dx + rate.step.per_dy, setup_.domain.max_level);
    return extra_courant < 0.05 ? step : min(step, stable_step(exec, rate, time, shortest));
  }

  double stable_step(const Exec& exec, const CrossingRate& rate, double time, double shortest) {
    double own = 0;
    par_reduce("skerry::mesh::fastest_wave", exec, forest_.owned(), rate, Kokkos::Max<double>(own));
    const auto fastest =
        same_bits<double>(forest_.ranks().max(same_bits<std::int64_t>(positive_part(own))));
    const double stable = setup_.courant / fastest;
    if (!(stable >= shortest && stable > 0)) {
      std::ostringstream cause;
      cause << "the flow needs a step of " << stable << " s, below the least, " << shortest << " s";
      fail(exec, detail::first_fault(exec, forest_.owned(), IsAsFast{rate, fastest}), time,
           cause.str());
    }
    return stable;
  }

  Outcome try_step(const Exec& exec, double time, double dt) {
    for (auto& column : predicted_) grow(exec, column, "skerry::mesh::water", forest_.size());
    grow(exec, inertias_, "skerry::mesh::inertias", forest_.size());
    const Prediction half{start_.data(), predicted_[0].data(), predicted_[1].data(),
                          predicted_[2].data(), inertias_.data()};
    const StepParameters step = parameters_at(time + dt / 2);
    Outcome* outcome = outcome_.reset(exec).data();
    using Tuning = tuning::Mesh<Exec>;
    launch<typename Tuning::PredictorBounds>(exec, "skerry::mesh::predict", Predict{step, dt, half},
                                             {start_});
    forest_.exchange(exec, std::vector{span(inertias_)});
    launch<typename Tuning::CorrectorBounds>(exec, "skerry::mesh::correct",
                                             Correct{step, dt, half, state_of(forest_), outcome},
                                             {predicted_[0], predicted_[1], predicted_[2]});
    return outcome_.read(exec);
  }

  /// The interior goes while the ghosts of `columns` are on their way.
  template <class Bounds, class Kernel>
  void launch(const Exec& exec, const char* label, const Kernel& kernel,
              const std::vector<skerry::Span<Water>>& columns) {
    forest_.start_exchange(exec, columns);
    dynamic_for2<Bounds>(label, exec, forest_.owned(), InZone<Kernel>{kernel, nullptr});
    forest_.finish_exchange(exec, columns);
    const auto border = forest_.border();
    if (border.size() > 0)
      dynamic_for2<Bounds>(label, exec, border.size(), InZone<Kernel>{kernel, border.data()});
  }

  /// Some rank must name a cell.
  void fail(const Exec& exec, std::optional<std::int64_t> cell, double time,
            const std::string& cause) const {
    forest_.ranks().together([&] {
      if (!cell) return;
      const Box box = terrain_.frame.box(
          detail::cell_with(forest_.partition.id_at(exec, *cell), setup_.domain.max_level));
      std::ostringstream text;
      text << "the run is unstable at t = " << time << " s, x = " << box.x() << ", y = " << box.y()
           << ": " << cause;
      throw Error(text.str());
    });
  }

  const Case& setup_;
  const Terrain<Exec>& terrain_;
  const FarField& far_field_;
  detail::Forest<Exec>& forest_;
  Vector<Water, Exec> start_;
  std::array<Vector<Water, Exec>, 3> predicted_;
  Vector<float, Exec> inertias_;
  DeviceScalar<Outcome, Exec> outcome_;
};

}  // namespace skerry::mesh::water
