#pragma once

// Places as a case file gives them. All here throws InputError, naming the setting.

#include "io/polygons.hpp"
#include "io/setting.hpp"

#include <skerry/shallow_water/case.hpp>

namespace skerry::workflows {

/// From [low, high].
std::pair<double, double> span_of(const io::Setting& setting);

/// From a section's `x` and `y`. An axis that it leaves out spans `whole`.
shallow_water::Box box_of(const io::Setting& section, shallow_water::Box whole);

/// A polygon with a corner for each degree of bearing, `angle` radians from the centre.
shallow_water::Shape circle_on_sphere(const shallow_water::Point& centre, double angle);

/// Reads places in a case whose extent and coordinates are known. On the sphere, longitudes are
/// taken to the domain's own turn, and a radius is in metres.
class ShapeReader {
 public:
  /// All must outlive the reader, which adds the files that it reads to `inputs`.
  ShapeReader(const shallow_water::Case& setup, const std::optional<io::Crs>& crs,
              std::vector<std::string>& inputs)
      : setup_(setup), crs_(crs), inputs_(inputs) {}

  /// From `x` and `y`, `centre` and `radius`, or `polygon`; with none, the whole domain. The
  /// section may have `other_keys` too, and no more. Some of the shape must lie in the domain.
  shallow_water::Shape shape(const io::Setting& section, std::vector<std::string> other_keys) const;

  /// From a list of [x, y], or a file of one line or more. Each must reach the domain.
  std::vector<shallow_water::Line> lines(const io::Setting& setting) const;

  /// From [x, y], or from a setting for each. It must lie in the domain.
  shallow_water::Point point(const io::Setting& setting) const;
  shallow_water::Point point(const io::Setting& x, const io::Setting& y) const;

 private:
  /// On the sphere, takes a line the short way over the date line, and into the domain's
  /// longitudes.
  void turn_to_domain(shallow_water::Line& line, const io::Setting& setting) const;
  void require_one_turn(const shallow_water::Box& box, const io::Setting& setting) const;

  template <class Feature>
  std::vector<Feature> read(const io::Setting& setting,
                            io::Features<Feature> (*reader)(const std::string&)) const;
  shallow_water::Shape circle(const io::Setting& section) const;
  shallow_water::Shape polygons(const io::Setting& setting) const;
  double turns_to_domain(double x) const;
  void require_in_domain(const shallow_water::Box& box, const io::Setting& setting) const;

  const shallow_water::Case& setup_;
  const std::optional<io::Crs>& crs_;
  std::vector<std::string>& inputs_;
};

}  // namespace skerry::workflows
