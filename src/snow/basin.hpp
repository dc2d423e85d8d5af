#pragma once

// The memory of a set of cells: their constants, and the state of each of their members.

#include "core/host_threads.hpp"
#include "snow/checks.hpp"
#include "snow/steps.hpp"
#include "snow/thermodynamics.hpp"

#include <skerry/core/transfer.hpp>

#include <algorithm>
#include <functional>
#include <numeric>

namespace skerry::snow::detail {

/// Copies a cell's initial values to its members, whose state is otherwise 0.
template <class Real>
struct StartMembers {
  struct Initial {
    Real energy, swe, surface_age, canopy_swe, surface_temperature;
  };

  Steps<Real> steps;
  Columns<Real> initial;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t cell = item / steps.members;
    const auto from = initial.template load<Initial>(cell);
    const Real ice = steps.sites.template load<Place<Real>>(cell).glacier_ice;
    const Real bulk =
        bulk_temperature(from.energy, from.swe + ice, steps.coefficients.soil_heat_capacity);
    steps.packs.store(item,
                      Pack<Real>{from.energy, from.swe, from.surface_age, from.canopy_swe, 0, 0});
    steps.packs(item, pack_columns) = from.surface_temperature;
    steps.packs(item, pack_columns + steps.timeline.steps_per_day) = bulk;
    Totals totals{};
    totals.surface_temperatures = from.surface_temperature;
    totals.bulk_temperatures = bulk;
    totals.initial_water = double{from.swe} + double{from.canopy_swe};
    steps.totals.store(item, totals);
  }
};

template <class Exec, class Real>
class Basin {
 public:
  /// Throws InputError for an impossible value. Fences.
  Basin(const Exec& exec, const Parameters& parameters, const Clock& clock, std::int64_t cells,
        int members, const std::function<Site(std::int64_t)>& site)
      : parameters_(parameters), cells_(cells) {
    require_valid(clock);
    const auto fault = parameter_fault(entries_of(parameters));
    SKERRY_REQUIRE(!fault, "the parameter " << fault->cause);
    SKERRY_REQUIRE(cells >= 0 && cells <= std::numeric_limits<std::int32_t>::max() &&
                       cells * members < std::int64_t{1} << Health::item_bits,
                   "there cannot be " << cells << " cells of " << members << " members");
    const std::int64_t items = cells * members;
    const std::int64_t stride = Columns<Real>::stride_for(items);
    packs_ =
        zeros<Real>(exec, "skerry::snow::packs", stride * (pack_columns + 2 * clock.steps_per_day));
    totals_ = zeros<double>(exec, "skerry::snow::totals", stride * total_columns);
    health_ = upload(exec, "skerry::snow::health", std::vector<Health>(1));
    steps_ = {coefficients<Real>(parameters, clock.steps_per_day),
              Timeline::of(clock),
              0,
              0,
              items,
              members,
              nullptr,
              {},
              {packs_.data(), stride},
              {totals_.data(), stride},
              health_.data()};
    describe_cells(exec, clock, site);
  }

  const Parameters& parameters() const { return parameters_; }
  std::int64_t cells() const { return cells_; }
  std::int64_t steps_done() const { return steps_.first; }
  void set_steps_done(std::int64_t steps) { steps_.first = steps; }

  /// The next `count` steps, still without inputs and outputs.
  Steps<Real> next(int count) const {
    Steps<Real> steps = steps_;
    steps.count = count;
    return steps;
  }

  /// Takes steps that came from next(). Does not fence.
  void advance(const Exec& exec, const Steps<Real>& steps) {
    launch(exec, steps);
    steps_.first += steps.count;
  }

  /// Fences.
  Health health(const Exec& exec) const {
    Health result;
    Kokkos::deep_copy(exec, Kokkos::View<Health*, Kokkos::HostSpace>(&result, 1), health_);
    exec.fence();
    return result;
  }

  Vector<Real, Exec> pack_column(int column) const { return column_of(packs_, column); }

