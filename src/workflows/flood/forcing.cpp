// The parts of a case that bring water in, take it out or hold it back.

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "workflows/flood/config.hpp"
#include "workflows/neighbours/files.hpp"

#include <skerry/core/communicator.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <regex>

namespace skerry::workflows {
namespace {

using io::Range, io::Setting, shallow_water::BoundaryKind;
namespace water = shallow_water;

constexpr double mm_an_hour = 1e-3 / 3600;  // [m/s]
constexpr Range rates{0, 1e4};              // [mm/h]
constexpr Range crests{-water::Case::highest, water::Case::highest};

water::Surface times_factor(water::Surface surface, double factor) {
  for (double& value : surface.values) value *= factor;
  return surface;
}

BoundaryKind plain_kind(const Setting& name) {
  constexpr std::array kinds = {BoundaryKind::wall, BoundaryKind::open, BoundaryKind::outfall};
  return kinds[name.choice({"wall", "open", "outfall"})];
}

/// A section has one key that says what the boundary is, and may have `other_keys`.
water::Boundary boundary_of(const Setting& setting, std::vector<std::string> other_keys,
                            TimeTables& tables) {
  if (!setting) return {};
  if (!setting.is_section()) return {plain_kind(setting)};
  const std::array<std::string, 5> keys = {"level", "wave", "discharge", "slope", "kind"};
  other_keys.insert(other_keys.end(), keys.begin(), keys.end());
  setting.with_keys(other_keys);
  const auto is_given = [&](const std::string& key) { return static_cast<bool>(setting[key]); };
  if (std::count_if(keys.begin(), keys.end(), is_given) != 1)
    setting.fail("needs just one of level, wave, discharge, slope and kind");
  if (const Setting level = setting["level"])
    return {BoundaryKind::level, tables.forcing(level, Measure::level)};
  if (const Setting wave = setting["wave"])
    return {BoundaryKind::wave, tables.forcing(wave, Measure::level)};
  if (const Setting discharge = setting["discharge"])
    return {BoundaryKind::discharge, tables.forcing(discharge, Measure::discharge)};
  if (const Setting slope = setting["slope"])
    return {BoundaryKind::normal_depth, {}, slope.number(Range::above(0, 1))};
  return {plain_kind(setting["kind"])};
}

water::Stretch stretch_of(const Setting& section, const ShapeReader& places, TimeTables& tables) {
  const int side = section["side"].choice({side_names.begin(), side_names.end()});
  const bool runs_along_y = side < 2;
  const std::string axis = runs_along_y ? "y" : "x";
  water::Boundary boundary = boundary_of(section, {"side", axis}, tables);
  span_of(section[axis]);
  const water::Box box =
      places.shape(section, {"side", "level", "wave", "discharge", "slope", "kind"}).box;
  return {side, runs_along_y ? box.south : box.west, runs_along_y ? box.north : box.east,
          std::move(boundary)};
}

water::Culvert culvert_of(const Setting& section, const ShapeReader& places) {
  section.with_keys({"from", "to", "diameter", "width", "height", "invert", "coefficient"});
  const bool is_pipe = static_cast<bool>(section["diameter"]);
  if (is_pipe == (section["width"] || section["height"]))
    section.fail("needs either a diameter, or a width and a height");
  const Range sizes = Range::above(0, 100);  // [m]; a size in millimetres is more
  water::Culvert culvert{places.point(section["from"]), places.point(section["to"]),
                         section[is_pipe ? "diameter" : "width"].number(sizes),
                         is_pipe ? 0 : section["height"].number(sizes)};
  if (section["invert"]) culvert.invert = section["invert"].number(crests);
  culvert.coefficient = section["coefficient"].number_or(culvert.coefficient, Range::above(0, 1));
  return culvert;
}

/// By what the file holds, since both tables and ESRI grids are often named .txt.
bool names_table(const Setting& setting) {
  if (!setting.is_text() && !setting.is_section()) return false;
  const std::string path = (setting.is_text() ? setting : setting["file"]).path();
  const std::string start =
      named_at(setting.place(), [&] { return io::InputFile(path).read_text(0, 64); });
  std::string letters;  // without a byte order mark, blanks, or the zeros of UTF-16
  std::copy_if(start.begin(), start.end(), std::back_inserter(letters),
               [](char c) { return c > ' ' && c < 127; });
  return !std::regex_search(upper_case(letters),
                            std::regex("^(CDF|HDF|II[*+]|MM[*+]|NCOLS|NROWS|[XY]LLC|CELLSIZE)"));
}

}  // namespace

void FloodConfig::read_forcing(const Setting& file, const ShapeReader& places, GroundReader& ground,
                               TimeTables& tables) {
  const Setting sides = file["boundary"].with_keys({"left", "right", "bottom", "top", "stretch"});
  for (int side = 0; side < 4; ++side)
    setup.boundaries[side] = boundary_of(sides[side_names[side]], {}, tables);
  for (const Setting& stretch : sides["stretch"].items())
    setup.stretches.push_back(stretch_of(stretch, places, tables));
  for (const Setting& inflow : file["inflow"].items()) {
    water::Shape shape = places.shape(inflow, {"discharge"});
    if (!inflow["x"] && !inflow["y"] && !inflow["centre"] && !inflow["polygon"])
      inflow.fail("needs a shape: x and y, or centre and radius, or polygon");
    setup.inflows.push_back(
        {std::move(shape), tables.forcing(inflow["discharge"], Measure::discharge)});
  }
  if (file["rain"]) read_rain(file["rain"].with_keys({"rate_mm_h"})["rate_mm_h"], ground, tables);
  if (file["infiltration"]) read_infiltration(file["infiltration"], ground);
  for (const Setting& section : file["weir"].items()) {
    section.with_keys({"line", "crest", "coefficient"});
    for (water::Line& line : places.lines(section["line"])) {
      water::Weir weir{std::move(line), section["crest"].number(crests)};
      weir.coefficient = section["coefficient"].number_or(weir.coefficient, Range::above(0, 10));
      setup.weirs.push_back(std::move(weir));
    }
  }
  for (const Setting& culvert : file["culvert"].items())
    setup.culverts.push_back(culvert_of(culvert, places));
}

void FloodConfig::read_rain(const Setting& rate, GroundReader& ground, TimeTables& tables) {
  water::Rain& rain = setup.rain;
  if (!rate) rate.fail("is missing; it must be a number, a table or a grid");
  if (names_table(rate)) {
    const water::Series series = tables.forcing(rate, Measure::rain);
    rain = {series.times, {series.values.begin(), series.values.end()}};
  } else {
    SurfaceFrames frames = ground.frames(rate, rates, Quantity::rate);
    rain = {std::move(frames.times), std::move(frames.surfaces)};
    if (frames.end) {
      rain.times.push_back(*frames.end);
      rain.rates.emplace_back(0);
    }
    const double first = rain.times[0];
    const double shift =
        frames.origin ? tables.seconds_at(*frames.origin + first, rate.place()) - first : 0;
    for (double& time : rain.times) time += shift;
    if (frames.origin && (rain.times[0] > end || (rain.times.size() > 1 && rain.times.back() < 0)))
      rate.fail(
          fmt::format("has times from {:g} to {:g} s after the start, which lie outside the run",
                      rain.times[0], rain.times.back()));
  }
  const std::size_t count = rain.times.size();
  const std::vector<double>& last = rain.rates.back().values;
  if (count > 1 && end > 2 * rain.times.back() - rain.times[count - 2] &&
      *std::max_element(last.begin(), last.end()) > 0)
    warnings.push_back(
        fmt::format("{} ends with rain at t = {:g} s, which holds until the run's end",
                    rate.place(), rain.times.back()));
  const auto past =
      std::upper_bound(rain.times.begin() + 1, rain.times.end(), 0.0) - rain.times.begin() - 1;
  rain.times.erase(rain.times.begin(), rain.times.begin() + past);
  rain.rates.erase(rain.rates.begin(), rain.rates.begin() + past);
  for (water::Surface& own : rain.rates) own = times_factor(std::move(own), mm_an_hour);
}

void FloodConfig::read_infiltration(const Setting& section, GroundReader& ground) {
  section.with_keys({"initial_mm", "rate_mm_h", "conductivity_mm_h", "suction_m", "deficit"});
  const bool is_plain = section["initial_mm"] || section["rate_mm_h"];
  const auto soil_keys = {"conductivity_mm_h", "suction_m", "deficit"};
  if (std::any_of(soil_keys.begin(), soil_keys.end(),
                  [&](const char* key) { return static_cast<bool>(section[key]) == is_plain; }))
    section.fail(
        "needs either initial_mm or rate_mm_h, or else all of conductivity_mm_h, suction_m and "
        "deficit");
  const Setting rate = section[is_plain ? "rate_mm_h" : "conductivity_mm_h"];
  setup.infiltration = {
      is_plain ? water::InfiltrationKind::initial_and_continuing
               : water::InfiltrationKind::green_ampt,
      times_factor(ground.surface(rate, 0, rates, Quantity::rate), mm_an_hour),
      times_factor(ground.surface(section["initial_mm"], 0, {0, 1e4}, Quantity::small_length),
                   1e-3),
      ground.surface(section["suction_m"], 0, {0, 10}, Quantity::length),
      ground.surface(section["deficit"], 0, {0, 1}, Quantity::plain)};
}

}  // namespace skerry::workflows
