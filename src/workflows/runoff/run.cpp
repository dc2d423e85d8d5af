#include "assim/scores.hpp"
#include "assim/statistics.hpp"
#include "core/host_threads.hpp"
#include "ensemble/members.hpp"
#include "io/csv_writer.hpp"
#include "io/file_part.hpp"
#include "io/plot/charts.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "run/session.hpp"
#include "runoff/checks.hpp"
#include "runoff/terrain.hpp"
#include "workflows/runoff/leads.hpp"

#include <skerry/core/random.hpp>
#include <skerry/core/require.hpp>
#include <skerry/workflows/runoff.hpp>

#include <fmt/format.h>

#include <numeric>

namespace skerry::workflows {
namespace {

using assim::detail::Distribution;

class RunoffRun {
 public:
  RunoffRun(Session& session, const RunoffOptions& options)
      : session_(session),
        options_(options),
        forcing_(io::hydro::read_step_totals(options.forcing, {"water_input", "pet"})) {}

  Result run() {
    read_catchment();
    choose_backend(session_, {size_of(setup_, forcing_.steps())});
    backend_ = backend_for(setup_, session_.chosen_backend());
    if (is_gpu_backend(backend_)) backend_ = session_.backend();
    require_memory(backend_, setup_);
    io::require_distinct({options_.output, options_.plot},
                         {options_.forcing, io::FilePart(options_.params).path, options_.network,
                          options_.dem, io::FilePart(options_.discharge).path});
    choose_columns();
    std::vector<std::string> names = {"time"};
    for (const Column& column : columns_) names.push_back(column.name);
    std::optional<io::CsvWriter> table;
    std::optional<io::OutputFile> picture;
    if (!options_.output.empty()) table.emplace(options_.output, names);
    if (!options_.plot.empty()) picture.emplace(options_.plot);
    session_.end_phase("read");
    take_steps();
    session_.end_phase("runoff");
    if (table) write(*table);
    if (picture) draw(*picture);
    session_.end_phase("write");
    Result result = table ? Result{} : arrays();
    report(result);
    return result;
  }

 private:
  struct Column {
    std::string name, units;
    std::vector<double> values = {};
  };

  /// What the particles did in one step.
  struct Step {
    std::vector<double> water, weights, discharge;
    std::shared_ptr<const ensemble::SoilHistory> history;
    std::int64_t row = 0;  ///< in that
    std::optional<GaugePairing::Pair> scored;

    // From summarise().
    double deep_loss = 0, created = 0;
    double mean = 0, variance = 0, crps = 0;  ///< of the forecast that is scored
  };

  bool is_filtered() const { return options_.particles > 0; }
  bool has_area() const { return area_ || setup_.network; }
  bool has_delay() const { return setup_.unit || setup_.network; }

  void read_catchment() {
    Warnings warnings;
    const std::string d8 = require_choice("--d8", options_.d8, runoff::detail::d8_conventions);
    area_ = read_soil(options_.params, setup_);
    if (options_.area) area_ = options_.area;
    if (area_) setup_.area_km2 = *area_;
    if (!options_.network.empty()) {
      read_network({options_.network, d8, "--", options_.dem, options_.outlet}, nullptr, {}, setup_,
                   warnings);
    }
    require_option(options_.discharge.empty() || has_area(),
                   "--discharge needs --area or --network");
    if (!options_.discharge.empty()) {
      gauge_ = Gauge(options_.discharge,
                     {forcing_.clock, forcing_.start, forcing_.step_hours, forcing_.steps()},
                     setup_.area_km2, warnings);
    }
    const auto from = options_.score_from.empty() ? io::Stamp{forcing_.start, {}}
                                                  : io::parse_stamp(options_.score_from);
    SKERRY_REQUIRE(from, "--score-from: " << io::excerpt(options_.score_from)
                                          << " is not a date such as 2010-10-01");
    score_from_ = forcing_.clock ? io::on_clock(*from, *forcing_.clock) : from->time;
    for (const std::string& warning : warnings) session_.warn(warning);
    setup_.step_hours = forcing_.step_hours;
    setup_.particles = max(options_.particles, 1);
    setup_.seed = options_.seed;
    setup_.soil_noise = is_filtered() ? options_.soil_noise : 0;
    setup_.keeps_history = true;
  }

