#include "workflows/flood/surface_file.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {

using shallow_water::Box, shallow_water::Nodes;

SurfaceFile::SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
                         const std::optional<io::Crs>& assumed)
    : place_(setting.place()) {
  if (!setting.is_text() && !setting.is_section()) {
    raster_.values = {setting.number_or(otherwise)};
    raster_.has_unit = true;
    return;
  }
  path_ = setting.is_text()
              ? setting.path()
              : setting.with_keys({"file", "variable", "scale", "fill"})["file"].path();
  const std::string unit = quantity == Quantity::roughness  ? ""
                           : quantity == Quantity::velocity ? "m/s"
                                                            : "m";
  double scale = setting["scale"].number_or(1);
  const double fill = setting["fill"].number_or(NAN);
  const std::string variable = setting["variable"] ? setting["variable"].text() : "";
  raster_ = named_at(place_, [&] { return io::read_raster(path_, {variable, unit, assumed}); });
  if (unit == "m") {
    drop_undeclared_no_data(quantity == Quantity::level);
    const std::optional<io::Crs>& crs = raster_.crs ? raster_.crs : assumed;
    const auto vertical = crs ? crs->metres_per_vertical_unit() : std::nullopt;
    if (vertical && !raster_.has_unit && std::fabs(scale) == 1 && !(setting["scale"] && scale == 1))
      scale *= *vertical;
    raster_.has_unit = raster_.has_unit || vertical || setting["scale"];
  }
  for (double& value : raster_.values) value = std::isnan(value) ? fill : scale * value;
}

// No ground stands at such a height with nothing else near it. A level below the bed is dry anyway.
void SurfaceFile::drop_undeclared_no_data(bool is_level) {
  std::vector<double>& values = raster_.values;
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
  for (const double value : raster_.values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  return positive_part(high - low);
}

shallow_water::Surface SurfaceFile::over(const Box& domain, const io::Range& range) && {
  const Nodes nodes{raster_.x.count, raster_.y.count, raster_.x.first,
                    raster_.y.first, raster_.x.step,  raster_.y.step};
  const auto x_of = [&](std::int64_t column) {
    return nodes.x + static_cast<double>(column) * nodes.dx;
  };
  const auto y_of = [&](std::int64_t row) { return nodes.y + static_cast<double>(row) * nodes.dy; };
  const Box reach{x_of(0) - 0.51 * nodes.dx, x_of(nodes.columns) - 0.49 * nodes.dx,
                  y_of(0) - 0.51 * nodes.dy, y_of(nodes.rows) - 0.49 * nodes.dy};
  SKERRY_REQUIRE(path_.empty() || (reach.contains(domain.west, domain.south) &&
                                   reach.contains(domain.east, domain.north)),
                 place_ << ": " << path_ << " spans x from " << extent().west << " to "
                        << extent().east << " and y from " << extent().south << " to "
                        << extent().north << ", which does not cover the domain");
  const Box needed{domain.west - nodes.dx, domain.east + nodes.dx, domain.south - nodes.dy,
                   domain.north + nodes.dy};
  for (std::int64_t k = 0; k < nodes.rows * nodes.columns; ++k) {
    double& value = raster_.values[k];
    if (value >= range.low && value <= range.high) continue;
    const double x = x_of(k % nodes.columns);
    const double y = y_of(k / nodes.columns);
    SKERRY_REQUIRE(!path_.empty(), place_ << " is " << value << ", but must be from " << range.low
                                          << " to " << range.high);
    SKERRY_REQUIRE(
        !needed.contains(x, y),
        place_ << ": " << path_ << ", x = " << x << ", y = " << y << ": "
               << (std::isnan(value) ? "there is no value; give one with {file = ..., fill = ...}"
                                     : fmt::format("{:g} is outside {:g} to {:g}", value, range.low,
                                                   range.high)));
    value = 0;
  }
  return {std::move(raster_.values), nodes};
}

}  // namespace skerry::workflows
