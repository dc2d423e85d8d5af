#include "workflows/ensemble/forcing.hpp"

#include "io/time_text.hpp"
#include "snow/forcing.hpp"
#include "workflows/snow/forcing.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <map>

namespace skerry::workflows {
namespace {

using snow::Input;

/// The period on the deck's own timeline.
Span span_of(const io::ueb::Deck& deck, const Period& period) {
  const snow::detail::Timeline own{deck.start, deck.steps_per_day};
  const Time from = period.timeline[period.first];
  const Span span{own, 0, own.step_from(deck.end), own.step_from(from),
                  own.step_from(from) + period.last - period.first};
  SKERRY_REQUIRE(deck.steps_per_day == period.timeline.steps_per_day,
                 deck.files[0] << ": it has steps of " << own.dt() << " h, but the run has "
                               << period.timeline.dt());
  SKERRY_REQUIRE(span.first >= 0 && span.last <= span.deck_end,
                 deck.files[0] << ": it runs from " << io::format_time(deck.start) << " to "
                               << io::format_time(deck.end) << ", but is needed from "
                               << io::format_time(from) << " to "
                               << io::format_time(period.timeline[period.last]));
  SKERRY_REQUIRE(std::fabs(hours_between(own[span.first], from)) < 2.0 / 3600,
                 deck.files[0] << ": its steps miss " << io::format_time(from));
  return span;
}

/// 0 at 06:00 and 1 at 15:00, with half a cosine each way.
double diurnal_cycle(double hour) {
  const double since_dawn = hour < 6 ? hour + 18 : hour - 6;
  return (1 - std::cos(M_PI * (since_dawn < 9 ? since_dawn / 9 : 1 + (since_dawn - 9) / 15))) / 2;
}

/// Over a step of `dt` hours, so that long steps are not all of the cold hour at which they start.
double mean_diurnal_cycle(double hour, double dt) {
  const int samples = static_cast<int>(std::ceil(dt));
  double sum = 0;
  for (int k = 0; k < samples; ++k)
    sum += diurnal_cycle(std::fmod(hour + (k + 0.5) * dt / samples, 24));
  return sum / samples;
}

constexpr std::array station_inputs = {Input::precipitation,
                                       Input::temperature,
                                       Input::lowest_temperature,
                                       Input::highest_temperature,
                                       Input::wind,
                                       Input::vapour_pressure,
                                       Input::pressure};

}  // namespace

EnsembleForcing grid_forcing(const SnowCase& deck, const io::ueb::Cells& cells,
                             const Period& period) {
  const Span span = span_of(deck.deck(), period);
  const std::int64_t offset = span.first - period.first;
  const auto source = std::make_shared<DeckForcing>(deck, cells, span);
  snow::detail::InputShapes shapes = source->shapes();
  for (auto& shape : shapes) {
    if (shape)
      shape->shift =
          (shape->steps_done(offset) + shape->steps_per_record) % shape->steps_per_record;
  }
  return {shapes, source->warnings(), [=](std::int64_t first, int count, const auto& set) {
            source->read(first + offset, count, set);
          }};
}

EnsembleForcing copied_forcing(const SnowCase& deck, const std::vector<Station>& stations,
                               const Period& period) {
  io::ueb::Cells cells;
  for (const Station& station : stations) cells.push_back(deck.simulated()[station.cell]);
  std::sort(cells.begin(), cells.end());
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  std::vector<std::int64_t> places(stations.size());  // of each station's cell among those
  std::transform(stations.begin(), stations.end(), places.begin(), [&](const Station& station) {
    return std::lower_bound(cells.begin(), cells.end(), deck.simulated()[station.cell]) -
           cells.begin();
  });
  const EnsembleForcing source = grid_forcing(deck, cells, period);
  EnsembleForcing forcing{source.shapes, {}, {}};
  for (auto& shape : forcing.shapes) {
    if (shape) shape->by_cell = true;
  }
  forcing.read = [=](std::int64_t first, int count, const EnsembleForcing::Set& set) {
    // How fast the saturation pressure grows near 0 C. A copy keeps its cell's relative humidity.
    constexpr double saturation_per_kelvin = 0.07;
    std::vector<double> own(stations.size());
    source.read(first, count, [&](Input input, int record, const double* values) {
      const bool is_temperature = input == Input::temperature ||
                                  input == Input::lowest_temperature ||
                                  input == Input::highest_temperature;
      for (std::size_t k = 0; k < own.size(); ++k) {
        own[k] = values[source.shape(input)->by_cell ? places[k] : 0];
        if (input == Input::precipitation) own[k] *= stations[k].precipitation_factor;
        if (is_temperature) own[k] += stations[k].temperature_offset;
        if (input == Input::vapour_pressure)
          own[k] *= std::exp(saturation_per_kelvin * stations[k].temperature_offset);
      }
      set(input, record, own.data());
    });
  };
  return forcing;
}

EnsembleForcing station_forcing(const std::vector<Station>& stations, double wind,
                                const Period& period, int unknown_from) {
  struct Cell {
    std::size_t report;
    double factor, offset, pressure;
  };
  // Each run of a station, and each candidate of a fit, has the same report.
  std::vector<io::hydro::PlacedReport> reports;
  std::map<const io::hydro::StationReport*, std::size_t> places;
  std::vector<Cell> cells;
  for (const Station& station : stations) {
    const auto [place, is_new] = places.emplace(station.report.get(), reports.size());
    if (is_new) reports.push_back({station.report.get(), station.position.x, station.position.y});
    cells.push_back({place->second, station.precipitation_factor, station.temperature_offset,
                     pressure_at(station.position.elevation)});
  }
  EnsembleForcing forcing;
  for (const Input input : station_inputs) forcing.shapes[static_cast<int>(input)] = {true};
  const int first_day = period.timeline[period.first].day;
  auto weather = io::hydro::filled_weather(reports, first_day, period.timeline[period.last - 1].day,
                                           unknown_from, forcing.warnings);
  forcing.read = [=, days = std::move(weather)](std::int64_t first, int count, const auto& set) {
    std::vector<double> values(station_inputs.size() * cells.size());
    const auto column = [&](Input input) {
      const auto place = std::find(station_inputs.begin(), station_inputs.end(), input);
      return &values[(place - station_inputs.begin()) * cells.size()];
    };
    for (int step = 0; step < count; ++step) {
      const Time time = period.timeline[first + step];
      const bool is_new_day = step == 0 || time.day != period.timeline[first + step - 1].day;
      for (std::size_t k = 0; is_new_day && k < cells.size(); ++k) {
        const io::hydro::StationDay& day = days[cells[k].report][time.day - first_day];
        const double precipitation = cells[k].factor * day.precipitation / 1000 / 24;
        const double lowest = day.lowest + cells[k].offset;
        const double highest = day.highest + cells[k].offset;
        const double vapour = snow::detail::tetens_saturation(lowest);
        const std::array own = {precipitation, 0.0,    lowest,           highest,
                                wind,          vapour, cells[k].pressure};
        for (std::size_t i = 0; i < own.size(); ++i) values[i * cells.size() + k] = own[i];
      }
      const double fraction = mean_diurnal_cycle(time.hour, period.timeline.dt());
      const double* lows = column(Input::lowest_temperature);
      const double* highs = column(Input::highest_temperature);
      double* air = column(Input::temperature);
      for (std::size_t k = 0; k < cells.size(); ++k)
        air[k] = lows[k] + fraction * (highs[k] - lows[k]);
      for (const Input input : station_inputs) set(input, step, column(input));
    }
  };
  return forcing;
}

}  // namespace skerry::workflows
