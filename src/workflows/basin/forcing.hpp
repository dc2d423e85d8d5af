#pragma once

// The units' weather, from all files together. A day's values never depend on a later day's, so
// that a forecast can take any day as its issue.

#include "workflows/basin/records.hpp"

namespace skerry::workflows::basins {

struct Forcing {
  /// By unit, the height that the values are valid at [m].
  struct Heights {
    std::vector<double> precipitation, temperature;
  };

  struct Gap {
    Period period;
    const char* element;
  };

  /// Says what it took for what, and warns of the gaps that it fills. A forecast's weather is
  /// brought to the heights of the basin's own, `base`. Throws InputError.
  Forcing(const Session& session, const Config& config, const std::vector<std::string>& files,
          const RecordContext& context, const Forcing* base = nullptr);

  bool is_whole(Period days) const;

  /// Throws InputError, which names the dates that are missing and ends with `remedy`.
  void require(Period days, const std::string& remedy) const;

  /// The longest stretch without a gap that holds a day that has weather.
  Period stretch_around(int day) const;

  std::string describe(const Gap& gap) const;

  std::string name;  ///< of the files, for messages
  Period period = {};
  std::vector<basin::Weather> values;  ///< [day][unit]
  std::vector<Gap> gaps;               ///< too long to fill
  Heights heights;
  bool keeps_total = true;
};

}  // namespace skerry::workflows::basins
