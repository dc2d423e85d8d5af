#include "workflows/flood/surface_file.hpp"

#include "core/text.hpp"
#include "io/esri_grid.hpp"
#include "io/units.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using mesh::water::Box;
using mesh::water::Nodes;

struct Axis {
  std::int64_t count;
  double first, step;
};

/// What takes a coordinate to the unit of a system, or without one to metres.
double factor_of(const netcdf::Reader& file, const netcdf::Variable& coordinate, const io::Crs* crs,
                 bool is_own) {
  const std::string place = file.path() + ": " + coordinate.name;
  const std::string unit = upper_case(coordinate.units);
  const double wanted = crs != nullptr ? crs->metres_a_unit() : 1;
  const bool is_in_feet = unit.find("FOOT") != std::string::npos ||
                          unit.find("FEET") != std::string::npos ||
                          unit.find("FT") != std::string::npos;
  // The several feet differ by millimetres in a kilometre, which matters far from the origin.
  if (is_in_feet && std::fabs(wanted / 0.3048 - 1) < 1e-4) return 1;
  const std::string start = upper_case(unit.empty() ? coordinate.name : unit).substr(0, 3);
  SKERRY_REQUIRE(start != "DEG" && start != "LAT" && start != "LON",
                 place << " is in degrees; project the grid to metres first");
  if (unit.empty()) return 1;
  const double metres = io::conversion(coordinate.units, "m", place).factor;
  SKERRY_REQUIRE(!is_own || wanted == 1 || std::fabs(metres / wanted - 1) < 1e-9,
                 place << " is in " << coordinate.units << ", but its coordinate system in "
                       << crs->unit_name() << "; correct the one that is wrong");
  return metres / wanted;
}

Axis axis_of(const netcdf::Reader& file, const netcdf::Dimension& dimension, const io::Crs* crs,
             bool is_own) {
  const netcdf::Variable coordinate = file.require(dimension.name);
  const double factor = factor_of(file, coordinate, crs, is_own);
  const std::vector<double> values = file.read(coordinate);
  SKERRY_REQUIRE(static_cast<std::int64_t>(values.size()) == dimension.length &&
                     values.size() > 1 && values.front() != values.back(),
                 file.path() << ": " << coordinate.name << " needs at least two different values");
  const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double error = std::fabs(values[k] - values[0] - static_cast<double>(k) * step);
    SKERRY_REQUIRE(
        error < 0.01 * std::fabs(step) + 1.2e-7 * std::fabs(values[k]),
        file.path() << ": " << coordinate.name << " is not evenly spaced at index " << k);
  }
  return {dimension.length, factor * values[0], factor * step};
}

bool is_x(const netcdf::Reader& file, const netcdf::Dimension& dimension) {
  const std::string name = upper_case(dimension.name);
  const netcdf::Variable coordinate = file.require(dimension.name);
  return name[0] == 'X' || name.rfind("EAST", 0) == 0 ||
         upper_case(file.text(coordinate, "axis")) == "X" ||
         file.text(coordinate, "standard_name") == "projection_x_coordinate";
}

/// Of y and x, after any of length 1, as a raster's one band or a frame's one time.
bool is_map(const netcdf::Variable& variable) {
  const auto& all = variable.dimensions;
  return all.size() >= 2 && std::all_of(all.begin(), all.end() - 2,
                                        [](const netcdf::Dimension& d) { return d.length == 1; });
}

netcdf::Variable only_map(const netcdf::Reader& file) {
  std::vector<std::string> names = file.names();
  names.erase(std::remove_if(names.begin(), names.end(),
                             [&](const std::string& name) { return !is_map(file.require(name)); }),
              names.end());
  SKERRY_REQUIRE(
      names.size() == 1,
      file.path() << ": it has " << names.size() << " variables of two dimensions"
                  << (names.empty()
                          ? ""
                          : fmt::format("; choose among {} with {{file = ..., variable = ...}}",
                                        fmt::join(names, ", "))));
  return file.require(names[0]);
}

}  // namespace

SurfaceFile::SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
                         const std::optional<io::Crs>& assumed)
    : place_(setting.place()) {
  if (!setting.is_text() && !setting.is_section()) {
    surface_.values = {setting.number_or(otherwise)};
    return;
  }
  path_ = setting.is_text()
              ? setting.path()
              : setting.with_keys({"file", "variable", "scale", "fill"})["file"].path();
  const std::string unit = quantity == Quantity::roughness  ? ""
                           : quantity == Quantity::velocity ? "m/s"
                                                            : "m";
  has_unit_ = false;
  double scale = setting["scale"].number_or(1);
  const double fill = setting["fill"].number_or(NAN);
  named_at(place_, [&] {
    const std::string start = io::InputFile(path_).read_text(0, 4);
    start.rfind("CDF", 0) == 0 || start == "\x89HDF"
        ? read_netcdf(setting["variable"], unit, assumed)
        : read_esri();
  });
  if (crs_) metres_ = crs_->metres_a_unit();
  if (unit == "m") {
    drop_undeclared_no_data(quantity == Quantity::level);
    const std::optional<io::Crs>& crs = crs_ ? crs_ : assumed;
    const auto vertical = crs ? crs->metres_a_vertical_unit() : std::nullopt;
    if (vertical && !has_unit_ && std::fabs(scale) == 1 && !(setting["scale"] && scale == 1))
      scale *= *vertical;
    has_unit_ = has_unit_ || vertical || setting["scale"];
  }
  for (double& value : surface_.values) value = std::isnan(value) ? fill : scale * value;
}

