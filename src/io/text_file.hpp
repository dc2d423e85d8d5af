#pragma once

#include "io/input_file.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::io {

/// The file's text without its byte order mark, and with "\n" for every kind of line end. UTF-16
/// becomes UTF-8. Throws InputError if the file is not text.
std::string read_text(const InputFile& file);

/// The lines of what read_text() gives, without holding all of a long file.
class LineReader {
 public:
  explicit LineReader(const std::string& path);

  const std::string& path() const { return file_.path(); }

  /// False at the end. Throws InputError if the file is not text.
  bool next();
  void rewind();

  /// Valid until next().
  std::string_view line() const { return line_; }
  std::int64_t number() const { return number_; }  ///< from 1

 private:
  InputFile file_;
  std::int64_t offset_ = 0;  ///< of the first byte not yet in the buffer
  std::string buffer_;
  std::size_t position_ = 0;
  std::string_view line_;
  std::int64_t number_ = 0;
};

/// The pieces between the separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The number that makes up all of `text`. Fortran's D exponent is allowed.
std::optional<double> parse_number(std::string_view text);

/// The start of `text` in quotes, fit for a one-line message.
std::string excerpt(std::string_view text);

}  // namespace skerry::io
