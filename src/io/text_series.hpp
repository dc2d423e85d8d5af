#pragma once

// Series without a table's header: `year month day hour [minute [second]]`, then values.

#include "io/number_lines.hpp"
#include "io/time_text.hpp"

#include <functional>
#include <map>

namespace skerry::io {

/// What a line above a series says. It is a title, such as "Prec (mm/h)" or "Ta: K", or names the
/// columns, as in "Year Month Day Hour(UTC) Minute P [mm]".
class Heading {
 public:
  explicit Heading(std::string_view line = {});

  /// 0 for a title.
  std::size_t columns() const { return names_columns_ ? words_.size() : 0; }

  /// Whether column 4, counted from 0, is named as the minute, or column 5 as the second.
  bool names_part_of_time(std::size_t column) const;

  /// The column of this name, in any letter case.
  std::optional<std::size_t> find(const std::string& name) const;

  /// The unit of a column, or empty. One in brackets counts even if it is not one that `suits`,
  /// but a title's brackets may hold anything, so there it must at least start with a known unit.
  std::string unit(std::size_t column, bool is_last,
                   const std::function<bool(const std::string&)>& suits) const;

  /// As in "(UTC)", "[UTC-7]", "(PST)", "Hour_UTC" or a title that ends with "in UTC".
  TimeZone zone() const;

  /// What stands in each pair of brackets.
  std::vector<std::string> brackets() const;

 private:
  struct Word {
    std::string name;  ///< in capitals
    std::vector<std::string> brackets;
  };

  std::string line_;
  std::vector<Word> words_;
  bool names_columns_ = false;
};

/// All rows of a series, in memory. Lines that start with no number are comments.
class TextSeries {
 public:
  struct Row {
    std::int64_t line;
    double hours;       ///< since 1970, as it is written
    std::size_t first;  ///< where its numbers after the hour start, among all
    std::size_t width;  ///< its columns, with those of the time
  };

  /// Reads from the present line, which is a title unless it is a row. Rows hold `values` values,
  /// of which the first is called `name`, and no further columns if they `end_there`. Those after
  /// the hour `until` need not be sound. Throws InputError.
  TextSeries(NumberLines& file, const std::string& name, std::size_t values, bool end_there,
             double until = HUGE_VAL);

  /// NaN if the row ends before that column.
  double number(const Row& row, std::size_t column) const {
    return column < row.width ? numbers_[row.first + column - time_columns] : NAN;
  }

  /// Whether most rows reach this column.
  bool is_filled(std::size_t column) const;

  static constexpr std::size_t time_columns = 4;

  std::vector<Row> rows;
  std::size_t value_column = time_columns;     ///< the first after any minutes and seconds
  std::map<std::int64_t, std::string> errors;  ///< by line, of a value that could not be read
  bool has_hour_0 = false, has_hour_24 = false;
  Heading heading, title;  ///< the last line that names columns, or else the title; the one before
  std::string heading_place;

 private:
  void read_heading(NumberLines& file);
  void read_rows(NumberLines& file, double until);

  std::vector<double> numbers_;
};

}  // namespace skerry::io
