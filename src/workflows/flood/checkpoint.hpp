#pragma once

// The checkpoint of a flood. docs/shallow-water-files.md describes its format.

#include "run/checkpoint.hpp"
#include "workflows/flood/pictures.hpp"
#include "workflows/flood/records.hpp"

namespace skerry::workflows {

inline constexpr io::netcdf::StoredFormat flood_checkpoint_format{"skerry mesh checkpoint", 3};

struct CellField {
  const char *name, *long_name, *units;
  std::vector<double> shallow_water::State::*values;
};

inline constexpr std::array<CellField, 4> cell_fields = {
    {{"h", "depth", "m", &shallow_water::State::h},
     {"qx", "discharge along x", "m2 s-1", &shallow_water::State::qx},
     {"qy", "discharge along y", "m2 s-1", &shallow_water::State::qy},
     {"bed", "height of the bed", "m", &shallow_water::State::bed}}};

/// What a run keeps beside its model.
struct FloodHistory {
  FloodRecords records;
  std::size_t maps = map_fields.size();  ///< of the map_fields, that cover the whole run
  double maps_time = 0;                  ///< [s] up to which the checkpoint's maps went
  bool has_cells_as_gauges = false;      ///< the readings are still over their cells' own beds
};

/// The cells, their water and what made them, as final.nc has them too.
void add_cells(CheckpointWriter& file, const std::string& title, const FloodConfig& config,
               const shallow_water::Case& setup, const Snapshot& water);

/// The water may be from before the model's present, which the maps are of. The history must
/// outlive the file.
void add_checkpoint(CheckpointWriter& file, const FloodConfig& config,
                    const shallow_water::Model& model, const Snapshot& water,
                    const std::shared_ptr<const shallow_water::Maps>& maps,
                    const FloodHistory& history, double stop);

/// Returns this rank's part, of any version, and fills the history. Makes the case's set-up that of
/// the run's first part. Throws InputError unless it is of this case and can go on to `stop`.
shallow_water::Checkpoint read_flood_checkpoint(const std::string& path, const Communicator& ranks,
                                                double stop, FloodConfig& config,
                                                FloodHistory& history);

}  // namespace skerry::workflows
