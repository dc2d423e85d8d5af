#include "run/backend_choice.hpp"
#include "run/driver.hpp"
#include "run/memory.hpp"
#include "workflows/flood/outputs.hpp"
#include "workflows/neighbours/report.hpp"

#include <skerry/workflows/flood.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

constexpr const char* checkpoint_name = "checkpoint.nc";

bool gets_water(const shallow_water::Case& setup) {
  const auto brings = [](const shallow_water::Boundary& side) {
    return !side.series.times.empty();
  };
  return !setup.inflows.empty() || !setup.rain.times.empty() ||
         std::any_of(setup.boundaries.begin(), setup.boundaries.end(), brings) ||
         std::any_of(setup.stretches.begin(), setup.stretches.end(),
                     [&](const auto& stretch) { return brings(stretch.boundary); });
}

bool has_friction(const shallow_water::Case& setup) {
  return !setup.manning.is_constant() || setup.manning.values[0] > 0 ||
         std::any_of(setup.zones.begin(), setup.zones.end(),
                     [](const auto& zone) { return zone.manning.value_or(0) > 0; });
}

/// A guess from the deepest water that the case could have at its start.
JobSize size_of(const shallow_water::Case& setup, double seconds) {
  const auto coarse = static_cast<double>(setup.domain.nx) * static_cast<double>(setup.domain.ny);
  const double refinement = std::ldexp(1.0, setup.domain.max_level);
  const double metres = min((setup.extent.east - setup.extent.west) /
                                static_cast<double>(setup.domain.nx) * setup.metres_per_unit[0],
                            (setup.extent.north - setup.extent.south) /
                                static_cast<double>(setup.domain.ny) * setup.metres_per_unit[1]);
  const double finest =
      metres / refinement * (setup.is_on_sphere ? setup.earth_radius * degree : 1);
  double lowest = setup.bed.values.empty() ? 0 : HUGE_VAL;
  for (const double height : setup.bed.values) lowest = height < lowest ? height : lowest;
  double highest = lowest + min(finest, 1.0);  // for water that only comes later
  for (const double level : setup.level.values) highest = level > highest ? level : highest;
  for (const shallow_water::Patch& patch : setup.patches) highest = max(highest, patch.level);
  const double depth = std::isfinite(highest - lowest) ? highest - lowest : 1;
  const double step = min(finest / 2 / std::sqrt(setup.gravity * depth), setup.max_step);
  return {Work::flood, coarse * refinement,
          seconds / step};  // fronts are lines, so few cells refine
}

std::string balance_line(const shallow_water::Totals& totals, double volume) {
  std::string terms =
      fmt::format("{:+.12g} through the boundaries", totals.boundary_in - totals.boundary_out);
  if (totals.inflow > 0) terms += fmt::format(", {:+.12g} from inflows", totals.inflow);
  if (totals.rain > 0) terms += fmt::format(", {:+.12g} of rain", totals.rain);
  if (totals.infiltration > 0)
    terms += fmt::format(", {:+.12g} into the soil", -totals.infiltration);
  const double scale =
      std::max({volume, totals.first_volume, totals.boundary_in + totals.inflow + totals.rain});
  return fmt::format(
      "Volume    {:.12g} m3 at the start, {}, {:.12g} now; the balance is off by {:.2g} of it",
      totals.first_volume, terms, volume,
      scale > 0 ? (volume - totals.first_volume - totals.net_gain()) / scale : 0);
}

class Flood : public Simulation {
 public:
  Flood(Session& session, const FloodOptions& options) : session_(session), options_(options) {}

  Result run() {
    start();
    const std::int64_t updates_before = model_->totals().cell_updates;
    const auto next_reading = [&](double now) { return next_multiple(now, config_->gauges_every); };
    const auto next_frame = [&](double now) {
      return min(next_multiple(now, config_->frames_every), config_->end);
    };
    watch_.lap();
    driver_->run(
        *this,
        {stop(), stop() < config_->end, true, options_.restart_every, config_->checkpoints_every},
        {{next_reading, [&] { output([&] { outputs_->take_readings(); }); }},
         {next_frame, [&] { output([&] { outputs_->add_frame(); }); }}});
    return report(static_cast<double>(model_->totals().cell_updates - updates_before) / seconds_);
  }

