#pragma once

// Celestial coordinate systems, and standards of rest after Greisen, Calabretta, Valdes & Allen
// (2006, A&A 446, 747), section 7.

#include "io/fits/header.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace skerry::io::sky {

using Vector3 = std::array<double, 3>;

/// A celestial coordinate system, as far as a file names it.
struct Frame {
  std::string longitude;  ///< FITS's name, such as RA or GLON; empty if not named
  std::string radesys;    ///< such as ICRS; empty if not named
  double equinox = 0;     ///< 0 if not named

  /// From a CTYPE such as "RA---TAN", with FITS's defaults between RADESYS and EQUINOX.
  static Frame of(const std::string& ctype, const std::string& radesys = "", double equinox = 0);

  /// The longitude's partner, such as DEC.
  std::string latitude() const;

  /// Such as "RA/DEC (FK4 1950)".
  std::string describe() const;

  /// False if both name their system and the two differ. FK5 2000 passes for ICRS, since they are
  /// under 0.1 arcsec apart.
  bool agrees_with(const Frame& other) const;

  /// Takes from `other` what this one does not name.
  void complete_from(const Frame& other);

  bool operator==(const Frame& other) const {
    return longitude == other.longitude && radesys == other.radesys && equinox == other.equinox;
  }
};

/// Whether a CTYPE, such as "RA---TAN" or "GLON", names one.
bool is_longitude(const std::string& ctype);
bool is_latitude(const std::string& ctype);

/// Such as "2000.0" or "J2000"; 0 if it is no year.
double parse_equinox(std::string text);

/// Takes positions in degrees between a frame and ICRS.
class FrameTransform {
 public:
  /// Nothing unless the frame is Galactic, ICRS, FK5 or FK4 of 1950. An equatorial frame that names
  /// no system is ICRS.
  static std::optional<FrameTransform> of(const Frame& frame);

  /// Gives a unit vector.
  Vector3 to_icrs(double lon, double lat) const;
  void from_icrs(Vector3 direction, double& lon, double& lat) const;

 private:
  double rotation_[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};  ///< from ICRS
  bool is_fk4_ = false;  ///< which is no rotation, since its positions hold some aberration
};

/// The same for one position.
std::optional<Vector3> icrs_direction(const Frame& frame, double lon, double lat);

/// With the header's RADESYS and EQUINOX, or their older spellings.
Frame frame_in(const fits::Header& header, const std::string& ctype);

/// A pair of columns that may hold positions.
struct CoordinateNames {
  const char* lon;
  const char* lat;
};

/// The pair that `has_column` finds: that of the `wanted` frame, else LON and LAT, else any other.
std::optional<CoordinateNames> find_coordinates(
    const std::function<bool(const std::string&)>& has_column, const Frame& wanted);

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

/// Those that AIPS's VELREF numbers from 1.
inline constexpr std::array aips_frames = {RestFrame::lsrk, RestFrame::heliocentric,
                                           RestFrame::topocentric};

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
