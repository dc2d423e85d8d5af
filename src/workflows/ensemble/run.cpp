#include "run/driver.hpp"
#include "workflows/ensemble/assimilation.hpp"
#include "workflows/ensemble/forecast.hpp"
#include "workflows/ensemble/restart.hpp"

#include <skerry/workflows/ensemble.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

constexpr const char* restart_name = "restart.nc";

/// Time counts steps from the start of the first run.
class EnsembleRun : public Simulation {
 public:
  EnsembleRun(Session& session, const EnsembleOptions& options)
      : session_(session), ranks_(session.ranks()), options_(options) {}

  Result run() {
    require_positive("--restart-every", options_.restart_every);
    ranks_.together([&] { read_inputs(); });
    session_.warn_all(case_->warnings);
    session_.end_phase("read");
    start();
    session_.end_phase("set up");
    if (step_ == issue_) forecast();

    const auto every = [](std::int64_t steps) {
      return [steps](double now) { return next_multiple(now, static_cast<double>(steps)); };
    };
    std::vector<Observer> observers = {
        // at the times of next_stop()
        {[&](double) { return next_report(step_); }, [&] { analyse(); }}};
    if (runoff_) observers.push_back({every(case_->catchment->steps), [&] { route(); }});
    if (case_->deck) observers.push_back({every(case_->output_steps), [&] { summarise(); }});
    observers.push_back(
        {[&](double) { return step_ < issue_ ? issue_ : INT64_MAX; }, [&] { forecast(); }});
    driver_->run(*this,
                 {static_cast<double>(case_->period.last), false, true, options_.restart_every},
                 observers);
    return report();
  }

  double time() const override { return static_cast<double>(step_); }
  std::string time_text() const override { return io::format_time(case_->time(step_)); }

  /// Within a smoother's window the members already know its later observations.
  bool can_save() const override { return step_ >= window_end_; }

  void advance(double /*limit*/) override {
    if (is_smoother() && step_ >= window_end_) smooth();
    step_ = take_steps(step_);
  }

  void save(CheckpointWriter& checkpoint) override {
    write_outputs();
    ensemble_->check_health();
    const bool is_drawn_ahead = prepared_ > 0 && !is_smoother();
    ensemble::SnowEnsemble& noise = ensemble_->noise();
    save_ensemble(checkpoint, *case_, step_, *ensemble_,
                  is_drawn_ahead ? noise.state_before_draw() : noise.state(),
                  session_.is_root() ? runoff() : nullptr);
    checkpoint.set_parameters(ensemble_parameters(*case_, true));
    if (outputs_) outputs_->save(checkpoint);
  }

  void finish() override {
    write_outputs();
    balance_error_ = ensemble_->check_health();
    session_.on_root([&] {
      outputs_->scores.write(driver_->outputs());
      if (!outputs_->plot) return;
      outputs_->plot->write(options_.plot,
                            session_.origin() + ": skerry snow ensemble " + options_.config);
    });
  }

 private:
  RunoffEnsemble* runoff() { return runoff_ ? &*runoff_ : nullptr; }
  bool is_smoother() const { return case_->config.assimilate.is_smoother(); }

