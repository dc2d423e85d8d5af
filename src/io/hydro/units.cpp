#include "io/hydro/units.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace skerry::io::hydro {

Conversion conversion(const std::string& unit, Quantity quantity, const std::string& place) {
  struct Known {
    Quantity quantity;
    std::vector<std::string> spellings;
    Conversion conversion;
  };
  static const std::vector<Known> all = {
      {Quantity::length, {"mm"}, {1}},
      {Quantity::length, {"cm"}, {10}},
      {Quantity::length, {"m", "meter", "meters", "metre", "metres"}, {1000}},
      {Quantity::length, {"in", "inch", "inches"}, {25.4}},
      {Quantity::length, {"ft", "feet"}, {304.8}},
      {Quantity::temperature, {"degC", "C", "°C"}, {1}},
      {Quantity::temperature, {"degF", "F", "°F"}, {5.0 / 9, -32}},
      {Quantity::discharge, {"m3/s", "m3s", "m3 s-1", "m^3/s", "m³/s", "cms"}, {1}},
      {Quantity::discharge, {"cfs", "ft3/s", "ft^3/s", "ft³/s"}, {cubic_foot}}};
  std::vector<std::string> names;
  for (const Known& known : all) {
    if (known.quantity != quantity) continue;
    names.push_back(known.spellings[0]);
    for (const std::string& spelling : known.spellings) {
      if (upper_case(spelling) == upper_case(trimmed(unit))) return known.conversion;
    }
  }
  throw InputError(fmt::format("{} has the unit {}, but needs one of {}", place, excerpt(unit),
                               fmt::join(names, ", ")));
}

Conversion conversion(const CsvTable& table, std::size_t column, Quantity quantity,
                      const std::string& usual) {
  return conversion(table.unit(column).empty() ? usual : table.unit(column), quantity,
                    table.place() + ": " + table.headings()[column]);
}

}  // namespace skerry::io::hydro
