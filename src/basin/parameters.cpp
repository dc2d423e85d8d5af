#include "basin/parameters.hpp"

namespace skerry::basin {

// The soil's ranges are those of Anderson (2002), widened for steep basins and for dry ones.
const std::vector<ParameterInfo>& parameter_table() {
  using P = Parameters;
  constexpr bool linear = false, logarithmic = true, soil = false, snow = true;
  // clang-format off
  static const std::vector<ParameterInfo> table = {
      {"precipitation_factor", &P::precipitation_factor, "1", 1, {0.7, 2}, {0.1, 10}, logarithmic, snow},
      {"precipitation_gradient", &P::precipitation_gradient, "km-1", 0.3, {-0.2, 0.9}, {-3, 3}, linear, snow},
      {"snowfall_factor", &P::snowfall_factor, "1", 1, {0.7, 1.7}, {0.1, 10}, logarithmic, snow},
      {"precipitation_delay", &P::precipitation_delay, "1", 0, {0, 0.7}, {0, 1}, linear, snow},
      {"storm_onset", &P::storm_onset, "1", 0, {0, 0.8}, {0, 2}, linear, snow},
      {"temperature_offset", &P::temperature_offset, "K", 0, {-3, 3}, {-20, 20}, linear, snow},
      {"lapse_rate", &P::lapse_rate, "K km-1", -6.5, {-8, -3.5}, {-15, 5}, linear, snow},
      {"snow_temperature", &P::snow_temperature, "degC", 1, {-1.5, 3.5}, {-10, 10}, linear, snow},
      {"wind_factor", &P::wind_factor, "1", 1, {0.25, 4}, {0.01, 20}, logarithmic, snow},
      {"shortwave_factor", &P::shortwave_factor, "1", 1, {0.4, 1.4}, {0, 3}, linear, snow},
      {"ground_heat", &P::ground_heat, "W m-2", 2, {0, 8}, {-50, 50}, linear, snow},
      {"depletion", &P::depletion, "1", 0.4, {0, 0.9}, {0, 1}, linear, snow},
      {"ice_albedo", &P::ice_albedo, "1", 0.3, {0.1, 0.6}, {0, 1}, linear, snow},
      {"pet_factor", &P::pet_factor, "1", 1, {0.5, 2}, {0.01, 10}, logarithmic, soil},
      {"uztwm", &P::uztwm, "mm", 50, {5, 250}, {0.1, 1e4}, logarithmic, soil},
      {"uzfwm", &P::uzfwm, "mm", 40, {5, 150}, {0.1, 1e4}, logarithmic, soil},
      {"lztwm", &P::lztwm, "mm", 130, {10, 600}, {0.1, 1e4}, logarithmic, soil},
      {"lzfsm", &P::lzfsm, "mm", 60, {5, 400}, {0.1, 1e4}, logarithmic, soil},
      {"lzfpm", &P::lzfpm, "mm", 120, {10, 1000}, {0.1, 1e4}, logarithmic, soil},
      {"uzk", &P::uzk, "day-1", 0.35, {0.1, 0.9}, {1e-5, 0.999}, linear, soil},
      {"lzsk", &P::lzsk, "day-1", 0.08, {0.02, 0.35}, {1e-5, 0.999}, logarithmic, soil},
      {"lzpk", &P::lzpk, "day-1", 0.008, {0.002, 0.05}, {1e-5, 0.999}, logarithmic, soil},
      {"pctim", &P::pctim, "1", 0.01, {0, 0.15}, {0, 0.4}, linear, soil},
      {"adimp", &P::adimp, "1", 0.05, {0, 0.4}, {0, 0.6}, linear, soil},
      {"zperc", &P::zperc, "1", 40, {2, 300}, {0.01, 1e4}, logarithmic, soil},
      {"rexp", &P::rexp, "1", 2, {1, 4}, {0, 10}, linear, soil},
      {"pfree", &P::pfree, "1", 0.25, {0, 0.7}, {0, 1}, linear, soil},
      {"rserv", &P::rserv, "1", 0.3, {0.3, 0.3}, {0, 0.99}, linear, soil},
      {"riva", &P::riva, "1", 0, {0, 0.2}, {0, 1}, linear, soil},
      {"side", &P::side, "1", 0, {0, 0.5}, {0, 100}, linear, soil},
      {"lag", &P::lag, "day", 0.1, {0, 1.5}, {0, 30}, linear, soil},
      {"attenuation", &P::attenuation, "day", 0.3, {0.02, 6}, {0.001, 100}, logarithmic, soil},
      {"celerity", &P::celerity, "m s-1", 1.5, {0.3, 4}, {0.05, 100}, logarithmic, soil}};
  // clang-format on
  return table;
}

Parameters usual_parameters() {
  Parameters parameters{};
  for (const ParameterInfo& info : parameter_table()) parameters.*info.member = info.usual;
  return parameters;
}

}  // namespace skerry::basin
