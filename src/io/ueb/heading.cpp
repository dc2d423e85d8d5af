#include "io/ueb/heading.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/time_zone.hpp"
#include "io/units.hpp"

#include <algorithm>

namespace skerry::io::ueb {
namespace {

/// The place of the bracket that closes the one at `open`, or the end.
std::size_t closing_bracket(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if ((text[at] == ')' || text[at] == ']') && --depth == 0) return at;
  }
  return text.size();
}

/// A title's "(-1)" or "(West)" is no zone, so only a name in capitals counts, or "utc".
UtcOffset zone_named(std::string_view label) {
  const std::string name = upper_case(trimmed(label));
  const bool is_name = name.find_first_of("+-") != 0 && name == trimmed(label);
  return is_name || name.rfind("UTC", 0) == 0 ? parse_zone(name) : std::nullopt;
}

/// Where a bracket may hold its unit: the whole, a part as in "mm, gauge 3", or what follows a
/// first word as in "total mm".
void add_readings(const std::string& bracket, std::vector<std::string>& readings) {
  for (const std::string_view part : split(bracket, ',')) readings.emplace_back(trimmed(part));
  const std::size_t blank = bracket.find(' ');
  const std::string first = upper_case(bracket.substr(0, blank));
  if (blank != std::string::npos && (first == "IN" || first == "TOTAL"))
    readings.push_back(bracket.substr(blank + 1));
}

/// Of a name such as "KM/H", "PREC_MM" or "WIND_KM_H", the longest first. A single letter may as
/// well name a site.
void add_suffixes(std::string name, std::vector<std::string>& readings) {
  for (std::size_t cut = 0; cut != std::string::npos && name.size() > 1; name.erase(0, cut + 1)) {
    readings.push_back(name);
    std::replace(readings.back().begin(), readings.back().end(), '_', '/');
    readings.push_back(name);
    cut = name.find('_');
  }
}

}  // namespace

Heading::Heading(std::string_view line) : line_(line.substr(0, line.find("//"))) {
  constexpr std::string_view separators = " \t,;\"#";
  for (std::size_t at = 0; (at = line_.find_first_not_of(separators, at)) != std::string::npos;) {
    if (line_[at] == '(' || line_[at] == '[') {
      const std::size_t end = closing_bracket(line_, at);
      if (words_.empty()) words_.emplace_back();
      words_.back().brackets.emplace_back(
          trimmed(std::string_view(line_).substr(at + 1, end - at - 1)));
      at = end + 1;
    } else {
      const std::size_t end = line_.find_first_of(std::string(separators) + "([", at);
      words_.push_back({upper_case(line_.substr(at, end - at)), {}});
      at = end;
    }
  }
  names_columns_ =
      words_.size() > 4 && words_[0].name.rfind('Y', 0) == 0 && words_[3].name.rfind('H', 0) == 0;
}

bool Heading::names_part_of_time(std::size_t column) const {
  if (column + 1 >= columns()) return false;
  const std::string& name = words_[column].name;
  if (column == 4) return name.rfind("MI", 0) == 0 || name == "MN" || name == "MM" || name == "M";
  return name.rfind("SE", 0) == 0 || name == "SS" || name == "S";
}

std::optional<std::size_t> Heading::find(const std::string& name) const {
  for (std::size_t column = 0; column < columns(); ++column) {
    if (words_[column].name == upper_case(name)) return column;
  }
  return std::nullopt;
}

std::string Heading::unit(std::size_t column, bool is_last,
                          const std::function<bool(const std::string&)>& suits) const {
  if (words_.empty()) return "";
  // The last column's name may have several words, as in "Air temperature (K)".
  const std::size_t first = names_columns_ ? std::min(column, words_.size() - 1) : 0;
  const std::size_t last = names_columns_ && !is_last ? first + 1 : words_.size();
  std::vector<std::string> given;
  for (std::size_t k = first; k < last; ++k) {
    for (const std::string& bracket : words_[k].brackets) {
      if (!names_no_unit(bracket) && !zone_named(bracket)) given.push_back(bracket);
    }
  }
  const std::size_t bracketed = given.size();
  for (std::size_t k = 0; k < bracketed; ++k) add_readings(std::string(given[k]), given);
  for (const std::string_view mark : {":", " in "}) {
    const std::size_t at = line_.rfind(mark);
    if (at != std::string::npos && last == words_.size())
      given.emplace_back(trimmed(std::string_view(line_).substr(at + mark.size())));
  }
  add_suffixes(words_[last - 1].name, given);
  if (const auto found = std::find_if(given.begin(), given.end(), suits); found != given.end())
    return *found;
  given.resize(bracketed);
  const auto wrong = std::find_if(given.begin(), given.end(), [&](const std::string& text) {
    if (text.find_first_of("0123456789") == 0) return is_unit(text);
    return names_columns_ || is_unit(text.substr(0, text.find('/')));
  });
  return wrong == given.end() ? "" : *wrong;
}

UtcOffset Heading::zone() const {
  std::vector<std::string> labels;
  for (const Word& word : words_) {
    for (const std::string& bracket : word.brackets) add_readings(bracket, labels);
    if (word.name.find("_UTC") != std::string::npos) labels.emplace_back("UTC");
  }
  if (const std::size_t at = line_.rfind(" in UTC"); at != std::string::npos)
    labels.push_back(line_.substr(at + 4));
  for (const std::string& label : labels) {
    if (const UtcOffset zone = zone_named(label)) return zone;
  }
  return std::nullopt;
}

}  // namespace skerry::io::ueb
