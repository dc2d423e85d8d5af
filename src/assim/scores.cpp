#include "assim/scores.hpp"

#include <skerry/core/arithmetic.hpp>

#include <algorithm>

namespace skerry::assim::detail {

Distribution::Distribution(const std::vector<double>& values, const std::vector<double>& weights) {
  const auto count = static_cast<double>(values.size());
  const double equal = 1 / count;
  const auto weight_of = [&](std::size_t j) { return weights.empty() ? equal : weights[j]; };
  double mean = 0;
  double variance = 0;
  for (std::size_t j = 0; j < values.size(); ++j) mean += weight_of(j) * (values[j] - values[0]);
  mean_ = mean += values[0];
  for (std::size_t j = 0; j < values.size(); ++j)
    variance += weight_of(j) * squared(values[j] - mean);
  variance_ = variance * (count / max(count - 1, 1.0));

  // To count each member's place has no branches and vectorises, so it beats a sort of few.
  constexpr std::size_t few = 256;
  sorted_.resize(values.size());
  for (std::size_t j = 0; j < values.size(); ++j) {
    const double own = values[j];
    std::size_t place = values.size() > few ? j : 0;
    if (values.size() <= few) {
      for (std::size_t k = 0; k < j; ++k) place += values[k] <= own ? 1 : 0;
      for (std::size_t k = j + 1; k < values.size(); ++k) place += values[k] < own ? 1 : 0;
    }
    sorted_[place] = {own, weight_of(j)};
  }
  if (values.size() <= few) return;
  std::stable_sort(sorted_.begin(), sorted_.end(),
                   [](const Member& a, const Member& b) { return a.value < b.value; });
}

double Distribution::quantile(double share) const {
  // The mean of the members within a window of the cumulative weight, one member wide.
  const double width = 1.0 / members();
  const double from = share * (1 - width);
  double below = 0;
  double sum = 0;
  for (const auto& [value, weight] : sorted_) {
    if (below >= from + width) break;
    const double overlap = min(below + weight, from + width) - max(below, from);
    sum += positive_part(overlap) * (value - sorted_[0].value);
    below += weight;
  }
  return min(sorted_[0].value + sum / width, largest());
}

double Distribution::crps(double observed) const {
  double below = 0;
  double sum = 0;
  for (const auto& [value, weight] : sorted_) {
    sum += weight * (std::fabs(value - observed) - (2 * below + weight - 1) * (value - mean_));
    below += weight;
  }
  return sum;
}

int Distribution::rank(double observed, double uniform) const {
  double below = 0;
  double tied = 0;
  for (const auto& [value, weight] : sorted_) {
    below += value < observed ? weight : 0;
    tied += value == observed ? weight : 0;
  }
  const double lowest = std::round(below * members());
  const double highest = std::round((below + tied) * members());
  return static_cast<int>(lowest + std::floor(uniform * (highest - lowest + 1)));
}

void Score::add(const Distribution& ensemble, double observed) {
  add(ensemble.mean(), ensemble.variance(), ensemble.crps(observed), observed);
}

void Score::add(double simulated, double variance, double crps, double observed) {
  errors_ += squared(simulated - observed);
  variances_ += variance;
  crps_ += crps;
  const auto count = static_cast<double>(++count_);
  const double simulated_step = simulated - simulated_;
  const double observed_step = observed - observed_;
  simulated_ += simulated_step / count;
  observed_ += observed_step / count;
  simulated_squares_ += simulated_step * (simulated - simulated_);
  observed_squares_ += observed_step * (observed - observed_);
  products_ += simulated_step * (observed - observed_);
}

double Score::kge() const {
  if (!(observed_squares_ > 0 && simulated_squares_ > 0) || observed_ == 0) return NAN;
  return 1 - std::hypot(products_ / std::sqrt(simulated_squares_ * observed_squares_) - 1,
                        std::sqrt(simulated_squares_ / observed_squares_) - 1,
                        simulated_ / observed_ - 1);
}

}  // namespace skerry::assim::detail