  void read_inputs() {
    EnsembleConfig config(options_.config);
    if (!options_.output_dir.empty() || !options_.uses_config_output)
      config.output = options_.output_dir;
    if (!options_.restart.empty()) config.restart = options_.restart;
    config.continues_in_place = is_in_folder(config.restart, config.output, restart_name);
    if (!config.restart.empty())
      restart_ = std::make_unique<CheckpointReader>(config.restart, ensemble_restart_format);
    EnsembleCase& inputs = case_.emplace(std::move(config), restart_.get());
    step_ = inputs.period.first;
    remove_drifts(inputs.stations, inputs.time(step_).day, inputs.time(inputs.period.last).day,
                  inputs.warnings);
    issue_ = inputs.issue_step;
    const Ensemble::Layout layout{
        inputs.config.perturbation, inputs.deck != nullptr, inputs.runs(), {inputs}};
    ensemble_.emplace(inputs, ranks_, layout, inputs.warnings);
    if (inputs.config.runoff) inputs.read_catchment();
    choose();
    if (inputs.catchment && restart_ && !has_runoff(*restart_) &&
        !inputs.catchment->setup.has_initial_stores) {
      throw InputError(fmt::format(
          "{}: it has no soil and no river, so their stores at {} are unknown; write it by a run "
          "with [runoff], or give the stores in {}",
          restart_->path(), time_text(), inputs.config.runoff->parameters));
    }
    if (inputs.config.forecast && issue_ >= step_)
      forecast_.emplace(session_, inputs, inputs.warnings);
    assimilation_.emplace(inputs, *ensemble_);
    noise_.emplace(ranks_, inputs, *ensemble_);
    if (!restart_) return;
    restart_->require_parameters(session_,
                                 ensemble_parameters(inputs, inputs.config.continues_in_place),
                                 options_.allow_changes);
  }

  void choose() {
    const AssimilateConfig& config = case_->config.assimilate;
    const int passes = config.method == Method::esmda ? config.iterations + 1
                       : is_smoother()                ? 2
                                                      : 1;
    const std::int64_t steps = case_->period.last;
    std::vector<JobSize> parts = {ensemble_->size(passes * steps)};
    if (const auto& catchment = case_->catchment)
      parts.push_back(size_of(catchment->setup, steps / catchment->steps));
    if (case_->config.forecast) {
      const ForecastConfig& forecast = *case_->config.forecast;
      const std::int64_t until = case_->step_at(case_->config.file["forecast"]["until"]);
      const double traces =
          max<double>(case_->members(), forecast.years.size() + forecast.weather.size());
      parts.push_back({Work::snow, traces * max<double>(case_->cells(), case_->stations.size()),
                       static_cast<double>(until - issue_)});
    }
    choose_backend(session_, parts, restart_ ? restart_->file().text("source") : "");
  }

  RunFiles files() const {
    const EnsembleConfig& config = case_->config;
    RunFiles files;
    files.folder = config.output;
    files.elsewhere = {options_.plot};
    files.inputs = case_->input_paths(forecast_ ? forecast_->scenarios : std::vector<Scenario>{});
    files.checkpoint = restart_name;
    files.format = ensemble_restart_format;
    files.restart = config.restart;
    files.holds_first_part = [this](const auto& path) { return holds_earlier_steps(*case_, path); };
    const auto add = [&](bool is_written, std::initializer_list<const char*> names) {
      std::vector<std::string>& list = is_written ? files.outputs : files.others;
      list.insert(list.end(), names.begin(), names.end());
    };
    add(case_->deck != nullptr, {"snow.nc"});
    add(!case_->stations.empty(), {"stations.nc", "stations.csv"});
    add(config.runoff.has_value(), {"discharge.csv"});
    add(forecast_ || (config.forecast && config.continues_in_place),
        {"forecast.csv", "forecast.nc"});
    add(true, {"scores.csv", "ranks.csv"});
    if (!config.save_noise.empty()) files.outputs.push_back(config.save_noise);
    return files;
  }

  void start() {
    ensemble_->start(session_.backend());
    ranks_.together([&] {
      if (case_->catchment)
        runoff_.emplace(session_.backend(), ranks_, *case_, case_->catchment->setup,
                        std::vector<Scenario>{*case_});
    });
    const bool has_new_noise =
        restart_ && load_ensemble(session_, *restart_, *case_, *ensemble_, *noise_, runoff());
    driver_.emplace(session_, files());
    session_.on_root([&] {
      outputs_.emplace(session_, *case_, driver_->outputs(), !options_.plot.empty(),
                       restart_.get());
      noise_->open_file(session_, driver_->outputs());
    });
    if (has_new_noise) noise_->save(step_, 1);
    restart_.reset();
    session_.say(fmt::format("Ensemble  {} members of {} cells and {} station(s)", case_->members(),
                             case_->cells(), case_->stations.size()));
    session_.say(fmt::format("Steps     {} of {:g} h, {} to {}", case_->period.last - step_,
                             case_->hours(1), time_text(),
                             io::format_time(case_->time(case_->period.last))));
  }

