#pragma once

// Shallow water on an adaptive mesh, stepped by the caller. The water stays in the backend's
// memory, and is read as arrays on the host. This header needs no Kokkos.

#include <skerry/core/backend.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/shallow_water/case.hpp>

#include <functional>
#include <memory>

namespace skerry::shallow_water {

/// The water of the cell at a position.
template <class Real>
struct Sample {
  Real h, qx, qy;  ///< the depth [m] and the discharges [m^2/s]
  Real bed;
  std::int32_t level;  ///< of refinement

  Real eta() const { return h + bed; }  ///< the height of the surface
  Real u() const { return h > 0 ? qx / h : 0; }
  Real v() const { return h > 0 ? qy / h : 0; }

  /// The same surface and velocity over other ground.
  Sample over(Real ground, Real dry_depth) const {
    const Real depth = h + (bed - ground);
    if (h <= dry_depth || depth <= dry_depth) return {0, 0, 0, ground, level};
    return {depth, qx * (depth / h), qy * (depth / h), ground, level};
  }
};

/// A rank's own cells, in Morton order, and their water.
struct State {
  std::vector<std::int32_t> i, j, level;
  std::vector<double> h, qx, qy, bed;  ///< the bed is NaN in a solid cell
  std::vector<double> infiltrated;     ///< the depth lost so far, if the case has infiltration
};

/// On Case::pixels(), row by row toward greater y, from every step. Where a pixel was never wet,
/// max_depth and hazard are 0, arrival_time is infinite, and the others are NaN.
struct Maps {
  std::vector<double> max_depth;
  std::vector<double> arrival_time;  ///< also infinite where the wave has not come
  std::vector<double> max_eta, max_speed;
  std::vector<double> max_depth_speed;  ///< the peak of the product [m^2/s]
  std::vector<double> time_of_max_depth;
  std::vector<double> hazard;       ///< the highest class, 1 to 6 (Smith, Davey and Cox 2014)
  std::vector<double> timed_level;  ///< the surface at time_of_max_depth, for a checkpoint
};

/// Since the start of the case, through any restarts.
struct Totals {
  double time = 0;                           ///< [s]
  std::int64_t steps = 0;                    ///< of the fastest cells
  std::int64_t cell_updates = 0;             ///< the sum of all cells' steps
  std::int64_t steps_to_adaptation = 0;      ///< that the mesh's buffer of fine cells still allows
  double first_volume = 0;                   ///< [m^3], as are all below
  double boundary_in = 0, boundary_out = 0;  ///< neither is negative
  double inflow = 0, rain = 0, infiltration = 0;
  std::vector<double> sections = {};  ///< through each, from its line's left to its right

  /// What the volume should have gained.
  double net_gain() const { return boundary_in + inflow + rain - boundary_out - infiltration; }
};

/// All that continues a case bit for bit. The ranks may share the cells in any way, and any one may
/// hold the maps. A map that is left empty starts anew. The state's bed is not used.
struct Checkpoint {
  Totals totals;
  State state;
  Maps maps;
};

struct Options {
  Communicator ranks;                   ///< that share the mesh
  const Checkpoint* restart = nullptr;  ///< in place of the initial water
  bool is_timed = false;                ///< fences around each phase, for timings()
};

/// Every call that is not const is collective, and returns with its work on the device done.
/// The same case and calls give the same bits on any number of threads and ranks.
class Model {
 public:
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  const Case& setup() const {
    return setup_;
  }  ///< with its surfaces, but the bed, as the cells have them
  const Totals& totals() const { return totals_; }
  double time() const { return totals_.time; }
  virtual std::int64_t total_cells() const = 0;
  virtual double tolerance() const = 0;  ///< of the adaptation

  /// Adapts the mesh if that is due, and takes the longest stable step that ends by the time
  /// `until`. Returns the step's length [s]. Throws InputError unless `until` lies ahead, or if
  /// there is neither water nor a limit. Throws Error, naming a place, if the flow is unstable; no
  /// step may follow that.
  double step(double until = HUGE_VAL) { return advance(until, 1); }

  /// The same with up to `most` steps, or 16 if that is less. It is much faster, since the host
  /// waits for the device only once, and only so can cells take local steps.
  double advance(double until = HUGE_VAL, int most = 16);

  /// Steps until time() is exactly `until`, which must be finite and not past. Throws as step().
  void advance_to(double until);

  virtual double volume() = 0;  ///< [m^3]
  virtual State state() const = 0;

  /// Through each section in the last step [m^3/s]. Before any step it is that of the cells.
  virtual std::vector<double> discharges() = 0;

  Checkpoint checkpoint() { return {totals_, state(), maps()}; }

  /// Of the cells of state() on a mesh::Side, as indices among the cells of all ranks.
  virtual std::vector<std::int32_t> neighbours(int side) = 0;

  // Every rank passes the same points and gets all answers. A point outside is an InputError.

  virtual std::vector<Sample<double>> cells_at(const std::vector<Point>& points) = 0;

  /// Of the finest cell at each point, whatever the mesh is. Needs no other rank.
  virtual std::vector<double> bed_at(const std::vector<Point>& points) const = 0;

  /// cells_at() over bed_at(), so that a gauge's ground does not change with the mesh.
  std::vector<Sample<double>> gauges(const std::vector<Point>& points);

  // On Case::pixels(), row by row toward greater y.

  virtual std::vector<Sample<float>> raster() = 0;     ///< at the pixels' centres; on rank 0 alone
  virtual Maps maps() = 0;                             ///< on rank 0 alone, if the case keeps maps
  virtual std::vector<double> raster_bed() const = 0;  ///< the mean over each, after any movement

  virtual mesh::HashReport hash_report() const = 0;
  virtual std::vector<mesh::PhaseTime> timings() = 0;

  /// Runs `work`, and counts it among the timings as input and output.
  virtual void time_output(const std::function<void()>& work) = 0;

 protected:
  explicit Model(Case setup) : setup_(std::move(setup)) {}

  /// As advance(), whose arguments have been checked. Adds to the totals.
  virtual void take_steps(double until, int most) = 0;

  const Case setup_;
  Totals totals_;
};

/// A Runtime must outlive the model. Collective. Throws InputError, naming the member, for an
/// invalid case or checkpoint.
std::unique_ptr<Model> make_model(Backend backend, Case setup, const Options& options = {});

/// About what a case takes of the backend's memory on each of `ranks` ranks, before it refines.
double bytes_at_start(const Case& setup, int ranks);

}  // namespace skerry::shallow_water
