// skerry inside a program that starts and stops MPI and Kokkos itself, on a communicator of its
// own.

#include <skerry/core/runtime.hpp>
#include <skerry/mesh/mesh.hpp>

#include <mpi.h>

#include <cstdio>
#include <exception>

using Exec = Kokkos::DefaultExecutionSpace;

/// Counts the cells of a mesh that these ranks share, after each is split once.
static double count_cells(MPI_Comm comm) {
  const skerry::Runtime runtime;  // starts and stops nothing here
  skerry::mesh::Mesh<Exec> grid(Exec(), skerry::Ranks::of(MPI_Comm_c2f(comm)), {8, 8, 1}, 1);
  Kokkos::deep_copy(grid.field(0), 1);
  Kokkos::deep_copy(grid.flags(), skerry::mesh::refine);
  grid.adapt(Exec(), skerry::mesh::Remap::constant);
  return grid.sum(Exec(), grid.field(0));
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

  const double first = count_cells(half);
  const double again = count_cells(MPI_COMM_WORLD);
  const bool is_right = first == 256 && again == 256 && Kokkos::is_initialized();
  if (rank == 0) std::printf("%g cells, and %g\n", first, again);

  MPI_Comm_free(&half);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
