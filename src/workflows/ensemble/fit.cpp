// Calibrates each station's weather by a search on ever finer grids. Each candidate is one cell.
// Noise melts more snow than it saves, so the mean of perturbed members can then be fitted in turn.

#include "io/csv_table.hpp"
#include "io/csv_writer.hpp"
#include "io/text_file.hpp"
#include "run/session.hpp"
#include "workflows/ensemble/ensemble.hpp"

#include <skerry/core/require.hpp>
#include <skerry/workflows/ensemble.hpp>

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

namespace skerry::workflows {
namespace {

constexpr int reach = 3;  ///< candidates on each side of the best so far
constexpr int rounds = 4;
constexpr int rounds_with_noise = 3;

double rounded(double value) { return std::round(value * 1000) / 1000; }

/// By so many of the first round's spacings, in precipitation and in temperature.
Station moved(Station station, double wetter, double warmer) {
  station.precipitation_factor =
      rounded(clamp(station.precipitation_factor * std::exp(0.2 * wetter), 0.1, 10.0));
  station.temperature_offset =
      rounded(clamp(station.temperature_offset + 1.5 * warmer, -30.0, 30.0));
  return station;
}

/// Of a least-squares fit of two numbers.
struct NormalEquations {
  double aa = 0, ab = 0, bb = 0, ar = 0, br = 0, rr = 0, count = 0;

  /// A residual, and how it changes with each of the two.
  void add(double r, double a, double b) {
    aa += a * a;
    ab += a * b;
    bb += b * b;
    ar += a * r;
    br += b * r;
    rr += r * r;
    ++count;
  }

  /// The step of Gauss and Newton, slightly damped, since more snow and less melt look alike.
  std::array<double, 2> step() const {
    constexpr double damped = 1.02;
    const double determinant = squared(damped) * aa * bb - ab * ab;
    if (!(determinant > 0)) return {0, 0};
    return {(ab * br - damped * bb * ar) / determinant, (ab * ar - damped * aa * br) / determinant};
  }
};

/// How the errors of stations go together, beside how their members do.
class Coherence {
 public:
  explicit Coherence(std::size_t stations)
      : stations_(stations), errors_(stations * stations), members_(stations * stations) {}

  /// At one time. `errors` of the members' mean are by station, with NaN where none is observed.
  void add(const std::vector<double>& errors, std::vector<std::vector<double>> members) {
    for (std::size_t k = 0; k < stations_; ++k) {
      const double mean =
          assim::detail::mean_of(members[k].data(), static_cast<int>(members[k].size()));
      for (double& value : members[k]) value -= mean;
    }
    for (std::size_t i = 0; i < stations_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        if (std::isnan(errors[i] * errors[j])) continue;
        errors_[i * stations_ + j] += errors[i] * errors[j];
        members_[i * stations_ + j] +=
            std::inner_product(members[i].begin(), members[i].end(), members[j].begin(), 0.0);
      }
    }
  }

  /// The share of the noise that must be each station's own for the members to be correlated as the
  /// errors are, by least squares over all pairs. It is 0 if few pairs are correlated at all.
  double local_share() const {
    double products = 0;
    double squares = 0;
    for (std::size_t i = 0; i < stations_; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (std::isnan(correlation(errors_, i, j) * correlation(members_, i, j))) continue;
        products += correlation(errors_, i, j) * correlation(members_, i, j);
        squares += squared(correlation(members_, i, j));
      }
    }
    return squares < 1 ? 0 : rounded(clamp(1 - products / squares, 0.0, 0.9));
  }

 private:
  double correlation(const std::vector<double>& sums, std::size_t i, std::size_t j) const {
    return sums[i * stations_ + j] / std::sqrt(sums[i * stations_ + i] * sums[j * stations_ + j]);
  }

