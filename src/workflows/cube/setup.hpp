#pragma once

#include "io/output_file.hpp"
#include "io/sky/observation.hpp"
#include "io/sky/targets.hpp"
#include "run/session.hpp"

#include <skerry/grid/kernel.hpp>
#include <skerry/grid/targets.hpp>
#include <skerry/workflows/cube.hpp>

#include <cmath>
#include <optional>

namespace skerry::workflows {

/// A Gaussian's full width at half maximum over its sigma.
inline const double fwhm_per_sigma = std::sqrt(8 * M_LN2);

/// Full widths at half maximum and a bearing, all in degrees.
struct Beam {
  double major, minor, angle;
  double peak = 1;  ///< what the map shows of a point source that the telescope sees as 1
};

/// The map's beam: the telescope's, a Gaussian of `fwhm` degrees, convolved with the kernel on a
/// flat sky (Mangum, Emerson & Greisen 2007, A&A 474, 679).
Beam convolved_beam(const grid::Kernel& kernel, double fwhm);

/// The options with their files opened and every choice made.
struct CubeSetup {
  /// Throws InputError.
  explicit CubeSetup(const CubeOptions& options);

  std::optional<io::sky::SkyMap> map;
  io::sky::Observation observation;
  io::sky::SightLines sight_lines;  ///< if there is no map
  std::optional<grid::Kernel> kernel;
  std::optional<Beam> map_beam;
  double scale = 1;                  ///< from a unit per telescope beam to one per map beam
  std::vector<std::string> choices;  ///< a line for each, for the user
  std::vector<std::string> warnings;

  std::int64_t target_count() const;
  std::int64_t row_length() const { return map ? map->width() : 0; }
  std::int64_t channels() const { return observation.channels().count; }

  /// A piece of a map that is not whole rows is treated as sight lines.
  grid::Targets targets(std::int64_t first, std::int64_t count) const;

 private:
  void choose_map_beam(const CubeOptions& options, double beam);
};

/// The header of a map of `pixel` degree pixels that covers the samples.
io::fits::Header choose_map(const CubeOptions& options, const io::sky::Observation& observation,
                            double pixel);

/// Copies the input's two images, with the rows in HCGrid's HEALPix order for a Gaussian of width
/// `sigma` [degrees].
void write_sorted_input(const io::OutputFile& output, const std::string& input, Backend backend,
                        double sigma);

}  // namespace skerry::workflows