  /// In the order of summarise().
  void choose_columns() {
    columns_ = {{"runoff_mm", "mm"}, {"et_mm", "mm"}};
    for (const auto& store : runoff::detail::soil_stores) columns_.push_back({store.name, "mm"});
    if (has_delay()) columns_.push_back({"flow_mm", "mm"});
    if (has_area()) columns_.push_back({"discharge_m3s", "m3 s-1"});
    if (!options_.discharge.empty()) columns_.push_back({"observed_m3s", "m3 s-1"});
    if (!is_filtered()) return;
    columns_.insert(columns_.end(),
                    {{"q05_m3s", "m3 s-1"}, {"q95_m3s", "m3 s-1"}, {"effective_size", "1"}});
  }

  const std::vector<double>& column(const std::string& name) const {
    const auto is_it = [&](const Column& other) { return other.name == name; };
    return std::find_if(columns_.begin(), columns_.end(), is_it)->values;
  }

  /// Only the filter's steps must follow one another. The noise before them and the statistics
  /// after them are worked out for a block of steps at once, on all threads.
  void take_steps() {
    ensemble::ParticleFilter river(backend_, setup_, 0.5);
    river.correction = assim::detail::ErrorCorrection(gauge_.longest());
    GaugePairing pairing(gauge_, setup_.particles);
    scored_from_ = static_cast<std::int64_t>(
        std::ceil(hours_between(forcing_.start, score_from_) / forcing_.step_hours - 1e-9));
    if (is_filtered())
      leads_.emplace(session_, setup_, forcing_, gauge_, options_.leads, scored_from_);
    for (Column& column : columns_) column.values.resize(forcing_.steps());
    Progress progress(session_, "Stepping", static_cast<double>(forcing_.steps()));
    std::vector<Step> block(clamp<std::int64_t>((1 << 15) / setup_.particles, 1, 4096));
    for (std::int64_t first = 0, count = 0; first < forcing_.steps(); first += count) {
      count = min(static_cast<std::int64_t>(block.size()), forcing_.steps() - first);
      const auto for_each_step = [&](void (RunoffRun::*work)(std::int64_t, Step&)) {
        for_each_block(count, ceil_div(1024, setup_.particles), [&](auto from, auto to) {
          for (std::int64_t k = from; k < to; ++k) (this->*work)(first + k, block[k]);
        });
      };
      if (is_filtered()) for_each_step(&RunoffRun::perturb_water);
      for (std::int64_t k = 0, batch = is_filtered() ? 1 : count; k < count; k += batch) {
        if (session_.is_stop_requested()) throw Error("interrupted");
        advance(river, pairing, first + k, batch, &block[k]);
        progress.advance(static_cast<double>(batch));
      }
      for_each_step(&RunoffRun::summarise);
      for (std::int64_t k = 0; k < count; ++k) {
        const Step& step = block[k];
        deep_loss_ += step.deep_loss;
        created_ += step.created;
        if (step.scored)
          score_.add(step.mean, step.variance, step.crps, step.scored->observed.value);
      }
    }
    if (leads_) leads_->finish();
  }

  void perturb_water(std::int64_t number, Step& step) {
    const double given = forcing_.columns[0][number];
    const double scale = lognormal_scale(options_.input_noise);
    step.water.assign(setup_.particles, given);
    for (int j = 0; j < setup_.particles && given != 0; ++j) {
      const Counter counter = counter_of(ensemble::Stream::water_input, number, 0, j);
      step.water[j] *=
          lognormal_factor(scale, assim::detail::standard_normal(options_.seed, counter));
    }
  }

  /// Takes `count` steps, which is one under a filter, and then assimilates any reading.
  void advance(ensemble::ParticleFilter& river, GaugePairing& pairing, std::int64_t first,
               std::int64_t count, Step* steps) {
    const double* water = is_filtered() ? steps->water.data() : &forcing_.columns[0][first];
    const auto demand = forcing_.columns[1].begin() + first;
    const std::vector<double> discharge = river.catchment().advance(
        count, {water, count * setup_.particles, true}, {demand, demand + count});
    const auto history = std::make_shared<const ensemble::SoilHistory>(river.catchment().history());
    std::optional<GaugePairing::Pair> pair;
    for (std::int64_t k = 0; k < count; ++k) {
      Step& step = steps[k];
      const auto row = discharge.begin() + k * setup_.particles;
      step.discharge.assign(row, row + setup_.particles);
      pair = pairing.add(first + k, step.discharge);
      step.discharge = river.corrected(step.discharge, first + k);
      step.weights = river.weights();
      step.history = history;
      step.row = k;
      step.scored.reset();
      if (!pair || pair->observed.first < scored_from_) continue;
      step.scored = {pair->observed, river.corrected(pair->simulated, first + k)};
      if (leads_) leads_->add_next(first + k, river.mean_of(step.scored->simulated));
    }
    if (!is_filtered() || !pair) return;
    const ensemble::ErrorModel error{options_.error_min, options_.error_relative};
    const double observed = pair->observed.value;
    river.assimilate_and_correct(pair->simulated, observed, error.sigma(observed), first + 1,
                                 first);
    leads_->forecast_from(first, river);
  }

