#pragma once

// The parameters by name, and which values are possible.

#include <skerry/runoff/setup.hpp>

#include <array>
#include <optional>
#include <string>

namespace skerry::runoff::detail {

enum class Bound { positive, not_negative, share, at_least_one };

template <class Struct>
struct Named {
  using Member = double Struct::*;

  const char* name;
  Member member;
  Bound bound;
};

inline constexpr std::array<Named<SoilParameters>, 16> soil_parameters = {{
    {"uztwm", &SoilParameters::uztwm, Bound::positive},
    {"uzfwm", &SoilParameters::uzfwm, Bound::positive},
    {"lztwm", &SoilParameters::lztwm, Bound::positive},
    {"lzfsm", &SoilParameters::lzfsm, Bound::positive},
    {"lzfpm", &SoilParameters::lzfpm, Bound::positive},
    {"uzk", &SoilParameters::uzk, Bound::share},
    {"lzsk", &SoilParameters::lzsk, Bound::share},
    {"lzpk", &SoilParameters::lzpk, Bound::share},
    {"pctim", &SoilParameters::pctim, Bound::share},
    {"adimp", &SoilParameters::adimp, Bound::share},
    {"zperc", &SoilParameters::zperc, Bound::not_negative},
    {"rexp", &SoilParameters::rexp, Bound::not_negative},
    {"pfree", &SoilParameters::pfree, Bound::share},
    {"rserv", &SoilParameters::rserv, Bound::share},
    {"riva", &SoilParameters::riva, Bound::share},
    {"side", &SoilParameters::side, Bound::not_negative},
}};

inline constexpr std::array<Named<Stores>, store_count> soil_stores = {{
    {"uztwc", &Stores::uztwc, Bound::not_negative},
    {"uzfwc", &Stores::uzfwc, Bound::not_negative},
    {"lztwc", &Stores::lztwc, Bound::not_negative},
    {"lzfsc", &Stores::lzfsc, Bound::not_negative},
    {"lzfpc", &Stores::lzfpc, Bound::not_negative},
    {"adimc", &Stores::adimc, Bound::not_negative},
}};

inline constexpr std::array<Named<Gamma>, 2> gamma_parameters = {
    {{"unit_shape", &Gamma::shape, Bound::positive},
     {"unit_scale", &Gamma::scale, Bound::positive}}};

inline constexpr std::array<Named<Drainage>, 10> drainage_parameters = {{
    {"drainage_density_per_m", &Drainage::drainage_density, Bound::positive},
    {"hill_slope", &Drainage::hill_slope, Bound::positive},
    {"hill_n", &Drainage::hill_n, Bound::positive},
    {"channel_slope", &Drainage::channel_slope, Bound::positive},
    {"channel_n", &Drainage::channel_n, Bound::positive},
    {"alpha", &Drainage::alpha, Bound::positive},
    {"beta", &Drainage::beta, Bound::not_negative},
    {"q0", &Drainage::q0, Bound::positive},
    {"m", &Drainage::m, Bound::at_least_one},
    {"channel_length", &Drainage::channel_length, Bound::positive},
}};

struct Fault {
  std::string name;
  std::string cause;  ///< with the name and the value
};

std::optional<Fault> fault_of(const SoilParameters& parameters);
std::optional<Fault> fault_of(const Stores& stores, const SoilParameters& parameters);
std::optional<Fault> fault_of(const Gamma& gamma);
std::optional<Fault> fault_of(Drainage drainage);

/// The most that each store can hold.
inline Stores capacities(const SoilParameters& p) {
  return {p.uztwm, p.uzfwm, p.lztwm, p.lzfsm, p.lzfpm, p.uztwm + p.lztwm};
}

/// The water in the soil, as a depth over the whole area [mm].
double storage(const Stores& stores, const SoilParameters& parameters);

/// A unit hydrograph's ordinates, which sum to 1. The first is the share that arrives within the
/// same step.
std::vector<double> unit_ordinates(const Gamma& gamma, double step_hours);

}  // namespace skerry::runoff::detail
