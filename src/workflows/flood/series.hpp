#pragma once

// A flood's clock, and the tables of times that its case names. All here throws InputError.

#include "io/setting.hpp"

#include <skerry/shallow_water/case.hpp>

namespace skerry::workflows {

enum class Measure {
  level,           ///< [m]
  level_or_depth,  ///< [m]
  discharge,       ///< [m^3/s]
  rain             ///< [mm/h]
};

/// What was measured at a gauge or a section, without the gaps.
struct Measurements {
  shallow_water::Series series;
  bool is_depth = false;
};

/// Times are seconds from the run's start. That is `[time] start`, or else the first date of the
/// inputs, on which they must agree.
class TimeTables {
 public:
  /// From the section `[time]`. Adds the files that it reads to `inputs`, which must outlive it.
  TimeTables(const io::Setting& time, std::vector<std::string>& inputs);

  double end() const { return end_; }
  std::optional<io::Stamp> start() const;

  // A table's setting is its name, or {file, column, gauge, scale}.

  /// From a number too. It has no gap within the run.
  shallow_water::Series forcing(const io::Setting& setting, Measure measure);
  Measurements measurements(const io::Setting& setting, Measure measure) {
    return read(setting, measure, false);
  }

  /// Of the first time of the input at `place`, which is given in seconds since 1970, UTC.
  double seconds_at(double utc_seconds, const std::string& place);

 private:
  struct Table;

  Measurements read(const io::Setting& setting, Measure measure, bool is_forcing);
  void read_rows(const io::Setting& setting, Measure measure, Table& found);
  void read_usgs(const io::Setting& setting, Table& table);
  void settle_times(Table& table, bool is_forcing);
  shallow_water::Series usable_rows(const Table& table, Measure measure, double scale,
                                    bool is_forcing) const;
  double since_start(Time first, const std::string& place);

  std::vector<std::string>& inputs_;
  io::UtcOffset clock_;
  std::optional<Time> start_;
  std::string start_source_;  ///< the input that gave the start, if `[time]` did not
  double end_ = 0;
};

}  // namespace skerry::workflows
