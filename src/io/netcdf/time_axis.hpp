#pragma once

// A time coordinate by the CF conventions.

#include "io/netcdf/reader.hpp"
#include "io/time_text.hpp"

namespace skerry::io::netcdf {

/// Times are hours since 1970 on the Gregorian calendar, in the file's own zone.
struct TimeAxis {
  std::vector<double> times;
  std::vector<double> bounds;  ///< two for each time, or none
  UtcOffset zone;              ///< that of `units`; else UTC if the file's Conventions name CF
};

/// The times along a dimension. Empty if no variable there has units such as "days since 2000-1-1".
/// A date of a calendar without leap days becomes the Gregorian date of that name. Throws
/// InputError for a calendar whose dates have none, and for times that cannot be read.
std::optional<TimeAxis> read_time_axis(const Reader& file, const std::string& dimension);

}  // namespace skerry::io::netcdf
