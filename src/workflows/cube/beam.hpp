#pragma once

// The map's beam: the telescope's, convolved with the kernel (Mangum, Emerson & Greisen 2007, A&A
// 474, 679). The telescope's is a Gaussian, and the sky is taken to be flat across both.

#include <skerry/grid/kernel.hpp>

#include <cmath>

namespace skerry::workflows {

/// A Gaussian's full width at half maximum over its sigma.
inline const double fwhm_per_sigma = std::sqrt(8 * M_LN2);

/// Full widths at half maximum and a bearing, all in degrees.
struct Beam {
  double major, minor, angle;
  double peak = 1;  ///< what the map shows of a point source that the telescope sees as 1
};

/// `fwhm` is the telescope's, in degrees.
Beam convolved_beam(const grid::Kernel& kernel, double fwhm);

}  // namespace skerry::workflows
