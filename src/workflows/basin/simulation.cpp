// `basin run`, and `basin calibrate`, which ends with such a run.

#include "assim/scores.hpp"
#include "basin/calibration.hpp"
#include "io/text_file.hpp"
#include "run/dataset_writer.hpp"
#include "workflows/basin/case.hpp"
#include "workflows/basin/report.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <numeric>

namespace skerry::workflows {
namespace basins {
namespace {

using assim::detail::Distribution;

const std::vector<std::string> simulation_files = {"flow.csv", "balance.csv", "units.nc",
                                                   "scores.csv"};

/// One run through some days. It starts where their stretch of weather does, to warm up.
class SingleRun {
 public:
  SingleRun(const Session& session, const Case& basin, basin::Model& model, Period shown)
      : session_(session),
        basin_(basin),
        shown_(shown),
        first_(basin.forcing.stretch_around(shown.first).first) {
    const int days = shown.end - first_;
    std::vector<basin::Snowpack> packs(basin.setup.units.size());
    basin::River river = basin::initial_river(basin.setup, {basin.parameters});
    model.melt({basin.parameters}, {basin.row_of(first_)}, days, {}, packs, &snow_);
    flow_ = model.drain({basin.parameters}, 0, days, river, &soil_);
    const auto wrong =
        std::find_if(flow_.begin(), flow_.end(), [](double flow) { return !std::isfinite(flow); });
    if (wrong != flow_.end())
      throw Error(
          "the flow is not finite on " +
          day_text(first_ + static_cast<int>((wrong - flow_.begin()) / basin.setup.gauges)));
  }

  void write(Report& report) const {
    Table flow("flow", {"time", "gauge", "simulated_m3s", "observed_m3s"});
    for (int day = shown_.first; day < shown_.end; ++day) {
      for (int gauge = 0; gauge < basin_.setup.gauges; ++gauge)
        flow << Day{day} << basin_.config.gauges[gauge].name << flow_at(day, gauge)
             << basin_.discharge[gauge].on(day);
    }
    report.add(flow);
    write_balance(report);
    write_units(report);
    write_scores(report);
    if (report.is_drawn()) draw(report);
  }

 private:
  double flow_at(int day, int gauge) const {
    return flow_[(day - first_) * basin_.setup.gauges + gauge];
  }

  double mean_over_units(int day, float basin::SnowDay::*member) const {
    const std::vector<basin::Unit>& units = basin_.setup.units;
    double sum = 0;
    for (std::size_t k = 0; k < units.size(); ++k)
      sum += units[k].area_km2 * snow_[(day - first_) * units.size() + k].*member;
    return sum / area_;
  }

  /// A mean over the basin of what the zones have, with the water that lags in the channels in its
  /// storage, and that which leaves the basin as its outflow.
  basin::SoilDay soil_on(int day) const {
    basin::SoilDay mean{};
    for (const basin::Link& link : basin_.setup.links) {
      if (basin_.terrain.gauges[link.gauge].downstream >= 0) continue;
      const auto on = [&](int earlier) {
        return soil_[(day - earlier - first_) * basin_.setup.zones + link.zone];
      };
      const double share = link.area_km2 / area_;
      mean.evaporation += share * on(0).evaporation;
      mean.deep_loss += share * on(0).deep_loss;
      mean.storage += share * on(0).storage;
      const double delay = basin::delay_of(link, basin_.parameters);
      for (int earlier = 0; earlier < delay && earlier <= day - first_; ++earlier)
        mean.storage += share * min(delay - earlier, 1.0) * on(earlier).outflow;
    }
    for (int gauge = 0; gauge < basin_.setup.gauges; ++gauge)
      mean.outflow +=
          basin_.terrain.gauges[gauge].downstream < 0 ? 86.4 * flow_at(day, gauge) / area_ : 0;
    return mean;
  }

