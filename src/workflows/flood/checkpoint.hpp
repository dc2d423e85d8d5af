#pragma once

// docs/shallow-water.md describes the format.

#include "workflows/flood/outputs.hpp"

namespace skerry::workflows {

inline constexpr const char* checkpoint_name = "checkpoint.nc";

/// Returns this rank's share. Throws InputError unless the file is a checkpoint of this case.
mesh::water::Saved read_checkpoint(const std::string& path, const Communicator& ranks,
                                   const WaterConfig& config, WaterHistory& history);

/// Collective.
void write_checkpoint(const Session& session, const WaterConfig& config,
                      const WaterOutputs& outputs, const WaterHistory& history);

}  // namespace skerry::workflows
