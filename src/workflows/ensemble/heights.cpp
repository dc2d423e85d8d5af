#include "workflows/ensemble/heights.hpp"

#include "workflows/ensemble/weather.hpp"

#include <skerry/core/require.hpp>

namespace skerry::workflows {

CellHeights::CellHeights(const SnowCase& deck) : values(deck.simulated().size()) {
  const io::netcdf::Reader& file = deck.watershed().file();
  if (file.find("elevation")) {
    io::ueb::GridVariable map(file, "elevation", deck.watershed());
    map.convert_to("m");
    map.read(deck.simulated(), 0, 1, values.data());
    for (std::size_t k = 0; k < values.size(); ++k) {
      SKERRY_REQUIRE(std::isfinite(values[k]),
                     file.path() << ", " << deck.watershed().describe(deck.simulated()[k])
                                 << ": elevation is missing");
    }
    return;
  }
  using snow::Input;
  const auto weather =
      deck_weather(deck, deck.simulated(), {{deck.deck().start, deck.deck().steps_per_day}, 0, 1});
  const auto varies = [&](Input input) {
    const auto& shape = weather->shapes[static_cast<int>(input)];
    return shape && shape->by_cell;
  };
  weather->read(0, 1, [&](Input input, int, const double* pressures) {
    if (input != Input::pressure) return;
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = elevation_at(pressures[varies(input) ? k : 0]);
  });
  is_from_pressure = true;
  is_of_weather =
      varies(Input::pressure) || !(varies(Input::temperature) || varies(Input::lowest_temperature));
}

std::optional<double> CellHeights::above(std::int64_t cell, double elevation) const {
  constexpr double doubt = 200;  // [m]; of a height from one pressure, as the weather changes
  const double difference = elevation - values[cell];
  if (!is_from_pressure) return difference;
  if (std::fabs(difference) < doubt) return 0;
  const bool may_be_reduced_to_sea_level = values[cell] < doubt;
  if (!is_of_weather || may_be_reduced_to_sea_level) return std::nullopt;
  return difference;
}

}  // namespace skerry::workflows
