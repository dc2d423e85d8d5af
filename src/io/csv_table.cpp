#include "io/csv_table.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace skerry::io {
namespace {

constexpr int max_title_lines = 1000;

/// Also without the no-break spaces that spreadsheets and web pages leave behind, and without the
/// apostrophe by which CsvWriter keeps a spreadsheet from running it.
std::string cleaned(std::string field) {
  const auto is_plain = [](unsigned char c) { return c > '\'' && c < 127; };
  if (std::all_of(field.begin(), field.end(), is_plain)) return field;
  for (std::size_t at = 0; (at = field.find("\u00a0", at)) != std::string::npos;) {
    field.replace(at, 2, " ");
  }
  const std::string_view text = trimmed(field);
  return std::string(text.substr(looks_like_formula(text) && text[0] == '\'' ? 1 : 0));
}

std::string name_of(std::string_view heading) {
  std::string name = upper_case(trimmed(heading));
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

/// The value of a finite number whose point, if any, cannot part thousands. Most are such.
std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
  const bool may_part_thousands = text.size() > 4 && text[text.size() - 4] == '.';
  if (error != std::errc() || stop != end || may_part_thousands || !std::isfinite(value))
    return std::nullopt;
  return value;
}

/// Not every row that starts with #: a spreadsheet's #N/A is a value, and a wrong one.
bool is_comment(const std::vector<std::string>& fields) {
  const std::string& first = fields[0];
  return first == "#" || first.rfind("# ", 0) == 0 ||
         (fields.size() == 1 && first[0] == '#' && upper_case(first) != first);
}

}  // namespace

bool looks_like_formula(std::string_view text) {
  const std::size_t at = text.find_first_not_of('\'');
  return at != std::string::npos && text.find_first_of("=+-@\t\r") == at;
}

CsvTable::CsvTable(const std::string& path, const std::function<bool(const CsvTable&)>& is_header,
                   const std::string& wanted)
    : lines_(path), header_(lines_) {
  std::string start;
  while (lines_.number() < max_title_lines && lines_.next()) {
    if (lines_.number() == 1) start = excerpt(lines_.line());
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      separator_ = separator;
      // NumPy's savetxt starts a header with #.
      split_fields(lines_.line().substr(lines_.line().rfind('#', 0) == 0 ? 1 : 0), false);
      take_fields_as_names();
      if (!is_header(*this) || (separator == ' ' && !numbers_follow())) continue;
      take_row_of_units();
      header_ = lines_;
      return;
    }
  }
  throw InputError(path + ": no header line names the columns " + wanted + "; the file starts " +
                   start);
}

CsvTable::CsvTable(const std::string& path, const std::vector<std::string>& columns)
    : CsvTable(
          path,
          [&](const CsvTable& table) {
            return std::all_of(columns.begin(), columns.end(),
                               [&](const std::string& name) { return table.find_column(name); });
          },
          fmt::format("{}", fmt::join(columns, ", "))) {}

void CsvTable::split_fields(std::string_view line, bool quotes_span_lines) {
  line_ = lines_.number();
  fields_.clear();
  std::string field;
  bool quoted = false;
  const auto end_field = [&] {
    if (separator_ != ' ' || !field.empty()) fields_.push_back(cleaned(field));
    field.clear();
  };
  for (std::size_t at = 0; at < line.size() || (quoted && quotes_span_lines);) {
    if (at == line.size()) {
      SKERRY_REQUIRE(lines_.next(), place() << ": a quote is never closed");
      line = lines_.line();
      at = 0;
      field += '\n';
      continue;
    }
    const char c = line[at++];
    if (quoted && c == '"' && line.substr(at, 1) == "\"") {
      field += line[at++];
    } else if (c == '"' && (quoted || trimmed(field).empty())) {
      quoted = !quoted;
    } else if (!quoted && (c == separator_ || (separator_ == ' ' && c == '\t'))) {
      end_field();
    } else {
      field += c;
    }
  }
  end_field();
}

bool CsvTable::read_fields(bool quotes_span_lines) {
  const bool has_line = lines_.next();
  split_fields(has_line ? lines_.line() : "", quotes_span_lines);
  return has_line;
}

/// Tells a header of words from a title that merely mentions the columns.
bool CsvTable::numbers_follow() const {
  CsvTable next = *this;
  while (next.read_fields(false) && next.fields_.empty()) continue;
  return next.fields_.size() == names_.size() &&
         std::any_of(next.fields_.begin(), next.fields_.end(), [](const std::string& field) {
           // The whole part counts, also in 1,5 and in the angles 05:35:17 and 5h35m17s.
           return parse_number(field.substr(0, field.find_first_of(",:h"))).has_value();
         });
}

void CsvTable::take_fields_as_names() {
  headings_ = fields_;
  names_.clear();
  units_.clear();
  for (const std::string& field : fields_) {
    const std::size_t open = field.find_first_of("([");
    const bool has_unit = open != std::string::npos && field.find_last_of(")]") == field.size() - 1;
    names_.push_back(name_of(has_unit ? field.substr(0, open) : field));
    units_.push_back(has_unit ? field.substr(open + 1, field.size() - open - 2) : "");
  }
}

