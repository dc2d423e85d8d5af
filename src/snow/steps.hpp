#pragma once

// All that the kernel needs to take some steps. An item is one member of one cell, and has the
// index cell * members + member.

#include "core/calendar.hpp"
#include "snow/health.hpp"
#include "snow/perturbation.hpp"
#include "snow/place.hpp"
#include "snow/recorder.hpp"
#include "snow/state.hpp"
#include "snow/timeline.hpp"

#include <skerry/core/columns.hpp>
#include <skerry/core/require.hpp>

namespace skerry::snow::detail {

/// Step k of a launch reads record (k + steps_done) / steps_per_record. A stride of 0 shares
/// values.
template <class Real>
struct Field {
  const Real* data = nullptr;
  std::int64_t record_stride = 0;
  int cell_stride = 0;
  int member_stride = 0;
  int steps_per_record = 1;
  int steps_done = 0;
};

/// The columns of a cell's constants: its Place, its Exposure, and a range coefficient by month.
inline constexpr int exposure_column = Columns<float>::columns_in<Place<float>>;
inline constexpr int month_column = exposure_column + Columns<float>::columns_in<Exposure<float>>;
inline constexpr int site_columns = month_column + 12;

template <class Real>
struct Steps {
  Coefficients<Real> coefficients;
  Timeline timeline;
  std::int64_t first;  ///< counted from the start of the run
  int count;

  std::int64_t items;
  int members;
  const std::int32_t* order;  ///< the cells, forest first, so that a warp holds one kind
  Columns<Real> sites;        ///< by cell
  Columns<Real> packs;        ///< by item, followed by the day's temperatures
  Columns<double> totals;
  Health* health;

  Field<Real> inputs[input_count] = {};
  Perturbations<Real> perturbations = {};

  Real* samples = nullptr;  ///< [slot][sample][item], of the steps that are multiples of the stride
  std::int64_t sample_stride = 1;
  std::int64_t slot_stride = 0;
  Slots slots = {};

  Real* rows = nullptr;                 ///< [probe][step][output]
  const std::int32_t* probe = nullptr;  ///< by item; -1 for most

  /// `to` has room for `capacity` samples. Throws InputError if an output comes twice.
  void sample(const std::vector<Output>& outputs, std::int64_t stride, Real* to,
              std::int64_t capacity) {
    samples = outputs.empty() ? nullptr : to;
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

/// Does not fence. Defined for each enabled execution space.
template <class Exec, class Real>
void launch(const Exec& exec, const Steps<Real>& steps);

}  // namespace skerry::snow::detail
