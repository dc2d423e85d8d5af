#include "bindings/c/microphysics_service.hpp"

#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "core/start_up.hpp"

#include <skerry/core/machine.hpp>
#include <skerry/core/require.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace skerry::microphysics {
namespace {

static_assert(sizeof(skerry_wsm5_constants) == sizeof(wsm5::Constants));
static_assert(sizeof(skerry_wsm6_arrays) == array_count * sizeof(void*));

thread_local std::string last_error;

wsm5::Constants from_c(const skerry_wsm5_constants* given, wsm5::Constants otherwise) {
  if (given) std::memcpy(static_cast<void*>(&otherwise), given, sizeof *given);
  return otherwise;
}

RadiusLimits from_c(const skerry_wsm5_radii* given, const RadiusLimits& otherwise) {
  if (!given) return otherwise;
  const auto range = [](const char* name, double background, double most) {
    SKERRY_REQUIRE(background >= 0 && background <= most, name << "_bg must be from 0 to " << name
                                                               << "_max, " << most << " m, got "
                                                               << background);
    return RadiusRange{background, most};
  };
  return {range("re_qc", given->re_qc_bg, given->re_qc_max),
          range("re_qi", given->re_qi_bg, given->re_qi_max),
          range("re_qs", given->re_qs_bg, given->re_qs_max)};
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

template <class Real>
Tile<Real> tile_of(const skerry_wsm6_arrays& arrays, const skerry_wsm5_bounds& b) {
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

}  // namespace

Service& Service::get() {
  static auto* const service = new Service;
  return *service;
}

void Service::init(SchemeName scheme, const char* backend, int device,
                   const skerry_wsm5_constants* constants, int hail_opt) {
  const wsm5::Constants at_init = from_c(constants, {});
  require_valid(at_init);
  SKERRY_REQUIRE(hail_opt == 0 || hail_opt == 1,
                 "hail_opt must be 0 for graupel or 1 for hail, got " << hail_opt);
  const std::lock_guard<std::mutex> lock(mutex_);
  start(backend ? parse_backend(backend) : backend_from_environment(), device);
  options_of(scheme).at_init = at_init;
  options_of(scheme).dense_ice = hail_opt == 1 ? wsm6::DenseIce::hail : wsm6::DenseIce::graupel;
}

void Service::set_radii(SchemeName scheme, const skerry_wsm5_radii* radii) {
  const std::lock_guard<std::mutex> lock(mutex_);
  options_of(scheme).radii = from_c(radii, {});
}

Backend Service::backend() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!backend_) start(backend_from_environment(), -1);
  return *backend_;
}

const char* Service::description(SchemeName scheme) {
  const std::lock_guard<std::mutex> lock(mutex_);
  thread_local std::string line;
  if (!backend_) return "";
  line = std::string("skerry ") + version() + " runs WSM5";
  if (scheme == SchemeName::wsm6) {
    line.back() = '6';
    line += options_of(scheme).dense_ice == wsm6::DenseIce::hail ? " with hail" : " with graupel";
  }
  if (is_gpu_backend(*backend_)) {
    const Processor gpu = describe(*backend_);
    line += " on GPU " + std::to_string(gpu.device) + ", " + gpu.name;
  } else {
    line += " on the CPU, " + survey_cpu().name;
  }
  line += std::string(" (") + to_string(*backend_) + ")";
  return line.c_str();
}

void Service::run(const Call& call) {
  SKERRY_REQUIRE(call.arrays && call.bounds, "the arrays and the bounds must be given");
  SKERRY_REQUIRE(call.real_bytes == 4 || call.real_bytes == 8,
                 "a real must have 4 or 8 bytes, got " << call.real_bytes);
  call.real_bytes == 4 ? run_tile(tile_of<float>(*call.arrays, *call.bounds), call)
                       : run_tile(tile_of<double>(*call.arrays, *call.bounds), call);
}

template <class Real>
void Service::run_tile(Tile<Real> tile, const Call& call) {
  for (int array = 0; !call.dt && array < array_count; ++array) {
    if (is_plane(array) || array >= rainprod) tile.data[array] = nullptr;  // only a step fills them
  }
  const Backend chosen = backend();
  std::unique_lock<std::mutex> lock(mutex_);
  StepOptions options = options_of(call.scheme);
  options.dt = call.dt.value_or(1);
  options.steps = call.dt ? 1 : 0;
  options.constants = from_c(call.constants, options.at_init);
  options.radii = from_c(call.radii, options.radii);
  require_valid(tile, options);
  if (tile.nx == 0 || tile.ny == 0) return;

  // The kernels tell the schemes apart by qg, and take th for the temperature without pii.
  const int needed = call.scheme == SchemeName::wsm5 ? pii : qg;
  const bool is_needed = call.dt || tile.data[refl_10cm];
  SKERRY_REQUIRE(tile.data[needed] || !is_needed, "the array " << name_of(needed) << " is missing");

  // MPAS asks for diagnostics a column at a time, which a trip to the GPU would only slow.
  if (!call.dt && memory_kind(tile.data[th]) != MemoryKind::device) {
    lock.unlock();
    return make_for<Runner<Real>>(built_backends().back())->run(tile, options, false);
  }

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

void Service::start(Backend backend, int device) {
  if (!runtime_ && inside_parallel_region()) {
    // Kokkos cannot start here, but a CPU's calls from such a region do without it.
    SKERRY_REQUIRE(!is_gpu_backend(backend),
                   "the GPU must be started outside the parallel region; call wsm5init or "
                   "wsm6init there first");
  } else if (!runtime_) {
    const RuntimeOptions asked{0, device < 0 ? device_from_environment() : device};
    runtime_.emplace(share_of_host(asked, launcher().rank_on_host, launcher().ranks_on_host));
    starter_ = std::this_thread::get_id();
    before_kokkos_stops([this] { release(); });
    std::atexit([] { get().stop(); });
  }
  if (backend_ == backend) return;
  idle_ = {};
  if (runtime_ && std::this_thread::get_id() == starter_ && !inside_parallel_region())
    make_for<Runner<float>>(backend)->prepare_for_threads();
  backend_ = backend;
}

void Service::release() {
  idle_ = {};
  backend_.reset();
}

/// A program that is stopping with an error may be inside a parallel region, or inside a call.
void Service::stop() {
  const std::unique_lock<std::mutex> lock(mutex_, std::try_to_lock);
  if (!lock || calls_in_progress_ > 0 || inside_parallel_region() ||
      std::this_thread::get_id() != starter_)
    return;
  release();
  runtime_.reset();
}

int status_of(const std::function<void()>& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}

}  // namespace skerry::microphysics

const char* skerry_wsm5_error() { return skerry::microphysics::last_error.c_str(); }
