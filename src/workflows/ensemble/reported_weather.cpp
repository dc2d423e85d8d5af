#include "io/hydro/gap_filling.hpp"
#include "snow/forcing.hpp"
#include "workflows/ensemble/weather.hpp"

#include <map>

namespace skerry::workflows {
namespace {

using io::hydro::StationDay;
using io::hydro::StationReport;
using snow::Input;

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
    // Each run of a station, and each candidate of a fit, has the same report.
    std::vector<io::hydro::PlacedReport> reports;
    std::map<const StationReport*, std::size_t> places;
    for (const Station& station : stations) {
      if (places.emplace(station.report.get(), reports.size()).second)
        reports.push_back({station.report.get(), station.position.x, station.position.y});
    }
    days_ = io::hydro::filled_weather(reports, first_day_, timeline_[period.last - 1].day,
                                      unknown_from, warnings);
    for (const Station& station : stations) {
      cells_.push_back({days_[places[station.report.get()]].data(), station.precipitation_factor,
                        station.temperature_offset, pressure_at(station.position.elevation)});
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
  std::vector<std::vector<StationDay>> days_;
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<Weather> reported_weather(const std::vector<Station>& stations, double wind,
                                          const Period& period, int unknown_from) {
  return std::make_unique<ReportedWeather>(stations, wind, period, unknown_from);
}

}  // namespace skerry::workflows
