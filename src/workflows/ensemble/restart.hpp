#pragma once

// The restart file of an ensemble. docs/ensemble-files.md describes its format.

#include "run/checkpoint.hpp"
#include "workflows/ensemble/streamflow.hpp"

namespace skerry::workflows {

inline constexpr io::netcdf::StoredFormat ensemble_restart_format{"skerry snow ensemble restart",
                                                                  1};

/// Everything here throws InputError.
class EnsembleRestart : public CheckpointReader {
 public:
  explicit EnsembleRestart(const std::string& path)
      : CheckpointReader(path, ensemble_restart_format) {}

  RestartHeader header() const;

  /// The file must have the case's stations and members, and at least its cells. The loads need
  /// this call first.
  void match(const EnsembleCase& inputs);

  /// The noise of the stored variables goes on, and that of any others joins it.
  void load_waves(Ensemble& snow) const;

  /// Whether the file has the noise that a smoother holds, of every perturbed variable.
  bool has_held_noise(Ensemble& snow) const;

  /// With what the file has of the held noise.
  void load_snow(Ensemble& snow) const;

  /// Without these stores, the soil can only start from those that its parameters give.
  bool has_runoff() const { return file().find("river_soil").has_value(); }
  void load_runoff(RunoffEnsemble& runoff) const;

 private:
  const EnsembleCase* case_ = nullptr;
  std::int64_t stored_cells_ = 0;
  std::vector<std::int64_t> cell_rows_;  ///< in the file, by simulated cell
};

/// The parameters of the snow, the sites, the soil, the noise and the analyses. `with_design` adds
/// the choices that may change where a run continues into other outputs, such as the method.
RunParameters ensemble_parameters(const EnsembleCase& inputs, const CatchmentCase* catchment,
                                  bool with_design);

/// Adds the clock and all states. `runoff` is null without one, and on ranks other than 0.
void save_ensemble(CheckpointWriter& checkpoint, const EnsembleCase& inputs, std::int64_t step,
                   Ensemble& snow, RunoffEnsemble* runoff);

}  // namespace skerry::workflows
