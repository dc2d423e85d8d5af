#pragma once

// All that a cell carries from step to step. It is stored as columns: those of Pack and a day of
// temperatures in the model's precision, and those of Totals in double.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace skerry::snow::detail {

template <class Real>
struct Pack {
  Real energy;  ///< of snow and soil, 0 for ice at 0 C [kJ/m^2]
  Real swe;     ///< on the ground, without a glacier's ice [m]
  Real surface_age;
  Real canopy_swe;        ///< [m]
  Real front;             ///< the depth to which wet snow has refrozen [m]
  Real remembered_front;  ///< [m]
};

struct Totals {
  double surface_temperatures, bulk_temperatures;  ///< the sums of the last day's [C]
  // Since the start [m].
  double precipitation, sublimation, canopy_sublimation, outflow;
  double glacier_outflow, glacier_sublimation;
  double initial_water;
};

struct StateColumn {
  const char* name;
  const char* units;
  std::optional<int> slot = {};  ///< its place in a day of temperatures
};

inline constexpr std::array<StateColumn, 6> pack_names = {{{"energy", "kJ m-2"},
                                                           {"swe", "m"},
                                                           {"surface_age", "1"},
                                                           {"canopy_swe", "m"},
                                                           {"front", "m"},
                                                           {"remembered_front", "m"}}};

inline constexpr std::array<StateColumn, 9> total_names = {{{"surface_temperature_sum", "degC"},
                                                            {"bulk_temperature_sum", "degC"},
                                                            {"precipitation", "m"},
                                                            {"sublimation", "m"},
                                                            {"canopy_sublimation", "m"},
                                                            {"outflow", "m"},
                                                            {"glacier_outflow", "m"},
                                                            {"glacier_sublimation", "m"},
                                                            {"initial_water", "m"}}};

inline constexpr int swe_column = 1;
inline constexpr int outflow_total = offsetof(Totals, outflow) / sizeof(double);
inline constexpr int initial_water_total = offsetof(Totals, initial_water) / sizeof(double);
inline constexpr int pack_columns = pack_names.size();
inline constexpr int total_columns = total_names.size();
static_assert(sizeof(Pack<float>) == pack_columns * sizeof(float));
static_assert(sizeof(Totals) == total_columns * sizeof(double));

/// Counts the columns as Pack, the surface's temperatures, the bulk's, and Totals. The temperature
/// after s steps is in place s % steps_per_day of its group.
constexpr int state_columns(int steps_per_day) {
  return pack_columns + 2 * steps_per_day + total_columns;
}

constexpr StateColumn state_column(int column, int steps_per_day) {
  const int slot = column - pack_columns;
  if (slot < 0) return pack_names[column];
  if (slot < steps_per_day) return {"surface_temperatures", "degC", slot};
  if (slot < 2 * steps_per_day) return {"bulk_temperatures", "degC", slot - steps_per_day};
  return total_names[slot - 2 * steps_per_day];
}

/// The numerical faults and errors of all cells since the start of the run.
struct Health {
  using Word = std::uint64_t;
  static constexpr Word none = ~Word{0};
  static constexpr int item_bits = 34;

  Word first_fault = none;   ///< (step << item_bits) + item of the first state that is not finite
  Word largest_error = 0;    ///< the bits of a positive double, which order as integers do
  Word failed_searches = 0;  ///< for a temperature, in UEB's own physics

  bool has_fault() const { return first_fault != none; }
  std::int64_t faulty_step() const { return static_cast<std::int64_t>(first_fault >> item_bits); }
  std::int64_t faulty_item() const {
    return static_cast<std::int64_t>(first_fault % (Word{1} << item_bits));
  }

  /// The largest error in any water balance, at any step [m].
  double balance_error() const {
    double error = 0;
    std::memcpy(&error, &largest_error, sizeof error);
    return error;
  }
};

}  // namespace skerry::snow::detail
