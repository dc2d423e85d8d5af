#include "io/number_lines.hpp"

#include "core/text.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skerry::io {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

bool has_at(std::string_view text, std::size_t at, std::string_view any_of) {
  return at < text.size() && any_of.find(text[at]) != std::string_view::npos;
}

/// Whether a number of this length has a second mark, as in 1.234,5.
bool runs_on(std::string_view text, std::size_t length) {
  return has_at(text, length, ".,") && has_at(text, length + 1, "0123456789");
}

}  // namespace

void NumberLines::fail(const std::string& cause) const { throw InputError(place() + ": " + cause); }

void NumberLines::skip_blanks() {
  while (has_at(rest_, 0, blanks) || has_at(rest_, 0, ";") || rest_.rfind(no_break_space, 0) == 0) {
    rest_.remove_prefix(rest_[0] == no_break_space[0] ? no_break_space.size() : 1);
  }
}

bool NumberLines::next_line() {
  while (std::exchange(is_held_, false) || lines_.next()) {
    rest_ = lines_.line();
    skip_blanks();
    if (!rest_.empty()) return true;
  }
  return false;
}

void NumberLines::require_line(const std::string& what) {
  if (!next_line()) fail("the file ends here, before " + what);
}

/// Whether another number of the file can only have a decimal comma, and none has a point.
bool NumberLines::has_decimal_commas() {
  if (decimal_commas_) return *decimal_commas_;
  bool comma = false;
  bool point = false;
  NumberLines again = *this;
  again.lines_.rewind();
  again.lines_.next();  // the title
  while (again.next_line()) {
    while (again.has_number()) {
      const Numeral numeral(again.rest_);
      comma = comma || (numeral.mark == ',' && !numeral.may_part_thousands &&
                        !runs_on(again.rest_, numeral.length));
      point = point || numeral.mark == '.';
      again.rest_.remove_prefix(numeral.length);
    }
  }
  return *(decimal_commas_ = comma && !point);
}

bool NumberLines::has_number() {
  skip_blanks();
  return Numeral(rest_).length > 0;
}

std::size_t NumberLines::count_numbers() const {
  std::size_t count = 0;
  for (NumberLines ahead = *this; ahead.has_number(); ++count) {
    const std::size_t length = Numeral(ahead.rest_).length;
    ahead.rest_.remove_prefix(length + (has_at(ahead.rest_, length, ",") ? 1 : 0));
  }
  return count;
}

bool NumberLines::has_row() const {
  try {
    NumberLines(*this).time("");
    return count_numbers() > 4;
  } catch (const InputError&) {
    return false;
  }
}

void NumberLines::require_numbers(std::size_t count, const std::string& what) const {
  if (const std::size_t found = count_numbers(); found != count)
    fail(fmt::format("{} has {} numbers, but needs {}: {}", excerpt(line()), found, count, what));
}

double NumberLines::number(std::string_view what) {
  skip_blanks();
  const Numeral numeral(rest_);
  const std::string_view text = rest_.substr(0, numeral.length);
  if (rest_.empty()) fail(fmt::format("the line ends before {}", what));
  if (text.empty()) fail(fmt::format("{} must be a number, but is {}", what, excerpt(rest_)));
  if (runs_on(rest_, numeral.length)) {
    fail(fmt::format(
        "cannot read {} from {}; part numbers with blanks, and write decimals after a point", what,
        excerpt(rest_)));
  }
  if (numeral.mark == ',' && numeral.may_part_thousands && !has_decimal_commas()) {
    fail(fmt::format(
        "the comma in {}, {}, could mark decimals or thousands; write a point, or leave it out",
        what, excerpt(text)));
  }
  if (!numeral.value) fail(fmt::format("{}, {}, is out of range", what, excerpt(text)));
  rest_.remove_prefix(numeral.length + (has_at(rest_, numeral.length, ",") ? 1 : 0));
  return *numeral.value;
}

Time NumberLines::time(std::string_view what, bool has_hour) {
  const std::string_view start = trimmed(rest_);
  const double year = number("the year");
  const double month = number("the month");
  const double day = number("the day");
  const double hour = has_hour ? number("the hour") : 0;
  const auto whole = [](double x) {
    return std::fabs(x) < 1e4 && x == std::floor(x) ? static_cast<int>(x) : 0;
  };
  const Date date{whole(year), whole(month), whole(day)};
  if (!is_valid(date) || !(hour >= 0 && hour <= 24)) {
    fail(fmt::format("{} is not a time: {} does not start with year, month{}", what, excerpt(start),
                     has_hour ? ", day and hour" : " and day"));
  }
  return {day_number(date), hour};
}

std::int64_t NumberLines::integer(const std::string& what, std::int64_t lowest,
                                  std::int64_t highest) {
  const double value = number(what);
  if (value != std::floor(value) || value < static_cast<double>(lowest) ||
      value > static_cast<double>(highest)) {
    fail(fmt::format("{} is {:g}, but must be a whole number from {} to {}", what, value, lowest,
                     highest));
  }
  return static_cast<std::int64_t>(value);
}

std::string NumberLines::word(const std::string& what) {
  skip_blanks();
  const std::size_t closing = has_at(rest_, 0, "\"'") ? rest_.find(rest_[0], 1) : std::string::npos;
  const bool is_quoted = closing != std::string::npos;
  const std::size_t end = is_quoted ? closing + 1
                                    : std::min({rest_.find_first_of(blanks), rest_.find("//"),
                                                rest_.find(no_break_space), rest_.size()});
  const std::string_view word = is_quoted ? rest_.substr(1, closing - 1) : rest_.substr(0, end);
  if (word.empty()) fail("the line ends before " + what);
  rest_.remove_prefix(end);
  return std::string(word);
}

}  // namespace skerry::io
