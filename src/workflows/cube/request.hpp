#pragma once

#include "io/sky/selection.hpp"
#include "run/session.hpp"

#include <skerry/core/precision.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skerry::workflows {

/// What the user asks of the gridder. Angles are in degrees; whatever is empty is chosen for them.
struct GridRequest {
  std::vector<std::string> inputs;
  io::sky::Selection selection;

  std::string spectral_axis;  ///< "target", "TYPE" or "TYPE,START,STEP,COUNT"
  std::string specsys;
  std::optional<double> rest_mhz;
  bool no_align = false;

  std::string target;   ///< a header
  std::string targets;  ///< a table of sight lines
  std::string projection = "SFL";
  std::vector<double> centre;
  std::vector<std::int64_t> size;
  std::optional<double> pixel_arcsec;

  std::string kernel;
  std::vector<double> kernel_parameters;
  std::optional<double> support;
  std::optional<double> beam_fwhm;
  std::optional<double> diameter;  ///< of the dish [m]
  bool no_beam_scale = false;

  std::string output;
  std::string plot;
  bool as_hcgrid = false;  ///< three axes, all of the target's cards, and no weights
  std::optional<Precision> precision;
  std::int64_t memory_limit = 0;  ///< bytes a rank
  std::string command;            ///< for the output's history
};

/// Reads, grids and writes. Collective.
void run_grid(Session& session, const GridRequest& request);

/// Writes the input's two images, with the rows in HCGrid's HEALPix order for a Gaussian of width
/// `sigma`. The file is committed after `then` has succeeded. Collective.
void write_sorted_input(Session& session, const std::string& input, const std::string& output,
                        double sigma, const std::function<void()>& then);

/// Writes a simulated raster scan of a few hydrogen clouds as SDFITS.
void write_demo_observation(const std::string& path);

}  // namespace skerry::workflows
