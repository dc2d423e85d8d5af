#pragma once

// A backward Euler substep of a nonlinear reservoir: the z in [0, all] with z + b z^m = all.
//
// In u = log2 z, that is 2^u + 2^(m u + log2 b) = all. Single precision finds u to five digits.
// Both terms at that u then take an exponential each in double, and no logarithm, and one step of
// third order gives the other digits.

#include "core/quick_math.hpp"
#include "runoff/terrain.hpp"

namespace skerry::runoff::detail {

/// Stores that a thread drains side by side: the lanes of vectors on a CPU, and one on a GPU. No
/// lane's result depends on another's.
template <int Count>
class Reservoirs {
 public:
  double volume[Count];  ///< [m^3]

  KOKKOS_FORCEINLINE_FUNCTION void set_law(int lane, const OutflowLaw& law, double log2_seconds) {
    log2_rate_[lane] = law.log2_rate + log2_seconds;
    power_[lane] = law.power;
  }

  /// `water` comes, and is replaced by what leaves [m^3]. That is taken by difference, which
  /// conserves water. Lanes that are not due keep their volume, and must get none.
  SKERRY_SHARED_FUNCTION void drain(double (&water)[Count], const std::int64_t (&is_due)[Count]) {
    double all[Count];
    double log2_volume[Count];
    std::int64_t is_active[Count];  // as wide as the rest, so that the loops vectorise
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      volume[l] = all[l] = volume[l] + water[l];
      is_active[l] = is_due[l] & (all[l] > 1e-200 ? 1 : 0);
    }
    if (any(is_active)) {
      estimate(all, log2_volume);
      int iterations = 0;
      SKERRY_KEEP_LOOP
      do {  // nearly always once
        refine(all, log2_volume, is_active);
      } while (any(is_active) && ++iterations < 100);
    }
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      volume[l] = min(volume[l], all[l]);
      water[l] = all[l] - volume[l];
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool any(const std::int64_t (&flags)[Count]) {
    std::int64_t found = 0;
    for (const std::int64_t flag : flags) found |= flag;
    return found != 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION static float exp2(float x) {
    return Count == 1 ? quick::exp2(x) : inline_exp2(x);
  }

  KOKKOS_FORCEINLINE_FUNCTION static float log2(float x) {
    return Count == 1 ? quick::log2(x) : inline_log2(x);
  }

  /// Of a positive double, which may lie beyond the range of floats.
  KOKKOS_FORCEINLINE_FUNCTION static float rough_log2(double x) {
    using Wide = Ieee<double>;
    using Narrow = Ieee<float>;
    const Wide::Bits bits = Wide::bits_of(x);
    const auto leading =
        static_cast<Narrow::Bits>(bits >> (Wide::mantissa_bits - Narrow::mantissa_bits));
    const float fraction =
        Narrow::value_of(leading % (1U << Narrow::mantissa_bits) | Narrow::bits_of(1));
    return static_cast<float>(static_cast<int>(bits >> Wide::mantissa_bits) - Wide::bias) +
           log2(fraction);
  }

  /// Newton's method on the logarithm of the sum of the shares that stay and leave. That is nearly
  /// linear in the logarithm of the first, so two steps suffice for Manning's powers.
  KOKKOS_FORCEINLINE_FUNCTION void estimate(const double (&all)[Count],
                                            double (&log2_volume)[Count]) const {
    float log2_all[Count], power[Count];
    float steepness[Count];  // log2 of the share that would leave a full store
    float stays[Count];      // log2 of the share
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      log2_all[l] = rough_log2(all[l]);
      power[l] = static_cast<float>(power_[l]);
      steepness[l] = static_cast<float>(log2_rate_[l]) + (power[l] - 1) * log2_all[l];
      stays[l] = min(0.0F, -quick::divide(steepness[l], power[l]));
    }
    SKERRY_UNROLL_ON_DEVICE
    for (int step = 0; step < 2; ++step) {
      SKERRY_VECTORISE
      for (int l = 0; l < Count; ++l) {
        const float leaves = power[l] * stays[l] + steepness[l];
        const float ratio = exp2(-math::fabs(leaves - stays[l]));  // of the lesser to the greater
        const float excess = max(stays[l], leaves) + log2(1 + ratio);
        const float slope = stays[l] > leaves ? 1 + power[l] * ratio : power[l] + ratio;
        stays[l] -= quick::divide(excess * (1 + ratio), slope);
      }
    }
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) log2_volume[l] = log2_all[l] + stays[l];
  }

  /// Chebyshev's step. It leaves a relative error below the cube of its own size.
  KOKKOS_FORCEINLINE_FUNCTION void refine(const double (&all)[Count], double (&log2_volume)[Count],
                                          std::int64_t (&is_active)[Count]) {
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      const double m = power_[l];
      const double stays = inline_exp2(log2_volume[l]);
      const double leaves = inline_exp2(m * log2_volume[l] + log2_rate_[l]);
      const double per_slope = quick::reciprocal(stays + m * leaves);
      const double change = (all[l] - stays - leaves) * per_slope;  // relative
      const double bend = m * (m - 1) / 2 * leaves * per_slope;
      volume[l] = is_active[l] != 0 ? stays + stays * change * (1 - bend * change) : volume[l];
      is_active[l] &= math::fabs(m * change) > 5e-5 ? 1 : 0;
      log2_volume[l] += M_LOG2E * change;
    }
  }

  double log2_rate_[Count], power_[Count];  ///< of the outflow in a substep, with power >= 1
};

}  // namespace skerry::runoff::detail
