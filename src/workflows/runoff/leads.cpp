#include "workflows/runoff/leads.hpp"

#include "core/host_threads.hpp"

namespace skerry::workflows {

LeadScores::LeadScores(const Session& session, ensemble::CatchmentSetup setup,
                       const io::hydro::StepTotals& forcing, const Gauge& gauge, int leads,
                       std::int64_t scored_from)
    : session_(session),
      setup_(std::move(setup)),
      forcing_(forcing),
      gauge_(gauge),
      scored_from_(scored_from),
      leads_(leads) {
  setup_.soil_noise = 0;
  setup_.keeps_history = false;
}

std::int64_t LeadScores::longest_lead() const {
  return min(static_cast<std::int64_t>(leads_.size()) * gauge_.longest(), forcing_.steps());
}

void LeadScores::score(const Issue& issue, std::int64_t step, const Gauge::Mean& observed,
                       double forecast) {
  if (observed.first < scored_from_) return;
  Lead& lead = leads_.at(ceil_div(step - issue.step, gauge_.longest()) - 1);
  lead.forecast.add(forecast, observed.value);
  lead.persistence.add(issue.reading, observed.value);
}

void LeadScores::add_next(std::int64_t step, double forecast) {
  if (last_ && step - last_->step <= gauge_.longest())
    score(*last_, step, gauge_.ending_with(step).value(), forecast);
}

void LeadScores::forecast_from(std::int64_t step, ensemble::ParticleFilter& filter) {
  last_ = {step, gauge_[step], filter.correction};
  const std::int64_t count = min(longest_lead(), forcing_.steps() - step - 1);
  if (count <= gauge_.longest() || step + 1 + count <= scored_from_) return;
  const std::vector<ensemble::Table> tables = filter.catchment().state();
  if (states_.empty()) {
    std::int64_t values =
        6 * longest_lead();  // of a forecast: its forcing and fluxes, and its state
    for (const ensemble::Table& table : tables) values += table.rows;
    const std::int64_t readings = ceil_div(forcing_.steps() - step, gauge_.longest());
    setup_.particles = static_cast<int>(clamp<std::int64_t>((1 << 21) / values, 1, readings));
    for (const ensemble::Table& table : tables) states_.emplace_back(table.rows * setup_.particles);
  }
  const std::vector<double>& weights = filter.weights();
  const auto particles = static_cast<std::int64_t>(weights.size());
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::vector<double> all = tables[k].read();
    for (std::int64_t row = 0; row < tables[k].rows; ++row) {
      states_[k][row * setup_.particles + waiting_.size()] =
          assim::detail::dot(weights.data(), &all[row * particles], particles);
    }
  }
  waiting_.push_back(*last_);
  if (static_cast<int>(waiting_.size()) == setup_.particles) finish();
}

void LeadScores::finish() {
  if (waiting_.empty()) return;
  if (!ahead_) ahead_ = make_for<ensemble::Catchment>(session_.backend(), setup_);
  const std::vector<ensemble::Table> tables = ahead_->state();
  for (std::size_t k = 0; k < tables.size(); ++k) tables[k].write(states_[k].data());
  const std::int64_t width = setup_.particles;
  const std::int64_t count = min(longest_lead(), forcing_.steps() - waiting_[0].step - 1);
  const auto end_of = [&](const Issue& issue) {
    return min(issue.step + 1 + count, forcing_.steps());
  };
  std::vector<double> water(count * width);
  std::vector<double> demand(count * width);
  for (std::size_t j = 0; j < waiting_.size(); ++j) {
    for (std::int64_t step = waiting_[j].step + 1, k = 0; step < end_of(waiting_[j]); ++step, ++k) {
      water[k * width + j] = forcing_.columns[0][step];
      demand[k * width + j] = forcing_.columns[1][step];
    }
  }
  const std::vector<double> flow =
      ahead_->advance(count, {water.data(), count * width, true}, demand);
  // Each lead has a score of its own, which takes the issues in their order.
  const std::int64_t span = gauge_.longest();
  for_each_block(ceil_div(count, span) - 1, 1, [&](std::int64_t index, std::int64_t) {
    for (std::size_t j = 0; j < waiting_.size(); ++j) {
      const Issue& issue = waiting_[j];
      const std::int64_t first = issue.step + 1;
      const std::int64_t from = first + (index + 1) * span;
      for (std::int64_t last = from; last < min(from + span, end_of(issue)); ++last) {
        const auto observed = gauge_.ending_with(last);
        if (!observed || observed->first < first) continue;
        double sum = 0;
        for (std::int64_t step = observed->first; step <= last; ++step)
          sum += flow[(step - first) * width + j];
        const double mean = sum / static_cast<double>(last + 1 - observed->first);
        score(issue, last, *observed, issue.correction.applied(mean, last));
      }
    }
  });
  waiting_.clear();
}

}  // namespace skerry::workflows