  void write_balance(Report& report) const {
    using basin::SnowDay;
    Table table("balance", {"time", "temperature_c", "precipitation_mm", "ice_melt_mm", "pet_mm",
                            "et_mm", "deep_loss_mm", "flow_mm", "swe_mm", "storage_mm"});
    std::array<double, 4> yearly{};
    for (int day = shown_.first; day < shown_.end; ++day) {
      const auto mean = [&](float SnowDay::*member) { return mean_over_units(day, member); };
      const basin::SoilDay soil = soil_on(day);
      const double evaporation = soil.evaporation + mean(&SnowDay::sublimation);
      table << Day{day} << mean(&SnowDay::temperature) << mean(&SnowDay::precipitation)
            << mean(&SnowDay::ice_melt) << mean(&SnowDay::pet) << evaporation << soil.deep_loss
            << soil.outflow << mean(&SnowDay::swe) << soil.storage + mean(&SnowDay::swe);
      std::size_t k = 0;
      for (const double amount : {mean(&SnowDay::precipitation) + mean(&SnowDay::ice_melt),
                                  evaporation, soil.deep_loss, soil.outflow})
        yearly[k++] += amount * 365.25 / shown_.days();
    }
    report.add(table);
    session_.say(
        fmt::format("Run       {} to {}; mm a year: supply {:.0f}, evaporation {:.0f}, deep loss "
                    "{:.0f}, flow {:.0f}",
                    day_text(shown_.first), day_text(shown_.end - 1), yearly[0], yearly[1],
                    yearly[2], yearly[3]));
  }

  void write_units(Report& report) const {
    using io::netcdf::Type;
    const io::netcdf::Dimension time{"time", shown_.days()};
    const io::netcdf::Dimension unit{"unit", static_cast<std::int64_t>(basin_.setup.units.size())};
    struct Field {
      const char *name, *standard_name, *units, *title;
      float basin::SnowDay::*member;
    };
    const std::array<Field, 4> fields = {
        {{"temperature", "air_temperature", "degC", "the day's mean air temperature",
          &basin::SnowDay::temperature},
         {"precipitation", "lwe_thickness_of_precipitation_amount", "mm", "the day's precipitation",
          &basin::SnowDay::precipitation},
         {"swe", "lwe_thickness_of_surface_snow_amount", "mm", "SWE at the day's end",
          &basin::SnowDay::swe},
         {"cover", "surface_snow_area_fraction", "1", "snow cover at the day's end",
          &basin::SnowDay::cover}}};
    std::vector<io::netcdf::Definition> variables = {
        {"time",
         {time},
         Type::int32,
         {{"standard_name", "time"},
          {"units", "days since 1970-01-01"},
          {"calendar", "proleptic_gregorian"}}},
        {"unit", {unit}, Type::int32, {{"long_name", "unit of units.csv"}}}};
    for (const Field& field : fields) {
      variables.push_back({field.name,
                           {time, unit},
                           Type::float32,
                           {{"standard_name", field.standard_name},
                            {"long_name", field.title},
                            {"units", field.units}}});
    }
    DatasetWriter file(report.path("units.nc"), variables,
                       {{"Conventions", "CF-1.8"},
                        {"title", "The weather and the snow of a basin's units"},
                        {"source", session_.origin()},
                        {"history", "skerry basin"}},
                       {});
    for (const auto& [dimension, first] : {std::pair(time, shown_.first), std::pair(unit, 1)}) {
      std::vector<std::int32_t> numbers(dimension.length);
      std::iota(numbers.begin(), numbers.end(), first);
      file.write(dimension.name, 0, dimension.length, numbers.data());
    }
    for (const Field& field : fields) {
      std::vector<float> values(time.length * unit.length);
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] = snow_[(shown_.first - first_) * unit.length + k].*field.member;
      file.write(field.name, 0, time.length, values.data());
    }
    report.result().variables.merge(file.commit().variables);
  }

  void write_scores(Report& report) const {
    std::vector<std::pair<std::string, Period>> periods = {{"all", shown_}};
    if (const auto fitted = basin_.calibrated; fitted && fitted->first < shown_.end)
      periods = {{"calibration", *fitted}, {"validation", {fitted->end, shown_.end}}};
    Table table("scores", {"gauge", "period", "nse", "kge", "bias"});
    for (int gauge = 0; gauge < basin_.setup.gauges; ++gauge) {
      for (const auto& [name, period] : periods) {
        assim::detail::Score score;
        double observed = 0;
        for (int day = max(period.first, shown_.first); day < min(period.end, shown_.end); ++day) {
          const double seen = basin_.discharge[gauge].on(day);
          if (std::isnan(seen)) continue;
          score.add(Distribution({flow_at(day, gauge)}), seen);
          observed += seen;
        }
        if (score.count() == 0) continue;
        const double bias =
            observed > 0 ? score.bias() * static_cast<double>(score.count()) / observed : NAN;
        const std::string& own = basin_.config.gauges[gauge].name;
        table << own << name << score.nse() << score.kge() << bias;
        session_.say(
            fmt::format("Score     {}, {}: NSE {:.3f}, KGE {:.3f}, bias {:+.1f}% over {} days", own,
                        name, score.nse(), score.kge(), 100 * bias, score.count()));
      }
    }
    report.add(table);
  }

