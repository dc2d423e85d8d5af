#pragma once

// How an ensemble's member departs from the given weather.

#include "snow/perturbed.hpp"
#include "snow/weather.hpp"

#include <skerry/core/random.hpp>

namespace skerry::snow::detail {

/// Standard normal numbers for each step of a launch, and how much each variable makes of them.
template <class Real>
struct Perturbations {
  const float* normals = nullptr;  ///< members are adjacent; null for none
  std::int64_t cell_stride = 0, step_stride = 0, field_stride = 0;
  int field[perturbed_count] = {};  ///< -1 for a variable that is left alone
  Real scale[perturbed_count] = {};

  void choose(const Spreads& spreads) {
    constexpr double per_watt = 3.6;  // [kJ/h]
    int fields = 0;
    for (int k = 0; k < perturbed_count; ++k) {
      const auto variable = static_cast<Perturbed>(k);
      field[k] = spreads[k] > 0 ? fields++ : -1;
      scale[k] = Real(variable == Perturbed::temperature ? spreads[k]
                      : variable == Perturbed::longwave  ? per_watt * spreads[k]
                                                         : lognormal_scale(spreads[k]));
    }
  }

  /// Radiation and humidity have been derived from the undisturbed inputs.
  KOKKOS_FORCEINLINE_FUNCTION void apply(Weather<Real>& w, int cell, int step, int member) const {
    const float* own = normals + cell * cell_stride + step * step_stride + member;
    w.temperature += shift(own, Perturbed::temperature);
    w.longwave = positive_part(w.longwave + shift(own, Perturbed::longwave));
    multiply(w.precipitation, own, Perturbed::precipitation);
    multiply(w.shortwave, own, Perturbed::shortwave);
    multiply(w.wind, own, Perturbed::wind);
    multiply(w.humidity, own, Perturbed::humidity);
    w.humidity = min(w.humidity, Real(1));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real shift(const float* own, Perturbed variable) const {
    const int k = static_cast<int>(variable);
    return field[k] < 0 ? 0 : scale[k] * own[field[k] * field_stride];
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply(Real& value, const float* own,
                                            Perturbed variable) const {
    const int k = static_cast<int>(variable);
    if (field[k] < 0 || !(value > 0)) return;
    value *= lognormal_factor(scale[k], Real(own[field[k] * field_stride]));
  }
};

}  // namespace skerry::snow::detail
