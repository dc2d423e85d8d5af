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

/// The pieces between the separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The number that makes up all of `text`. Fortran's D exponent is allowed.
std::optional<double> parse_number(std::string_view text);

/// The start of `text` in quotes, fit for a one-line message.
std::string excerpt(std::string_view text);

}  // namespace skerry::io
