#include "io/csv_writer.hpp"

#include "io/csv_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace skerry::io {

CsvWriter::CsvWriter(const std::string& path, const std::vector<std::string>& columns)
    : file_(path), columns_(columns.size()) {
  for (const std::string& name : columns) *this << name;
}

CsvWriter& CsvWriter::operator<<(double value) {
  if (std::isnan(value)) return add("");
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value + 0.0,
                                  std::chars_format::general, 12)
                        .ptr;
  return add({text.data(), static_cast<std::size_t>(end - text.data())});
}

CsvWriter& CsvWriter::operator<<(const std::string& text) {
  const auto is_plain = [](char c) { return c >= '-' && c != ';'; };
  if (!text.empty() && text[0] != '-' && text[0] != '=' && text[0] != '@' &&
      std::all_of(text.begin(), text.end(), is_plain))
    return add(text);
  const std::string field = looks_like_formula(text) && !parse_number(text) ? "'" + text : text;
  // Some spreadsheets part cells at semicolons or tabs, and the rest could be a formula.
  if (field.find_first_of(",;\t\"\r\n") == std::string::npos) return add(field);
  return add(fmt::format("\"{}\"", fmt::join(split(field, '"'), "\"\"")));
}

CsvWriter& CsvWriter::add(std::string_view field) {
  pending_ += field;
  pending_ += ++fields_ % columns_ == 0 ? '\n' : ',';
  if (pending_.size() > 1 << 20) flush();
  return *this;
}

void CsvWriter::flush() {
  file_.write(written_, pending_);
  written_ += static_cast<std::int64_t>(pending_.size());
  pending_.clear();
}

void CsvWriter::keep_partial() {
  flush();
  file_.keep_partial();
}

void CsvWriter::commit() {
  flush();
  file_.commit();
}

std::string table_time(Time time, bool is_daily) {
  const std::string text = format_time(time, 'T');
  return is_daily && time.hour == 0 ? text.substr(0, text.find('T')) : text;
}

}  // namespace skerry::io
