#pragma once

#include "core/calendar.hpp"
#include "io/text_file.hpp"

namespace skerry::io {

/// A text file in free format, as UEB, CAMELS and Gichamo & Tarboton (2019) write them: the leading
/// items of a line count, and its rest is a comment. Blank lines are skipped. Every call that reads
/// throws InputError if it cannot, with the place and `what` it was after.
class NumberLines {
 public:
  explicit NumberLines(const std::string& path) : lines_(path) {}

  const std::string& path() const { return lines_.path(); }
  std::string place() const { return lines_.place(); }
  std::int64_t line_number() const { return lines_.number(); }
  std::string_view line() const { return lines_.line(); }

  bool next_line();  ///< false at the end
  void require_line(const std::string& what);

  /// Makes the next line this one again.
  void hold_line() { is_held_ = true; }

  /// How many numbers the rest of the line starts with. Takes none of them.
  std::size_t count_numbers() const;

  /// Whether they are a year, a month, a day, an hour and at least one more.
  bool has_row() const;

  /// Throws InputError unless they are `count`.
  void require_numbers(std::size_t count, const std::string& what) const;

  // These take the line's next item.

  /// May be NaN. A decimal comma counts unless it could part thousands.
  double number(std::string_view what);
  std::int64_t integer(const std::string& what, std::int64_t lowest, std::int64_t highest);
  bool has_number();

  /// Year, month, day and, if it `has_hour`, the hour, which stays 24 if it is written so.
  Time time(std::string_view what, bool has_hour = true);

  /// Up to a blank or "//", or in quotes.
  std::string word(const std::string& what);

  [[noreturn]] void fail(const std::string& cause) const;

 protected:
  static constexpr std::string_view blanks = " \t\f\v\x1a";  // DOS ends a file with the last

  void skip_blanks();

  LineReader lines_;
  std::string_view rest_;
  bool is_held_ = false;

 private:
  bool has_decimal_commas();

  std::optional<bool> decimal_commas_;
};

}  // namespace skerry::io
