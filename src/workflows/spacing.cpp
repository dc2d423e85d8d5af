#include "workflows/spacing.hpp"

#include "core/text.hpp"
#include "io/units.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

namespace skerry::workflows {

Spacing::Spacing(const io::netcdf::Reader& file, const io::netcdf::Variable& coordinate) {
  const std::vector<double> values = file.read(coordinate);
  const std::string place = file.path() + ": " + coordinate.name;
  SKERRY_REQUIRE(coordinate.dimensions.size() == 1 && !values.empty() &&
                     std::isfinite(values.front() + values.back()),
                 place << " must be a list of finite numbers");
  middle = (values.front() + values.back()) / 2;
  step = (values.back() - values.front()) / max(static_cast<double>(values.size()) - 1, 1.0);
  const std::string unit = upper_case(coordinate.units);
  const auto starts = [](const std::string& text, const char* with) {
    return text.rfind(with, 0) == 0;
  };
  const std::string name = upper_case(coordinate.name);
  // No basin has cells of under half a metre, least of all just beside the origin.
  const bool fits_only_degrees = step != 0 && std::fabs(step) <= 0.5 && std::fabs(middle) <= 360;
  is_in_degrees = unit.empty() ? starts(name, "LAT") || starts(name, "LON") || fits_only_degrees
                               : starts(unit, "DEG");
  is_index = unit.empty() && !is_in_degrees && std::fabs(step) == 1 &&
             min(values.front(), values.back()) <= 1;
  if (is_in_degrees) {
    km_a_unit = km_a_degree;
  } else if (!unit.empty()) {
    km_a_unit = io::conversion(coordinate.units, "km", place).factor;
  }
}

CellSize cell_size(const Spacing& y, const Spacing& x) {
  const double north = 1000 * y.step * y.km_a_unit;
  const double east =
      1000 * x.step * x.km_a_unit * (x.is_in_degrees ? std::cos(y.middle * degree) : 1);
  return {north != 0 ? north : -std::fabs(east), east != 0 ? east : std::fabs(north)};
}

}  // namespace skerry::workflows
