#include "io/text_series.hpp"

#include "core/text.hpp"
#include "io/units.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::io {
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

/// A title's "(-1)" or "(West)" is no zone, so only "utc", a region or a name in capitals counts.
TimeZone zone_named(std::string_view label) {
  const std::string name = upper_case(trimmed(label));
  const bool is_name = name.find_first_of("+-") != 0 && name == trimmed(label);
  const bool is_region = name.find('/') != std::string::npos && !is_unit(label);
  return TimeZone(is_name || is_region || name.rfind("UTC", 0) == 0 ? label : "");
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
  if (column == 4)
    return name.rfind("MIN", 0) == 0 || name == "MI" || name == "MN" || name == "MM" || name == "M";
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

TimeZone Heading::zone() const {
  std::vector<std::string> labels;
  for (const Word& word : words_) {
    for (const std::string& bracket : word.brackets) add_readings(bracket, labels);
    if (word.name.find("_UTC") != std::string::npos) labels.emplace_back("UTC");
  }
  if (const std::size_t at = line_.rfind(" in UTC"); at != std::string::npos)
    labels.push_back(line_.substr(at + 4));
  for (const std::string& label : labels) {
    if (const TimeZone zone = zone_named(label)) return zone;
  }
  return TimeZone();
}

std::vector<std::string> Heading::brackets() const {
  std::vector<std::string> all;
  for (const Word& word : words_) all.insert(all.end(), word.brackets.begin(), word.brackets.end());
  return all;
}

TextSeries::TextSeries(NumberLines& file, const std::string& name, std::size_t values,
                       bool end_there, double until) {
  read_heading(file);
  read_rows(file, until);
  const auto is_part_of_time = [](double x) { return x >= 0 && x < 60 && x == std::floor(x); };
  // Without a name, minutes show by a further column, and by staying the same or telling apart the
  // rows of one hour.
  for (const double hours : {1.0 / 60, 1.0 / 3600}) {
    const std::size_t column = value_column;
    const bool is_named = heading.names_part_of_time(column);
    if (!is_named && (!is_filled(column + values) || heading.find(name) == column)) return;
    bool varies = false;
    std::size_t others = 0;
    std::size_t repeats = 0;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double value = number(rows[k], column);
      if (std::isnan(value)) continue;
      others += is_part_of_time(value) ? 0 : 1;
      varies = varies || value != number(rows[0], column);
      repeats += k > 0 && rows[k].hours == rows[k - 1].hours ? 1 : 0;
    }
    if (100 * others > rows.size()) return;
    const bool is_like_time = end_there || !varies || 10 * repeats >= rows.size();
    const bool has_other_name = heading.columns() > column + values;
    SKERRY_REQUIRE(is_named || is_like_time != has_other_name,
                   file.path() << ": column " << column + 1
                               << " could be the value or a part of the time; name the columns in "
                                  "the heading, as in 'Year Month Day Hour Minute "
                               << name << "'");
    if (!is_named && !is_like_time) return;
    for (Row& row : rows) {
      if (is_part_of_time(number(row, column))) row.hours += hours * number(row, column);
    }
    ++value_column;
  }
}

bool TextSeries::is_filled(std::size_t column) const {
  const auto reaches = [&](const Row& row) { return row.width > column; };
  return 2 * std::count_if(rows.begin(), rows.end(), reaches) > rows.end() - rows.begin();
}

/// Leaves the file before the first row.
void TextSeries::read_heading(NumberLines& file) {
  const std::int64_t title_line = file.line_number();
  heading_place = file.place();
  for (file.hold_line(); file.next_line();) {
    const bool is_title = file.line_number() == title_line;
    if (is_title ? file.has_row() : file.has_number()) break;  // a title may start with a number
    if (Heading line(file.line()); is_title || line.columns() > 0) {
      title = std::exchange(heading, std::move(line));
      heading_place = file.place();
    }
  }
  file.hold_line();
}

void TextSeries::read_rows(NumberLines& file, double until) {
  while (file.next_line()) {
    if (!file.has_number()) continue;
    Time time{};
    try {
      time = file.time("the row's date");
    } catch (const InputError&) {
      if (rows.empty() || rows.back().hours < until) throw;
      continue;
    }
    has_hour_0 = has_hour_0 || time.hour == 0;
    has_hour_24 = has_hour_24 || time.hour == 24;
    const std::size_t first = numbers_.size();
    try {
      while (numbers_.size() == first || file.has_number())
        numbers_.push_back(file.number("the value after the time"));
    } catch (const InputError& error) {
      errors[file.line_number()] = error.what();
    }
    rows.push_back({file.line_number(), 24.0 * time.day + time.hour, first,
                    time_columns + numbers_.size() - first});
  }
}

}  // namespace skerry::io
