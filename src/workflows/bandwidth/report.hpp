#pragma once

#include "run/session.hpp"

#include <skerry/workflows/bandwidth.hpp>

#include <nlohmann/json.hpp>

namespace skerry::workflows {

/// What `skerry stream --json` prints. The text, the CSV table and the Result are made from it.
using StreamReport = nlohmann::ordered_json;

/// Measures, warns and plots. Collective.
StreamReport measure_bandwidth(Session& session, const BandwidthOptions& asked);

std::string as_text(const StreamReport& report);
inline std::string as_json(const StreamReport& report) { return report.dump(2) + "\n"; }
std::string as_csv(const StreamReport& report);

}  // namespace skerry::workflows
