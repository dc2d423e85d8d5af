#pragma once

// The model as code without Kokkos sees it. A run goes in batches of steps. Batch number `turn`
// uses one of two sets of host buffers, so the host can fill and empty the other while a GPU works.

#include "snow/health.hpp"
#include "snow/timeline.hpp"

#include <skerry/core/backend.hpp>
#include <skerry/core/exact_sum.hpp>
#include <skerry/core/precision.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace skerry::snow::detail {

/// What a batch's inputs and outputs may take. A cell itself has 780 bytes at hourly steps in
/// double.
inline constexpr std::int64_t batch_bytes_a_cell = 200;

struct InputShape {
  bool by_cell = false;  ///< else one value serves all
  int steps_per_record = 1;
  int shift = 0;  ///< step k of the run reads record (k + shift) / steps_per_record

  bool operator==(const InputShape& other) const {
    return by_cell == other.by_cell && steps_per_record == other.steps_per_record &&
           shift == other.shift;
  }

  int steps_done(std::int64_t step) const {
    return static_cast<int>((step + shift) % steps_per_record);
  }

  /// That any `steps` steps in a row can read.
  std::int64_t most_records(std::int64_t steps) const {
    return ceil_div(steps - 1, steps_per_record) + 1;
  }
};

using InputShapes = std::array<std::optional<InputShape>, input_count>;

struct Wanted {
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
  Wanted wanted;
  std::int64_t first_step = 0;  ///< above 0 if set_state() will follow
};

class Runner {
 public:
  virtual ~Runner() = default;

  /// The most steps that a batch should have, if no rank has more cells and probes than these.
  virtual int best_batch(std::int64_t cells, std::int64_t probes) const = 0;

  /// Before the first batch.
  virtual void reserve_batches(int steps) = 0;

  /// `record` counts from the one that the batch's first step reads.
  virtual void set_input(int turn, Input input, int record, const double* values) = 0;

  /// Returns at once on a GPU. The batch before must have been finished.
  virtual void start(int turn, int steps) = 0;
  virtual Health finish() = 0;

  // Of a finished batch.
  virtual std::vector<float> field(int turn, int index) const = 0;  ///< [sample][cell]
  virtual std::vector<ExactSum> sums(int turn) const = 0;           ///< [output][sample][zone]
  virtual std::vector<double> rows(int turn) const = 0;             ///< [probe][step][output]

  // One of the state_columns(), between batches.
  virtual std::vector<double> state(int column) const = 0;
  virtual void set_state(int column, const double* values) = 0;
};

/// About the most that a cell takes of the backend's memory.
double bytes_a_cell(int steps_per_day, Precision precision);

/// Defined for each enabled execution space.
template <class Exec, class Real>
std::unique_ptr<Runner> make_runner_on(const Run& run);

/// Throws InputError for an impossible value.
std::unique_ptr<Runner> make_runner(Backend backend, Precision precision, const Run& run);

}  // namespace skerry::snow::detail
