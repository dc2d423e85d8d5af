#pragma once

#include "io/netcdf/writer.hpp"

#include <array>
#include <memory>
#include <optional>
#include <string>

namespace skerry::io {

/// A coordinate reference system, as GDAL understands it. Whatever makes one throws InputError if
/// it does not.
class Crs {
 public:
  /// "EPSG:32756", WKT, or the keywords of ArcInfo's .prj files.
  static Crs parse(const std::string& text);

  /// From the .prj file beside a grid, if there is one.
  static std::optional<Crs> beside(const std::string& grid_path);

  /// From a variable's grid mapping, if it has one.
  static std::optional<Crs> of(const netcdf::Reader& file, const netcdf::Variable& variable);

  std::string name() const;
  std::string wkt() const;
  bool is_in_degrees() const;

  /// A variable that holds it as a CF grid mapping: WKT and, if CF has its projection, parameters.
  /// The system must outlive the Writer's constructor.
  netcdf::Definition grid_mapping(const std::string& variable) const;

  /// Of x and y, if they are lengths.
  double metres_per_unit() const;
  std::string unit_name() const;

  /// Of heights, if it says.
  std::optional<double> metres_per_vertical_unit() const;

  /// The true length on the ground of one unit along x and along y, where the projection is
  /// defined.
  std::optional<std::array<double, 2>> ground_metres_at(double x, double y) const;

  /// Moves points into another system. In degrees, x is the longitude. False if one has no place
  /// there.
  bool transform(const Crs& to, std::vector<double>& x, std::vector<double>& y) const;

  /// Whatever the names and the order of the axes. A datum counts only if both state one.
  bool is_same(const Crs& other) const;

 private:
  Crs();

  /// Without its heights, and spelt as ESRI does, which leaves out what only describes it.
  Crs horizontal() const;
  bool names_datum() const;

  std::shared_ptr<void> system_;
  mutable std::shared_ptr<const netcdf::Reader> as_netcdf_;
  std::optional<double> z_unit_;  ///< of ArcInfo, which GDAL passes over
};

}  // namespace skerry::io
