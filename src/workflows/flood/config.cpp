#include "workflows/flood/config.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace skerry::workflows {
namespace {

using io::Range, io::Setting;
namespace water = shallow_water;

double coriolis_of(const Setting& setting, bool is_on_sphere) {
  if (!is_on_sphere && setting.is_number()) return setting.number({-100, 100});
  if (!setting.flag_or(false)) return 0;
  if (!is_on_sphere)
    setting.fail("must be f in 1/s on a plane, which is 1.458e-4 times the latitude's sine");
  return water::Case::earth_coriolis;
}

void read_adapt(const Setting& adapt, const ShapeReader& places, water::Case& setup) {
  if (adapt["criterion"])
    setup.criterion = static_cast<water::Criterion>(
        adapt["criterion"].choice({"surface", "relative_depth", "wave"}));
  if (adapt["tolerance"]) setup.tolerance = adapt["tolerance"].number(Range::above(0));
  const int finest = setup.domain.max_level;
  for (const Setting& region : adapt["region"].items()) {
    water::Shape shape = places.shape(region, {"min_level", "max_level", "from", "until"});
    const int least = region["min_level"].integer_or(0, 0, finest);
    const double from = region["from"].number_or(0, Range::from(0));
    setup.regions.push_back({std::move(shape), least,
                             region["max_level"].integer_or(finest, least, finest), from,
                             region["until"].number_or(HUGE_VAL, Range::from(from))});
  }
}

/// Of gauges or of sections. By default they are numbered.
std::vector<Site> sites_of(const std::vector<Setting>& sections, TimeTables& tables,
                           Measure measure) {
  std::vector<Site> sites;
  std::set<std::string> names;
  for (const Setting& own : sections) {
    Site site{own["name"] ? own["name"].text() : std::to_string(sites.size() + 1), own.place()};
    if (!names.insert(site.name).second) own["name"].fail("is that of an earlier one");
    if (own["observed"]) site.observed = tables.measurements(own["observed"], measure);
    sites.push_back(std::move(site));
  }
  return sites;
}

}  // namespace

FloodConfig::FloodConfig(const std::string& path) : inputs{path} {
  const Setting file = Setting::read(path);
  text = file.with_keys({"domain", "physics", "zone", "initial", "fault", "moving_bed", "boundary",
                         "inflow", "rain", "infiltration", "weir", "culvert", "adapt", "time",
                         "output", "gauge", "section"})
             .text();
  const Setting physics =
      file["physics"].with_keys({"gravity", "manning", "dry_depth", "earth_radius", "coriolis"});
  setup.earth_radius = physics["earth_radius"].number_or(setup.earth_radius, Range::above(0));
  setup.gravity = physics["gravity"].number_or(setup.gravity, Range::above(0));
  setup.dry_depth = physics["dry_depth"].number_or(setup.dry_depth, {1e-12, 1});

  GroundReader ground(setup, coordinates, inputs, warnings);
  ground.read_domain(file["domain"]);
  const ShapeReader places(setup, coordinates.crs(), inputs);
  setup.manning = ground.surface(physics["manning"], 0, {0, 10}, Quantity::roughness);
  ground.read_zones(file["zone"], places);
  ground.read_initial(file["initial"], places);
  ground.read_faults(file["fault"]);
  setup.coriolis = coriolis_of(physics["coriolis"], setup.is_on_sphere);

  const Setting time =
      file["time"].with_keys({"start", "end", "courant", "local_steps", "max_step", "min_step"});
  TimeTables tables(time, inputs);
  end = tables.end();
  setup.courant = time["courant"].number_or(setup.courant, Range::above(0, 1));
  if (time["local_steps"]) setup.has_local_steps = time["local_steps"].flag();
  setup.min_step = time["min_step"].number_or(1e-10 * end, Range::from(0));
  setup.max_step = time["max_step"].number_or(setup.max_step, Range::above(setup.min_step));

  ground.read_movement(file["moving_bed"], time["start"] ? &tables : nullptr);
  read_forcing(file, places, ground, tables);
  start = tables.start();
  read_adapt(file["adapt"].with_keys({"criterion", "tolerance", "region"}), places, setup);
  read_sites(file, places, tables);
  read_output(file["output"].with_keys({"frames_every", "formats", "picture", "colours",
                                        "gauges_every", "checkpoint_every", "raster_level", "maps",
                                        "geotiff", "arrival_change"}));
  coordinates.settle(setup);
  compute_digests(static_cast<bool>(time["courant"]));
  scales = fmt::format("{:.6g} by {:.6g} m a unit; {} tolerance", setup.metres_per_unit[0],
                       setup.metres_per_unit[1], setup.tolerance ? "given" : "default");
}

void FloodConfig::read_sites(const Setting& file, const ShapeReader& places, TimeTables& tables) {
  for (const Setting& gauge : file["gauge"].items()) {
    gauge.with_keys({"name", "x", "y", "observed"});
    gauge_points.push_back(places.point(gauge["x"], gauge["y"]));
  }
  for (const Setting& section : file["section"].items()) {
    const Setting line = section.with_keys({"name", "line", "observed"})["line"];
    std::vector<water::Line> lines = places.lines(line);
    if (lines.size() > 1)
      line.fail(fmt::format("has {} lines, but a section is one", lines.size()));
    setup.sections.push_back(std::move(lines[0]));
  }
  gauges = sites_of(file["gauge"].items(), tables, Measure::level_or_depth);
  sections = sites_of(file["section"].items(), tables, Measure::discharge);
}

void FloodConfig::read_output(const Setting& output) {
  frames_every = output["frames_every"].number_or(frames_every, Range::from(end / 99999));
  if (!output["gauges_every"] && !(gauges.empty() && sections.empty()))
    output["gauges_every"].fail(
        "is missing; gauges and sections need the seconds between readings");
  if (output["gauges_every"]) gauges_every = output["gauges_every"].number(Range::from(end / 1e7));
  checkpoints_every = output["checkpoint_every"].number_or(checkpoints_every, Range::above(0));
  if (output["formats"]) formats.clear();
  for (const Setting& format : output["formats"].items())
    formats.insert(static_cast<FrameFormat>(format.choice({"png", "vtk", "netcdf"})));
  if (output["colours"]) colours = span_of(output["colours"]);
  if (colours) picture = Picture::surface;
  if (output["picture"])
    picture = static_cast<Picture>(output["picture"].choice({"depth", "surface"}));
  setup.raster_level =
      output["raster_level"].integer_or(setup.pixel_level(), 0, setup.finest_level_within(0x1p28));
  setup.keeps_maps = output["maps"].flag_or(true);
  writes_geotiff = output["geotiff"].flag_or(false);
  if (writes_geotiff && !setup.keeps_maps) output["geotiff"].fail("needs the maps, which are off");
  setup.arrival_change = output["arrival_change"].number_or(setup.arrival_change, Range::above(0));
}

}  // namespace skerry::workflows
