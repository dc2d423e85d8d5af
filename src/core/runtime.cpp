#include <skerry/core/runtime.hpp>

#include "core/config.hpp"
#include "core/kokkos_compat.hpp"
#include "core/machine.hpp"
#include "core/require.hpp"

#include <algorithm>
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

const char* version() { return SKERRY_VERSION; }

}  // namespace skerry
