#pragma once

// The restart file of a snow run. docs/snow-files.md describes its format.

#include "workflows/snow/forcing.hpp"

namespace skerry::workflows {

/// All of a restart but the cells' values.
struct RestartNotes {
  snow::Clock clock;  ///< of the first run
  std::int64_t steps_done = 0;
  Precision precision = Precision::float64;
  bool conserve_mass = true;
  bool day_was_cut = false;  ///< the deck ended within the day, and its range took no later step
};

class SnowRestart : public CheckpointReader {
 public:
  static constexpr io::netcdf::StoredFormat format{"skerry snow restart", 1};

  /// Throws InputError unless the file is a restart with all the case's cells, and its time step.
  SnowRestart(const std::string& path, const SnowCase& snow_case);

  const RestartNotes& notes() const { return notes_; }

  /// The extremes of the day on which it was written; empty if that was at midnight.
  DayExtremes extremes() const;

  void load(snow::detail::Runner& runner) const;

  /// `extremes` is empty at midnight and with daily records.
  static void save(CheckpointWriter& file, const SnowCase& snow_case, const RestartNotes& notes,
                   const snow::detail::Runner& runner, const std::optional<DayExtremes>& extremes);

 private:
  RestartNotes notes_;
  std::vector<std::int64_t> places_;  ///< of the own cells among the file's, rising
};

}  // namespace skerry::workflows
