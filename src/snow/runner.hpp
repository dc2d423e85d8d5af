#pragma once

// The model as code without Kokkos sees it. A run goes in batches of steps. Batch number `turn`
// uses one of two sets of host buffers, so the host can fill and empty the other while a GPU works.

#include "snow/constants.hpp"
#include "snow/forcing.hpp"
#include "snow/state.hpp"

#include <skerry/core/backend.hpp>
#include <skerry/core/exact_sum.hpp>
#include <skerry/core/precision.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace skerry::snow::detail {

/// What a batch's inputs and outputs may take. An hourly cell itself has 780 bytes in double.
inline constexpr std::int64_t batch_bytes_per_cell = 200;

struct OutputSelection {
  std::int64_t stride = 1;     ///< `fields` and `sums` are of the steps that are its multiples
  std::vector<Output> fields;  ///< of every cell; no two alike
  std::vector<Output> sums;    ///< over each zone
  int zones = 0;
  std::vector<std::int32_t> zone;    ///< by cell; needed only for sums
  std::vector<std::int64_t> probes;  ///< cells that give every output of every step; no two alike
};

struct Run {
  Parameters parameters;
  Clock clock;
  std::int64_t cells = 0;
  std::function<Site(std::int64_t)> site;
  InputShapes inputs;
  OutputSelection outputs;
  std::int64_t first_step = 0;  ///< above 0 if set_state() will follow
};

class Runner {
 public:
  /// For make_for(). The type of the second argument is the precision.
  template <class Exec, class Real>
  static std::unique_ptr<Runner> make_on(const Run& run, Real /*precision*/);
  virtual ~Runner() = default;

  /// The most steps that a batch should have, if no rank has more cells and probes than these.
  virtual int best_batch(std::int64_t cells, std::int64_t probes) const = 0;

  /// Allocates the buffers for batches of up to `steps` steps, before the first.
  virtual void reserve_batches(int steps) = 0;

  /// Copies a record of an input. `record` counts from the one that the batch's first step reads.
  virtual void set_input(int turn, Input input, int record, const double* values) = 0;

  /// Launches a batch, and returns at once on a GPU. The batch before must have been finished.
  virtual void start(int turn, int steps) = 0;
  virtual Health finish() = 0;

  // The outputs of a finished batch.
  virtual std::vector<float> field(int turn, int index) const = 0;  ///< [sample][cell]
  virtual std::vector<ExactSum> sums(int turn) const = 0;           ///< [output][sample][zone]
  virtual std::vector<double> rows(int turn) const = 0;             ///< [probe][step][output]

  // One of the state_columns(), between batches.
  virtual std::vector<double> state(int column) const = 0;
  virtual void set_state(int column, const double* values) = 0;
};

/// About the most that a cell takes of the backend's memory.
inline double bytes_per_cell(int steps_per_day, Precision precision) {
  const double reals = site_columns + state_columns(steps_per_day) - total_columns;
  return reals * (precision == Precision::float32 ? 4 : 8) + sizeof(Totals) +
         3 * sizeof(std::int32_t) + batch_bytes_per_cell;
}

/// Throws InputError for an impossible value.
std::unique_ptr<Runner> make_runner(Backend backend, Precision precision, const Run& run);

}  // namespace skerry::snow::detail
