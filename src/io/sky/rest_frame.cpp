#include "io/sky/rest_frame.hpp"

#include "core/text.hpp"

#include <erfa.h>
#include <erfam.h>

#include <map>

namespace skerry::io::sky {
namespace {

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
  const double share = 24 * mjd - hour;
  const Ephemeris& before = ephemeris_at(hour);
  const Ephemeris& after = ephemeris_at(hour + 1);
  if (frame == RestFrame::topocentric && site) velocity = rotation_velocity(*site, mjd, before);
  const auto body = frame == RestFrame::heliocentric ? &Ephemeris::sun : &Ephemeris::earth;
  for (int k = 0; k < 3; ++k) {
    velocity[k] += (1 - share) * (before.*body)[k] + share * (after.*body)[k];
  }
  return velocity;
}

}  // namespace skerry::io::sky
