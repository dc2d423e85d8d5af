#pragma once

// A whole mesh on the host, by comparing all pairs of rectangles. It shares no code with the
// module.

#include <skerry/mesh/setup.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <vector>

namespace skerry::testing {

struct Leaf {
  std::int64_t i, j;
  int level;
  double value = 0;
};

class PlainMesh {
 public:
  explicit PlainMesh(const mesh::Domain& of) : domain(of) {
    for (std::int64_t k = 0; k < domain.nx * domain.ny; ++k)
      leaves.push_back({k % domain.nx, k / domain.nx, 0});
    connect();
  }

  mesh::Domain domain;
  std::vector<Leaf> leaves;                             ///< in Morton order
  std::vector<std::array<std::vector<int>, 4>> beside;  ///< by leaf and side, lowest first

  int neighbour(std::size_t leaf, int side) const {
    return beside[leaf][side].empty() ? -1 : beside[leaf][side][0];
  }

  std::vector<int> around(std::size_t leaf) const {
    std::vector<int> all;
    for (const std::vector<int>& side : beside[leaf])
      all.insert(all.end(), side.begin(), side.end());
    return all;
  }

  /// In faces from the leaves `first` up to `last`, as far as 2; else 3.
  std::vector<int> distances(std::int64_t first, std::int64_t last) const {
    std::vector<int> distance(leaves.size(), 3);
    std::fill(distance.begin() + first, distance.begin() + last, 0);
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t k = 0; k < leaves.size(); ++k) {
        for (const int other : around(k)) distance[k] = std::min(distance[k], distance[other] + 1);
      }
    }
    return distance;
  }

  /// Children copy their parent's value.
  void adapt(const std::function<int(const Leaf&)>& flag_of) {
    std::vector<int> flags(leaves.size());
    for (std::size_t k = 0; k < leaves.size(); ++k)
      flags[k] =
          std::clamp(flag_of(leaves[k]), -leaves[k].level, domain.max_level - leaves[k].level);
    const auto will_be = [&](int k) { return leaves[k].level + std::max(flags[k], 0); };
    for (int pass = 0; pass <= domain.max_level; ++pass) {
      for (std::size_t k = 0; k < leaves.size(); ++k) {
        for (const int other : around(k))
          flags[k] = will_be(other) > leaves[k].level + 1 ? 1 : flags[k];
      }
    }
    std::map<std::array<std::int64_t, 3>, std::vector<Leaf>> families;
    std::vector<Leaf> next;
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      const Leaf& leaf = leaves[k];
      const std::vector<int> others = around(k);
      if (flags[k] < 0 && std::all_of(others.begin(), others.end(),
                                      [&](int other) { return will_be(other) <= leaf.level; })) {
        families[{leaf.i / 2, leaf.j / 2, leaf.level}].push_back(leaf);
      } else if (flags[k] <= 0) {
        next.push_back(leaf);
      }
      for (int child = 0; child < 4 && flags[k] > 0; ++child)
        next.push_back(
            {2 * leaf.i + child % 2, 2 * leaf.j + child / 2, leaf.level + 1, leaf.value});
    }
    for (const auto& [parent, c] : families) {
      if (c.size() == 4)
        next.push_back({parent[0], parent[1], c[0].level - 1,
                        (c[0].value + c[1].value + c[2].value + c[3].value) / 4});
      if (c.size() < 4) next.insert(next.end(), c.begin(), c.end());
    }
    leaves = next;
    connect();
  }

 private:
  std::array<std::int64_t, 3> square(const Leaf& leaf) const {
    const std::int64_t side = std::int64_t{1} << (domain.max_level - leaf.level);
    return {leaf.i * side, leaf.j * side, side};
  }

  void connect() {
    std::sort(leaves.begin(), leaves.end(), [&](const Leaf& a, const Leaf& b) {
      for (int bit = 61; bit >= 0; --bit) {
        const auto of = [&](const Leaf& leaf) { return square(leaf)[bit % 2] >> bit / 2 & 1; };
        if (of(a) != of(b)) return of(a) < of(b);
      }
      return false;
    });
    beside.assign(leaves.size(), {});
    for (std::size_t a = 0; a < leaves.size(); ++a) {
      for (std::size_t b = a + 1; b < leaves.size(); ++b) {
        const auto low = square(leaves[a]);
        const auto high = square(leaves[b]);
        for (const int axis : {0, 1}) {
          if (low[axis] + low[2] != high[axis] || low[1 - axis] >= high[1 - axis] + high[2] ||
              high[1 - axis] >= low[1 - axis] + low[2])
            continue;
          beside[a][2 * axis + 1].push_back(static_cast<int>(b));
          beside[b][2 * axis].push_back(static_cast<int>(a));
        }
      }
    }
  }
};

}  // namespace skerry::testing
