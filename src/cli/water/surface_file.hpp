#pragma once

#include "io/setting.hpp"
#include "mesh/water/case.hpp"

namespace skerry::cli {

/// A setting that is a number, the name of a grid's file, or {file, variable, scale, fill}.
class SurfaceFile {
 public:
  /// NetCDF values are converted to `unit`, unless it is empty. Throws InputError.
  SurfaceFile(const io::Setting& setting, double otherwise, const std::string& unit);

  const std::string& path() const { return path_; }  ///< empty for a number
  const mesh::water::Box& extent() const { return extent_; }

  /// Throws InputError unless it covers the domain, with values in `range` wherever they count.
  mesh::water::Surface over(const mesh::water::Box& domain, const io::Range& range) &&;

 private:
  void read_netcdf(const io::Setting& name, const std::string& unit);
  void read_esri();
  void flip_rows();

  std::string path_, place_;
  mesh::water::Surface surface_;
  mesh::water::Box extent_ = {};
};

}  // namespace skerry::cli
