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
using assim::detail::Score;

/// Of the forecast and its two rivals, over the same days.
struct LeadSkill {
  Score forecast, persistence, climate;
  double within = 0;  ///< observations from the 10% to the 90% quantile
};

struct PastIssue {
  int day;
  double observed, q10, q50, q90, crps, crps_climate;  ///< [m^3]
};

/// A gauge's scores, issue by issue.
class Verification {
 public:
  Verification(const Discharge& observed, int gauge, int days)
      : observed_(observed), gauge_(gauge), leads_(days) {}

  void add(Period days, const Traces& traces) {
    const Distribution volume(traces.volumes(gauge_));
    const std::vector<double> record = volumes_of_record(observed_, days);
    const double seen = observed_.volume(days);
    issues_.push_back({days.first, seen, volume.quantile(0.1), volume.quantile(0.5),
                       volume.quantile(0.9), volume.crps(seen),
                       record.empty() ? NAN : Distribution(record).crps(seen)});
    const double last = observed_.on(days.first - 1);
    for (int lead = 0; lead < days.days(); ++lead) {
      const int day = days.first + lead;
      std::vector<double> usual;
      for (const Period& other : same_days_of_other_years({day, day + 1}, observed_.period)) {
        if (observed_.on(other.first) >= 0) usual.push_back(observed_.on(other.first));
      }
      const double flow = observed_.on(day);
      if (std::isnan(flow + last) || usual.empty()) continue;
      const Distribution own(traces.on(lead, gauge_));
      leads_[lead].forecast.add(own, flow);
      leads_[lead].persistence.add(Distribution({last}), flow);
      leads_[lead].climate.add(Distribution(usual), flow);
      leads_[lead].within += flow >= own.quantile(0.1) && flow <= own.quantile(0.9) ? 1 : 0;
    }
  }

  void write(const std::string& name, Table& volumes, Table& skill) const {
    for (const PastIssue& issue : issues_)
      volumes << name << Day{issue.day} << issue.observed << issue.q10 << issue.q50 << issue.q90
              << issue.crps << issue.crps_climate;
    double lead = 0;
    for (const auto& [own, persistence, climate, within] : leads_) {
      const auto count = static_cast<double>(own.count());
      skill << name << ++lead << count << own.crps() << persistence.crps() << climate.crps()
            << own.rmse() << persistence.rmse() << climate.rmse()
            << (count > 0 ? within / count : NAN);
    }
  }

  void tell(const Session& session, const std::string& name) const {
    std::array<double, 2> crps{};
    int count = 0;
    int within = 0;
    for (const PastIssue& issue : issues_) {
      if (std::isnan(issue.crps_climate)) continue;
      crps = {crps[0] + issue.crps, crps[1] + issue.crps_climate};
      within += issue.observed >= issue.q10 && issue.observed <= issue.q90 ? 1 : 0;
      ++count;
    }
    if (count > 0) {
      session.say(
          fmt::format("Volume    {}: CRPS {:.3g} million m3, and {:.3g} for the climate; {} of {} "
                      "lie from q10 to q90",
                      name, crps[0] / count / 1e6, crps[1] / count / 1e6, within, count));
    }
    for (const std::size_t lead : {1, 3, 10, 30, 90}) {
      if (lead > leads_.size() || leads_[lead - 1].forecast.count() == 0) continue;
      const LeadSkill& own = leads_[lead - 1];
      session.say(fmt::format(
          "Day {:<6}{}: CRPS {:.3g} m3/s, {:.3g} for persistence and {:.3g} for the climate", lead,
          name, own.forecast.crps(), own.persistence.crps(), own.climate.crps()));
    }
  }

  void draw(const std::string& name, Report& report) const {
    io::plot::Chart volumes{
        fmt::format("{}: the volume of {} days", name, leads_.size()), "Issue", "Million m3",
        {{"Median, and 10% to 90%", {}}, {"Observed", {}, true}},      280,     true};
    for (const PastIssue& issue : issues_) {
      volumes.series[0].points.push_back({1.0 * issue.day, issue.q50 / 1e6});
      volumes.series[0].band.emplace_back(issue.q10 / 1e6, issue.q90 / 1e6);
      volumes.series[1].points.push_back({1.0 * issue.day, issue.observed / 1e6});
    }
    report.draw(volumes);
    io::plot::Chart skill{"The error of daily flow",
                          "Lead (days)",
                          "CRPS (m3/s)",
                          {{"Forecast", {}}, {"Persistence", {}}, {"Climatology", {}}},
                          240};
    double lead = 0;
    for (const LeadSkill& own : leads_) {
      skill.series[0].points.push_back({++lead, own.forecast.crps()});
      skill.series[1].points.push_back({lead, own.persistence.crps()});
      skill.series[2].points.push_back({lead, own.climate.crps()});
    }
    report.draw(skill);
  }

 private:
  const Discharge& observed_;
  int gauge_;
  std::vector<PastIssue> issues_;
  std::vector<LeadSkill> leads_;
};

