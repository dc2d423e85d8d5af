#pragma once

// The soil and the channels of a basin, as code without Kokkos sees them.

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

  /// [m^3/s] from 1 mm in a step.
  double discharge_per_mm() const { return area_km2 / (3.6 * step_hours); }
};

/// Of some steps, each as [step][cell][particle], and as runoff::Fluxes says.
struct SoilHistory {
  std::vector<double> fast, slow, evaporation, deep_loss, created, stores;
};

class Catchment {
 public:
  virtual ~Catchment() = default;

  /// `water` is [step][cell][member] and `demand` [step][member] [mm]. Particle j reads member j
  /// modulo their number. Returns the mean discharge as [step][particle] [m^3/s].
  virtual std::vector<double> advance(std::int64_t steps, Values water,
                                      const std::vector<double>& demand) = 0;

  /// Of the last advance(), if it is kept.
  virtual SoilHistory history() const = 0;

  virtual void resample(const std::vector<int>& parents) = 0;

  /// Multiplies the stores by lognormal noise, within their capacities. `step` keys the noise.
  virtual void disturb(std::int64_t step) = 0;

  virtual std::vector<Table> state() = 0;
};

/// Defined for each enabled execution space.
template <class Exec>
std::unique_ptr<Catchment> make_catchment_on(const CatchmentSetup& setup);

/// Throws InputError for an impossible value.
std::unique_ptr<Catchment> make_catchment(Backend backend, const CatchmentSetup& setup);

}  // namespace skerry::ensemble
