#pragma once

// The case of `mesh run`. docs/shallow-water.md describes its keys.

#include "workflows/flood/inputs.hpp"

namespace skerry::workflows {

enum class FrameFormat { png, vtk, netcdf };

struct FloodConfig {
  /// Also reads the files that the case names. Throws InputError.
  explicit FloodConfig(const std::string& path);

  std::string text;
  std::vector<std::string> inputs;
  CaseCoordinates coordinates;
  shallow_water::Case setup;

  // [s]
  double end = 0;
  double frames_every = HUGE_VAL, gauges_every = HUGE_VAL, checkpoints_every = HUGE_VAL;

  std::vector<FrameFormat> formats = {FrameFormat::png, FrameFormat::vtk, FrameFormat::netcdf};
  std::optional<std::pair<double, double>> colours;
  std::vector<std::string> gauge_names;
  std::vector<std::array<double, 2>> gauges;

  /// A hash of all that shapes the fields and the gauges' records, but the end.
  std::string digest;

  /// What else shapes them, but is not in the digests that are stored already.
  std::string scales;

 private:
  void read_domain(const io::Setting& domain);
  shallow_water::Surface surface(const io::Setting& setting, double otherwise,
                                 const io::Range& range, Quantity quantity);
  shallow_water::Boundary boundary_of(const io::Setting& setting);
  void read_output(const io::Setting& output);
  void read_gauge(const io::Setting& gauge);
  std::string compute_digest() const;
};

}  // namespace skerry::workflows