  /// After a frame has failed, the run stands at that frame.
  double time() const override {
    const std::optional<Snapshot>& failed = outputs_->frames().failed();
    return failed ? failed->totals.time : model_->time();
  }

  std::string time_text() const override { return fmt::format("t = {:g} s", time()); }

  void advance(double limit) override {
    keeping_failed_frame([&] { outputs_->frames().poll(); });
    try {
      model_->advance(limit < config_->end * (1 - time_slack) ? limit : config_->end);
    } catch (const Error& error) {
      if (!is_on_all_ranks(error)) throw;
      outputs_->write_partial();
      outputs_->frames().finish();
      throw;
    }
    seconds_ = watch_.seconds();
    session_.end_phase("steps");
  }

  // A checkpoint counts on the frames before it, so it waits for them.
  void save(CheckpointWriter& file) override {
    output([&] {
      outputs_->save(file, stop());
      outputs_->frames().finish();
      if (time() < stop()) outputs_->write_partial();
    });
  }

  void finish() override {
    output([&] { outputs_->write_final(); });
  }

 private:
  double stop() const { return min(options_.stop_at.value_or(HUGE_VAL), config_->end); }

  bool is_on_all_ranks(const Error& error) const {
    return ranks_.size() == 1 || dynamic_cast<const SharedByRanks*>(&error) != nullptr;
  }

  void output(const std::function<void()>& work) {
    keeping_failed_frame([&] { model_->time_output(work); });
    session_.end_phase("write");
  }

  /// A frame that cannot be written ends the run, but not before a try at a checkpoint of its time.
  void keeping_failed_frame(const std::function<void()>& work) {
    const bool had_failed = outputs_->frames().failed().has_value();
    try {
      work();
    } catch (const Error& error) {
      if (had_failed || !outputs_->frames().failed()) throw;
      // A checkpoint of the start is not worth that of an earlier run.
      std::error_code ignored;
      const bool has_earlier =
          std::filesystem::exists(driver_->outputs().checkpoint_path(), ignored);
      if (time() == 0 && ranks_.max(has_earlier ? 1 : 0) != 0) throw;
      driver_->save(*this);
      throw Shared<Error>(fmt::format("{}; to continue, run the same command with --restart {}",
                                      error.what(), driver_->outputs().checkpoint_path()));
    }
  }

  void start() {
    require_positive("--stop-at", options_.stop_at);
    require_positive("--restart-every", options_.restart_every);
    std::optional<shallow_water::Checkpoint> restart;
    FloodHistory history;
    ranks_.together([&] {
      config_.emplace(options_.config);
      if (!options_.restart.empty())
        restart = read_flood_checkpoint(options_.restart, ranks_, stop(), *config_, history);
    });
    choose_backend(session_, {size_of(config_->setup, config_->end)},
                   restart ? io::netcdf::Reader(options_.restart).text("source") : "");
    require_room();
    if (history.maps == first_maps && config_->setup.keeps_maps)
      config_->warnings.push_back(options_.restart +
                                  ": its run began before skerry kept speeds and hazard, so the "
                                  "only maps are max_depth and arrival_time");
    session_.end_phase("read");

    const bool is_frictionless = !has_friction(config_->setup);
    model_ = named_at(restart ? options_.restart : options_.config, [&] {
      return make_model(session_.backend(), std::move(config_->setup),
                        {ranks_, restart ? &*restart : nullptr, session_.is_timed()});
    });
    restart.reset();
    outputs_.emplace(session_, *config_, *model_, std::move(history), options_);
    std::string earlier;  // the digest of the case whose frames lie in the folder, if known
    if (!options_.restart.empty() && session_.is_root())
      earlier = attribute_of_earlier(options_.output_dir, checkpoint_name, "case_digest");
    earlier = ranks_.gather_all(earlier)[0];
    // Only now that the whole input has been accepted may an earlier run's files move.
    outputs_->write_to(driver_.emplace(session_, files()).outputs());
    describe_start(is_frictionless);
    session_.end_phase("set up");
    output([&] {
      if (options_.restart.empty()) {
        outputs_->take_readings();
        return outputs_->add_frame();
      }
      const bool is_same_case = earlier == config_->digest || earlier == config_->earlier_digest;
      if (!options_.output_dir.empty() && (earlier.empty() || is_same_case))
        outputs_->claim_frames();
      if (is_same_case) outputs_->rewrite_present_frame();
    });
  }

