#pragma once

// What both `runoff` and `snow ensemble` read about a catchment. All throw InputError.

#include "ensemble/catchment.hpp"
#include "io/hydro/step_totals.hpp"
#include "io/ueb/watershed.hpp"

#include <map>

namespace skerry::cli {

using Warnings = std::vector<std::string>;

/// Sets the soil, its initial stores and any unit hydrograph from rows of name and value.
void read_soil(const std::string& path, ensemble::CatchmentSetup& setup);

/// Sets the network, its gauge, and the area above that. Under a snow model the network must be on
/// the `watershed`'s grid, and has just its `cells`.
void read_network(const std::string& path, const io::ueb::Watershed* watershed,
                  const io::ueb::Cells& cells, ensemble::CatchmentSetup& setup, Warnings& warnings);

/// Observed discharge [m^3/s], as means over even intervals.
class Gauge {
 public:
  Gauge() = default;

  /// Keeps the first `intervals`. Warns of values that cannot be used.
  Gauge(const std::string& path, io::UtcOffset clock, Time start, double interval_hours,
        std::int64_t intervals, Warnings& warnings);

  /// NaN if there is no reading.
  double operator[](std::int64_t interval) const;

 private:
  struct Sum {
    double total = 0;
    int count = 0;
  };

  std::map<std::int64_t, Sum> sums_;
};

/// Potential evapotranspiration, from a series or from a daily rate for each month.
class Demand {
 public:
  Demand() = default;  ///< none
  Demand(const std::string& path, io::UtcOffset clock);

  /// [mm]. Throws InputError if a series does not cover those hours.
  double over(Time from, double hours) const;

 private:
  std::string path_;
  std::optional<io::hydro::StepTotals> series_;
  std::array<double, 12> by_month_ = {};
};

/// Throws Error unless the soils and the channels of all particles fit in the backend's memory.
void require_memory(Backend backend, const ensemble::CatchmentSetup& setup);

}  // namespace skerry::cli
