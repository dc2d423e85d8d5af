#pragma once

// One step on a fixed mesh: its length, its two halves, and shorter tries if a depth goes negative.

#include "shallow_water/muscl_hancock.hpp"

namespace skerry::shallow_water {

/// Runs a kernel on the listed `border` cells, or without a list on those of the interior.
template <class Kernel>
struct InZone {
  Kernel kernel;
  Span<const std::int32_t> border;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t cell = border.size() > 0 ? border[index] : index;
    if (border.size() > 0 || kernel.step.topology.zone(cell) == Zone::interior) kernel(cell);
  }
};

struct IsFastest {
  CourantRate rate;
  double fastest;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t cell) const {
    return rate.of(cell) >= fastest * (1 - 1e-12);
  }
};

template <class Exec>
class Stepper {
 public:
  /// The case and the forest must outlive it. Each step sets the topology and the boundaries.
  Stepper(const Case& setup, Forest<Exec>& forest, const StepParameters& fixed)
      : setup_(setup), forest_(forest), fixed_(fixed) {}

  /// As Model::take_step(), without the adaptation. Fences.
  double advance(const Exec& exec, double longest, Totals& totals) {
    constexpr int most_retries = 20;
    const double time = totals.time;
    double dt = 0;
    forest_.timers.time(exec, Phase::time_step, [&] { dt = choose_step(exec, time, longest); });
    SKERRY_REQUIRE(std::isfinite(dt), "there is no water, so a step needs a time to end at");
    bool is_done = false;
    int retries = 0;
    while (!is_done) {
      forest_.timers.time(exec, Phase::update, [&] {
        const StepStatus status = try_step(exec, time, dt);
        std::optional<std::int64_t> fault;
        if (status.first_fault != StepStatus::no_fault) fault = status.first_fault;
        is_done = forest_.ranks().sum(fault ? 1 : 0) == 0;
        if (is_done) {
          totals.retries += retries;
          totals.inflow += total_of(forest_.ranks(), status.inflow) * setup_.coarse_width() *
                           setup_.coarse_height();
        } else if (dt /= 2; retries++ == most_retries || dt < setup_.min_step) {
          fail(exec, fault, time, "no step keeps the depth finite and not negative");
        }
      });
    }
    return dt;
  }

 private:
  StepParameters parameters_at(double time) const {
    StepParameters step = fixed_;
    step.topology = forest_.topology();
    for (int side = 0; side < 4; ++side)
      step.boundaries[side] = boundary_at(setup_.boundaries[side], time);
    return step;
  }

  /// Also fills start_.
  double choose_step(const Exec& exec, double time, double longest) {
    grow(exec, start_, "skerry::shallow_water", forest_.size());
    CourantRate rate{parameters_at(time), fields_of(forest_), start_};
    for (const Boundary& boundary : setup_.boundaries)
      longest = min(longest, longest_step(boundary, time, setup_.min_step));
    const double step = min(longest, stable_step(exec, rate, time));

    // A level that rises within the step speeds the waves by at most 3 sqrt(g rise).
    double rise = 0;
    for (int side = 0; side < 4; ++side) {
      BoundaryState& edge = rate.step.boundaries[side];
      if (!edge.has_level()) continue;
      const double highest = highest_level(setup_.boundaries[side], time, time + step);
      rise = max(rise, highest - std::exchange(edge.level, highest));
    }
    const double extra_courant =
        3 * std::sqrt(setup_.gravity * rise) * step *
        std::ldexp(rate.step.per_dx + rate.step.per_dy, setup_.domain.max_level);
    return extra_courant < 0.05 ? step : min(step, stable_step(exec, rate, time));
  }

  double stable_step(const Exec& exec, const CourantRate& rate, double time) {
    double own = 0;
    par_reduce("skerry::shallow_water::fastest_wave", exec, forest_.owned(), rate,
               Kokkos::Max<double>(own));
    const auto fastest =
        same_bits<double>(forest_.ranks().max(same_bits<std::int64_t>(positive_part(own))));
    const double stable = setup_.courant / fastest;
    if (!(stable >= setup_.min_step && stable > 0)) {
      std::ostringstream cause;
      cause << "the flow needs a step of " << stable << " s, below the least, " << setup_.min_step
            << " s";
      fail(exec, mesh::detail::first_fault(exec, forest_.owned(), IsFastest{rate, fastest}), time,
           cause.str());
    }
    return stable;
  }

  StepStatus try_step(const Exec& exec, double time, double dt) {
    for (auto& column : predicted_) grow(exec, column, "skerry::shallow_water", forest_.size());
    grow(exec, inertias_, "skerry::shallow_water::inertias", forest_.size());
    const Prediction half{start_, predicted_[0], predicted_[1], predicted_[2], inertias_};
    const StepParameters step = parameters_at(time + dt / 2);
    const Span<StepStatus> status = status_.reset(exec);
    using Tuning = tuning::Mesh<Exec>;
    launch<typename Tuning::PredictorBounds>(exec, "skerry::shallow_water::predict",
                                             Predict{step, dt, half}, {start_});
    forest_.exchange(exec, std::vector{half.inertias});
    launch<typename Tuning::CorrectorBounds>(exec, "skerry::shallow_water::correct",
                                             Correct{step, dt, half, fields_of(forest_), status},
                                             {half.centres, half.slopes_x, half.slopes_y});
    return status_.read(exec);
  }

  /// The interior goes while the ghosts of `columns` are on their way.
  template <class Bounds, class Kernel>
  void launch(const Exec& exec, const char* label, const Kernel& kernel,
              const std::vector<Span<Primitive>>& columns) {
    forest_.start_exchange(exec, columns);
    dynamic_for<Bounds>(label, exec, forest_.owned(), InZone<Kernel>{kernel, {}});
    forest_.finish_exchange(exec, columns);
    const auto border = forest_.border();
    if (border.size() > 0)
      dynamic_for<Bounds>(label, exec, border.size(), InZone<Kernel>{kernel, border});
  }

  /// Some rank must name a cell.
  void fail(const Exec& exec, std::optional<std::int64_t> cell, double time,
            const std::string& cause) const {
    forest_.ranks().together([&] {
      if (!cell) return;
      const auto id = mesh::detail::element_of(exec, forest_.partition.ids.now, *cell);
      const Box box = fixed_.bed.geometry.box(mesh::detail::cell_with(id, setup_.domain.max_level));
      std::ostringstream text;
      text << "the run is unstable at t = " << time << " s, x = " << box.x() << ", y = " << box.y()
           << ": " << cause;
      throw Error(text.str());
    });
  }

  const Case& setup_;
  Forest<Exec>& forest_;
  StepParameters fixed_;
  Vector<Primitive, Exec> start_;
  std::array<Vector<Primitive, Exec>, 3> predicted_;
  Vector<float, Exec> inertias_;
  DeviceScalar<StepStatus, Exec> status_;
};

}  // namespace skerry::shallow_water
