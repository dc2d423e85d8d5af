#include "io/text_file.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

namespace skerry::io {
namespace {

std::string decoded(const std::string& bytes, const std::string& path) {
  const auto size = static_cast<std::int32_t>(bytes.size());
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  const icu::UnicodeString characters(bytes.data() + mark, size - mark, marked ? marked : "UTF-8");
  if (characters.isBogus()) throw Error(path + ": there is too little memory to decode it");
  SKERRY_REQUIRE(characters.indexOf(u'\0') < 0,
                 path << ": not a text file in UTF-8, or in UTF-16 with a byte order mark");
  std::string text;
  return std::move(characters.toUTF8String(text));
}

}  // namespace

std::string read_text(const InputFile& file) {
  decoded(file.read_text(0, 8192), file.path());  // refuses other files before a large allocation
  SKERRY_REQUIRE(file.size() < 1'700'000'000,     // ICU counts in 32 bits, with a quarter to spare
                 file.path() << ": a text file can have at most 1.7 GB");
  std::string text = decoded(file.read_text(0, file.size()), file.path());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

void require_decoded(std::string_view text, const std::string& place) {
  SKERRY_REQUIRE(text.find("\ufffd") == std::string::npos,
                 place << ": " << excerpt(text)
                       << " is not UTF-8; save the file in that encoding (in Excel, CSV UTF-8)");
}

LineReader::LineReader(const std::string& path)
    : path_(path), text_(std::make_shared<const std::string>(read_text(InputFile(path)))) {}

bool LineReader::next() {
  if (position_ >= text_->size()) return false;
  line_ = std::string_view(*text_).substr(position_, text_->find('\n', position_) - position_);
  position_ += line_.size() + 1;
  ++number_;
  return true;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  std::string digits(trimmed(text));
  if (digits.rfind("\u2212", 0) == 0) digits.replace(0, 3, "-");  // a typeset minus sign
  if (digits.size() > 1 && digits[0] == '+' && digits[1] != '-') digits.erase(0, 1);
  std::replace_if(
      digits.begin(), digits.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

Numeral::Numeral(std::string_view text) {
  const std::size_t sign = text.rfind("\u2212", 0) == 0                 ? 3
                           : text.substr(0, 1).find_first_of("+-") == 0 ? 1
                                                                        : 0;
  text = text.substr(0, text.find_first_not_of("0123456789.,+-DENAdena", sign));
  std::string digits = upper_case(text.substr(sign));
  std::replace(digits.begin(), digits.end(), 'D', 'E');
  const std::size_t whole = std::min(digits.find_first_not_of("0123456789"), digits.size());
  if (digits[whole] == '.' || (digits[whole] == ',' && std::isdigit(digits[whole + 1]) != 0))
    mark = std::exchange(digits[whole], '.');
  double size = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
  if (stop == digits.data() || digits[0] == '-') return;
  length = sign + (stop - digits.data());
  if (error == std::errc()) value = sign > 0 && text[0] != '+' ? -size : size;
  may_part_thousands = mark != '\0' && whole >= 1 && whole <= 3 && digits[0] != '0' &&
                       length == sign + whole + 4 && digits.find('E') >= whole + 4;
}

std::string printable(std::string_view text) {
  icu::UnicodeString characters =
      icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
  for (std::int32_t at = 0; at < characters.length(); at = characters.moveIndex32(at, 1)) {
    const UChar32 character = characters.char32At(at);
    if (!u_isprint(character)) characters.replace(at, U16_LENGTH(character), u'?');
  }
  std::string result;
  return characters.toUTF8String(result);
}

std::string excerpt(std::string_view text) {
  std::size_t end = 40;
  while (end < std::min<std::size_t>(text.size(), 43) && U8_IS_TRAIL(text[end])) ++end;
  return "'" + printable(text.substr(0, end)) + (text.size() > end ? "...'" : "'");
}

}  // namespace skerry::io
