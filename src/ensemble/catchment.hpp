#pragma once

// The soil and the channels of a basin, as code without Kokkos sees them.

#include "assim/error_correction.hpp"
#include "core/facade.hpp"
#include "ensemble/snowpacks.hpp"

#include <skerry/runoff/setup.hpp>

namespace skerry::ensemble {

struct CatchmentSetup {
  runoff::SoilParameters soil;
  runoff::Stores initial;
  bool has_initial_stores = false;  ///< else some are guessed
  double step_hours = 24;
  int particles = 1;
  std::vector<assim::Position> positions = {{}};  ///< of the soil's cells: one, or the network's

  // Without a network the basin is lumped. Without a unit hydrograph too, nothing delays its water.
  std::optional<runoff::Network> network;
  std::vector<std::int64_t> outlets;  ///< the network's cells whose outflows make the discharge
  std::optional<runoff::Gamma> unit;
  double area_km2 = 1;  ///< that drains to the gauge

  std::uint64_t seed = 0;
  double soil_noise = 0;  ///< relative
  double soil_length_km = 100;
  bool keeps_history = false;

  /// The discharge from 1 mm in a step [m^3/s].
  double discharge_per_mm() const { return area_km2 / (3.6 * step_hours); }
};

/// The runoff::Fluxes of some steps, each as [step][cell][particle].
struct SoilHistory {
  std::vector<double> fast, slow, evaporation, deep_loss, created, stores;
};

class Catchment {
 public:
  /// For make_for(). Throws InputError for an impossible value.
  template <class Exec>
  static std::unique_ptr<Catchment> make_on(const CatchmentSetup& setup);
  virtual ~Catchment() = default;

  /// Takes some steps. `water` is [step][cell][member] and `demand` [step][member] [mm]. Particle j
  /// reads member j modulo their number. Returns the mean discharge as [step][particle] [m^3/s].
  virtual std::vector<double> advance(std::int64_t steps, BorrowedArray water,
                                      const std::vector<double>& demand) = 0;

  /// The fluxes of the last advance(), if the setup keeps them.
  virtual SoilHistory history() const = 0;

  virtual void resample(const std::vector<int>& parents) = 0;

  /// Multiplies the stores by lognormal noise, within their capacities. `step` keys the noise.
  virtual void perturb(std::int64_t step) = 0;

  virtual std::vector<Table> state() = 0;
};

/// The standard deviation of an observation's error.
struct ErrorModel {
  double least = 0;
  double relative = 0;

  double sigma(double value) const { return max(least, relative * value); }
};

/// A particle filter on a catchment's discharge.
class ParticleFilter {
 public:
  /// Resamples when the effective size falls below `resample_below` of the particles.
  ParticleFilter(Backend backend, const CatchmentSetup& setup, double resample_below);

  Catchment& catchment() const { return *catchment_; }
  const std::vector<double>& weights() const { return weights_; }
  double effective_size() const;
  double mean_of(const std::vector<double>& values) const;  ///< by particle, under the weights

  /// Weighs the particles by their `discharge`, and resamples if need be. `step` keys the random
  /// numbers. Returns the mean of `discharge` under the new weights.
  double assimilate(const std::vector<double>& discharge, double observed, double sigma,
                    std::int64_t step);

  /// The same for the reading that ends with `interval`, from which the correction learns too.
  void assimilate_and_correct(const std::vector<double>& discharge, double observed, double sigma,
                              std::int64_t step, std::int64_t interval);

  /// The particles' `discharge` in a later interval, with the error that is expected there.
  std::vector<double> corrected(const std::vector<double>& discharge, std::int64_t interval) const {
    return correction.applied(discharge, mean_of(discharge), interval);
  }

  /// The particles that would follow from resampling now.
  std::vector<int> parents(std::int64_t step) const;

  std::vector<Table> state();  ///< without the correction's

  assim::detail::ErrorCorrection correction;

 private:
  std::unique_ptr<Catchment> catchment_;
  std::uint64_t seed_;
  double resample_below_;
  std::vector<double> weights_;
};

}  // namespace skerry::ensemble
