#include "io/setting.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32
// A bad key fails one of toml++'s assertions before its error is reported. With NDEBUG those become
// assumptions of the optimiser in Clang and GCC 13, so they are turned off in both kinds of build.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <sstream>

namespace skerry::io {

struct Setting::File {
  std::string path, text;
  toml::table root;
};

namespace {

const toml::node* node_of(const void* node) { return static_cast<const toml::node*>(node); }

/// toml++ limits nested values but not dotted keys, and recurses once for each of their parts.
void refuse_deep_keys(std::string_view text, const std::string& path) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    dots = c == '\n' || c == '=' || c == ',' ? 0 : dots + (c == '.' ? 1 : 0);
    SKERRY_REQUIRE(dots < 32, path << ", line " << split(text.substr(0, at), '\n').size()
                                   << ": a key has more than 32 parts");
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c != '"' && c != '\'') continue;
    const std::string quote(text.substr(at, 3) == std::string(3, c) ? 3 : 1, c);
    for (at += quote.size(); at < text.size() && text.substr(at, quote.size()) != quote; ++at)
      at += c == '"' && text[at] == '\\' ? 1 : 0;
    while (quote.size() == 3 && at + 1 < text.size() && text[at + 1] == c) ++at;
  }
}

/// A value as a message shows it. Dates and times are in ISO 8601.
std::string describe(const toml::node& node) {
  std::ostringstream text;
  text << std::boolalpha << std::setprecision(15);
  node.visit([&](const auto& item) {
    if constexpr (toml::is_value<decltype(item)>) text << item.get();
  });
  if (node.is_string()) return excerpt(text.str());
  return node.is_table() ? "a section" : node.is_array() ? "a list" : text.str();
}

}  // namespace

Setting Setting::read(const std::string& path) {
  const auto file = std::make_shared<File>(File{path, read_text(InputFile(path)), {}});
  refuse_deep_keys(file->text, path);
  try {
    file->root = toml::parse(file->text);
  } catch (const toml::parse_error& error) {
    const std::vector<std::string_view> lines = split(file->text, '\n');
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw InputError(fmt::format("{}, line {}: {} is not TOML: {}", path, line,
                                 excerpt(lines[line - 1]), split(error.description(), '\n')[0]));
  }
  Setting root;
  root.file_ = file;
  root.node_ = &static_cast<const toml::node&>(file->root);
  return root;
}

Setting Setting::moved_to(const void* node) const {
  Setting other = *this;
  other.node_ = node;
  if (node) other.line_ = node_of(node)->source().begin.line;
  return other;
}

bool Setting::is_number() const { return node_ && node_of(node_)->is_number(); }
bool Setting::is_text() const { return node_ && node_of(node_)->is_string(); }
bool Setting::is_section() const { return node_ && node_of(node_)->is_table(); }
bool Setting::is_list() const { return node_ && node_of(node_)->is_array(); }

std::string Setting::place() const {
  return (file_ ? file_->path : "") + (line_ > 0 ? ", line " + std::to_string(line_) : "") + ": " +
         name_;
}

void Setting::fail(const std::string& cause) const { throw InputError(place() + " " + cause); }

void Setting::require(bool holds, const std::string& what) const {
  if (holds) return;
  if (!node_) fail("is missing; it must be " + what);
  fail(fmt::format("is {}, but must be {}", describe(*node_of(node_)), what));
}

const Setting& Setting::with_keys(const std::vector<std::string>& keys) const {
  if (!node_) return *this;
  require(is_section(), "a section");
  for (const auto& [key, item] : *node_of(node_)->as_table()) {
    if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
    (*this)[std::string(key.str())].fail(
        fmt::format("is an unknown key; those known here are {}", fmt::join(keys, ", ")));
  }
  return *this;
}

Setting Setting::operator[](const std::string& key) const {
  Setting item = moved_to(toml::node_view(node_of(node_))[key].node());
  const bool is_plain =
      key.size() < 40 && std::all_of(key.begin(), key.end(), [](char c) { return c > ' '; });
  item.name_ = (name_.empty() ? "" : name_ + ".") + (is_plain ? key : excerpt(key));
  return item;
}

std::vector<std::string> Setting::keys() const {
  std::vector<std::string> all;
  if (!is_section()) return all;
  for (const auto& [key, item] : *node_of(node_)->as_table()) all.emplace_back(key.str());
  return all;
}

std::vector<Setting> Setting::items() const {
  if (!node_) return {};
  if (is_section()) return {*this};
  require(node_of(node_)->is_array(), "a list in square brackets");
  std::vector<Setting> all;
  for (const toml::node& item : *node_of(node_)->as_array()) all.push_back(moved_to(&item));
  return all;
}

std::vector<Setting> Setting::items(std::size_t count, const std::string& form) const {
  require(node_ && node_of(node_)->is_array() && items().size() == count, "of the form " + form);
  return items();
}

double Setting::number(Range range) const {
  const toml::node_view node(node_of(node_));
  require(node.is_number(), "a number");
  const double value =
      node.is_integer() ? static_cast<double>(node.ref<std::int64_t>()) : node.ref<double>();
  const bool has_top = range.high < Range{}.high;
  require(value <= range.high && (range.excludes_low ? value > range.low : value >= range.low),
          range.low == Range{}.low || (std::isinf(value) && value > 0 && !has_top)
              ? "finite"
              : fmt::format("{} {}{}", range.excludes_low ? "above" : "at least", range.low,
                            has_top ? fmt::format(" and at most {}", range.high) : ""));
  return value;
}

std::int64_t Setting::integer(std::int64_t low, std::int64_t high) const {
  const toml::node_view node(node_of(node_));
  const double real = node.value_exact<double>().value_or(NAN);
  const std::optional<std::int64_t> value = real == std::floor(real) && std::fabs(real) < 0x1p53
                                                ? static_cast<std::int64_t>(real)
                                                : node.value_exact<std::int64_t>();
  require(value && *value >= low && *value <= high,
          fmt::format("a whole number from {} to {}", low, high));
  return *value;
}

bool Setting::flag() const {
  require(node_ && node_of(node_)->is_boolean(), "true or false");
  return node_of(node_)->ref<bool>();
}

const std::string& Setting::text() const {
  if (node_ && name_.empty()) return file_->text;
  require(is_text() && !node_of(node_)->ref<std::string>().empty(), "a text in quotes");
  require_decoded(node_of(node_)->ref<std::string>(), place());
  return node_of(node_)->ref<std::string>();
}

std::string Setting::path() const {
  const std::string& name = text();
  return std::filesystem::path(folder_of(file_->path)) / name;
}

Stamp Setting::stamp() const {
  const toml::node_view node(node_of(node_));
  const auto stamp =
      parse_stamp(node.is_date() || node.is_date_time() ? describe(*node.node())
                                                        : node.value_or(std::string()));
  require(stamp.has_value(), "a date such as 2010-04-01, or 2010-04-01T06:00:00");
  return *stamp;
}

int Setting::choice(const std::vector<std::string>& choices) const {
  const std::string given = upper_case(toml::node_view(node_of(node_)).value_or(std::string()));
  const auto found = std::find_if(choices.begin(), choices.end(),
                                  [&](const std::string& one) { return upper_case(one) == given; });
  require(found != choices.end(), fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<int>(found - choices.begin());
}

}  // namespace skerry::io
