#pragma once

// Direct insertion of snow that stations show where their members are bare. Such members have no
// spread, so no filter or smoother can move them.

#include "workflows/ensemble/observations.hpp"
#include "workflows/ensemble/population.hpp"

namespace skerry::workflows {

/// Gives one run the snow that it lacks, by the `sightings` that it has assimilated at this step.
/// `swe` is that after their analysis. Returns how many of them added snow.
int insert_missed_snow(const Scene& scene, const Observations& observations,
                       const std::vector<Sighting>& sightings, const StationSwe& swe,
                       std::int64_t step, int run, Population& population);

}  // namespace skerry::workflows
