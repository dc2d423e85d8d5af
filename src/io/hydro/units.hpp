#pragma once

#include "io/csv_table.hpp"

#include <string>

namespace skerry::io::hydro {

enum class Quantity { length, temperature, discharge };

/// Into mm, degrees Celsius or m^3/s.
struct Conversion {
  double factor = 1;
  double offset = 0;

  double operator()(double value) const { return (value + offset) * factor; }
};

inline constexpr double cubic_foot = 0.028316846592;  ///< [m^3]

/// Throws InputError, which starts with `place`, for a unit that it does not know.
Conversion conversion(const std::string& unit, Quantity quantity, const std::string& place);

/// From the unit in brackets after a column's name, or else from `usual`.
Conversion conversion(const CsvTable& table, std::size_t column, Quantity quantity,
                      const std::string& usual);

}  // namespace skerry::io::hydro
