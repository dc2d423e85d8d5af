#include "basin/objective.hpp"

#include <numeric>

namespace skerry::basin {

Fit::Fit(Objective objective, const std::vector<double>& observed, int gauges)
    : objective_(objective), observed_(observed), records_(gauges) {
  for (std::size_t k = 0; k < observed.size(); ++k) {
    if (!(observed[k] >= 0)) continue;
    Record& record = records_[k % gauges];  // by Welford's update
    const double step = observed[k] - record.mean;
    record.mean += step / ++record.count;
    record.variance += (step * (observed[k] - record.mean) - record.variance) / record.count;
  }
  for (const Record& record : records_) used_ += record.variance > 0 ? 1 : 0;
}

Fit::Parts::Parts(const FlowSums& sums, const Record& record) {
  const double mean = sums.simulated / record.count;
  const double variance = max(sums.squares / record.count - squared(mean), 1e-12 * record.variance);
  correlation =
      (sums.products / record.count - mean * record.mean) / std::sqrt(variance * record.variance);
  variability = std::sqrt(variance / record.variance);
  bias = mean / record.mean;
}

double Fit::Parts::distance() const {
  return std::hypot(correlation - 1, variability - 1, bias - 1);
}

double Fit::score(const std::vector<FlowSums>& sums, std::size_t candidate) const {
  double sum = 0;
  for (std::size_t gauge = 0; gauge < records_.size(); ++gauge) {
    const Record& record = records_[gauge];
    if (!(record.variance > 0)) continue;
    const Parts parts(sums[gauge * (sums.size() / records_.size()) + candidate], record);
    sum += objective_ == Objective::kge
               ? 1 - parts.distance()
               : parts.variability * (2 * parts.correlation - parts.variability) -
                     squared((parts.bias - 1) * record.mean) / record.variance;
  }
  return std::isnan(sum) ? -HUGE_VAL : sum / used_;
}

Fit::Parts Fit::parts_of(const std::vector<double>& flow, std::size_t gauge,
                         std::size_t member) const {
  const std::size_t members = flow.size() / observed_.size();
  FlowSums sums;
  for (std::size_t k = gauge; k < observed_.size(); k += records_.size()) {
    if (observed_[k] >= 0) sums.add(flow[k * members + member], observed_[k]);
  }
  return {sums, records_[gauge]};
}

// For KGE, 1 - r is half the squared distance between the two series once both are standardised.
// With the weights below, the sum of squares has the gradient of Parts::distance().
std::vector<double> Fit::residuals(const std::vector<double>& flow, std::size_t member,
                                   std::size_t centre) const {
  const std::size_t members = flow.size() / observed_.size();
  std::vector<double> all;
  for (std::size_t gauge = 0; gauge < records_.size(); ++gauge) {
    const Record& record = records_[gauge];
    if (!(record.variance > 0)) continue;
    double weight = 2.0 / used_;
    double mean = record.mean;
    double scale = 1;
    if (objective_ == Objective::kge) {
      const Parts own = parts_of(flow, gauge, member);
      const Parts middle = parts_of(flow, gauge, centre);
      const double per_distance = 1 / (used_ * max(middle.distance(), 1e-6));
      all.push_back(std::sqrt(per_distance) * (own.variability - 1));
      all.push_back(std::sqrt(per_distance) * (own.bias - 1));
      weight = per_distance * positive_part(1 - middle.correlation);
      mean *= own.bias;
      scale /= own.variability;
    }
    const double factor = std::sqrt(weight / (record.count * record.variance));
    for (std::size_t k = gauge; k < observed_.size(); k += records_.size()) {
      if (observed_[k] >= 0)
        all.push_back(factor *
                      (scale * (flow[k * members + member] - mean) - (observed_[k] - record.mean)));
    }
  }
  return all;
}

QuadraticLoss::QuadraticLoss(const std::vector<double>& residuals,
                             const std::vector<std::vector<double>>& jacobian)
    : hessian_(jacobian.size(), std::vector<double>(jacobian.size())) {
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (std::size_t i = 0; i < jacobian.size(); ++i) {
    gradient_.push_back(dot(jacobian[i], residuals));
    for (std::size_t j = 0; j <= i; ++j)
      hessian_[i][j] = hessian_[j][i] = dot(jacobian[i], jacobian[j]);
  }
}

double QuadraticLoss::slope(const std::vector<double>& move, std::size_t axis) const {
  return std::inner_product(move.begin(), move.end(), hessian_[axis].begin(), gradient_[axis]);
}

// By one axis at a time, which keeps to the bounds as it goes.
std::vector<double> QuadraticLoss::best_move(const std::vector<Interval>& bounds,
                                             double damping) const {
  std::vector<double> move(gradient_.size());
  double largest = 1;
  for (int sweep = 0; sweep < 1000 && largest > 1e-6; ++sweep) {
    largest = 0;
    for (std::size_t k = 0; k < move.size(); ++k) {
      const double best =
          move[k] - (slope(move, k) + damping * move[k]) / (hessian_[k][k] + damping);
      const double next = std::isnan(best) ? 0 : clamp(best, bounds[k].low, bounds[k].high);
      largest = max(largest, std::fabs(next - move[k]));
      move[k] = next;
    }
  }
  return move;
}

}  // namespace skerry::basin
