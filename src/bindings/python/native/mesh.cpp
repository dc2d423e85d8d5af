#include "bindings/python/native/borrowed_array.hpp"

#include <skerry/mesh/neighbours.hpp>

namespace skerry::python {

void find_neighbours(Backend backend, std::int64_t nx, std::int64_t ny, int max_level,
                     const std::array<Array<const std::int32_t>, 3>& columns, int hash,
                     const Array<std::int32_t>& neighbours) {
  const mesh::Domain domain{nx, ny, max_level};
  with_backend(backend, [&](auto exec) {
    using Exec = decltype(exec);
    const auto i = borrow(exec, columns[0]);
    const auto j = borrow(exec, columns[1]);
    const auto level = borrow(exec, columns[2]);
    const mesh::Cells<Exec> cells{i.vector(), j.vector(), level.vector()};
    mesh::validate(exec, domain, cells);
    const auto found = borrow(exec, neighbours, Intent::out);
    const std::int64_t count = neighbours.shape[1];
    mesh::Neighbours<Exec> sides;
    for (int side = 0; side < 4; ++side) sides[side] = part_of(found.vector(), side * count, count);
    mesh::NeighbourFinder<Exec> finder;
    finder.find(exec, domain, cells, sides, static_cast<mesh::Hash>(hash));
    found.copy_back(exec);
  });
}

}  // namespace skerry::python
