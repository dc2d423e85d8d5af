#include "baseline.hpp"

#include "core/timers.hpp"
#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skerry::perf {
namespace {

/// Between cards of one model, and between runs on an idle host.
constexpr double least_noise = 0.05;

/// The median distance from the median, as a share of it. One slow sample does not move it.
double scatter(std::vector<double> seconds) {
  const double middle = median(seconds);
  for (double& value : seconds) value = std::fabs(value - middle);
  return median(seconds) / middle;
}

}  // namespace

Baseline::Baseline(const std::string& path, const nlohmann::ordered_json& report) try {
  auto old = nlohmann::ordered_json::parse(io::read_text(io::InputFile(path)));
  if (old.is_object()) old.emplace("scale", 1);
  for (const char* key : {"schema_version", "backend", "threads", "ranks", "quick", "scale"}) {
    if (old.at(key) == report.at(key)) continue;
    throw InputError(fmt::format("{}: \"{}\" is {}, but {} in this run", path, key,
                                 old.at(key).dump(), report.at(key).dump()));
  }
  for (const auto& row : old.at("results")) {
    const std::pair<std::string, std::string> key(row.at("case"), row.at("name"));
    const auto& seconds = seconds_[key] = row.at("samples_s").get<std::vector<double>>();
    if (seconds.empty() || !(median(seconds) > 0))
      throw InputError(fmt::format("{}: {} {} has no times", path, key.first, key.second));
  }
} catch (const nlohmann::json::exception& error) {
  throw InputError(fmt::format("{} is not a report of skerry-perf --json: {}", path, error.what()));
}

std::optional<Change> Baseline::compare(const std::string& benchmark, const std::string& name,
                                        const std::vector<double>& seconds) const {
  const auto old = seconds_.find({benchmark, name});
  if (old == seconds_.end()) return std::nullopt;
  return Change{median(seconds) / median(old->second) - 1,
                std::max(least_noise, 2 * (scatter(seconds) + scatter(old->second)))};
}

}  // namespace skerry::perf
