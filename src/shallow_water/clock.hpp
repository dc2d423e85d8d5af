#pragma once

// The time of a batch of steps. It lives on the device, where each step's length is found, so the
// host queues a whole batch without waiting.

#include "shallow_water/fixtures.hpp"

namespace skerry::shallow_water {

inline constexpr int most_steps = 16;  ///< in a batch

/// A cell of the class k takes 2^k steps at once. The last step of a batch ends those of all
/// classes.
inline constexpr int step_classes = 5;

/// Why a batch must end early. The greater includes the less.
enum Interruption : Word {
  no_interruption,
  needs_classes,    ///< a wave is about to outrun the step of a slow cell
  needs_adaptation  ///< water is about to run onto a coarse cell
};

struct Clock {
  /// The present step of one class.
  struct Step {
    double planned, per_planned;  ///< its length when it began, which it does not exceed
    double length;                ///< so far, with the present shortest step
    /// How far some times lie beyond its planned middle, in halves of it: the start of the present
    /// shortest step, and the middles of the present steps of each class.
    double now, middles[step_classes];
  };

  // Raised by the cells, and joined over the ranks before each step.
  Word fastest;       ///< the greatest Courant number so far, for a shortest step of 1 s
  Word interruption;  ///< an Interruption

  double known_fastest;
  double time;  ///< at the end of the present step
  int steps;    ///< of some length, with the present one
  int ending;   ///< the highest class whose step ends with the present one; -1 once the batch is
                ///< over
  int predicted_groups;
  bool is_last;
  Step of_class[step_classes];
  double lengths[most_steps];
  double inflow;  ///< [m^3]
};

/// A Forcing in the present step.
struct ForcingState {
  BoundaryState boundary;
  double depth;  ///< that an inflow adds
  /// A face of a given discharge gets the sum of weight * conveyance(stage - its height) / n.
  double stages[2], weights[2];
  int row;  ///< the first after the step's start
};

/// What the host decides of a batch.
struct BatchPlan {
  double time, until;
  double fastest;
  double courant, shortest, longest;
  int steps;      ///< at the most
  int top_class;  ///< 0 without local steps
};

/// Begins a step, on one thread.
struct Tick {
  BatchPlan plan;
  int step;
  Span<Clock> clocks;  ///< one
  Fixtures fixtures;
  Span<ForcingState> states;  ///< empty if no forcing has rows or is other than a wall
  Span<const double> depths;  ///< of the probes
  Span<const int> active_groups;
  double gravity;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t) const {
    // All is read before anything is written, since one thread cannot hide the wait for each load.
    Clock& clock = clocks[0];
    const bool is_first = step == 0;
    const bool is_over = !is_first && clock.is_last;
    const bool is_interrupted = !is_first && clock.interruption != no_interruption;
    const double time = is_first ? plan.time : clock.time;
    const double fastest = is_first ? plan.fastest : same_bits<double>(clock.fastest);
    const double first = is_first ? 0 : clock.lengths[0];
    const double last = is_first ? plan.longest : clock.lengths[step - 1];
    const int groups = active_groups[0];
    double inflow = is_first ? 0 : clock.inflow;
    Progress progress[step_classes];
    SKERRY_UNROLL
    for (int k = 0; k < step_classes; ++k)
      progress[k] = {clock.of_class[k].per_planned, clock.of_class[k].length};
    if (is_over) {
      clock.ending = -1;
      return;
    }

    const double remaining = plan.until - time;
    double dt =
        within_forcings(time, min(min(plan.courant / fastest, last), remaining * (1 + 1e-9)));
    if (!is_first &&
        (is_interrupted || !(dt >= first / 2 && dt >= min(plan.shortest, remaining)))) {
      // A new plan is needed. A step of no length ends those that are under way.
      clock.is_last = true;
      clock.ending = step % (1 << plan.top_class) == 0 ? -1 : step_classes;
      return advance_classes(clock, progress, 0, 0);
    }
    const double count = math::ceil(remaining / dt * (1 - 1e-12));
    if (count <= plan.steps - step) dt = remaining / count;
    // Times that differ by rounding alone, such as 3 * 0.1 and 0.3, are the same.
    const bool arrives = count <= 1 || time + dt >= plan.until * (1 - 1e-12);
    const bool is_last = arrives || step + 1 == plan.steps;
    for (int k = 0; k < states.extent_int(0); ++k) inflow += force(k, time, dt);
    clock.fastest = same_bits<Word>(fastest);
    clock.interruption = no_interruption;
    clock.known_fastest = fastest;
    clock.time = arrives ? plan.until : time + dt;
    clock.steps = step + 1;
    clock.ending = is_last ? step_classes : trailing_zeros(step + 1);
    clock.predicted_groups = groups;
    clock.is_last = is_last;
    clock.lengths[step] = dt;
    clock.inflow = inflow;
    advance_classes(clock, progress, dt, max(min(remaining, (plan.steps - step) * dt), dt));
  }

  struct Progress {
    double per_planned, length;
  };

  KOKKOS_FORCEINLINE_FUNCTION void advance_classes(Clock& clock, Progress (&progress)[step_classes],
                                                   double dt, double to_the_end) const {
    SKERRY_UNROLL
    for (int k = 0; k < step_classes; ++k) {
      if (k > plan.top_class) break;
      Clock::Step& own = clock.of_class[k];
      if (step % (1 << k) == 0) {
        const double planned = own.planned = min((1 << k) * dt, to_the_end);
        progress[k] = {dt > 0 ? 1 / planned : 0, 0};
      }
      const double per_planned = own.per_planned = progress[k].per_planned;
      own.now = 2 * progress[k].length * per_planned - 1;
      own.length = progress[k].length += dt;
      SKERRY_UNROLL
      for (int face = 0; face <= k; ++face)
        own.middles[face] =
            k == 0 ? 0 : (2 * progress[k].length - progress[face].length) * per_planned - 1;
    }
  }

