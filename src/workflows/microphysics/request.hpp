#pragma once

#include "run/session.hpp"

#include <skerry/core/precision.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace skerry::workflows {

struct Wsm5Request {
  std::string input;
  std::optional<std::int64_t> time_index;  ///< if empty, the reader chooses
  bool as_is = false;
  std::optional<double> dt;  ///< [s]; if empty, the file's
  std::int64_t steps = 1;
  Precision precision = Precision::float32;
  bool without_reflectivity = false;
  bool without_radii = false;
  std::string output;
  std::string plot;
  std::string command;  ///< for the output's history
};

/// Reads, steps and writes. Collective.
void run_wsm5(Session& session, const Wsm5Request& request);

/// Writes a small map of synthetic weather in the plain layout.
void write_demo_weather(const std::string& path);

}  // namespace skerry::workflows
