#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::ensemble {

/// A part of a state, [row][member], wherever it lives. Reading and writing it fence.
struct Table {
  std::string name, units;
  std::int64_t rows;
  std::function<std::vector<double>()> read;
  std::function<void(const double*)> write;
  std::optional<int> slot = {};  ///< among consecutive tables of the same name
};

/// Of values as [row][member], with the members that `parents` names.
inline std::vector<double> members_from(const std::vector<double>& values, std::int64_t rows,
                                        const std::vector<int>& parents) {
  std::vector<double> chosen;
  chosen.reserve(rows * parents.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const int parent : parents) chosen.push_back(values[values.size() / rows * row + parent]);
  }
  return chosen;
}

/// Member j of each table in `to` becomes member parents[j] of its like in `from`.
inline void copy_members(const std::vector<Table>& from, const std::vector<int>& parents,
                         const std::vector<Table>& to) {
  for (std::size_t k = 0; k < to.size(); ++k)
    to[k].write(members_from(from[k].read(), from[k].rows, parents).data());
}

}  // namespace skerry::ensemble
