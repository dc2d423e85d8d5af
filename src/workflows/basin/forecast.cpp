#include "run/session.hpp"
#include "workflows/basin/prediction.hpp"
#include "workflows/basin/report.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace basins {
namespace {

using assim::detail::Distribution;

double share_above(const std::vector<double>& values, double threshold) {
  const auto count =
      std::count_if(values.begin(), values.end(), [&](double value) { return value > threshold; });
  return static_cast<double>(count) / static_cast<double>(values.size());
}

class ForecastWriter {
 public:
  ForecastWriter(const Session& session, const Case& basin, const BasinForecastOptions& options,
                 Period days, const Traces& traces)
      : session_(session),
        basin_(basin),
        thresholds_(options.thresholds),
        days_(days),
        traces_(traces) {}

  void write(Report& report) const {
    Table daily("forecast", with_chance({"time", "gauge", "q10_m3s", "q50_m3s", "q90_m3s"}));
    for (int day = 0; day < days_.days(); ++day) {
      for (int gauge = 0; gauge < traces_.gauges; ++gauge) {
        const Distribution flow(traces_.on(day, gauge));
        daily << Day{days_.first + day} << name(gauge) << flow.quantile(0.1) << flow.quantile(0.5)
              << flow.quantile(0.9);
        if (!thresholds_.empty()) daily << share_above(traces_.on(day, gauge), thresholds_[gauge]);
      }
    }
    Table volumes("volumes", with_chance({"gauge", "issue", "q10_m3", "q50_m3", "q90_m3",
                                          "median_of_record_m3"}));
    Table each("traces", {"gauge", "year", "member", "volume_m3", "peak_m3s", "peak_time"});
    Table exceedance("exceedance", {"gauge", "probability", "volume_m3", "peak_m3s"});
    for (int gauge = 0; gauge < traces_.gauges; ++gauge) {
      const std::vector<double> peaks = add_traces(gauge, each);
      add_volumes(gauge, peaks, volumes);
      const Distribution volume(traces_.volumes(gauge));
      for (const double chance : {0.95, 0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05})
        exceedance << name(gauge) << chance << volume.quantile(1 - chance)
                   << Distribution(peaks).quantile(1 - chance);
      if (report.is_drawn() && gauge < static_cast<int>(drawn_gauges)) draw(gauge, report);
    }
    for (const Table* table : {&daily, &volumes, &each, &exceedance}) report.add(*table);
  }

 private:
  const std::string& name(int gauge) const { return basin_.config.gauges[gauge].name; }

  std::vector<std::string> with_chance(std::vector<std::string> columns) const {
    if (!thresholds_.empty()) columns.emplace_back("chance_above_threshold");
    return columns;
  }

  /// Returns their peaks.
  std::vector<double> add_traces(int gauge, Table& table) const {
    const std::vector<double> volumes = traces_.volumes(gauge);
    std::vector<double> peaks;
    for (std::size_t trace = 0; trace < volumes.size(); ++trace) {
      int peak = 0;
      for (int day = 1; day < days_.days(); ++day) {
        if (traces_.at(day, gauge, trace) > traces_.at(peak, gauge, trace)) peak = day;
      }
      peaks.push_back(traces_.at(peak, gauge, trace));
      table << name(gauge) << static_cast<double>(traces_.years[trace])
            << static_cast<double>(trace % basin_.config.filter.members) << volumes[trace]
            << peaks.back() << Day{days_.first + peak};
    }
    return peaks;
  }

  void add_volumes(int gauge, const std::vector<double>& peaks, Table& table) const {
    const Distribution volume(traces_.volumes(gauge));
    const std::vector<double> record = volumes_of_record(basin_.discharge[gauge], days_);
    const double usual = record.empty() ? NAN : Distribution(record).quantile(0.5);
    table << name(gauge) << Day{days_.first} << volume.quantile(0.1) << volume.quantile(0.5)
          << volume.quantile(0.9) << usual;
    session_.say(fmt::format(
        "Volume    {}: {:.4g} million m3, and from {:.4g} to {:.4g} with a chance of 80%{}",
        name(gauge), volume.quantile(0.5) / 1e6, volume.quantile(0.1) / 1e6,
        volume.quantile(0.9) / 1e6,
        usual > 0
            ? fmt::format("; {:.0f}% of the record's median", 100 * volume.quantile(0.5) / usual)
            : ""));
    if (thresholds_.empty()) return;
    const double chance = share_above(peaks, thresholds_[gauge]);
    table << chance;
    session_.say(fmt::format("Peak      {}: above {:g} m3/s with a chance of {:.0f}%", name(gauge),
                             thresholds_[gauge], 100 * chance));
  }

