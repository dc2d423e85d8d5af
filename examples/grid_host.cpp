// Grids ordinary arrays on the fastest backend. It includes no Kokkos, so nvcc is not needed.

#include <skerry/grid/host_gridder.hpp>

#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

int main() try {
  namespace grid = skerry::grid;
  const grid::Targets sight_line{{83.8}, {-5.4}};
  const grid::Kernel kernel(grid::KernelShape::gauss1d, {0.05}, 0.15);
  grid::HostGridder<float> gridder(skerry::built_backends().front(), sight_line, kernel);

  const std::vector<double> lon = {83.75, 83.85};
  const std::vector<double> lat = {-5.4, -5.4};
  const std::vector<float> values = {1, 3};
  gridder.add({2, lon.data(), lat.data(), values.data()});

  float mean = 0;
  gridder.read(grid::Quantity::mean, &mean);
  std::printf("midway between 1 and 3: %g\n", mean);
  return std::fabs(mean - 2) < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
