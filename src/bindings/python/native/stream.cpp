#include "bindings/python/native/borrowed_array.hpp"
#include "core/timers.hpp"
#include "stream/kernels.hpp"

namespace skerry::python {

template <class Real>
double triad(Backend backend, const Array<Real>& a, const Array<const Real>& b,
             const Array<const Real>& c, double scalar) {
  return with_backend(backend, [&](const auto& exec) {
    const auto out = borrow(exec, a, Intent::out);
    const auto x = borrow(exec, b);
    const auto y = borrow(exec, c);
    const Stopwatch watch;
    Kokkos::parallel_for("skerry::stream::triad", range(exec, a.size()),
                         stream::Elementwise<Real, stream::Kernel::triad>{
                             out.vector(), x.vector(), y.vector(), static_cast<Real>(scalar)});
    exec.fence();
    const double seconds = watch.seconds();
    out.copy_back(exec);
    return seconds;
  });
}

template decltype(triad<float>) triad<float>;
template decltype(triad<double>) triad<double>;

}  // namespace skerry::python
