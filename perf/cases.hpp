#pragma once

#include <skerry/core/backend.hpp>
#include <skerry/core/ranks.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skerry::perf {

struct Settings {
  Backend backend = Backend::serial;
  Ranks ranks;         ///< which `halo`, `dam-break` and `flood` share
  bool quick = false;  ///< small inputs, to try the benchmarks rather than to measure
  int scale = 1;       ///< of the number of elements, samples or cells

  /// The side of a square with `scale` times the cells.
  int scaled_side(int side) const { return static_cast<int>(std::lround(side * std::sqrt(scale))); }

  /// Scaled inputs take long enough for one run to be a measure.
  std::size_t runs(std::size_t usual) const { return quick || scale > 1 ? 1 : usual; }
};

struct Memory {
  std::int64_t bytes = 0;         ///< the most held in the Views that the case counts
  std::int64_t budget_bytes = 0;  ///< 0 for none
};

/// One timed and checked piece of work.
struct Measurement {
  std::string name;
  std::vector<double> seconds;
  double least_bytes = 0;                    ///< that any method must read and write
  std::optional<double> first_seconds = {};  ///< with planning and allocation
  std::optional<Memory> memory = {};
  std::optional<double> cell_steps = {};
  std::optional<double> added_share = {};  ///< of the time of the steps that it serves
  std::optional<double> ghosts = {};       ///< of a rank, on average
};

// A case throws skerry::Error if its answer is wrong.

std::vector<Measurement> stream_case(const Settings& settings);
std::vector<Measurement> map_case(const Settings& settings);
std::vector<Measurement> cube_case(const Settings& settings);
std::vector<Measurement> conus_case(const Settings& settings);
std::vector<Measurement> basin_case(const Settings& settings);
std::vector<Measurement> ensemble_case(const Settings& settings);
std::vector<Measurement> river_case(const Settings& settings);
std::vector<Measurement> rings_case(const Settings& settings);
std::vector<Measurement> halo_case(const Settings& settings);
std::vector<Measurement> dam_break_case(const Settings& settings);
std::vector<Measurement> flood_case(const Settings& settings);

}  // namespace skerry::perf
