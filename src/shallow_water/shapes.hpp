#pragma once

// Shapes and lines as the finest cells see them.

#include <skerry/shallow_water/case.hpp>

namespace skerry::shallow_water {

/// The finest cells from `first` to before `end` in the row `j`.
struct CellRun {
  std::int64_t j, first, end;
};

/// The finest cells whose centres lie in a shape, by rising j and i. The runs do not overlap. The
/// time taken follows the rows that each edge spans.
std::vector<CellRun> cells_in(const Case& setup, const Shape& shape);

/// The finest cell at a point, or the nearest one, as i and j.
std::array<std::int64_t, 2> cell_at(const Case& setup, const Point& point);

/// The face between the finest cell (i, j) and the one before it along `axis`. Either may lie just
/// outside the domain.
struct CrossedFace {
  std::int64_t i, j;
  int axis;
  int sign;     ///< 1 if flow toward (i, j) passes from the line's left to its right, else -1
  int segment;  ///< of the line
};

/// The faces whose two cells have their centres on opposite sides of a line. They join up, so no
/// water passes between them.
std::vector<CrossedFace> faces_along(const Case& setup, const Line& line);

}  // namespace skerry::shallow_water
