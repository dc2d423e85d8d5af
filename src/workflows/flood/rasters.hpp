#pragma once

// A flood's frames and maps on its raster, in its coordinate system.

#include "run/session.hpp"
#include "workflows/flood/config.hpp"

#include <skerry/shallow_water/model.hpp>

namespace skerry::workflows {

struct Layer {
  const char *name, *long_name, *units;
  std::vector<float> values;  ///< row by row toward greater y, with NaN where missing
};

struct MapField {
  const char *name, *long_name, *units;
  std::vector<double> shallow_water::Maps::*values;
};

/// The first `first_maps` are all that a run has if it began with a checkpoint before version 3.
inline constexpr std::size_t first_maps = 2;
inline constexpr std::array<MapField, 7> map_fields = {
    {{"max_depth", "greatest depth so far", "m", &shallow_water::Maps::max_depth},
     {"arrival_time", "when the depth first differed from that at the start by arrival_change", "s",
      &shallow_water::Maps::arrival_time},
     {"max_eta", "greatest height of the surface", "m", &shallow_water::Maps::max_eta},
     {"max_speed", "greatest speed", "m s-1", &shallow_water::Maps::max_speed},
     {"max_depth_speed", "greatest product of depth and speed", "m2 s-1",
      &shallow_water::Maps::max_depth_speed},
     {"time_of_max_depth", "when the depth was greatest", "s",
      &shallow_water::Maps::time_of_max_depth},
     {"hazard", "highest class of hazard, H1 to H6 of Smith, Davey and Cox (2014)", "1",
      &shallow_water::Maps::hazard}}};

/// From blue to red, as flood studies draw them.
inline const std::vector<std::uint32_t> hazard_colours = {0x8fb4ff, 0x4fe0f0, 0x2fa84f,
                                                          0xf2e93c, 0xf59a23, 0xd7191c};

/// Of the cell_quantities. Any thread may call it.
std::vector<Layer> frame_layers(const std::vector<shallow_water::Sample<float>>& samples,
                                double dry_depth);

/// The first `count` of the map_fields, and then the bed.
std::vector<Layer> map_layers(const shallow_water::Maps& maps, std::size_t count,
                              const std::vector<double>& bed);

/// What NetCDF files of a flood say of themselves.
io::netcdf::Attributes provenance(const std::string& title, const FloodConfig& config);

/// Once it is made, any threads may write with it.
class FloodRasters {
 public:
  struct Axis {
    std::string name, standard_name, units;
    std::vector<double> centres;
  };

  /// The configuration must outlive it.
  FloodRasters(const Session& session, const FloodConfig& config, const shallow_water::Case& setup);

  const std::array<Axis, 2>& axes() const { return axes_; }  ///< x and y, or lon and lat
  const std::string& wkt() const { return wkt_; }

  /// A CF file. A frame has a `time`.
  void write_netcdf(const std::string& path, const std::vector<Layer>& layers,
                    std::optional<double> time) const;
  void write_geotiff(const std::string& path, const Layer& layer) const;

 private:
  const FloodConfig& config_;
  shallow_water::Box extent_;
  std::array<Axis, 2> axes_;
  std::string origin_, wkt_;
  std::optional<io::netcdf::Definition> mapping_;
};

}  // namespace skerry::workflows