/// Data loggers and spreadsheets often put the units in a row of their own, below the names.
void CsvTable::take_row_of_units() {
  CsvTable next = *this;
  if (!next.read_fields(false) || next.fields_.size() > units_.size()) return;
  if (next.field(0) == "5s") {  // the USGS's tables have the columns' widths there
    lines_ = next.lines_;
    return;
  }
  std::vector<std::string> units = units_;
  bool has_unit = false;
  for (std::size_t k = 0; k < next.fields_.size(); ++k) {
    std::string unit = next.fields_[k];
    if (unit.find_first_of("([") == 0) unit = unit.substr(1, unit.size() - 2);
    if (names_no_unit(unit) || upper_case(unit).find("YYYY") != std::string::npos) continue;
    if (parse_number(unit) || !(is_unit(unit) || TimeZone(unit))) return;
    if (units[k].empty()) units[k] = unit;
    has_unit = true;
  }
  if (!has_unit) return;
  units_ = units;
  lines_ = next.lines_;
}

std::optional<std::size_t> CsvTable::find_column(const std::string& name) const {
  const auto found = std::find(names_.begin(), names_.end(), name_of(name));
  if (found == names_.end()) return std::nullopt;
  SKERRY_REQUIRE(std::find(found + 1, names_.end(), *found) == names_.end(),
                 place() << ": two columns are named " << name);
  return found - names_.begin();
}

std::optional<std::size_t> CsvTable::find_any(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (const auto column = find_column(name)) return column;
  }
  return std::nullopt;
}

bool CsvTable::next_row() {
  while (read_fields(true)) {
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (fields_.empty() || is_comment(fields_)) continue;
    SKERRY_REQUIRE(fields_.size() <= names_.size(),
                   place() << ": " << fields_.size() << " values under " << names_.size()
                           << " column names; with decimal commas, part the columns by semicolons");
    return true;
  }
  return false;
}

bool CsvTable::parts_thousands(char mark) const {
  if (!decimal_marks_) {
    CsvTable all = *this;
    all.lines_ = header_;
    std::string& marks = decimal_marks_.emplace();
    while (all.read_fields(false)) {
      for (const std::string& field : all.fields_) {
        const Numeral numeral(field);
        if (numeral.mark != '\0' && numeral.length == field.size() && !numeral.may_part_thousands &&
            marks.find(numeral.mark) == std::string::npos)
          marks += numeral.mark;
      }
    }
  }
  return decimal_marks_->empty() ? mark == separator_
                                 : decimal_marks_->find(mark) == std::string::npos;
}

std::string CsvTable::text(std::size_t column) const {
  if (column < fields_.size()) require_decoded(fields_[column], place());
  return std::string(field(column));
}

double CsvTable::number(std::size_t column) const {
  const std::string_view text = field(column);
  if (const auto value = plain_number(text)) return *value;
  SKERRY_REQUIRE(!text.empty(), place() << ": " << headings_[column] << " has no value");
  const Numeral numeral(text);
  const bool is_grouped =
      numeral.length < text.size()
          ? numeral.length > 0 && text.find_first_not_of("0123456789., ", 1) == std::string::npos
          : numeral.may_part_thousands && parts_thousands(numeral.mark);
  SKERRY_REQUIRE(
      !is_grouped && numeral.length == text.size() && std::isfinite(numeral.value.value_or(NAN)),
      place() << ": " << headings_[column] << " is " << excerpt(text)
              << (is_grouped ? ", whose mark may part thousands; write numbers without those"
                             : ", not a finite number"));
  return *numeral.value;
}

double CsvTable::number_or_nan(std::size_t column) const {
  if (const auto value = plain_number(field(column))) return *value;
  const std::string text = upper_case(field(column));
  for (const char* mark : {"", "NA", "NAN", "N/A", "#N/A", "NULL", "M"}) {
    if (text == mark) return NAN;
  }
  return number(column);
}

DayOrder CsvTable::day_order(std::size_t column) const {
  const auto [known, is_new] = day_orders_.emplace(column, DayOrder::unknown);
  if (!is_new) return known->second;
  CsvTable all = *this;
  all.lines_ = header_;
  while (known->second == DayOrder::unknown && all.read_fields(false)) {
    const bool fits_day_first = parse_stamp(all.field(column), DayOrder::day_first).has_value();
    if (fits_day_first != parse_stamp(all.field(column), DayOrder::month_first).has_value())
      known->second = fits_day_first ? DayOrder::day_first : DayOrder::month_first;
  }
  return known->second;
}

Stamp CsvTable::stamp(std::size_t column) const {
  const std::string_view text = field(column);
  const bool starts_with_year = text.find_first_not_of("0123456789") >= 4;
  const DayOrder order = starts_with_year ? DayOrder::unknown : day_order(column);
  if (const auto found = parse_stamp(text, order)) return *found;
  throw InputError(fmt::format(
      "{}: {} is {}, {}", place(), headings_[column], excerpt(text),
      !is_date(text)
          ? "not a date with a year of four digits, such as 2010-04-01 or 2010-04-01T06:00"
      : order == DayOrder::unknown
          ? "and no row shows whether the day or the month is first; write the year first"
          : "but another row has day and month the other way round"));
}

std::string CsvTable::place() const { return lines_.path() + ", line " + std::to_string(line_); }

}  // namespace skerry::io
