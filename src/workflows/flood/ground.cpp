#include "workflows/flood/ground.hpp"

#include "io/csv_table.hpp"
#include "mesh/domain.hpp"
#include "shallow_water/subgrid.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using io::Range, io::Setting;
using shallow_water::Box, shallow_water::Case, shallow_water::Fault, shallow_water::Surface;

constexpr Range ground_heights{-Case::highest, Case::highest};
constexpr Range initial_speeds{-Case::fastest, Case::fastest};

struct FaultKey {
  std::vector<std::string> names;  ///< the key's, and others of a table's column
  double Fault::*member;
  Range range;
  bool is_length;
};

std::vector<FaultKey> fault_keys(bool is_on_sphere) {
  return {{{"x", "lon", "longitude"},
           &Fault::x,
           is_on_sphere ? Range{-360, 360} : Range{-1e15, 1e15},
           false},
          {{"y", "lat", "latitude"},
           &Fault::y,
           is_on_sphere ? Range{-90, 90} : Range{-1e15, 1e15},
           false},
          {{"depth"}, &Fault::depth, {0, Fault::longest}, true},
          {{"length"}, &Fault::length, {Fault::shortest, Fault::longest}, true},
          {{"width"}, &Fault::width, {Fault::shortest, Fault::longest}, true},
          {{"slip"}, &Fault::slip, {-Fault::most_slip, Fault::most_slip}, true},
          {{"strike"}, &Fault::strike, {-360, 360}, false},
          {{"dip"}, &Fault::dip, {0, 90}, false},
          {{"rake"}, &Fault::rake, {-360, 360}, false}};
}

/// A table's column for a key, and the metres in the unit that ends its name.
std::optional<std::pair<std::size_t, double>> fault_column(const io::CsvTable& table,
                                                           const FaultKey& key) {
  for (const std::string& name : key.names) {
    for (const auto& [suffix, metres] :
         {std::pair("", 1.0), {"_m", 1}, {"_km", 1e3}, {"_cm", 1e-2}, {"_deg", 1}}) {
      if (metres != 1 && !key.is_length) continue;
      if (const auto column = table.find_column(name + suffix)) return std::pair(*column, metres);
    }
  }
  return std::nullopt;
}

}  // namespace

SurfaceFile GroundReader::open(const Setting& setting, double otherwise, Quantity quantity,
                               bool allows_times) {
  SurfaceFile file(setting, otherwise, quantity, coordinates_.crs(), allows_times,
                   quantity == Quantity::bed ? &storage_ : nullptr);
  coordinates_.admit(file, quantity);
  inputs_.push_back(file.path);
  return file;
}

void GroundReader::read_domain(const Setting& domain) {
  domain.with_keys(
      {"x", "y", "cells", "max_level", "bed", "nodata", "crests", "crs", "coordinates"});
  setup_.keeps_crests = domain["crests"].flag_or(true);
  setup_.gaps_are_walls = domain["nodata"] && domain["nodata"].choice({"refuse", "wall"}) == 1;
  coordinates_ = CaseCoordinates(domain);
  setup_.is_on_sphere = coordinates_.is_on_sphere();
  const Setting listed = domain["bed"];
  std::vector<Setting> beds = listed.is_list() ? listed.items() : std::vector{listed};
  if (beds.empty()) listed.fail("is an empty list");
  const bool is_nested =
      beds.size() > 1 || (setup_.gaps_are_walls && beds[0] && !beds[0].is_number());
  setup_.bed = NAN;
  if (is_nested && beds[0].is_number()) {
    setup_.bed = beds[0].number(ground_heights);
    beds.erase(beds.begin());
  }
  if (is_nested && std::any_of(beds.begin(), beds.end(), std::mem_fn(&Setting::is_number)))
    listed.fail("has a number that hides the beds before it; a number must come first");

  SurfaceFile first = open(beds[0], 0, Quantity::bed);
  read_extent(domain, first);
  read_cells(domain, first);
  if (is_nested) {
    add_nested_bed(first);
    for (std::size_t k = 1; k < beds.size(); ++k) add_nested_bed(open(beds[k], 0, Quantity::bed));
    if (setup_.nested_beds.empty()) first.require_cover(setup_.extent);
    return;
  }
  if (setup_.is_on_sphere) first.crop_to(setup_);
  first.require_cover(setup_.extent);
  setup_.bed = first.over(setup_.extent, ground_heights);
}

