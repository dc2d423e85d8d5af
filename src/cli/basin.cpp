#include "cli/program.hpp"

#include <skerry/workflows/basin.hpp>

namespace skerry::cli {
namespace {

void add_basin_init(Program& program, CLI::App& basin) {
  CLI::App* command =
      basin.add_subcommand("init", "Delineate a basin, and check its weather and gauges");
  const auto options = std::make_shared<BasinInitOptions>();
  add(command, "DIR", options->folder,
      "The basin's folder. Alone, it redoes that of its basin.toml")
      ->required();
  add(command, "--dem FILE", options->dem, "GeoTIFF, ESRI ASCII or NetCDF");
  add(command, "--dem-unit UNIT", options->dem_unit, "Of its heights, unless it says (default: m)");
  add(command, "--outlet X,Y", options->outlets, "In the DEM's coordinates; once for each gauge")
      ->delimiter(',');
  add(command, "--gauge FILE", options->gauges, "Its record of discharge; once for each outlet");
  add(command, "--outline FILE", options->outline,
      "A shapefile or GeoJSON that overrules the DEM's divide");
  add(command, "--ice FILE", options->ice, "Glaciers, likewise");
  add(command, "--latlon LAT,LON", options->latlon,
      "Of the basin, if the DEM has no coordinate system")
      ->delimiter(',');
  add(command, "--plot FILE.png", options->plot, "Draw the units and the streams");
  command->option_defaults()->group("Weather");
  add(command, "--weather FILE", options->weather,
      "Tables or NetCDF grids of precipitation and temperature, daily or finer");
  add(command, "--weather-elevation M", options->weather_elevations,
      "That it is valid at, once or for each file (default: its header's, else the basin's mean)");
  add(command, "--lapse-rate K_PER_KM", options->lapse_rate, "Default: -6.5");
  add(command, "--precipitation-gradient PER_KM", options->precipitation_gradient,
      "Of its logarithm (default: 0.3)");
  program.work[command] = [options](Session& session) { run_basin_init(session, *options); };
}

/// A subcommand with the flags of BasinOptions, and its options.
template <class Options>
std::pair<CLI::App*, Options*> add_basin_job(Program& program, CLI::App& basin, const char* name,
                                             const char* help,
                                             Result (*run)(Session&, const Options&)) {
  CLI::App* command = basin.add_subcommand(name, help);
  const auto options = std::make_shared<Options>();
  add(command, "DIR", options->basin, "The basin's folder, or its basin.toml")->required();
  add(command, "--output-dir DIR", options->output_dir, "Default: out, in the basin's folder");
  add(command, "--plot FILE.png", options->plot, "Draw the result");
  options->uses_config_output = true;
  program.work[command] = [options, run](Session& session) { run(session, *options); };
  return {command, options.get()};
}

void add_basin_run(Program& program, CLI::App& basin) {
  const auto [command, options] =
      add_basin_job(program, basin, "run", "Simulate snow, soil and flow", run_basin);
  add(command, "--from DATE", options->from, "The first day to write (default: the weather's)");
  add(command, "--to DATE", options->to, "The day after the last");
}

void add_basin_calibrate(Program& program, CLI::App& basin) {
  const auto [command, options] = add_basin_job(
      program, basin, "calibrate", "Fit snow, soil and routing to the gauges", run_basin_calibrate);
  add(command, "--from DATE", options->from, "The first day to fit (default: the gauges')");
  add(command, "--to DATE", options->to, "The first day held back (default: after two thirds)");
  add(command, "--objective", options->objective, "kge or nse")->capture_default_str();
  add(command, "--population N", options->population, "Candidates side by side")
      ->capture_default_str();
  add(command, "--generations N", options->generations)->capture_default_str();
  add(command, "--seed N", options->seed, "Default: that of basin.toml, or 1");
}

void add_basin_forecast(Program& program, CLI::App& basin) {
  const auto [command, options] =
      add_basin_job(program, basin, "forecast", "Forecast flow and volume", run_basin_forecast);
  add(command, "--issue DATE", options->issue, "The first day (default: after the weather's last)");
  add(command, "--days N", options->days)->capture_default_str();
  add(command, "--weather FILE", options->weather,
      "A forecast for each trace (default: the other years' weather)");
  add(command, "--threshold M3S", options->thresholds,
      "Give the chance of a higher flow; once for each gauge");
}

void add_basin_hindcast(Program& program, CLI::App& basin) {
  const auto [command, options] =
      add_basin_job(program, basin, "hindcast",
                    "Score past forecasts beside persistence and climatology", run_basin_hindcast);
  add(command, "--from DATE", options->from, "The first issue")->required();
  add(command, "--to DATE", options->to, "No issue is this late (default: the weather's end)");
  add(command, "--days N", options->days, "Of each forecast")->capture_default_str();
  add(command, "--every DAYS", options->every, "From one issue to the next (default: a year)");
}

void demo_basin(Session& session, const Folder& folder) {
  BasinInitOptions init = write_example_basin(session, folder / "valley");
  init.folder = folder / "basin";
  init.plot = folder / "basin_map.png";
  session.say("Made up a valley's DEM, weather and gauge in " + (folder / "valley").string());
  run_basin_init(session, init);
  const auto common = [&](const char* step) {
    session.say(std::string("\n-- basin ") + step + " --");
    return BasinOptions{init.folder, "", true, folder / (std::string("basin_") + step + ".png")};
  };
  run_basin_calibrate(session,
                      {common("calibrate"), "2009-10-01", "2013-10-01", "kge", 32, 24, {}});
  run_basin_hindcast(session, {common("hindcast"), "2014-04-01", "", 122, {}});
  run_basin_forecast(session, {common("forecast"), "2020-04-01", 122, {}, {}});
}

}  // namespace

void add_basin(Program& program) {
  program.demos.emplace_back("basin", demo_basin);
  CLI::App* basin = program.app.add_subcommand(
      "basin", "From a DEM, weather and a gauge to a streamflow forecast");
  basin->require_subcommand(1);
  add_basin_init(program, *basin);
  add_basin_run(program, *basin);
  add_basin_calibrate(program, *basin);
  add_basin_forecast(program, *basin);
  add_basin_hindcast(program, *basin);
}

}  // namespace skerry::cli
