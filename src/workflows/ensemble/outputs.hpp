#pragma once

// The files that grow as an ensemble runs. Each is made before the first step, on rank 0.

#include "workflows/ensemble/layouts.hpp"
#include "workflows/ensemble/scoreboard.hpp"

namespace skerry::workflows {

/// snow.nc.
class GridOutput {
 public:
  GridOutput(const Session& session, const Scene& scene);

  /// Of all simulated cells. `members` is empty unless they are wanted.
  void write(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
             const std::vector<double>& members);
  io::netcdf::Writer& file() { return *file_; }

 private:
  const Scene& scene_;
  std::optional<io::netcdf::Writer> file_;
  std::int64_t records_ = 0;
};

/// stations.nc and stations.csv.
class StationOutput {
 public:
  StationOutput(const Session& session, const Scene& scene);

  /// `observed` is SWE by station, or NaN [mm].
  void write(std::int64_t step, const Estimates& estimates, const std::vector<double>& observed);
  io::netcdf::Writer& file() { return *file_; }
  io::CsvWriter& table() { return table_; }

 private:
  const Scene& scene_;
  io::CsvWriter table_;
  std::optional<io::netcdf::Writer> file_;
  std::int64_t records_ = 0;
};

}  // namespace skerry::workflows
