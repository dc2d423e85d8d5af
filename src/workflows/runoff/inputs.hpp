#pragma once

// What both `runoff` and `snow ensemble` read about a catchment. All throw InputError.

#include "ensemble/catchment.hpp"
#include "io/hydro/readings.hpp"
#include "io/setting.hpp"
#include "io/ueb/deck.hpp"
#include "run/backend_choice.hpp"

#include <map>

namespace skerry::workflows {

using Warnings = std::vector<std::string>;

/// Sets the soil, its initial stores and any unit hydrograph from rows of name and value, or from
/// one of NOAA's parameter files, of which the `name` FILE:ZONE picks a zone. Returns the area, if
/// the file gives one [km^2].
std::optional<double> read_soil(const std::string& name, ensemble::CatchmentSetup& setup);

struct NetworkFile {
  std::string path;
  std::string convention;           ///< of its D8 codes, if the user states it
  std::string prefix;               ///< of the options in messages: "--" or "runoff."
  std::string dem = {};             ///< a raster of elevations; may be empty
  std::vector<double> outlet = {};  ///< x and y of the gauge, or empty
};

/// The centres of a network's rows and columns, and its cells that are not masked.
struct NetworkCells {
  std::vector<double> y, x;
  io::ueb::Cells active;
};

/// Sets the network, its outlets, and the area above them, from NetCDF, a GeoTIFF or an ESRI ASCII
/// grid. Under a snow model the network must have the `watershed`'s cells, and keeps just its
/// `cells`.
NetworkCells read_network(const NetworkFile& source, const io::ueb::Watershed* watershed,
                          const io::ueb::Cells& cells, ensemble::CatchmentSetup& setup,
                          Warnings& warnings);

/// The same by the keys of a section [runoff]. Nothing if that names no network.
std::optional<NetworkCells> read_network(const io::Setting& section,
                                         const io::ueb::Watershed* watershed,
                                         const io::ueb::Cells& cells,
                                         ensemble::CatchmentSetup& setup, Warnings& warnings);

/// Of a catchment's particles through some of its steps.
JobSize size_of(const ensemble::CatchmentSetup& setup, std::int64_t steps);

/// Whether a step of a lumped basin's particles takes the host less time than a GPU needs to take
/// it up and hand it back.
inline bool steps_on_host(const ensemble::CatchmentSetup& setup) {
  return !setup.network && setup.particles <= 2048;
}

/// Where the catchment takes its steps in a job on the `chosen` backend.
inline Backend backend_for(const ensemble::CatchmentSetup& setup, Backend chosen) {
  return is_gpu_backend(chosen) && steps_on_host(setup) ? host_backend() : chosen;
}

/// Potential evapotranspiration, from a series or from a daily rate for each month.
class Demand {
 public:
  Demand(const std::string& path, io::UtcOffset clock);

  /// [mm]. Throws InputError if a series does not cover those hours.
  double over(Time from, double hours) const;

 private:
  std::string path_;
  std::optional<io::hydro::StepTotals> series_;
  std::array<double, 12> by_month_ = {};
};

/// A run's even intervals of output.
struct Intervals {
  io::UtcOffset clock;
  Time start;
  double hours;
  std::int64_t count;
};

/// Observed discharge [m^3/s], as means over one interval or, if the record is coarser, several.
class Gauge {
 public:
  struct Mean {
    std::int64_t first;  ///< interval
    double value;
  };

  Gauge() = default;

  /// Throws InputError. Warns of values that cannot be used.
  Gauge(const std::string& path, const Intervals& intervals, double area_km2, Warnings& warnings);

  /// The mean that spans this interval; NaN if there is none.
  double operator[](std::int64_t interval) const;

  std::optional<Mean> ending_with(std::int64_t interval) const;

  /// The most intervals that a mean can span.
  std::int64_t longest() const { return longest_; }

 private:
  std::map<std::int64_t, Mean> by_last_;
  std::int64_t longest_ = 1;
};

/// Averages the particles' discharge over the spans of a gauge's means.
class GaugePairing {
 public:
  struct Pair {
    Gauge::Mean observed;
    std::vector<double> simulated;  ///< by particle
  };

  GaugePairing(const Gauge& gauge, int particles);

  /// Takes each interval in turn. Returns a pair if one of the gauge's means ends with it, and all
  /// of that mean's intervals were taken.
  std::optional<Pair> add(std::int64_t interval, const std::vector<double>& discharge);

  /// For a restart within a mean's span.
  ensemble::Table state();

 private:
  const Gauge& gauge_;
  int particles_;
  std::vector<double> recent_;  ///< [interval modulo the longest span][particle]; -1 if not taken
};

/// Throws Error unless the soils and the channels of all particles fit in the backend's memory.
void require_memory(Backend backend, const ensemble::CatchmentSetup& setup);

}  // namespace skerry::workflows
