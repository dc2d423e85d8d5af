#pragma once

// What the C interfaces of WSM5 and WSM6 share: the backend, the runners, and the error's text.

#include "microphysics/runner.hpp"

#include <skerry/wsm6/wsm6.h>
#include <skerry/core/runtime.hpp>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

namespace skerry::microphysics {

enum class SchemeName { wsm5, wsm6 };

/// The arguments of a step, or of the diagnostics alone if there is no `dt`.
struct Call {
  SchemeName scheme;
  int real_bytes;
  const skerry_wsm6_arrays* arrays;
  const skerry_wsm5_bounds* bounds;
  std::optional<double> dt;
  const skerry_wsm5_constants* constants;
  const skerry_wsm5_radii* radii;
};

/// What lasts between calls. Each call in progress borrows a runner, with its buffers.
class Service {
 public:
  /// Never destroyed: the order of static destructors is no time to free GPU memory.
  static Service& get();

  void init(SchemeName scheme, const char* backend, int device,
            const skerry_wsm5_constants* constants, int hail_opt = 0);
  void set_radii(SchemeName scheme, const skerry_wsm5_radii* radii);
  void run(const Call& call);

  /// Starts the default backend if none runs.
  Backend backend();

  /// Lasts until this thread's next call.
  const char* description(SchemeName scheme);

 private:
  template <class Real>
  using Runners = std::vector<std::unique_ptr<Runner<Real>>>;

  template <class Real>
  void run_tile(Tile<Real> tile, const Call& call);
  StepOptions& options_of(SchemeName scheme) { return options_[static_cast<int>(scheme)]; }
  void start(Backend backend, int device);
  void release();
  void stop();

  std::mutex mutex_;
  std::optional<Runtime> runtime_;
  std::thread::id starter_;
  std::optional<Backend> backend_;
  StepOptions options_[2] = {{0}, {0}};  ///< as each scheme was started
  std::tuple<Runners<float>, Runners<double>> idle_;
  int calls_in_progress_ = 0;
};

/// Runs `work`, and returns what a function of the C interface returns.
int status_of(const std::function<void()>& work) noexcept;

}  // namespace skerry::microphysics
