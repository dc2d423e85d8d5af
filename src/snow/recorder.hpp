#pragma once

#include <skerry/core/launch.hpp>
#include <skerry/snow/setup.hpp>

namespace skerry::snow::detail {

/// The place of each output among the sampled ones, or -1.
struct Slots {
  int of[output_count];
};

/// Where one step of one cell leaves its outputs. They are stored where they arise, so that none
/// holds a register, and a later value replaces an earlier one.
template <class Real>
struct Recorder {
  const Slots& slots;
  Real* row = nullptr;     ///< takes every output
  Real* sample = nullptr;  ///< takes those with a slot, `stride` apart
  std::int64_t stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool is_on() const { return row != nullptr || sample != nullptr; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Output output, Real value) const {
    const int index = static_cast<int>(output);
    if (row != nullptr) row[index] = value;
    if (sample != nullptr && slots.of[index] >= 0) sample[slots.of[index] * stride] = value;
  }
};

}  // namespace skerry::snow::detail
