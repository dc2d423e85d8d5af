#pragma once

#include "io/time_text.hpp"

#include <limits>
#include <memory>
#include <string>
#include <vector>

namespace skerry::io {

/// The numbers that a setting may have.
struct Range {
  static constexpr double finite = std::numeric_limits<double>::max();

  double low = -finite, high = finite;
  bool excludes_low = false;

  static Range from(double low) { return {low, finite, false}; }
  static Range above(double low, double high = finite) { return {low, high, true}; }
};

/// A value, a list or a section of a TOML file, which may be absent. Whatever reads it throws
/// InputError, naming the file, the line and the key, if it is absent, of another type or out of
/// range.
class Setting {
 public:
  /// The whole file, as a section.
  static Setting read(const std::string& path);

  explicit operator bool() const { return node_ != nullptr; }
  bool is_number() const;
  bool is_text() const;
  bool is_section() const;
  bool is_list() const;

  /// This section, which may be absent, after checking that it has no other keys.
  const Setting& with_keys(const std::vector<std::string>& keys) const;
  Setting operator[](const std::string& key) const;
  std::vector<std::string> keys() const;  ///< none unless it is a section

  /// None if it is absent. A section stands for a list of itself.
  std::vector<Setting> items() const;
  std::vector<Setting> items(std::size_t count, const std::string& form) const;

  double number(Range range = {}) const;
  std::int64_t integer(std::int64_t low, std::int64_t high) const;
  bool flag() const;
  const std::string& text() const;  ///< of the whole file too
  std::string path() const;         ///< relative to the file
  Stamp stamp() const;              ///< with its zone, if it names one

  /// The place of its text among `choices`, in any letter case.
  int choice(const std::vector<std::string>& choices) const;

  double number_or(double otherwise, Range range = {}) const {
    return *this ? number(range) : otherwise;
  }
  int integer_or(int otherwise, int low, int high) const {
    return *this ? static_cast<int>(integer(low, high)) : otherwise;
  }
  bool flag_or(bool otherwise) const { return *this ? flag() : otherwise; }
  std::string path_or_empty() const { return *this ? path() : ""; }

  /// Such as "case.toml, line 4: run.members".
  std::string place() const;

  /// `cause` follows place() and a blank.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct File;

  Setting moved_to(const void* node) const;
  void require(bool holds, const std::string& what) const;

  std::shared_ptr<const File> file_;
  const void* node_ = nullptr;  ///< a toml::node of the file, whose header is slow to compile
  std::string name_;
  std::int64_t line_ = 0;
};

}  // namespace skerry::io
