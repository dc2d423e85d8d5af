#pragma once

// Tables of discharge, and the choice of one gauge in a file. Both throw InputError.

#include "io/file_part.hpp"
#include "io/hydro/usgs.hpp"

namespace skerry::io::hydro {

/// A rate such as mm/day is one over `area_km2`.
GaugeSeries read_discharge_table(const std::string& path, UtcOffset clock, double area_km2);

/// The readings of the site or the series that `name` picks, or else of the file's only site.
std::vector<Reading> choose_gauge(const GaugeSeries& all, const FilePart& name);

}  // namespace skerry::io::hydro
