#include "workflows/flood/inputs.hpp"

#include "io/text_file.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace skerry::workflows {
namespace {

using shallow_water::Box, shallow_water::Nodes;

constexpr const char* project_first = "project the grid to metres first, as gdalwarp does";

bool differ(double a, double b, double fraction) { return std::fabs(a / b - 1) > fraction; }

/// The least and the greatest of the values that `count`. NaN never does.
template <class Count>
std::pair<double, double> range_of(const std::vector<double>& values, const Count& count) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (const double value : values) {
    if (count(value)) range = {std::fmin(range.first, value), std::fmax(range.second, value)};
  }
  return range;
}

// No ground stands at such a height with nothing else near it. A level below the bed is dry anyway.
void drop_undeclared_no_data(std::vector<double>& values, bool is_level) {
  for (const double code : {9999.0, 99999.0, 32767.0, -9999.0, -99999.0, -32767.0, -32768.0}) {
    if (code < 0 && is_level) continue;
    if (std::find(values.begin(), values.end(), code) != values.end() &&
        std::none_of(values.begin(), values.end(), [&](double value) {
          return value != code && std::fabs(value - code) < 0.1 * std::fabs(code);
        }))
      std::replace(values.begin(), values.end(), code, double{NAN});
  }
}

SurfaceFile read_surface(const io::Setting& setting, double otherwise, Quantity quantity,
                         const std::optional<io::Crs>& assumed) {
  SurfaceFile file{setting.place(), "", {}};
  io::Raster& raster = file.raster;
  if (!setting.is_text() && !setting.is_section()) {
    raster.values = {setting.number_or(otherwise)};
    raster.has_unit = true;
    return file;
  }
  file.path = setting.is_text()
                  ? setting.path()
                  : setting.with_keys({"file", "variable", "scale", "fill"})["file"].path();
  constexpr std::array<const char*, 8> units = {"m", "m", "m/s", "", "mm/h", "m", "mm", ""};
  const std::string unit = units[static_cast<int>(quantity)];
  double scale = setting["scale"].number_or(1);
  const double fill = setting["fill"].number_or(NAN);
  const std::string variable = setting["variable"] ? setting["variable"].text() : "";
  raster = named_at(file.place, [&] {
    return io::read_raster(file.path, {variable, unit, assumed});
  });
  if (quantity == Quantity::bed || quantity == Quantity::level) {
    drop_undeclared_no_data(raster.values, quantity == Quantity::level);
    const std::optional<io::Crs>& crs = raster.crs ? raster.crs : assumed;
    const auto vertical = crs ? crs->metres_per_vertical_unit() : std::nullopt;
    if (vertical && !raster.has_unit && std::fabs(scale) == 1 && !(setting["scale"] && scale == 1))
      scale *= *vertical;
    raster.has_unit = raster.has_unit || vertical || setting["scale"];
  }
  for (double& value : raster.values) value = std::isnan(value) ? fill : scale * value;
  return file;
}

/// For a bed whose x and y have no stated unit.
void require_no_degrees(const SurfaceFile& bed) {
  const Box box = bed.extent();
  const Box globe{-361, 361, -91, 91};  // a pixel may reach past the pole
  if (!globe.contains(box.west, box.south) || !globe.contains(box.east, box.north)) return;
  const double width = max(box.east - box.west, box.north - box.south);
  const auto [low, high] = range_of(bed.raster.values, [](double) { return true; });
  SKERRY_REQUIRE(!(high - low > 10 * width),
                 bed.place << ": " << bed.path << " seems to be in degrees: it spans " << width
                           << " and has a relief of " << high - low << " m; " << project_first
                           << ", or set domain.coordinates = \"plane\" if it is in metres");
}

}  // namespace

shallow_water::Surface SurfaceFile::over(const Box& domain, const io::Range& range) && {
  const Nodes nodes{raster.x.count, raster.y.count, raster.x.first,
                    raster.y.first, raster.x.step,  raster.y.step};
  const auto x_of = [&](std::int64_t column) {
    return nodes.x + static_cast<double>(column) * nodes.dx;
  };
  const auto y_of = [&](std::int64_t row) { return nodes.y + static_cast<double>(row) * nodes.dy; };
  const Box reach{x_of(0) - 0.51 * nodes.dx, x_of(nodes.columns) - 0.49 * nodes.dx,
                  y_of(0) - 0.51 * nodes.dy, y_of(nodes.rows) - 0.49 * nodes.dy};
  SKERRY_REQUIRE(path.empty() || (reach.contains(domain.west, domain.south) &&
                                  reach.contains(domain.east, domain.north)),
                 place << ": " << path << " spans x from " << extent().west << " to "
                       << extent().east << " and y from " << extent().south << " to "
                       << extent().north << ", which does not cover the domain");
  const Box needed{domain.west - nodes.dx, domain.east + nodes.dx, domain.south - nodes.dy,
                   domain.north + nodes.dy};
  for (std::int64_t k = 0; k < nodes.rows * nodes.columns; ++k) {
    double& value = raster.values[k];
    if (value >= range.low && value <= range.high) continue;
    const double x = x_of(k % nodes.columns);
    const double y = y_of(k / nodes.columns);
    SKERRY_REQUIRE(!path.empty(), place << " is " << value << ", but must be from " << range.low
                                        << " to " << range.high);
    SKERRY_REQUIRE(
        !needed.contains(x, y),
        place << ": " << path << ", x = " << x << ", y = " << y << ": "
              << (std::isnan(value)
                      ? "there is no value; give one with {file = ..., fill = ...}"
                      : fmt::format("{:g} is outside {:g} to {:g}", value, range.low, range.high)));
    value = 0;
  }
  return {std::move(raster.values), nodes};
}