  /// Calls `function` with the View, by item, of one of the state_columns().
  template <class Function>
  void with_column(int column, const Function& function) const {
    const int reals = state_columns(steps_.timeline.steps_per_day) - total_columns;
    column < reals ? function(column_of(packs_, column))
                   : function(column_of(totals_, column - reals));
  }

  /// One of those on the host. Fences.
  std::vector<double> state(const Exec& exec, int column) const {
    std::vector<double> values;
    with_column(column, [&](const auto& view) {
      const auto own = download(exec, view);
      values.assign(own.begin(), own.end());
    });
    return values;
  }

  void set_state(const Exec& exec, int column, const double* values) {
    with_column(column, [&](const auto& view) {
      using T = typename std::decay_t<decltype(view)>::value_type;
      overwrite(exec, view, std::vector<T>(values, values + view.size()).data());
    });
  }

 private:
  template <class View>
  View column_of(const View& table, int column) const {
    const std::int64_t first = column * steps_.packs.stride;
    return Kokkos::subview(table, Kokkos::make_pair(first, first + steps_.items));
  }

  void describe_cells(const Exec& exec, const Clock& clock,
                      const std::function<Site(std::int64_t)>& site_of) {
    using Initial = typename StartMembers<Real>::Initial;
    const std::int64_t stride = Columns<Real>::stride_for(cells_);
    sites_ = uninitialized<Vector<Real, Exec>>("skerry::snow::sites", stride * site_columns);
    const auto initial = uninitialized<Vector<Real, Exec>>(
        "skerry::snow::initial", stride * Columns<Real>::template columns_in<Initial>);
    const auto host_sites = host_copy_of(sites_);
    const auto host_initial = host_copy_of(initial);
    const Columns<Real> sites{host_sites.data(), stride};
    std::vector<char> forest(cells_);
    for_each_block(cells_, 1024, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t cell = first; cell < last; ++cell) {
        const Site site = site_of(cell);
        const auto fault = site_fault(entries_of(site), parameters_);
        SKERRY_REQUIRE(!fault, "cell " << cell << ": " << fault->cause);
        forest[cell] = is_forest(site) ? 1 : 0;
        sites.store(cell, place_of<Real>(site, parameters_, clock.utc_offset));
        sites.from(exposure_column).store(cell, exposure_of<Real>(site));
        for (int month = 0; month < 12; ++month) {
          sites(cell, month_column + month) = Real(range_coefficient(site.monthly_range[month]));
        }
        Columns<Real>{host_initial.data(), stride}.store(
            cell, Initial{Real(site.initial_energy), Real(site.initial_swe),
                          Real(site.initial_surface_age), Real(site.initial_canopy_swe),
                          Real(site.initial_surface_temperature)});
      }
    });
    std::vector<std::int32_t> order(cells_);
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(),
                          [&](std::int32_t cell) { return forest[cell] != 0; });
    order_ = upload(exec, "skerry::snow::order", order);
    Kokkos::deep_copy(exec, sites_, host_sites);
    Kokkos::deep_copy(exec, initial, host_initial);
    steps_.order = order_.data();
    steps_.sites = {sites_.data(), stride};
    Kokkos::parallel_for("skerry::snow::start_members", range(exec, steps_.items),
                         StartMembers<Real>{steps_, {initial.data(), stride}});
    exec.fence();
  }

  /// Uninitialised, or the View itself on a CPU.
  static auto host_copy_of(const Vector<Real, Exec>& view) {
    if constexpr (is_gpu<Exec>) {
      return uninitialized<Kokkos::View<Real*, Kokkos::HostSpace>>(view.label(), view.size());
    } else {
      return view;
    }
  }

  Parameters parameters_;
  std::int64_t cells_;
  Vector<std::int32_t, Exec> order_;
  Vector<Real, Exec> sites_, packs_;
  Vector<double, Exec> totals_;
  Vector<Health, Exec> health_;
  Steps<Real> steps_ = {};
};

}  // namespace skerry::snow::detail
