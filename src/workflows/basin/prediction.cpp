#include "workflows/basin/prediction.hpp"

#include "run/memory.hpp"

#include <fmt/format.h>

namespace skerry::workflows::basins {
namespace {

basin::Filter filter_of(const Session& session, const Case& basin) {
  basin::Filter filter = basin.config.filter;
  filter.first_day = basin.forcing.period.first;
  filter.flow = basin.observed(basin.forcing.period);
  filter.snow = read_snow_observations(session, basin);
  for (const Config::Gauge& gauge : basin.config.gauges) filter.errors.push_back(gauge.error);
  const Terrain& terrain = basin.terrain;
  filter.positions.resize(terrain.gauges.size());
  std::vector<double> areas(terrain.gauges.size());
  for (std::size_t k = 0; k < terrain.points.size(); ++k) {
    const basin::UnitTerrain& unit = terrain.units[k / basin::UnitTerrain::samples];
    const auto [x, y] = terrain.offset_km(terrain.points[k].longitude, terrain.points[k].latitude);
    const double share = unit.area_km2 / (areas[unit.gauge] += unit.area_km2);
    assim::Position& middle = filter.positions[unit.gauge];
    middle = {middle.x + share * (x - middle.x), middle.y + share * (y - middle.y)};
  }
  return filter;
}

/// The members part at the last start of a water year that leaves them half a year to assimilate.
int start_of_ensemble(int issue, double latitude) {
  const int latest = issue - 180;
  const int month = latitude < 0 ? 4 : 10;
  const Date date = date_of(latest);
  return day_number({date.year - (date.month < month ? 1 : 0), month, 1});
}

}  // namespace

std::vector<double> Traces::on(int day, int gauge) const {
  std::vector<double> values(years.size());
  for (std::size_t trace = 0; trace < values.size(); ++trace) values[trace] = at(day, gauge, trace);
  return values;
}

std::vector<double> Traces::volumes(int gauge) const {
  std::vector<double> sums(years.size());
  for (int day = 0; day < days; ++day) {
    for (std::size_t trace = 0; trace < sums.size(); ++trace)
      sums[trace] += 86400 * at(day, gauge, trace);
  }
  return sums;
}

Predictor::Predictor(const Session& session, const Case& basin)
    : session_(session),
      basin_(basin),
      filter_(filter_of(session, basin)),
      model_(make_for<basin::Model>(session.backend(), basin.setup)),
      forecaster_(*model_, basin.setup, basin.parameters, filter_) {}

std::vector<Scenario> Predictor::other_years(Period forecast) const {
  std::vector<Scenario> years;
  for (const Period& days : same_days_of_other_years(forecast, basin_.forcing.period)) {
    if (basin_.forcing.is_whole(days))
      years.push_back({date_of(days.first).year, basin_.row_of(days.first)});
  }
  return years;
}

Traces Predictor::predict(Period forecast, const std::vector<Scenario>& scenarios) {
  const int members = filter_.members;
  // About four traces a member, so that quantiles are steady, and as many for each scenario.
  const auto each =
      static_cast<int>(min<std::int64_t>(ceil_div(4 * members, scenarios.size()), members));
  const auto count = static_cast<double>(each * scenarios.size());
  const auto units = static_cast<double>(basin_.setup.units.size());
  require_memory(describe(session_.backend()),
                 count * (units * 4000 + forecast.days() * (24.0 * basin_.setup.zones +
                                                            48.0 * basin_.setup.gauges)),
                 fmt::format("{} traces", count), "use fewer members or days");

  const int first = basin_.row_of(basin_.forcing.stretch_around(forecast.first - 1).first);
  const int parting =
      max(basin_.row_of(start_of_ensemble(forecast.first, basin_.terrain.latitude)), first);
  if (first != single_from_) single_ = forecaster_.start_at(single_from_ = first);
  if (parting != members_from_) {
    forecaster_.simulate(single_, members_from_ = parting);
    members_ = forecaster_.copies_of(single_, std::vector<int>(members, 0));
  }
  forecaster_.assimilate(members_, basin_.row_of(forecast.first));

  Traces traces{forecast.days(), basin_.setup.gauges, {}, {}};
  std::vector<int> first_rows;
  for (const Scenario& scenario : scenarios) {
    traces.years.insert(traces.years.end(), each, scenario.year);
    first_rows.insert(first_rows.end(), each, scenario.first_row);
  }
  traces.flow = forecaster_.predict(members_, first_rows, forecast.days());
  for (const double flow : traces.flow) {
    if (!std::isfinite(flow))
      throw Error("a trace of " + day_text(forecast.first) + " has a flow that is not finite");
  }
  return traces;
}

std::vector<Period> same_days_of_other_years(Period days, Period within) {
  std::vector<Period> others;
  const Date start = date_of(days.first);
  for (int year = date_of(within.first).year; year <= date_of(within.end).year; ++year) {
    const int first = day_number({year, start.month, start.day});
    const Period own{first, first + days.days()};
    if (own.first >= within.first && own.end <= within.end &&
        (own.end <= days.first || own.first >= days.end))
      others.push_back(own);
  }
  return others;
}

std::vector<double> volumes_of_record(const Discharge& gauge, Period days) {
  std::vector<double> volumes;
  for (const Period& other : same_days_of_other_years(days, gauge.period)) {
    if (const double volume = gauge.volume(other); volume >= 0) volumes.push_back(volume);
  }
  return volumes;
}

}  // namespace skerry::workflows::basins
