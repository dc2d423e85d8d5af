#include "run/driver.hpp"
#include "run/memory.hpp"
#include "workflows/flood/outputs.hpp"
#include "workflows/neighbours/files.hpp"
#include "workflows/neighbours/report.hpp"

#include <skerry/workflows/flood.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

// docs/shallow-water.md describes the format.
constexpr netcdf::StoredFormat checkpoint_format{"skerry mesh checkpoint", 2};
constexpr const char* checkpoint_name = "checkpoint.nc";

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
    driver_->run(*this,
                 {stop(), stop() < config_->end, true, options_.minutes_between_checkpoints,
                  config_->checkpoints_every},
                 {{next_reading, [&] { output([&] { outputs_->read_gauges(); }); }},
                  {next_frame, [&] { add_frame(); }}});
    return report(static_cast<double>(model_->totals().cell_updates - updates_before) / seconds_);
  }

  double time() const override { return model_->time(); }
  std::string time_text() const override { return fmt::format("t = {:g} s", time()); }

  void advance(double limit) override {
    try {
      model_->step(limit < config_->end * (1 - time_slack) ? limit : config_->end);
    } catch (const Error& error) {
      if (is_on_all_ranks(error)) outputs_->write_partial();
      throw;
    }
    seconds_ = watch_.seconds();
    session_.end_phase("steps");
  }

  void save(CheckpointWriter& file) override {
    outputs_->save(file);
    const shallow_water::Totals& totals = model_->totals();
    file.texts.insert(file.texts.end(),
                      {{"case_digest", config_->digest}, {"case_scales", config_->scales}});
    file.numbers.insert(file.numbers.end(),
                        {{"steps", totals.steps},
                         {"cell_updates", totals.cell_updates},
                         {"retries", totals.retries},
                         {"first_volume", totals.first_volume},
                         {"inflow", totals.inflow},
                         {"samples_centres", !model_->setup().averages_surfaces},
                         {"stop", stop()}});
    if (time() < stop()) output([&] { outputs_->write_partial(); });
  }

  void finish() override {
    output([&] { outputs_->write_final(options_.plot); });
  }

 private:
  double stop() const { return min(options_.stop_at.value_or(HUGE_VAL), config_->end); }

  bool is_on_all_ranks(const Error& error) const {
    return ranks_.size() == 1 || dynamic_cast<const SharedByRanks*>(&error) != nullptr;
  }

  void output(const std::function<void()>& work) {
    model_->time_output(work);
    session_.end_phase("write");
  }

  void start() {
    require_positive("--stop-at", options_.stop_at);
    require_positive("--restart-every", options_.minutes_between_checkpoints);
    std::optional<shallow_water::Checkpoint> restart;
    FloodRecords records;
    ranks_.together([&] {
      config_.emplace(options_.config);
      if (!options_.restart.empty()) restart = read_checkpoint(records);
    });
    shallow_water::Case& setup = config_->setup;
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      require_memory(processor, shallow_water::bytes_at_start(setup, ranks_.size()),
                     options_.config + ": a rank's coarse cells, the bed at max_level and the maps",
                     "use fewer cells or levels");
      if (!options_.folder.empty() || config_->formats.empty()) return;
      const auto pixels = static_cast<double>(setup.pixels().rows * setup.pixels().columns);
      require_result_memory(6 * sizeof(float) * pixels * (stop() / config_->frames_every + 2));
    });
    std::string earlier;  // the digest of the case whose frames lie in the folder, if known
    if (restart && session_.is_root())
      earlier = attribute_of_earlier(options_.folder, checkpoint_name, "case_digest");
    earlier = ranks_.gather_all(earlier)[0];
    driver_.emplace(session_, files());
    session_.end_phase("read");

    model_ = named_at(restart ? options_.restart : options_.config, [&] {
      return make_model(session_.backend(), std::move(setup),
                        {ranks_, restart ? &*restart : nullptr, session_.is_timed()});
    });
    outputs_.emplace(session_, *config_, driver_->outputs(), *model_, std::move(records));
    describe_start();
    session_.end_phase("set up");
    output([&] {
      if (!restart) {
        outputs_->read_gauges();
        return outputs_->add_frame();
      }
      if (!options_.folder.empty() && (earlier.empty() || earlier == config_->digest))
        outputs_->claim_frames();
      // The checkpoint may be that of a frame that could not be written.
      const std::vector<double>& frames = outputs_->records().frames;
      if (earlier == config_->digest && !frames.empty() && frames.back() == time())
        outputs_->write_last_frame();
    });
  }

  /// Returns this rank's part.
  shallow_water::Checkpoint read_checkpoint(FloodRecords& records) {
    const std::string& path = options_.restart;
    const CheckpointReader file(path, checkpoint_format);
    const std::string scales = file.file().text("case_scales");
    SKERRY_REQUIRE(file.file().text("case_digest") == config_->digest &&
                       (scales.empty() || scales == config_->scales),
                   path << ": it is of another case than " << options_.config
                        << "; only the end and the forms of output may change");
    const shallow_water::Totals totals{file.number("time"),         file.count("steps"),
                                       file.count("cell_updates"),  file.count("retries"),
                                       file.number("first_volume"), file.number("inflow", -1e300)};
    // A run that got to its stop, and failed to write its outputs, only writes them.
    SKERRY_REQUIRE(
        totals.time <= stop() || file.file().number("stop") == stop(),
        path << ": it is at t = " << totals.time << " s, and the run is to stop at " << stop());
    // Another bed under the water of a run that began with version 1 would raise waves.
    config_->setup.averages_surfaces =
        file.number("format_version") > 1 && file.number("samples_centres") == 0;
    const MeshFile mesh(path, ranks_);
    HostCells cells = mesh.cells();
    shallow_water::Checkpoint saved{totals, {}, {}};
    saved.state = {std::move(cells.i), std::move(cells.j), std::move(cells.level), {}, {}, {}, {}};
    saved.state.h = mesh.values("h");
    saved.state.qx = mesh.values("qx");
    saved.state.qy = mesh.values("qy");
    records.frames = file.list("frame_time");
    if (!session_.is_root()) return saved;
    records.readings = file.list("gauge_records");
    saved.maps = {file.list("max_depth"), file.list("arrival_time")};
    const std::size_t row = FloodRecords::values_per_reading * config_->gauges.size();
    SKERRY_REQUIRE(saved.maps.max_depth.empty() != config_->setup.keeps_maps &&
                       records.readings.empty() == (row == 0) &&
                       (row == 0 || records.readings.size() % row == 0),
                   path << ": its maps or its gauges' records have the wrong size");
    return saved;
  }

  RunFiles files() const {
    RunFiles files{options_.folder,
                   {"final.nc"},
                   {options_.plot},
                   config_->inputs,
                   checkpoint_name,
                   checkpoint_format,
                   options_.restart,
                   {},
                   R"(frame_\d{5,}\.(vtu|nc|png))",
                   {"maps.nc", "gauges.csv", "frames.pvd"}};
    const std::vector<FrameFormat>& formats = config_->formats;
    if (config_->setup.keeps_maps) files.outputs.emplace_back("maps.nc");
    if (!config_->gauges.empty()) files.outputs.emplace_back("gauges.csv");
    if (std::count(formats.begin(), formats.end(), FrameFormat::vtk) != 0)
      files.outputs.emplace_back("frames.pvd");
    return files;
  }

  void describe_start() const {
    const shallow_water::Case& setup = model_->setup();
    report_mesh(session_, setup.domain, model_->total_cells());
    if (setup.domain.max_level > 0 && !setup.tolerance)
      session_.say(fmt::format("Adapts    to a tolerance of {:.3g}", model_->tolerance()));
    if (options_.restart.empty() && model_->totals().first_volume == 0 &&
        std::all_of(setup.boundaries.begin(), setup.boundaries.end(),
                    [](const auto& side) { return side.levels.empty(); }))
      session_.warn(options_.config + ": there is no water at the start; [initial] sets its level");
  }

  /// A frame that cannot be written ends the run, but not before a try at a checkpoint.
  void add_frame() {
    try {
      output([&] { outputs_->add_frame(); });
    } catch (const Error& error) {
      if (!is_on_all_ranks(error)) throw;
      driver_->save(*this);
      throw Shared<Error>(fmt::format("{}; to continue, run the same command with --restart {}",
                                      error.what(), driver_->outputs().checkpoint_path()));
    }
  }

  Result report(double rate) {
    const shallow_water::Totals& totals = model_->totals();
    const double volume = model_->volume();
    const double scale = max(volume, totals.first_volume);
    session_.say(fmt::format(
        "Steps     {} to t = {:g} s, with {} redone; {:.4g} cell updates, {:.3g} a second",
        totals.steps, totals.time, totals.retries, static_cast<double>(totals.cell_updates), rate));
    session_.say(
        fmt::format("Volume    {:.12g} m3 at the start, {:+.12g} through the boundaries, {:.12g} "
                    "now; the balance is off by {:.2g} of it",
                    totals.first_volume, totals.inflow, volume,
                    scale > 0 ? (volume - totals.first_volume - totals.inflow) / scale : 0));
    report_hash(session_, model_->hash_report());
    if (!options_.folder.empty()) {
      session_.say(fmt::format("Wrote     final.nc, {}{}{} and {} frame(s) in {}",
                               model_->setup().keeps_maps ? "maps.nc, " : "",
                               config_->gauges.empty() ? "" : "gauges.csv, ", checkpoint_name,
                               config_->formats.empty() ? 0 : outputs_->records().frames.size(),
                               options_.folder));
    }
    if (!options_.plot.empty()) session_.say("Wrote     " + options_.plot);
    report_phases(session_, model_->timings());
    Result result = std::move(outputs_->arrays());
    result.attributes.insert({{"time", totals.time},
                              {"steps", static_cast<double>(totals.steps)},
                              {"cell_updates", static_cast<double>(totals.cell_updates)},
                              {"first_volume", totals.first_volume},
                              {"inflow", totals.inflow},
                              {"volume", volume}});
    return result;
  }

  Session& session_;
  const Communicator& ranks_ = session_.ranks();
  const FloodOptions& options_;
  std::optional<FloodConfig> config_;  ///< its set-up moves into the model
  std::optional<Driver> driver_;
  std::unique_ptr<shallow_water::Model> model_;
  std::optional<FloodOutputs> outputs_;
  Stopwatch watch_;
  double seconds_ = 1;  ///< from the first step to the last
};

}  // namespace

Result run_flood(Session& session, const FloodOptions& options) {
  return Flood(session, options).run();
}

}  // namespace skerry::workflows
