#pragma once

// The restart file of an ensemble. docs/ensemble-files.md describes its format.

#include "workflows/ensemble/noise.hpp"
#include "workflows/ensemble/streamflow.hpp"

namespace skerry::workflows {

inline constexpr io::netcdf::StoredFormat ensemble_restart_format{"skerry snow ensemble restart",
                                                                  2};

/// Throws InputError unless the file has the case's stations and members, and at least its cells.
void require_match(const CheckpointReader& restart, const EnsembleCase& inputs);

/// Without these stores, the soil can only start from those that its parameters give.
inline bool has_runoff(const CheckpointReader& restart) {
  return restart.file().find("river_soil").has_value();
}

/// Loads all states from a file that matches. `runoff` may be null. Returns whether a smoother has
/// drawn noise that the file lacks. Collective. Throws InputError.
bool load_ensemble(const Session& session, const CheckpointReader& restart,
                   const EnsembleCase& inputs, Ensemble& snow, EnsembleNoise& noise,
                   RunoffEnsemble* runoff);

/// The parameters of the snow, the sites, the soil, the noise and the analyses. `with_design` adds
/// the choices that may change where a run continues into other outputs, such as the method.
RunParameters ensemble_parameters(const EnsembleCase& inputs, bool with_design);

/// Adds the clock and all states. `runoff` is null without one, and on ranks other than 0.
void save_ensemble(CheckpointWriter& checkpoint, const EnsembleCase& inputs, std::int64_t step,
                   Ensemble& snow, const std::vector<ensemble::Table>& waves,
                   RunoffEnsemble* runoff);

}  // namespace skerry::workflows
