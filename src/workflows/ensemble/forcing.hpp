#pragma once

// The forcing of an ensemble's cells, from a deck or from stations' daily reports.

#include "snow/runner.hpp"
#include "workflows/ensemble/stations.hpp"

namespace skerry::workflows {

/// The steps from `first` up to `last` of a timeline. A forecast moves its start to another year.
struct Period {
  snow::detail::Timeline timeline;
  std::int64_t first, last;
};

struct EnsembleForcing {
  using Set = std::function<void(snow::Input, int, const double*)>;

  snow::detail::InputShapes shapes;
  Warnings warnings;

  /// Calls set(input, record, values) for each record that these steps read. Records count from the
  /// first step's.
  std::function<void(std::int64_t first, int count, const Set& set)> read;

  auto shape(snow::Input input) const { return shapes[static_cast<int>(input)]; }
};

// Each checks the whole period, and throws InputError for what is missing or impossible.

/// `cells` are those of the watershed.
EnsembleForcing grid_forcing(const SnowCase& deck, const io::ueb::Cells& cells,
                             const Period& period);

/// For stations that copy cells.
EnsembleForcing copied_forcing(const SnowCase& deck, const std::vector<Station>& stations,
                               const Period& period);

/// For stations with reports. No gap before the day `unknown_from` is filled from it or later ones.
EnsembleForcing station_forcing(const std::vector<Station>& stations, double wind,
                                const Period& period, int unknown_from);

}  // namespace skerry::workflows
