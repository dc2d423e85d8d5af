#pragma once

// A job's tables and its picture, which go to files or into a Result.

#include "io/plot/charts.hpp"
#include "workflows/basin/config.hpp"

#include <skerry/workflows/basin.hpp>

#include <variant>

namespace skerry::workflows::basins {

struct Day {
  int number;
};

/// Filled value by value, row after row.
class Table {
 public:
  /// A column's unit follows from the end of its name.
  Table(std::string name, std::vector<std::string> columns)
      : name_(std::move(name)), columns_(std::move(columns)) {}

  Table& operator<<(double value);
  Table& operator<<(const std::string& text);
  Table& operator<<(Day day);

  std::string file_name() const { return name_ + ".csv"; }
  void write(const std::string& path) const;

  /// Each column as NAME_COLUMN, along the dimension NAME.
  void add_to(Result& result) const;

 private:
  std::string name_;
  std::vector<std::string> columns_;
  std::vector<std::variant<double, std::string, Day>> values_;
};

class Report {
 public:
  /// `names` are those of the files that it may write. Throws InputError, before the work starts,
  /// if one cannot be written or is an input.
  Report(const Session& session, const Config& config, const BasinOptions& options,
         const std::vector<std::string>& names, const std::vector<std::string>& more_inputs = {});

  /// Empty if the arrays are returned.
  std::string path(const std::string& name);

  void add(const Table& table);

  bool is_drawn() const { return picture_.has_value(); }

  /// Puts a chart below those so far.
  void draw(const io::plot::Chart& chart);

  Result& result() { return result_; }

  /// Writes the picture, and says what was written.
  Result finish();

 private:
  const Session& session_;
  std::string folder_;
  std::vector<std::string> written_;
  std::optional<io::OutputFile> picture_;
  std::optional<io::plot::Canvas> canvas_;
  Result result_;
};

/// A picture shows the first so many gauges.
inline constexpr std::size_t drawn_gauges = 4;

}  // namespace skerry::workflows::basins
