#pragma once

// Discharge as the US Geological Survey serves it. The readers throw InputError.

#include "io/hydro/readings.hpp"
#include "io/text_file.hpp"

#include <map>

namespace skerry::io::hydro {

inline constexpr double cubic_foot = 0.028316846592;  ///< [m^3]

/// Discharge [m^3/s] by site and series. A site has several series if it has several sensors.
using GaugeSeries = std::map<std::pair<std::string, std::string>, std::vector<Reading>>;

/// Whether a parameter and a statistic are those of mean or instantaneous discharge.
bool is_usgs_discharge(std::string_view parameter, std::string_view statistic);

/// The same for a column's name, such as "01_00060_00003", "X_00060_00000" or "00060_Mean".
bool names_usgs_discharge(std::string_view column);

/// Whether a remark stands in a value's place, such as "Ice", "Eqp" or "***".
bool is_usgs_remark(std::string_view text);

/// The tab-separated RDB of NWIS, with a header for each site; or the JSON of NWIS or of the Water
/// Data APIs. Nothing if the file is neither.
std::optional<GaugeSeries> read_usgs(LineReader lines, UtcOffset clock);

}  // namespace skerry::io::hydro
