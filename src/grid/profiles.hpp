#pragma once

// The kernels as the device evaluates them. Each takes the offset between two unit vectors, in
// units of the support's chord, so its square q is below 1 exactly within the support.

#include <skerry/core/math.hpp>
#include <skerry/grid/kernel.hpp>

#include <cmath>
#include <optional>
#include <variant>

namespace skerry::grid::detail {

/// How a tile's targets and samples become offsets.
struct ChordMetric {
  double scale;    ///< 1 over the support's chord
  SinCos bearing;  ///< of an elliptical kernel's first axis
};

/// An offset from a target. `along` and `across` are its parts on the kernel's two axes, and are
/// set only for a profile that is `oriented`.
template <class Real>
struct Offset {
  Real q, along, across;
};

template <class Real>
struct Polynomial {
  /// Enough for full precision up to max_series_chord_squared.
  static constexpr int terms = sizeof(Real) == 4 ? 4 : 10;
  Real coefficient[terms];

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Real q) const {
    Real sum = coefficient[terms - 1];
    SKERRY_UNROLL
    for (int k = terms - 2; k >= 0; --k) sum = sum * q + coefficient[k];
    return sum;
  }
};

inline constexpr double max_series_chord_squared = 0.1;  // a support of 18 degrees

template <class R>
struct RoundGaussian {
  using Real = R;
  static constexpr bool oriented = false;
  Polynomial<Real> exponent;  ///< log2 K / q

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Offset<Real>& offset) const {
    return inline_exp2(offset.q * exponent(offset.q));
  }
};

/// The usual RoundGaussian<float> in fewer instructions, for the maps, which arithmetic limits. Its
/// series ends after two terms. It gives K / `factor`, whose logarithm is not negative within the
/// support, and that spares a GPU its care for results below the normal range.
struct NarrowGaussian {
  using Real = float;
  static constexpr bool oriented = false;
  float linear, quadratic, headroom, factor;

  /// For a support of up to half a degree and about five sigma.
  static std::optional<NarrowGaussian> of(const RoundGaussian<float>& gaussian) {
    const auto& terms = gaussian.exponent.coefficient;
    const float headroom = std::ceil(-terms[0] - terms[1]) + 1;
    if (terms[2] != 0 || headroom > 20) return std::nullopt;
    return NarrowGaussian{terms[0], terms[1], headroom, std::exp2(-headroom)};
  }

  KOKKOS_FORCEINLINE_FUNCTION float operator()(const Offset<float>& offset) const {
    return inline_exp2(math::fabs(headroom + offset.q * (linear + offset.q * quadratic)));
  }
};

template <class R>
struct EllipticalGaussian {
  using Real = R;
  static constexpr bool oriented = true;
  Polynomial<Real> stretch;  ///< (d / sin d)^2
  Real along_factor;
  Real across_factor;

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Offset<Real>& offset) const {
    return inline_exp2(stretch(offset.q) * (along_factor * offset.along * offset.along +
                                            across_factor * offset.across * offset.across));
  }
};

/// A Gaussian taper times a Chebyshev series in q for the sinc or Bessel factor.
template <class R>
struct TaperedSeries {
  using Real = R;
  static constexpr bool oriented = false;
  /// Enough for three lobes. In float, rounding would swamp the faint lobes of a longer series.
  static constexpr int terms = sizeof(Real) == 4 ? 13 : 20;
  RoundGaussian<Real> taper;
  Real coefficient[terms];

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const Offset<Real>& offset) const {
    const Real twice_x = 4 * offset.q - 2;  // Clenshaw's recurrence
    Real next = 0;
    Real after = 0;
    SKERRY_UNROLL
    for (int k = terms - 1; k > 0; --k) {
      const Real current = twice_x * next + (coefficient[k] - after);
      after = next;
      next = current;
    }
    return (Real(0.5) * twice_x * next + (coefficient[0] - after)) * taper(offset);
  }
};

/// Any kernel, from its definition and in double: for supports that the series do not span.
struct DirectProfile {
  using Real = double;
  static constexpr bool oriented = true;
  KernelShape shape;
  double chord;
  double along_rate;   ///< the Gaussian factor is exp(-rate d^2), with d in radians
  double across_rate;  ///< differs for gauss2d alone
  double wavenumber;   ///< of the sinc or Bessel factor [1/radian]

  KOKKOS_INLINE_FUNCTION double distance(double q) const {
    return 2 * math::asin(min(math::sqrt(q) * chord / 2, 1.0));
  }

  KOKKOS_INLINE_FUNCTION double oscillation(double d) const {
    const double v = max(wavenumber * d, 1e-30);
    if (shape == KernelShape::tapered_sinc) return math::sin(v) / v;
    return shape == KernelShape::gaussbessel ? ::j1(v) / v : 1;
  }

  KOKKOS_INLINE_FUNCTION double operator()(const Offset<double>& offset) const {
    if (offset.q >= 1) return 0;
    const double d = distance(offset.q);
    const double across = offset.across * offset.across;
    const double sideways = across > 0 ? across / (across + offset.along * offset.along) : 0;
    const double rate = along_rate + (across_rate - along_rate) * sideways;
    return math::exp(-rate * d * d) * oscillation(d);
  }
};

template <class Real>
using AnyProfile =
    std::variant<RoundGaussian<Real>, EllipticalGaussian<Real>, TaperedSeries<Real>, DirectProfile>;

ChordMetric make_metric(const Kernel& kernel);

/// The fastest profile that gives `kernel` to the precision of Real.
template <class Real>
AnyProfile<Real> make_profile(const Kernel& kernel);

}  // namespace skerry::grid::detail
