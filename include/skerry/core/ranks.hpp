#pragma once

#include <memory>

namespace skerry {

class Communicator;  ///< skerry's own

/// The MPI ranks that share a piece of work. It is the same with and without MPI in the build.
class Ranks {
 public:
  /// This process alone. Never touches MPI.
  Ranks();

  /// All ranks of the launch. Starts MPI if mpirun started this process and the program has not,
  /// and then stops it with the last copy, so keep one for as long as MPI is in use. Collective.
  static Ranks world();

  /// A duplicate of the program's own communicator, given as MPI_Comm_c2f(comm). Collective. Throws
  /// Error in a build without MPI.
  static Ranks of(int fortran_handle);

  int rank() const;
  int size() const;
  int node_rank() const;  ///< among those of this host, by which to choose a GPU

 private:
  friend class Communicator;

  explicit Ranks(const Communicator& communicator);

  std::shared_ptr<const Communicator> communicator_;
};

}  // namespace skerry
