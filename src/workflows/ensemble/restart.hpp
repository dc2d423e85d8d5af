#pragma once

// The restart file of an ensemble. docs/ensemble-files.md describes its format.

#include "run/session.hpp"
#include "workflows/ensemble/river.hpp"

namespace skerry::workflows {

class EnsembleRestart {
 public:
  /// Throws InputError unless the file is such a restart.
  explicit EnsembleRestart(const std::string& path);

  Continuation continuation() const;

  /// Throws InputError unless it has the scene's stations and members, and at least its cells.
  void require_suits(const Scene& scene) const;

  // Each of these throws InputError.

  /// The noise of the variables that it has goes on, and that of any others joins it.
  void load_waves(const Scene& scene, Population& population) const;

  /// Whether it has the noise that a smoother holds, of every perturbed variable.
  bool has_held_noise(Population& population) const;

  /// With what it has of the held noise.
  void load_snow(const Scene& scene, Population& population) const;

  /// Without one, a river can only start from the stores that its parameters give.
  bool has_river() const { return file_.find("river_soil").has_value(); }
  void load_river(const Scene& scene, River& river) const;

 private:
  std::vector<double> read(const std::string& name, const ensemble::Table& table,
                           std::int64_t first_row, std::int64_t rows, std::int64_t members) const;
  /// Among its cells, of one that the scene simulates.
  std::int64_t row_of(const Scene& scene, std::int64_t cell) const;
  std::vector<double> read_grid(const Scene& scene, const ensemble::Table& table,
                                ensemble::CellRange own) const;
  std::vector<double> read_stations(const Scene& scene, const ensemble::Table& table,
                                    const Population::Group& group) const;

  io::netcdf::Reader file_;
  std::vector<double> cells_;  ///< of its grid, in rising order
};

/// Collective.
void write_restart(const Session& session, const Scene& scene, std::int64_t step,
                   Population& population, River* river);

}  // namespace skerry::workflows
