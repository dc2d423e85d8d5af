#include "io/units.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace skerry::io {
namespace {

/// In long double, so that a ratio such as inches to millimetres rounds to the usual number.
struct Unit {
  long double si = 1;
  std::array<int, 5> powers = {};  ///< of m, s, kg, K and the degree of angle
  double zero = 0;                 ///< where a scale of temperature has 0 degrees Celsius

  void multiply(const Unit& other, int power) {
    si *= std::pow(other.si, power);
    for (std::size_t k = 0; k < powers.size(); ++k) powers[k] += power * other.powers[k];
  }
};

/// Each unit after its names, which are parted by blanks.
using UnitTable = std::vector<std::pair<const char*, Unit>>;

constexpr long double foot = 0.3048L;

/// Of what can be multiplied and divided.
const UnitTable factors = {{"m meter meters metre metres", {1, {1}}},
                           {"mm millimeter millimeters millimetre millimetres", {1e-3L, {1}}},
                           {"cm centimeter centimeters centimetre centimetres", {1e-2L, {1}}},
                           {"km kilometer kilometers kilometre kilometres", {1e3L, {1}}},
                           {"in inch inches", {foot / 12, {1}}},
                           {"ft foot feet", {foot, {1}}},
                           {"mi mile miles", {5280 * foot, {1}}},
                           {"ha hectare hectares", {1e4L, {2}}},
                           {"acre acres", {43560 * foot * foot, {2}}},
                           {"l liter liters litre litres", {1e-3L, {3}}},
                           {"s sec secs second seconds", {1, {0, 1}}},
                           {"min mins minute minutes", {60, {0, 1}}},
                           {"h hr hrs hour hours", {3600, {0, 1}}},
                           {"d day days", {86400, {0, 1}}},
                           {"week weeks", {7 * 86400, {0, 1}}},
                           {"kg kilogram kilograms", {1, {0, 0, 1}}},
                           {"g gram grams", {1e-3L, {0, 0, 1}}},
                           {"mg", {1e-6L, {0, 0, 1}}},
                           {"k kelvin", {1, {0, 0, 0, 1}}},
                           {"n newton newtons", {1, {1, -2, 1}}},
                           {"pa pascal pascals", {1, {-1, -2, 1}}},
                           {"hpa mb mbar millibar millibars", {100, {-1, -2, 1}}},
                           {"kpa", {1e3L, {-1, -2, 1}}},
                           {"bar", {1e5L, {-1, -2, 1}}},
                           {"atm", {101325, {-1, -2, 1}}},
                           {"inhg", {3386.389L, {-1, -2, 1}}},
                           {"mmhg", {133.322387415L, {-1, -2, 1}}},
                           {"ly langley langleys", {41840, {0, -2, 1}}},
                           {"j joule joules", {1, {2, -2, 1}}},
                           {"kj", {1e3L, {2, -2, 1}}},
                           {"mj", {1e6L, {2, -2, 1}}},
                           {"w watt watts", {1, {2, -3, 1}}}};

/// Of what stands alone, without blanks, underscores and stops.
const UnitTable wholes = {
    {"1 - (-) 0-1 (0-1) [0-1] 0to1 none fraction frac proportion ratio unitless dimensionless "
     "nondimensional non-dimensional",
     {}},
    {"% percent", {1e-2L}},
    // U+FFFD is what read_text() makes of the degree sign in Windows-1252.
    {"c °c ºc \ufffdc oc ℃ degc degreec degreesc celsius degcelsius degreecelsius degreescelsius "
     "centigrade degreescentigrade",
     {1, {0, 0, 0, 1}}},
    {"k °k degk degreek degreesk kelvin kelvins degreekelvin degreeskelvin",
     {1, {0, 0, 0, 1}, 273.15}},
    {"f °f ºf \ufffdf of degf degreef degreesf fahrenheit degreefahrenheit degreesfahrenheit",
     {5.0L / 9, {0, 0, 0, 1}, 32}},
    {"° \ufffd deg degree degrees degreenorth degreesnorth degreeeast degreeseast degreesn "
     "degreese degreen degreee decimaldegrees arcdegree degreestrue degreesfromnorth "
     "degreesclockwisefromnorth",
     {1, {0, 0, 0, 0, 1}}},
    {"rad radian radians", {180 / 3.141592653589793238L, {0, 0, 0, 0, 1}}},
    {"ms msec millisecond milliseconds", {1e-3L, {0, 1}}},
    {"us microsecond microseconds", {1e-6L, {0, 1}}},
    {"ns nanosecond nanoseconds", {1e-9L, {0, 1}}},
    {"mps", {1, {1, -1}}},
    {"kph", {1 / 3.6L, {1, -1}}},
    {"mph", {0.44704L, {1, -1}}},
    {"kt kts kn knot knots", {1852 / 3600.0L, {1, -1}}},
    {"m3s cms cumec cumecs", {1, {3, -1}}},
    {"cfs", {foot * foot * foot, {3, -1}}}};

std::optional<Unit> look_up(const UnitTable& table, std::string_view name) {
  for (const auto& [names, unit] : table) {
    for (const std::string_view known : split(names, ' ')) {
      if (upper_case(known) == name) return unit;
    }
  }
  return std::nullopt;
}

using Replacements = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string replaced(std::string text, Replacements replacements) {
  for (const auto& [old, fresh] : replacements) {
    for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at))
      text.replace(at, old.size(), fresh);
  }
  return text;
}

