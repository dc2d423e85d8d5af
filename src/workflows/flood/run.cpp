#include "run/interrupts.hpp"
#include "run/memory.hpp"
#include "workflows/flood/checkpoint.hpp"
#include "workflows/flood/request.hpp"
#include "workflows/neighbours/report.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

namespace water = mesh::water;

/// Times that differ by rounding alone, such as 3 * 0.1 and 0.3, are the same.
constexpr double slack = 1e-12;

double next_multiple(double time, double every) {
  return std::isinf(every) ? every : (std::floor(time / every * (1 + slack)) + 1) * every;
}

class Job {
 public:
  Job(Session& session, const WaterRequest& request)
      : session_(session), ranks_(session.ranks()), request_(request) {}

  void run() {
    start();
    const std::int64_t updates_before = history_.updates;
    const Stopwatch watch;
    take_steps();
    const double rate = static_cast<double>(history_.updates - updates_before) / watch.seconds();
    output([&] {
      write_checkpoint(session_, *config_, *outputs_, history_);
      outputs_->write_final(history_.time);
      outputs_->write_maps();
      outputs_->write_gauges(history_, "gauges.csv");
      if (!request_.plot.empty()) outputs_->write_picture(request_.plot, history_.time);
    });
    if (std::error_code ignored; session_.is_root())
      std::filesystem::remove(outputs_->path(partial_gauges), ignored);
    report(rate);
  }

 private:
  static constexpr const char* partial_gauges = "gauges.csv.partial";

  void start() {
    std::optional<water::Saved> saved;
    ranks_.together([&] {
      SKERRY_REQUIRE(!request_.folder.empty(), "--output-dir is empty");
      config_.emplace(request_.config);
      if (request_.restart.empty()) return;
      saved = read_checkpoint(request_.restart, ranks_, *config_, history_);
      SKERRY_REQUIRE(history_.time < stop(), request_.restart << ": it is at t = " << history_.time
                                                              << " s, and the run is to stop at "
                                                              << stop());
    });
    const Processor processor = processor_share(session_.backend(), ranks_);
    ranks_.together([&] {
      require_memory(processor, water::bytes_at_start(config_->setup, ranks_.size()),
                     request_.config + ": a rank's coarse cells, the bed at max_level and the maps",
                     "use fewer cells or levels");
    });
    session_.on_root([&] { try_outputs(); });
    if (!history_.samples_centres) ranks_.together([&] { config_->fit_surfaces_to_cells(); });
    session_.end_phase("read");
    model_ = named_at(request_.restart, [&] {
      return water::make_model(session_.backend(), ranks_, config_->setup,
                               saved ? &*saved : nullptr, session_.is_timed());
    });
    outputs_.emplace(session_, *config_, request_.folder, *model_);
    const mesh::Domain& domain = config_->setup.domain;
    session_.say(fmt::format("Mesh      {} cells on {} x {}, with max_level {}",
                             model_->total_cells(), domain.nx, domain.ny, domain.max_level));
    if (domain.max_level > 0 && !config_->setup.tolerance)
      session_.say(fmt::format("Adapts    to a tolerance of {:.3g}", model_->tolerance()));
    if (saved) return session_.end_phase("set up");
    history_.first_volume = model_->volume();
    const auto& sides = config_->setup.boundaries;
    if (history_.first_volume == 0 && std::all_of(sides.begin(), sides.end(), [](const auto& side) {
          return side.levels.empty();
        }))
      session_.warn(request_.config + ": there is no water at the start; [initial] sets its level");
    session_.end_phase("set up");
    output([&] {
      outputs_->write_frame(history_);
      if (!config_->gauges.empty()) outputs_->read_gauges(history_);
    });
  }

  double stop() const {
    return request_.stop_at > 0 ? min(request_.stop_at, config_->end) : config_->end;
  }

  void try_outputs() const {
    std::vector<std::string> paths = {request_.plot};
    for (const char* name : {"final.nc", "maps.nc", "gauges.csv", "frames.pvd"})
      paths.push_back(request_.folder + "/" + name);
    std::vector<std::string> inputs = config_->inputs;
    inputs.push_back(request_.restart);
    io::require_distinct(paths, inputs);
    paths.push_back(request_.folder + "/" + checkpoint_name);
    for (const std::string& input : config_->inputs) {  // a frame of an earlier run can be an input
      const std::string name = std::filesystem::path(input).filename();
      if (name.rfind("frame_", 0) == 0)
        io::require_distinct({request_.folder + "/" + name}, {input});
    }
    io::require_distinct(paths, config_->inputs);
    io::make_folder(request_.folder);
    for (const std::string& path : paths) {
      if (!path.empty()) const io::OutputFile trial(path);
    }
  }

