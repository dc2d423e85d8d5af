#pragma once

// The forcing as the host describes it: its records, and what an ensemble perturbs.

#include <skerry/core/arithmetic.hpp>
#include <skerry/snow/setup.hpp>

#include <optional>

namespace skerry::snow::detail {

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

  /// The most records that `steps` consecutive steps can read.
  std::int64_t max_records(std::int64_t steps) const {
    return ceil_div(steps - 1, steps_per_record) + 1;
  }
};

using InputShapes = std::array<std::optional<InputShape>, input_count>;

/// The weather that an ensemble perturbs. Each is also the number of its random stream.
enum class Perturbed { temperature, precipitation, shortwave, longwave, wind, humidity };
inline constexpr int perturbed_count = 6;

inline constexpr std::array<const char*, perturbed_count> perturbed_names = {
    "temperature", "precipitation", "shortwave", "longwave", "wind", "humidity"};

/// Standard deviations: of the temperature [K], of longwave [W/m^2], and relative for the rest.
using Spreads = std::array<double, perturbed_count>;

/// The saturation vapour pressure over water [Pa] at a temperature [C] by Tetens' formula, with
/// which UEB items_per_thread vapour pressure into humidity.
template <class Real>
SKERRY_ANYWHERE Real tetens_saturation(Real t) {
  return 611 * std::exp(Real(17.27) * t / (t + Real(237.3)));
}

}  // namespace skerry::snow::detail
