#pragma once

// Files of blank-separated numbers, as Gichamo & Tarboton (2019) and CAMELS write them. All throws
// InputError, naming file and line.

#include "io/hydro/readings.hpp"
#include "io/text_file.hpp"

namespace skerry::io::hydro {

/// How many numbers the first line starts with. That tells the layouts apart.
int leading_numbers(const std::string& path);

class NumberLines {
 public:
  explicit NumberLines(const std::string& path) : lines_(path) {}

  std::string place() const { return lines_.path() + ", line " + std::to_string(lines_.number()); }
  std::int64_t line() const { return lines_.number(); }

  /// The `count` numbers that the next line starts with, which are `what`; none at the end.
  std::vector<double> next(std::size_t count, const std::string& what);

  Time time(double year, double month, double day, double hour) const;

  /// The rest of the file: a heading, then rows of year, month, day, hour, perhaps minute, and
  /// `count` values. Those are in `unit`, unless the heading names another in brackets; they are
  /// returned in it, row by row. A zone in the heading's brackets is moved to the `clock`.
  std::vector<Reading> series(std::size_t count, const std::string& unit, double missing,
                              UtcOffset clock, const std::string& what);

 private:
  std::optional<std::vector<double>> next_numbers();
  void require_count(std::size_t found, std::size_t wanted, const std::string& what) const;

  LineReader lines_;
};

}  // namespace skerry::io::hydro
