#pragma once

// A Network from what terrain programs write: D8 codes of several conventions, and elevations.
// `elevation` is by index in the grid, with NaN where it is unknown, or empty [m].

#include <skerry/runoff/setup.hpp>

#include <string>

namespace skerry::runoff::detail {

inline const std::vector<std::string> d8_conventions = {"esri", "whitebox", "taudem"};

/// Turns the grid's codes into ESRI's from one of `d8_conventions`. Without one they must be
/// ESRI's. Throws InputError for a code that the convention lacks; and without one, if the
/// elevation or the paths' shape speak for another, which the message asks to give as `option`.
void convert_d8(Network& network, const std::string& convention,
                const std::vector<double>& elevation, const std::string& option);

/// Sets hill_slope from each cell's steepest gradient, and channel_slope from the fall along the
/// flow. Returns false, and sets nothing, if the elevation has no relief.
bool derive_slopes(Network& network, const std::vector<double>& elevation);

}  // namespace skerry::runoff::detail
