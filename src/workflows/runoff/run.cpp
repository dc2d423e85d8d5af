#include "assim/scores.hpp"
#include "assim/statistics.hpp"
#include "ensemble/members.hpp"
#include "io/csv_writer.hpp"
#include "io/plot/charts.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "runoff/checks.hpp"
#include "workflows/runoff/gauge.hpp"
#include "workflows/runoff/request.hpp"

#include <skerry/core/random.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

using assim::detail::Distribution;

class Job {
 public:
  Job(Session& session, const RunoffRequest& request)
      : session_(session),
        request_(request),
        forcing_(io::hydro::read_step_totals(request.forcing, {"water_input", "pet"})) {}

  void run() {
    read_catchment();
    require_memory(session_.backend(), setup_);
    io::require_distinct({request_.output, request_.plot}, {request_.forcing, request_.parameters,
                                                            request_.network, request_.discharge});
    table_.emplace(request_.output, columns());
    if (!request_.plot.empty()) picture_.emplace(request_.plot);
    session_.end_phase("read");
    take_steps();
    session_.end_phase("runoff");  // the last resampling
    table_->commit();
    if (picture_) draw();
    session_.end_phase("write");
    report();
  }

 private:
  bool is_filtered() const { return request_.particles > 0; }
  bool has_area() const { return request_.area_km2 > 0 || setup_.network; }
  bool has_delay() const { return setup_.unit || setup_.network; }

  void read_catchment() {
    Warnings warnings;
    read_soil(request_.parameters, setup_);
    if (request_.area_km2 > 0) setup_.area_km2 = request_.area_km2;
    if (!request_.network.empty())
      read_network({request_.network, request_.d8, "--d8"}, nullptr, {}, setup_, warnings);
    if (!request_.discharge.empty()) {
      SKERRY_REQUIRE(has_area(), "--discharge needs --area or --network");
      gauge_ = Gauge(request_.discharge,
                     {forcing_.clock, forcing_.start, forcing_.step_hours, forcing_.steps()},
                     setup_.area_km2, warnings);
    }
    const auto from = request_.score_from.empty() ? io::Stamp{forcing_.start, {}}
                                                  : io::parse_stamp(request_.score_from);
    SKERRY_REQUIRE(from, "--score-from: " << io::excerpt(request_.score_from)
                                          << " is not a date such as 2010-10-01");
    score_from_ = forcing_.clock ? io::on_clock(*from, *forcing_.clock) : from->time;
    for (const std::string& warning : warnings) session_.warn(warning);
    setup_.step_hours = forcing_.step_hours;
    setup_.particles = max(request_.particles, 1);
    setup_.seed = request_.seed;
    setup_.soil_noise = is_filtered() ? request_.soil_noise : 0;
    setup_.keeps_history = true;
  }

  std::vector<std::string> columns() const {
    std::vector<std::string> names = {"time", "runoff_mm", "et_mm"};
    for (const auto& store : runoff::detail::soil_stores) names.emplace_back(store.name);
    if (has_delay()) names.emplace_back("flow_mm");
    if (has_area()) names.emplace_back("discharge_m3s");
    if (!request_.discharge.empty()) names.emplace_back("observed_m3s");
    if (is_filtered()) names.insert(names.end(), {"q05_m3s", "q95_m3s", "effective_size"});
    return names;
  }

  void take_steps() {
    ensemble::ParticleFilter river(session_.backend(), setup_, 0.5);
    GaugePairing pairing(gauge_, setup_.particles);
    Progress progress(session_, "Stepping", static_cast<double>(forcing_.steps()));
    const std::int64_t batch = is_filtered() ? 1 : 4096;
    for (std::int64_t first = 0; first < forcing_.steps(); first += batch) {
      const std::int64_t count = min(batch, forcing_.steps() - first);
      const std::vector<double> water = water_of(first, count);
      const auto demand = forcing_.columns[1].begin() + first;
      const std::vector<double> discharge = river.catchment().advance(
          count, {water.data(), static_cast<std::int64_t>(water.size()), true},
          {demand, demand + count});
      const ensemble::SoilHistory history = river.catchment().history();
      session_.end_phase("runoff");
      std::optional<GaugePairing::Pair> pair;
      for (std::int64_t k = 0; k < count; ++k) {
        const auto row = discharge.begin() + k * setup_.particles;
        const std::vector<double> own(row, row + setup_.particles);
        write_row(first + k, k, history, Distribution(own, river.weights()), river);
        pair = pairing.add(first + k, own);
        if (pair && hours_between(score_from_, forcing_.time(pair->observed.first)) >= 0)
          score_.add(Distribution(pair->simulated, river.weights()), pair->observed.value);
      }
      session_.end_phase("write");
      if (is_filtered() && pair) {
        const double observed = pair->observed.value;
        river.assimilate(pair->simulated, observed, request_.error.sigma(observed), first + 1);
      }
      progress.advance(static_cast<double>(count));
    }
  }

