#pragma once

#include "cli/session.hpp"

#include <skerry/mesh/setup.hpp>

namespace skerry::cli {

/// Of rank 0's table.
void report_hash(const Session& session, const mesh::HashReport& report);

/// On stderr, if --timings.
void report_phases(const Session& session, const std::vector<mesh::PhaseTime>& times);

}  // namespace skerry::cli
