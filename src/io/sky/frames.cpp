#include "io/sky/frames.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <erfa.h>
#include <erfam.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace skerry::io::sky {
namespace {

std::string coordinate_in(const std::string& ctype) {
  return upper_case(trimmed(ctype.substr(0, ctype.find('-'))));
}

/// FITS's "xLON" and "xyLN", and the same for latitudes.
bool has_end(const std::string& name, const char* three, const char* two) {
  return name == three || (name.size() == 4 && (name.substr(1) == three || name.substr(2) == two));
}

/// Velocities are in m/s.
struct Ephemeris {
  Vector3 earth, sun;
  double to_intermediate[3][3];  ///< from ICRS to the equator of date
};

/// ERFA's series take as long as reading a spectrum, so a thread sums them once for each hour.
/// UTC stands in for TDB, which costs under 0.5 m/s.
const Ephemeris& ephemeris_at(double hour) {
  static thread_local std::map<double, Ephemeris> known;
  const auto [entry, is_new] = known.try_emplace(hour);
  Ephemeris& ephemeris = entry->second;
  if (!is_new) return ephemeris;
  double heliocentric[2][3];
  double barycentric[2][3];
  eraEpv00(ERFA_DJM0, hour / 24, heliocentric, barycentric);
  for (int k = 0; k < 3; ++k) {
    ephemeris.earth[k] = barycentric[1][k] * ERFA_DAU / ERFA_DAYSEC;
    ephemeris.sun[k] = (barycentric[1][k] - heliocentric[1][k]) * ERFA_DAU / ERFA_DAYSEC;
  }
  eraC2i00b(ERFA_DJM0, hour / 24, ephemeris.to_intermediate);
  return ephemeris;
}

/// UTC stands in for UT1, and the pole does not wander.
Vector3 rotation_velocity(const Site& site, double mjd, Ephemeris ephemeris) {
  double motion[2][3];
  eraPvtob(site.longitude, site.latitude, site.height, 0, 0, 0, eraEra00(ERFA_DJM0, mjd), motion);
  Vector3 velocity{};
  eraTrxp(ephemeris.to_intermediate, motion[1], velocity.data());
  return velocity;
}

}  // namespace

Frame Frame::of(const std::string& ctype, const std::string& radesys, double equinox) {
  Frame frame;
  frame.longitude = coordinate_in(ctype);
  if (frame.longitude == "LON" || frame.longitude == "XLON") frame.longitude.clear();
  if (frame.longitude != "RA" && frame.longitude != "ELON") return frame;
  frame.radesys = upper_case(radesys);
  frame.equinox = equinox > 0 ? equinox : 0;
  if (frame.radesys == "J2000") return {frame.longitude, "FK5", 2000};
  if (frame.radesys == "B1950") return {frame.longitude, "FK4", 1950};
  // Calabretta & Greisen (2002), section 3.1.
  if (frame.radesys.empty() && equinox > 0) frame.radesys = equinox < 1984 ? "FK4" : "FK5";
  if (frame.radesys == "ICRS" || frame.radesys == "GAPPT") frame.equinox = 0;
  if (frame.equinox == 0 && frame.radesys == "FK5") frame.equinox = 2000;
  if (frame.equinox == 0 && frame.radesys.rfind("FK4", 0) == 0) frame.equinox = 1950;
  return frame;
}

std::string Frame::latitude() const {
  if (longitude == "RA" || longitude == "HA") return "DEC";
  if (longitude == "AZ") return "EL";
  if (longitude.size() != 4) return "LAT";
  return longitude.substr(2) == "LN" ? longitude.substr(0, 2) + "LT"
                                     : longitude.substr(0, 1) + "LAT";
}

std::string Frame::describe() const {
  std::string text = (longitude.empty() ? "LON" : longitude) + "/" + latitude();
  if (radesys.empty()) return text;
  return equinox > 0 ? fmt::format("{} ({} {})", text, radesys, equinox)
                     : fmt::format("{} ({})", text, radesys);
}

bool Frame::agrees_with(const Frame& other) const {
  if (longitude.empty() || other.longitude.empty()) return true;
  if (longitude != other.longitude) return false;
  if (radesys.empty() || other.radesys.empty()) return true;
  const auto reference = [](const Frame& frame) {
    return frame.radesys == "ICRS" ? std::make_pair(std::string("FK5"), 2000.0)
                                   : std::make_pair(frame.radesys, frame.equinox);
  };
  return reference(*this) == reference(other);
}

void Frame::complete_from(const Frame& other) {
  if (longitude.empty() || (longitude == other.longitude && radesys.empty())) *this = other;
}

bool is_longitude(const std::string& ctype) {
  const std::string name = coordinate_in(ctype);
  return name == "RA" || name == "HA" || name == "AZ" || has_end(name, "LON", "LN");
}

bool is_latitude(const std::string& ctype) {
  const std::string name = coordinate_in(ctype);
  return name == "DEC" || name == "EL" || has_end(name, "LAT", "LT");
}

double parse_equinox(std::string text) {
  if (text.find_first_of("BJ") == 0) text.erase(0, 1);
  return parse_number(text).value_or(0);
}

