#include "cli/ensemble/weather.hpp"
#include "core/require.hpp"
#include "io/time_text.hpp"
#include "snow/humidity.hpp"

#include <fmt/format.h>

#include <map>

namespace skerry::cli {
namespace {

using io::hydro::StationDay;
using io::hydro::StationReport;
using snow::Input;

std::string day_text(int day) { return io::format_time({day, 0}).substr(0, 10); }

/// Linear between the nearest days that have temperatures, among those from `first` to `last`.
StationDay interpolated(const StationReport& report, int day, int first, int last) {
  const auto at = [&](int number) -> const StationDay& {
    return report.days[number - report.first_day];
  };
  int before = day;
  int after = day;
  while (before >= first && !at(before).has_temperatures()) --before;
  while (after <= last && !at(after).has_temperatures()) ++after;
  SKERRY_REQUIRE(before >= first || after <= last, report.path << ": it has no temperatures from "
                                                               << day_text(first) << " to "
                                                               << day_text(last));
  if (before < first || after > last) return at(before < first ? after : before);
  const double share = static_cast<double>(day - before) / (after - before);
  StationDay between;
  between.lowest = at(before).lowest + share * (at(after).lowest - at(before).lowest);
  between.highest = at(before).highest + share * (at(after).highest - at(before).highest);
  return between;
}

/// The days from `first` to `last`, without gaps.
std::vector<StationDay> filled(const StationReport& report, int first, int last, int unknown_from,
                               std::vector<std::string>& warnings) {
  SKERRY_REQUIRE(first >= report.first_day && last <= report.last_day(),
                 report.path << ": it runs from " << day_text(report.first_day) << " to "
                             << day_text(report.last_day()) << ", but is needed from "
                             << day_text(first) << " to " << day_text(last));
  std::vector<StationDay> days(&report.days[first - report.first_day],
                               &report.days[last - report.first_day] + 1);
  int cold_gaps = 0;
  int dry_gaps = 0;
  int in_a_row = 0;
  int longest = 0;
  for (int number = first; number <= last; ++number) {
    StationDay& day = days[number - first];
    if (!day.has_precipitation()) {
      day.precipitation = 0;
      ++dry_gaps;
    }
    in_a_row = day.has_temperatures() ? 0 : in_a_row + 1;
    if (in_a_row == 0) continue;
    const StationDay guess = interpolated(
        report, number, report.first_day,
        number < unknown_from ? smaller(unknown_from - 1, report.last_day()) : report.last_day());
    day.lowest = guess.lowest;
    day.highest = guess.highest;
    ++cold_gaps;
    longest = larger(longest, in_a_row);
  }
  SKERRY_REQUIRE(longest < static_cast<int>(days.size()) || longest <= 30,
                 report.path << ": it has no temperatures from " << day_text(first) << " to "
                             << day_text(last));
  if (cold_gaps + dry_gaps > 0) {
    warnings.push_back(fmt::format(
        "{}: from {} to {}, temperatures are missing or impossible on {} day(s), at most {} in a "
        "row, and are interpolated; precipitation is on {}, and is taken as 0",
        report.path, day_text(first), day_text(last), cold_gaps, longest, dry_gaps));
  }
  return days;
}

/// 0 at 06:00 and 1 at 15:00, with half a cosine each way.
double warmth(double hour) {
  const double since_dawn = hour < 6 ? hour + 18 : hour - 6;
  return (1 - std::cos(M_PI * (since_dawn < 9 ? since_dawn / 9 : 1 + (since_dawn - 9) / 15))) / 2;
}

class ReportedWeather : public Weather {
 public:
  ReportedWeather(const std::vector<Station>& stations, double wind, const Period& period,
                  int unknown_from)
      : timeline_(period.timeline), first_day_(period.timeline[period.first].day), wind_(wind) {
    for (const Station& station : stations) {
      std::vector<StationDay>& days = days_[station.report.get()];
      if (days.empty())
        days = filled(*station.report, first_day_, timeline_[period.last - 1].day, unknown_from,
                      warnings);
      cells_.push_back({days.data(), station.precipitation_factor, station.temperature_offset,
                        pressure_at(station.position.elevation)});
    }
    for (const Input input : inputs) shapes[static_cast<int>(input)] = {true};
  }

  void read(std::int64_t first, int count, const Set& set) override {
    const std::size_t cells = cells_.size();
    std::vector<double> values(inputs.size() * cells);
    for (int step = 0; step < count; ++step) {
      const Time time = timeline_[first + step];
      const double share = mean_warmth(time.hour);
      for (std::size_t k = 0; k < cells; ++k) {
        const Cell& cell = cells_[k];
        const StationDay& day = cell.days[time.day - first_day_];
        const double lowest = day.lowest + cell.offset;
        const double highest = day.highest + cell.offset;
        const std::array<double, inputs.size()> own = {cell.factor * day.precipitation / 1000 / 24,
                                                       lowest + share * (highest - lowest),
                                                       lowest,
                                                       highest,
                                                       wind_,
                                                       snow::detail::tetens_saturation(lowest),
                                                       cell.pressure};
        for (std::size_t i = 0; i < inputs.size(); ++i) values[i * cells + k] = own[i];
      }
      for (std::size_t i = 0; i < inputs.size(); ++i) set(inputs[i], step, &values[i * cells]);
    }
  }

 private:
  static constexpr std::array<Input, 7> inputs = {Input::precipitation,
                                                  Input::temperature,
                                                  Input::lowest_temperature,
                                                  Input::highest_temperature,
                                                  Input::wind,
                                                  Input::vapour_pressure,
                                                  Input::pressure};

  struct Cell {
    const StationDay* days;
    double factor, offset, pressure;
  };

  /// Over the step, so that long steps are not all of the cold hour at which they start.
  double mean_warmth(double hour) const {
    const int samples = static_cast<int>(std::ceil(timeline_.dt()));
    double sum = 0;
    for (int k = 0; k < samples; ++k)
      sum += warmth(std::fmod(hour + (k + 0.5) * timeline_.dt() / samples, 24));
    return sum / samples;
  }

  snow::detail::Timeline timeline_;
  int first_day_;
  double wind_;
  std::map<const StationReport*, std::vector<StationDay>> days_;
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<Weather> reported_weather(const std::vector<Station>& stations, double wind,
                                          const Period& period, int unknown_from) {
  return std::make_unique<ReportedWeather>(stations, wind, period, unknown_from);
}

}  // namespace skerry::cli
