#include "io/ueb/deck_file.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace skerry::io::ueb {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t\f\v\x1a";  // DOS ends a file with the last
constexpr std::string_view no_break_space = "\u00a0";

bool has_at(std::string_view text, std::size_t at, std::string_view any_of) {
  return at < text.size() && any_of.find(text[at]) != std::string_view::npos;
}

bool is_digit(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

/// The number at the start of a text.
struct Numeral {
  std::size_t length = 0;  ///< 0 if there is none
  bool has_comma = false;
  bool could_be_thousands = false;  ///< such as 74,000
  bool runs_on = false;             ///< such as 1.234,5

  explicit Numeral(std::string_view text) {
    std::size_t at = text.rfind("\u2212", 0) == 0 ? 3 : has_at(text, 0, "+-") ? 1 : 0;
    const auto digits = [&] {
      const std::size_t start = at;
      while (is_digit(text, at)) ++at;
      return at - start;
    };
    if (!is_digit(text, at) && upper_case(text.substr(at, 3)) == "NAN") {
      length = at + 3;
      return;
    }
    const bool starts_with_zero = has_at(text, at, "0");
    const std::size_t whole = digits();
    has_comma = has_at(text, at, ",") && is_digit(text, at + 1);
    std::size_t decimals = 0;
    if (has_comma || has_at(text, at, ".")) {
      ++at;
      decimals = digits();
    }
    if (whole + decimals == 0) return;
    could_be_thousands =
        has_comma && decimals == 3 && whole >= 1 && whole <= 3 && !starts_with_zero;
    const std::size_t exponent = at + (has_at(text, at + 1, "+-") ? 2 : 1);
    if (has_at(text, at, "eEdD") && is_digit(text, exponent)) {
      at = exponent;
      digits();
      could_be_thousands = false;
    }
    runs_on = has_at(text, at, ".,") && is_digit(text, at + 1);
    length = at;
  }
};

std::string with_slashes(std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}

}  // namespace

DeckFile::DeckFile(const std::string& path) : lines_(path) { rewind(); }

void DeckFile::rewind() {
  lines_.rewind();
  lines_.next();
  is_held_ = false;
}

std::string DeckFile::place() const { return fmt::format("{}, line {}", path(), lines_.number()); }

void DeckFile::fail(const std::string& cause) const { throw InputError(place() + ": " + cause); }

void DeckFile::skip_blanks() {
  while (has_at(rest_, 0, blanks) || has_at(rest_, 0, ";") || rest_.rfind(no_break_space, 0) == 0) {
    rest_.remove_prefix(rest_[0] == no_break_space[0] ? no_break_space.size() : 1);
  }
}

bool DeckFile::next_line() {
  while (std::exchange(is_held_, false) || lines_.next()) {
    rest_ = lines_.line();
    skip_blanks();
    if (!rest_.empty()) return true;
  }
  return false;
}

void DeckFile::require_line(const std::string& what) {
  if (!next_line()) fail("the file ends here, before " + what);
}

std::string DeckFile::code() const {
  const std::string_view line = lines_.line();
  const std::string_view code = trimmed(line.substr(0, line.find(':')));
  const bool is_code = line.find(':') != std::string_view::npos &&
                       code.find_first_of(blanks) == std::string_view::npos;
  return is_code ? std::string(code) : "";
}

/// Whether another number of the file can only have a decimal comma, and none has a point.
bool DeckFile::has_decimal_commas() {
  if (decimal_commas_) return *decimal_commas_;
  bool comma = false;
  bool point = false;
  for (DeckFile again(path()); again.next_line();) {
    while (again.has_number()) {
      const Numeral numeral(again.rest_);
      comma = comma || (numeral.has_comma && !numeral.could_be_thousands && !numeral.runs_on);
      point = point || again.rest_.substr(0, numeral.length).find('.') != std::string_view::npos;
      again.rest_.remove_prefix(numeral.length);
    }
  }
  return *(decimal_commas_ = comma && !point);
}

