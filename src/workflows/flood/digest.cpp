// Stored checkpoints hold a case's digest, so a case that states nothing new must keep its own.

#include "workflows/flood/config.hpp"

#include <skerry/core/random.hpp>

#include <fmt/format.h>

#include <cstring>

namespace skerry::workflows {
namespace {

namespace water = shallow_water;

/// Two hashes, which are given the same numbers but for defaults that have changed.
class Digest {
 public:
  template <class... Numbers>
  void add(Numbers... numbers) {
    for (const double number : {static_cast<double>(numbers)...}) add_changed(number, number);
  }

  void add_changed(double present, double earlier) {
    mix(present_, present);
    mix(earlier_, earlier);
  }

  void add(const std::vector<double>& values) {
    add(values.size());
    for (const double value : values) add(value);
  }

  void add(const water::Box& box) { add(box.west, box.east, box.south, box.north); }

  /// This reads all of a bed that is not held, and so refuses a bad value before the run starts.
  void add(const water::Surface& s) {
    add(s.nodes.columns, s.nodes.x, s.nodes.y, s.nodes.dx, s.nodes.dy);
    add(s.nodes.columns * s.nodes.rows);
    for_each_band(s, [&](const std::vector<double>& values) {
      for (const double value : values) add(std::isnan(value) ? HUGE_VAL : value);
    });
    if (s.is_stepwise) add(1);
  }

  void add(const water::Series& series) {
    add(series.times);
    add(series.values);
  }

  void add(const water::Boundary& boundary) {
    add(static_cast<int>(boundary.kind));
    add(boundary.series);
    if (boundary.slope != 0) add(boundary.slope);
  }

  void add(const water::Line& line) {
    add(line.size());
    for (const auto& [x, y] : line) add(x, y);
  }

  void add(const water::Shape& shape) {
    add(shape.box);
    add(shape.is_round);
    for (const water::Polygon& polygon : shape.polygons) {
      add(polygon.size());
      for (const water::Line& ring : polygon) add(ring);
    }
  }

  std::string present() const { return fmt::format("{:016x}", present_); }
  std::string earlier() const { return fmt::format("{:016x}", earlier_); }

 private:
  static void mix(std::uint64_t& hash, double number) {
    std::int64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    hash = RandomSequence::from_state(hash).bits(bits);
  }

  std::uint64_t present_ = 0, earlier_ = 0;
};

/// Each part that a case has follows a number of its own.
void add_later_parts(const water::Case& setup, Digest& digest) {
  for (const water::Stretch& stretch : setup.stretches) {
    digest.add(1, stretch.side, stretch.from, stretch.to);
    digest.add(stretch.boundary);
  }
  for (const water::Inflow& inflow : setup.inflows) {
    digest.add(2);
    digest.add(inflow.shape);
    digest.add(inflow.discharge);
  }
  for (std::size_t k = 0; k < setup.rain.times.size(); ++k) {
    digest.add(3, setup.rain.times[k]);
    digest.add(setup.rain.rates[k]);
  }
  if (const auto& [kind, rate, initial, suction, deficit] = setup.infiltration;
      kind != water::InfiltrationKind::none) {
    digest.add(4, static_cast<int>(kind));
    for (const water::Surface* surface : {&rate, &initial, &suction, &deficit})
      digest.add(*surface);
  }
  for (const water::Weir& weir : setup.weirs) {
    digest.add(5, weir.crest, weir.coefficient);
    digest.add(weir.line);
  }
  for (const water::Culvert& c : setup.culverts)
    digest.add(6, c.from[0], c.from[1], c.to[0], c.to[1], c.width, c.height,
               c.invert.value_or(HUGE_VAL), c.coefficient);
  for (const water::Line& line : setup.sections) {
    digest.add(7);
    digest.add(line);
  }
  if (setup.is_on_sphere) digest.add(8, setup.earth_radius);
  if (setup.coriolis != 0) digest.add(9, setup.coriolis);
  if (setup.has_local_steps) digest.add(10, *setup.has_local_steps);
}

void add_later_ground(const water::Case& setup, Digest& digest) {
  for (const water::NestedBed& bed : setup.nested_beds) {
    digest.add(21);
    digest.add(bed.heights);
    digest.add(bed.extent);
  }
  if (setup.gaps_are_walls) digest.add(22);
  for (const water::GroundZone& zone : setup.zones) {
    digest.add(23, zone.manning.value_or(-1), zone.raise);
    digest.add(zone.shape);
  }
  for (const water::Fault& f : setup.faults)
    digest.add(24, f.x, f.y, f.depth, f.length, f.width, f.slip, f.strike, f.dip, f.rake);
  for (std::size_t k = 0; k < setup.movement.times.size(); ++k) {
    digest.add(25, setup.movement.times[k]);
    digest.add(setup.movement.displacements[k]);
  }
}

}  // namespace

void FloodConfig::compute_digests(bool has_courant) {
  Digest all;
  const double tolerance =
      setup.tolerance.value_or(setup.criterion == water::Criterion::relative_depth ? 0.1 : 0.01);
  all.add(setup.domain.nx, setup.domain.ny, setup.domain.max_level, setup.gravity, setup.dry_depth);
  // A default counts as the one with which its version of the checkpoint began.
  all.add_changed(has_courant ? setup.courant : 0.9, has_courant ? setup.courant : 0.45);
  all.add(static_cast<int>(setup.criterion), tolerance, setup.pixel_level(), setup.keeps_maps,
          setup.arrival_change, setup.max_step, frames_every);
  all.add_changed(gauges_every, gauges.empty() ? HUGE_VAL : gauges_every);
  all.add(setup.extent);
  for (const water::Surface* s : {&setup.bed, &setup.manning, &setup.level, &setup.u, &setup.v})
    all.add(*s);
  for (const water::Patch& patch : setup.patches) {
    all.add(patch.shape);
    all.add(patch.level, patch.u, patch.v);
  }
  for (const water::Boundary& boundary : setup.boundaries) all.add(boundary);
  for (const water::RefinementRegion& region : setup.regions) {
    const bool is_box = !region.shape.is_round && region.shape.polygons.empty();
    is_box ? all.add(region.shape.box) : all.add(region.shape);
    all.add(region.min_level, region.max_level, region.from, region.until);
  }
  for (const auto& [x, y] : gauge_points) all.add(x, y);
  if (!setup.keeps_crests) all.add(0);
  add_later_parts(setup, all);
  add_later_ground(setup, all);
  digest = all.present();
  earlier_digest = all.earlier();
}

}  // namespace skerry::workflows
