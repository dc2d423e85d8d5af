#pragma once

#include "ensemble/catchment.hpp"

namespace skerry::ensemble {

/// Of an observation.
struct ErrorModel {
  double least = 0;
  double relative = 0;

  double sigma(double value) const { return max(least, relative * value); }
};

/// A particle filter on a catchment's discharge.
class Streamflow {
 public:
  /// Resamples when the effective size falls below `resample_below` of the particles.
  Streamflow(Backend backend, const CatchmentSetup& setup, double resample_below);

  Catchment& catchment() const { return *catchment_; }
  const std::vector<double>& weights() const { return weights_; }
  double effective_size() const;

  /// `discharge` is by particle, and `step` keys the random numbers.
  void assimilate(const std::vector<double>& discharge, double observed, double sigma,
                  std::int64_t step);

  /// The particles that would follow from resampling now.
  std::vector<int> parents(std::int64_t step) const;

  std::vector<Table> state();

 private:
  std::unique_ptr<Catchment> catchment_;
  std::uint64_t seed_;
  double resample_below_;
  std::vector<double> weights_;
};

}  // namespace skerry::ensemble
