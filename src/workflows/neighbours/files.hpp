#pragma once

// NetCDF files of cells, which the ranks share in the file's order.

#include "io/netcdf/writer.hpp"
#include "mesh/neighbour_query.hpp"

namespace skerry::workflows {

inline constexpr std::array<const char*, 4> side_names = {"left", "right", "bottom", "top"};

/// Everything here throws InputError.
class MeshFile {
 public:
  MeshFile(const std::string& path, const Communicator& ranks);

  const io::netcdf::Reader& file() const { return file_; }
  const mesh::Domain& domain() const { return domain_; }
  std::int64_t total() const { return total_; }
  std::int64_t first() const { return first_; }

  // Of this rank's cells.
  mesh::detail::HostCells cells() const;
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

/// i, j and level.
std::vector<io::netcdf::Definition> cell_variables(std::int64_t cells);
std::vector<io::netcdf::Definition> neighbour_variables(std::int64_t cells);

/// Writes each rank's part of a variable, or of one `row` of it. Rank 0 has the file. Collective.
template <class File, class T>
void write_shares(const Communicator& ranks, std::optional<File>& file, const std::string& name,
                  const std::vector<T>& own, std::optional<int> row = {}) {
  std::int64_t first = 0;
  ranks.for_each_share(own, [&](int, const std::vector<T>& values) {
    const auto count = static_cast<std::int64_t>(values.size());
    if (count > 0)
      row ? file->write_in_row(name, *row, first, count, values.data())
          : file->write(name, first, count, values.data());
    first += count;
  });
}

template <class File>
void write_cells(const Communicator& ranks, std::optional<File>& file,
                 const mesh::detail::HostCells& own) {
  write_shares(ranks, file, "i", own.i);
  write_shares(ranks, file, "j", own.j);
  write_shares(ranks, file, "level", own.level);
}

}  // namespace skerry::workflows
