#pragma once

// The restart file of a snow run. docs/snow-files.md describes its format.

#include "io/ueb/growing_file.hpp"
#include "workflows/snow/forcing.hpp"

#include <map>

namespace skerry::workflows {

/// By the name that the deck gives them.
using WrittenOutputs = std::map<std::string, io::ueb::Written>;

/// All of a restart but the cells' values.
struct RestartNotes {
  snow::Clock clock;  ///< of the first run
  std::int64_t steps_done = 0;
  Precision precision = Precision::float64;
  bool conserve_mass = true;
  bool day_was_cut = false;  ///< the deck ended within the day, and its range took no later step
  WrittenOutputs outputs;
};

class Restart {
 public:
  /// Throws InputError unless the file is a restart with all the case's cells, and its time step.
  Restart(const std::string& path, const SnowCase& snow_case);

  const RestartNotes& notes() const { return notes_; }

  /// Of the day on which it was written; empty if that was at midnight.
  DayExtremes extremes() const;

  void load(snow::detail::Runner& runner) const;

 private:
  std::vector<double> own_values(const std::string& name, std::optional<int> slot = {}) const;

  io::netcdf::Reader file_;
  const SnowCase& case_;
  std::vector<std::int64_t> places_;  ///< of the own cells among the file's, rising
  RestartNotes notes_;
};

/// Collective. `extremes` is empty at midnight and with daily records.
void write_restart(const std::string& path, const Communicator& ranks, const SnowCase& snow_case,
                   const RestartNotes& notes, const snow::detail::Runner& runner,
                   const std::optional<DayExtremes>& extremes, const std::string& origin);

}  // namespace skerry::workflows
