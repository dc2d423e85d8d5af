#pragma once

// What the host works out for the kernels.

#include "basin/model.hpp"
#include "snow/constants.hpp"

namespace skerry::basin {

/// Above the atmosphere, as a mean over a step [W/m^2].
struct Sunlight {
  float direct;  ///< on a unit's map area, less the shade of its horizon
  float level;   ///< on an open plain
};

/// [day of the year from 0][unit][step]
std::vector<Sunlight> sunlight_table(const Setup& setup);

/// Oudin et al.'s (2005) PET for each kelvin above -5 C, by day of the year from 0 [mm].
std::vector<double> oudin_table(double latitude);

/// UEB's own, which all members share but for the threshold of rain.
snow::detail::Coefficients<double> snow_coefficients(const Setup& setup);

struct SnowMember {
  Parameters parameters;
  snow::detail::SiteTerms<double> ground, ice;
  double precipitation_scale;  ///< at the weather's height
  int first_row;
};

SnowMember snow_member(const Setup& setup, const Parameters& parameters, int first_row);

/// A Link for one member: the share `late` arrives a day after the rest.
struct Arrival {
  int days;
  double late;
};

}  // namespace skerry::basin
