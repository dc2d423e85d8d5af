#include "io/sky/brightness_unit.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace skerry::io::sky {
namespace {

/// In capitals, and without what only sets words apart: "K (T_mb)" gives "KTMB".
std::string bare(const std::string& text) {
  std::string letters = upper_case(text);
  const auto is_filler = [](char c) {
    return std::string_view(" _()[]").find(c) != std::string_view::npos;
  };
  letters.erase(std::remove_if(letters.begin(), letters.end(), is_filler), letters.end());
  return letters;
}

bool is_temperature_scale(const std::string& name) {
  static const std::set<std::string> scales = {"TA", "TA*", "TA'", "TMB", "TR", "TR*", "TB"};
  return scales.count(name) != 0;
}

}  // namespace

BrightnessUnit BrightnessUnit::of(const std::string& text, const std::string& scale) {
  static const std::map<std::string, std::string> spellings = {
      {"K", "K"},          {"KELVIN", "K"},          {"MK", "mK"},
      {"JY", "Jy/beam"},   {"JY/BEAM", "Jy/beam"},   {"JYBEAM-1", "Jy/beam"},
      {"MJY", "mJy/beam"}, {"MJY/BEAM", "mJy/beam"}, {"MJYBEAM-1", "mJy/beam"},
      {"UJY", "uJy/beam"}, {"UJY/BEAM", "uJy/beam"}, {"JANSKY", "Jy/beam"},
      {"COUNTS", "count"}, {"COUNT", "count"},       {"CT", "count"}};
  const std::string key = bare(text);
  if (is_temperature_scale(key)) return {"K", key};
  if (key.rfind('K', 0) == 0 && is_temperature_scale(key.substr(1))) return {"K", key.substr(1)};
  const auto found = spellings.find(key);
  const std::string name = found == spellings.end() ? text : found->second;
  const bool has_scale = (name == "K" || name == "mK") && is_temperature_scale(bare(scale));
  return {name, has_scale ? bare(scale) : ""};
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
