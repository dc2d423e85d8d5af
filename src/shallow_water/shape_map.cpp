#include "shallow_water/shape_map.hpp"

#include "shallow_water/shapes.hpp"
#include "shallow_water/tiles.hpp"

#include <algorithm>

namespace skerry::shallow_water {
namespace {

struct ValuedRun : CellRun {
  double value;
};

void sort_unique(std::vector<std::int64_t>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Of one row of the finest cells, whose runs are in the order of their shapes.
std::vector<CoverRun> paint_row(const ValuedRun* first, const ValuedRun* end, bool adds) {
  std::vector<std::int64_t> breaks;
  for (const ValuedRun* run = first; run != end; ++run)
    breaks.insert(breaks.end(), {run->first, run->end});
  sort_unique(breaks);
  std::vector<CoverRun> row;
  row.reserve(breaks.size());
  for (const std::int64_t i : breaks) row.push_back({i, {0, 0, 0, 0}});
  for (const ValuedRun* run = first; run != end; ++run) {
    auto k = std::lower_bound(breaks.begin(), breaks.end(), run->first) - breaks.begin();
    for (; breaks[k] < run->end; ++k) {
      const double value = run->value + (adds ? row[k].cover.mean : 0);
      row[k].cover = {1, value, value, value};
    }
  }
  return row;
}

/// The row `j` of a level, from the next finer level.
std::vector<CoverRun> merge_rows(const Case& setup, const ShapeMap& map, std::int64_t j,
                                 int level) {
  const std::int64_t* finer = &map.index[std::int64_t{3} * (level + 1)];
  const IndexRange rows =
      IndexRange{2 * j - finer[0], 2 * j + 1 - finer[0]}.within({0, finer[1] - 1});
  std::vector<std::int64_t> breaks;
  for (auto k = map.index[finer[2] + rows.first]; k < map.index[finer[2] + rows.last + 1]; ++k)
    breaks.insert(breaks.end(), {map.runs[k].first / 2, (map.runs[k].first + 1) / 2});
  sort_unique(breaks);
  const double upper = area_weight(setup, 2 * j + 1, level + 1);
  const double north = upper / (upper + area_weight(setup, 2 * j, level + 1));
  std::vector<CoverRun> row;
  row.reserve(breaks.size());
  for (const std::int64_t i : breaks) {
    std::array<ShapeCover, 4> four{};
    for (int k = 0; k < 4; ++k) four[k] = map.at(2 * i + k % 2, 2 * j + k / 2, level + 1);
    const auto mean = [&](double ShapeCover::*of) {
      const double below = (four[0].*of + four[1].*of) / 2;
      return below + north * ((four[2].*of + four[3].*of) / 2 - below);
    };
    ShapeCover cover{mean(&ShapeCover::share), mean(&ShapeCover::mean), HUGE_VAL, -HUGE_VAL};
    for (const ShapeCover& child : four) {
      cover.lowest = min(cover.lowest, child.lowest);
      cover.highest = max(cover.highest, child.highest);
    }
    row.push_back({i, cover});
  }
  return row;
}

}  // namespace

ShapeMap::ShapeMap(const Case& setup, const Shapes& shapes, Overlap overlap) {
  if (shapes.empty()) return;
  std::vector<ValuedRun> all;
  for (const auto& [shape, value] : shapes) {
    for (const CellRun& run : cells_in(setup, *shape)) all.push_back({run, value});
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const ValuedRun& a, const ValuedRun& b) { return a.j < b.j; });
  const int finest = setup.domain.max_level;
  index.resize(std::int64_t{3} * (finest + 1));
  const ValuedRun* next = all.data();
  for (int level = finest; level >= 0 && !all.empty(); --level) {
    const IndexRange rows{all.front().j >> (finest - level), all.back().j >> (finest - level)};
    const std::array head = {rows.first, rows.size(), static_cast<std::int64_t>(index.size())};
    std::copy(head.begin(), head.end(), &index[std::int64_t{3} * level]);
    for (std::int64_t j = rows.first; j <= rows.last; ++j) {
      const ValuedRun* first = next;
      while (next != all.data() + all.size() && next->j == j) ++next;
      const std::vector<CoverRun> row = level == finest
                                            ? paint_row(first, next, overlap == Overlap::adds)
                                            : merge_rows(setup, *this, j, level);
      index.push_back(static_cast<std::int64_t>(runs.size()));
      runs.insert(runs.end(), row.begin(), row.end());
    }
    index.push_back(static_cast<std::int64_t>(runs.size()));
  }
}

}  // namespace skerry::shallow_water
