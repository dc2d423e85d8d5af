#pragma once

// What an ensemble's NetCDF files have in common.

#include "io/netcdf/stored_format.hpp"
#include "io/netcdf/writer.hpp"
#include "run/session.hpp"
#include "workflows/ensemble/scene.hpp"

namespace skerry::workflows {

using io::netcdf::StoredFormat;

/// Unlimited, so that an unfinished file holds just what was written.
inline const io::netcdf::Dimension growing_time{"time", 0};

inline constexpr float missing_value = -9999;
inline constexpr const char* swe_standard_name = "lwe_thickness_of_surface_snow_amount";

io::netcdf::Attributes provenance(const Session& session, const Scene& scene);

/// With chunks that suit writing one time after another.
io::netcdf::Definition record_variable(const std::string& name,
                                       const std::vector<io::netcdf::Dimension>& dimensions,
                                       io::netcdf::Type type,
                                       const io::netcdf::Attributes& attributes,
                                       std::optional<double> fill = {});

io::netcdf::Definition time_variable(const Scene& scene);
void write_time(io::netcdf::Writer& file, std::int64_t record, const Scene& scene,
                std::int64_t step);

io::netcdf::Definition member_variable(int members);
void write_members(io::netcdf::Writer& file, int members);

}  // namespace skerry::workflows
