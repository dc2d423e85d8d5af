#pragma once

#include "run/session.hpp"

#include <skerry/mesh/setup.hpp>

namespace skerry::workflows {

/// Of rank 0's table.
void report_hash(const Session& session, const mesh::HashReport& report);

/// To SessionOptions::on_timing.
void report_phases(const Session& session, const std::vector<mesh::PhaseTime>& times);

}  // namespace skerry::workflows
