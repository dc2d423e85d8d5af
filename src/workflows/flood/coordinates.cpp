#include "workflows/flood/coordinates.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

constexpr const char* project_first = "project the grid to metres first, as gdalwarp does";

bool differ(double a, double b, double fraction) { return std::fabs(a / b - 1) > fraction; }

}  // namespace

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
  SurfaceFile file(setting, otherwise, quantity, crs_);
  if (const std::optional<io::Crs>& own = file.raster().crs) {
    SKERRY_REQUIRE(!own->is_in_degrees(),
                   file.place() << " is in degrees, of " << own->name() << "; " << project_first);
    SKERRY_REQUIRE(!crs_ || crs_->is_same(*own),
                   file.place() << " is in " << own->name() << ", but " << crs_source_ << " is in "
                                << crs_->name() << "; give them one coordinate system");
    if (!crs_) std::tie(crs_, crs_source_) = std::pair(own, file.path());
  }
  const std::optional<double> metres = file.raster().metres_per_unit;
  SKERRY_REQUIRE(!metres || !metres_ || !differ(*metres, *metres_, 1e-5),
                 file.place() << " has x and y in units of " << *metres << " m, but "
                              << unit_source_ << " in units of " << *metres_
                              << " m; give them one coordinate system, or state it as domain.crs");
  if (!metres_ && !file.path().empty())
    std::tie(metres_, unit_source_) = std::pair(metres.value_or(1), file.path());
  if (quantity == Quantity::bed) require_no_degrees(file);
  const bool is_height = quantity == Quantity::bed || quantity == Quantity::level;
  SKERRY_REQUIRE(!is_height || file.raster().has_unit || !crs_ || *metres_ == 1 || *metres_ == 1000,
                 file.place() << fmt::format(
                     " has x and y in {}, and nothing says what its heights are in; give {{file = "
                     "..., scale = {:.10g}}} if in that unit, or scale = 1 if in metres",
                     crs_->unit_name(), *metres_));
  return file;
}

/// For a bed whose x and y have no stated unit.
void CaseCoordinates::require_no_degrees(const SurfaceFile& bed) const {
  if (is_stated_plane_ || crs_ || bed.path().empty() || bed.raster().metres_per_unit) return;
  const shallow_water::Box box = bed.extent();
  const double width = max(box.east - box.west, box.north - box.south);
  const shallow_water::Box globe{-361, 361, -91, 91};  // a pixel may reach past the pole
  SKERRY_REQUIRE(!globe.contains(box.west, box.south) || !globe.contains(box.east, box.north) ||
                     bed.relief() <= 10 * width,
                 bed.place() << " seems to be in degrees: it spans " << width
                             << " and has a relief of " << bed.relief() << " m; " << project_first
                             << ", or set domain.coordinates = \"plane\" if it is in metres");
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

std::array<double, 2> CaseCoordinates::metres_per_unit(const shallow_water::Box& domain) const {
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
