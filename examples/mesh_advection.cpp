// Carries a blob across an adaptive mesh by upwind fluxes. Runs alone, or under mpirun.

#include <skerry/core/runtime.hpp>
#include <skerry/mesh/mesh.hpp>

#include <cstdio>

namespace mesh = skerry::mesh;
using Exec = Kokkos::DefaultExecutionSpace;
using Mesh = mesh::Mesh<Exec>;
using Cells = Kokkos::RangePolicy<Exec>;

/// A blob, or else its mass times x, in units of coarse cells.
static void fill(const Mesh& grid, const Mesh::Field& to, bool is_blob) {
  const mesh::Topology t = grid.topology();
  const Mesh::Field u = grid.field(0);
  Kokkos::parallel_for(
      "fill", Cells(0, grid.owned()), KOKKOS_LAMBDA(int c) {
        const double x = (t.i(c) + 0.5) * t.width(c);
        const double y = (t.j(c) + 0.5) * t.width(c);
        to(c) = !is_blob ? x * u(c) : (x - 8) * (x - 8) + (y - 8) * (y - 8) < 9 ? 1 : 0;
      });
}

static void adapt(Mesh& grid) {
  const mesh::Topology t = grid.topology();
  const Mesh::Field u = grid.field(0);
  const auto flags = grid.flags();
  grid.start_exchange(Exec(), {u});
  grid.finish_exchange(Exec());
  Kokkos::parallel_for(
      "flag", Cells(0, grid.owned()), KOKKOS_LAMBDA(int c) {
        double jump = 0;
        t.for_each_neighbour(c, [&](int other, int) { jump = fmax(jump, fabs(u(other) - u(c))); });
        flags(c) = jump > 0.02 ? mesh::refine : jump < 0.005 ? mesh::coarsen : mesh::keep;
      });
  grid.adapt(Exec());
}

/// With the velocity (1, 1), in one zone.
static void step(const Mesh& grid, mesh::Zone zone, double dt) {
  const mesh::Topology t = grid.topology();
  const Mesh::Field u = grid.field(0);
  const Mesh::Field next = grid.field(1);
  Kokkos::parallel_for(
      "step", Cells(0, grid.owned()), KOKKOS_LAMBDA(int c) {
        if (t.zone(c) != zone) return;
        double inflow = 0;
        t.for_each_neighbour(c, [&](int other, int side) {
          const bool is_upwind = side == mesh::left || side == mesh::bottom;
          inflow += fmin(t.width(c), t.width(other)) * (is_upwind ? u(other) : -u(c));
        });
        next(c) = u(c) + dt * inflow / (t.width(c) * t.width(c));
      });
}

int main() try {
  const skerry::Ranks ranks = skerry::Ranks::world();
  const skerry::Runtime runtime;
  Mesh grid(Exec(), ranks, {32, 32, 2}, 2);
  for (int pass = 0; pass < 3; ++pass) {
    adapt(grid);
    fill(grid, grid.field(0), true);
  }
  const double mass = grid.integral(Exec(), grid.field(0));
  for (int k = 0; k < 100; ++k) {
    grid.start_exchange(Exec(), {grid.field(0)});
    step(grid, mesh::Zone::interior, 0.1);  // while the ghosts are on their way
    grid.finish_exchange(Exec());
    step(grid, mesh::Zone::border, 0.1);
    Kokkos::deep_copy(grid.field(0), grid.field(1));
    adapt(grid);
  }
  fill(grid, grid.field(1), false);
  const double x = grid.integral(Exec(), grid.field(1)) / mass;
  const double change = grid.integral(Exec(), grid.field(0)) / mass - 1;
  if (ranks.rank() == 0)
    std::printf("it moved from 8 to %.4f; its mass changed by %.1g\n", x, change);
  return std::fabs(x - 18) < 0.1 && std::fabs(change) < 1e-13 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
