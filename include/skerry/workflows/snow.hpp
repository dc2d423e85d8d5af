#pragma once

#include <skerry/core/precision.hpp>
#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>

namespace skerry::workflows {

/// The arguments of `skerry snow run`.
struct SnowOptions {
  std::string control;     ///< the control file of a UEB deck
  std::string output_dir;  ///< empty for arrays, and no files
  std::string plot;        ///< PNG

  std::optional<Precision> precision;  ///< by default the restart's, else double
  std::string physics;  ///< "conserving" or "ueb"; by default the restart's, else the first

  std::string restart;         ///< a file to continue from
  bool allow_changes = false;  ///< of parameters and sites since that was written
  std::string stop_at;         ///< a time before the deck's end, such as "2010-01-15T12:00"
  bool save_restart = false;   ///< at the deck's end
  double restart_every = 10;   ///< [minutes of the wall clock]
  std::string command;         ///< for the outputs' history
};

/// Runs the Utah Energy Balance model on a deck. The result's attribute `balance_error` is the
/// largest error in a cell's water [m]. Without an output_dir it holds the deck's outputs too:
/// - each grid under its symbol, such as `SWE`, and each output by zone as `zone_SWE`;
/// - each point's table as `point_ROW_COLUMN` (step, column).
///
/// Collective. Throws InputError for a wrong deck, and Error if the run fails or is interrupted.
Result run_snow(Session& session, const SnowOptions& options);

}  // namespace skerry::workflows
