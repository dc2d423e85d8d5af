#include "workflows/flood/config.hpp"

#include "mesh/domain.hpp"
#include "workflows/flood/shapes.hpp"
#include "workflows/neighbours/files.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/random.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace skerry::workflows {
namespace {

using io::Range, io::Setting, shallow_water::BoundaryKind;
namespace water = shallow_water;

constexpr Range heights{-water::Case::highest, water::Case::highest};
constexpr Range speeds{-water::Case::fastest, water::Case::fastest};

water::Patch patch_of(const Setting& section, const water::Box& domain) {
  const bool is_round = section["centre"] || section["radius"];
  section.with_keys({is_round ? "centre" : "x", is_round ? "radius" : "y", "level", "u", "v"});
  water::Patch patch{box_of(section, domain), is_round, section["level"].number(heights),
                     section["u"].number_or(0, speeds), section["v"].number_or(0, speeds)};
  if (is_round) {
    const std::vector<Setting> centre = section["centre"].items(2, "[x, y]");
    const double radius = section["radius"].number(Range::above(0));
    patch.box = {centre[0].number() - radius, centre[0].number() + radius,
                 centre[1].number() - radius, centre[1].number() + radius};
  }
  if (patch.box.fraction_of(domain) == 0) section.fail("lies outside the domain");
  return patch;
}

void read_adapt(const Setting& adapt, water::Case& setup) {
  if (adapt["criterion"])
    setup.criterion = static_cast<water::Criterion>(
        adapt["criterion"].choice({"surface", "relative_depth", "wave"}));
  if (adapt["tolerance"]) setup.tolerance = adapt["tolerance"].number(Range::above(0));
  const int finest = setup.domain.max_level;
  for (const Setting& region : adapt["region"].items()) {
    region.with_keys({"x", "y", "min_level", "max_level", "from", "until"});
    const int least = region["min_level"].integer_or(0, 0, finest);
    const double from = region["from"].number_or(0, Range::from(0));
    setup.regions.push_back({box_of(region, setup.extent), least,
                             region["max_level"].integer_or(finest, least, finest), from,
                             region["until"].number_or(HUGE_VAL, Range::from(from))});
    if (setup.regions.back().box.fraction_of(setup.extent) == 0)
      region.fail("lies outside the domain");
  }
}

}  // namespace

FloodConfig::FloodConfig(const std::string& path) : inputs{path} {
  const Setting file = Setting::read(path);
  text = file.with_keys(
                 {"domain", "physics", "initial", "boundary", "adapt", "time", "output", "gauge"})
             .text();
  read_domain(file["domain"].with_keys(
      {"x", "y", "cells", "max_level", "bed", "crests", "crs", "coordinates"}));

  const Setting physics = file["physics"].with_keys({"gravity", "manning", "dry_depth"});
  setup.gravity = physics["gravity"].number_or(setup.gravity, Range::above(0));
  setup.dry_depth = physics["dry_depth"].number_or(setup.dry_depth, {1e-12, 1});
  setup.manning = surface(physics["manning"], 0, {0, 10}, Quantity::roughness);

  const Setting initial = file["initial"].with_keys({"level", "u", "v", "patch"});
  setup.level = surface(initial["level"], heights.low, heights, Quantity::level);
  setup.u = surface(initial["u"], 0, speeds, Quantity::velocity);
  setup.v = surface(initial["v"], 0, speeds, Quantity::velocity);
  for (const Setting& patch : initial["patch"].items())
    setup.patches.push_back(patch_of(patch, setup.extent));

  const Setting boundary = file["boundary"].with_keys({side_names.begin(), side_names.end()});
  for (int side = 0; side < 4; ++side)
    setup.boundaries[side] = boundary_of(boundary[side_names[side]]);
  read_adapt(file["adapt"].with_keys({"criterion", "tolerance", "region"}), setup);

  const Setting time = file["time"].with_keys({"end", "courant", "max_step", "min_step"});
  end = time["end"].number(Range::above(0));
  setup.courant = time["courant"].number_or(setup.courant, Range::above(0, 0.5));
  setup.min_step = time["min_step"].number_or(1e-10 * end, Range::from(0));
  setup.max_step = time["max_step"].number_or(setup.max_step, Range::above(setup.min_step));
  for (const Setting& gauge : file["gauge"].items())
    read_gauge(gauge.with_keys({"name", "x", "y"}));
  read_output(
      file["output"].with_keys({"frames_every", "formats", "colours", "gauges_every",
                                "checkpoint_every", "raster_level", "maps", "arrival_change"}));
  setup.metres_per_unit = coordinates.metres_per_unit(setup.extent);
  digest = compute_digest();
  scales = fmt::format("{:.6g} by {:.6g} m a unit; {} tolerance", setup.metres_per_unit[0],
                       setup.metres_per_unit[1], setup.tolerance ? "given" : "default");
}