bool DeckFile::has_number() {
  skip_blanks();
  return Numeral(rest_).length > 0;
}

double DeckFile::number(const std::string& what) {
  if (!has_number()) {
    fail(rest_.empty() ? "the line ends before " + what
                       : what + " must be a number, but is " + excerpt(rest_));
  }
  const Numeral numeral(rest_);
  std::string text(rest_.substr(0, numeral.length));
  if (numeral.runs_on) {
    fail("cannot read " + what + " from " + excerpt(rest_) +
         "; part numbers with blanks, and write decimals after a point");
  }
  if (numeral.could_be_thousands && !has_decimal_commas()) {
    fail("the comma in " + what + ", " + excerpt(text) +
         ", could mark decimals or thousands; write a point, or leave it out");
  }
  std::replace(text.begin(), text.end(), ',', '.');
  const auto value = parse_number(text);
  if (!value) fail(what + ", " + excerpt(text) + ", is out of range");
  rest_.remove_prefix(numeral.length);
  if (has_at(rest_, 0, ",")) rest_.remove_prefix(1);
  return *value;
}

std::int64_t DeckFile::integer(const std::string& what, std::int64_t lowest, std::int64_t highest) {
  const double value = number(what);
  if (value != std::floor(value) || value < static_cast<double>(lowest) ||
      value > static_cast<double>(highest)) {
    fail(fmt::format("{} is {:g}, but must be a whole number from {} to {}", what, value, lowest,
                     highest));
  }
  return static_cast<std::int64_t>(value);
}

std::string DeckFile::word(const std::string& what) {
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

std::string DeckFile::input(const std::string& what, const std::string& folder,
                            const std::string& suffix) {
  skip_blanks();
  const std::string_view line = rest_;
  const std::string first = word(what);
  // Nothing marks where a name ends, so longer ones are tried until one exists.
  std::string name = first;
  for (int tries = 0; tries < 16; ++tries) {
    if (const auto found = find_input(folder, name + suffix, place())) {
      return suffix.empty() ? *found : (fs::path(folder) / with_slashes(name)).string();
    }
    if (rest_.size() < 2) break;
    const std::size_t end =
        std::min({rest_.find_first_of(blanks, 1), rest_.find("//", 1), rest_.size()});
    rest_.remove_prefix(end);
    name = line.substr(0, line.size() - rest_.size());
  }
  fail(fmt::format("{}, {}, does not exist", what,
                   (fs::path(folder) / with_slashes(first + suffix)).string()));
}

std::string DeckFile::output(const std::string& what) {
  const std::string name = word(what);
  const fs::path path = fs::path(with_slashes(name)).lexically_normal();
  if (path.is_absolute() || *path.begin() == ".." || has_at(name, 1, ":")) {
    fail(what + ", " + excerpt(name) + ", must lie within the output folder");
  }
  if (!path.has_filename() || path == ".") fail(what + ", " + excerpt(name) + ", is a folder");
  return path;
}

std::optional<std::string> find_input(const std::string& folder, const std::string& name,
                                      const std::string& place) {
  fs::path found = folder;
  std::error_code error;
  for (const fs::path& part : fs::path(with_slashes(name))) {
    if (fs::exists(found / part, error)) {
      found /= part;
      continue;
    }
    std::vector<fs::path> alike;
    for (const auto& entry : fs::directory_iterator(found.empty() ? "." : found, error)) {
      const fs::path other = entry.path().filename();
      if (upper_case(other.string()) == upper_case(part.string())) alike.push_back(found / other);
    }
    if (alike.empty()) return std::nullopt;
    std::sort(alike.begin(), alike.end());
    SKERRY_REQUIRE(alike.size() == 1, place << ": " << excerpt(name) << " could be "
                                            << alike[0].string() << " or " << alike[1].string());
    found = alike[0];
  }
  return found;
}

}  // namespace skerry::io::ueb