  /// The next boundary that has observations or outputs.
  std::int64_t next_report(std::int64_t step) const {
    return min((step / case_->output_steps + 1) * case_->output_steps, case_->next_observed(step));
  }

  /// The next boundary at which something but steps is due.
  std::int64_t next_stop(std::int64_t step) const {
    const std::int64_t soil = runoff_ ? case_->catchment->steps : case_->output_steps;
    return std::min({last_in_a_row(), next_report(step), (step / soil + 1) * soil,
                     step < issue_ ? issue_ : INT64_MAX});
  }

  std::int64_t last_in_a_row() const { return is_smoother() ? window_end_ : case_->period.last; }

  /// Makes ready the noise and the weather of the batch that starts at `first`.
  void prepare(std::int64_t first) {
    const std::int64_t most = batches_.next(ranks_, 2 * std::int64_t{ensemble::max_steps});
    prepared_ = static_cast<int>(
        std::min({next_stop(first) - first, ensemble_->longest_batch(first), most}));
    if (!is_smoother()) noise_->supply(first, prepared_, first == 0);
    ensemble_->prepare(first, prepared_);
  }

  /// Takes one batch of the steps from `first` on, and returns where that ends. While a GPU works,
  /// the host prepares the next batch and writes the outputs of the one before.
  std::int64_t take_steps(std::int64_t first) {
    if (prepared_ == 0) prepare(first);
    const int count = std::exchange(prepared_, 0);
    if (!is_smoother()) noise_->save(first, count);
    ensemble_->advance(count);
    if (first + count < last_in_a_row()) prepare(first + count);
    session_.end_phase("noise and snow");
    write_outputs();
    if (first + count == next_report(first)) ensemble_->check_health();
    session_.end_phase("noise and snow");
    return first + count;
  }

  /// Leaves rank 0 some outputs to add, once the next steps are under way.
  void write_later(std::function<void()> work) { unwritten_.push_back(std::move(work)); }

  /// Collective. The river's outputs come only beside the stations', so all ranks have some or
  /// none.
  void write_outputs() {
    if (unwritten_.empty()) return;
    const auto all = std::exchange(unwritten_, {});
    session_.on_root([&] {
      for (const auto& work : all) work();
    });
    session_.end_phase("write");
  }

  /// A smoother's window is a water year, and ends early at a forecast's issue.
  void smooth() {
    driver_->save(*this);
    window_end_ = std::min({case_->period.last, case_->next_water_year(step_),
                            step_ < issue_ ? issue_ : case_->period.last});
    if (case_->starts_water_year(step_)) {
      noise_->supply(step_, 1, true);
      noise_->save(step_, 1);
    }
    assimilation_->smooth(step_, window_end_, [&](const auto& visit) {
      for (std::int64_t step = step_; step < window_end_;) {
        const std::int64_t report = next_report(step);
        step = take_steps(step);
        if (step == report) visit(step);
        driver_->stop_if_asked(*this);
      }
    });
    session_.end_phase("analyses");
  }

  void analyse() {
    write_later([this, step = step_, estimates = assimilation_->analyse(step_)] {
      outputs_->add_stations(step, estimates);
    });
    session_.end_phase("analyses");
  }

  void route() {
    runoff_->advance(*ensemble_, step_);
    if (step_ % case_->output_steps == 0) session_.on_root([&] { assimilate_discharge(); });
    session_.end_phase("runoff");
  }