CaseCoordinates::CaseCoordinates(const io::Setting& domain)
    : is_stated_plane_(domain["coordinates"] && domain["coordinates"].choice({"plane"}) == 0) {
  const io::Setting stated = domain["crs"];
  if (!stated) return;
  const std::string& text = stated.text();
  crs_ = named_at(stated.place(), [&] { return io::Crs::parse(text); });
  if (crs_->is_in_degrees()) stated.fail(std::string("is in degrees; ") + project_first);
  crs_source_ = unit_source_ = "domain.crs";
  metres_ = crs_->metres_per_unit();
}

SurfaceFile CaseCoordinates::read(const io::Setting& setting, double otherwise, Quantity quantity) {
  SurfaceFile file = read_surface(setting, otherwise, quantity, crs_);
  const std::string place = file.place + ": " + file.path;
  if (const std::optional<io::Crs>& own = file.raster.crs) {
    SKERRY_REQUIRE(!own->is_in_degrees(),
                   place << " is in degrees, of " << own->name() << "; " << project_first);
    SKERRY_REQUIRE(!crs_ || crs_->is_same(*own), place << " is in " << own->name() << ", but "
                                                       << crs_source_ << " is in " << crs_->name()
                                                       << "; give them one coordinate system");
    if (!crs_) std::tie(crs_, crs_source_) = std::pair(own, file.path);
  }
  const std::optional<double> metres = file.raster.metres_per_unit;
  SKERRY_REQUIRE(!metres || !metres_ || !differ(*metres, *metres_, 1e-5),
                 place << " has x and y in units of " << *metres << " m, but " << unit_source_
                       << " in units of " << *metres_
                       << " m; give them one coordinate system, or state it as domain.crs");
  if (!metres_ && !file.path.empty())
    std::tie(metres_, unit_source_) = std::pair(metres.value_or(1), file.path);
  if (quantity == Quantity::bed && !file.path.empty() && !metres && !crs_ && !is_stated_plane_)
    require_no_degrees(file);
  const bool is_height = quantity == Quantity::bed || quantity == Quantity::level;
  SKERRY_REQUIRE(!is_height || file.raster.has_unit || !crs_ || *metres_ == 1 || *metres_ == 1000,
                 place << fmt::format(
                     " has x and y in {}, and nothing says what its heights are in; give {{file = "
                     "..., scale = {:.10g}}} if in that unit, or scale = 1 if in metres",
                     crs_->unit_name(), *metres_));
  return file;
}

std::string CaseCoordinates::unit() const {
  const double metres = metres_.value_or(1);
  for (const auto& [length, name] :
       {std::pair(1.0, "m"), std::pair(1000.0, "km"), std::pair(0.3048, "ft"),
        std::pair(1200.0 / 3937, "US_survey_foot")}) {
    if (!differ(metres, length, 1e-7)) return name;
  }
  return fmt::format("{} m", metres);
}

std::array<double, 2> CaseCoordinates::metres_per_unit(const Box& domain) const {
  const double nominal = metres_.value_or(1);
  const auto middle = crs_ ? crs_->ground_metres_at(domain.x(), domain.y()) : std::nullopt;
  if (!middle || is_stated_plane_) return {nominal, nominal};
  for (const double x : {domain.west, domain.east}) {
    for (const double y : {domain.south, domain.north}) {
      const auto corner = crs_->ground_metres_at(x, y).value_or(*middle);
      SKERRY_REQUIRE(
          !differ(corner[0], (*middle)[0], 0.05) && !differ(corner[1], (*middle)[1], 0.05),
          crs_source_ << ": the scale of " << crs_->name()
                      << " changes by over 5% from the domain's middle to its corners; "
                         "take a projection that fits it, or set domain.coordinates = "
                         "\"plane\" to use x and y as they are");
    }
  }
  // Projections made for surveying stay within 1%, and their users take lengths from the map.
  const bool is_stretched =
      differ((*middle)[0], nominal, 0.01) || differ((*middle)[1], nominal, 0.01);
  return is_stretched ? *middle : std::array{nominal, nominal};
}

}  // namespace skerry::workflows
