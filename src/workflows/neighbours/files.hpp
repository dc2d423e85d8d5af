#pragma once

// NetCDF files of cells, which the ranks share in the file's order.

#include "io/netcdf/writer.hpp"
#include "mesh/neighbour_query.hpp"

namespace skerry::workflows {

using mesh::detail::HostCells;

inline constexpr std::array<const char*, 4> side_names = {"left", "right", "bottom", "top"};

/// Everything here throws InputError.
class MeshFile {
 public:
  MeshFile(const std::string& path, const Communicator& ranks);

  const mesh::Domain& domain() const { return domain_; }
  std::int64_t total() const { return total_; }
  std::int64_t first() const { return first_; }

  // Of this rank's cells.
  HostCells cells() const;
  std::vector<double> values(const std::string& name) const;

 private:
  std::int64_t attribute(const std::string& name) const;

  template <class T>
  std::vector<T> column(const std::string& name) const;

  io::netcdf::Reader file_;
  mesh::Domain domain_;
  std::int64_t total_, first_, count_;
};

io::netcdf::Numbers domain_attributes(const mesh::Domain& domain);

/// i, j and level, then the neighbours on the four sides.
std::vector<io::netcdf::Definition> mesh_variables(std::int64_t cells);

}  // namespace skerry::workflows
