#pragma once

// The case of `mesh run`. docs/shallow-water.md describes its keys.

#include "workflows/flood/coordinates.hpp"

#include <optional>

namespace skerry::workflows {

enum class FrameFormat { png, vtk, netcdf };

struct WaterConfig {
  /// Reads the files that it names too. Throws InputError.
  explicit WaterConfig(const std::string& path);

  /// Gives each finest cell the means of finer grids, and its faces their crests. Without this call
  /// the cells take the surfaces' values at their centres.
  void fit_surfaces_to_cells();

  std::string text;
  std::vector<std::string> inputs;
  CaseCoordinates coordinates;
  mesh::water::Case setup;

  // [s]
  double end = 0, longest_step = HUGE_VAL, shortest_step = 0;
  double frames_every = HUGE_VAL, gauges_every = HUGE_VAL, checkpoints_every = HUGE_VAL;

  std::vector<FrameFormat> formats = {FrameFormat::png, FrameFormat::vtk, FrameFormat::netcdf};
  std::optional<std::pair<double, double>> colours;
  std::vector<std::string> gauge_names;
  std::vector<std::array<double, 2>> gauges;

  /// Of all that shapes the fields and the gauges' records. The end is not among it.
  std::string digest;

 private:
  void read_domain(const io::Setting& domain);
  mesh::water::Surface surface(const io::Setting& setting, double otherwise, const io::Range& range,
                               Quantity quantity);
  void read_initial(const io::Setting& initial);
  mesh::water::Boundary boundary_of(const io::Setting& setting);
  void read_adapt(const io::Setting& adapt);
  void read_output(const io::Setting& output);
  void read_gauge(const io::Setting& gauge);
  std::string compute_digest() const;

  bool keeps_crests_ = true;
};

}  // namespace skerry::workflows
