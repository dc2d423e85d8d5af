#pragma once

// The files that a flood's case names: rasters. All here throws InputError.

#include "io/raster.hpp"
#include "io/setting.hpp"

#include <skerry/shallow_water/case.hpp>

namespace skerry::workflows {

enum class Quantity { bed, level, velocity, roughness, rate, length, small_length, plain };

/// From a setting that is a number, the name of a raster, or {file, variable, scale, fill}.
struct SurfaceFile {
  std::string place;  ///< of the setting
  std::string path;   ///< empty for a number
  io::Raster raster;  ///< with values in SI units; has a unit if the file or the setting gives one

  shallow_water::Box extent() const {
    return {raster.x.low, raster.x.high, raster.y.low, raster.y.high};
  }

  /// It must cover the domain, with values in `range` wherever they count.
  shallow_water::Surface over(const shallow_water::Box& domain, const io::Range& range) &&;
};

/// The one coordinate system of a case: the stated one, or else that of the first file to have any.
/// Nothing is reprojected.
class CaseCoordinates {
 public:
  CaseCoordinates() = default;
  explicit CaseCoordinates(const io::Setting& domain);

  /// Reads a surface, and checks that its file fits the others and has lengths for x and y.
  SurfaceFile read(const io::Setting& setting, double otherwise, Quantity quantity);

  const std::optional<io::Crs>& crs() const { return crs_; }
  std::string unit() const;  ///< of x and y, as CF spells it

  /// Of x and y. That is the unit's own length unless the projection stretches this domain, as Web
  /// Mercator does.
  std::array<double, 2> metres_per_unit(const shallow_water::Box& domain) const;

 private:
  std::optional<io::Crs> crs_;
  std::optional<double> metres_;  ///< in a unit of x and y
  std::string crs_source_, unit_source_;
  bool is_stated_plane_ = false;
};

}  // namespace skerry::workflows
