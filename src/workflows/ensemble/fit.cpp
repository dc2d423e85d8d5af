// Calibrates each station's weather by a search on ever finer grids. Each candidate is one cell.

#include "io/csv_table.hpp"
#include "io/csv_writer.hpp"
#include "io/text_file.hpp"
#include "run/session.hpp"
#include "workflows/ensemble/ensemble.hpp"

#include <skerry/core/require.hpp>
#include <skerry/workflows/ensemble.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

constexpr int reach = 3;  ///< candidates on each side of the best so far
constexpr int rounds = 4;

double rounded(double value) { return std::round(value * 1000) / 1000; }

/// The radiation that UEB estimates depends on each month's mean daily range of temperature.
void measure_ranges(Station& station, const Period& period) {
  std::array<double, 12> sums = {};
  std::array<int, 12> counts = {};
  const io::hydro::StationReport& report = *station.report;
  for (int number = max(period.timeline[period.first].day, report.first_day);
       number <= min(period.timeline[period.last - 1].day, report.last_day); ++number) {
    const io::hydro::StationDay& day = report.days[number - report.first_day];
    if (!day.has_temperatures()) continue;
    sums[date_of(number).month - 1] += day.highest - day.lowest;
    ++counts[date_of(number).month - 1];
  }
  for (int month = 0; month < 12; ++month) {
    if (counts[month] >= 10)
      station.site.monthly_range[month] = rounded(sums[month] / counts[month]);
  }
}

class Fit {
 public:
  Fit(Session& session, const FitOptions& options)
      : session_(session), options_(options), case_(config_of(options), nullptr) {
    io::require_distinct({options.output}, case_.input_paths());
    if (!options.output.empty()) const io::OutputFile trial(options.output);  // fails early
  }

  Result run() {
    choose_stations();
    const std::vector<double> before = errors(best_);
    for (const std::string& warning : case_.warnings) session_.warn(warning);
    for (std::size_t k = 0; k < best_.size(); ++k) {
      if (best_[k].report) measure_ranges(best_[k], case_.period);
      if (!std::isnan(before[k])) continue;
      session_.warn(fmt::format("{}: station {} shows no snow in that period, so it is not fitted",
                                best_[k].place, best_[k].id));
    }
    std::vector<double> after = before;
    Progress progress(session_, "Fitting", rounds);
    for (int round = 0; round < rounds; ++round) {
      const std::vector<Station> all = candidates(std::pow(0.4, round));
      const std::vector<double> found = errors(all);
      for (std::size_t k = 0; k < all.size(); ++k) {
        const std::size_t station = k % best_.size();
        if (std::isnan(before[station]) || !(k == station || found[k] < after[station])) continue;
        best_[station] = all[k];
        after[station] = found[k];
      }
      progress.advance(1);
    }
    session_.end_phase("fit");
    if (!options_.output.empty()) write();
    return report(before, after);
  }

 private:
  static EnsembleConfig config_of(const FitOptions& options) {
    EnsembleConfig config(options.config);
    if (config.stations.empty())
      config.file["stations"].fail("is missing, so there is nothing to fit");
    config.forecast.reset();
    config.perturbation = {};
    config.assimilate.method = Method::none;
    for (const auto& [flag, text, time] : {std::tuple("--from", options.from, &config.start),
                                           std::tuple("--to", options.to, &config.end)}) {
      if (text.empty()) continue;
      *time = io::parse_stamp(text);
      SKERRY_REQUIRE(*time,
                     flag << ": " << io::excerpt(text) << " is not a date such as 1994-10-01");
    }
    SKERRY_REQUIRE(
        !config.start || !config.end || hours_between(config.start->time, config.end->time) > 0,
        "--from and --to: the period would end at " << io::format_time(config.end->time)
                                                    << ", not after its start, "
                                                    << io::format_time(config.start->time));
    return config;
  }

  void choose_stations() {
    const int first = case_.time(0).day;
    const int last = case_.time(case_.period.last - 1).day;
    for (const Station& station : case_.stations) {
      const bool is_covered = !station.report || (station.report->first_day <= first &&
                                                  last <= station.report->last_day);
      slots_.push_back(is_covered ? static_cast<int>(best_.size()) : -1);
      is_covered ? best_.push_back(station)
                 : case_.warnings.push_back(
                       station.report->path +
                       ": it does not cover the period, so its station is not fitted");
    }
    SKERRY_REQUIRE(!best_.empty(),
                   case_.config.stations << ": no station's file covers the period");
    for (Station& station : best_) {
      if (station.report) station.fitted_days = {first, last};
    }
    remove_drifts(best_, first, last, case_.warnings);
  }

