#include "bindings/python/native/lent.hpp"
#include "core/timers.hpp"
#include "stream/kernels.hpp"

namespace skerry::python {

template <class Real>
double triad(Backend backend, const Array<Real>& a, const Array<const Real>& b,
             const Array<const Real>& c, double scalar) {
  return with_backend(backend, [&](const auto& exec) {
    const auto out = lend(exec, a, Use::fill);
    const auto x = lend(exec, b);
    const auto y = lend(exec, c);
    const Stopwatch watch;
    Kokkos::parallel_for("skerry::stream::triad", range(exec, a.size()),
                         stream::Elementwise<Real, stream::Kernel::triad>{
                             out.data(), x.data(), y.data(), static_cast<Real>(scalar)});
    exec.fence();
    const double seconds = watch.seconds();
    out.give_back(exec);
    return seconds;
  });
}

template decltype(triad<float>) triad<float>;
template decltype(triad<double>) triad<double>;

}  // namespace skerry::python