/// Such as "M-2": a name and a power of one digit. A blank may be left out before a negative power,
/// as in "WM-2" and "KGM-2S-1".
bool multiply_by_term(Unit& unit, std::string_view term, int sign) {
  while (!term.empty()) {
    const std::size_t digit = term.find_first_of(decimal_digits);
    const bool has_power = digit != std::string_view::npos;
    const bool is_negative = has_power && digit > 0 && term[digit - 1] == '-';
    const std::string_view name = term.substr(0, is_negative ? digit - 1 : digit);
    std::optional<Unit> factor = look_up(factors, name);
    for (std::size_t cut = 1; is_negative && !factor && cut < name.size(); ++cut) {
      const auto first = look_up(factors, name.substr(0, cut));
      if (first) factor = look_up(factors, name.substr(cut));
      if (first && factor) unit.multiply(*first, sign);
    }
    if (!factor) return false;
    unit.multiply(*factor, sign * (is_negative ? -1 : 1) * (has_power ? term[digit] - '0' : 1));
    term.remove_prefix(has_power ? digit + 1 : term.size());
  }
  return true;
}

/// What stands between two slashes. A numerator may be 1, and what divides may start with a whole
/// number, as in "MM/3H" and "MM 3H-1".
bool multiply_by_terms(Unit& unit, std::string_view terms, int sign) {
  if (terms == "1") return true;
  for (std::string_view term : split(terms, ' ')) {
    const std::size_t length = std::min(term.find_first_not_of(decimal_digits), term.size());
    const bool is_inverse = term.size() > 2 && term.substr(term.size() - 2) == "-1";
    if ((sign < 0) != is_inverse && length > 0 && length < 5 && term[0] != '0' &&
        terms != term.substr(0, length)) {
      unit.si /= std::stoi(std::string(term.substr(0, length)));
      term.remove_prefix(length);
    }
    if (!multiply_by_term(unit, term, sign)) return false;
  }
  return true;
}

std::optional<Unit> parse(std::string_view written) {
  constexpr std::size_t longest = 60;
  if (trimmed(written).empty() || written.size() > longest) return std::nullopt;
  const std::string upper = upper_case(written);
  if (auto whole = look_up(wholes, replaced(upper, {{" ", ""}, {"_", ""}, {".", ""}})))
    return whole;
  const std::string product =
      replaced(upper, {{"**", ""},          {"^", ""},          {"{", ""},         {"}", ""},
                       {"(", ""},           {")", ""},          {"⁻", "-"},        {"¹", "1"},
                       {"²", "2"},          {"³", "3"},         {"·", " "},        {"*", " "},
                       {".", " "},          {"_", " "},         {" OF WATER", ""}, {" WATER", ""},
                       {" EQUIVALENT", ""}, {"H2O", ""},        {" W E", ""},      {" PER ", "/"},
                       {"/TIMESTEP", ""},   {"/TIME STEP", ""}, {"/STEP", ""},     {"-H", "H"}});
  Unit unit;
  int sign = 1;  // all that follows a slash divides, as in "kJ/m2 h"
  for (const std::string_view part : split(product, '/')) {
    if (trimmed(part).empty() || !multiply_by_terms(unit, trimmed(part), sign)) return std::nullopt;
    sign = -1;
  }
  return unit;
}

}  // namespace

std::optional<Conversion> find_conversion(std::string_view from, std::string_view to) {
  std::optional<Unit> source = parse(from);
  const std::optional<Unit> target = parse(to);
  if (!source || !target) return std::nullopt;
  constexpr Unit water{1000, {-3, 0, 1}};
  if (source->powers[2] == 1 && target->powers[2] == 0 && target->powers[0] == 1)
    source->multiply(water, -1);
  if (source->powers != target->powers) return std::nullopt;
  const auto factor = static_cast<double>(source->si / target->si);
  return Conversion{factor, target->zero / factor - source->zero};
}

bool is_unit(std::string_view text) { return parse(text).has_value(); }

bool names_no_unit(std::string_view text) {
  const std::string upper = upper_case(trimmed(text));
  const auto blanks = {"", "-", "NONE", "UNITLESS", "UNKNOWN", "UNSPECIFIED", "N/A", "NA"};
  return std::find(blanks.begin(), blanks.end(), upper) != blanks.end();
}

Conversion conversion(std::string_view from, std::string_view to, const std::string& place) {
  if (const auto found = find_conversion(from, to)) return *found;
  require_decoded(from, place);
  throw InputError(
      fmt::format("{} has the unit {}, which does not convert to {}", place, excerpt(from), to));
}

}  // namespace skerry::io
