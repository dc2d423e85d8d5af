#pragma once

// Text files, and the numbers in them.

#include "io/input_file.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::io {

inline constexpr std::string_view decimal_digits = "0123456789";

/// The file's text in UTF-8, with "\n" for every kind of line end. The file is in UTF-8, or in what
/// its byte order mark says. Other bytes become U+FFFD, which does no harm in a title or a comment.
/// Throws InputError if the file is not text.
std::string read_text(const InputFile& file);

/// Throws InputError, which starts with `place`, if read_text() has lost a character of `text`.
void require_decoded(std::string_view text, const std::string& place);

/// The lines of what read_text() gives. A copy shares the text, and reads on by itself.
class LineReader {
 public:
  explicit LineReader(const std::string& path);

  bool next();  ///< false at the end
  void rewind() { position_ = number_ = 0; }

  std::string_view line() const { return line_; }
  std::int64_t number() const { return number_; }  ///< from 1
  const std::string& path() const { return path_; }

  /// The file and the present line, to start a message with.
  std::string place() const { return path_ + ", line " + std::to_string(number_); }

 private:
  std::string path_;
  std::shared_ptr<const std::string> text_;
  std::string_view line_;
  std::size_t position_ = 0;
  std::int64_t number_ = 0;
};

/// The pieces between the separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The number that makes up all of `text`. Fortran's D exponent is allowed.
std::optional<double> parse_number(std::string_view text);

/// The number at the start of a text, with a decimal point or a decimal comma.
struct Numeral {
  explicit Numeral(std::string_view text);

  std::size_t length = 0;           ///< 0 if there is none
  std::optional<double> value;      ///< none if it is out of range, too
  char mark = '\0';                 ///< the decimal separator, if it has one
  bool may_part_thousands = false;  ///< as that of 74,000 or 12.500 may
};

/// Valid UTF-8 on one line: `text` with '?' for each control character.
std::string printable(std::string_view text);

/// The start of `text` in quotes, fit for a one-line message.
std::string excerpt(std::string_view text);

}  // namespace skerry::io
