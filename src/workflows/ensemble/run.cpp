#include "io/time_text.hpp"
#include "run/interrupts.hpp"
#include "workflows/ensemble/assimilation.hpp"
#include "workflows/ensemble/noise_source.hpp"
#include "workflows/ensemble/record.hpp"
#include "workflows/ensemble/request.hpp"
#include "workflows/ensemble/restart.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

class Job {
 public:
  Job(Session& session, const EnsembleRequest& request)
      : session_(session), ranks_(session.ranks()), request_(request) {}

  void run() {
    ranks_.together([&] { read_inputs(); });
    session_.warn_all(warnings_);
    session_.end_phase("read");
    announce();
    start();
    session_.end_phase("set up");
    take_steps();
    write_restart(session_, *scene_, step_, *population_, river());
    session_.on_root([&] {
      if (forecast_ && record_->preview() != nullptr) record_->preview()->add_forecast(*forecast_);
      record_->commit(session_.origin() + ": skerry snow ensemble " + request_.config);
      noise_->commit();
      if (forecast_) forecast_->commit();
    });
    session_.end_phase("write");
    report();
  }

 private:
  River* river() { return river_ ? &*river_ : nullptr; }
  void note(const Warnings& more) { warnings_.insert(warnings_.end(), more.begin(), more.end()); }

  void read_inputs() {
    EnsembleConfig config(request_.config);
    if (!config.restart.empty()) restart_.emplace(config.restart);
    const Scene& scene = scene_.emplace(
        std::move(config), restart_ ? std::optional(restart_->continuation()) : std::nullopt);
    if (restart_) restart_->require_suits(scene);
    if (std::error_code ignored; std::filesystem::equivalent(
            scene.config.restart, scene.config.output_path("restart.nc"), ignored)) {
      scene.config.file["run"]["output"].fail(
          "is the folder of the restart, whose outputs would be lost; name another");
    }
    step_ = scene.period.first;
    issue_ = scene.issue_step();
    note(scene.warnings);
    note(observations_.emplace(scene).warnings());
    note(population_
             .emplace(scene, ranks_,
                      Population::Plan{
                          scene.config.perturbation,
                          scene.deck.has_value(),
                          scene.runs(),
                          {{scene.deck ? &*scene.deck : nullptr, &scene.stations, scene.period}}})
             .warnings());
    if (scene.config.runoff) note(river_case_.emplace(scene).warnings);
    if (river_case_ && restart_ && !restart_->has_river() &&
        !river_case_->setup.has_initial_stores) {
      scene.config.file["run"]["restart"].fail(fmt::format(
          "has no soil and no river, so their stores at {} are unknown; write it by a run with "
          "[runoff], or give the stores in {}",
          io::format_time(scene.time(step_)), scene.config.runoff->parameters));
    }
    if (scene.config.forecast && issue_ >= step_)
      note(forecast_.emplace(session_, scene, river_case_ ? &*river_case_ : nullptr).warnings());
    assimilation_.emplace(scene, *observations_, *population_);
    if (session_.is_root()) io::make_folder(scene.config.output);
    io::require_distinct(EnsembleRecord::paths(scene, request_.plot), scene.input_paths());
    noise_.emplace(session_, scene, *population_);
    if (!session_.is_root()) return;
    record_.emplace(session_, scene, *observations_, request_.plot);
    if (forecast_) forecast_->make_files();
  }

  void announce() const {
    session_.say(fmt::format("Ensemble  {} members of {} cells and {} station(s)",
                             scene_->members(), scene_->cells(), scene_->stations.size()));
    session_.say(fmt::format("Steps     {} of {:g} h, {} to {}", scene_->period.last - step_,
                             scene_->hours(1), io::format_time(scene_->time(step_)),
                             io::format_time(scene_->time(scene_->period.last))));
  }

  void start() {
    population_->start(session_.backend());
    ranks_.together([&] {
      if (river_case_)
        river_.emplace(session_.backend(), ranks_, *scene_, *river_case_, river_case_->setup,
                       population_->climates());
    });
    if (restart_) resume();
    restart_.reset();
  }

