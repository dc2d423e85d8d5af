#pragma once

#include "workflows/ensemble/population.hpp"

namespace skerry::workflows {

/// The basin's potential evapotranspiration under one climate, from the unperturbed air temperature
/// and the radiation at the top of the atmosphere (Oudin et al. 2005).
class OudinDemand {
 public:
  /// For steps of the soil that span `steps` of the snow.
  OudinDemand(const Scene& scene, const Climate& climate, std::int64_t steps);

  /// Over the soil's step that ends at this step of the snow [mm].
  double until(std::int64_t step);

 private:
  /// By place, the mean from `first` up to `last` [C].
  std::vector<double> temperatures(std::int64_t first, std::int64_t last);

  snow::detail::Timeline timeline_;  ///< the run's, whose sun a trace of another year keeps
  Period period_;                    ///< the weather's
  std::int64_t steps_;
  std::vector<double> latitudes_;  ///< by place: the stations, or a sample of the cells
  std::unique_ptr<Weather> weather_;
};

}  // namespace skerry::workflows
