// Makes spectra on the device and grids them there, without a copy.

#include <skerry/core/runtime.hpp>
#include <skerry/grid/gridder.hpp>

#include <cmath>
#include <cstdio>
#include <exception>

namespace grid = skerry::grid;
using Exec = Kokkos::DefaultExecutionSpace;

constexpr int samples = 1000;
constexpr int channels = 32;

/// A drift scan along the equator, in which channel c holds c.
grid::Samples<Exec, float> simulate(const Exec& exec) {
  const Kokkos::View<double*, Exec> lon("lon", samples);
  const Kokkos::View<double*, Exec> lat("lat", samples);
  const Kokkos::View<float**, Kokkos::LayoutRight, Exec> values("values", samples, channels);
  Kokkos::parallel_for(
      "simulate", Kokkos::RangePolicy<Exec>(exec, 0, samples), KOKKOS_LAMBDA(int i) {
        lon(i) = 0.01 * i;
        for (int c = 0; c < channels; ++c) values(i, c) = static_cast<float>(c);
      });
  return {lon, lat, values};
}

int main() try {
  const skerry::Runtime runtime;  // or start Kokkos yourself
  const Exec exec;
  const grid::Kernel kernel(grid::KernelShape::gauss1d, {0.05}, 0.15);
  grid::Gridder<Exec, float> gridder(exec, {{2.0, 7.5}, {0.0, 0.1}}, kernel, channels);
  gridder.add(exec, simulate(exec));

  const grid::Planes<Exec, float> spectra("spectra", channels, 2);
  gridder.read(exec, grid::Quantity::mean, spectra);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), spectra);
  std::printf("channel 21 of the second sight line: %g\n", host(21, 1));
  return std::fabs(host(21, 1) - 21) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