  void resume() {
    ranks_.together([&] { restart_->load_waves(*scene_, *population_); });
    if (!restart_->has_held_noise(*population_) && !starts_water_year(*scene_, step_))
      noise_->supply(step_, 1, false);
    ranks_.together([&] {
      restart_->load_snow(*scene_, *population_);
      if (river_ && restart_->has_river() && session_.is_root())
        restart_->load_river(*scene_, *river_);
    });
    // A river that is new must not get the melt of all the steps before it.
    if (river_ && !restart_->has_river()) population_->take_mean_outflow();
  }

  bool is_smoother() const { return scene_->config.assimilate.is_smoother(); }
  bool is_output(std::int64_t step) const { return step % scene_->output_steps == 0; }

  /// A smoother takes a water year at a time, and ends one early at a forecast's issue.
  void take_steps() {
    Interrupts interrupts(request_.minutes_between_restarts);
    Progress progress(session_, "Stepping", static_cast<double>(scene_->period.last - step_));
    if (step_ == issue_) forecast();
    while (step_ < scene_->period.last) {
      std::int64_t last = min(scene_->period.last, step_ < issue_ ? issue_ : scene_->period.last);
      if (is_smoother()) {
        last = min(last, next_water_year(*scene_, step_));
        smooth(last);
      }
      while (step_ < last) {
        const std::int64_t first = std::exchange(step_, advance(step_, last));
        finish_steps();
        progress.advance(static_cast<double>(step_ - first));
        if (step_ < last && is_output(step_) && !is_smoother()) obey(interrupts.poll(ranks_));
      }
      if (step_ == issue_) forecast();
      if (step_ < scene_->period.last) obey(interrupts.poll(ranks_));
    }
    balance_error_ = population_->check_health();
  }

  /// From `first` to the next boundary at which anything happens, which it returns.
  std::int64_t advance(std::int64_t first, std::int64_t last) {
    const std::int64_t stride = river_case_ ? river_case_->steps : scene_->output_steps;
    const std::int64_t next =
        std::min({last, first + ensemble::max_steps, first - first % stride + stride,
                  observations_->next_after(first)});
    const auto count = static_cast<int>(next - first);
    if (!is_smoother()) noise_->supply(first, count, first == 0);
    population_->advance(first, count);
    if (is_reported(next)) population_->check_health();
    session_.end_phase("noise and snow");
    return next;
  }

  bool is_reported(std::int64_t step) const {
    return is_output(step) || !observations_->at(step).empty();
  }

  void smooth(std::int64_t last) {
    if (starts_water_year(*scene_, step_)) noise_->supply(step_, 1, true);
    // Only the first pass can be stopped: later ones have changed the noise.
    bool is_first = true;
    const bool is_done =
        assimilation_->smooth(step_, last, [&](std::int64_t until, const auto& visit) {
          for (std::int64_t step = step_; step < until;) {
            step = advance(step, until);
            if (is_reported(step)) visit(step);
            if (is_first && Interrupts::is_stopping(ranks_)) return false;
          }
          is_first = false;
          return true;
        });
    session_.end_phase("analyses");
    if (!is_done) obey(Interrupts::Action::save_and_stop);
  }

  void finish_steps() {
    if (is_reported(step_)) analyse();
    if (river_ && step_ % river_case_->steps == 0) {
      river_->advance(*population_, step_);
      if (is_output(step_)) session_.on_root([&] { gauge(); });
      session_.end_phase("runoff");
    }
    if (!is_output(step_) || !scene_->deck) return;
    const auto summaries = ranks_.gather(population_->grid()->summarise());
    session_.end_phase("summaries");
    const auto members = ranks_.gather(scene_->config.writes_members ? population_->grid()->swe()
                                                                     : std::vector<double>{});
    const auto basin = request_.plot.empty() ? std::vector<double>{} : population_->mean_swe();
    session_.on_root([&] {
      record_->add_grid(step_, summaries, members);
      if (!basin.empty()) record_->preview()->add_basin(step_, basin);
    });
    session_.end_phase("write");
  }

