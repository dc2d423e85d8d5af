#include <skerry/core/runtime.hpp>

#include "core/config.hpp"
#include "core/deferred_gpu.hpp"
#include "core/gpu_memory.hpp"
#include "core/start_up.hpp"
#include "core/system.hpp"

#include <skerry/core/kokkos_compat.hpp>
#include <skerry/core/machine.hpp>
#include <skerry/core/require.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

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

/// Kokkos calls omp_set_num_threads as it starts, but names its own count in every launch. So the
/// host program gets its setting back.
void start_kokkos(RuntimeOptions options) {
#ifdef _OPENMP
  const int hosts_threads = omp_get_max_threads();
  options.threads = has_dynamic_teams() ? 1 : std::min(options.threads, omp_get_thread_limit());
#endif
  initialize_kokkos(options);
#ifdef _OPENMP
  omp_set_num_threads(hosts_threads);
#endif
}

/// By OMP_NUM_THREADS or omp_set_num_threads. Without either, OpenMP takes every usable core.
bool is_thread_count_chosen() {
#ifdef _OPENMP
  if (omp_get_max_threads() != omp_get_num_procs()) return true;
#endif
  return std::getenv("OMP_NUM_THREADS") != nullptr;
}

std::shared_ptr<void> share_kokkos(const RuntimeOptions& options, bool defers_gpu) {
  static std::mutex mutex;
  static std::weak_ptr<void> current;
  static bool started_once = false;

  const std::lock_guard<std::mutex> lock(mutex);
  std::shared_ptr<void> share = current.lock();
  if (share || Kokkos::is_initialized()) return share;
  if (started_once || kokkos_was_finalized()) {
    throw Error("Kokkos has been stopped and cannot restart; keep a skerry::Runtime alive");
  }
  SKERRY_REQUIRE(options.threads >= 0, "threads must not be negative, got " << options.threads);
  defers_gpu ? detail::hold_gpu_back(options.device, require_usable_gpu)
             : require_usable_gpu(options.device);
  start_kokkos(share_of_host(options, 0, 1));
  started_once = true;
  share = std::shared_ptr<void>(&started_once, [](void*) {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
  current = share;
  return share;
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options) : share_(share_kokkos(options, false)) {
  await_gpu();
}

std::shared_ptr<void> share_without_gpu(const RuntimeOptions& options) {
  return share_kokkos(options, true);
}

bool has_dynamic_teams() {
#ifdef _OPENMP
  return omp_get_dynamic() != 0;
#else
  return false;
#endif
}

RuntimeOptions share_of_host(RuntimeOptions asked, int rank_on_host, int ranks_on_host) {
  if (asked.threads == 0 && !is_thread_count_chosen())
    asked.threads = default_threads(ranks_on_host);
  if (ranks_on_host <= 1) return asked;
  const auto gpus = static_cast<int>(survey_gpus().gpus.size());
  if (asked.device < 0 && gpus > 0) asked.device = rank_on_host % gpus;
  return asked;
}

std::mutex& gpu_mutex() {
  static std::mutex mutex;
  return mutex;
}

void before_kokkos_stops(std::function<void()> release) {
  Kokkos::push_finalize_hook(std::move(release));
}

const char* version() { return SKERRY_VERSION; }

}  // namespace skerry
