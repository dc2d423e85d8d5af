#include "io/ueb/heading.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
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

UtcOffset zone_named(const std::string& text) {
  const std::string upper = upper_case(text);
  if (upper.rfind("UTC", 0) != 0 && upper.rfind("GMT", 0) != 0) return std::nullopt;
  return parse_stamp("2000-01-01 00:00" + upper.substr(3) + " UTC").value_or(Stamp{}).zone;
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
  for (std::size_t k = 0; k < bracketed; ++k) {  // such as "(mm, gauge 3)"
    const std::string bracket = given[k];
    for (const std::string_view part : split(bracket, ',')) given.emplace_back(trimmed(part));
  }
  for (const std::string_view mark : {":", " in "}) {
    const std::size_t at = line_.rfind(mark);
    if (at != std::string::npos && last == words_.size())
      given.emplace_back(trimmed(std::string_view(line_).substr(at + mark.size())));
  }
  // Such as "Wind km/h" or "prec_mm". A single letter may as well name a site.
  const std::string& name = words_[last - 1].name;
  if (const std::string end = name.substr(name.rfind('_') + 1); end.size() > 1)
    given.push_back(end);
  if (const auto found = std::find_if(given.begin(), given.end(), suits); found != given.end())
    return *found;
  given.resize(bracketed);
  const auto wrong = std::find_if(given.begin(), given.end(), [&](const std::string& text) {
    return is_unit(text) || (names_columns_ && text.find_first_of("0123456789") != 0);
  });
  return wrong == given.end() ? "" : *wrong;
}

UtcOffset Heading::zone() const {
  for (const Word& word : words_) {
    for (const std::string& bracket : word.brackets) {
      if (const UtcOffset zone = zone_named(bracket)) return zone;
    }
  }
  return std::nullopt;
}

}  // namespace skerry::io::ueb
