#pragma once

#include <cstdint>
#include <vector>

namespace skerry::workflows {

/// All of a run of shallow water so far, but for its cells and maps.
struct WaterHistory {
  static constexpr int values_a_record = 6;  ///< time, h, qx, qy, bed and level

  double time = 0;
  std::int64_t steps = 0, updates = 0, retries = 0;
  double first_volume = 0, inflow = 0;  ///< [m^3]
  std::vector<double> frames;           ///< their times
  std::vector<double> records;          ///< [time][gauge][value]; on rank 0

  /// The cells have the surfaces' values at their centres, not means. So it is in a run that a
  /// checkpoint of version 1 began: another bed under its water would raise waves.
  bool samples_centres = false;
};

}  // namespace skerry::workflows
