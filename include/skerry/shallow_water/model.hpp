#pragma once

// Shallow water on an adaptive mesh, stepped by the caller. The water stays in the backend's
// memory, and is read as arrays on the host. This header needs no Kokkos.

#include <skerry/core/backend.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/shallow_water/case.hpp>

#include <functional>
#include <memory>

namespace skerry::shallow_water {

using Point = std::array<double, 2>;  ///< x and y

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
  std::vector<double> h, qx, qy, bed;
};

/// On Case::pixels(), row by row toward greater y.
struct Maps {
  std::vector<double> max_depth;
  std::vector<double> arrival_time;  ///< infinite where the wave has not come
};

/// Since the start of the case, through any restarts.
struct Totals {
  double time = 0;  ///< [s]
  std::int64_t steps = 0, cell_updates = 0;
  std::int64_t retries = 0;  ///< of a step with half its length, because a depth went negative
  double first_volume = 0;   ///< [m^3]
  double inflow = 0;         ///< through the boundaries [m^3]
};

/// All that continues a case bit for bit. The ranks may share the cells in any way, and any one may
/// hold the maps. The state's bed is not used.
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

/// Every call that is not const is collective, and returns with its work on the device done or, for
/// a step, queued. The same case and calls give the same bits on any number of threads and ranks.
class Model {
 public:
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  const Case& setup() const { return setup_; }  ///< with its surfaces as the cells have them
  const Totals& totals() const { return totals_; }
  double time() const { return totals_.time; }
  virtual std::int64_t total_cells() const = 0;
  virtual double tolerance() const = 0;  ///< of the adaptation

  /// Takes the longest stable step that ends by the time `until`, then adapts the mesh. Returns the
  /// step's length [s]. Throws InputError unless `until` lies ahead, or if there is neither water
  /// nor a limit. Throws Error, naming a place, if the flow is unstable; no step may follow that.
  double step(double until = HUGE_VAL);

  /// Steps until time() is exactly `until`, which must be finite and not past. Throws as step().
  void advance_to(double until);

  virtual double volume() = 0;  ///< [m^3]
  virtual State state() const = 0;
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
  virtual std::vector<double> raster_bed() const = 0;  ///< the mean over each pixel

  virtual mesh::HashReport hash_report() const = 0;
  virtual std::vector<mesh::PhaseTime> timings() = 0;

  /// Runs `work`, and counts it among the timings as input and output.
  virtual void time_output(const std::function<void()>& work) = 0;

 protected:
  explicit Model(Case setup) : setup_(std::move(setup)) {}

  /// Takes a step of at most `longest` seconds, and returns its length. Adds to the inflow and the
  /// retries.
  virtual double take_step(double longest) = 0;

  const Case setup_;
  Totals totals_;
};

/// A Runtime must outlive the model. Collective. Throws InputError, naming the member, for an
/// invalid case or checkpoint.
std::unique_ptr<Model> make_model(Backend backend, Case setup, const Options& options = {});

/// About what a case takes of the backend's memory on each of `ranks` ranks, before it refines.
double bytes_at_start(const Case& setup, int ranks);

}  // namespace skerry::shallow_water
