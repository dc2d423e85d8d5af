#pragma once

// How maps of snow enter an analysis.
//
// On a small grid each pixel is an observation like a station's. On a larger one, that would cost
// the square of the cells, and the many other pixels would outweigh a cell's own, which shows the
// pattern that the noise lacks. So there an observed cell follows its own pixels alone, and the
// other cells and the stations follow an even sample of them.

#include "workflows/ensemble/ensemble.hpp"

namespace skerry::workflows {

struct CellObservation {
  std::int64_t cell;  ///< among the simulated ones
  SnowObservation observed;
  std::vector<double> predicted;  ///< by member
};

/// What the maps of one boundary show, beside the members as they are.
class MapComparison {
 public:
  /// The most cells of a sample, and of a small grid.
  static constexpr std::int64_t sample_size = 64;

  /// Collective, if the boundary has a map.
  MapComparison(const EnsembleCase& inputs, const Ensemble& snow, std::int64_t step);

  bool is_empty() const { return maps_.empty(); }

  /// Reads the members anew. Collective.
  void refresh();

  /// The same on every rank: a pixel from each of some blocks of cells, whose series is the
  /// block's.
  const std::vector<CellObservation>& sample() const { return sample_; }

  /// Visits each pixel of this rank's cells that is to be assimilated, with the SWE that one unit
  /// of its variable stands for in each member [mm].
  using Visit = std::function<void(CellObservation&, const std::vector<double>& swe_per_unit)>;
  void for_each_pixel(const Visit& visit) const;

 private:
  struct Map {
    const MapRecord* record;
    std::vector<double> values;  ///< by simulated cell
  };

  SnowObservation observation(const Map& map, std::int64_t cell) const;
  MemberSnow members(std::int64_t cell) const;  ///< which is one of this rank's

  const EnsembleCase& case_;
  const Ensemble& snow_;
  std::vector<Map> maps_;
  MemberSnow own_;  ///< [cell][member]
  std::vector<CellObservation> sample_;
};

/// The observations that one cell has to itself, with the series of each.
struct OwnObservations {
  std::vector<assim::Observation> observations;
  std::vector<int> series;
};

/// The analysis of a rank's cells: `shared`, but those that have observations of their `own` take
/// just these. `own` is by the rank's cell, or empty.
ensemble::Analysis with_own_observations(const EnsembleCase& inputs, CellRange cells,
                                         ensemble::Analysis shared,
                                         std::vector<OwnObservations> own);

}  // namespace skerry::workflows
