#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "core/start_up.hpp"
#include "microphysics/runner.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/require.hpp>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

namespace skerry::microphysics {
namespace {

static_assert(sizeof(skerry_wsm5_constants) == sizeof(Constants));

Constants from_c(const skerry_wsm5_constants* given, Constants otherwise = {}) {
  if (given) std::memcpy(static_cast<void*>(&otherwise), given, sizeof *given);
  return otherwise;
}

Backend backend_from_environment() {
  const char* name = std::getenv("SKERRY_BACKEND");
  if (!name || *name == '\0') return built_backends().front();
  try {
    return parse_backend(name);
  } catch (const InputError& error) {
    throw InputError(std::string("SKERRY_BACKEND: ") + error.what());
  }
}

int device_from_environment() {
  const char* text = std::getenv("SKERRY_DEVICE");
  if (!text || *text == '\0') return -1;
  int device = -1;
  const char* end = text + std::strlen(text);
  SKERRY_REQUIRE(std::from_chars(text, end, device).ptr == end && device >= 0,
                 "SKERRY_DEVICE: '" << text << "' is not a GPU's number");
  return device;
}

/// What lasts between calls. Each call in progress borrows a runner, with its buffers.
class Service {
 public:
  /// Never destroyed: the order of static destructors is no time to free GPU memory.
  static Service& get() {
    static auto* const service = new Service;
    return *service;
  }

  void init(const char* backend, int device, const Constants& constants) {
    require_valid(constants);
    const std::lock_guard<std::mutex> lock(mutex_);
    start(backend ? parse_backend(backend) : backend_from_environment(), device);
    at_init_ = constants;
  }

  Backend backend() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!backend_) start(backend_from_environment(), -1);
    return *backend_;
  }

  template <class Real>
  void step(const Tile<Real>& tile, double dt, const skerry_wsm5_constants* constants) {
    const Backend chosen = backend();
    std::unique_lock<std::mutex> lock(mutex_);
    const StepOptions options{dt, 1, from_c(constants, at_init_), at_init_};
    require_valid(tile, options);
    SKERRY_REQUIRE(tile.data[pii] || tile.nx == 0 || tile.ny == 0, "the array pii is missing");
    auto& idle = std::get<Runners<Real>>(idle_);
    if (idle.empty()) idle.push_back(make_for<Runner<Real>>(chosen));
    auto runner = std::move(idle.back());
    idle.pop_back();
    const bool owns_host_threads = runtime_ && std::this_thread::get_id() == starter_ &&
                                   !inside_parallel_region() && !has_dynamic_teams();
    ++calls_in_progress_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      runner->run(tile, options, owns_host_threads);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --calls_in_progress_;
    idle.push_back(std::move(runner));
    if (failure) std::rethrow_exception(failure);
  }

 private:
  template <class Real>
  using Runners = std::vector<std::unique_ptr<Runner<Real>>>;

  void start(Backend backend, int device) {
    if (!runtime_ && inside_parallel_region()) {
      // Kokkos cannot start here, but a CPU's calls from such a region do without it.
      SKERRY_REQUIRE(
          !is_gpu_backend(backend),
          "the GPU must be started outside the parallel region; call wsm5init there first");
    } else if (!runtime_) {
      const RuntimeOptions asked{0, device < 0 ? device_from_environment() : device};
      runtime_.emplace(share_of_host(asked, launcher().rank_on_host, launcher().ranks_on_host));
      starter_ = std::this_thread::get_id();
      before_kokkos_stops([this] { release(); });
      std::atexit([] { get().stop(); });
    }
    if (backend_ != backend) idle_ = {};
    backend_ = backend;
  }

  void release() {
    idle_ = {};
    backend_.reset();
  }

  /// A program that is stopping with an error may be inside a parallel region, or inside a call.
  void stop() {
    const std::unique_lock<std::mutex> lock(mutex_, std::try_to_lock);
    if (!lock || calls_in_progress_ > 0 || inside_parallel_region() ||
        std::this_thread::get_id() != starter_)
      return;
    release();
    runtime_.reset();
  }

  std::mutex mutex_;
  std::optional<Runtime> runtime_;
  std::thread::id starter_;
  std::optional<Backend> backend_;
  Constants at_init_;
  std::tuple<Runners<float>, Runners<double>> idle_;
  int calls_in_progress_ = 0;
};

template <class Real>
Tile<Real> tile_of(const skerry_wsm5_arrays& arrays, const skerry_wsm5_bounds& b) {
  const auto length = [](int first, int last) {
    return std::max<std::int64_t>(std::int64_t{last} - first + 1, 0);
  };
  const std::int64_t row = length(b.ims, b.ime);
  Tile<Real> tile{{},
                  length(b.its, b.ite),
                  length(b.kts, b.kte),
                  length(b.jts, b.jte),
                  {1, row, row * length(b.kms, b.kme)},
                  {1, 0, row}};
  if (tile.nx == 0 || tile.ny == 0) return tile;
  for (const auto& [axis, first, last, low, high] : {std::tuple{'i', b.its, b.ite, b.ims, b.ime},
                                                     {'j', b.jts, b.jte, b.jms, b.jme},
                                                     {'k', b.kts, b.kte, b.kms, b.kme}}) {
    SKERRY_REQUIRE(first >= low && last <= high,
                   "the tile's " << axis << " bounds, " << first << ":" << last
                                 << ", are outside the memory's, " << low << ":" << high);
  }
  void* given[sizeof arrays / sizeof(void*)];
  std::memcpy(given, &arrays, sizeof arrays);
  for (int array = 0, next = 0; array < array_count; ++array) {
    if (!is_wsm6_only(array)) tile.data[array] = static_cast<Real*>(given[next++]);
  }
  for (int array = 0; array < array_count; ++array) {
    const Strides& step = tile.strides(array);
    if (!tile.data[array]) continue;
    tile.data[array] += (b.its - b.ims) + (b.kts - b.kms) * step.k + (b.jts - b.jms) * step.j;
  }
  return tile;
}