void FloodConfig::read_domain(const Setting& domain) {
  const std::vector<Setting> cells = domain["cells"].items(2, "[nx, ny]");
  setup.domain = {cells[0].integer(1, 1 << 30), cells[1].integer(1, 1 << 30),
                  domain["max_level"].integer_or(0, 0, mesh::detail::most_levels)};
  named_at(domain.place(), [&] { mesh::detail::require_valid(setup.domain); });
  setup.keeps_crests = domain["crests"].flag_or(true);
  coordinates = CaseCoordinates(domain);
  SurfaceFile bed = coordinates.read(domain["bed"], 0, Quantity::bed);
  for (const char* axis : {"x", "y"}) {
    if (bed.path.empty()) span_of(domain[axis]);
  }
  setup.extent = box_of(domain, bed.extent());
  inputs.push_back(bed.path);
  setup.bed = std::move(bed).over(setup.extent, heights);
}

water::Surface FloodConfig::surface(const Setting& setting, double otherwise, const Range& range,
                                    Quantity quantity) {
  SurfaceFile file = coordinates.read(setting, otherwise, quantity);
  inputs.push_back(file.path);
  return std::move(file).over(setup.extent, range);
}

water::Boundary FloodConfig::boundary_of(const Setting& setting) {
  if (!setting) return {};
  if (!setting.is_section())
    return {static_cast<BoundaryKind>(setting.choice({"wall", "open"})), {}, {}};
  const bool is_wave = static_cast<bool>(setting["wave"]);
  const char* key = is_wave ? "wave" : "level";
  const Setting level = setting.with_keys({key})[key];
  if (!is_wave && !level.is_text()) return {BoundaryKind::level, {0}, {level.number(heights)}};
  water::Boundary boundary{is_wave ? BoundaryKind::wave : BoundaryKind::level, {}, {}};
  const std::string& table = inputs.emplace_back(level.path());
  named_at(level.place(), [&] { read_level_series(table, boundary); });
  return boundary;
}

void FloodConfig::read_gauge(const Setting& gauge) {
  const std::string name = gauge["name"] ? gauge["name"].text() : std::to_string(gauges.size() + 1);
  if (std::count(gauge_names.begin(), gauge_names.end(), name) != 0)
    gauge["name"].fail("is that of an earlier gauge");
  gauge_names.push_back(name);
  gauges.push_back({gauge["x"].number({setup.extent.west, setup.extent.east}),
                    gauge["y"].number({setup.extent.south, setup.extent.north})});
}

void FloodConfig::read_output(const Setting& output) {
  frames_every = output["frames_every"].number_or(frames_every, Range::from(end / 99999));
  if (!gauges.empty()) gauges_every = output["gauges_every"].number(Range::from(end / 1e7));
  checkpoints_every = output["checkpoint_every"].number_or(checkpoints_every, Range::above(0));
  if (output["formats"]) formats.clear();
  for (const Setting& format : output["formats"].items())
    formats.push_back(static_cast<FrameFormat>(format.choice({"png", "vtk", "netcdf"})));
  if (output["colours"]) colours = span_of(output["colours"]);
  setup.raster_level =
      output["raster_level"].integer_or(setup.pixel_level(), 0, setup.finest_level_within(0x1p28));
  setup.keeps_maps = output["maps"].flag_or(true);
  setup.arrival_change = output["arrival_change"].number_or(setup.arrival_change, Range::above(0));
}

// Stored checkpoints hold this, so a case that states nothing new must keep its digest.
std::string FloodConfig::compute_digest() const {
  std::uint64_t hash = 0;
  const auto add = [&](auto... numbers) {
    for (const double number : {static_cast<double>(numbers)...}) {
      std::int64_t bits = 0;
      std::memcpy(&bits, &number, sizeof bits);
      hash = RandomSequence::from_state(hash).bits(bits);
    }
  };
  const auto add_box = [&](const water::Box& box) {
    add(box.west, box.east, box.south, box.north);
  };
  const auto add_all = [&](const std::vector<double>& values) {
    add(values.size());
    for (const double value : values) add(value);
  };
  const double tolerance =
      setup.tolerance.value_or(setup.criterion == water::Criterion::relative_depth ? 0.1 : 0.01);
  add(setup.domain.nx, setup.domain.ny, setup.domain.max_level, setup.gravity, setup.dry_depth,
      setup.courant, static_cast<int>(setup.criterion), tolerance, setup.pixel_level(),
      setup.keeps_maps, setup.arrival_change, setup.max_step, frames_every, gauges_every);
  add_box(setup.extent);
  for (const water::Surface* s : {&setup.bed, &setup.manning, &setup.level, &setup.u, &setup.v}) {
    add(s->nodes.columns, s->nodes.x, s->nodes.y, s->nodes.dx, s->nodes.dy);
    add_all(s->values);
  }
  for (const water::Patch& patch : setup.patches) {
    add_box(patch.box);
    add(patch.is_round, patch.level, patch.u, patch.v);
  }
  for (const water::Boundary& boundary : setup.boundaries) {
    add(static_cast<int>(boundary.kind));
    add_all(boundary.times);
    add_all(boundary.levels);
  }
  for (const water::RefinementRegion& limit : setup.regions) {
    add_box(limit.box);
    add(limit.min_level, limit.max_level, limit.from, limit.until);
  }
  for (const auto& [x, y] : gauges) add(x, y);
  if (!setup.keeps_crests) add(0);
  return fmt::format("{:016x}", hash);
}

}  // namespace skerry::workflows