  Result report(const std::vector<double>& before, const std::vector<double>& after) const {
    std::vector<std::string> ids;
    std::vector<double> factors;
    std::vector<double> offsets;
    session_.say(fmt::format("{:12} {:>8} {:>10} {:>17} {:>8}", "station", "factor", "offset [K]",
                             "RMSE before [mm]", "after"));
    for (std::size_t k = 0; k < best_.size(); ++k) {
      session_.say(
          fmt::format("{:12} {:8.3f} {:10.2f} {:17.1f} {:8.1f}", ids.emplace_back(best_[k].id),
                      factors.emplace_back(best_[k].precipitation_factor),
                      offsets.emplace_back(best_[k].temperature_offset - best_[k].lapse_offset),
                      before[k], after[k]));
    }
    if (!options_.output.empty()) session_.say("Wrote     " + options_.output);
    Result result;
    const std::pair<std::string, std::int64_t> station("station", ids.size());
    result.add("station", {station}, ids);
    result.add("precipitation_factor", {station}, factors, {{"units", "1"}});
    result.add("temperature_offset", {station}, offsets, {{"units", "K"}});
    result.add("rmse_before", {station}, before, {{"units", "mm"}});
    result.add("rmse_after", {station}, after, {{"units", "mm"}});
    return result;
  }

  /// [candidate][station], with the best so far first.
  std::vector<Station> candidates(double spacing) const {
    std::vector<Station> all = best_;
    for (int i = -reach; i <= reach; ++i) {
      for (int j = -reach; j <= reach; ++j) {
        for (std::size_t k = 0; k < best_.size() && (i != 0 || j != 0); ++k) {
          Station& station = all.emplace_back(best_[k]);
          station.precipitation_factor =
              rounded(clamp(station.precipitation_factor * std::exp(0.2 * spacing * i), 0.1, 10.0));
          station.temperature_offset =
              rounded(clamp(station.temperature_offset + 1.5 * spacing * j, -30.0, 30.0));
        }
      }
    }
    return all;
  }

  /// The RMSE of each, in mm of SWE; NaN where no snow was observed.
  std::vector<double> errors(const std::vector<Station>& all) {
    const Communicator alone;
    Ensemble snow(case_, alone, {{}, false, 1, {{case_.deck, all, case_.period}}}, case_.warnings);
    snow.start(session_.backend());
    std::vector<double> squares(all.size());
    std::vector<double> counts(best_.size());
    std::vector<double> seen(best_.size());
    for (std::int64_t step = 0; case_.next_observed(step) <= case_.period.last;) {
      const auto count = min<std::int64_t>(ensemble::max_steps, case_.next_observed(step) - step);
      if (session_.is_stop_requested()) throw Error("interrupted");
      snow.advance(step, static_cast<int>(count));
      step += count;
      if (case_.observations.count(step) == 0 || !case_.is_scored(step)) continue;
      const ByStation swe = snow.by_station();
      for (const SnowObservation& observation : case_.observed_at(step)) {
        const int slot = slots_[observation.station];
        if (observation.variable == Observed::cover || slot < 0) continue;
        const double observed = observation.value * observation.swe_per_unit;
        ++counts[slot];
        seen[slot] += observed;
        for (std::size_t k = slot; k < all.size(); k += best_.size())
          squares[k] += squared(swe[0][k][0] - observed);
      }
    }
    snow.check_health();
    for (std::size_t k = 0; k < all.size(); ++k)
      squares[k] =
          seen[k % best_.size()] > 0 ? std::sqrt(squares[k] / counts[k % best_.size()]) : NAN;
    return squares;
  }

  /// The table with all its other columns, and its files named from the new one's folder.
  void write() const {
    namespace fs = std::filesystem;
    std::vector<std::string> fitted = {"precipitation_factor", "temperature_offset"};
    for (int month = 1; month <= 12; ++month) fitted.push_back(fmt::format("b{:02}", month));
    fitted.insert(fitted.end(), {"fitted_from", "fitted_to"});
    io::CsvTable table(case_.config.stations, {"id"});
    std::vector<std::size_t> kept;
    std::vector<std::string> names;
    for (std::size_t column = 0; column < table.headings().size(); ++column) {
      if (std::any_of(fitted.begin(), fitted.end(),
                      [&](const std::string& name) { return table.find_column(name) == column; }))
        continue;
      kept.push_back(column);
      names.push_back(table.headings()[column]);
    }
    names.insert(names.end(), fitted.begin(), fitted.end());
    io::CsvWriter out(options_.output, names);
    for (std::size_t k = 0; table.next_row(); ++k) {
      const Station& station = slots_[k] < 0 ? case_.stations[k] : best_[slots_[k]];
      for (const std::size_t column : kept) {
        const bool is_file = station.report && table.find_column("file") == column &&
                             fs::path(table.text(column)).is_relative();
        out << (is_file ? fs::proximate(station.report->path,
                                        fs::absolute(options_.output).parent_path())
                              .string()
                        : table.text(column));
      }
      out << station.precipitation_factor << station.temperature_offset - station.lapse_offset;
      for (const double range : station.site.monthly_range) out << range;
      for (const int end : {0, 1})
        out << (station.fitted_days ? io::table_time({(*station.fitted_days)[end] + end, 0}, true)
                                    : "");
    }
    out.commit();
  }

  Session& session_;
  const FitOptions& options_;
  EnsembleCase case_;
  std::vector<Station> best_;  ///< of those that can be fitted
  std::vector<int> slots_;     ///< each station's place among them, or -1
};

}  // namespace

Result run_fit(Session& session, const FitOptions& options) {
  Result result;
  session.on_root([&] { result = Fit(session, options).run(); });
  return result;
}

}  // namespace skerry::workflows
