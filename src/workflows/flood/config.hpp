#pragma once

// The case of `mesh run`. docs/shallow-water-files.md describes its keys.

#include "workflows/flood/ground.hpp"
#include "workflows/flood/series.hpp"
#include "workflows/flood/shapes.hpp"

#include <set>

namespace skerry::workflows {

enum class FrameFormat { png, vtk, netcdf };

/// What the pictures show of the water.
enum class Picture { depth, surface };

/// A gauge or a section.
struct Site {
  std::string name;
  std::string place;  ///< in the case file
  std::optional<Measurements> observed = {};
};

struct FloodConfig {
  /// Also reads the files that the case names. Throws InputError.
  explicit FloodConfig(const std::string& path);

  bool writes(FrameFormat format) const { return formats.count(format) != 0; }

  std::string text;
  std::vector<std::string> inputs, warnings;
  CaseCoordinates coordinates;
  shallow_water::Case setup;

  std::optional<io::Stamp> start;

  // [s]
  double end = 0;
  double frames_every = HUGE_VAL, gauges_every = HUGE_VAL, checkpoints_every = HUGE_VAL;

  std::set<FrameFormat> formats = {FrameFormat::png, FrameFormat::vtk, FrameFormat::netcdf};
  std::optional<Picture> picture;
  std::optional<std::pair<double, double>> colours;
  bool writes_geotiff = false;
  std::vector<Site> gauges, sections;
  std::vector<shallow_water::Point> gauge_points;

  /// A hash of all that shapes the fields and the records, but the end.
  std::string digest;

  /// The same with the defaults under which checkpoints before version 3 were made.
  std::string earlier_digest;

  /// What else shapes them, but is not in the digests that are stored already.
  std::string scales;

 private:
  // In forcing.cpp.
  void read_forcing(const io::Setting& file, const ShapeReader& places, GroundReader& ground,
                    TimeTables& tables);
  void read_rain(const io::Setting& rate, GroundReader& ground, TimeTables& tables);
  void read_infiltration(const io::Setting& section, GroundReader& ground);

  void read_sites(const io::Setting& file, const ShapeReader& places, TimeTables& tables);
  void read_output(const io::Setting& output);
  void compute_digests(bool has_courant);  ///< in digest.cpp
};

}  // namespace skerry::workflows