  /// The first stage at which a member is not below a value, or else the last, but not the first.
  KOKKOS_INLINE_FUNCTION const Stage* stage_at(const Forcing& forcing, double Stage::*member,
                                               double value) const {
    return &fixtures.stages[partition_point(
        forcing.first_stage + 1, forcing.first_stage + Forcing::stages - 1,
        [&](int k) { return fixtures.stages[k].*member < value; })];
  }

  KOKKOS_INLINE_FUNCTION double critical_depth(const Forcing& forcing, double discharge) const {
    const Stage* above = stage_at(forcing, &Stage::critical, discharge);
    const Stage* below = above - 1;
    const double share = (discharge - below->critical) / (above->critical - below->critical);
    return discharge > 0 ? below->depth + clamp(share, 0.0, 1.0) * (above->depth - below->depth)
                         : 0;
  }

  /// Halves a step until the water that arrives within it makes no waves that are too fast for it.
  /// So a dry start does not pass over a flood.
  KOKKOS_INLINE_FUNCTION double within_forcings(double time, double dt) const {
    for (int k = 0; k < states.extent_int(0); ++k) {
      const Forcing& forcing = fixtures.forcings[k];
      if (forcing.rows == 0) continue;
      const SeriesView series = fixtures.series(forcing);
      const int row = states[k].row = series.row_after(time, states[k].row);
      const auto is_too_long = [&] {
        const double highest = series.over(time, dt, row).highest;
        const double per_root = math::sqrt(gravity) * dt * forcing.per_width;
        if (forcing.side < 0) return per_root * math::sqrt(highest * dt / forcing.area) > 0.5;
        if (forcing.kind == BoundaryKind::discharge)
          return 1.25 * per_root * math::sqrt(critical_depth(forcing, highest)) > plan.courant;
        return per_root * math::sqrt(highest - series.at(time, row)) > 0.1;
      };
      while (dt / 2 > max(plan.shortest, 1e-14 * time) && is_too_long()) dt /= 2;
    }
    return dt;
  }

  /// Sets a forcing's state, and returns the volume of an inflow.
  KOKKOS_INLINE_FUNCTION double force(int index, double time, double dt) const {
    const Forcing& forcing = fixtures.forcings[index];
    ForcingState& state = states[index];
    state.boundary = fixtures.boundary_at(index, time + dt / 2, state.row);
    if (forcing.kind != BoundaryKind::discharge) return 0;
    const double discharge = fixtures.series(forcing).over(time, dt, state.row).mean;
    if (forcing.side < 0) {
      state.depth = discharge * dt / forcing.area;
      return discharge * dt;
    }
    // The surface stands as high as in the lowest cell, or as critical flow needs.
    const double depth = max(depths[forcing.probe], critical_depth(forcing, discharge));
    const Stage* above = stage_at(forcing, &Stage::depth, depth);
    const Stage* below = above - 1;
    const double share = clamp((depth - below->depth) / (above->depth - below->depth), 0.0, 1.0);
    state.stages[0] = below->depth;
    state.stages[1] = above->depth;
    state.weights[0] = discharge * (1 - share) / below->conveyance;
    state.weights[1] = discharge * share / above->conveyance;
    return 0;
  }
};

/// What happens at one end of a culvert in the present step.
struct CulvertMouth {
  double taken;  ///< as a share of each cell's water
  double added;  ///< [m]
};

struct OpenCulverts {
  Span<const Clock> clocks;
  Fixtures fixtures;
  Span<const double> depths;
  Span<CulvertMouth> mouths;
  Constants constants;

  struct Pool {
    double level, volume, area, wet_area;
  };

  KOKKOS_INLINE_FUNCTION Pool pool(int first, int end) const {
    Pool sum{0, 0, 0, 0};
    const double bed = fixtures.probes[first].bed;
    for (int k = first; k < end; ++k) {
      const Probe& probe = fixtures.probes[k];
      sum.area += probe.area;
      sum.volume += depths[k] * probe.area;
      if (constants.is_dry(depths[k])) continue;
      sum.wet_area += probe.area;
      sum.level += depths[k] * probe.area * (depths[k] + probe.bed - bed);
    }
    sum.level = bed + (sum.wet_area > 0 ? sum.level / sum.volume : 0);
    return sum;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    if (clocks[0].ending < 0) return;
    const CulvertEnds& culvert = fixtures.culverts[index];
    const Pool first = pool(culvert.probes[0], culvert.probes[1]);
    const Pool second = pool(culvert.probes[1], culvert.probes[2]);
    const int inlet = first.level >= second.level ? 0 : 1;
    const Pool& upper = inlet == 0 ? first : second;
    const Pool& lower = inlet == 0 ? second : first;
    double volume = 0;
    if (upper.wet_area > 0) {
      // No more than half of what is there, nor than makes the levels meet, for all barrels
      // together.
      const double evening = (upper.level - lower.level) / (1 / upper.wet_area + 1 / lower.area);
      volume = min(clocks[0].of_class[0].length *
                       culvert.barrel.discharge(upper.level - culvert.invert,
                                                lower.level - culvert.invert, constants.gravity),
                   culvert.most_taken * min(upper.volume, 2 * evening));
    }
    mouths[2 * index + inlet] = {volume > 0 ? volume / upper.volume : 0, 0};
    mouths[2 * index + 1 - inlet] = {0, volume / lower.area};
  }
};

}  // namespace skerry::shallow_water
