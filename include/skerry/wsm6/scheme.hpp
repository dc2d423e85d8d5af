#pragma once

#include <skerry/wsm5/scheme.hpp>
#include <skerry/wsm6/constants.hpp>

#include <Kokkos_Core.hpp>

namespace skerry::wsm6 {

using wsm5::Air;
using wsm5::Field;
using wsm5::Plane;

template <class Exec, class Real>
struct State {
  Field<Exec, Real> th;                 ///< dry potential temperature [K]
  Field<Exec, Real> q, qc, qi, qr, qs;  ///< vapour, cloud water, cloud ice, rain, snow [kg/kg]
  Field<Exec, Real> qg;                 ///< graupel or hail [kg/kg]
};

/// In mm. The last four may be empty.
template <class Exec, class Real>
struct Precipitation {
  Plane<Exec, Real> rain;             ///< liquid and frozen; added to
  Plane<Exec, Real> rainncv;          ///< the same, of this call alone
  Plane<Exec, Real> sr;               ///< the frozen share of rainncv, graupel included
  Plane<Exec, Real> snow = {};        ///< snow and cloud ice; added to
  Plane<Exec, Real> snowncv = {};     ///< the same, of this call alone
  Plane<Exec, Real> graupel = {};     ///< graupel or hail; added to
  Plane<Exec, Real> graupelncv = {};  ///< the same, of this call alone
};

/// Those that are not empty are computed: the first four from the final state, and WRF-Chem's two
/// rates from the last minor step.
template <class Exec, class Real>
struct Diagnostics {
  Field<Exec, Real> refl_10cm = {};  ///< radar reflectivity [dBZ]
  Field<Exec, Real> re_cloud = {};   ///< effective radii [m]
  Field<Exec, Real> re_ice = {};
  Field<Exec, Real> re_snow = {};
  Field<Exec, Real> rainprod = {};  ///< cloud water and ice turning to precipitation [kg/kg/s]
  Field<Exec, Real> evapprod = {};  ///< precipitation turning to vapour [kg/kg/s]
};

/// WRF's Single-Moment 6-class microphysics, as in WRF 4.7.1. `Exec` is any enabled execution
/// space and `Real` is float or double. Calls that share a Scheme must be ordered: use one instance
/// of `Exec`, or fence between them. Like a View, it must not outlive Kokkos.
template <class Exec, class Real>
class Scheme {
 public:
  /// Throws InputError unless every constant is positive and finite.
  explicit Scheme(const Constants& constants = {}, DenseIce dense_ice = DenseIce::graupel);

  /// Advances the state by `dt` seconds, in place. Does not fence, and allocates only for a larger
  /// domain than before. Throws InputError, with nothing changed, if `dt` is not positive, there
  /// are fewer than 2 levels, or the Views do not match. The values themselves are not checked.
  void step(const Exec& exec, const State<Exec, Real>& state, const Air<Exec, Real>& air,
            const Precipitation<Exec, Real>& precipitation, double dt,
            const Diagnostics<Exec, Real>& diagnostics = {});

 private:
  Constants constants_;
  DenseIce dense_ice_;
  Kokkos::View<Real*, typename Exec::memory_space> scratch_;
};

}  // namespace skerry::wsm6
