#pragma once

// What calibration fits. One set serves the whole basin.

#include <skerry/runoff/setup.hpp>

#include <vector>

namespace skerry::basin {

/// SAC-SMA's own, and those of the weather, the snow and the routing. parameter_table() has their
/// units and defaults.
struct Parameters : runoff::SoilParameters {
  double precipitation_factor, precipitation_gradient, snowfall_factor;
  double precipitation_delay, storm_onset;
  double temperature_offset, lapse_rate, snow_temperature;
  double wind_factor, shortwave_factor, ground_heat, depletion, ice_albedo;
  double pet_factor, lag, attenuation, celerity;
};

struct Interval {
  double low, high;
};

using ParameterMember = double Parameters::*;

struct ParameterInfo {
  const char* name;
  ParameterMember member;
  const char* unit;
  double usual;
  Interval searched;  ///< by default; a single value is not calibrated
  Interval possible;
  bool is_logarithmic;  ///< in the search
  bool drives_snow;     ///< so that a change needs a new run of the snow
};

const std::vector<ParameterInfo>& parameter_table();

Parameters usual_parameters();

}  // namespace skerry::basin