  void analyse() {
    const StationSwe present = population_->station_swe();
    const StationSwe* prior = assimilation_->smoother_prior(step_);
    const StationSwe after = assimilation_->analyse(step_, present);
    session_.end_phase("analyses");
    session_.on_root([&] {
      record_->add_stations(step_, {*scene_, prior != nullptr ? *prior : present, after});
    });
    session_.end_phase("write");
  }

  void gauge() {
    ensemble::ParticleFilter& filter = river_->filter();
    const RunoffConfig& config = *scene_->config.runoff;
    const std::vector<double> discharge = river_->take_discharge();
    const std::int64_t interval = step_ / scene_->output_steps - 1;
    using assim::detail::Distribution;
    record_->add_discharge(step_ - scene_->output_steps, Distribution(discharge, filter.weights()),
                           river_case_->gauge[interval], filter.effective_size());
    const auto pair = river_->pairing().add(interval, discharge);
    if (!pair) return;
    const double observed = pair->observed.value;
    record_->score_discharge(pair->observed.first * scene_->output_steps,
                             Distribution(pair->simulated, filter.weights()), observed);
    if (config.particles_per_member == 0 || step_ > issue_) return;
    filter.assimilate(pair->simulated, observed, config.error.sigma(observed), step_);
    ++discharges_used_;
  }

  void forecast() {
    forecast_->run(*population_, river());
    session_.end_phase("forecast");
  }

  void obey(Interrupts::Action action) {
    if (action == Interrupts::Action::go_on) return;
    session_.on_root([&] {
      record_->keep_partial();
      noise_->keep_partial();
      if (forecast_ && step_ >= issue_) forecast_->keep_partial();
    });
    write_restart(session_, *scene_, step_, *population_, river());
    session_.end_phase("write");
    if (action == Interrupts::Action::save) return;
    ranks_.together([&] {
      throw Error(fmt::format(
          "interrupted at {}; the outputs so far end in .partial; to continue, set restart to {} "
          "and output to another folder",
          io::format_time(scene_->time(step_)), scene_->config.output_path("restart.nc")));
    });
  }

  void report() const {
    if (!session_.is_root()) return;
    const Assimilation::Tally& tally = assimilation_->tally();
    if (tally.rejected > 0)
      session_.warn(
          fmt::format("{} observation(s) lay beyond reject_sigma and were not used; the first: {}",
                      tally.rejected, tally.first_rejected));
    session_.say(fmt::format("Observed  {} used, {} missing, {} rejected{}", tally.used,
                             observations_->missing(), tally.rejected + observations_->unusable(),
                             river_ ? fmt::format("; {} discharges used", discharges_used_) : ""));
    if (tally.inserted > 0)
      session_.say(fmt::format("Inserted  snow by {} observation(s), where the members were bare",
                               tally.inserted));
    session_.say(fmt::format(
        "Balance   the residual of water is at most {:.3g} m in a member{}", balance_error_,
        record_->increments() != 0
            ? fmt::format("; analyses added {:.4g} mm to the basin", record_->increments())
            : ""));
    for (const std::string& line : record_->summary()) session_.say(line);
    if (forecast_) session_.say("Forecast  " + forecast_->summary());
    for (const std::string& path : EnsembleRecord::paths(*scene_, request_.plot))
      session_.say("Wrote     " + path);
  }

  Session& session_;
  const Communicator& ranks_;
  const EnsembleRequest& request_;
  Warnings warnings_;
  std::optional<EnsembleRestart> restart_;
  std::optional<Scene> scene_;
  std::optional<Observations> observations_;
  std::optional<Population> population_;
  std::optional<Assimilation> assimilation_;
  std::optional<NoiseSource> noise_;
  std::optional<RiverCase> river_case_;
  std::optional<River> river_;
  std::optional<Forecast> forecast_;
  std::optional<EnsembleRecord> record_;
  std::int64_t step_ = 0, issue_ = 0;
  std::int64_t discharges_used_ = 0;
  double balance_error_ = 0;
};

}  // namespace

void run_ensemble(Session& session, const EnsembleRequest& request) { Job(session, request).run(); }

}  // namespace skerry::workflows