  void output(const std::function<void()>& work) {
    model_->time_output(work);
    session_.end_phase("write");
  }

  void take_steps() {
    Interrupts interrupts(request_.minutes_between_checkpoints);
    Progress progress(session_, "Stepping", stop() - history_.time);
    while (history_.time < stop()) {
      const double before = history_.time;
      take_step();
      progress.advance(history_.time - before);
      if (history_.time >= stop()) return;
      const Interrupts::Action action = interrupts.poll(ranks_);
      if (action == Interrupts::Action::go_on &&
          history_.time < next_multiple(before, config_->checkpoints_every))
        continue;
      output([&] {
        write_checkpoint(session_, *config_, *outputs_, history_);
        outputs_->write_gauges(history_, partial_gauges);
      });
      if (action != Interrupts::Action::save_and_stop) continue;
      ranks_.together([&] {
        throw Error(fmt::format(
            "interrupted at t = {:g} s; to continue, run the same command with --restart {}",
            history_.time, outputs_->path(checkpoint_name)));
      });
    }
  }

  /// Steps end on the times of frames and gauges, and at the case's end. Checkpoints leave them
  /// alone.
  void take_step() {
    const double frame = next_multiple(history_.time, config_->frames_every);
    const double reading = next_multiple(history_.time, config_->gauges_every);
    const double event = min(frame, reading);
    const double target = event < config_->end * (1 - slack) ? event : config_->end;
    const std::int64_t cells = model_->total_cells();
    outputs_->forget_state();
    const water::Step step = step_toward(target);
    history_.time = step.seconds >= target * (1 - slack) - history_.time
                        ? target
                        : history_.time + step.seconds;
    history_.inflow += step.inflow;
    history_.updates += cells;
    history_.retries += step.retries;
    ++history_.steps;
    session_.end_phase("steps");
    if (history_.time >= reading * (1 - slack)) output([&] { outputs_->read_gauges(history_); });
    if (history_.time >= frame * (1 - slack) || history_.time == config_->end)
      output([&] { outputs_->write_frame(history_); });
  }

  water::Step step_toward(double target) {
    try {
      return model_->step(history_.time, min(target - history_.time, config_->longest_step),
                          config_->shortest_step);
    } catch (const Error& error) {
      if (ranks_.size() == 1 || dynamic_cast<const SharedByRanks*>(&error) != nullptr)
        outputs_->write_gauges(history_, partial_gauges);
      throw;
    }
  }

  void report(double rate) const {
    const double volume = model_->volume();
    const double scale = max(volume, history_.first_volume);
    session_.say(fmt::format(
        "Steps     {} to t = {:g} s, with {} redone; {:.4g} cell updates, {:.3g} a second",
        history_.steps, history_.time, history_.retries, static_cast<double>(history_.updates),
        rate));
    session_.say(
        fmt::format("Volume    {:.12g} m3 at the start, {:+.12g} through the boundaries, {:.12g} "
                    "now; the balance is off by {:.2g} of it",
                    history_.first_volume, history_.inflow, volume,
                    scale > 0 ? (volume - history_.first_volume - history_.inflow) / scale : 0));
    report_hash(session_, model_->hash_report());
    session_.say(fmt::format(
        "Wrote     final.nc, {}{}{} and {} frame(s) in {}",
        config_->setup.keeps_maps ? "maps.nc, " : "", config_->gauges.empty() ? "" : "gauges.csv, ",
        checkpoint_name, config_->formats.empty() ? 0 : history_.frames.size(), request_.folder));
    if (!request_.plot.empty()) session_.say("Wrote     " + request_.plot);
    report_phases(session_, model_->timings());
  }

  Session& session_;
  const Communicator& ranks_;
  const WaterRequest& request_;
  std::optional<WaterConfig> config_;
  std::unique_ptr<water::Model> model_;
  std::optional<WaterOutputs> outputs_;
  WaterHistory history_;
};

}  // namespace

void run_water(Session& session, const WaterRequest& request) { Job(session, request).run(); }

}  // namespace skerry::workflows
