#pragma once

// Traces from the state at the issue, each with another year's weather or a member of a weather
// ensemble (Day 1985). Trace j takes member j and climate j, each modulo their number.

#include "io/csv_writer.hpp"
#include "io/netcdf/writer.hpp"
#include "run/session.hpp"
#include "workflows/ensemble/river.hpp"

#include <list>

namespace skerry::workflows {

class Forecast {
 public:
  /// By interval of output and trace.
  using Traces = std::vector<std::vector<double>>;

  /// Checks all its weather. `river_case` may be null. Throws InputError.
  Forecast(Session& session, const Scene& scene, const RiverCase* river_case);

  std::vector<std::string> warnings() const;

  /// On rank 0, before the run. Throws InputError if they cannot be written.
  void make_files();

  /// From the state at the issue, which it leaves as it is. Collective.
  void run(Population& snow, River* river);

  // The rest is for rank 0, after run().

  void keep_partial();
  void commit();
  const Traces& discharge() const { return discharge_; }  ///< empty without a river [m^3/s]
  const Traces& swe() const { return swe_; }  ///< over the basin, at the interval's end [mm]
  std::string summary() const;

 private:
  int traces() const { return static_cast<int>(years_.size()); }
  std::vector<Climate> climates();
  Climate climate_of(const std::string& path, const Period& period);
  void write();

  Session& session_;
  const Scene& scene_;
  const RiverCase* river_case_;
  std::int64_t first_, last_;
  std::vector<std::int32_t> years_, members_;
  std::list<SnowCase> decks_;
  std::list<std::vector<Station>> stations_;
  std::optional<Population> population_;
  std::optional<io::CsvWriter> table_;
  std::optional<io::netcdf::Writer> file_;
  Traces discharge_, swe_;
  std::vector<double> volumes_;
};

}  // namespace skerry::workflows