  void require_room() const {
    const shallow_water::Case& setup = config_->setup;
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      require_memory(processor, shallow_water::bytes_at_start(setup, ranks_.size()),
                     options_.config + ": a rank's coarse cells and the maps",
                     "use fewer cells or levels");
      if (!options_.output_dir.empty() || config_->formats.empty()) return;
      const auto pixels = static_cast<double>(setup.pixels().rows * setup.pixels().columns);
      require_result_memory(6 * sizeof(float) * pixels * (stop() / config_->frames_every + 2));
    });
  }

  RunFiles files() const {
    RunFiles files;
    files.folder = options_.output_dir;
    files.inputs = config_->inputs;
    files.checkpoint = checkpoint_name;
    files.format = flood_checkpoint_format;
    files.restart = options_.restart;
    outputs_->list_files(files);
    return files;
  }

  void describe_start(bool is_frictionless) const {
    const shallow_water::Case& setup = model_->setup();
    report_mesh(session_, setup.domain, model_->total_cells());
    if (config_->start) session_.say("Starts    " + io::format_time(config_->start->time));
    if (setup.domain.max_level > 0 && !setup.tolerance)
      session_.say(
          fmt::format("Adapts    to a tolerance of {:.3g}{}", model_->tolerance(),
                      setup.criterion == shallow_water::Criterion::relative_depth ? "" : " m"));
    if (is_frictionless) session_.say("Friction  none; [physics] manning sets it");
    for (const std::string& warning : config_->warnings) session_.warn(warning);
    if (options_.restart.empty() && model_->totals().first_volume == 0 && !gets_water(setup))
      session_.warn(options_.config + ": there is no water at the start; [initial] sets its level");
  }

  void report_files() {
    std::vector<std::string> names;
    int geotiffs = 0;
    for (const std::string& name : driver_->outputs().files().outputs) {
      const bool is_geotiff = name.find(".tif") != std::string::npos;
      geotiffs += is_geotiff ? 1 : 0;
      if (!is_geotiff && name != "frames.pvd") names.push_back(name);
    }
    if (geotiffs > 0) names.push_back(fmt::format("{} GeoTIFFs", geotiffs));
    if (!options_.output_dir.empty())
      session_.say(fmt::format(
          "Wrote     {}, {} and {} frame(s) in {}", fmt::join(names, ", "), checkpoint_name,
          config_->formats.empty() ? 0 : outputs_->frame_count(), options_.output_dir));
    if (!options_.plot.empty()) session_.say("Wrote     " + options_.plot);
  }

  Result report(double rate) {
    const shallow_water::Totals& totals = model_->totals();
    const double volume = model_->volume();
    session_.say(fmt::format("Steps     {} to t = {:g} s; {:.4g} cell updates, {:.3g} a second",
                             totals.steps, totals.time, static_cast<double>(totals.cell_updates),
                             rate));
    session_.say(balance_line(totals, volume));
    if (session_.is_root()) {
      for (const std::string& line : outputs_->comparisons()) session_.say(line);
    }
    report_hash(session_, model_->hash_report());
    report_files();
    report_phases(session_, model_->timings());
    Result result = std::move(outputs_->arrays());
    result.attributes.insert({{"time", totals.time},
                              {"steps", static_cast<double>(totals.steps)},
                              {"cell_updates", static_cast<double>(totals.cell_updates)},
                              {"first_volume", totals.first_volume},
                              {"inflow", totals.net_gain()},
                              {"volume", volume}});
    for (const BalanceTerm& term : balance_terms)
      result.attributes[std::string(term.name) + "_m3"] = totals.*term.volume;
    if (config_->start) result.attributes["start"] = io::format_time(config_->start->time, 'T');
    return result;
  }

  Session& session_;
  const Communicator& ranks_ = session_.ranks();
  const FloodOptions& options_;
  std::optional<FloodConfig> config_;  ///< its set-up moves into the model
  std::optional<Driver> driver_;
  std::unique_ptr<shallow_water::Model> model_;
  std::optional<FloodOutputs> outputs_;  ///< last, since its threads use the others
  Stopwatch watch_;
  double seconds_ = 1;  ///< from the first step to the last
};

}  // namespace

Result run_flood(Session& session, const FloodOptions& options) {
  return Flood(session, options).run();
}

}  // namespace skerry::workflows
