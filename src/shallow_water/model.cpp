#include "mesh/domain.hpp"
#include "shallow_water/subgrid.hpp"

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

void require_valid(const std::string& name, const Surface& surface, double low, double high) {
  const Nodes& nodes = surface.nodes;
  const auto count = static_cast<std::int64_t>(surface.values.size());
  SKERRY_REQUIRE(
      count > 0 && nodes.rows > 0 && count % nodes.rows == 0 && count / nodes.rows == nodes.columns,
      name << " has " << count << " values for " << nodes.rows << " rows of " << nodes.columns);
  SKERRY_REQUIRE(
      nodes.dx > 0 && nodes.dy > 0 && std::isfinite(nodes.x + nodes.y + nodes.dx + nodes.dy),
      name << " needs nodes at finite places, with a positive spacing");
  for (std::int64_t k = 0; k < count; ++k) {
    if (surface.values[k] >= low && surface.values[k] <= high) continue;
    require_within(count == 1 ? name
                              : name + " at row " + std::to_string(k / nodes.columns) +
                                    ", column " + std::to_string(k % nodes.columns),
                   surface.values[k], low, high);
  }
}

void require_valid(const std::string& name, const Boundary& boundary) {
  const bool has_level =
      boundary.kind == BoundaryKind::level || boundary.kind == BoundaryKind::wave;
  const std::vector<double>& times = boundary.times;
  SKERRY_REQUIRE(times.size() == boundary.levels.size() && times.empty() != has_level,
                 name << " has " << times.size() << " times and " << boundary.levels.size()
                      << " levels, but needs " << (has_level ? "a level for each time" : "none"));
  for (std::size_t k = 0; k < times.size(); ++k) {
    SKERRY_REQUIRE(std::isfinite(times[k]) && (k == 0 || times[k] > times[k - 1]),
                   name << ": the time " << times[k] << " is not finite and after the one before");
    require_within("a level of " + name, boundary.levels[k], -Case::highest, Case::highest);
  }
}

void require_valid(const Case& setup) {
  constexpr double highest = Case::highest;
  constexpr double fastest = Case::fastest;
  mesh::detail::require_valid(setup.domain);
  require_valid("the extent", setup.extent, setup.extent);
  for (const double metres : setup.metres_per_unit) require_positive("metres_per_unit", metres);
  require_positive("gravity", setup.gravity);
  require_within("dry_depth", setup.dry_depth, 1e-12, 1);
  require_valid("bed", setup.bed, -highest, highest);
  require_valid("manning", setup.manning, 0, 10);
  require_valid("level", setup.level, -highest, highest);
  require_valid("u", setup.u, -fastest, fastest);
  require_valid("v", setup.v, -fastest, fastest);
  for (const Patch& patch : setup.patches) {
    require_valid("a patch", patch.box, setup.extent);
    require_within("a patch's level", patch.level, -highest, highest);
    for (const double speed : {patch.u, patch.v})
      require_within("a patch's velocity", speed, -fastest, fastest);
  }
  const std::array<std::string, 4> sides = {"left", "right", "bottom", "top"};
  for (int side = 0; side < 4; ++side)
    require_valid("the " + sides[side] + " boundary", setup.boundaries[side]);
  require_positive("tolerance", setup.tolerance.value_or(1));
  for (const RefinementRegion& region : setup.regions) {
    require_valid("a region", region.box, setup.extent);
    require_within("a region's max_level", region.max_level, 0, setup.domain.max_level);
    require_within("a region's min_level", region.min_level, 0, region.max_level);
    require_within("a region's start", region.from, 0, region.until);
  }
  SKERRY_REQUIRE(setup.courant > 0 && setup.courant <= 0.5,
                 "courant is " << setup.courant << ", but must be above 0 and at most 0.5");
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
  const auto size = static_cast<std::int64_t>(restart.maps.max_depth.size());
  SKERRY_REQUIRE(restart.maps.arrival_time.size() == restart.maps.max_depth.size() &&
                     (size == 0 || size == setup.pixels().rows * setup.pixels().columns),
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

double Model::step(double until) {
  SKERRY_REQUIRE(until > time(), "a step cannot end at t = " << until << " s: it is " << time());
  const std::int64_t cells = total_cells();
  const double seconds = take_step(min(until - time(), setup_.max_step));
  // Times that differ by rounding alone, such as 3 * 0.1 and 0.3, are the same.
  totals_.time = seconds >= until * (1 - 1e-12) - time() ? until : time() + seconds;
  totals_.cell_updates += cells;
  ++totals_.steps;
  return seconds;
}

void Model::advance_to(double until) {
  SKERRY_REQUIRE(until >= time() && std::isfinite(until),
                 "the model cannot advance to t = " << until << " s: it is " << time());
  while (time() < until) step(until);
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
  const double bed =
      setup.bed.is_constant() ? 0 : 16 * std::ldexp(coarse, 2 * setup.domain.max_level);
  const double maps = setup.keeps_maps ? 60 * std::ldexp(coarse, 2 * setup.pixel_level()) : 0;
  return 270 * coarse / ranks + bed + maps;
}

std::unique_ptr<Model> make_model(Backend backend, Case setup, const Options& options) {
  std::vector<double> crests;
  options.ranks.together([&] {
    require_valid(setup);
    if (options.restart != nullptr) require_valid(*options.restart, setup);
    if (setup.averages_surfaces) crests = average_surfaces(setup);
  });
  return with_backend_type(backend, [&](auto tag) {
    return make_model_on<typename decltype(tag)::type>(std::move(setup), crests, options);
  });
}

}  // namespace skerry::shallow_water
