#include "io/ueb/point_file.hpp"

#include "io/input_file.hpp"
#include "io/ueb/codes.hpp"

#include <fmt/format.h>

#include <charconv>

namespace skerry::io::ueb {
namespace {

template <class Take>
void read_start(const std::string& path, std::int64_t bytes, const Take& take) {
  constexpr std::int64_t block = 1 << 20;
  const InputFile file(path);
  for (std::int64_t offset = 0; offset < std::min(bytes, file.size()); offset += block) {
    take(file.read_text(offset, std::min(block, bytes - offset)));
  }
}

void count(const std::string& text, Written& written) {
  written.amount += static_cast<std::int64_t>(text.size());
  written.add(text.data(), static_cast<std::int64_t>(text.size()));
}

}  // namespace

PointFile::PointFile(const std::string& path, const std::string& meaning, const Written& earlier)
    : GrowingFile(meaning), file_(path) {
  const auto found = find_earlier(path, earlier, [&](const std::string& name, Written& written) {
    read_start(name, earlier.amount, [&](const std::string& text) { count(text, written); });
  });
  if (!found) return;
  read_start(*found, earlier.amount, [&](const std::string& text) {
    pending_ = text;
    flush();
  });
}

void PointFile::add(Time time, const double* values) {
  constexpr std::size_t width = 16;
  const Date date = date_of(time.day);
  pending_ += fmt::format("{} {} {} {:8.3f}", date.year, date.month, date.day, time.hour);
  std::array<char, 320> digits{};  // for the largest double
  for (std::size_t column = 0; column < column_symbols.size() - date_columns; ++column) {
    const double value =
        values == nullptr || std::fabs(values[column]) <= 5e-7 ? 0 : values[column];
    const std::size_t length =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 6).ptr -
        digits.begin();
    pending_.append(1 + width - std::min(length, width), ' ').append(digits.data(), length);
  }
  pending_ += '\n';
  if (pending_.size() > 1 << 15) flush();
}

void PointFile::flush() {
  file_.write(written_.amount, pending_);
  count(pending_, written_);
  pending_.clear();
}

void PointFile::keep_partial() {
  flush();
  file_.keep_partial();
}

void PointFile::commit() {
  flush();
  file_.commit();
}

}  // namespace skerry::io::ueb
