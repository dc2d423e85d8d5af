#pragma once

// The shapes of UEB's NetCDF outputs.

#include "io/ueb/record_file.hpp"
#include "workflows/snow/forcing.hpp"

namespace skerry::workflows {

/// All but the variables and their dimensions.
io::ueb::RecordLayout common_layout(const SnowCase& snow_case, const Span& span,
                                    const std::string& origin, const std::string& command);

io::ueb::RecordLayout grid_layout(io::ueb::RecordLayout common, const SnowCase& snow_case,
                                  const io::ueb::Variable& variable);

io::ueb::RecordLayout zone_layout(io::ueb::RecordLayout common, const SnowCase& snow_case);

/// Writes each zone's number and the mean of its coordinates. Returns how many cells each has.
std::vector<std::int64_t> describe_zones(const io::ueb::Watershed& watershed,
                                         io::netcdf::Writer& file);

}  // namespace skerry::workflows