// No ground stands at such a height with nothing else near it. A level below the bed is dry anyway.
void SurfaceFile::drop_undeclared_no_data(bool is_level) {
  std::vector<double>& values = surface_.values;
  for (const double code : {9999.0, 99999.0, 32767.0, -9999.0, -99999.0, -32767.0, -32768.0}) {
    if (code < 0 && is_level) continue;
    if (std::find(values.begin(), values.end(), code) != values.end() &&
        std::none_of(values.begin(), values.end(), [&](double value) {
          return value != code && std::fabs(value - code) < 0.1 * std::fabs(code);
        }))
      std::replace(values.begin(), values.end(), code, double{NAN});
  }
}

double SurfaceFile::relief() const {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : surface_.values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  return positive_part(high - low);
}

void SurfaceFile::read_netcdf(const io::Setting& name, const std::string& unit,
                              const std::optional<io::Crs>& assumed) {
  const netcdf::Reader file(path_);
  const netcdf::Variable variable = name ? file.require(name.text()) : only_map(file);
  SKERRY_REQUIRE(is_map(variable), path_ << ": " << variable.name << " has "
                                         << variable.dimensions.size()
                                         << " dimensions, but needs y and x");
  const auto dimensions = variable.dimensions.end() - 2;
  const bool is_transposed = is_x(file, dimensions[0]);
  crs_ = io::Crs::of(file, variable);
  const io::Crs* crs = crs_ ? &*crs_ : assumed ? &*assumed : nullptr;
  const Axis x = axis_of(file, dimensions[is_transposed ? 0 : 1], crs, crs_.has_value());
  const Axis y = axis_of(file, dimensions[is_transposed ? 1 : 0], crs, crs_.has_value());
  if (crs == nullptr && !file.require(dimensions[0].name).units.empty()) metres_ = 1;
  has_unit_ = !variable.units.empty();
  double scale = unit == "m" && upper_case(file.text(variable, "positive")) == "DOWN" ? -1 : 1;
  if (!unit.empty() && !variable.units.empty())
    scale *= io::conversion(variable.units, unit, path_ + ": " + variable.name).factor;
  const std::vector<double> values = file.read(variable);
  surface_.values.resize(values.size());
  for (std::int64_t row = 0; row < y.count; ++row) {
    for (std::int64_t column = 0; column < x.count; ++column) {
      surface_.values[row * x.count + (x.step > 0 ? column : x.count - 1 - column)] =
          scale * values[is_transposed ? column * y.count + row : row * x.count + column];
    }
  }
  const auto ends = [](const Axis& axis) {
    return std::minmax({axis.first, axis.first + static_cast<double>(axis.count - 1) * axis.step});
  };
  extent_ = {ends(x).first, ends(x).second, ends(y).first, ends(y).second};
  surface_.nodes = {x.count,       y.count,           extent_.west,
                    extent_.south, std::fabs(x.step), std::fabs(y.step)};
  if (y.step < 0) flip_rows();
}

void SurfaceFile::read_esri() {
  io::EsriGrid grid = io::read_esri_grid(path_);
  crs_ = io::Crs::beside(path_);
  surface_ = {std::move(grid.values), {grid.columns, grid.rows, grid.x, grid.y, grid.dx, grid.dy}};
  extent_ = {grid.x - grid.dx / 2, grid.x + (static_cast<double>(grid.columns) - 0.5) * grid.dx,
             grid.y - grid.dy / 2, grid.y + (static_cast<double>(grid.rows) - 0.5) * grid.dy};
  flip_rows();
}

void SurfaceFile::flip_rows() {
  const Nodes& nodes = surface_.nodes;
  const auto row = [&](std::int64_t k) { return surface_.values.begin() + k * nodes.columns; };
  for (std::int64_t k = 0; k < nodes.rows / 2; ++k)
    std::swap_ranges(row(k), row(k + 1), row(nodes.rows - 1 - k));
}

mesh::water::Surface SurfaceFile::over(const Box& domain, const io::Range& range) && {
  const Nodes& nodes = surface_.nodes;
  const auto x_of = [&](std::int64_t column) {
    return nodes.x + static_cast<double>(column) * nodes.dx;
  };
  const auto y_of = [&](std::int64_t row) { return nodes.y + static_cast<double>(row) * nodes.dy; };
  const Box reach{x_of(0) - 0.51 * nodes.dx, x_of(nodes.columns) - 0.49 * nodes.dx,
                  y_of(0) - 0.51 * nodes.dy, y_of(nodes.rows) - 0.49 * nodes.dy};
  SKERRY_REQUIRE(path_.empty() || (reach.holds(domain.west, domain.south) &&
                                   reach.holds(domain.east, domain.north)),
                 place_ << ": " << path_ << " spans x from " << extent_.west << " to "
                        << extent_.east << " and y from " << extent_.south << " to "
                        << extent_.north << ", which does not cover the domain");
  const Box needed{domain.west - nodes.dx, domain.east + nodes.dx, domain.south - nodes.dy,
                   domain.north + nodes.dy};
  for (std::int64_t k = 0; k < nodes.rows * nodes.columns; ++k) {
    double& value = surface_.values[k];
    if (value >= range.low && value <= range.high) continue;
    const double x = x_of(k % nodes.columns);
    const double y = y_of(k / nodes.columns);
    SKERRY_REQUIRE(!path_.empty(), place_ << " is " << value << ", but must be from " << range.low
                                          << " to " << range.high);
    SKERRY_REQUIRE(
        !needed.holds(x, y),
        place_ << ": " << path_ << ", x = " << x << ", y = " << y << ": "
               << (std::isnan(value) ? "there is no value; give one with {file = ..., fill = ...}"
                                     : fmt::format("{:g} is outside {:g} to {:g}", value, range.low,
                                                   range.high)));
    value = 0;
  }
  return std::move(surface_);
}

}  // namespace skerry::workflows
