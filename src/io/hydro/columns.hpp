#pragma once

// Finding a table's columns by the names in use, with their units.

#include "io/csv_table.hpp"

namespace skerry::io::hydro {

struct Column {
  std::size_t index;
  std::string unit;  ///< into which it converts
  Conversion convert;
};

/// A column holds it if it has one of the `names`. Its unit follows in brackets, as in "flow
/// (cfs)", or else after an underscore, as in "flow_cfs".
struct Quantity {
  std::vector<std::string> names;
  std::vector<std::string> units;  ///< of which it must convert to one
  bool needs_unit = true;          ///< else a column without one is in the first

  bool is_in(const CsvTable& table) const;

  /// Of several columns, that with the earliest of `units`, and then of `names`. Throws InputError
  /// if two are alike, or if the unit is missing or does not convert.
  std::optional<Column> find(const CsvTable& table) const;
};

/// From the unit that the present row has in a column `unit`, if it has one. Throws InputError.
std::optional<Conversion> row_conversion(const CsvTable& table, const std::string& wanted);

/// Throws InputError if a column looks like a misspelling of one of `known` that the table lacks.
void refuse_misspelt(const CsvTable& table, std::size_t column,
                     const std::vector<std::string>& known);

}  // namespace skerry::io::hydro
