#pragma once

// Shallow water on an adaptive mesh, as code without Kokkos sees it.

#include "mesh/neighbour_query.hpp"
#include "shallow_water/case.hpp"

namespace skerry::mesh::water {

enum Field { depth, discharge_x, discharge_y, bed, field_count };

/// The cell at a position.
template <class Real>
struct Sample {
  Real h, qx, qy, b;
  std::int32_t level;  ///< -1 if another rank owns it
};

/// On the raster's pixels, row by row toward greater y.
struct Maps {
  std::vector<double> deepest;
  std::vector<double> arrival;  ///< infinite where the wave has not come
};

/// A rank's part of an earlier state.
struct Saved {
  detail::HostCells cells;
  std::array<std::vector<double>, 3> fields;
  Maps maps;  ///< of any one rank, or of all
};

struct Step {
  double seconds;
  double inflow;  ///< through the boundaries [m^3]
  int retries;    ///< with half the time, because a depth went negative
};

class Model {
 public:
  virtual ~Model() = default;

  virtual std::int64_t total_cells() const = 0;
  virtual HashReport hash_report() const = 0;
  virtual double tolerance() const = 0;  ///< of the adaptation

  // The rest is collective. What comes by cell is of the rank's own, in Morton order.

  /// Takes a step from `time` of at most `longest` seconds, then adapts the mesh. Every rank throws
  /// Error, naming a place, if the flow is unstable or needs a step below `shortest`.
  virtual Step step(double time, double longest, double shortest) = 0;

  virtual double volume() = 0;
  virtual detail::HostCells cells() = 0;
  virtual std::vector<double> field(Field which) const = 0;
  virtual std::vector<std::int32_t> neighbours(int side) = 0;  ///< global indices

  // A rank answers for its own cells.
  virtual std::vector<Sample<double>> at(const std::vector<std::array<double, 2>>& points) = 0;
  virtual std::vector<Sample<float>> raster() = 0;  ///< at the pixels' centres
  virtual Maps maps() = 0;

  // These need no other rank.
  virtual std::vector<double> raster_bed() = 0;  ///< the mean over each pixel
  /// Of the finest cell at each point, whatever the mesh is.
  virtual std::vector<double> bed_at(const std::vector<std::array<double, 2>>& points) = 0;

  /// Counts `work` among the timings as input and output.
  virtual void time_output(const std::function<void()>& work) = 0;
  virtual std::vector<PhaseTime> timings() const = 0;
};

/// About what a case takes of the backend's memory on each rank before it refines.
double bytes_at_start(const Case& setup, int ranks);

/// Defined for each enabled execution space.
template <class Exec>
std::unique_ptr<Model> make_model_on(const Communicator& ranks, const Case& setup,
                                     const Saved* saved, bool is_timed);

/// From the case's initial water unless there is a `saved` state. The case must be valid, and
/// outlive the model.
std::unique_ptr<Model> make_model(Backend backend, const Communicator& ranks, const Case& setup,
                                  const Saved* saved = nullptr, bool is_timed = false);

}  // namespace skerry::mesh::water
