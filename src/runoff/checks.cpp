#include "runoff/checks.hpp"

#include <skerry/core/require.hpp>

#include <cmath>
#include <numeric>

namespace skerry::runoff::detail {
namespace {

template <class... Rule>
Fault fault(const std::string& name, double value, const Rule&... rule) {
  std::ostringstream text;
  text.precision(10);
  ((text << name << " is " << value << ", but must ") << ... << rule);
  return {name, text.str()};
}

/// What a value outside its bound must be, or null.
const char* broken_rule(Bound bound, double value) {
  if (!(std::fabs(value) < 1e30)) return "be a finite number";
  switch (bound) {
    case Bound::positive: return value > 0 ? nullptr : "be positive";
    case Bound::not_negative: return value >= 0 ? nullptr : "not be negative";
    case Bound::share: return value >= 0 && value <= 1 ? nullptr : "be from 0 to 1";
    default: return value >= 1 ? nullptr : "be at least 1";
  }
}

template <class Table, class Struct>
std::optional<Fault> first_bound_fault(const Table& table, const Struct& from) {
  for (const auto& [name, member, bound] : table) {
    if (const char* rule = broken_rule(bound, from.*member)) return fault(name, from.*member, rule);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Fault> fault_of(const SoilParameters& parameters) {
  if (auto found = first_bound_fault(soil_parameters, parameters)) return found;
  if (parameters.pctim + parameters.adimp <= 1) return std::nullopt;
  return fault("adimp", parameters.adimp, "not pass 1 together with pctim, ", parameters.pctim);
}

std::optional<Fault> fault_of(const Stores& stores, const SoilParameters& parameters) {
  if (auto found = first_bound_fault(soil_stores, stores)) return found;
  for (const auto& store : soil_stores) {
    const double capacity = capacities(parameters).*store.member;
    if (stores.*store.member > capacity * (1 + 1e-14)) {  // that of adimc is a rounded sum
      return fault(store.name, stores.*store.member, "not pass its capacity, ", capacity);
    }
  }
  return std::nullopt;
}

std::optional<Fault> fault_of(const Gamma& gamma) {
  if (auto found = first_bound_fault(gamma_parameters, gamma)) return found;
  if (gamma.shape * gamma.scale <= 3650) return std::nullopt;
  return fault("unit_scale", gamma.scale,
               "keep the mean delay, unit_shape times unit_scale, within 3650 days");
}

std::optional<Fault> fault_of(Drainage drainage) {
  // What is not used, or is left to its default, counts as 1, which is within every bound.
  if (std::isnan(drainage.q0) && std::isnan(drainage.m)) {
    drainage.q0 = drainage.m = 1;
  } else {
    drainage.channel_slope = drainage.channel_n = drainage.alpha = drainage.beta = 1;
  }
  if (std::isnan(drainage.channel_length)) drainage.channel_length = 1;
  return first_bound_fault(drainage_parameters, drainage);
}

double storage(const Stores& s, const SoilParameters& p) {
  return (1 - p.pctim - p.adimp) * (s.uztwc + s.uzfwc + s.lztwc + s.lzfsc + s.lzfpc) +
         p.adimp * s.adimc;
}

// Sampled and cut off as for the CAMELS parameters (Newman et al. 2015).
std::vector<double> unit_ordinates(const Gamma& gamma, double step_hours) {
  const auto wrong = fault_of(gamma);
  SKERRY_REQUIRE(!wrong, wrong->cause);
  std::vector<double> ordinates;
  for (double i = 1;; ++i) {
    const double tau = i * step_hours / 24 / gamma.scale;
    const double logarithm =
        (gamma.shape - 1) * std::log(tau) - tau - std::log(gamma.scale) - std::lgamma(gamma.shape);
    if (logarithm <= -8 && tau > gamma.shape - 1) break;
    ordinates.push_back(logarithm <= -8 ? 0 : std::exp(logarithm));
  }
  const double sum = std::accumulate(ordinates.begin(), ordinates.end(), 0.0);
  if (sum == 0) return {1};
  for (double& ordinate : ordinates) ordinate /= sum;
  return ordinates;
}

}  // namespace skerry::runoff::detail
