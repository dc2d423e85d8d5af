#pragma once

#include "grid/channel_edges.hpp"

#include <skerry/grid/host_gridder.hpp>

#include <cstdint>
#include <vector>

namespace skerry::perf {

/// A 5 x 5 degree field at (60, 30), mapped in the SIN projection with a Gaussian kernel.
struct GridProblem {
  grid::Targets targets;
  grid::Kernel kernel;
  std::int64_t channels;
  std::vector<double> lon = {};
  std::vector<double> lat = {};
  std::vector<float> values = {};
  std::vector<float> weights = {};                     ///< one a sample, or none
  std::vector<grid::detail::ChannelEdges> edges = {};  ///< one a sample, or none if all are aligned

  grid::HostSamples<float> samples() const;

  /// Throws Error unless 64 pixels, the corners among them, agree with the direct sum.
  void check(const float* mean, const float* weight) const;
};

/// Values in random order onto 90 x 90 pixels: FWHM 300 arcsec, cut at 5 sigma. HCGrid's own case.
GridProblem make_map_problem(std::int64_t count);

/// Weighted spectra of 1024 channels in scan order onto 300 x 300 pixels: FWHM 90 arcsec, 3 sigma.
GridProblem make_cube_problem(std::int64_t count);

/// Takes the spectra to be of the hydrogen line in channels of 5 kHz, and each scan to be of
/// another day of the year. That shifts them by up to 30 km/s, or 28 channels, either way.
void add_doppler_shifts(GridProblem& problem);

}  // namespace skerry::perf
