#pragma once

// Outlines and lines that were drawn in a GIS.

#include "io/crs.hpp"

#include <vector>

namespace skerry::io {

using Line = std::vector<std::array<double, 2>>;  ///< x and y, or a longitude and a latitude
using Polygon = std::vector<Line>;  ///< its outline, then its holes; none repeats its first point

template <class Feature>
struct Features {
  std::vector<Feature> all;  ///< in the file's order; the parts of a multi-part feature each count
  std::optional<Crs> crs;    ///< if the file states one; GeoJSON's default does not count

  /// Those that were read: a shapefile has several.
  std::vector<std::string> files;
};

// These read GeoJSON, which may be gzipped, or a shapefile (.shp). A feature without a geometry is
// passed over. They throw InputError, naming the file and the feature, for any other kind of
// geometry, and if there is none.

Features<Polygon> read_polygons(const std::string& path);
Features<Line> read_lines(const std::string& path);

}  // namespace skerry::io