  io::plot::Chart hydrograph(int gauge, Period days) const {
    io::plot::Chart chart{basin_.config.gauges[gauge].name,
                          "",
                          "Flow (m3/s)",
                          {{"Simulated", {}}, {"Observed", {}, true}},
                          280,
                          true};
    for (int day = days.first; day < days.end; ++day) {
      chart.series[0].points.push_back({day + 0.5, flow_at(day, gauge)});
      chart.series[1].points.push_back({day + 0.5, basin_.discharge[gauge].on(day)});
    }
    if (basin_.calibrated) {
      chart.shaded_below_x = basin_.calibrated->end;
      chart.shade_title = "Before the validation";
    }
    return chart;
  }

  void draw(Report& report) const {
    constexpr int close_up = 730;  // days
    if (shown_.days() > 2 * close_up) report.draw(hydrograph(0, shown_));
    const Period last =
        shown_.days() > 2 * close_up ? Period{shown_.end - close_up, shown_.end} : shown_;
    for (int gauge = 0; gauge < min<int>(basin_.setup.gauges, drawn_gauges); ++gauge)
      report.draw(hydrograph(gauge, last));
    io::plot::Chart snow{"Snow on the basin", "", "SWE (mm)", {{"Simulated", {}}}, 180, true};
    for (int day = last.first; day < last.end; ++day)
      snow.series[0].points.push_back({day + 0.5, mean_over_units(day, &basin::SnowDay::swe)});
    report.draw(snow);
  }

