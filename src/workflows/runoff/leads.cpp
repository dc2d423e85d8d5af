#include "workflows/runoff/leads.hpp"

#include <numeric>

namespace skerry::workflows {

LeadScores::LeadScores(Backend backend, ensemble::CatchmentSetup setup,
                       const io::hydro::StepTotals& forcing, const Gauge& gauge, int leads,
                       std::int64_t scored_from)
    : forcing_(forcing), gauge_(gauge), scored_from_(scored_from), leads_(leads) {
  setup.particles = 1;
  setup.soil_noise = 0;
  setup.keeps_history = false;
  if (leads > 1) ahead_ = make_for<ensemble::Catchment>(backend, setup);
}

void LeadScores::score(std::int64_t step, double forecast) {
  const Gauge::Mean observed = gauge_.ending_with(step).value();
  const auto lead = static_cast<std::size_t>(ceil_div(step - *issue_, gauge_.longest()));
  if (observed.first < scored_from_) return;
  using assim::detail::Distribution;
  leads_.at(lead - 1).forecast.add(Distribution({forecast}), observed.value);
  leads_.at(lead - 1).persistence.add(Distribution({gauge_[*issue_]}), observed.value);
}

void LeadScores::add_next(std::int64_t step, double forecast) {
  if (issue_ && step - *issue_ <= gauge_.longest()) score(step, forecast);
}

void LeadScores::forecast_from(std::int64_t step, ensemble::ParticleFilter& filter) {
  issue_ = step;
  const std::int64_t first = step + 1;
  const std::int64_t count =
      min(static_cast<std::int64_t>(leads_.size()) * gauge_.longest(), forcing_.steps() - first);
  if (count <= gauge_.longest() || first + count <= scored_from_) return;
  const std::vector<ensemble::Table> from = filter.catchment().state();
  const std::vector<ensemble::Table> to = ahead_->state();
  const std::vector<double>& weights = filter.weights();
  for (std::size_t k = 0; k < from.size(); ++k) {
    const std::vector<double> particles = from[k].read();
    std::vector<double> means(from[k].rows);
    for (std::size_t row = 0; row < means.size(); ++row) {
      means[row] =
          std::inner_product(weights.begin(), weights.end(), &particles[row * weights.size()], 0.0);
    }
    to[k].write(means.data());
  }
  const auto demand = forcing_.columns[1].begin() + first;
  const std::vector<double> flow =
      ahead_->advance(count, {&forcing_.columns[0][first], count, true}, {demand, demand + count});
  for (std::int64_t last = first + gauge_.longest(); last < first + count; ++last) {
    const auto observed = gauge_.ending_with(last);
    if (!observed || observed->first < first) continue;
    const double mean = std::accumulate(flow.begin() + (observed->first - first),
                                        flow.begin() + (last + 1 - first), 0.0) /
                        static_cast<double>(last + 1 - observed->first);
    score(last, filter.correction.applied({mean}, mean, last)[0]);
  }
}

}  // namespace skerry::workflows