  void draw(int gauge, Report& report) const {
    io::plot::Chart flow{
        name(gauge) + ", issued on " + day_text(days_.first),     "",  "Flow (m3/s)",
        {{"Median, and 10% to 90%", {}}, {"Observed", {}, true}}, 320, true};
    flow.shaded_below_x = days_.first;
    for (int day = 0; day < days_.days(); ++day) {
      const Distribution own(traces_.on(day, gauge));
      flow.series[0].points.push_back({days_.first + day + 0.5, own.quantile(0.5)});
      flow.series[0].band.emplace_back(own.quantile(0.1), own.quantile(0.9));
    }
    for (int day = days_.first - max(days_.days() / 2, 10); day < days_.end; ++day)
      flow.series[1].points.push_back({day + 0.5, basin_.discharge[gauge].on(day)});
    report.draw(flow);

    io::plot::Chart chances{fmt::format("The volume of {} days", days_.days()),
                            "Chance of more (%)",
                            "Million m3",
                            {},
                            220};
    for (auto [title, volumes] :
         {std::pair("Forecast", traces_.volumes(gauge)),
          std::pair("Other years, observed", volumes_of_record(basin_.discharge[gauge], days_))}) {
      std::sort(volumes.begin(), volumes.end(), std::greater<>());
      io::plot::Series& series = chances.series.emplace_back(io::plot::Series{title, {}});
      for (std::size_t k = 0; k < volumes.size(); ++k)  // at Weibull's plotting positions
        series.points.push_back(
            {100 * static_cast<double>(k + 1) / static_cast<double>(volumes.size() + 1),
             volumes[k] / 1e6});
    }
    report.draw(chances);
  }

  const Session& session_;
  const Case& basin_;
  const std::vector<double>& thresholds_;
  Period days_;
  const Traces& traces_;
};

Result forecast(Session& session, const BasinForecastOptions& options) {
  const std::optional<int> issue = day_of_option("--issue", options.issue);
  Case basin(session, Config::read(options.basin),
             issue ? std::vector{*issue} : std::vector<int>());
  basin.read_calibration(session);
  const int first = issue.value_or(basin.forcing.period.end);
  const Period days{first, first + options.days};
  SKERRY_REQUIRE(
      options.thresholds.empty() || options.thresholds.size() == basin.config.gauges.size(),
      "give --threshold once for each of the " << basin.config.gauges.size() << " gauges");
  SKERRY_REQUIRE(
      basin.forcing.period.holds(first - 1),
      "--issue is " << day_text(first) << ", but needs the weather of the day before, and "
                    << basin.forcing.name << " runs from " << day_text(basin.forcing.period.first)
                    << " to " << day_text(basin.forcing.period.end - 1));
  basin.forcing.require({first - 1, first}, "add a file that covers those days");
  if (const int known = first - basin.forcing.stretch_around(first - 1).first; known < 180)
    session.warn(
        fmt::format("only {} days of unbroken weather lead up to the issue, so the snow and the "
                    "soil are ill known",
                    known));

  std::vector<Scenario> scenarios;
  for (const std::string& file : options.weather) {
    const Forcing weather(session, basin.config, {file}, basin.context, &basin.forcing);
    weather.require(days, "shorten --days");
    scenarios.push_back({static_cast<int>(scenarios.size()) + 1,
                         basin.add_weather(weather) + first - weather.period.first});
  }
  const double members = basin.config.filter.members;
  choose_backend(session, basin.size(2 * members, 2 * members, 365 + options.days));
  Predictor predictor(session, basin);
  if (scenarios.empty()) scenarios = predictor.other_years(days);
  SKERRY_REQUIRE(!scenarios.empty(),
                 basin.forcing.name << " has no other year with those " << options.days
                                    << " days; give a longer record, or a forecast with --weather");
  if (options.weather.empty() && scenarios.size() < 5)
    session.warn(fmt::format(
        "the weather of only {} other year(s) is known, so the forecast's range is too narrow",
        scenarios.size()));
  for (const Discharge& gauge : basin.discharge) {
    if (!gauge.values.empty() && gauge.period.end < first - 7)
      session.warn("a gauge's record ends on " + day_text(gauge.period.end - 1) +
                   ", so no recent flow corrects the forecast there");
  }
  Report report(session, basin.config, options,
                {"forecast.csv", "volumes.csv", "traces.csv", "exceedance.csv"}, options.weather);
  session.end_phase("read");
  const Traces traces = predictor.predict(days, scenarios);
  session.end_phase("forecast");
  session.say(fmt::format("Forecast  {} to {}: {} traces from {} members and the weather of {} {}",
                          day_text(first), day_text(days.end - 1), traces.years.size(),
                          basin.config.filter.members, scenarios.size(),
                          options.weather.empty() ? "other year(s)" : "file(s)"));
  ForecastWriter(session, basin, options, days, traces).write(report);
  session.end_phase("write");
  return report.finish();
}

}  // namespace
}  // namespace basins

Result run_basin_forecast(Session& session, const BasinForecastOptions& options) {
  require_within("--days", options.days, 1, basins::max_forecast_days);
  for (const double threshold : options.thresholds) require_positive("--threshold", threshold);
  return basins::on_root(session, [&] { return basins::forecast(session, options); });
}

}  // namespace skerry::workflows
