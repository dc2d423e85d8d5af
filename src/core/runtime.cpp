#include <skerry/core/runtime.hpp>

#include "core/config.hpp"
#include "core/kokkos_compat.hpp"
#include "core/machine.hpp"
#include "core/require.hpp"
#include "core/start_up.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace skerry {
namespace {

// Kokkos aborts when it cannot use the GPU, so look first.
void require_usable_gpu(int device) {
  const GpuSurvey survey = survey_gpus();
  if (!survey.problem.empty()) throw Error(survey.problem);
  if (survey.gpus.empty()) return;
  SKERRY_REQUIRE(device < static_cast<int>(survey.gpus.size()),
                 "there is no GPU " << device << "; the visible ones are numbered 0 to "
                                    << survey.gpus.size() - 1);
  const Gpu& gpu = survey.gpus[std::max(device, 0)];
  if (!gpu.problem.empty()) throw Error(gpu.problem);
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options) {
  static std::mutex mutex;
  static std::weak_ptr<void> current;
  static bool started_once = false;

  const std::lock_guard<std::mutex> lock(mutex);
  share_ = current.lock();
  if (share_ || Kokkos::is_initialized()) return;
  if (started_once || kokkos_was_finalized()) {
    throw Error("Kokkos has been stopped and cannot restart; keep a skerry::Runtime alive");
  }
  SKERRY_REQUIRE(options.threads >= 0, "threads must not be negative, got " << options.threads);
  require_usable_gpu(options.device);
  initialize_kokkos(options);
  started_once = true;
  share_ = std::shared_ptr<void>(&started_once, [](void*) {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
  current = share_;
}

RuntimeOptions share_of_host(RuntimeOptions asked, int rank_on_host, int ranks_on_host) {
  if (ranks_on_host <= 1) return asked;
  if (asked.threads == 0 && !std::getenv("OMP_NUM_THREADS")) {
    const Cpu cpu = survey_cpu();
    asked.threads = std::clamp(cpu.cores / ranks_on_host, 1, cpu.usable_cores);
  }
  const auto gpus = static_cast<int>(survey_gpus().gpus.size());
  if (asked.device < 0 && gpus > 0) asked.device = rank_on_host % gpus;
  return asked;
}

void before_kokkos_stops(std::function<void()> release) {
  Kokkos::push_finalize_hook(std::move(release));
}

const char* version() { return SKERRY_VERSION; }

}  // namespace skerry
