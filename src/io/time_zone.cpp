#include "io/time_zone.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <map>

namespace skerry::io {

UtcOffset parse_zone(std::string_view label) {
  // North America's as the USGS writes them, and Europe's.
  static const std::map<std::string, double> abbreviations = {
      {"EST", -5}, {"EDT", -4}, {"CST", -6},  {"CDT", -5},  {"MST", -7},  {"MDT", -6},
      {"PST", -8}, {"PDT", -7}, {"AKST", -9}, {"AKDT", -8}, {"HST", -10}, {"WET", 0},
      {"WEST", 1}, {"BST", 1},  {"CET", 1},   {"CEST", 2},  {"EET", 2},   {"EEST", 3}};
  std::string name = upper_case(trimmed(label));
  if (const auto found = abbreviations.find(name); found != abbreviations.end())
    return found->second;
  if (name.size() > 3 && (name.rfind("UTC", 0) == 0 || name.rfind("GMT", 0) == 0)) name.erase(0, 3);
  return parse_stamp("1970-01-01 00:00 " + name).value_or(Stamp{}).zone;
}

}  // namespace skerry::io
