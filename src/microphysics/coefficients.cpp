#include "microphysics/coefficients.hpp"

#include <cmath>

namespace skerry::microphysics {
namespace {

/// WRF's gamma function of 3 + b, 4 + b and (5 + b)/2. It cuts Weierstrass's product off after
/// 10000 factors, which is up to 0.12% too low, and in single precision gathers rounding too.
struct Gammas {
  double collection, speed, ventilation;
};

/// The exponent b of a particle's speed a D^b, with its Gammas in single and in double precision.
struct SpeedLaw {
  double b;
  Gammas in_single, in_double;
};

constexpr SpeedLaw dense_law{0.8,
                             {4.6907897, 17.817297, 1.82659054},
                             {4.6907868333638856, 17.817328905832817, 1.8265869519789006}};
constexpr SpeedLaw snow_law{0.41,
                            {3.01156497, 10.2653437, 1.55029953},
                            {3.0115638223108796, 10.265419060185017, 1.5502934809753752}};
constexpr double gamma_of_6_8 = 495.4595673713813;  // likewise

/// The factors of the two terms of the ventilation integral.
struct Ventilation {
  double at_rest, falling;
};
constexpr Ventilation of_spheres{0.78 * 2 * M_PI, 0.31 * 2 * M_PI};
constexpr Ventilation of_plates{0.65 * 4, 0.44 * 4};

struct Particles {
  double intercept, density, a;
  SpeedLaw law;
  double most_slope;
  Ventilation ventilation;
};

Particles raindrops(const Constants& c) { return {8e6, c.denr, 841.9, dense_law, 8e4, of_spheres}; }
Particles snowflakes(const Constants& c) { return {2e6, c.dens, 11.72, snow_law, 1e5, of_plates}; }
Particles pellets(DenseIce kind) {
  return kind == DenseIce::hail ? Particles{4e4, 700, 285, dense_law, 2e4, of_spheres}
                                : Particles{4e6, 500, 330, dense_law, 6e4, of_spheres};
}

template <class Real>
const Gammas& gammas_of(const SpeedLaw& law) {
  return sizeof(Real) == 4 ? law.in_single : law.in_double;
}

template <class Real>
Species<Real> species_of(const Particles& kind) {
  const Gammas& gamma = gammas_of<Real>(kind.law);
  return {Real(kind.intercept),
          Real(kind.law.b),
          Real(-std::log2(kind.most_slope)),
          Real(1 / (M_PI * kind.density * kind.intercept)),
          Real(kind.a * gamma.speed / 6),
          Real(M_PI / 4 * gamma.collection / (gamma.speed / 6)),
          Real(kind.ventilation.at_rest),
          Real(kind.ventilation.falling * std::sqrt(kind.a) * gamma.ventilation)};
}

template <class Real>
VapourConstants<Real> vapour_constants(const Constants& c) {
  const Real triple_point = Real(c.t0c) + Real(0.01);
  const auto curve = [&](double heat_capacity, double latent_heat) {
    const double a = (heat_capacity - c.cpv) / c.rv;
    return VapourCurve<Real>{Real(a), Real((a + latent_heat / (c.rv * triple_point)) * M_LOG2E)};
  };
  return {triple_point, Real(c.psat),          Real(c.ep2),
          Real(c.qmin), curve(c.cliq, c.xlv0), curve(c.cice, c.xls)};
}

/// The bins run from 0.1 mm to `largest` [m].
Scatterers size_bins(double largest) {
  constexpr int count = 50;
  Scatterers made{};
  const auto edge = [&](int j) { return 1e-4 * std::pow(largest / 1e-4, 1.0 * j / count); };
  for (int j = 0; j < count; ++j) {
    const double simpson = j == 0 ? 1 : (j % 2 == 1 ? 4 : 2);
    made.diameter[j] = std::sqrt(edge(j) * edge(j + 1));
    made.weight[j] = simpson / 3 * (edge(j + 1) - edge(j)) * std::pow(made.diameter[j], 6);
  }
  return made;
}

Scatterers scatterers_of(const Particles& kind, Scatterers bins) {
  bins.density = kind.density;
  bins.intercept = kind.intercept;
  return bins;
}

}  // namespace

template <class Real>
Coefficients<Real> Coefficients<Real>::of(const StepOptions& options, Real minor_step) {
  const Constants& given = options.constants;
  const Constants& at_init = options.at_init;
  Coefficients c{};
  c.dt = minor_step;
  c.cpd = Real(given.cpd);
  c.cpv = Real(given.cpv);
  c.cliq = Real(given.cliq);
  c.inverse_rv = Real(1 / given.rv);
  c.t0c = Real(given.t0c);
  c.xlv0 = Real(given.xlv0);
  c.xls = Real(given.xls);
  c.xlf0 = Real(given.xlf0);
  c.inverse_xlf0 = Real(1 / given.xlf0);
  c.denr = Real(given.denr);
  c.qmin = Real(given.qmin);
  c.root_den0 = Real(std::sqrt(given.den0));
  c.latent_heat_slope = Real(at_init.cliq - at_init.cpv);
  c.vapour = vapour_constants<Real>(given);
  c.rough_vapour = vapour_constants<float>(given);
  c.rain = species_of<Real>(raindrops(at_init));
  c.snow = species_of<Real>(snowflakes(at_init));
  c.graupel = species_of<Real>(pellets(options.dense_ice));
  // Tripoli & Cotton (1980): droplets of 8 micrometres start to coalesce, with efficiency 0.55.
  c.autoconversion_threshold =
      Real(4.0 / 3 * M_PI * at_init.denr * std::pow(8e-6, 3) * droplet_number / at_init.den0);
  c.autoconversion_rate = Real(0.104 * 9.8 * 0.55 * std::pow(at_init.den0, 4.0 / 3) /
                               (1.718e-5 * std::cbrt(droplet_number * at_init.denr)));
  c.droplet_volume_factor = Real(6 / (M_PI * at_init.denr * droplet_number));
  c.droplet_freezing = Real(1 / (given.denr * droplet_number));
  c.drop_mass_sweep =
      Real(M_PI * M_PI / 24 * given.denr * gamma_of_6_8 / (gammas_of<Real>(dense_law).speed / 6));
  return c;
}

template struct Coefficients<float>;
template struct Coefficients<double>;

RadarCoefficients RadarCoefficients::of(const StepOptions& options) {
  static const Scatterers snow_bins = size_bins(0.02);
  static const Scatterers graupel_bins = size_bins(0.05);
  const Particles drops = raindrops(options.at_init);
  return {drops.density, drops.intercept, scatterers_of(snowflakes(options.at_init), snow_bins),
          scatterers_of(pellets(options.dense_ice), graupel_bins)};
}

}  // namespace skerry::microphysics
