#include "mesh/domain.hpp"
#include "shallow_water/clock.hpp"
#include "shallow_water/ground.hpp"
#include "shallow_water/make_model.hpp"
#include "shallow_water/uplift.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/require.hpp>

#include <cfloat>

namespace skerry::shallow_water {
namespace {

void require_within(const std::string& name, double value, double low, double high = DBL_MAX) {
  SKERRY_REQUIRE(value >= low && value <= high,
                 name << " is " << value << ", but must be from " << low << " to " << high);
}

void require_positive(const std::string& name, double value) {
  SKERRY_REQUIRE(value > 0 && std::isfinite(value),
                 name << " is " << value << ", but must be positive and finite");
}

void require_valid(const std::string& name, const Box& box, const Box& domain) {
  require_positive("the width of " + name, box.east - box.west);
  require_positive("the height of " + name, box.north - box.south);
  SKERRY_REQUIRE(box.fraction_of(domain) > 0, name << " lies outside the domain");
}

enum class SurfaceUse { other, bed, bed_with_gaps };

void require_valid(const std::string& name, const Surface& surface, double low, double high,
                   SurfaceUse use = SurfaceUse::other) {
  const Nodes& nodes = surface.nodes;
  const auto count = static_cast<std::int64_t>(surface.values.size());
  const bool is_read = count == 0 && surface.read && use != SurfaceUse::other;
  SKERRY_REQUIRE(!surface.is_stepwise || use == SurfaceUse::other, name << " cannot be stepwise");
  SKERRY_REQUIRE(
      nodes.columns > 0 && nodes.rows > 0 &&
          (is_read || (count % nodes.rows == 0 && count / nodes.rows == nodes.columns)),
      name << " has " << count << " values for " << nodes.rows << " rows of " << nodes.columns);
  SKERRY_REQUIRE(
      nodes.dx > 0 && nodes.dy > 0 && std::isfinite(nodes.x + nodes.y + nodes.dx + nodes.dy),
      name << " needs nodes at finite places, with a positive spacing");
  for (std::int64_t k = 0; k < count; ++k) {
    if (surface.values[k] >= low && surface.values[k] <= high) continue;
    if (use == SurfaceUse::bed_with_gaps && std::isnan(surface.values[k])) continue;
    require_within(count == 1 ? name
                              : name + " at row " + std::to_string(k / nodes.columns) +
                                    ", column " + std::to_string(k % nodes.columns),
                   surface.values[k], low, high);
  }
}

void require_rising(const std::string& name, const std::vector<double>& times, std::size_t values) {
  SKERRY_REQUIRE(times.size() == values,
                 name << " has " << times.size() << " times and " << values << " values");
  for (std::size_t k = 0; k < times.size(); ++k) {
    SKERRY_REQUIRE(std::isfinite(times[k]) && (k == 0 || times[k] > times[k - 1]),
                   name << ": the time " << times[k] << " is not finite and after the one before");
  }
}

void require_valid(const std::string& name, const Series& series, bool is_discharge) {
  constexpr double largest_discharge = 1e9;
  require_rising(name, series.times, series.values.size());
  SKERRY_REQUIRE(!series.times.empty(),
                 name << " needs a " << (is_discharge ? "discharge" : "level"));
  for (const double value : series.values) {
    is_discharge ? require_within("a discharge of " + name, value, 0, largest_discharge)
                 : require_within("a level of " + name, value, -Case::highest, Case::highest);
  }
}

void require_valid(const std::string& name, const Boundary& boundary) {
  const bool is_discharge = boundary.kind == BoundaryKind::discharge;
  if (is_discharge || BoundaryState{boundary.kind, 0}.has_level())
    return require_valid(name, boundary.series, is_discharge);
  SKERRY_REQUIRE(boundary.series.times.empty() && boundary.series.values.empty(),
                 name << " takes no series");
  if (boundary.kind == BoundaryKind::normal_depth)
    require_positive("the slope of " + name, boundary.slope);
}

void require_valid(const std::string& name, const Line& line) {
  SKERRY_REQUIRE(line.size() >= 2, name << " needs two points or more");
  for (const auto& [x, y] : line)
    SKERRY_REQUIRE(std::isfinite(x + y), name << " has a point that is not finite");
}

void require_valid(const std::string& name, const Shape& shape, const Box& domain) {
  require_valid(name, shape.box, domain);
  for (const Polygon& polygon : shape.polygons) {
    for (const Line& ring : polygon) require_valid("an outline of " + name, ring);
  }
}

std::string numbered(const char* noun, std::size_t index) {
  return noun + (" " + std::to_string(index + 1));
}

void require_valid_sources(const Case& setup) {
  const Box& domain = setup.extent;
  const std::vector<Stretch> stretches = stretches_of(setup);
  for (int k = 0; k < static_cast<int>(stretches.size()); ++k) {
    const auto& [side, from, to, boundary] = stretches[k];
    require_within("the side of " + boundary_name(k), side, mesh::left, mesh::top);
    const bool is_along_y = side < mesh::bottom;
    SKERRY_REQUIRE(from < to && from < (is_along_y ? domain.north : domain.east) &&
                       to > (is_along_y ? domain.south : domain.west),
                   boundary_name(k) << " runs from " << from << " to " << to
                                    << ", which is no part of its side");
    require_valid(boundary_name(k), boundary);
  }
  for (std::size_t k = 0; k < setup.inflows.size(); ++k) {
    require_valid(numbered("inflow", k), setup.inflows[k].shape, domain);
    require_valid(numbered("inflow", k), setup.inflows[k].discharge, true);
  }
  require_rising("the rain", setup.rain.times, setup.rain.rates.size());
  for (const Surface& rate : setup.rain.rates) require_valid("the rain's rate", rate, 0, 1);
  require_valid("the rate of infiltration", setup.infiltration.rate, 0, 1);
  require_valid("the initial loss", setup.infiltration.initial, 0, Case::highest);
  require_valid("the suction", setup.infiltration.suction, 0, Case::highest);
  require_valid("the deficit", setup.infiltration.deficit, 0, 1);
}

void require_valid_structures(const Case& setup) {
  for (std::size_t k = 0; k < setup.weirs.size(); ++k) {
    const std::string name = numbered("weir", k);
    require_valid(name, setup.weirs[k].line);
    require_within("the crest of " + name, setup.weirs[k].crest, -Case::highest, Case::highest);
    require_within("the coefficient of " + name, setup.weirs[k].coefficient, 0, 100);
  }
  for (std::size_t k = 0; k < setup.culverts.size(); ++k) {
    const std::string name = numbered("culvert", k);
    const Culvert& culvert = setup.culverts[k];
    SKERRY_REQUIRE(setup.movement.times.empty(), name << " cannot be used with a moving bed");
    for (const auto& [x, y] : {culvert.from, culvert.to})
      SKERRY_REQUIRE(setup.extent.contains(x, y), name << " ends outside the domain");
    require_positive("the width of " + name, culvert.width);
    require_within("the height of " + name, culvert.height, 0);
    require_within("the invert of " + name, culvert.invert.value_or(0), -Case::highest,
                   Case::highest);
    require_positive("the coefficient of " + name, culvert.coefficient);
  }
  for (std::size_t k = 0; k < setup.sections.size(); ++k)
    require_valid(numbered("section", k), setup.sections[k]);
}

void require_valid_ground(const Case& setup) {
  constexpr double highest = Case::highest;
  const bool has_gaps = setup.gaps_are_walls || !setup.nested_beds.empty();
  require_valid("bed", setup.bed, -highest, highest,
                has_gaps ? SurfaceUse::bed_with_gaps : SurfaceUse::bed);
  for (std::size_t k = 0; k < setup.nested_beds.size(); ++k) {
    const auto& [heights, extent] = setup.nested_beds[k];
    require_valid(numbered("nested bed", k), heights, -highest, highest, SurfaceUse::bed_with_gaps);
    require_valid("the extent of " + numbered("nested bed", k), extent, extent);
  }
  require_valid("manning", setup.manning, 0, 10);
  for (std::size_t k = 0; k < setup.zones.size(); ++k) {
    const GroundZone& zone = setup.zones[k];
    const std::string name = numbered("zone", k);
    require_valid(name, zone.shape, setup.extent);
    require_within("the manning of " + name, zone.manning.value_or(0), 0, 10);
    require_within("the raise of " + name, zone.raise, -GroundZone::most_raise,
                   GroundZone::most_raise);
  }
}

/// Zones and polygons take memory for each row of the finest cells that each of their edges spans.
void require_short_outlines(const Case& setup) {
  const Box& domain = setup.extent;
  double length = 0;
  const auto add_edge = [&](double from, double to) {
    length +=
        std::fabs(clamp(to, domain.south, domain.north) - clamp(from, domain.south, domain.north));
  };
  const auto add = [&](const Shape& shape, bool is_zone) {
    if (is_zone || !shape.polygons.empty()) add_edge(shape.box.south, shape.box.north);
    for (const Polygon& polygon : shape.polygons) {
      for (const Line& ring : polygon) {
        for (std::size_t k = 0; k < ring.size(); ++k)
          add_edge(ring[k][1], ring[(k + 1) % ring.size()][1]);
      }
    }
  };
  for (const GroundZone& zone : setup.zones) add(zone.shape, true);
  for (const Patch& patch : setup.patches) add(patch.shape, false);
  for (const RefinementRegion& region : setup.regions) add(region.shape, false);
  const double rows = length / (domain.north - domain.south) *
                      static_cast<double>(setup.domain.ny << setup.domain.max_level);
  SKERRY_REQUIRE(rows <= 0x1p25,
                 "the outlines of zones and polygons span "
                     << std::round(rows)
                     << " rows of the finest cells, and the limit is 2^25; use fewer levels");
}

void require_valid_movement(const Case& setup) {
  for (std::size_t k = 0; k < setup.faults.size(); ++k) {
    const Fault& fault = setup.faults[k];
    const std::string of = " of " + numbered("fault", k);
    const double farthest = setup.is_on_sphere ? 90 : 1e15;
    require_within("x" + of, fault.x, -1e15, 1e15);
    require_within("y" + of, fault.y, -farthest, farthest);
    require_within("the depth" + of, fault.depth, 0, Fault::longest);
    require_within("the length" + of, fault.length, Fault::shortest, Fault::longest);
    require_within("the width" + of, fault.width, Fault::shortest, Fault::longest);
    require_within("the slip" + of, fault.slip, -Fault::most_slip, Fault::most_slip);
    require_within("the strike" + of, fault.strike, -360, 360);
    require_within("the dip" + of, fault.dip, 0, 90);
    require_within("the rake" + of, fault.rake, -360, 360);
  }
  constexpr double most = BedMovement::most_displacement;
  require_rising("the bed's movement", setup.movement.times, setup.movement.displacements.size());
  for (const Surface& frame : setup.movement.displacements)
    require_valid("the bed's displacement", frame, -most, most);
}

/// Gives the finest cells the means of finer grids. The bed's are found as they are needed.
void average_surfaces(Case& setup) {
  Infiltration& soil = setup.infiltration;
  for (Surface* surface : {&setup.level, &setup.manning, &setup.u, &setup.v, &soil.rate,
                           &soil.initial, &soil.suction, &soil.deficit})
    average_over_cells(setup, *surface);
  for (Surface& rate : setup.rain.rates) average_over_cells(setup, rate);
}

void require_valid(const Case& setup) {
  constexpr double highest = Case::highest;
  constexpr double fastest = Case::fastest;
  mesh::detail::require_valid(setup.domain);
  require_valid("the extent", setup.extent, setup.extent);
  for (const double metres : setup.metres_per_unit) require_positive("metres_per_unit", metres);
  require_positive("earth_radius", setup.earth_radius);
  require_within("coriolis", setup.coriolis, -1e3, 1e3);
  if (setup.is_on_sphere) {
    for (const double latitude : {setup.extent.south, setup.extent.north})
      require_within("a latitude of the extent", latitude, -90, 90);
    require_within("the extent's span of longitudes", setup.extent.east - setup.extent.west, 0,
                   360);
  }
  require_positive("gravity", setup.gravity);
  require_within("dry_depth", setup.dry_depth, 1e-12, 1);
  require_valid_ground(setup);
  require_valid_movement(setup);
  require_valid("level", setup.level, -highest, highest);
  require_valid("u", setup.u, -fastest, fastest);
  require_valid("v", setup.v, -fastest, fastest);
  for (const Patch& patch : setup.patches) {
    require_valid("a patch", patch.shape, setup.extent);
    require_within("a patch's level", patch.level, -highest, highest);
    for (const double speed : {patch.u, patch.v})
      require_within("a patch's velocity", speed, -fastest, fastest);
  }
  require_valid_sources(setup);
  require_valid_structures(setup);
  require_positive("tolerance", setup.tolerance.value_or(1));
  for (const RefinementRegion& region : setup.regions) {
    require_valid("a region", region.shape, setup.extent);
    require_within("a region's max_level", region.max_level, 0, setup.domain.max_level);
    require_within("a region's min_level", region.min_level, 0, region.max_level);
    require_within("a region's start", region.from, 0, region.until);
  }
  require_short_outlines(setup);
  SKERRY_REQUIRE(setup.courant > 0 && setup.courant <= 1,
                 "courant is " << setup.courant << ", but must be above 0 and at most 1");
  SKERRY_REQUIRE(setup.min_step >= 0 && setup.max_step > setup.min_step,
                 "min_step is " << setup.min_step << ", but must be from 0 to below max_step, "
                                << setup.max_step);
  require_within("raster_level", setup.pixel_level(), 0, setup.finest_level_within(0x1p28));
  require_positive("arrival_change", setup.arrival_change);
}

/// The mesh checks its own cells.
void require_valid(const Checkpoint& restart, const Case& setup) {
  const State& state = restart.state;
  require_within("the checkpoint's time", restart.totals.time, 0);
  for (const std::size_t size :
       {state.j.size(), state.level.size(), state.h.size(), state.qx.size(), state.qy.size()})
    SKERRY_REQUIRE(size == state.i.size(), "the checkpoint's arrays of cells differ in length");
  for (std::size_t k = 0; k < state.h.size(); ++k) {
    SKERRY_REQUIRE(state.h[k] >= 0 && std::isfinite(state.h[k] + state.qx[k] + state.qy[k]),
                   "the cell " << mesh::detail::describe(state.i[k], state.j[k], state.level[k])
                               << ": h is negative, or the water is not finite");
  }
  const bool has_losses = setup.infiltration.kind != InfiltrationKind::none;
  SKERRY_REQUIRE(state.infiltrated.size() == (has_losses ? state.h.size() : 0) &&
                     std::all_of(state.infiltrated.begin(), state.infiltrated.end(),
                                 [](double depth) { return depth >= 0 && std::isfinite(depth); }),
                 "the checkpoint's infiltrated depths are not the case's");
  SKERRY_REQUIRE(restart.totals.sections.size() == setup.sections.size(),
                 "the checkpoint's sections are not the case's");
  const Maps& maps = restart.maps;
  const auto pixels = static_cast<std::size_t>(setup.pixels().rows * setup.pixels().columns);
  for (const auto* map :
       {&maps.max_depth, &maps.arrival_time, &maps.max_eta, &maps.max_speed, &maps.max_depth_speed,
        &maps.time_of_max_depth, &maps.hazard, &maps.timed_level})
    SKERRY_REQUIRE(map->empty() || map->size() == pixels,
                   "the checkpoint's maps are not of the case's raster");
}

}  // namespace

Box Case::box_of(std::int64_t i, std::int64_t j, int split) const {
  const double dx = (extent.east - extent.west) / static_cast<double>(domain.nx << split);
  const double dy = (extent.north - extent.south) / static_cast<double>(domain.ny << split);
  return {extent.west + static_cast<double>(i) * dx, extent.west + static_cast<double>(i + 1) * dx,
          extent.south + static_cast<double>(j) * dy,
          extent.south + static_cast<double>(j + 1) * dy};
}

int Case::finest_level_within(double cells) const {
  int finest = domain.max_level;
  while (finest > 0 && std::ldexp(static_cast<double>(domain.nx * domain.ny), 2 * finest) > cells)
    --finest;
  return finest;
}

Nodes Case::pixels() const {
  const std::int64_t columns = domain.nx << pixel_level();
  const std::int64_t rows = domain.ny << pixel_level();
  const double dx = (extent.east - extent.west) / static_cast<double>(columns);
  const double dy = (extent.north - extent.south) / static_cast<double>(rows);
  return {columns, rows, extent.west + dx / 2, extent.south + dy / 2, dx, dy};
}

double Model::advance(double until, int most) {
  SKERRY_REQUIRE(until > time(), "a step cannot end at t = " << until << " s: it is " << time());
  SKERRY_REQUIRE(most >= 1, "a model cannot advance by " << most << " steps");
  const double before = time();
  take_steps(until, min(most, most_steps));
  return time() - before;
}

void Model::advance_to(double until) {
  SKERRY_REQUIRE(until >= time() && std::isfinite(until),
                 "the model cannot advance to t = " << until << " s: it is " << time());
  while (time() < until) advance(until);
}

std::vector<Sample<double>> Model::gauges(const std::vector<Point>& points) {
  std::vector<Sample<double>> samples = cells_at(points);
  const std::vector<double> grounds = bed_at(points);
  for (std::size_t k = 0; k < samples.size(); ++k)
    samples[k] = samples[k].over(grounds[k], setup_.dry_depth);
  return samples;
}

double bytes_at_start(const Case& setup, int ranks) {
  const double coarse = static_cast<double>(setup.domain.nx) * static_cast<double>(setup.domain.ny);
  const double maps = setup.keeps_maps ? 170 * std::ldexp(coarse, 2 * setup.pixel_level()) : 0;
  return 350 * coarse / ranks + maps;
}

std::unique_ptr<Model> make_model(Backend backend, Case setup, const Options& options) {
  options.ranks.together([&] {
    require_valid(setup);
    if (options.restart != nullptr) require_valid(*options.restart, setup);
    require_bed_everywhere(setup);
    average_surfaces(setup);
    if (auto region = region_of_movement(setup)) setup.regions.push_back(std::move(*region));
  });
  return with_backend_type(backend, [&](auto tag) {
    return make_model_on<typename decltype(tag)::type>(std::move(setup), options);
  });
}

}  // namespace skerry::shallow_water