  std::vector<double> water_of(std::int64_t first, std::int64_t count) const {
    const auto given = forcing_.columns[0].begin() + first;
    if (!is_filtered()) return {given, given + count};
    std::vector<double> water(setup_.particles);
    for (int j = 0; j < setup_.particles; ++j) {
      const double normal = assim::detail::standard_normal(
          request_.seed, counter_of(ensemble::Stream::water_input, first, 0, j));
      water[j] = *given * lognormal_factor(lognormal_scale(request_.input_noise), normal);
    }
    return water;
  }

  /// `row` counts within the batch. The values are means over the particles.
  void write_row(std::int64_t step, std::int64_t row, const ensemble::SoilHistory& history,
                 const Distribution& flow, const ensemble::ParticleFilter& river) {
    const int particles = setup_.particles;
    const auto mean = [&](const std::vector<double>& values, std::int64_t at) {
      double sum = 0;
      for (int j = 0; j < particles; ++j) sum += river.weights()[j] * values[at * particles + j];
      return sum;
    };
    const Time time = forcing_.time(step);
    const double runoff = mean(history.fast, row) + mean(history.slow, row);
    const double evaporation = mean(history.evaporation, row);
    *table_ << io::table_time(time, forcing_.step_hours == 24) << runoff << evaporation;
    for (int store = 0; store < runoff::store_count; ++store) {
      *table_ << (stores_.*runoff::detail::soil_stores[store].member =
                      mean(history.stores, row * runoff::store_count + store));
    }
    water_ += forcing_.columns[0][step];
    runoff_ += runoff;
    evaporation_ += evaporation;
    deep_loss_ += mean(history.deep_loss, row);
    created_ += mean(history.created, row);

    const double observed = gauge_[step];
    if (has_delay()) *table_ << flow.mean() / setup_.discharge_per_mm();
    if (has_area()) *table_ << flow.mean();
    if (!request_.discharge.empty()) *table_ << observed;
    if (is_filtered())
      *table_ << flow.quantile(0.05) << flow.quantile(0.95) << river.effective_size();
    if (!picture_) return;
    const double day = time.day + time.hour / 24;
    simulated_.points.push_back({day, flow.mean() / (has_area() ? 1 : setup_.discharge_per_mm())});
    if (is_filtered()) simulated_.band.emplace_back(flow.quantile(0.05), flow.quantile(0.95));
    if (!std::isnan(observed)) observed_.points.push_back({day, observed});
  }

  void draw() {
    io::plot::Chart chart{
        "Streamflow", "", has_area() ? "discharge [m3/s]" : "flow [mm a step]", {simulated_}};
    if (!observed_.points.empty()) chart.series.push_back(observed_);
    chart.is_dated = true;
    io::plot::draw(chart).write_png(*picture_, session_.origin() + ": " + request_.command);
    picture_->commit();
  }

  void report() const {
    session_.say(fmt::format("Steps     {} of {:g} h from {}", forcing_.steps(),
                             forcing_.step_hours, io::format_time(forcing_.start)));
    session_.say(fmt::format(
        "Totals    input {:.2f} mm, runoff {:.2f}, evaporation {:.2f}, deep loss {:.2f}", water_,
        runoff_, evaporation_, deep_loss_));
    if (!is_filtered()) {
      const double stored = runoff::detail::storage(stores_, setup_.soil) -
                            runoff::detail::storage(setup_.initial, setup_.soil);
      session_.say(
          fmt::format("Balance   off by {:.2g} mm, beside {:.3g} mm that raising adimc added",
                      water_ + created_ - runoff_ - evaporation_ - deep_loss_ - stored, created_));
    }
    if (score_.count() > 0) {
      session_.say(fmt::format(
          "Gauge     NSE {:.3f}, KGE {:.3f}, RMSE {:.3g} m3/s and CRPS {:.3g} over {} {}{}",
          score_.nse(), score_.kge(), score_.rmse(), score_.crps(), score_.count(),
          gauge_.longest() == 1 ? "steps" : "of its means",
          is_filtered() ? ", each before its update" : ""));
    }
    session_.say("Wrote     " + request_.output);
    if (picture_) session_.say("Wrote     " + request_.plot);
  }

  Session& session_;
  const RunoffRequest& request_;
  io::hydro::StepTotals forcing_;
  ensemble::CatchmentSetup setup_;
  Gauge gauge_;
  Time score_from_ = {};
  std::optional<io::CsvWriter> table_;
  std::optional<io::OutputFile> picture_;

  runoff::Stores stores_;
  double water_ = 0, runoff_ = 0, evaporation_ = 0, deep_loss_ = 0, created_ = 0;
  assim::detail::Score score_;
  io::plot::Series simulated_{"simulated", {}}, observed_{"observed", {}, true};
};

}  // namespace

void run_runoff(Session& session, const RunoffRequest& request) {
  session.on_root([&] { Job(session, request).run(); });
}

}  // namespace skerry::workflows
