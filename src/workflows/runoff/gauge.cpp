#include "workflows/runoff/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using io::hydro::Reading;

/// What a record's readings are means over.
enum class Sampling { instants, days, months };

/// `readings` are in order.
Sampling sampling_of(const std::vector<Reading>& readings) {
  const auto all = [&](const auto& holds) {
    return std::all_of(readings.begin(), readings.end(), holds);
  };
  if (readings.size() >= 3 &&
      all([](const Reading& one) { return one.time.hour == 0 && date_of(one.time.day).day == 1; }))
    return Sampling::months;
  if (all([](const Reading& one) { return one.time.hour == 0; })) return Sampling::days;
  // One a day, at an hour that only summer time moves.
  const auto is_usual = [&](const Reading& one) {
    const double shift = std::fabs(std::remainder(one.time.hour - readings[0].time.hour, 24));
    return shift < 1e-6 || std::fabs(shift - 1) < 1e-6;
  };
  const auto are_close = [](const Reading& a, const Reading& b) {
    return hours_between(a.time, b.time) < 22;
  };
  const bool is_daily =
      readings.size() > 1 && all(is_usual) &&
      std::adjacent_find(readings.begin(), readings.end(), are_close) == readings.end();
  return is_daily ? Sampling::days : Sampling::instants;
}

/// A day starts at its stamp, such as 09:00 or a midnight in another zone. A stamp at noon, in the
/// afternoon or at 23:59 stands for its date.
std::pair<Time, Time> span_of(Time stamp, Sampling sampling) {
  if (sampling == Sampling::instants) return {stamp, stamp};
  if (sampling == Sampling::months) {
    const int later = stamp.day + 31;
    return {stamp, {later + 1 - date_of(later).day, 0}};
  }
  const double hour = (stamp.hour >= 12 && stamp.hour < 21) || stamp.hour > 23.5 ? 0 : stamp.hour;
  return {{stamp.day, hour}, {stamp.day + 1, hour}};
}

/// `readings` are in order. A logger may read more often in a flood, so an instant counts for the
/// time until the next; the last one also for that before the first.
double mean_of(const std::vector<Reading>& readings, double hours, Sampling sampling) {
  double sum = 0;
  double weights = 0;
  for (std::size_t k = 0, next = 0; k < readings.size(); ++k) {
    while (next < readings.size() && hours_between(readings[k].time, readings[next].time) <= 0)
      ++next;
    if (std::isnan(readings[k].value)) continue;
    const double weight = sampling != Sampling::instants ? 1
                          : next < readings.size()
                              ? hours_between(readings[k].time, readings[next].time) / hours
                              : 1 - hours_between(readings[0].time, readings[k].time) / hours;
    sum += weight * readings[k].value;
    weights += weight;
  }
  return weights > 0 ? sum / weights : NAN;
}

}  // namespace

Gauge::Gauge(const std::string& path, const Intervals& intervals, double area_km2,
             Warnings& warnings) {
  constexpr double most = 5e5;  // [m^3/s]; above any river's flood
  std::vector<Reading> readings = io::hydro::read_discharge(path, intervals.clock, area_km2);
  std::stable_sort(readings.begin(), readings.end(), [](const Reading& a, const Reading& b) {
    return hours_between(a.time, b.time) > 0;
  });
  const Sampling sampling = sampling_of(readings);
  const double longest_hours = std::array{0, 24, 31 * 24}[static_cast<int>(sampling)];
  longest_ = max<std::int64_t>(
      1, static_cast<std::int64_t>(std::ceil(longest_hours / intervals.hours - 1e-9)));
  const auto place = [&](Time time) {
    return hours_between(intervals.start, time) / intervals.hours;
  };
  const auto whole = [](double x) { return static_cast<std::int64_t>(std::floor(x + 1e-9)); };

  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Reading>> by_span;
  std::vector<Reading> unusable;
  for (Reading& reading : readings) {
    // The intervals that it covers for the most part, or else the one that holds its middle.
    const auto [from, to] = span_of(reading.time, sampling);
    std::int64_t first = whole(place(from) + 0.5);
    std::int64_t last = whole(place(to) + 0.5) - 1;
    if (last <= first) first = last = whole((place(from) + place(to)) / 2);
    if (last < 0 || first >= intervals.count) continue;
    if (reading.value < 0 || reading.value > most) {
      unusable.push_back(reading);
      reading.value = NAN;
    }
    by_span[{first, last}].push_back(reading);
  }
  for (const auto& [span, own] : by_span) {
    const double mean = mean_of(own, intervals.hours, sampling);
    if (!std::isnan(mean)) by_last_[span.second] = {span.first, mean};
  }
  if (!unusable.empty()) {
    warnings.push_back(fmt::format(
        "{}, line {}: a discharge of {:g} m3/s is impossible; {} such value(s) are not used", path,
        unusable[0].line, unusable[0].value, unusable.size()));
  }
  if (by_last_.empty()) warnings.push_back(path + ": it has no discharge within the run");
}

double Gauge::operator[](std::int64_t interval) const {
  const auto found = by_last_.lower_bound(interval);
  return found == by_last_.end() || found->second.first > interval ? NAN : found->second.value;
}

std::optional<Gauge::Mean> Gauge::ending_with(std::int64_t interval) const {
  const auto found = by_last_.find(interval);
  return found == by_last_.end() ? std::nullopt : std::optional(found->second);
}

GaugePairing::GaugePairing(const Gauge& gauge, int particles)
    : gauge_(gauge), particles_(particles), recent_(gauge.longest() * particles, -1) {}

std::optional<GaugePairing::Pair> GaugePairing::add(std::int64_t interval,
                                                    const std::vector<double>& discharge) {
  const auto row = [&](std::int64_t k) { return &recent_[k % gauge_.longest() * particles_]; };
  std::copy(discharge.begin(), discharge.end(), row(interval));
  const auto observed = gauge_.ending_with(interval);
  if (!observed || observed->first < 0 || *row(observed->first) == -1) return std::nullopt;
  Pair pair{*observed, std::vector<double>(particles_)};
  const auto count = static_cast<double>(interval + 1 - observed->first);
  for (std::int64_t k = observed->first; k <= interval; ++k) {
    for (int j = 0; j < particles_; ++j) pair.simulated[j] += row(k)[j] / count;
  }
  return pair;
}

ensemble::Table GaugePairing::state() {
  return {"recent_discharge", "m3 s-1", gauge_.longest(), [this] { return recent_; },
          [this](const double* values) { std::copy_n(values, recent_.size(), recent_.begin()); }};
}

}  // namespace skerry::workflows
