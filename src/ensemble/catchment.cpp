#include "ensemble/catchment.hpp"

#include <algorithm>

namespace skerry::ensemble {

ParticleFilter::ParticleFilter(Backend backend, const CatchmentSetup& setup, double resample_below)
    : catchment_(make_for<Catchment>(backend, setup)),
      seed_(setup.seed),
      resample_below_(resample_below),
      weights_(setup.particles, 1.0 / setup.particles) {
  catchment_->perturb(0);  // so that particles with the same water differ
}

double ParticleFilter::effective_size() const { return 1 / mean_of(weights_); }

double ParticleFilter::mean_of(const std::vector<double>& values) const {
  return assim::detail::dot(weights_.data(), values.data(),
                            static_cast<std::int64_t>(weights_.size()));
}

void ParticleFilter::assimilate_and_correct(const std::vector<double>& discharge, double observed,
                                            double sigma, std::int64_t step,
                                            std::int64_t interval) {
  const double forecast = mean_of(discharge);
  const double analysis = assimilate(discharge, observed, sigma, step);
  correction.add(interval, observed - forecast, observed - analysis);
}

double ParticleFilter::assimilate(const std::vector<double>& discharge, double observed,
                                  double sigma, std::int64_t step) {
  const auto particles = static_cast<int>(weights_.size());
  for (int j = 0; j < particles; ++j)
    weights_[j] = std::log(weights_[j]) - squared((observed - discharge[j]) / sigma) / 2;
  assim::detail::weights_from_logarithms(weights_.data(), particles);
  const double mean = mean_of(discharge);
  if (effective_size() >= resample_below_ * particles) return mean;
  catchment_->resample(parents(step));
  catchment_->perturb(step);
  weights_.assign(particles, 1.0 / particles);
  return mean;
}

std::vector<int> ParticleFilter::parents(std::int64_t step) const {
  std::vector<int> parents(weights_.size());
  assim::detail::resample_systematically(
      weights_.data(), static_cast<int>(weights_.size()),
      uniform_pair(seed_, counter_of(Stream::resampling, step)).first, parents.data());
  return parents;
}

std::vector<Table> ParticleFilter::state() {
  std::vector<Table> tables = catchment_->state();
  tables.push_back(
      {"weights", "1", 1, [this] { return weights_; },
       [this](const double* values) { std::copy_n(values, weights_.size(), weights_.begin()); }});
  return tables;
}

}  // namespace skerry::ensemble