  /// Fills the step's row with means over the particles.
  void summarise(std::int64_t number, Step& step) {
    const int particles = setup_.particles;
    const auto mean = [&](const std::vector<double>& values, std::int64_t at) {
      return assim::detail::dot(step.weights.data(), &values[at * particles], particles);
    };
    auto add = [&, next = columns_.begin()](double value) mutable {
      next++->values[number] = value;
    };
    const ensemble::SoilHistory& history = *step.history;
    const Distribution flow(step.discharge, step.weights);
    add(mean(history.fast, step.row) + mean(history.slow, step.row));
    add(mean(history.evaporation, step.row));
    for (int store = 0; store < runoff::store_count; ++store)
      add(mean(history.stores, step.row * runoff::store_count + store));
    if (has_delay()) add(flow.mean() / setup_.discharge_per_mm());
    if (has_area()) add(flow.mean());
    if (!options_.discharge.empty()) add(gauge_[number]);
    if (is_filtered()) {
      add(flow.quantile(0.05));
      add(flow.quantile(0.95));
      add(assim::detail::effective_size(step.weights.data(), particles));
    }
    step.deep_loss = mean(history.deep_loss, step.row);
    step.created = mean(history.created, step.row);
    if (!step.scored) return;
    const std::vector<double>& simulated = step.scored->simulated;
    const Distribution forecast =
        simulated == step.discharge ? flow : Distribution(simulated, step.weights);
    step.mean = forecast.mean();
    step.variance = forecast.variance();
    step.crps = forecast.crps(step.scored->observed.value);
  }

  void write(io::CsvWriter& table) const {
    for (std::int64_t step = 0; step < forcing_.steps(); ++step) {
      table << io::table_time(forcing_.time(step), forcing_.step_hours == 24);
      for (const Column& column : columns_) table << column.values[step];
    }
    table.commit();
  }

  Result arrays() const {
    Result result;
    std::vector<double> hours(forcing_.steps());
    for (std::size_t k = 0; k < hours.size(); ++k)
      hours[k] = static_cast<double>(k) * forcing_.step_hours;
    result.add("time", {{"time", forcing_.steps()}}, hours,
               {{"units", io::hours_since(forcing_.start, forcing_.clock.value_or(0))}});
    for (const auto& [name, units, values] : columns_)
      result.add(name, {{"time", forcing_.steps()}}, values, {{"units", units}});
    return result;
  }

  void draw(io::OutputFile& file) const {
    const auto& flow = column(has_area() ? "discharge_m3s" : has_delay() ? "flow_mm" : "runoff_mm");
    io::plot::Series simulated{"simulated", {}};
    io::plot::Series observed{"observed", {}, true};
    for (std::int64_t step = 0; step < forcing_.steps(); ++step) {
      const double day = forcing_.time(step).day + forcing_.time(step).hour / 24;
      simulated.points.push_back({day, flow[step]});
      if (is_filtered())
        simulated.band.emplace_back(column("q05_m3s")[step], column("q95_m3s")[step]);
      if (!std::isnan(gauge_[step])) observed.points.push_back({day, gauge_[step]});
    }
    io::plot::Chart chart{
        "Hydrograph", "", has_area() ? "discharge [m3/s]" : "flow [mm a step]", {simulated}};
    if (!observed.points.empty()) chart.series.push_back(observed);
    chart.is_dated = true;
    io::plot::draw(chart).write_png(file, session_.origin() + ": " + options_.command);
    file.commit();
  }

