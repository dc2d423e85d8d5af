#include "core/timers.hpp"
#include "core/tuning/stream.hpp"
#include "stream/arrays.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/lanes.hpp>

namespace skerry::stream {
namespace {

template <class Real, int Chains>
struct MultiplyAdds {
  static constexpr int steps = 1 << 14;

  Real* results;
  Real factor;  // members, so that the compiler cannot fold the loop away
  Real term;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    using Values = Lanes<Real, Chains>;
    Real x[Chains];
    SKERRY_UNROLL
    for (int k = 0; k < Chains; ++k) x[k] = Real(item + k);
    Values chains = Values::load(x);
    for (int step = 0; step < steps; ++step) {
      Values next = Values::all(term);
      next.add_product(factor, chains);
      chains = next;
    }
    chains.store(x);
    Real sum = 0;
    SKERRY_UNROLL
    for (int k = 0; k < Chains; ++k) sum += x[k];
    results[item] = sum;
  }
};

template <class Real, class Exec>
double best_flops(const Exec& exec) {
  using Shape = tuning::Stream<Exec, Real>;
  using Work = MultiplyAdds<Real, Shape::fma_chains>;
  const std::int64_t items = std::int64_t{exec.concurrency()} * Shape::fma_items_per_thread;
  const auto results = uninitialized<Vector<Real, Exec>>("skerry::stream::results", items);
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    exec.fence();
    const Stopwatch watch;
    Kokkos::parallel_for("skerry::stream::multiply_adds", range(exec, items),
                         Work{results.data(), Real(0.999), Real(0.001)});
    exec.fence();
    best = max(best, 2.0 * Shape::fma_chains * Work::steps * items / watch.seconds());
  }
  return best;
}

}  // namespace

double measure_flops(Backend backend, Precision precision) {
  return with_backend(backend, [&](const auto& exec) {
    return precision == Precision::float32 ? best_flops<float>(exec) : best_flops<double>(exec);
  });
}

}  // namespace skerry::stream
