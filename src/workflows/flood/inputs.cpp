#include "workflows/flood/inputs.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

using shallow_water::Box;

constexpr const char* sphere_or_project =
    "set domain.coordinates = \"sphere\", or project the grid to metres first, as gdalwarp does";

bool differ(double a, double b, double fraction) { return std::fabs(a / b - 1) > fraction; }

/// Whether x and y could be in degrees. A pixel may reach past the pole.
bool fits_globe(const Box& box) {
  const Box globe{-361, 361, -91, 91};
  return globe.contains(box.west, box.south) && globe.contains(box.east, box.north);
}

/// For a bed whose x and y have no stated unit.
void require_no_degrees(const SurfaceFile& bed) {
  const Box box = bed.extent();
  if (!fits_globe(box)) return;
  const double width = max(box.east - box.west, box.north - box.south);
  const double relief = bed.relief();
  SKERRY_REQUIRE(!(relief > 10 * width),
                 bed.place << ": " << bed.path << " seems to be in degrees: it spans " << width
                           << " and has a relief of " << relief << " m; " << sphere_or_project
                           << ", or set domain.coordinates = \"plane\" if it is in metres");
}

void require_degrees(const SurfaceFile& file) {
  const io::Raster& raster = file.raster;
  const Box box = file.extent();
  const Box centres{raster.x.first, raster.x.first, raster.y.first, box.north - raster.y.step / 2};
  SKERRY_REQUIRE(raster.crs ? raster.crs->is_in_degrees() : !raster.metres_per_unit,
                 file.place << ": " << file.path << " has x and y in "
                            << (raster.crs ? raster.crs->name() : "lengths")
                            << ", but on the sphere they must be a longitude and a latitude");
  SKERRY_REQUIRE(fits_globe(centres),
                 file.place << ": " << file.path << " spans x from " << box.west << " to "
                            << box.east << " and y from " << box.south << " to " << box.north
                            << ", but on the sphere they must be a longitude and a latitude");
}

}  // namespace

CaseCoordinates::CaseCoordinates(const io::Setting& domain) {
  if (const io::Setting kind = domain["coordinates"]) {
    is_on_sphere_ = kind.choice({"plane", "sphere"}) == 1;
    is_stated_plane_ = !is_on_sphere_;
  }
  const io::Setting stated = domain["crs"];
  if (!stated) return;
  const std::string& text = stated.text();
  crs_ = named_at(stated.place(), [&] { return io::Crs::parse(text); });
  if (crs_->is_in_degrees() != is_on_sphere_) {
    stated.fail(is_on_sphere_ ? "is not in degrees, as it must be on the sphere"
                              : std::string("is in degrees; ") + sphere_or_project);
  }
  crs_source_ = unit_source_ = "domain.crs";
  metres_ = crs_->metres_per_unit();
}

void CaseCoordinates::admit(const SurfaceFile& file, Quantity quantity) {
  if (file.path.empty()) return;
  const std::string place = file.place + ": " + file.path;
  const std::optional<io::Crs>& own = file.raster.crs;
  if (is_on_sphere_) require_degrees(file);
  SKERRY_REQUIRE(
      is_on_sphere_ || !file.raster.is_in_degrees,
      place << " is in degrees" << (own ? ", of " + own->name() : "") << "; " << sphere_or_project);
  if (own) {
    SKERRY_REQUIRE(!crs_ || crs_->is_same(*own), place << " is in " << own->name() << ", but "
                                                       << crs_source_ << " is in " << crs_->name()
                                                       << "; give them one coordinate system");
    if (!crs_) std::tie(crs_, crs_source_) = std::pair(own, file.path);
  }
  if (!is_on_sphere_) require_lengths(file, quantity);
}

void CaseCoordinates::require_lengths(const SurfaceFile& file, Quantity quantity) {
  const std::string place = file.place + ": " + file.path;
  const std::optional<double> metres = file.raster.metres_per_unit;
  SKERRY_REQUIRE(!metres || !metres_ || !differ(*metres, *metres_, 1e-5),
                 place << " has x and y in units of " << *metres << " m, but " << unit_source_
                       << " in units of " << *metres_
                       << " m; give them one coordinate system, or state it as domain.crs");
  if (!metres_) std::tie(metres_, unit_source_) = std::pair(metres.value_or(1), file.path);
  if (quantity == Quantity::bed && !metres && !crs_ && !is_stated_plane_) require_no_degrees(file);
  SKERRY_REQUIRE(
      !is_height(quantity) || file.raster.has_unit || !crs_ || *metres_ == 1 || *metres_ == 1000,
      place << fmt::format(
          " has x and y in {}, and nothing says what its heights are in; give {{file = "
          "..., scale = {:.10g}}} if in that unit, or scale = 1 if in metres",
          crs_->unit_name(), *metres_));
}

void CaseCoordinates::settle(shallow_water::Case& setup) {
  if (!is_on_sphere_) setup.metres_per_unit = metres_per_unit(setup.extent);
  if (is_on_sphere_ && !crs_) crs_ = io::Crs::parse("EPSG:4326");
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
