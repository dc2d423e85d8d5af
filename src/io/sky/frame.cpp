#include "io/sky/frame.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <erfa.h>
#include <erfam.h>
#include <fmt/format.h>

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

std::optional<Vector3> icrs_direction(const Frame& frame, double lon, double lat) {
  lon *= ERFA_DD2R;
  lat *= ERFA_DD2R;
  const bool is_equatorial = frame.longitude == "RA";
  const bool is_fk5 = is_equatorial && frame.radesys == "FK5";
  if (frame.longitude == "GLON") {
    eraG2icrs(lon, lat, &lon, &lat);
  } else if (is_equatorial && frame.radesys == "FK4" && frame.equinox == 1950) {
    eraFk45z(lon, lat, 1950, &lon, &lat);
  } else if (!is_fk5 && !(is_equatorial && (frame.radesys.empty() || frame.radesys == "ICRS"))) {
    return std::nullopt;
  }
  Vector3 direction{};
  eraS2c(lon, lat, direction.data());
  if (is_fk5 && frame.equinox != 2000) {
    double precession[3][3];
    eraPmat76(ERFA_DJ00, (frame.equinox - 2000) * ERFA_DJY, precession);
    eraTrxp(precession, direction.data(), direction.data());
  }
  return direction;
}

void move_to_icrs(const Frame& frame, double& lon, double& lat) {
  Vector3 direction = icrs_direction(frame, lon, lat).value();
  eraC2s(direction.data(), &lon, &lat);
  lon *= ERFA_DR2D;
  lat *= ERFA_DR2D;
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

double degrees_in(const std::string& unit, const std::string& place) {
  const std::string name = upper_case(trimmed(unit));
  if (name.empty() || name.find("DEG") != std::string::npos || name == "\u00b0") return 1;
  const std::map<std::string, double> factors = {
      {"RAD", 180 / M_PI},  {"RADIAN", 180 / M_PI}, {"RADIANS", 180 / M_PI},
      {"ARCMIN", 1.0 / 60}, {"ARCSEC", 1.0 / 3600}, {"H", 15},
      {"HOUR", 15},         {"HOURS", 15},          {"HOURANGLE", 15}};
  SKERRY_REQUIRE(factors.count(name) != 0,
                 place << ": the unit " << excerpt(unit) << " is not one of angle; use deg");
  return factors.at(name);
}

}  // namespace skerry::io::sky
