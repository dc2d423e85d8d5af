#pragma once

// All that the kernel needs to take some steps. An item is one member of one cell, and has the
// index cell * members + member.

#include "snow/timeline.hpp"
#include "snow/weather.hpp"

#include <skerry/core/columns.hpp>
#include <skerry/core/require.hpp>

namespace skerry::snow::detail {

/// Step k of a launch reads record (k + steps_done) / steps_per_record. A stride of 0 shares
/// values.
template <class Real>
struct InputField {
  Span<const Real> values = {};
  std::int64_t record_stride = 0;
  int cell_stride = 0;
  int member_stride = 0;
  int steps_per_record = 1;
  int steps_done = 0;
};

template <class Real>
struct StepParameters {
  Coefficients<Real> coefficients;
  Timeline timeline;
  std::int64_t first = 0;  ///< counted from the start of the run
  int count = 0;

  std::int64_t items = 0;
  int members = 1;
  Span<const std::int32_t> order;  ///< the cells, forest first, so that a warp holds one kind
  Columns<Real> sites;             ///< by cell
  Columns<Real> packs;             ///< by item, followed by the day's temperatures
  Columns<double> totals;
  Span<Health> health;  ///< one element

  InputField<Real> inputs[input_count] = {};
  Perturbations<Real> perturbations = {};

  Span<Real> samples;  ///< [slot][sample][item], of the steps that are multiples of the stride
  std::int64_t sample_stride = 1;
  std::int64_t slot_stride = 0;
  Slots slots = {};

  Span<Real> rows;                 ///< [probe][step][output]
  Span<const std::int32_t> probe;  ///< by item; -1 for most

  /// Samples these outputs into `to`, which has room for `capacity` samples of each. Throws
  /// InputError if an output comes twice.
  void sample(const std::vector<Output>& outputs, std::int64_t stride, const Span<Real>& to,
              std::int64_t capacity) {
    samples = outputs.empty() ? Span<Real>() : to;
    sample_stride = stride;
    slot_stride = capacity * items;
    int slot_count = 0;
    for (int& slot : slots.of) slot = -1;
    for (const Output output : outputs) {
      const int index = static_cast<int>(output);
      SKERRY_REQUIRE(index >= 0 && index < output_count && slots.of[index] < 0,
                     "output " << index << " is unknown or listed twice");
      slots.of[index] = slot_count++;
    }
  }
};

/// Takes the steps. Does not fence. Defined for each enabled execution space.
template <class Exec, class Real>
void launch(const Exec& exec, const StepParameters<Real>& steps);

}  // namespace skerry::snow::detail
