#pragma once

// What the first line of a text series says. It is a title, such as "Prec (mm/h)" or "Ta: K", or
// names the columns, as in "Year Month Day Hour(UTC) Minute P [mm]".

#include "io/time_text.hpp"

#include <functional>
#include <vector>

namespace skerry::io::ueb {

class Heading {
 public:
  explicit Heading(std::string_view line);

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
  UtcOffset zone() const;

 private:
  struct Word {
    std::string name;  ///< in capitals
    std::vector<std::string> brackets;
  };

  std::string line_;
  std::vector<Word> words_;
  bool names_columns_ = false;
};

}  // namespace skerry::io::ueb