  void assimilate_discharge() {
    ensemble::ParticleFilter& filter = *runoff_->filter;
    const RunoffConfig& config = *case_->config.runoff;
    const std::vector<double> discharge = runoff_->take_discharge();
    const std::int64_t interval = step_ / case_->output_steps - 1;
    write_later([this, interval, size = filter.effective_size(),
                 particles = Distribution(filter.corrected(discharge, step_), filter.weights())] {
      outputs_->add_discharge(interval * case_->output_steps, particles,
                              case_->catchment->gauge[interval], size);
    });
    const auto pair = runoff_->pairing.add(interval, discharge);
    if (!pair) return;
    const double observed = pair->observed.value;
    outputs_->scores.add_discharge(
        pair->observed.first * case_->output_steps,
        Distribution(filter.corrected(pair->simulated, step_), filter.weights()), observed,
        case_->catchment->gauge[pair->observed.first - 1]);
    if (config.particles_per_member == 0 || step_ > issue_) return;
    filter.assimilate_and_correct(pair->simulated, observed, config.error.sigma(observed), step_,
                                  step_);
    ++discharges_used_;
  }

  void summarise() {
    auto summaries = ranks_.gather(ensemble_->grid()->summarise());
    auto members = ranks_.gather(case_->config.writes_members ? ensemble_->grid()->swe()
                                                              : std::vector<double>{});
    const auto basin = options_.plot.empty() ? std::vector<double>{} : ensemble_->mean_swe();
    write_later([this, step = step_, summaries = std::move(summaries), members = std::move(members),
                 basin] {
      outputs_->add_grid(step, summaries, members);
      if (outputs_->plot) outputs_->plot->add(EnsemblePlot::basin, step, Distribution(basin));
    });
    session_.end_phase("summaries");
  }

  /// A run that is stopped meanwhile continues at the issue, and makes the forecast anew.
  void forecast() {
    write_outputs();
    forecast_->run(*ensemble_, runoff(), [&] { driver_->stop_if_asked(*this); });
    session_.on_root([&] { forecast_->write(driver_->outputs(), outputs_->plot); });
    session_.end_phase("forecast");
  }

  Result report() {
    if (!session_.is_root()) return {};
    const auto& counts = assimilation_->counts;
    if (counts.rejected > 0)
      session_.warn(
          fmt::format("{} observation(s) lay beyond reject_sigma and were not used; the first: {}",
                      counts.rejected, counts.first_rejected));
    session_.say(fmt::format("Observed  {} used, {} missing, {} rejected{}", counts.used,
                             case_->missing_observations,
                             counts.rejected + case_->unusable_observations,
                             runoff_ ? fmt::format("; {} discharges used", discharges_used_) : ""));
    if (counts.inserted > 0)
      session_.say(fmt::format("Inserted  snow by {} observation(s), where the members were bare",
                               counts.inserted));
    session_.say(fmt::format(
        "Balance   the residual of water is at most {:.3g} m in a member{}", balance_error_,
        outputs_->increments != 0
            ? fmt::format("; analyses added {:.4g} mm to the basin", outputs_->increments)
            : ""));
    for (const std::string& line : outputs_->scores.summary()) session_.say(line);
    if (forecast_) session_.say("Forecast  " + forecast_->summary);
    driver_->report_files();
    Result result = std::move(driver_->outputs().result());
    result.attributes.insert({{"balance_error", balance_error_},
                              {"observations_used", static_cast<double>(counts.used)}});
    return result;
  }

  Session& session_;
  const Communicator& ranks_;
  const EnsembleOptions& options_;
  std::unique_ptr<CheckpointReader> restart_;
  std::optional<EnsembleCase> case_;
  std::optional<Driver> driver_;
  std::optional<Ensemble> ensemble_;
  std::optional<Assimilation> assimilation_;
  std::optional<EnsembleNoise> noise_;
  std::optional<RunoffEnsemble> runoff_;
  std::optional<Forecast> forecast_;
  std::optional<EnsembleOutputs> outputs_;
  BatchSizer batches_;
  int prepared_ = 0;  ///< steps of the next batch, if it is ready
  std::vector<std::function<void()>> unwritten_;
  std::int64_t step_ = 0, issue_ = 0, window_end_ = 0;
  std::int64_t discharges_used_ = 0;
  double balance_error_ = 0;
};

}  // namespace

Result run_ensemble(Session& session, const EnsembleOptions& options) {
  return EnsembleRun(session, options).run();
}

}  // namespace skerry::workflows
