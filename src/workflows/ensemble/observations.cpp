#include "workflows/ensemble/observations.hpp"

#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using io::hydro::Reading;

/// Empty for a reading that can be used.
std::string fault_of(const Reading& reading, Observed variable) {
  const double most = std::array{20000.0, 40.0, 1.0}[static_cast<int>(variable)];
  const std::string& name = observed_names[static_cast<int>(variable)];
  if (reading.value < 0 || reading.value > most)
    return fmt::format("{} is {:g}, outside 0 to {:g}", name, reading.value, most);
  return reading.sigma <= most * 1e-9
             ? fmt::format("sigma is {:g}, but must be positive", reading.sigma)
             : "";
}

}  // namespace

Observations::Observations(const EnsembleCase& inputs, Warnings& warnings)
    : case_(inputs), sources_(inputs.config.observe), warnings_(warnings) {
  for (const Station& station : inputs.stations)
    station_by_id_.emplace(station.id, station_by_id_.size());
  if (sources_.empty()) sources_.emplace_back();
  for (int source = 0; source < static_cast<int>(sources_.size()); ++source) {
    const std::string& file = sources_[source].file;
    file.empty() ? add_reports(source) : add(source, file, inputs.readings[source].readings);
  }
  if (!inputs.config.observe.empty() && by_step_.empty() &&
      inputs.period.first < inputs.period.last)
    warnings_.push_back(inputs.config.path + ": no observation falls within the run");
}

void Observations::add_reports(int source) {
  const bool is_swe = sources_[source].variable == Observed::swe;
  bool has_any = case_.config.observe.empty();
  for (const Station& station : case_.stations) {
    if (!station.report || !(is_swe ? station.report->has_swe : station.report->has_depth))
      continue;
    has_any = true;
    std::vector<Reading> readings;
    for (const io::hydro::StationDay& day : station.report->days) {
      readings.push_back({{station.report->first_day + static_cast<int>(readings.size()), 0},
                          is_swe ? day.swe : day.depth / 1000,
                          day.line,
                          station.id});
    }
    add(source, station.report->path, readings);
  }
  if (!has_any)
    case_.config.file["observe"].items()[source]["file"].fail(fmt::format(
        "is missing, and no station has {} in a file of its own", is_swe ? "SWE" : "snow depth"));
}

void Observations::add(int source, const std::string& path, const std::vector<Reading>& readings) {
  const EnsembleConfig& config = case_.config;
  const auto hours_after = [&](std::int64_t step, const Reading* reading) {
    return hours_between(case_.time(step), reading->time);
  };
  const std::int64_t unusable_before = unusable_;
  const auto refuse = [&](const Reading& reading, const std::string& cause) {
    if (unusable_++ - unusable_before < 5)
      warnings_.push_back(
          fmt::format("{}, line {}: {}; it is not used", path, reading.line, cause));
  };
  std::map<std::pair<std::int64_t, int>, const Reading*> chosen;
  for (const Reading& reading : readings) {
    const auto station = station_by_id_.find(reading.station);
    SKERRY_REQUIRE(station != station_by_id_.end(),
                   path << ", line " << reading.line << ": the station "
                        << io::excerpt(reading.station) << " is not in "
                        << (config.stations.empty() ? "a table of [stations]" : config.stations));
    const std::int64_t step = std::llround(hours_after(0, &reading) / case_.hours(1));
    if (step <= case_.period.first || step > case_.period.last) continue;
    if (std::isnan(reading.value)) {
      ++missing_;
    } else if (const std::string fault = fault_of(reading, sources_[source].variable);
               !fault.empty()) {
      refuse(reading, fault);
    } else if (const Reading*& kept = chosen[{step, station->second}]; kept == nullptr) {
      kept = &reading;
    } else {
      const Reading* other = &reading;
      const auto distance = [&](const Reading* one) {
        return std::pair(std::fabs(hours_after(step, one)), hours_after(step, one));
      };
      if (distance(other) < distance(kept)) std::swap(other, kept);
      refuse(*other, fmt::format("line {} has the same station and step", kept->line));
    }
  }
  if (unusable_ - unusable_before > 5)
    warnings_.push_back(fmt::format("{}: {} more observation(s) are not used", path,
                                    unusable_ - unusable_before - 5));
  const auto issue = config.forecast ? std::optional(case_.issue()) : std::nullopt;
  for (const auto& [where, reading] : chosen) {
    const bool is_known = !issue || hours_between(reading->time, *issue) >= 0;
    by_step_[where.first].push_back(
        {where.second, source, reading->value,
         std::isnan(reading->sigma) ? sources_[source].error.sigma(reading->value) : reading->sigma,
         is_known && config.assimilates_snow() && case_.stations[where.second].is_assimilated});
  }
}

const std::vector<SnowObservation>& Observations::at(std::int64_t step) const {
  static const std::vector<SnowObservation> none;
  const auto found = by_step_.find(step);
  return found == by_step_.end() ? none : found->second;
}

std::int64_t Observations::next_after(std::int64_t step) const {
  const auto found = by_step_.upper_bound(step);
  return found == by_step_.end() ? std::numeric_limits<std::int64_t>::max() : found->first;
}

double Observations::swe_per_unit(const SnowObservation& observation) const {
  const ObserveConfig& source = sources_[observation.source];
  if (source.variable == Observed::depth) return case_.parameters.snow_density;  // mm are kg/m^2
  return source.variable == Observed::cover ? source.full_cover_mm : 1;
}

std::vector<double> Observations::predicted(const SnowObservation& observation,
                                            const double* swe) const {
  const double unit = swe_per_unit(observation);
  const double most = sources_[observation.source].variable == Observed::cover ? 1 : HUGE_VAL;
  std::vector<double> values(swe, swe + case_.members());
  for (double& value : values) value = min(most, value / unit);
  return values;
}

}  // namespace skerry::workflows