  std::size_t stations_;
  std::vector<double> errors_, members_;  ///< sums of products, [station][station up to it]
};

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
    const auto stations = static_cast<double>(best_.size());
    const auto steps = static_cast<double>(case_.period.last - case_.period.first);
    JobSize size{Work::snow, stations * squared(2 * reach + 1), rounds * steps};
    if (case_.members() > 1) {  // each round tries three values for each station
      size.items =
          (rounds * size.items + rounds_with_noise * (3 * stations + 64) * case_.members()) /
          (rounds + rounds_with_noise);
      size.steps += rounds_with_noise * steps;
    }
    choose_backend(session_, {size});
    const std::vector<double> before = errors(best_);
    for (const std::string& warning : case_.warnings) session_.warn(warning);
    for (std::size_t k = 0; k < best_.size(); ++k) {
      if (best_[k].report) measure_ranges(best_[k], case_.period);
      if (!std::isnan(before[k])) continue;
      session_.warn(fmt::format("{}: station {} shows no snow in that period, so it is not fitted",
                                best_[k].place, best_[k].id));
    }
    std::vector<double> after = before;
    Progress progress(session_, "Fitting", rounds + (case_.members() > 1 ? rounds_with_noise : 0));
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
    if (case_.members() > 1) after = fit_mean_of_members(before, progress);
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
    config.perturbation.members = config.fit_members;
    config.perturbation.is_time_invariant = false;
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
          all.push_back(moved(best_[k], spacing * i, spacing * j));
        }
      }
    }
    return all;
  }

  /// From the unperturbed best, which is near. Returns the RMSE of the members' mean [mm].
  std::vector<double> fit_mean_of_members(const std::vector<double>& before, Progress& progress) {
    constexpr double probe = 0.3, longest = 3;  // in spacings, and in probes
    const std::size_t count = best_.size();
    std::vector<double> least(count, NAN);
    for (Station& station : best_) station.local_share = 0;
    std::vector<Station> tried = best_;
    Coherence coherence(count);
    for (int round = 0; round < rounds_with_noise; ++round) {
      const bool is_last = round == rounds_with_noise - 1;
      std::vector<Station> all = tried;
      for (std::size_t k = 0; k < 2 * count && !is_last; ++k)
        all.push_back(k < count ? moved(tried[k], probe, 0) : moved(tried[k - count], 0, -probe));
      std::vector<NormalEquations> sums(count);
      compare(
          all, case_.config.perturbation,
          [&](int slot, double /*observed*/, const auto& residual) {
            const double own = residual(slot);
            sums[slot].add(own, is_last ? 0 : residual(count + slot) - own,
                           is_last ? 0 : residual(2 * count + slot) - own);
          },
          is_last ? &coherence : nullptr);
      for (std::size_t k = 0; k < count; ++k) {
        const double error = std::sqrt(sums[k].rr / sums[k].count);
        if (std::isnan(before[k]) || error >= least[k]) continue;
        least[k] = error;
        best_[k] = tried[k];
        const auto [wetter, colder] = sums[k].step();
        const double scale = probe * longest / max(longest, std::hypot(wetter, colder));
        tried[k] = moved(best_[k], scale * wetter, -scale * colder);
      }
      progress.advance(1);
    }
    const double share = coherence.local_share();
    for (Station& station : best_) station.local_share = share;
    session_.say(
        fmt::format("Local     {:.2f} of the variance of a station's errors is its own", share));
    return least;
  }

  /// Runs the candidates, which are [candidate][station]. For each observation, calls
  /// visit(station, observed, residual), where residual(k) is the mean of candidate k's members
  /// less the observation. Both are in mm of SWE.
  template <class Visit>
  void compare(const std::vector<Station>& all, const ensemble::Perturbation& noise,
               const Visit& visit, Coherence* coherence = nullptr) {
    const Communicator alone;
    Ensemble snow(case_, alone, {noise, false, 1, {{case_.deck, all, case_.period}}},
                  case_.warnings);
    snow.start(session_.backend());
    for (std::int64_t step = 0; case_.next_observed(step) <= case_.period.last;) {
      const auto count =
          static_cast<int>(min(snow.longest_batch(step), case_.next_observed(step) - step));
      if (session_.is_stop_requested()) throw Error("interrupted");
      if (noise.members > 1) {
        snow.noise().draw(step, count, step == 0);
        for (const Ensemble::Group& group : snow.groups()) group.packs->sample_noise();
      }
      snow.prepare(step, count);
      snow.advance(count);
      step += count;
      if (case_.observations.count(step) == 0 || !case_.is_scored(step)) continue;
      const StationSnow members = snow.station_snow();
      std::vector<double> residuals(best_.size(), NAN);
      for (const SnowObservation& one : case_.observed_at(step)) {
        if (one.variable == Observed::cover || slots_[one.station] < 0) continue;
        const auto& values = (one.variable == Observed::depth ? members.depth : members.swe)[0];
        const auto residual = [&](std::size_t k) {
          return (assim::detail::mean_of(values[k].data(), noise.members) - one.value) *
                 one.swe_per_unit;
        };
        visit(slots_[one.station], one.value * one.swe_per_unit, residual);
        residuals[slots_[one.station]] = residual(slots_[one.station]);
      }
      if (coherence != nullptr) coherence->add(residuals, members.swe[0]);
    }
    snow.check_health();
  }

  /// The RMSE of each without noise, in mm of SWE; NaN where no snow was observed.
  std::vector<double> errors(const std::vector<Station>& all) {
    std::vector<double> squares(all.size());
    std::vector<double> counts(best_.size());
    std::vector<double> seen(best_.size());
    compare(all, {}, [&](int slot, double observed, const auto& residual) {
      ++counts[slot];
      seen[slot] += observed;
      for (std::size_t k = slot; k < all.size(); k += best_.size())
        squares[k] += squared(residual(k));
    });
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
    fitted.insert(fitted.end(), {"local_share", "fitted_from", "fitted_to"});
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
      out << station.local_share;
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
