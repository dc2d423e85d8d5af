#include "bindings/python/native/borrowed_array.hpp"
#include "core/gpu_memory.hpp"
#include "core/start_up.hpp"

#include <skerry/core/require.hpp>

namespace skerry::python {
namespace {

Runtime* runtime = nullptr;  // not destroyed at exit: only stop() runs on Kokkos's thread
int own_gpu = -1;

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
  if (runtime != nullptr) return;
  runtime = new Runtime(
      share_of_host({threads, device}, launcher().rank_on_host, launcher().ranks_on_host));
  own_gpu = describe(built_backends().front()).device;
}

void stop() { delete std::exchange(runtime, nullptr); }

void require_reachable(Backend backend, int gpu) {
  if (gpu < 0) return;
  SKERRY_REQUIRE(is_gpu_backend(backend),
                 "an array is on a GPU, but the backend is " << to_string(backend));
  SKERRY_REQUIRE(gpu == own_gpu || gpu == any_gpu, "an array is on GPU "
                                                       << gpu << ", but skerry runs on GPU "
                                                       << own_gpu << "; see skerry.configure");
  wait_for_gpu();
}

template <class Real>
std::tuple<double, double, std::int64_t> extremes(Backend backend,
                                                  const Array<const Real>& values) {
  require_reachable(backend, values.gpu);
  if (is_gpu_backend(backend) && values.gpu < 0)
    return extremes_on(Kokkos::DefaultHostExecutionSpace(), values);
  return with_backend(backend, [&](const auto& exec) { return extremes_on(exec, values); });
}

template std::tuple<double, double, std::int64_t> extremes(Backend, const Array<const float>&);
template std::tuple<double, double, std::int64_t> extremes(Backend, const Doubles&);

}  // namespace skerry::python
