#include "run/backend_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

/// Rough figures for an H200 and its host, in seconds.
struct Cost {
  double on_core;    ///< an item of a step
  double on_gpu;     ///< the same, among many
  double gpu_step;   ///< a step of few items
  double host_step;  ///< what a step takes beside its items
};

Cost cost_of(Work work) {
  switch (work) {
    case Work::snow: return {250e-9, 0.3e-9, 12e-6, 0};
    case Work::soil: return {300e-9, 20e-9, 200e-6, 0};
    case Work::routing: return {30e-9, 0.1e-9, 15e-6, 5e-6};
    case Work::basin_snow: return {400e-9, 1e-9, 20e-6, 0};
    case Work::basin_soil: return {150e-9, 0.5e-9, 6e-6, 0};
    case Work::flood: return {200e-9, 0.6e-9, 60e-6, 40e-6};
    case Work::microphysics: return {57e-9, 0.1e-9, 50e-6, 10e-6};
    case Work::gridding: return {0.4e-9, 0.004e-9, 0, 0};
    default: return {110e-9, 3e-9, 0, 0};
  }
}

}  // namespace

Backend host_backend() {
  const std::vector<Backend> built = built_backends();
  const auto found = std::find_if_not(built.begin(), built.end(), is_gpu_backend);
  return found != built.end() ? *found : built.front();
}

bool repays_gpu(const std::vector<JobSize>& parts) {
  constexpr double cores = 12;  // what 16 hardware threads amount to
  double on_host = 0;
  double on_gpu = 0.45;  // its start and its end
  for (const auto& [work, items, all_steps] : parts) {
    const double steps = std::min(all_steps, 1e18);
    const Cost cost = cost_of(work);
    on_host += steps * (cost.host_step + cost.on_core * std::max(items / cores, 1.0));
    on_gpu += steps * std::max(cost.gpu_step, cost.on_gpu * items);
  }
  return !(on_host <= on_gpu);
}

void choose_backend(Session& session, const std::vector<JobSize>& parts,
                    const std::string& earlier_origin) {
  const Backend gpu = built_backends().front();
  if (!session.has_free_backend() || gpu == host_backend()) return;
  const bool is_large = repays_gpu(parts);
  bool uses_gpu = is_large;
  std::string reason = is_large ? "" : ", which is the faster for a job of this size";
  for (const Backend earlier : all_backends) {
    if (earlier_origin.find(fmt::format("backend {}", to_string(earlier))) == std::string::npos)
      continue;
    uses_gpu = is_gpu_backend(earlier);
    reason = ", as before the restart";
    if (is_large && !uses_gpu)
      reason += fmt::format("; --backend {} would be faster", to_string(gpu));
  }
  session.use_backend(uses_gpu ? gpu : host_backend());
  session.say(fmt::format("Backend   {}{}", to_string(session.chosen_backend()), reason));
}

}  // namespace skerry::workflows
