#include "io/fits/header.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fitsio.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace skerry::io::fits {
namespace {

/// A header holds printable ASCII alone.
std::string in_ascii(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

bool is_commentary(const std::string& key) {
  return key.empty() || key == "COMMENT" || key == "HISTORY" || key == "CONTINUE" ||
         key == "HIERARCH" || key[0] == '#' || key[0] == '/';
}

/// Puts a card typed by hand, such as "naxis1=20", into the standard's columns.
std::string standard_card(std::string_view line, const std::string& place) {
  const std::size_t equals = line.find('=');
  const std::string key = upper_case(trimmed(line.substr(0, equals)));
  SKERRY_REQUIRE(equals != std::string::npos && !key.empty() && key.size() <= 8 &&
                     key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == key.npos,
                 place << ": " << excerpt(line) << " is not a FITS card (KEYWORD = value)");
  std::string value(trimmed(line.substr(equals + 1)));
  SKERRY_REQUIRE(value.rfind('\'', 0) != 0 || value.find('\'', 1) != std::string::npos,
                 place << ": the quote in " << key << " is never closed");
  std::replace(value.begin(), value.end(), '\t', ' ');
  return fmt::format("{:8}= {}", key, value);
}

Header parse_lines(const std::string& path) {
  Header header(path);
  for (LineReader lines(path); lines.next();) {
    const std::string place = lines.place();
    const std::string_view line = trimmed(lines.line());
    const std::string word = upper_case(line.substr(0, line.find_first_of(" \t=")));
    if (word == "END") break;
    if (is_commentary(word)) continue;
    Header single(place);
    single.add_card(standard_card(line, place));
    SKERRY_REQUIRE(!header.has(word) || header.text(word) == single.text(word),
                   place << ": " << word << " is given twice, with different values");
    if (!header.has(word)) header.add_cards(single);
  }
  return header;
}

}  // namespace

std::string keyword_of(const std::string& card) { return upper_case(trimmed(card.substr(0, 8))); }

std::optional<std::string> Header::value(const std::string& key) const {
  const std::string start = fmt::format("{:8}=", key);
  for (const std::string& card : cards_) {
    if (card.compare(0, start.size(), start) != 0) continue;
    std::array<char, FLEN_CARD> value{};
    std::array<char, FLEN_CARD> comment{};
    std::string copy = card;
    int status = 0;
    fits_parse_value(copy.data(), value.data(), comment.data(), &status);
    if (value[0] == '\0') return std::nullopt;
    // CFITSIO stops at a space, which would turn "1 000" into 1.
    return value[0] == '\'' ? value.data()
                            : std::string(trimmed(card.substr(9, card.find('/') - 9)));
  }
  return std::nullopt;
}

std::string Header::text(const std::string& key) const {
  std::string raw = value(key).value_or("");
  if (raw.size() < 2 || raw[0] != '\'') return raw;
  std::string text;
  for (std::size_t i = 1; i + 1 < raw.size(); i += raw[i] == '\'' ? 2 : 1) text += raw[i];
  return std::string(trimmed(text));
}

std::optional<double> Header::number(const std::string& key) const {
  if (text(key).empty()) return std::nullopt;
  const auto number = parse_number(text(key));
  SKERRY_REQUIRE(number && std::isfinite(*number),
                 place_ << ": " << key << " is " << excerpt(text(key)) << ", not a number");
  return number;
}

std::optional<std::int64_t> Header::integer(const std::string& key) const {
  const std::string digits = text(key);
  std::int64_t exact = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, exact);
  if (error == std::errc() && stop == end) return exact;
  const auto real = number(key);
  if (!real) return std::nullopt;
  SKERRY_REQUIRE(*real == std::floor(*real) && std::fabs(*real) < 0x1p53,
                 place_ << ": " << key << " is " << excerpt(digits) << ", not a whole number");
  return static_cast<std::int64_t>(*real);
}

