#include "wsm5/coefficients.hpp"

#include <cmath>

namespace skerry::wsm5::detail {
namespace {

/// WRF's gamma function of 3 + b, 4 + b and (5 + b)/2. It cuts Weierstrass's product off after
/// 10000 factors, which is up to 0.12% too low, and in single precision gathers rounding too.
struct Gammas {
  double collection, speed, ventilation;
};

// Each in single precision, then in double.
constexpr Gammas rain_gammas[] = {{4.6907897, 17.817297, 1.82659054},
                                  {4.6907868333638856, 17.817328905832817, 1.8265869519789006}};
constexpr Gammas snow_gammas[] = {{3.01156497, 10.2653437, 1.55029953},
                                  {3.0115638223108796, 10.265419060185017, 1.5502934809753752}};

struct Particles {
  double intercept, a, b, min_rslope, unventilated_factor, ventilated_factor;
};

constexpr Particles raindrops{rain_intercept, 841.9,           0.8,
                              1 / 8e4,        0.78 * 2 * M_PI, 0.31 * 2 * M_PI};
constexpr Particles snowflakes{snow_intercept, 11.72, 0.41, 1 / 1e5, 0.65 * 4, 0.44 * 4};

template <class Real>
Species<Real> species_of(const Particles& kind, const Gammas (&gammas)[2], double density) {
  const Gammas& gamma = gammas[sizeof(Real) == 4 ? 0 : 1];
  return {Real(kind.b),
          Real(std::log2(kind.min_rslope)),
          Real(1 / (M_PI * density * kind.intercept)),
          Real(kind.a * gamma.speed / 6),
          Real(M_PI / 4 * kind.intercept * kind.a * gamma.collection),
          Real(kind.unventilated_factor * kind.intercept),
          Real(kind.ventilated_factor * kind.intercept * std::sqrt(kind.a) * gamma.ventilation)};
}

}  // namespace

template <class Real>
Coefficients<Real> Coefficients<Real>::of(const Constants& c, const Constants& at_init) {
  const Real triple_point = Real(c.t0c) + Real(0.01);
  const auto curve = [&](double heat_capacity, double latent_heat) {
    const double a = (heat_capacity - c.cpv) / c.rv;
    return VapourCurve<Real>{Real(a), Real(a + latent_heat / (c.rv * triple_point))};
  };
  // Tripoli & Cotton (1980): droplets of 8 micrometres start to coalesce, with efficiency 0.55.
  const double threshold =
      4.0 / 3 * M_PI * at_init.denr * std::pow(8e-6, 3) * droplet_number / at_init.den0;
  const double rate = 0.104 * 9.8 * 0.55 * std::pow(at_init.den0, 4.0 / 3) /
                      (1.718e-5 * std::cbrt(droplet_number * at_init.denr));
  return {Real(c.cpd),
          Real(c.cpv),
          Real(c.rv),
          Real(c.ep2),
          Real(c.t0c),
          Real(c.psat),
          Real(c.xlv0),
          Real(c.xls),
          Real(c.xlf0),
          Real(c.den0),
          Real(c.denr),
          Real(c.qmin),
          triple_point,
          Real(at_init.cliq - at_init.cpv),
          curve(c.cliq, c.xlv0),
          curve(c.cice, c.xls),
          species_of<Real>(raindrops, rain_gammas, at_init.denr),
          species_of<Real>(snowflakes, snow_gammas, at_init.dens),
          Real(threshold),
          Real(rate),
          Real(6 / (M_PI * at_init.denr * droplet_number))};
}

template struct Coefficients<float>;
template struct Coefficients<double>;

const MeltingBins& MeltingBins::get() {
  static const MeltingBins bins = [] {
    MeltingBins made{};
    const auto edge = [](int j) { return 1e-4 * std::pow(200, static_cast<double>(j) / count); };
    for (int j = 0; j < count; ++j) {
      const double simpson = j == 0 ? 1 : (j % 2 == 1 ? 4 : 2);
      made.diameter[j] = std::sqrt(edge(j) * edge(j + 1));
      made.weight[j] = simpson / 3 * (edge(j + 1) - edge(j)) * std::pow(made.diameter[j], 6);
    }
    return made;
  }();
  return bins;
}

}  // namespace skerry::wsm5::detail
