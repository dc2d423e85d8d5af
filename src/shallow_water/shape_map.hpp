#pragma once

// Shapes with values, as the cells of any level see them. Each row of each level is a list of runs
// of equal cells, so memory follows the shapes' outlines.

#include <skerry/shallow_water/case.hpp>

namespace skerry::shallow_water {

/// Of a cell. The value is 0 where no shape holds a finest cell.
struct ShapeCover {
  double share;  ///< of the area, that the shapes hold
  double mean, lowest, highest;
};

/// It lasts until the next run of its row.
struct CoverRun {
  std::int64_t first;
  ShapeCover cover;
};

/// `index` and `runs` are pointers or Views. The index starts with three numbers for each level:
/// its first row, its count of rows, and where the starts of those rows' runs are listed.
template <class Index, class Runs>
SKERRY_ANYWHERE ShapeCover cover_in(const Index& index, const Runs& runs, std::int64_t i,
                                    std::int64_t j, int level) {
  const std::int64_t head = std::int64_t{3} * level;
  const std::int64_t row = j - index[head];
  if (row < 0 || row >= index[head + 1]) return {0, 0, 0, 0};
  const std::int64_t start = index[index[head + 2] + row];
  std::int64_t after = start;
  for (std::int64_t end = index[index[head + 2] + row + 1]; after < end;) {
    const std::int64_t middle = after + (end - after) / 2;
    if (runs[middle].first <= i) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  return after > start ? runs[after - 1].cover : ShapeCover{0, 0, 0, 0};
}

struct ShapeMap {
  using Shapes = std::vector<std::pair<const Shape*, double>>;  ///< each with its value
  enum class Overlap { adds, later_wins };

  ShapeMap() = default;
  ShapeMap(const Case& setup, const Shapes& shapes, Overlap overlap);

  bool is_empty() const { return index.empty(); }  ///< without shapes
  ShapeCover at(std::int64_t i, std::int64_t j, int level) const {
    return is_empty() ? ShapeCover{0, 0, 0, 0} : cover_in(index.data(), runs.data(), i, j, level);
  }

  std::vector<std::int64_t> index;
  std::vector<CoverRun> runs;
};

}  // namespace skerry::shallow_water
