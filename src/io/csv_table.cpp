#include "io/csv_table.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace skerry::io {
namespace {

constexpr int max_title_lines = 1000;

/// Also without the no-break spaces that spreadsheets and web pages leave behind.
std::string cleaned(std::string field) {
  for (std::size_t at = 0; (at = field.find("\u00a0", at)) != std::string::npos;) {
    field.replace(at, 2, " ");
  }
  return std::string(trimmed(field));
}

std::string name_of(std::string_view heading) {
  std::string name = upper_case(trimmed(heading));
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

/// Not every row that starts with #: a spreadsheet's #N/A is a value, and a wrong one.
bool is_comment(const std::vector<std::string>& fields) {
  const std::string& first = fields[0];
  return first == "#" || first.rfind("# ", 0) == 0 ||
         (fields.size() == 1 && first[0] == '#' && upper_case(first) != first);
}

/// The mark of a number such as 2,000 or 12.500, which can be read in two ways; else 0.
char doubtful_mark(std::string_view field) {
  field.remove_prefix(field.find_first_of("+-") == 0 ? 1 : 0);
  const std::size_t at = field.find_first_not_of("0123456789");
  const bool fits = at >= 1 && at <= 3 && field[0] != '0' && field.size() == at + 4 &&
                    field.find_last_not_of("0123456789") == at;
  return fits && (field[at] == ',' || field[at] == '.') ? field[at] : '\0';
}

std::optional<double> number_in(std::string field) {
  std::replace(field.begin(), field.end(), ',', '.');
  return parse_number(field);
}

}  // namespace

CsvTable::CsvTable(const std::string& path, const std::function<bool(const CsvTable&)>& is_header,
                   const std::string& wanted)
    : path_(path), text_(read_text(InputFile(path))) {
  for (int line = 1; line <= max_title_lines && position_ < text_.size(); ++line) {
    const std::size_t start = position_;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      separator_ = separator;
      position_ = start + (text_[start] == '#' ? 1 : 0);  // as NumPy's savetxt writes a header
      next_line_ = line;
      read_fields(false);
      take_fields_as_names();
      first_row_ = position_;
      if (is_header(*this) && (separator != ' ' || numbers_follow())) return;
    }
  }
  throw InputError(path + ": no header line names the columns " + wanted + "; the file starts " +
                   excerpt(text_.substr(0, text_.find('\n'))));
}

CsvTable::CsvTable(const std::string& path, const std::vector<std::string>& columns)
    : CsvTable(
          path,
          [&](const CsvTable& table) {
            return std::all_of(columns.begin(), columns.end(),
                               [&](const std::string& name) { return table.find_column(name); });
          },
          fmt::format("{}", fmt::join(columns, ", "))) {}

bool CsvTable::read_fields(bool quotes_span_lines) {
  line_ = next_line_;
  fields_.clear();
  if (position_ >= text_.size()) return false;
  std::string field;
  bool quoted = false;
  const auto end_field = [&] {
    if (separator_ != ' ' || !field.empty()) fields_.push_back(cleaned(field));
    field.clear();
  };
  while (position_ < text_.size()) {
    const char c = text_[position_++];
    next_line_ += c == '\n' ? 1 : 0;
    if (c == '\n' && !(quoted && quotes_span_lines)) break;
    if (quoted && c == '"' && text_[position_] == '"') {
      field += text_[position_++];
    } else if (c == '"' && (quoted || trimmed(field).empty())) {
      quoted = !quoted;
    } else if (!quoted && (c == separator_ || (separator_ == ' ' && c == '\t'))) {
      end_field();
    } else {
      field += c;
    }
  }
  SKERRY_REQUIRE(!quoted || !quotes_span_lines, place() << ": a quote is never closed");
  end_field();
  return true;
}

/// Tells a header of words from a title that merely mentions the columns.
bool CsvTable::numbers_follow() {
  const auto here = std::make_pair(position_, next_line_);
  while (read_fields(false) && fields_.empty()) continue;
  std::tie(position_, next_line_) = here;
  return fields_.size() == names_.size() &&
         std::any_of(fields_.begin(), fields_.end(), [](const std::string& field) {
           return parse_number(field.substr(0, field.find(','))).has_value();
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
    all.position_ = first_row_;
    std::string& marks = decimal_marks_.emplace();
    while (all.read_fields(false)) {
      for (const std::string& field : all.fields_) {
        const std::size_t at = field.find_first_of(",.");
        if (at == std::string::npos || marks.find(field[at]) != std::string::npos) continue;
        if (doubtful_mark(field) == 0 && number_in(field)) marks += field[at];
      }
    }
  }
  return decimal_marks_->empty() ? mark == separator_
                                 : decimal_marks_->find(mark) == std::string::npos;
}

double CsvTable::number(std::size_t column) const {
  SKERRY_REQUIRE(column < fields_.size() && !fields_[column].empty(),
                 place() << ": " << headings_[column] << " has no value");
  const char mark = doubtful_mark(fields_[column]);
  SKERRY_REQUIRE(mark == 0 || !parts_thousands(mark),
                 place() << ": " << headings_[column] << " is " << excerpt(fields_[column])
                         << ", whose mark may part thousands; write numbers without those");
  const auto value = number_in(fields_[column]);
  SKERRY_REQUIRE(value && std::isfinite(*value), place() << ": " << headings_[column] << " is "
                                                         << excerpt(fields_[column])
                                                         << ", not a finite number");
  return *value;
}

double CsvTable::number_or_nan(std::size_t column) const {
  const std::string field = upper_case(text(column));
  for (const char* mark : {"", "NA", "NAN", "N/A", "#N/A", "NULL", "M"}) {
    if (field == mark) return NAN;
  }
  return number(column);
}

DayOrder CsvTable::day_order(std::size_t column) const {
  const auto [known, is_new] = day_orders_.emplace(column, DayOrder::unknown);
  if (!is_new) return known->second;
  CsvTable all = *this;
  all.position_ = first_row_;
  while (known->second == DayOrder::unknown && all.read_fields(false)) {
    const bool fits_day_first = parse_time(all.text(column), DayOrder::day_first).has_value();
    if (fits_day_first != parse_time(all.text(column), DayOrder::month_first).has_value())
      known->second = fits_day_first ? DayOrder::day_first : DayOrder::month_first;
  }
  return known->second;
}

Stamp CsvTable::stamp(std::size_t column) const {
  const std::string field = text(column);
  const DayOrder order = day_order(column);
  if (const auto found = parse_stamp(field, order)) return *found;
  const bool is_date =
      parse_time(field, DayOrder::day_first) || parse_time(field, DayOrder::month_first);
  throw InputError(fmt::format(
      "{}: {} is {}, {}", place(), headings_[column], excerpt(field),
      !is_date ? "not a date with a year of four digits, such as 2010-04-01 or 2010-04-01T06:00"
      : order == DayOrder::unknown
          ? "and no row shows whether the day or the month is first; write the year first"
          : "but another row has day and month the other way round"));
}

std::string CsvTable::place() const { return path_ + ", line " + std::to_string(line_); }

}  // namespace skerry::io