void Header::set(const std::string& key, const std::string& value, const std::string& comment) {
  std::array<char, FLEN_CARD> made{};
  int status = 0;
  fits_make_key(key.c_str(), std::string(value).data(), comment.c_str(), made.data(), &status);
  SKERRY_REQUIRE(status == 0, place_ << ": " << key << " cannot hold " << excerpt(value));
  std::string card = made.data();
  card.resize(card_bytes, ' ');
  const auto found = std::find_if(cards_.begin(), cards_.end(),
                                  [&](const std::string& old) { return keyword_of(old) == key; });
  if (found == cards_.end()) {
    cards_.push_back(card);
  } else {
    *found = card;
  }
}

void Header::set_text(const std::string& key, const std::string& text, const std::string& comment) {
  std::string escaped;
  for (const char c : in_ascii(text)) {
    if (escaped.size() < 67) escaped.append(c == '\'' ? 2 : 1, c);
  }
  set(key, fmt::format("'{:8}'", escaped), comment);
}

void Header::set_number(const std::string& key, double number, const std::string& comment) {
  std::string digits = upper_case(fmt::format("{}", number));  // the shortest that reads back
  if (digits.find('.') == std::string::npos) {
    digits.insert(std::min(digits.find('E'), digits.size()), ".0");
  }
  set(key, digits, comment);
}

void Header::set_integer(const std::string& key, std::int64_t integer, const std::string& comment) {
  set(key, std::to_string(integer), comment);
}

void Header::add_card(std::string card) {
  card.resize(card_bytes, ' ');
  cards_.push_back(in_ascii(std::move(card)));
}

void Header::add_cards(const Header& other) {
  cards_.insert(cards_.end(), other.cards_.begin(), other.cards_.end());
}

void Header::add_history(const std::string& text) {
  std::string escaped;  // as in a shell's $'...', so that a file's name can be had back
  for (const unsigned char c : text)
    escaped += c < ' ' || c > '~' ? fmt::format("\\x{:02x}", c) : fmt::format("{:c}", c);
  constexpr std::size_t room = card_bytes - 8;
  for (std::size_t at = 0; at < escaped.size(); at += room)
    add_card("HISTORY " + escaped.substr(at, room));
}

void Header::remove_if(const std::function<bool(const std::string&)>& unwanted) {
  cards_.erase(std::remove_if(cards_.begin(), cards_.end(),
                              [&](const std::string& card) { return unwanted(keyword_of(card)); }),
               cards_.end());
}

std::string Header::bytes() const {
  std::string bytes;
  for (const std::string& card : cards_) bytes += card;
  bytes += "END";
  bytes.resize(padded_to_blocks(static_cast<std::int64_t>(bytes.size())), ' ');
  return bytes;
}

Header read_cards(const InputFile& file, std::int64_t& offset, const std::string& place) {
  Header header(place);
  for (int blanks = 0;;) {  // those before END are only room for more cards
    const std::int64_t at = std::exchange(offset, offset + card_bytes);
    const std::string card = file.read_text(at, card_bytes);
    if (keyword_of(card) == "END") return header;
    SKERRY_REQUIRE(card.size() == card_bytes, place << ": the file is truncated within the header");
    const bool starts_next =
        keyword_of(card) == "XTENSION" && at % block_bytes == 0 && header.has("BITPIX");
    SKERRY_REQUIRE(
        card.find('\0') >= 8 && !starts_next,
        place << ": the header is not valid FITS: it stops at byte " << at << " without END");
    if (trimmed(card).empty()) {
      ++blanks;
      continue;
    }
    for (; blanks > 0; --blanks) header.add_card("");
    header.add_card(card);
  }
}

Header read_header(const std::string& path) {
  const InputFile file(path);
  const std::string start = file.read_text(0, block_bytes);
  const bool packed = start.size() >= 3 * card_bytes && start[8] == '=' &&
                      start.find_first_of("\r\n") >= start.size() - 2;
  std::int64_t offset = 0;
  return packed ? read_cards(file, offset, path) : parse_lines(path);
}

}  // namespace skerry::io::fits
