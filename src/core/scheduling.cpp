// How many host threads to start, which launches use them, and how they wait.

#include "core/system.hpp"

#include <skerry/core/parallel.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <future>
#include <mutex>
#include <optional>
#include <thread>

namespace skerry {
namespace {

/// OpenMP's threads spin for milliseconds before they sleep, which on a busy machine takes the core
/// from the partner that they wait for. OMP_WAIT_POLICY is read before main(), but they also stop
/// spinning while they outnumber the cores. So this parks enough of them.
void set_waiting([[maybe_unused]] bool is_passive, [[maybe_unused]] int threads) {
#ifdef _OPENMP
  static std::mutex mutex;
  static auto& parked = *new std::optional<std::promise<void>>;  // no thread wakes during exit()
  const std::lock_guard<std::mutex> lock(mutex);
  if (!is_passive) parked.reset();
  const int team = max(omp_get_num_procs() - threads + 2, 2);
  if (!is_passive || parked || thread_limit() < team) return;
  std::thread([team, released = parked.emplace().get_future().share()] {
#pragma omp parallel num_threads(team)
    released.wait();
  }).detach();
#endif
}

/// What it costs to start the threads and wait for the last, as of late.
class TeamLatency {
 public:
  bool is_repaid_by(double work) const { return work > 2 * max(seconds_, least); }

  void record(double seconds, int threads) {
    seconds_ += (seconds - seconds_) / 4;
    // A wait of a time slice means that a thread had no core. One alone may be chance.
    pressure_ = clamp(pressure_ + (seconds > 1e-3 ? 64 : -1), 0, 512);
    if (pressure_ >= 192 && !is_passive_) set_waiting(is_passive_ = true, threads);
    if (pressure_ == 0 && is_passive_) set_waiting(is_passive_ = false, threads);
  }

  /// Work done alone wears the figure down, so that the threads get another try now and then.
  void forget(double work) {
    if (work > 2 * least) seconds_ = positive_part(seconds_ - work / 32);
  }

  void expect_busy(int threads) {
    pressure_ = 512;
    set_waiting(is_passive_ = true, threads);
  }

 private:
  static constexpr double least = 5e-6;  ///< [s], with the cache misses of shared work

  double seconds_ = least;
  int pressure_ = 0;
  bool is_passive_ = false;
};

thread_local TeamLatency latency;

}  // namespace

int default_threads(int ranks_on_host) {
  const Cpu cpu = survey_cpu();
  const int threads =
      clamp(min(cpu.cores, cpu_quota()) / ranks_on_host, 1, min(cpu.usable_cores, thread_limit()));
  // The count of running tasks is the machine's, so it says nothing of a part, or among our ranks.
  if (threads == 1 || ranks_on_host > 1 || cpu.usable_cores < cpu.cores) return threads;
  const int idle = cpu.cores - other_running_tasks();
  if (idle >= 2 && 3 * idle >= threads) return min(idle, threads);
  latency.expect_busy(threads);  // long launches still gain from a share of every core
  return threads;
}

namespace detail {

HostLaunch::HostLaunch(double& seconds_an_item, std::int64_t count, int threads)
    : seconds_an_item_(seconds_an_item), count_(count), has_choice_(threads > 1 && count > 1) {
  if (!has_choice_) return;
  if (latency.is_repaid_by(seconds_an_item * static_cast<double>(count))) {
    static thread_local std::vector<Busy> busy;
    busy.assign(threads, {});
    busy_ = busy.data();
    blocks_ = threads;
  }
  start_ = Clock::now();
}

HostLaunch::~HostLaunch() {
  if (!has_choice_) return;
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  double work = blocks_ == 1 ? elapsed : 0;
  if (blocks_ == 1) {
    latency.forget(work);
  } else {
    double longest = 0;
    for (int block = 0; block < blocks_; ++block) {
      work += busy_[block].seconds;
      longest = max(longest, busy_[block].seconds);
    }
    latency.record(elapsed - longest, blocks_);
  }
  // A launch on one thread that lost its core looks costly, so a rise counts only in part.
  const double measured = work / static_cast<double>(count_);
  seconds_an_item_ = std::isinf(seconds_an_item_)
                         ? measured
                         : clamp(measured, seconds_an_item_ / 2, seconds_an_item_ * 4 + 1e-9);
}

}  // namespace detail
}  // namespace skerry