std::optional<FrameTransform> FrameTransform::of(const Frame& frame) {
  FrameTransform transform;
  const bool is_equatorial = frame.longitude == "RA";
  if (frame.longitude == "GLON") {
    for (int row = 0; row < 3; ++row) {  // each is one of the Galaxy's axes
      double ra = 0;
      double dec = 0;
      eraG2icrs(row == 1 ? M_PI / 2 : 0, row == 2 ? M_PI / 2 : 0, &ra, &dec);
      eraS2c(ra, dec, transform.rotation_[row]);
    }
  } else if (is_equatorial && frame.radesys == "FK4" && frame.equinox == 1950) {
    transform.is_fk4_ = true;
  } else if (is_equatorial && frame.radesys == "FK5") {
    // The IAU's precession of 2006, as in astropy. That of 1976 is 0.3 arcsec a century off it.
    double bias[3][3];
    double both[3][3];
    eraBp06(ERFA_DJ00, (frame.equinox - 2000) * ERFA_DJY, bias, transform.rotation_, both);
  } else if (!is_equatorial || !(frame.radesys.empty() || frame.radesys == "ICRS")) {
    return std::nullopt;
  }
  return transform;
}

Vector3 FrameTransform::to_icrs(double lon, double lat) const {
  lon *= ERFA_DD2R;
  lat *= ERFA_DD2R;
  if (is_fk4_) eraFk45z(lon, lat, 1950, &lon, &lat);
  Vector3 direction{};
  eraS2c(lon, lat, direction.data());
  FrameTransform own = *this;  // ERFA takes nothing as const
  eraTrxp(own.rotation_, direction.data(), direction.data());
  return direction;
}

void FrameTransform::from_icrs(Vector3 direction, double& lon, double& lat) const {
  FrameTransform own = *this;
  eraRxp(own.rotation_, direction.data(), direction.data());
  eraC2s(direction.data(), &lon, &lat);
  std::array<double, 2> proper_motion{};
  if (is_fk4_) eraFk54z(lon, lat, 1950, &lon, &lat, &proper_motion[0], &proper_motion[1]);
  lon *= ERFA_DR2D;
  lat = std::clamp(lat * ERFA_DR2D, -90.0, 90.0);
}

std::optional<Vector3> icrs_direction(const Frame& frame, double lon, double lat) {
  static thread_local std::pair<Frame, std::optional<FrameTransform>> last;
  if (!(last.first == frame)) last = {frame, FrameTransform::of(frame)};
  return last.second ? std::optional(last.second->to_icrs(lon, lat)) : std::nullopt;
}

Frame frame_in(const fits::Header& header, const std::string& ctype) {
  return Frame::of(ctype, header.text(header.has("RADESYS") ? "RADESYS" : "RADECSYS"),
                   parse_equinox(header.text(header.has("EQUINOX") ? "EQUINOX" : "EPOCH")));
}

std::optional<CoordinateNames> find_coordinates(
    const std::function<bool(const std::string&)>& has_column, const Frame& wanted) {
  constexpr std::array<CoordinateNames, 3> pairs = {
      {{"LON", "LAT"}, {"RA", "DEC"}, {"GLON", "GLAT"}}};
  std::optional<CoordinateNames> found;
  for (const CoordinateNames& names : pairs) {
    if (!has_column(names.lon) || !has_column(names.lat)) continue;
    if (!found || names.lon == wanted.longitude) found = names;
  }
  return found;
}

const char* to_string(RestFrame frame) {
  constexpr std::array names = {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK",
                                "LSRD",     "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE"};
  return names.at(static_cast<int>(frame));
}

std::optional<RestFrame> parse_rest_frame(std::string_view text) {
  static const std::map<std::string, RestFrame> starts = {
      {"OBS", RestFrame::topocentric},  {"TOP", RestFrame::topocentric},
      {"GEO", RestFrame::geocentric},   {"BAR", RestFrame::barycentric},
      {"HEL", RestFrame::heliocentric}, {"LSR", RestFrame::lsrk},
      {"LSD", RestFrame::lsrd},         {"GAL", RestFrame::galactocentric},
      {"LGR", RestFrame::local_group},  {"LOC", RestFrame::local_group},
      {"COB", RestFrame::cmb},          {"CMB", RestFrame::cmb},
      {"SOU", RestFrame::source},       {"RES", RestFrame::source}};
  const std::string name = upper_case(trimmed(text));
  if (name == "LSRD") return RestFrame::lsrd;
  const auto found = starts.find(name.substr(0, 3));
  return found == starts.end() ? std::nullopt : std::optional(found->second);
}

Site Site::at(Vector3 position) {
  Site site{};
  eraGc2gd(ERFA_WGS84, position.data(), &site.longitude, &site.latitude, &site.height);
  return site;
}

Vector3 velocity_of(RestFrame frame, double mjd, const std::optional<Site>& site) {
  Vector3 velocity{};
  if (frame == RestFrame::lsrk) {
    // The Sun moves at 20 km/s towards 18 h, +30 degrees of B1900.
    eraS2p(270.9594 * ERFA_DD2R, 30.0047 * ERFA_DD2R, -20e3, velocity.data());
  }
  if (!depends_on_time(frame)) return velocity;
  // A straight line through an hour of the orbit is good to 2 mm/s.
  const double hour = std::floor(24 * mjd);
  const double fraction = 24 * mjd - hour;
  const Ephemeris& before = ephemeris_at(hour);
  const Ephemeris& after = ephemeris_at(hour + 1);
  if (frame == RestFrame::topocentric && site) velocity = rotation_velocity(*site, mjd, before);
  const auto body = frame == RestFrame::heliocentric ? &Ephemeris::sun : &Ephemeris::earth;
  for (int k = 0; k < 3; ++k) {
    velocity[k] += (1 - fraction) * (before.*body)[k] + fraction * (after.*body)[k];
  }
  return velocity;
}

}  // namespace skerry::io::sky
