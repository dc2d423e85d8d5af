#include "bindings/python/native/borrowed_array.hpp"
#include "bindings/python/native/objects.hpp"
#include "core/gpu_memory.hpp"
#include "core/start_up.hpp"

#include <skerry/core/require.hpp>

#include <optional>

namespace skerry::python {
namespace {

struct Registry {
  std::optional<Runtime> runtime;
  int gpu = -1;
  std::map<Handle, Object> objects;
  Handle last = 0;
};

/// Never destroyed: only stop() runs on the thread that started Kokkos.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

template <class Real>
struct Extremes {
  const Real* values;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, Real& least, Real& most,
                                              std::int64_t& nans) const {
    const Real value = values[index];
    least = value < least ? value : least;
    most = value > most ? value : most;
    nans += math::isnan(value) ? 1 : 0;
  }
};

template <class Exec, class Real>
std::tuple<double, double, std::int64_t> extremes_on(const Exec& exec,
                                                     const Array<const Real>& values) {
  Real least = 0;
  Real most = 0;
  std::int64_t nans = 0;
  Kokkos::parallel_reduce("skerry::python::extremes", range(exec, values.size()),
                          Extremes<Real>{values.data}, Kokkos::Min<Real>(least),
                          Kokkos::Max<Real>(most), Kokkos::Sum<std::int64_t>(nans));
  exec.fence();
  return {least, most, nans};
}

}  // namespace

void start(int threads, int device) {
  if (registry().runtime) return;
  registry().runtime.emplace(
      share_of_host({threads, device}, launcher().rank_on_host, launcher().ranks_on_host));
  registry().gpu = describe(built_backends().front()).device;
}

void release(Handle handle) { registry().objects.erase(handle); }

void stop() {
  registry().objects.clear();
  registry().runtime.reset();
}

Handle keep(Object object) {
  registry().objects.emplace(++registry().last, std::move(object));
  return registry().last;
}

const Object& object_of(Handle handle) { return registry().objects.at(handle); }

void require_reachable(Backend backend, int gpu) {
  if (gpu < 0) return;
  SKERRY_REQUIRE(backend == Backend::cuda,
                 "an array is on a GPU, but the backend is " << to_string(backend));
  SKERRY_REQUIRE(gpu == registry().gpu, "an array is on GPU " << gpu << ", but skerry runs on GPU "
                                                              << registry().gpu
                                                              << "; see skerry.configure");
  wait_for_gpu();
}

template <class Real>
std::tuple<double, double, std::int64_t> extremes(Backend backend,
                                                  const Array<const Real>& values) {
  require_reachable(backend, values.gpu);
  if (backend == Backend::cuda && values.gpu < 0)
    return extremes_on(Kokkos::DefaultHostExecutionSpace(), values);
  return with_backend(backend, [&](const auto& exec) { return extremes_on(exec, values); });
}

template std::tuple<double, double, std::int64_t> extremes(Backend, const Array<const float>&);
template std::tuple<double, double, std::int64_t> extremes(Backend, const Doubles&);

}  // namespace skerry::python