void GroundReader::read_extent(const Setting& domain, const SurfaceFile& bed) {
  Box& extent = setup_.extent = bed.extent();
  const bool is_on_sphere = setup_.is_on_sphere;
  if (is_on_sphere) {  // pixels may reach past a pole, or overlap at the date line
    extent = {extent.west, min(extent.east, extent.west + 360), max(extent.south, -90.0),
              min(extent.north, 90.0)};
  }
  if (is_on_sphere && domain["x"]) {
    const std::vector<Setting> ends = domain["x"].items(2, "[west, east]");
    extent.west = ends[0].number({-360, 360});
    extent.east = ends[1].number({-360, 720});
    if (extent.east < 0 && extent.west > 0) extent.east += 360;  // across the date line
    if (extent.east <= extent.west || extent.east > extent.west + 360)
      domain["x"].fail("must run east from its first number to its second, by at most 360 degrees");
  } else if (domain["x"] || bed.path.empty()) {
    std::tie(extent.west, extent.east) = span_of(domain["x"]);
  }
  if (domain["y"] || bed.path.empty()) std::tie(extent.south, extent.north) = span_of(domain["y"]);
  if (is_on_sphere && (extent.south < -90 || extent.north > 90))
    domain["y"].fail("is a latitude, and must lie from -90 to 90");
}

void GroundReader::read_cells(const Setting& domain, const SurfaceFile& bed) {
  mesh::Domain& mesh = setup_.domain;
  mesh.max_level = domain["max_level"].integer_or(0, 0, mesh::detail::most_levels);
  if (domain["cells"] || bed.path.empty()) {
    const std::vector<Setting> cells = domain["cells"].items(2, "[nx, ny]");
    mesh.nx = cells[0].integer(1, 1 << 30);
    mesh.ny = cells[1].integer(1, 1 << 30);
  } else {
    const auto coarse = [&](double length, double pixel) {
      const double pixels = std::round(min(length / pixel, 0x1p40));
      return std::llround(max(std::ceil(std::ldexp(pixels, -mesh.max_level)), 1.0));
    };
    mesh.nx = coarse(setup_.extent.east - setup_.extent.west, bed.raster.x.step);
    mesh.ny = coarse(setup_.extent.north - setup_.extent.south, bed.raster.y.step);
  }
  named_at(domain.place(), [&] { mesh::detail::require_valid(mesh); });
}

void GroundReader::add_nested_bed(SurfaceFile bed) {
  bed.crop_to(setup_);
  if (bed.reach().fraction_of(setup_.extent) > 0) {
    setup_.nested_beds.push_back({bed.over(setup_.extent, ground_heights, true), bed.extent()});
  } else {
    warnings_.push_back(bed.place + ": " + bed.path + " lies outside the domain, and is not used");
  }
}

// A grid that is cut to the same catchment as the bed has the same gaps.
Surface GroundReader::over_domain(const SurfaceFile& file, const Range& range,
                                  std::int64_t frame) const {
  const bool has_walls = setup_.gaps_are_walls && !file.path.empty();
  Surface surface = file.over(setup_.extent, range, has_walls, frame);
  if (!has_walls) return surface;
  fill_from_nearest(surface, [&](double x, double y) {
    if (setup_.extent.contains(x, y) && !std::isnan(bed_at_point(setup_, x, y)))
      file.refuse_gap(x, y);
  });
  return surface;
}

Surface GroundReader::surface(const Setting& setting, double otherwise, const Range& range,
                              Quantity quantity) {
  SurfaceFile file = open(setting, otherwise, quantity);
  // Stored checkpoints have a digest of the whole file.
  if (setup_.is_on_sphere) file.crop_to(setup_);
  file.require_cover(setup_.extent);
  return over_domain(file, range);
}

SurfaceFrames GroundReader::frames(const Setting& setting, const Range& range, Quantity quantity) {
  SurfaceFile file = open(setting, 0, quantity, true);
  file.crop_to(setup_);
  if (quantity != Quantity::displacement || file.reach().fraction_of(setup_.extent) == 0)
    file.require_cover(setup_.extent);
  const io::Raster::Times& times = file.raster.times;
  SurfaceFrames all{file.path, {}, times.origin, {}, {}};
  for (std::size_t k = 0; k < max<std::size_t>(times.values.size(), 1); ++k) {
    all.times.push_back(times.values.empty() ? 0 : times.values[k]);
    all.surfaces.push_back(named_at(times.values.size() > 1 ? fmt::format("frame {}", k) : "", [&] {
      return over_domain(file, range, static_cast<std::int64_t>(k));
    }));
    if (!times.ends.empty()) all.end = times.ends[k];
    SKERRY_REQUIRE(!all.end || k + 1 == times.ends.size() || quantity == Quantity::displacement ||
                       std::fabs(*all.end - times.values[k + 1]) < 1e-3 * (*all.end - all.times[k]),
                   file.place << ": " << file.path << ": the bounds of frame " << k
                              << " do not end where those of the next begin");
  }
  return all;
}

