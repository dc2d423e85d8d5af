#include "io/text_file.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace skerry::io {
namespace {

std::string from_utf16(std::string bytes, const std::string& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  SKERRY_REQUIRE(unread == 0, path << ": invalid UTF-16 at byte " << bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

void require_text(const std::string& bytes, const std::string& path, std::int64_t offset = 0) {
  SKERRY_REQUIRE(bytes.find('\0') == std::string::npos,
                 path << ": not a text file (byte " << offset + bytes.find('\0') << " is NUL)");
}

bool is_utf16(const InputFile& file) {
  const std::string mark = file.read_text(0, 2);
  return mark == "\xff\xfe" || mark == "\xfe\xff";
}

}  // namespace

std::string read_text(const InputFile& file) {
  const bool wide = is_utf16(file);
  if (!wide) require_text(file.read_text(0, 8192), file.path());  // before a large allocation
  std::string text = file.read_text(0, file.size());
  if (wide) text = from_utf16(std::move(text), file.path());
  require_text(text, file.path());

  std::size_t kept = 0;
  for (std::size_t i = text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

LineReader::LineReader(const std::string& path) : file_(path) { rewind(); }

void LineReader::rewind() {
  const bool wide = is_utf16(file_);
  buffer_ = wide ? read_text(file_) : "";
  offset_ = wide ? file_.size() : file_.read_text(0, 3) == "\xef\xbb\xbf" ? 3 : 0;
  position_ = 0;
  number_ = 0;
}

bool LineReader::next() {
  std::size_t end = buffer_.find_first_of("\r\n", position_);
  // The byte after a line's end tells CR from CRLF.
  while ((end == std::string::npos || end + 1 == buffer_.size()) && offset_ < file_.size()) {
    buffer_.erase(0, std::exchange(position_, 0));
    const std::string more = file_.read_text(offset_, (1 << 16) + buffer_.size());
    require_text(more, path(), offset_);
    offset_ += static_cast<std::int64_t>(more.size());
    buffer_ += more;
    end = buffer_.find_first_of("\r\n");
  }
  if (position_ >= buffer_.size()) return false;
  end = std::min(end, buffer_.size());
  line_ = std::string_view(buffer_).substr(position_, end - position_);
  position_ = end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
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

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string start(text.substr(0, longest));
  std::replace_if(
      start.begin(), start.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + start + (text.size() > longest ? "...'" : "'");
}

}  // namespace skerry::io
