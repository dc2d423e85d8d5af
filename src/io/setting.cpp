#include "io/setting.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace skerry::io {
namespace {

/// Such as "-07:00", and empty for a local time.
std::string zone_text(const toml::date_time& when) {
  if (!when.offset) return "";
  const int minutes = std::abs(when.offset->minutes);
  return fmt::format("{}{:02}:{:02}", when.offset->minutes < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

}  // namespace

struct SettingParser {
  static Setting from(const toml::node& node, Setting setting) {
    using Kind = Setting::Kind;
    setting.line_ = node.source().begin.line;
    if (const auto* table = node.as_table()) {
      setting.kind_ = Kind::section;
      for (const auto& [key, item] : *table)
        setting.items_.push_back(from(item, setting[std::string(key.str())]));
    } else if (const auto* array = node.as_array()) {
      const Setting blank = setting;
      setting.kind_ = Kind::list;
      for (const toml::node& item : *array) setting.items_.push_back(from(item, blank));
    } else if (node.is_string()) {
      setting.kind_ = Kind::text;
      setting.text_ = node.as_string()->get();
    } else if (node.is_number()) {
      setting.kind_ = node.is_integer() ? Kind::integer : Kind::real;
      setting.integer_ = node.is_integer() ? node.as_integer()->get() : 0;
      setting.number_ = node.is_integer() ? static_cast<double>(setting.integer_)
                                          : node.as_floating_point()->get();
      setting.text_ = fmt::format("{}", setting.number_);
    } else if (node.is_boolean()) {
      setting.kind_ = Kind::flag;
      setting.text_ = node.as_boolean()->get() ? "true" : "false";
    } else if (node.is_date() || node.is_date_time()) {
      const toml::date_time when =
          node.is_date() ? toml::date_time(node.as_date()->get()) : node.as_date_time()->get();
      setting.kind_ = Kind::time;
      setting.text_ =
          fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", when.date.year, when.date.month,
                      when.date.day, when.time.hour, when.time.minute, when.time.second);
      if (node.is_date_time()) setting.text_ += zone_text(node.as_date_time()->get());
    } else {
      setting.kind_ = Kind::other;
    }
    return setting;
  }
};

Setting Setting::read(const std::string& path) {
  Setting file;
  file.file_ = path;
  file.text_ = read_text(InputFile(path));
  try {
    file = SettingParser::from(toml::parse(file.text_), file);
  } catch (const toml::parse_error& error) {
    const std::vector<std::string_view> lines = split(file.text_, '\n');
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw InputError(fmt::format("{}, line {}: {} is not TOML: {}", path, line,
                                 excerpt(lines[line - 1]), split(error.description(), '\n')[0]));
  }
  file.line_ = 0;
  return file;
}

std::string Setting::place() const {
  return file_ + (line_ > 0 ? ", line " + std::to_string(line_) : "") + ": " + name_;
}

void Setting::fail(const std::string& cause) const { throw InputError(place() + " " + cause); }

void Setting::require(bool holds, const std::string& what) const {
  if (holds) return;
  if (kind_ == Kind::absent) fail("is missing; it must be " + what);
  fail(fmt::format("is {}, but must be {}",
                   kind_ == Kind::section ? "a section"
                   : kind_ == Kind::list  ? "a list"
                   : kind_ == Kind::other ? "a time of day"
                   : kind_ == Kind::text  ? excerpt(text_)
                                          : text_,
                   what));
}

const Setting& Setting::with_keys(const std::vector<std::string>& keys) const {
  require(kind_ == Kind::absent || kind_ == Kind::section, "a section");
  for (const Setting& item : items_) {
    if (std::find(keys.begin(), keys.end(), item.key_) != keys.end()) continue;
    item.fail(fmt::format("is an unknown key; those known here are {}", fmt::join(keys, ", ")));
  }
  return *this;
}

Setting Setting::operator[](const std::string& key) const {
  for (const Setting& item : items_) {
    if (item.key_ == key) return item;
  }
  Setting absent;
  absent.file_ = file_;
  absent.key_ = key;
  const bool is_plain = std::all_of(key.begin(), key.end(), [](char c) { return c > ' '; });
  absent.name_ = (name_.empty() ? "" : name_ + ".") + (is_plain ? key : excerpt(key));
  absent.line_ = name_.empty() ? 0 : line_;
  return absent;
}

std::vector<Setting> Setting::items() const {
  if (kind_ == Kind::section) return {*this};
  require(kind_ == Kind::absent || kind_ == Kind::list, "a list in square brackets");
  return items_;
}

std::vector<Setting> Setting::items(std::size_t count, const std::string& form) const {
  require(kind_ == Kind::list && items_.size() == count, "of the form " + form);
  return items_;
}

double Setting::number(Range range) const {
  require(kind_ == Kind::integer || kind_ == Kind::real, "a number");
  const bool has_top = range.high < Range{}.high;
  require(
      number_ <= range.high && (range.excludes_low ? number_ > range.low : number_ >= range.low),
      range.low == Range{}.low || (std::isinf(number_) && number_ > 0 && !has_top)
          ? "finite"
          : fmt::format("{} {}{}", range.excludes_low ? "above" : "at least", range.low,
                        has_top ? fmt::format(" and at most {}", range.high) : ""));
  return number_;
}

std::int64_t Setting::integer(std::int64_t low, std::int64_t high) const {
  const bool is_whole =
      kind_ == Kind::real && number_ == std::floor(number_) && std::fabs(number_) < 0x1p53;
  const std::int64_t value = is_whole ? static_cast<std::int64_t>(number_) : integer_;
  require((is_whole || kind_ == Kind::integer) && value >= low && value <= high,
          fmt::format("a whole number from {} to {}", low, high));
  return value;
}

bool Setting::flag() const {
  require(kind_ == Kind::flag, "true or false");
  return text_ == "true";
}

const std::string& Setting::text() const {
  require(name_.empty() || (kind_ == Kind::text && !text_.empty()), "a text in quotes");
  return text_;
}

std::string Setting::path() const { return std::filesystem::path(file_).parent_path() / text(); }

Stamp Setting::stamp() const {
  const auto stamp = kind_ == Kind::time || kind_ == Kind::text ? parse_stamp(text_) : std::nullopt;
  require(stamp.has_value(), "a date such as 2010-04-01, or 2010-04-01T06:00:00");
  return *stamp;
}

int Setting::choice(const std::vector<std::string>& choices) const {
  const auto found = std::find_if(choices.begin(), choices.end(), [&](const std::string& one) {
    return upper_case(one) == upper_case(text_);
  });
  require(kind_ == Kind::text && found != choices.end(),
          fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<int>(found - choices.begin());
}

}  // namespace skerry::io
