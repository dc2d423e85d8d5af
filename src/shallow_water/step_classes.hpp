#pragma once

// Which cells may take longer steps in a batch. A cell must allow for the waves that can reach it
// meanwhile. Should one be faster, the clock shortens all steps or ends the batch, so this only has
// to be nearly right.

#include "shallow_water/clock.hpp"
#include "shallow_water/sites.hpp"

namespace skerry::shallow_water {

/// The cells that the fastest wave crosses along one axis in some steps.
inline int cells_crossed(int steps, double courant) {
  return max(static_cast<int>(std::lround(steps * courant / 2)), 1);
}

/// How far each cell's waves travel in the batch, in widths of a coarse cell.
struct SeedTravel {
  Sites sites;
  Span<const double> rates;
  double seconds, gravity;
  Span<float> travel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const int level = sites.topology.level(cell);
    double rate = rates[cell];
    if (const double rain = sites.rain[cell]; rain > 0) {
      const CellMetric metric = sites.metric(cell, level);
      rate += math::sqrt(gravity * rain * seconds) * (metric.per_x + metric.per_y());
    }
    travel[cell] = static_cast<float>(rate * seconds * power_of_two(-level));
  }
};

/// A wave counts for half a cell less with each that it crosses.
struct SpreadTravel {
  Sites sites;
  Span<const float> travel;
  Span<float> next;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    float around = 0;
    sites.for_each_neighbour(cell, stencil,
                             [&](std::int32_t other) { around = max(around, travel[other]); });
    next[cell] = max(travel[cell], around - static_cast<float>(power_of_two(-1 - stencil.level())));
  }
};

/// Special cells take the shortest step, since their forcings are found for that.
struct Classify {
  Span<const Stencil> stencils;
  Span<const float> travel;
  double most_cells;  ///< that a wave may cross in the batch, in a cell of the class 0
  int top_class;
  Span<std::uint8_t> classes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = stencils[cell];
    const double cells = travel[cell] * power_of_two(stencil.level());
    int own = 0;
    while (own < top_class && !stencil.has(Stencil::special) && cells * (2 << own) <= most_cells)
      ++own;
    classes[cell] = static_cast<std::uint8_t>(own);
  }
};

struct ListVisits {
  Sites sites;
  Span<const std::uint8_t> classes;
  Span<std::uint8_t> visits;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    std::uint8_t least = classes[cell];
    sites.for_each_neighbour(cell, sites.stencils[cell],
                             [&](std::int32_t other) { least = min(least, classes[other]); });
    visits[cell] = least;
  }
};

struct CountUpdates {
  Span<const std::uint8_t> classes;
  int steps;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell, std::int64_t& sum) const {
    sum += ((steps - 1) >> classes[cell]) + 1;
  }
};

template <class Exec>
class StepClasses {
 public:
  Span<const std::uint8_t> classes() const { return classes_; }
  Span<const std::uint8_t> visits() const { return visits_; }

  /// For `steps` steps of `dt`. Collective; does not fence on one rank.
  void assign(const Exec& exec, Forest<Exec>& forest, const Sites& sites,
              const Span<const double>& rates, const BatchPlan& plan, int steps, double dt,
              double gravity) {
    for (auto* bytes : {&classes_, &visits_})
      grow(exec, *bytes, "skerry::shallow_water::classes", forest.size());
    for (auto& travel : travel_) grow(exec, travel, "skerry::shallow_water::travel", forest.size());
    const std::int64_t owned = forest.owned();
    par_for("skerry::shallow_water::seed_travel", exec, owned,
            SeedTravel{sites, rates, steps * dt, gravity, travel_[0]});
    for (int pass = 0; pass < cells_crossed(steps, plan.courant); ++pass) {
      forest.exchange(exec, std::vector{span(travel_[0])});
      par_for("skerry::shallow_water::spread_travel", exec, owned,
              SpreadTravel{sites, travel_[0], travel_[1]});
      std::swap(travel_[0], travel_[1]);
    }
    constexpr double margin = 0.9;  // for water that speeds up
    par_for("skerry::shallow_water::classify", exec, owned,
            Classify{sites.stencils, travel_[0], margin * plan.courant * steps, plan.top_class,
                     classes_});
    forest.exchange(exec, std::vector{span(classes_)});
    par_for("skerry::shallow_water::list_visits", exec, owned,
            ListVisits{sites, classes_, visits_});
  }

  /// Of this rank's cells in a batch of `steps`. Fences.
  std::int64_t updates(const Exec& exec, std::int64_t owned, int steps) const {
    std::int64_t sum = 0;
    par_reduce("skerry::shallow_water::count_updates", exec, owned, CountUpdates{classes_, steps},
               Kokkos::Sum<std::int64_t>(sum));
    return sum;
  }

 private:
  Vector<std::uint8_t, Exec> classes_, visits_;
  std::array<Vector<float, Exec>, 2> travel_;
};

}  // namespace skerry::shallow_water
