#pragma once

// From the water that reaches the ground to a river's discharge, for cells and ensemble members.
// `Exec` is any enabled execution space. Copies of a model share their state, as Views do.
//
// Constructors fence. advance() takes as many steps as its input has, and neither fences nor
// allocates; the result does not depend on how a run is cut into calls. All throw InputError, with
// nothing changed, for an impossible parameter or a View of the wrong shape. The values in Views
// are not checked, and must be finite and not negative.

#include <skerry/runoff/setup.hpp>

#include <Kokkos_Core.hpp>

#include <memory>

namespace skerry::runoff {

/// Indexed (step, cell, member). An input with one cell serves all. Of an input with fewer members,
/// member j reads j modulo their number.
template <class Exec, class T = double>
using Field = Kokkos::View<T***, Kokkos::LayoutRight, typename Exec::memory_space>;

/// All that a model carries from step to step, as (row, member), to be saved or resampled.
template <class Exec>
using State = Kokkos::View<double**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Totals of each step [mm]. Those left empty are not written.
template <class Exec>
struct Fluxes {
  Field<Exec> fast, slow;  ///< into the channel
  Field<Exec> evaporation, deep_loss;
  Field<Exec> created;  ///< by the model's raising of adimc to uztwc
  /// At the end of the step, indexed (step, store * cells + cell, member).
  Field<Exec> stores;
};

/// The Sacramento soil moisture accounting model (Burnash et al. 1973), without frozen ground.
template <class Exec>
class Soil {
 public:
  /// There is one of `parameters` and of `initial` for each cell, or one for all.
  Soil(const Exec& exec, const std::vector<SoilParameters>& parameters,
       const std::vector<Stores>& initial, std::int64_t cells, int members, double step_hours);

  /// `water` is melt and rain, and `demand` potential evapotranspiration [mm in a step].
  void advance(const Exec& exec, const Field<Exec, const double>& water,
               const Field<Exec, const double>& demand, const Fluxes<Exec>& fluxes);

  /// A row is store * cells + cell, with the stores in the order of Stores.
  const State<Exec>& state() const { return stores_; }

 private:
  Kokkos::View<SoilParameters*, typename Exec::memory_space> parameters_;
  State<Exec> stores_;
  double days_;
};

/// Delays each cell's runoff on its own.
template <class Exec>
class UnitHydrograph {
 public:
  UnitHydrograph(const Exec& exec, const Gamma& gamma, std::int64_t cells, int members,
                 double step_hours);

  /// All are in mm in a step.
  void advance(const Exec& exec, const Field<Exec, const double>& fast,
               const Field<Exec, const double>& slow, const Field<Exec>& flow);

  /// The flow that is still to come. A row is steps ahead * cells + cell.
  const State<Exec>& state() const { return pending_; }

 private:
  Kokkos::View<double*, typename Exec::memory_space> ordinates_;
  State<Exec> pending_;
};

namespace detail {
template <class Exec>
struct Sweep;
}

/// Kinematic waves on hillslopes and in channels (Koren et al. 2004), by backward Euler steps.
template <class Exec>
class Routing {
 public:
  /// `gauges` are the numbers of the cells whose outflow is wanted, no two alike. The error for a
  /// cycle or a wrong value names a row and a column.
  Routing(const Exec& exec, const Network& network, const std::vector<std::int64_t>& gauges,
          int members, double step_hours);

  /// From runoff [mm in a step] to mean discharge [m^3/s], indexed (step, gauge, member).
  void advance(const Exec& exec, const Field<Exec, const double>& fast,
               const Field<Exec, const double>& slow, const Field<Exec>& discharge);

  /// The water held [m^3]. A row is part * cells + cell: part 0 is the hillslope, then the reaches.
  const State<Exec>& state() const { return volumes_; }

 private:
  std::shared_ptr<const detail::Sweep<Exec>> sweep_;
  State<Exec> volumes_;
};

}  // namespace skerry::runoff
