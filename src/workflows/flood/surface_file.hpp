#pragma once

#include "io/raster.hpp"
#include "io/setting.hpp"

#include <skerry/shallow_water/case.hpp>

namespace skerry::workflows {

enum class Quantity { bed, level, velocity, roughness };

/// A setting that is a number, the name of a raster, or {file, variable, scale, fill}.
class SurfaceFile {
 public:
  /// Values are converted to SI units. x and y are as in io::read_raster(). Throws InputError.
  SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
              const std::optional<io::Crs>& assumed);

  const std::string& path() const { return path_; }  ///< empty for a number
  std::string place() const { return place_ + ": " + path_; }
  const io::Raster& raster() const { return raster_; }
  shallow_water::Box extent() const {
    return {raster_.x.low, raster_.x.high, raster_.y.low, raster_.y.high};
  }
  double relief() const;

  /// Throws InputError unless it covers the domain, with values in `range` wherever they count.
  shallow_water::Surface over(const shallow_water::Box& domain, const io::Range& range) &&;

 private:
  void drop_undeclared_no_data(bool is_level);

  std::string path_, place_;
  io::Raster raster_;  ///< has a unit if the file or the setting gives one
};

}  // namespace skerry::workflows
