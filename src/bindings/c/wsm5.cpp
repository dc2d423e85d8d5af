#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "core/start_up.hpp"
#include "wsm5/runner.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/require.hpp>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

namespace skerry::wsm5::detail {
namespace {

static_assert(sizeof(skerry_wsm5_constants) == sizeof(Constants));
static_assert(sizeof(skerry_wsm5_arrays) == array_count * sizeof(void*));

Constants from_c(const skerry_wsm5_constants& c) {
  return {c.cpd,  c.cpv, c.cliq, c.cice, c.rv,   c.ep2,  c.t0c, c.psat,
          c.xlv0, c.xls, c.xlf0, c.den0, c.denr, c.dens, c.qmin};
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
    const Request request{dt, 1, constants ? from_c(*constants) : at_init_, at_init_};
    require_valid(request);
    require_valid(tile);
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
      runner->run(tile, request, owns_host_threads);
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
          backend != Backend::cuda,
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
  std::memcpy(tile.data, &arrays, sizeof arrays);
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

}  // namespace
}  // namespace skerry::wsm5::detail

namespace detail = skerry::wsm5::detail;

void skerry_wsm5_default_constants(skerry_wsm5_constants* constants) {
  const skerry::wsm5::Constants defaults;
  std::memcpy(constants, &defaults, sizeof defaults);
}

int skerry_wsm5_init(const char* backend, int device, const skerry_wsm5_constants* constants) {
  return detail::status_of([&] {
    detail::Service::get().init(backend, device,
                                constants ? detail::from_c(*constants) : skerry::wsm5::Constants());
  });
}

int skerry_wsm5_step(int real_bytes, const skerry_wsm5_arrays* arrays,
                     const skerry_wsm5_bounds* bounds, double dt,
                     const skerry_wsm5_constants* constants) {
  return detail::status_of([&] {
    SKERRY_REQUIRE(arrays && bounds, "the arrays and the bounds must be given");
    SKERRY_REQUIRE(real_bytes == 4 || real_bytes == 8,
                   "a real must have 4 or 8 bytes, got " << real_bytes);
    auto& service = detail::Service::get();
    real_bytes == 4 ? service.step(detail::tile_of<float>(*arrays, *bounds), dt, constants)
                    : service.step(detail::tile_of<double>(*arrays, *bounds), dt, constants);
  });
}

int skerry_wsm5_pin(void* array, size_t bytes) {
  return detail::status_of([&] {
    if (detail::Service::get().backend() != skerry::Backend::cuda) return;
    skerry::use_kokkos_gpu_on_this_thread();
    skerry::pin(array, bytes);
  });
}

int skerry_wsm5_unpin(void* array) {
  return detail::status_of([&] {
    if (detail::Service::get().backend() == skerry::Backend::cuda) skerry::unpin(array);
  });
}

const char* skerry_wsm5_error() { return detail::last_error.c_str(); }
