#include "workflows/flood/shapes.hpp"

#include <skerry/core/communicator.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace skerry::workflows {
namespace {

using io::Setting;
using shallow_water::Box, shallow_water::Line, shallow_water::Point, shallow_water::Polygon,
    shallow_water::Shape;

Point pair_of(const Setting& setting) {
  const std::vector<Setting> both = setting.items(2, "[x, y]");
  return {both[0].number({-1e15, 1e15}), both[1].number({-1e15, 1e15})};
}

/// Without points that repeat the one before.
Line listed_points(const Setting& setting) {
  Line points;
  for (const Setting& item : setting.items()) points.push_back(pair_of(item));
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

Box box_around(const Line& points) { return Shape::of({{points}}).box; }

/// Also if either has no area.
bool touch(const Box& a, const Box& b) {
  return a.east >= b.west && a.west <= b.east && a.north >= b.south && a.south <= b.north;
}

}  // namespace

Shape circle_on_sphere(const Point& centre, double angle) {
  constexpr double degree = M_PI / 180;
  const double lat = centre[1] * degree;
  Line corners;
  for (int k = 0; k < 360; ++k) {
    const double sine =
        std::sin(lat) * std::cos(angle) + std::cos(lat) * std::sin(angle) * std::cos(k * degree);
    const double east = std::atan2(std::sin(k * degree) * std::sin(angle) * std::cos(lat),
                                   std::cos(angle) - std::sin(lat) * sine);
    corners.push_back({centre[0] + east / degree, std::asin(sine) / degree});
  }
  return Shape::of({Polygon{corners}});
}

std::pair<double, double> span_of(const Setting& setting) {
  const std::vector<Setting> ends = setting.items(2, "[low, high]");
  const std::pair span{ends[0].number(), ends[1].number()};
  if (span.first >= span.second) setting.fail("must rise from its first number to its second");
  return span;
}

Box box_of(const Setting& section, Box whole) {
  if (section["x"]) std::tie(whole.west, whole.east) = span_of(section["x"]);
  if (section["y"]) std::tie(whole.south, whole.north) = span_of(section["y"]);
  return whole;
}

Shape ShapeReader::shape(const Setting& section, std::vector<std::string> other_keys) const {
  const bool is_round = section["centre"] || section["radius"];
  const bool is_box = section["x"] || section["y"];
  other_keys.insert(other_keys.begin(), {"x", "y", "centre", "radius", "polygon"});
  section.with_keys(other_keys);
  if (section["polygon"] ? is_round || is_box : is_round && is_box)
    section.fail("has two shapes; give x and y, or centre and radius, or polygon");
  if (section["polygon"]) return polygons(section["polygon"]);
  Shape found = is_round ? circle(section) : Shape{box_of(section, setup_.extent)};
  if (is_box) {
    const double shift = turns_to_domain(found.box.x());
    found.box.west += shift;
    found.box.east += shift;
  }
  if (const Box& domain = setup_.extent; found.box.fraction_of(domain) == 0)
    section.fail(fmt::format(
        "lies outside the domain, which has x from {:.9g} to {:.9g} and y from {:.9g} to {:.9g}",
        domain.west, domain.east, domain.south, domain.north));
  require_one_turn(found.box, section);
  return found;
}

Shape ShapeReader::circle(const Setting& section) const {
  Point centre = pair_of(section["centre"]);
  const double radius = section["radius"].number(io::Range::above(0));
  if (!setup_.is_on_sphere) return Shape::circle(centre, radius);
  centre[0] += turns_to_domain(centre[0]);
  const double angle = radius / setup_.earth_radius;
  if (std::fabs(centre[1]) + angle * 180 / M_PI >= 90) section.fail("reaches a pole");
  return circle_on_sphere(centre, angle);
}

void ShapeReader::require_one_turn(const Box& box, const Setting& setting) const {
  const Box& domain = setup_.extent;
  if (setup_.is_on_sphere && box.east - box.west < 360 &&
      (box.east - 360 > domain.west || box.west + 360 < domain.east))
    setting.fail("crosses the domain's edge in longitude; give it as two parts");
}

void ShapeReader::turn_to_domain(Line& line, const Setting& setting) const {
  if (!setup_.is_on_sphere) return;
  const auto is_within = [&](const Point& corner) {
    return setup_.extent.contains(corner[0], setup_.extent.y());
  };
  const Line given = line;
  double turned = 0;
  for (std::size_t k = 1; k < line.size(); ++k) {
    const double jump = given[k][0] - given[k - 1][0];
    if (std::fabs(jump) > 180 && std::fabs(jump) < 360 &&
        !(is_within(given[k]) && is_within(given[k - 1])))
      turned -= 360 * std::round(jump / 360);
    line[k][0] += turned;
  }
  const double shift = turns_to_domain(box_around(line).x());
  for (Point& corner : line) corner[0] += shift;
  require_one_turn(box_around(line), setting);
}

Shape ShapeReader::polygons(const Setting& setting) const {
  std::vector<Polygon> all;
  if (setting.is_text()) {
    all = read(setting, io::read_polygons);
  } else {
    Line& corners = all.emplace_back().emplace_back(listed_points(setting));
    if (!corners.empty() && corners.front() == corners.back()) corners.pop_back();
    if (corners.size() < 3) setting.fail("needs at least 3 corners, or the name of a file");
  }
  for (Polygon& polygon : all) {
    for (Line& ring : polygon) turn_to_domain(ring, setting);
  }
  Shape found = Shape::of(std::move(all));
  require_in_domain(found.box, setting);
  return found;
}

std::vector<Line> ShapeReader::lines(const Setting& setting) const {
  std::vector<Line> all =
      setting.is_text() ? read(setting, io::read_lines) : std::vector<Line>{listed_points(setting)};
  for (Line& line : all) {
    line.erase(std::unique(line.begin(), line.end()), line.end());
    if (line.size() < 2) setting.fail("needs at least 2 different points [x, y]");
    turn_to_domain(line, setting);
  }
  // A file may reach beyond the domain.
  const auto misses = [&](const Line& line) { return !touch(box_around(line), setup_.extent); };
  if (!all.empty() && std::all_of(all.begin(), all.end(), misses))
    require_in_domain(box_around(all[0]), setting);
  all.erase(std::remove_if(all.begin(), all.end(), misses), all.end());
  return all;
}

Point ShapeReader::point(const Setting& setting) const {
  const std::vector<Setting> both = setting.items(2, "[x, y]");
  return point(both[0], both[1]);
}

Point ShapeReader::point(const Setting& x, const Setting& y) const {
  const Box& domain = setup_.extent;
  const double turned = x.number() + turns_to_domain(x.number());
  return {domain.contains(turned, domain.y()) ? turned : x.number({domain.west, domain.east}),
          y.number({domain.south, domain.north})};
}

template <class Feature>
std::vector<Feature> ShapeReader::read(const Setting& setting,
                                       io::Features<Feature> (*reader)(const std::string&)) const {
  const std::string path = setting.path();
  io::Features<Feature> file = named_at(setting.place(), [&] { return reader(path); });
  inputs_.insert(inputs_.end(), file.files.begin(), file.files.end());
  if (file.crs &&
      (crs_ ? !crs_->is_same(*file.crs) : file.crs->is_in_degrees() != setup_.is_on_sphere)) {
    const std::string own = crs_ ? crs_->name() : setup_.is_on_sphere ? "degrees" : "lengths";
    throw InputError(
        fmt::format("{}: {} is in {}, but the domain in {}; reproject it with ogr2ogr -t_srs",
                    setting.place(), path, file.crs->name(), own));
  }
  return std::move(file.all);
}

double ShapeReader::turns_to_domain(double x) const {
  const bool stays = !setup_.is_on_sphere || setup_.extent.contains(x, setup_.extent.y());
  return stays ? 0 : 360 * std::round((setup_.extent.x() - x) / 360);
}

void ShapeReader::require_in_domain(const Box& box, const Setting& setting) const {
  const Box& domain = setup_.extent;
  if (touch(box, domain)) return;
  const bool seems_in_degrees = setting.is_text() && !setup_.is_on_sphere &&
                                Box{-180, 360, -90, 90}.contains(box.x(), box.y());
  setting.fail(fmt::format(
      "lies outside the domain: it spans x from {:.9g} to {:.9g} and y from {:.9g} to {:.9g}{}",
      box.west, box.east, box.south, box.north,
      seems_in_degrees ? "; if those are degrees, reproject it with ogr2ogr -t_srs" : ""));
}

}  // namespace skerry::workflows