thread_local std::string last_error;

template <class Work>
int status_of(const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}

int or_stop(int status) {
  if (status == 0) return 0;
  static std::mutex first_to_stop;  // threads that exit at the same time would crash
  first_to_stop.lock();
  std::fprintf(stderr, "skerry wsm5: %s\n", last_error.c_str());
  std::exit(status);
}

}  // namespace
}  // namespace skerry::microphysics

using namespace skerry::microphysics;

void skerry_wsm5_default_constants(skerry_wsm5_constants* constants) {
  const skerry::wsm5::Constants defaults;
  std::memcpy(constants, &defaults, sizeof defaults);
}

int skerry_wsm5_init(const char* backend, int device, const skerry_wsm5_constants* constants) {
  return status_of([&] { Service::get().init(backend, device, from_c(constants)); });
}

int skerry_wsm5_step(int real_bytes, const skerry_wsm5_arrays* arrays,
                     const skerry_wsm5_bounds* bounds, double dt,
                     const skerry_wsm5_constants* constants) {
  return status_of([&] {
    SKERRY_REQUIRE(arrays && bounds, "the arrays and the bounds must be given");
    SKERRY_REQUIRE(real_bytes == 4 || real_bytes == 8,
                   "a real must have 4 or 8 bytes, got " << real_bytes);
    auto& service = Service::get();
    real_bytes == 4 ? service.step(tile_of<float>(*arrays, *bounds), dt, constants)
                    : service.step(tile_of<double>(*arrays, *bounds), dt, constants);
  });
}

int skerry_wsm5_pin(void* array, size_t bytes) {
  return status_of([&] {
    if (!skerry::is_gpu_backend(Service::get().backend())) return;
    skerry::use_kokkos_gpu_on_this_thread();
    skerry::pin(array, bytes);
  });
}

int skerry_wsm5_unpin(void* array) {
  return status_of([&] {
    if (skerry::is_gpu_backend(Service::get().backend())) skerry::unpin(array);
  });
}

const char* skerry_wsm5_error() { return last_error.c_str(); }

// The entry points of Michalakes & Vachharajani's (2008) CUDA wrapper, in Fortran's three
// manglings. Their callers ignore the result, so an error stops the program.
extern "C" {

int wsm5_gpu_init_(const int* /*myproc*/, const int* /*nproc*/, const int* mydevice) {
  return or_stop(skerry_wsm5_init(nullptr, *mydevice, nullptr));
}

int get_wsm5_gpu_levels_(int* retval) {
  *retval = max_levels;
  return 0;
}

int wsm5_host_(float* th, const float* pii, float* q, float* qc, float* qi, float* qr, float* qs,
               const float* den, const float* p, const float* delz, const float* delt, float* rain,
               float* rainncv, float* sr, float* snow, float* snowncv, const int* /*ids*/,
               const int* /*ide*/, const int* /*jds*/, const int* /*jde*/, const int* /*kds*/,
               const int* /*kde*/, const int* ims, const int* ime, const int* jms, const int* jme,
               const int* kms, const int* kme, const int* ips, const int* ipe, const int* jps,
               const int* jpe, const int* kps, const int* kpe) {
  const skerry_wsm5_arrays arrays{th,      q,       qc,      qi,      qr,      qs, pii,
                                  den,     p,       delz,    rain,    rainncv, sr, snow,
                                  snowncv, nullptr, nullptr, nullptr, nullptr};
  const skerry_wsm5_bounds bounds{*ims, *ime, *jms, *jme, *kms, *kme,
                                  *ips, *ipe, *jps, *jpe, *kps, *kpe};
  return or_stop(skerry_wsm5_step(sizeof(float), &arrays, &bounds, *delt, nullptr));
}

// NOLINTBEGIN(bugprone-reserved-identifier): f2c and g77 append two underscores
decltype(wsm5_gpu_init_) wsm5_gpu_init __attribute__((alias("wsm5_gpu_init_")));
decltype(wsm5_gpu_init_) wsm5_gpu_init__ __attribute__((alias("wsm5_gpu_init_")));
decltype(get_wsm5_gpu_levels_) get_wsm5_gpu_levels __attribute__((alias("get_wsm5_gpu_levels_")));
decltype(get_wsm5_gpu_levels_) get_wsm5_gpu_levels__ __attribute__((alias("get_wsm5_gpu_levels_")));
decltype(wsm5_host_) wsm5_host __attribute__((alias("wsm5_host_")));
decltype(wsm5_host_) wsm5_host__ __attribute__((alias("wsm5_host_")));
// NOLINTEND(bugprone-reserved-identifier)
}
