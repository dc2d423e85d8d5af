#pragma once

// Standards of rest, after Greisen, Calabretta, Valdes & Allen (2006, A&A 446, 747), section 7.

#include "io/sky/frame.hpp"

#include <cmath>
#include <optional>
#include <string_view>

namespace skerry::io::sky {

inline constexpr double speed_of_light = 299792458;  // m/s

/// velocity_of() knows those up to `lsrk`.
enum class RestFrame {
  topocentric,
  geocentric,
  barycentric,
  heliocentric,
  lsrk,
  lsrd,
  galactocentric,
  local_group,
  cmb,
  source,
};

/// FITS's SPECSYS.
const char* to_string(RestFrame frame);

/// From SPECSYS, or from the end of a CTYPE or VELDEF, such as "LSR".
std::optional<RestFrame> parse_rest_frame(std::string_view text);

inline bool is_computable(RestFrame frame) { return frame <= RestFrame::lsrk; }

/// Whether the frame's velocity changes through the year by more than the Sun's.
inline bool moves_with_earth(RestFrame frame) { return frame <= RestFrame::geocentric; }

inline bool depends_on_time(RestFrame frame) {
  return moves_with_earth(frame) || frame == RestFrame::heliocentric;
}

/// Geodetic, in radians and metres. Longitude counts east.
struct Site {
  double longitude, latitude, height;

  /// From geocentric coordinates in metres.
  static Site at(Vector3 position);
};

/// The frame's velocity [m/s] about the solar system's barycentre, along the axes of ICRS, at a
/// modified Julian date. Without a site, the topocentric frame's is that of the Earth's centre.
Vector3 velocity_of(RestFrame frame, double mjd, const std::optional<Site>& site);

/// What turns a frequency into that of a frame, for an observer who recedes from the source faster
/// than the frame by `velocity` [m/s].
inline double doppler_factor(double velocity) {
  const double beta = velocity / speed_of_light;
  return std::sqrt((1 + beta) / (1 - beta));
}

}  // namespace skerry::io::sky
