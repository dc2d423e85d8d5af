#pragma once

// What the members of snow and of soil have alike: streams of random numbers, and tables of state.

#include <skerry/core/random.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::ensemble {

/// The last word of each random number's counter. The weather has 0 to 5, as snow's Perturbed.
enum class Stream : std::uint32_t {
  observation = 16,
  resampling = 17,
  ties = 18,
  water_input = 19,
  insertion = 20,
  mapped_insertion = 21,
  first_store = 32
};

inline Counter counter_of(Stream stream, std::int64_t step, std::int64_t index = 0,
                          int member = 0) {
  return {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(member),
          static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(stream)};
}

/// A part of a state, [row][member], wherever it lives. Reading and writing it fence.
struct Table {
  std::string name, units;
  std::int64_t rows;
  std::function<std::vector<double>()> read;
  std::function<void(const double*)> write;
  std::optional<int> slot = {};  ///< among consecutive tables of the same name
};

/// The members that `parents` names, of values as [row][member].
inline std::vector<double> members_from(const std::vector<double>& values, std::int64_t rows,
                                        const std::vector<int>& parents) {
  std::vector<double> chosen;
  chosen.reserve(rows * parents.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const int parent : parents) chosen.push_back(values[values.size() / rows * row + parent]);
  }
  return chosen;
}

/// Member j of each table in `to` becomes member parents[j] of its counterpart in `from`.
inline void copy_members(const std::vector<Table>& from, const std::vector<int>& parents,
                         const std::vector<Table>& to) {
  for (std::size_t k = 0; k < to.size(); ++k)
    to[k].write(members_from(from[k].read(), from[k].rows, parents).data());
}

}  // namespace skerry::ensemble
