#pragma once

#include <skerry/wsm5/constants.hpp>

#include <Kokkos_Core.hpp>

namespace skerry::wsm5 {

/// Indexed (i, k, j), with k = 0 at the ground. A subview of WRF's LayoutLeft array, without its
/// halos, converts to this. All the fields of a call must have the same extents and strides.
/// It is fastest with i contiguous.
template <class Exec, class Real>
using Field = Kokkos::View<Real***, Kokkos::LayoutStride, typename Exec::memory_space>;

/// Indexed (i, j). The same holds for the planes of a call.
template <class Exec, class Real>
using Plane = Kokkos::View<Real**, Kokkos::LayoutStride, typename Exec::memory_space>;

template <class Exec, class Real>
struct State {
  Field<Exec, Real> th;                 ///< dry potential temperature [K]
  Field<Exec, Real> q, qc, qi, qr, qs;  ///< vapour, cloud water, cloud ice, rain, snow [kg/kg]
};

template <class Exec, class Real>
struct Air {
  Field<Exec, const Real> pii;   ///< Exner function
  Field<Exec, const Real> den;   ///< density of dry air [kg/m^3]
  Field<Exec, const Real> p;     ///< pressure [Pa]
  Field<Exec, const Real> delz;  ///< layer thickness [m]
};

/// In mm.
template <class Exec, class Real>
struct Precipitation {
  Plane<Exec, Real> rain;          ///< liquid and frozen; added to
  Plane<Exec, Real> rainncv;       ///< the same, of this call alone
  Plane<Exec, Real> sr;            ///< the frozen share of rainncv
  Plane<Exec, Real> snow = {};     ///< frozen; added to; may be empty
  Plane<Exec, Real> snowncv = {};  ///< the same, of this call alone; may be empty
};

/// Those that are not empty are computed from the final state.
template <class Exec, class Real>
struct Diagnostics {
  Field<Exec, Real> refl_10cm = {};  ///< radar reflectivity [dBZ]
  Field<Exec, Real> re_cloud = {};   ///< effective radii [m]
  Field<Exec, Real> re_ice = {};
  Field<Exec, Real> re_snow = {};
};

/// WRF's Single-Moment 5-class microphysics, as in WRF 4.7.1. `Exec` is any enabled execution
/// space and `Real` is float or double. Calls that share a Scheme must be ordered: use one instance
/// of `Exec`, or fence between them. Like a View, it must not outlive Kokkos.
template <class Exec, class Real>
class Scheme {
 public:
  /// Throws InputError unless every constant is positive and finite.
  explicit Scheme(const Constants& constants = {});

  /// Advances the state by `dt` seconds, in place. Does not fence, and allocates only for a larger
  /// domain than before. Throws InputError, with nothing changed, if `dt` is not positive, there
  /// are fewer than 2 levels, or the Views do not match. The values themselves are not checked.
  void step(const Exec& exec, const State<Exec, Real>& state, const Air<Exec, Real>& air,
            const Precipitation<Exec, Real>& precipitation, double dt,
            const Diagnostics<Exec, Real>& diagnostics = {});

 private:
  Constants constants_;
  Kokkos::View<Real*, typename Exec::memory_space> scratch_;
};

}  // namespace skerry::wsm5
