#pragma once

// Integrals over the domain, with the same bits on any number of threads and ranks.

#include "shallow_water/sites.hpp"

namespace skerry::shallow_water {

/// An item of a reduction loads so many cells at once, since a GPU runs one on few threads.
inline constexpr int cells_a_run = 8;

/// An ExactSum as a Kokkos reducer.
struct ExactTotal {
  using reducer = ExactTotal;
  using value_type = ExactSum;
  using result_view_type = Kokkos::View<ExactSum, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  ExactSum* total;

  KOKKOS_INLINE_FUNCTION void join(ExactSum& sum, const ExactSum& other) const { sum.add(other); }
  KOKKOS_INLINE_FUNCTION void join(volatile ExactSum& sum, const volatile ExactSum& other) const {
    for (int k = 0; k < ExactSum::limbs; ++k) sum.limb[k] = sum.limb[k] + other.limb[k];
  }
  KOKKOS_INLINE_FUNCTION void init(ExactSum& sum) const { sum = {}; }
  KOKKOS_INLINE_FUNCTION ExactSum& reference() const { return *total; }
  KOKKOS_INLINE_FUNCTION result_view_type view() const { return result_view_type(total); }
  KOKKOS_INLINE_FUNCTION bool references_scalar() const { return true; }
};

struct AddByArea {
  Topology topology;
  Metrics metrics;
  Property value;
  std::int64_t count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t run, ExactSum& sum) const {
    const std::int64_t first = run * cells_a_run;
    double greatest = 0;
    SKERRY_UNROLL
    for (int k = 0; k < cells_a_run; ++k)
      greatest = max(greatest, value[min(first + k, count - 1)]);
    SKERRY_KEEP_LOOP
    for (std::int64_t cell = first; greatest > 0 && cell < min(first + cells_a_run, count);
         ++cell) {
      sum.add(value[cell] * metrics.area(metrics.is_on_sphere ? cell_of(topology, cell)
                                                              : Cell{0, 0, topology.level(cell)}));
    }
  }
};

/// Of a finite value that is not negative, times m^2. Collective; fences.
template <class Exec>
double integral_of(const Exec& exec, const Forest<Exec>& forest, const Metrics& metrics,
                   const Property& value) {
  ExactSum own;
  par_reduce("skerry::shallow_water::integrate", exec, ceil_div(forest.owned(), cells_a_run),
             AddByArea{forest.topology(), metrics, value, forest.owned()}, ExactTotal{&own});
  return total_of(forest.ranks(), own) * metrics.width * metrics.height;
}

}  // namespace skerry::shallow_water
