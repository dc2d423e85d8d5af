#include "io/time_text.hpp"
#include "workflows/ensemble/weather.hpp"
#include "workflows/snow/forcing.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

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

class DeckWeather : public Weather {
 public:
  DeckWeather(const SnowCase& deck, const io::ueb::Cells& cells, const Period& period)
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

class CopiedWeather : public Weather {
 public:
  CopiedWeather(const SnowCase& deck, const std::vector<Station>& stations, const Period& period)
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
  DeckWeather source_;
  std::vector<Copy> copies_;
};

}  // namespace

std::unique_ptr<Weather> deck_weather(const SnowCase& deck, const io::ueb::Cells& cells,
                                      const Period& period) {
  return std::make_unique<DeckWeather>(deck, cells, period);
}

std::unique_ptr<Weather> copied_weather(const SnowCase& deck, const std::vector<Station>& stations,
                                        const Period& period) {
  return std::make_unique<CopiedWeather>(deck, stations, period);
}

}  // namespace skerry::workflows