  void report(Result& result) const {
    const auto total = [](const auto& all) { return std::accumulate(all.begin(), all.end(), 0.0); };
    const double water = total(forcing_.columns[0]);
    const double outflow = total(column("runoff_mm"));
    const double evaporation = total(column("et_mm"));
    session_.say(fmt::format("Steps     {} of {:g} h from {}", forcing_.steps(),
                             forcing_.step_hours, io::format_time(forcing_.start)));
    session_.say(fmt::format(
        "Totals    input {:.2f} mm, runoff {:.2f}, evaporation {:.2f}, deep loss {:.2f}", water,
        outflow, evaporation, deep_loss_));
    if (!is_filtered()) {
      runoff::Stores last;
      for (const auto& store : runoff::detail::soil_stores)
        last.*store.member = column(store.name).back();
      const double stored = runoff::detail::storage(last, setup_.soil) -
                            runoff::detail::storage(setup_.initial, setup_.soil);
      session_.say(
          fmt::format("Balance   off by {:.2g} mm, beside {:.3g} mm that raising adimc added",
                      water + created_ - outflow - evaporation - deep_loss_ - stored, created_));
    }
    if (score_.count() > 0) {
      result.attributes = {{"nse", score_.nse()},
                           {"kge", score_.kge()},
                           {"rmse", score_.rmse()},
                           {"crps", score_.crps()}};
      session_.say(fmt::format(
          "Gauge     NSE {:.3f}, KGE {:.3f}, RMSE {:.3g} m3/s and CRPS {:.3g} over {} {}{}",
          score_.nse(), score_.kge(), score_.rmse(), score_.crps(), score_.count(),
          gauge_.longest() == 1 ? "steps" : "of its means",
          is_filtered() ? ", each before its update" : ""));
    }
    if (leads_) report_leads(result);
    if (!options_.output.empty()) session_.say("Wrote     " + options_.output);
    if (!options_.plot.empty()) session_.say("Wrote     " + options_.plot);
  }

  void report_leads(Result& result) const {
    std::vector<double> hours, forecast, persistence;
    std::array<std::string, 3> rows;
    const double interval = static_cast<double>(gauge_.longest()) * forcing_.step_hours;
    const bool is_in_days = std::fmod(interval, 24) == 0;
    for (std::size_t k = 0; k < leads_->leads().size(); ++k) {
      const LeadScores::Lead& lead = leads_->leads()[k];
      if (std::isnan(lead.forecast.nse())) continue;
      hours.push_back(static_cast<double>(k + 1) * interval);
      rows[0] += fmt::format(" {:6g}", hours.back() / (is_in_days ? 24 : 1));
      rows[1] += fmt::format(" {:6.3f}", forecast.emplace_back(lead.forecast.nse()));
      rows[2] += fmt::format(" {:6.3f}", persistence.emplace_back(lead.persistence.nse()));
    }
    if (hours.empty()) return;
    session_.say(fmt::format("Lead      {:15}{}", is_in_days ? "days" : "hours", rows[0]));
    session_.say("          forecast's NSE " + rows[1]);
    session_.say("          persistence's  " + rows[2]);
    const std::pair<std::string, std::int64_t> lead("lead", hours.size());
    result.add("lead", {lead}, hours, {{"units", "h"}});
    result.add("lead_nse", {lead}, forecast, {{"units", "1"}});
    result.add("lead_persistence_nse", {lead}, persistence, {{"units", "1"}});
  }

  Session& session_;
  const RunoffOptions& options_;
  io::hydro::StepTotals forcing_;
  ensemble::CatchmentSetup setup_;
  Backend backend_ = Backend::serial;  ///< of the particles
  std::optional<double> area_;         ///< of a lumped basin [km^2]
  Gauge gauge_;
  Time score_from_ = {};
  std::vector<Column> columns_;
  double deep_loss_ = 0, created_ = 0;  ///< [mm]
  assim::detail::Score score_;
  std::optional<LeadScores> leads_;
  std::int64_t scored_from_ = 0;  ///< a step
};

}  // namespace

Result run_runoff(Session& session, const RunoffOptions& options) {
  require_positive("--area", options.area);
  require_within("--particles", options.particles, 0, 1e6);
  require_within("--input-noise", options.input_noise, 0, 10);
  require_within("--soil-noise", options.soil_noise, 0, 10);
  require_within("--error-relative", options.error_relative, 0, 10);
  require_positive("--error-min", options.error_min);
  const bool has_network = !options.network.empty();
  const bool has_gauge = !options.discharge.empty();
  require_option(!options.area || !has_network, "--area excludes --network");
  require_option(options.d8.empty() || has_network, "--d8 needs --network");
  require_option(options.dem.empty() || has_network, "--dem needs --network");
  require_option(options.outlet.empty() || has_network, "--outlet needs --network");
  require_option(options.outlet.empty() || options.outlet.size() == 2, "--outlet must be X,Y");
  require_within("--leads", options.leads, 1, 1000);
  require_option(options.score_from.empty() || has_gauge, "--score-from needs --discharge");
  require_option(options.particles == 0 || has_gauge, "--particles needs --discharge");
  Result result;
  session.on_root([&] { result = RunoffRun(session, options).run(); });
  return result;
}

}  // namespace skerry::workflows
