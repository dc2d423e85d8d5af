#include "workflows/ensemble/forcing.hpp"

#include "io/hydro/station_report.hpp"
#include "io/time_text.hpp"
#include "snow/forcing.hpp"
#include "workflows/snow/forcing.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <map>

namespace skerry::workflows {
namespace {

using snow::Input;

/// How fast the saturation pressure grows near 0 C [1/K]. A copy keeps its cell's relative
/// humidity.
constexpr double saturation_per_kelvin = 0.07;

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

class GridForcing : public EnsembleForcing {
 public:
  GridForcing(const SnowCase& deck, const io::ueb::Cells& cells, const Period& period)
      : offset_(span_of(deck.deck(), period).first - period.first),
        forcing_(deck, cells, span_of(deck.deck(), period)) {
    shapes = forcing_.shapes();
    for (auto& shape : shapes) {
      if (shape)
        shape->shift =
            (shape->steps_done(offset_) + shape->steps_per_record) % shape->steps_per_record;
    }
    warnings = forcing_.warnings();
  }

  void read(std::int64_t first, int count, const Set& set) override {
    forcing_.read(first + offset_, count, set);
  }

 private:
  std::int64_t offset_;
  DeckForcing forcing_;
};

io::ueb::Cells cells_of(const SnowCase& deck, const std::vector<Station>& stations) {
  io::ueb::Cells cells;
  for (const Station& station : stations) cells.push_back(deck.simulated()[station.cell]);
  std::sort(cells.begin(), cells.end());
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return cells;
}

class CopiedForcing : public EnsembleForcing {
 public:
  CopiedForcing(const SnowCase& deck, const std::vector<Station>& stations, const Period& period)
      : cells_(cells_of(deck, stations)), source_(deck, cells_, period) {
    for (const Station& station : stations) {
      const auto found =
          std::lower_bound(cells_.begin(), cells_.end(), deck.simulated()[station.cell]);
      copies_.push_back(
          {found - cells_.begin(), station.precipitation_factor, station.temperature_offset});
    }
    shapes = source_.shapes;
    for (auto& shape : shapes) {
      if (shape) shape->by_cell = true;
    }
  }

  void read(std::int64_t first, int count, const Set& set) override {
    std::vector<double> own(copies_.size());
    source_.read(first, count, [&](Input input, int record, const double* values) {
      const bool by_cell = source_.shapes[static_cast<int>(input)]->by_cell;
      const bool is_temperature = input == Input::temperature ||
                                  input == Input::lowest_temperature ||
                                  input == Input::highest_temperature;
      for (std::size_t k = 0; k < own.size(); ++k) {
        own[k] = values[by_cell ? copies_[k].cell : 0];
        if (input == Input::precipitation) own[k] *= copies_[k].factor;
        if (is_temperature) own[k] += copies_[k].offset;
        if (input == Input::vapour_pressure)
          own[k] *= std::exp(saturation_per_kelvin * copies_[k].offset);
      }
      set(input, record, own.data());
    });
  }

 private:
  struct Copy {
    std::int64_t cell;
    double factor, offset;
  };

  io::ueb::Cells cells_;
  GridForcing source_;
  std::vector<Copy> copies_;
};

using io::hydro::StationDay;
using io::hydro::StationReport;

/// 0 at 06:00 and 1 at 15:00, with half a cosine each way.
double diurnal_cycle(double hour) {
  const double since_dawn = hour < 6 ? hour + 18 : hour - 6;
  return (1 - std::cos(M_PI * (since_dawn < 9 ? since_dawn / 9 : 1 + (since_dawn - 9) / 15))) / 2;
}

class StationForcing : public EnsembleForcing {
 public:
  StationForcing(const std::vector<Station>& stations, double wind, const Period& period,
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
      const double fraction = mean_diurnal_cycle(time.hour);
      for (std::size_t k = 0; k < cells; ++k) {
        const Cell& cell = cells_[k];
        const StationDay& day = cell.days[time.day - first_day_];
        const double lowest = day.lowest + cell.offset;
        const double highest = day.highest + cell.offset;
        const std::array<double, inputs.size()> own = {cell.factor * day.precipitation / 1000 / 24,
                                                       lowest + fraction * (highest - lowest),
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
  double mean_diurnal_cycle(double hour) const {
    const int samples = static_cast<int>(std::ceil(timeline_.dt()));
    double sum = 0;
    for (int k = 0; k < samples; ++k)
      sum += diurnal_cycle(std::fmod(hour + (k + 0.5) * timeline_.dt() / samples, 24));
    return sum / samples;
  }

  snow::detail::Timeline timeline_;
  int first_day_;
  double wind_;
  std::vector<std::vector<StationDay>> days_;
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<EnsembleForcing> grid_forcing(const SnowCase& deck, const io::ueb::Cells& cells,
                                              const Period& period) {
  return std::make_unique<GridForcing>(deck, cells, period);
}

std::unique_ptr<EnsembleForcing> copied_forcing(const SnowCase& deck,
                                                const std::vector<Station>& stations,
                                                const Period& period) {
  return std::make_unique<CopiedForcing>(deck, stations, period);
}

std::unique_ptr<EnsembleForcing> station_forcing(const std::vector<Station>& stations, double wind,
                                                 const Period& period, int unknown_from) {
  return std::make_unique<StationForcing>(stations, wind, period, unknown_from);
}

}  // namespace skerry::workflows