void GroundReader::read_zones(const Setting& zones, const ShapeReader& places) {
  for (const Setting& section : zones.items()) {
    shallow_water::GroundZone& zone = setup_.zones.emplace_back();
    zone.shape = places.shape(section, {"manning", "raise"});
    if (!section["manning"] && !section["raise"]) section.fail("needs manning or raise");
    if (section["manning"]) zone.manning = section["manning"].number({0, 10});
    zone.raise = section["raise"].number_or(
        0, {-shallow_water::GroundZone::most_raise, shallow_water::GroundZone::most_raise});
  }
}

void GroundReader::read_initial(const Setting& initial, const ShapeReader& places) {
  initial.with_keys({"level", "u", "v", "patch"});
  setup_.level = surface(initial["level"], ground_heights.low, ground_heights, Quantity::level);
  setup_.u = surface(initial["u"], 0, initial_speeds, Quantity::velocity);
  setup_.v = surface(initial["v"], 0, initial_speeds, Quantity::velocity);
  for (const Setting& patch : initial["patch"].items()) {
    setup_.patches.push_back(
        {places.shape(patch, {"level", "u", "v"}), patch["level"].number(ground_heights),
         patch["u"].number_or(0, initial_speeds), patch["v"].number_or(0, initial_speeds)});
  }
}

void GroundReader::read_faults(const Setting& faults) {
  const std::vector<FaultKey> keys = fault_keys(setup_.is_on_sphere);
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const FaultKey& key : keys) names.emplace_back(key.names[0]);
  for (const Setting& section : faults.items()) {
    if (section["file"]) {
      const std::string path = inputs_.emplace_back(section.with_keys({"file"})["file"].path());
      named_at(section.place(), [&] { read_fault_table(path); });
      continue;
    }
    section.with_keys(names);
    Fault& fault = setup_.faults.emplace_back();
    for (const FaultKey& key : keys) fault.*key.member = section[key.names[0]].number(key.range);
  }
  double area = 0;
  for (const Fault& fault : setup_.faults) area += fault.length * fault.width;
  // Catalogues give kilometres, and no tsunami has come from a fault of a square kilometre.
  if (setup_.is_on_sphere && area > 0 && area < 1e6) {
    faults.fail(fmt::format(
        "has an area of only {:g} square metres; its depth, length and width must be in metres",
        area));
  }
}

void GroundReader::read_fault_table(const std::string& path) {
  const std::vector<FaultKey> keys = fault_keys(setup_.is_on_sphere);
  const auto is_header = [&](const io::CsvTable& table) {
    return std::all_of(keys.begin(), keys.end(),
                       [&](const FaultKey& key) { return fault_column(table, key).has_value(); });
  };
  io::CsvTable table(path, is_header, "x, y, depth, length, width, slip, strike, dip, rake");
  std::vector<std::pair<std::size_t, double>> columns;
  for (const FaultKey& key : keys) {
    auto& [column, factor] = columns.emplace_back(*fault_column(table, key));
    if (key.is_length && !table.unit(column).empty())
      factor = table.conversion_to("m", column).factor;
  }
  const auto [depth, length] = std::pair(columns[2], columns[3]);
  SKERRY_REQUIRE(
      length.second == 1 || table.name(depth.first) != "DEPTH" || !table.unit(depth.first).empty(),
      table.place()
          << ": the length has a unit and the depth has none; name it depth_km or depth_m");
  const std::size_t before = setup_.faults.size();
  while (table.next_row()) {
    Fault& fault = setup_.faults.emplace_back();
    for (std::size_t k = 0; k < keys.size(); ++k) {
      const Range& range = keys[k].range;
      const double value = columns[k].second * table.number(columns[k].first);
      SKERRY_REQUIRE(value >= range.low && value <= range.high,
                     table.place() << ": " << keys[k].names[0] << " is " << value
                                   << ", but must be from " << range.low << " to " << range.high);
      fault.*keys[k].member = value;
    }
  }
  SKERRY_REQUIRE(setup_.faults.size() > before, table.place() << ": the table has no rows");
}

void GroundReader::read_movement(const Setting& moving_bed, TimeTables* clock) {
  if (!moving_bed) return;
  const Setting setting = moving_bed.with_keys({"displacement"})["displacement"];
  if (!setting) setting.fail("is missing; it must be the name of a file");
  constexpr double most = shallow_water::BedMovement::most_displacement;
  SurfaceFrames all = frames(setting, {-most, most}, Quantity::displacement);
  // The date of the units is that of the earthquake, unless it is only an epoch such as 1970.
  double shift = all.origin && all.times[0] > 86400 ? -all.times[0] : 0;
  if (all.origin && clock != nullptr) shift = clock->seconds_at(*all.origin, setting.place());
  for (double& time : all.times) time += shift;
  setup_.movement = {std::move(all.times), std::move(all.surfaces)};
}

}  // namespace skerry::workflows