std::vector<int> issues_of(int first, int end, std::optional<int> every) {
  std::vector<int> issues;
  const Date start = date_of(first);
  for (int k = 0, day = first; day < end;
       ++k, day = every ? first + k * *every : day_number({start.year + k, start.month, start.day}))
    issues.push_back(day);
  return issues;
}

Result hindcast(Session& session, const BasinHindcastOptions& options) {
  const int from = day_of_option("--from", options.from).value();
  const int to = day_of_option("--to", options.to).value_or(day_number({2200, 1, 1}));
  SKERRY_REQUIRE(from < to,
                 "--to, " << day_text(to) << ", must be after --from, " << day_text(from));
  std::vector<int> issues = issues_of(from, to, options.every);
  Case basin(session, Config::read(options.basin), issues);
  basin.read_calibration(session);
  SKERRY_REQUIRE(
      std::any_of(basin.discharge.begin(), basin.discharge.end(),
                  [](const Discharge& gauge) { return !gauge.values.empty(); }),
      basin.config.path << ": no gauge has a record, so there is nothing to score against");
  const double members = 2 * basin.config.filter.members;
  const double days = positive_part(min(to, basin.forcing.period.end) - from);
  const auto forecasts = std::count_if(
      issues.begin(), issues.end(), [&](int issue) { return issue <= basin.forcing.period.end; });
  choose_backend(
      session, basin.size(members, members, days + static_cast<double>(forecasts) * options.days));
  Predictor predictor(session, basin);

  if (options.to.empty()) issues = issues_of(from, basin.forcing.period.end, options.every);
  const auto is_impossible = [&](int issue) {
    // Soon after a gap, the model would start without its snow.
    const int since = max(issue - 180, min(basin.forcing.period.first, issue - 1));
    return !basin.forcing.is_whole({since, issue}) ||
           predictor.other_years({issue, issue + options.days}).empty();
  };
  const auto first_impossible = std::find_if(issues.begin(), issues.end(), is_impossible);
  const std::string example = day_text(first_impossible == issues.end() ? from : *first_impossible);
  const std::size_t asked = issues.size();
  issues.erase(std::remove_if(issues.begin(), issues.end(), is_impossible), issues.end());
  const std::string cause = fmt::format(
      "needs unbroken weather before its day and in another year, and {} runs from {} to {}",
      basin.forcing.name, day_text(basin.forcing.period.first),
      day_text(basin.forcing.period.end - 1));
  SKERRY_REQUIRE(!issues.empty(),
                 "no issue from " << day_text(from) << " on can be made: each " << cause);
  if (issues.size() < asked)
    session.warn(fmt::format("{} issue(s), such as {}, are left out: each {}",
                             asked - issues.size(), example, cause));
  if (basin.calibrated && issues[0] < basin.calibrated->end) {
    session.warn("the parameters were fitted to flow until " + day_text(basin.calibrated->end) +
                 ", which the issues before then could not have known; start --from there for an "
                 "honest skill");
  }
  Report report(session, basin.config, options, {"hindcast.csv", "skill.csv"});
  session.end_phase("read");

  std::vector<Verification> gauges;
  gauges.reserve(basin.discharge.size());
  for (int gauge = 0; gauge < basin.setup.gauges; ++gauge)
    gauges.emplace_back(basin.discharge[gauge], gauge, options.days);
  {
    Progress progress(session, "Hindcasting", static_cast<double>(issues.size()));
    for (const int issue : issues) {
      if (session.is_stop_requested()) throw Error("interrupted");
      const Period days{issue, issue + options.days};
      const Traces traces = predictor.predict(days, predictor.other_years(days));
      for (Verification& gauge : gauges) gauge.add(days, traces);
      progress.advance(1);
    }
  }
  session.end_phase("hindcast");

  session.say(fmt::format("Hindcast  {} issue(s) of {} days, from {} to {}", issues.size(),
                          options.days, day_text(issues[0]), day_text(issues.back())));
  Table volumes("hindcast", {"gauge", "issue", "observed_m3", "q10_m3", "q50_m3", "q90_m3",
                             "crps_m3", "crps_climate_m3"});
  Table skill("skill", {"gauge", "lead_days", "issues", "crps_m3s", "crps_persistence_m3s",
                        "crps_climate_m3s", "rmse_m3s", "rmse_persistence_m3s", "rmse_climate_m3s",
                        "within_q10_q90"});
  for (std::size_t k = 0; k < gauges.size(); ++k) {
    const std::string& name = basin.config.gauges[k].name;
    gauges[k].write(name, volumes, skill);
    gauges[k].tell(session, name);
    if (report.is_drawn() && k < drawn_gauges) gauges[k].draw(name, report);
  }
  report.add(volumes);
  report.add(skill);
  session.end_phase("write");
  return report.finish();
}

}  // namespace
}  // namespace basins

Result run_basin_hindcast(Session& session, const BasinHindcastOptions& options) {
  require_option(!options.from.empty(), "--from is required");
  require_within("--days", options.days, 1, basins::max_forecast_days);
  require_within("--every", options.every, 1, basins::max_forecast_days);
  return basins::on_root(session, [&] { return basins::hindcast(session, options); });
}

}  // namespace skerry::workflows
