#include "io/sky/units.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/units.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

namespace skerry::io::sky {
namespace {

/// In capitals, and without what only sets words apart: "K (T_mb)" gives "KTMB".
std::string bare(const std::string& text) {
  std::string letters = upper_case(text);
  const auto is_filler = [](char c) {
    return std::string_view(" _^.()[]").find(c) != std::string_view::npos;
  };
  letters.erase(std::remove_if(letters.begin(), letters.end(), is_filler), letters.end());
  return letters;
}

/// "TMB" for "Tmb", "K (T_mb)" or "Tmb [K]"; empty if the text names no scale.
std::string temperature_scale(const std::string& text) {
  static const std::regex pattern(R"(K?(TA[*']?|TR\*?|TMB|TB)K?)");
  const std::string key = bare(text);
  std::smatch parts;
  return std::regex_match(key, parts, pattern) ? parts.str(1) : "";
}

/// As astropy reads it. A single dish's flux density is per beam, whether it says so or not.
std::string standard_spelling(const std::string& text) {
  static const std::regex flux(R"((?:BEAM-1)?([KMU]?)(?:JY|JANSKYS?)(?:/BEAM|/BM|BEAM-1)?)");
  static const std::map<std::string, std::string> prefixes = {
      {"", ""}, {"K", "k"}, {"M", "m"}, {"U", "u"}};
  static const std::map<std::string, std::string> others = {{"K", "K"},         {"KELVIN", "K"},
                                                            {"MK", "mK"},       {"COUNTS", "count"},
                                                            {"COUNT", "count"}, {"CT", "count"}};
  const std::string key = bare(text);
  if (std::smatch parts; std::regex_match(key, parts, flux)) {
    return prefixes.at(parts.str(1)) + "Jy/beam";
  }
  const auto found = others.find(key);
  return found == others.end() ? text : found->second;
}

}  // namespace

double factor_to(const std::string& wanted, const std::string& unit, const std::string& place) {
  static const std::map<std::string, double> degrees = {
      {"RAD", 180 / M_PI},  {"RADIAN", 180 / M_PI}, {"RADIANS", 180 / M_PI},
      {"ARCMIN", 1.0 / 60}, {"ARCSEC", 1.0 / 3600}, {"H", 15},
      {"HOUR", 15},         {"HOURS", 15},          {"HOURANGLE", 15}};
  static const std::map<std::string, double> hertz = {{"HZ", 1},    {"HERTZ", 1}, {"KHZ", 1e3},
                                                      {"MHZ", 1e6}, {"GHZ", 1e9}, {"THZ", 1e12}};
  const std::string name = upper_case(trimmed(unit));
  if (name.empty() || wanted.empty()) return 1;
  const bool is_angle = wanted == "deg";
  if (!is_angle && wanted != "Hz") return conversion(unit, wanted, place).factor;
  if (is_angle && (name.find("DEG") != std::string::npos || name == "\u00b0")) return 1;
  const auto& factors = is_angle ? degrees : hertz;
  SKERRY_REQUIRE(factors.count(name) != 0,
                 fmt::format("{}: the unit {} is not one of {}; use {}", place, excerpt(unit),
                             is_angle ? "angle" : "frequency", wanted));
  return factors.at(name);
}

BrightnessUnit BrightnessUnit::of(const std::string& text, const std::string& scale) {
  if (const std::string named = temperature_scale(text); !named.empty()) return {"K", named};
  const std::string name = standard_spelling(text);
  return {name, name == "K" || name == "mK" ? temperature_scale(scale) : ""};
}

std::string BrightnessUnit::describe() const {
  return scale.empty() ? name : name + " (" + scale + ")";
}

bool BrightnessUnit::is_per_beam() const { return bare(name).find("/BEAM") != std::string::npos; }

bool BrightnessUnit::agrees_with(const BrightnessUnit& other) const {
  return (name.empty() || other.name.empty() || upper_case(name) == upper_case(other.name)) &&
         (scale.empty() || other.scale.empty() || scale == other.scale);
}

void BrightnessUnit::complete_from(const BrightnessUnit& other) {
  if (name.empty()) name = other.name;
  if (scale.empty()) scale = other.scale;
}

}  // namespace skerry::io::sky