  const Session& session_;
  const Case& basin_;
  Period shown_;
  int first_;
  double area_ = basin_.terrain.area_km2();
  std::vector<basin::SnowDay> snow_;
  std::vector<basin::SoilDay> soil_;
  std::vector<double> flow_;
};

Period period_of(std::optional<int> from, std::optional<int> to, Period usual) {
  const Period period{from.value_or(usual.first), to.value_or(usual.end)};
  SKERRY_REQUIRE(period.days() > 0, "--to, " << day_text(period.end) << ", must be after --from, "
                                             << day_text(period.first));
  return period;
}

Result simulate(Session& session, const BasinRunOptions& options) {
  const std::optional<int> from = day_of_option("--from", options.from);
  const std::optional<int> to = day_of_option("--to", options.to);
  Case basin(session, Config::read(options.basin));
  basin.read_calibration(session);
  const Period shown = period_of(from, to, basin.forcing.period);
  basin.forcing.require(shown,
                        "add a file that covers those days, or leave them out with --from or --to");
  choose_backend(session, basin.size(1, 1, basin.row_of(shown.end)));
  Report report(session, basin.config, options, simulation_files);
  session.end_phase("read");
  const SingleRun run(session, basin, *make_for<basin::Model>(session.backend(), basin.setup),
                      shown);
  session.end_phase("simulate");
  run.write(report);
  session.end_phase("write");
  return report.finish();
}

/// By default the last third of the days with weather and flow is held back.
Period calibration_period(const Case& basin, const BasinCalibrateOptions& options) {
  const std::optional<int> from = day_of_option("--from", options.from);
  const std::optional<int> to = day_of_option("--to", options.to);
  Period gauged{INT_MAX, INT_MIN};
  for (const Discharge& gauge : basin.discharge) {
    if (!gauge.values.empty())
      gauged = {min(gauged.first, gauge.period.first), max(gauged.end, gauge.period.end)};
  }
  gauged = {max(gauged.first, from.value_or(basin.forcing.period.first)),
            min(gauged.end, basin.forcing.period.end)};
  SKERRY_REQUIRE(gauged.first < gauged.end || (from && to),
                 basin.config.path << ": no gauge has a record within the weather's"
                                   << (from ? " from " + day_text(*from) + " on" : "")
                                   << ", so there is nothing to calibrate against");
  std::vector<int> days;  // that have a flow; the first two thirds are the default
  for (int day = gauged.first; day < gauged.end; ++day) {
    const auto has_flow = [&](const Discharge& gauge) { return !std::isnan(gauge.on(day)); };
    if (std::any_of(basin.discharge.begin(), basin.discharge.end(), has_flow)) days.push_back(day);
  }
  if (!(from && to) && !days.empty()) gauged.end = days[(2 * days.size() - 1) / 3] + 1;
  return period_of(from, to, gauged);
}

basin::CalibrationProblem problem_of(const Session& session, const Case& basin, Period period) {
  constexpr int year = 365;
  constexpr int least_days = 30;
  basin.forcing.require(period,
                        "add a file that covers those days, or leave them out with --from or --to");
  const int first = max(basin.forcing.stretch_around(period.first).first, period.first - 2 * year);
  const int fitted_from = max(period.first, first + min(year, period.days() / 3));
  if (fitted_from > period.first)
    session.say("Warm-up   until " + day_text(fitted_from) + ", since there is no earlier weather");
  basin::CalibrationProblem problem;
  problem.start = basin.parameters;
  problem.first_row = basin.row_of(first);
  problem.days = period.end - first;
  problem.observed.assign((fitted_from - first) * basin.setup.gauges, NAN);
  const std::vector<double> observed = basin.observed({fitted_from, period.end});
  problem.observed.insert(problem.observed.end(), observed.begin(), observed.end());

  bool has_gauge = false;
  for (int gauge = 0; gauge < basin.setup.gauges; ++gauge) {
    std::vector<double> own;
    for (std::size_t k = gauge; k < observed.size(); k += basin.setup.gauges) {
      if (observed[k] >= 0) own.push_back(observed[k]);
    }
    const bool is_usable = own.size() >= least_days && Distribution(own).variance() > 0;
    has_gauge = has_gauge || is_usable;
    for (std::size_t k = gauge; k < problem.observed.size() && !is_usable; k += basin.setup.gauges)
      problem.observed[k] = NAN;
    if (!own.empty() && (own.size() < year || !is_usable)) {
      session.warn(fmt::format("{} has {} day(s) of {}flow to calibrate against, which is too {}",
                               basin.config.gauges[gauge].name, own.size(),
                               Distribution(own).variance() > 0 ? "" : "steady ",
                               is_usable ? "few for a model to trust" : "little; it is left out"));
    }
  }
  SKERRY_REQUIRE(has_gauge, "no gauge has " << least_days << " days of varying flow from "
                                            << day_text(fitted_from) << " to "
                                            << day_text(period.end));

  const auto& units = basin.setup.units;
  const auto& links = basin.setup.links;
  const bool has_ice =
      std::any_of(units.begin(), units.end(), [](const basin::Unit& unit) { return unit.is_ice; });
  // In a small basin, the time in the channels cannot be told from the lag.
  const bool has_reaches = std::any_of(
      links.begin(), links.end(), [](const basin::Link& link) { return link.distance_km > 30; });
  for (const basin::ParameterInfo& info : basin::parameter_table()) {
    const bool is_idle = info.searched.low == info.searched.high ||
                         (info.member == &basin::Parameters::ice_albedo && !has_ice) ||
                         (info.member == &basin::Parameters::celerity && !has_reaches);
    const double start = problem.start.*info.member;
    const auto own = basin.config.parameters.find(info.name);
    problem.ranges.push_back(
        own != basin.config.parameters.end() ? own->second
        : is_idle                            ? basin::Interval{start, start}
                  : basin::Interval{min(info.searched.low, start), max(info.searched.high, start)});
  }
  SKERRY_REQUIRE(std::any_of(problem.ranges.begin(), problem.ranges.end(),
                             [](basin::Interval range) { return range.low < range.high; }),
                 basin.config.path
                     << ": [parameters] holds every parameter, so there is nothing to calibrate");
  return problem;
}

/// Writes calibrated.csv, and the spread of each parameter.
void write_parameters(const Session& session, const Case& basin,
                      const basin::CalibrationProblem& problem, const basin::Calibration& found,
                      Report& report) {
  Table best("calibrated", {"name", "value"});
  Table spread("parameters",
               {"name", "unit", "value", "spread_low", "spread_high", "range_low", "range_high"});
  for (std::size_t k = 0; k < problem.ranges.size(); ++k) {
    const basin::ParameterInfo& info = basin::parameter_table()[k];
    const auto [low, high] = problem.ranges[k];
    if (low == high) continue;
    const double value = basin.parameters.*info.member;
    basin::Interval fits{value, value};
    for (const basin::Parameters& set : found.behavioural)
      fits = {min(fits.low, set.*info.member), max(fits.high, set.*info.member)};
    best << info.name << value;
    spread << info.name << info.unit << value << fits.low << fits.high << low << high;
    if (info.member != &basin::Parameters::precipitation_factor) continue;
    session.say(fmt::format(
        "Spread    precipitation_factor is {:.2f}, and {:.2f} to {:.2f} fit within {} of that",
        value, fits.low, fits.high, basin::behavioural_margin));
    if (value < 1.01 * low || value > 0.99 * high)
      session.warn(
          "precipitation_factor ends at a bound of its range; check the basin's area, the "
          "weather's height and the units");
  }
  for (const auto& [name, day] :
       {std::pair("from", basin.calibrated->first), std::pair("to", basin.calibrated->end)}) {
    const Date date = date_of(day);
    best << name << 10000.0 * date.year + 100 * date.month + date.day;
  }
  best.write(basin.config.in_folder(calibration_file));
  session.say("Wrote     " + basin.config.in_folder(calibration_file));
  report.add(spread);
}

Result calibrate(Session& session, const BasinCalibrateOptions& options,
                 basin::Objective objective) {
  Case basin(session, Config::read(options.basin));
  const Period period = calibration_period(basin, options);
  basin::CalibrationProblem problem = problem_of(session, basin, period);
  problem.objective = objective;
  problem.population = options.population;
  problem.generations = options.generations;
  problem.seed = options.seed.value_or(basin.config.filter.seed);
  constexpr double snow_rounds = 8, snow_members = 13, other_rounds = 60;  // of a search, about
  choose_backend(session, {basin.size(snow_members, 0, snow_rounds * problem.days)[0],
                           basin.size(0, problem.population,
                                      (problem.generations + other_rounds) * problem.days)[1]});
  std::vector<std::string> files = simulation_files;
  files.emplace_back("parameters.csv");
  Report report(session, basin.config, options, files);
  io::require_distinct({basin.config.in_folder(calibration_file)}, basin.config.inputs());
  const io::OutputFile trial(basin.config.in_folder(calibration_file));
  const std::unique_ptr<basin::Model> model =
      make_for<basin::Model>(session.backend(), basin.setup);
  session.end_phase("read");

  const basin::Calibration found = [&] {
    Progress progress(session, "Calibrating", 1);
    problem.on_progress = [&](double share) {
      if (session.is_stop_requested()) throw Error("interrupted");
      progress.advance(share);
    };
    return basin::calibrate(*model, basin.setup, problem);
  }();
  session.end_phase("calibrate");
  if (!std::isfinite(found.objective)) throw Error("no set of parameters gave a finite flow");
  session.say(fmt::format("Search    {} runs of the soil and {} of the snow, from {} to {}",
                          found.soil_runs, found.snow_runs, day_text(period.first),
                          day_text(period.end)));
  basin.parameters = found.best;
  for (const basin::ParameterInfo& info :
       basin::parameter_table()) {  // as later jobs will read them
    double& value = basin.parameters.*info.member;
    value = *io::parse_number(fmt::format("{:.12g}", value));
  }
  basin.calibrated = period;
  write_parameters(session, basin, problem, found, report);
  const Period whole = basin.forcing.stretch_around(period.first);
  for (const Forcing::Gap& gap : basin.forcing.gaps) {
    if (gap.period.first == whole.end)
      session.warn(basin.forcing.describe(gap) + "; the validation ends there");
  }
  SingleRun(session, basin, *model, whole).write(report);
  session.end_phase("simulate and write");
  return report.finish();
}

}  // namespace
}  // namespace basins

Result run_basin(Session& session, const BasinRunOptions& options) {
  return basins::on_root(session, [&] { return basins::simulate(session, options); });
}

Result run_basin_calibrate(Session& session, const BasinCalibrateOptions& options) {
  const bool is_nse = require_choice("--objective", options.objective, {"kge", "nse"}) == "nse";
  require_within("--population", options.population, 1, 16384);
  require_within("--generations", options.generations, 8, 1e6);
  return basins::on_root(session, [&] {
    return basins::calibrate(session, options,
                             is_nse ? basin::Objective::nse : basin::Objective::kge);
  });
}

}  // namespace skerry::workflows
