#pragma once

// Maps of SWE, depth or cover in a NetCDF file (time, y, x), as a deck's cells see them.

#include "workflows/ensemble/config.hpp"
#include "workflows/snow/case.hpp"

namespace skerry::workflows {

/// Only one map is held at a time. All of it throws InputError.
class SnowMaps {
 public:
  /// Whether the file of an [[observe]] is NetCDF.
  static bool are_in(const ObserveConfig& observe);

  /// `deck` must outlive the maps.
  SnowMaps(const ObserveConfig& observe, const SnowCase& deck, double utc_offset);

  const std::string& path() const { return file_.path(); }
  const std::vector<Time>& times() const { return times_; }  ///< on the deck's clock

  struct Map {
    std::vector<double> values;   ///< by simulated cell, with NaN where there is none
    std::int64_t missing = 0;     ///< of the cells that the file covers
    std::int64_t impossible = 0;  ///< of the file's own values, such as codes for cloud
    double first_impossible = 0;
  };

  Map read(std::int64_t record) const;

 private:
  Observed observed_;
  io::netcdf::Reader file_;
  std::optional<io::netcdf::GridVariable> variable_;
  std::string name_;
  std::vector<Time> times_;
  bool is_fraction_ = false;
  std::size_t cells_;
  std::vector<std::size_t> covered_;  ///< among the simulated cells
  io::netcdf::GridVariable::Selection selection_;
};

}  // namespace skerry::workflows
