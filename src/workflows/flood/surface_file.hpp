#pragma once

#include "io/crs.hpp"
#include "io/setting.hpp"
#include "shallow_water/case.hpp"

namespace skerry::workflows {

enum class Quantity { bed, level, velocity, roughness };

/// A setting that is a number, the name of a grid's file, or {file, variable, scale, fill}.
class SurfaceFile {
 public:
  /// Values are converted to SI units. x and y come in the unit of the file's
  /// coordinate system, or else of the `assumed` one, or else in metres. Throws InputError.
  SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
              const std::optional<io::Crs>& assumed);

  const std::string& path() const { return path_; }  ///< empty for a number
  std::string place() const { return place_ + ": " + path_; }
  const mesh::water::Box& extent() const { return extent_; }
  const std::optional<io::Crs>& crs() const { return crs_; }  ///< its own

  /// Of x and y, if the file says.
  std::optional<double> metres_a_unit() const { return metres_; }

  /// Whether the file or the setting says what the values are in.
  bool has_unit() const { return has_unit_; }
  double relief() const;

  /// Throws InputError unless it covers the domain, with values in `range` wherever they count.
  mesh::water::Surface over(const mesh::water::Box& domain, const io::Range& range) &&;

 private:
  void read_netcdf(const io::Setting& name, const std::string& unit,
                   const std::optional<io::Crs>& assumed);
  void drop_undeclared_no_data(bool is_level);
  void read_esri();
  void flip_rows();

  std::string path_, place_;
  mesh::water::Surface surface_;
  mesh::water::Box extent_ = {};
  std::optional<io::Crs> crs_;
  std::optional<double> metres_;
  bool has_unit_ = true;
};

}  // namespace skerry::workflows
