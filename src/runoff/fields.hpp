#pragma once

// How kernels read and write a Field.

#include <skerry/core/launch.hpp>
#include <skerry/core/require.hpp>

namespace skerry::runoff::detail {

struct Shape {
  std::int64_t steps, cells;
  int members;
};

struct Input {
  const double* data;
  std::int64_t cells;
  int members;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(std::int64_t step, std::int64_t cell,
                                                int member) const {
    return data[(step * cells + (cells == 1 ? 0 : cell)) * members + member % members];
  }
};

struct Output {
  double* data;  ///< null if it is not wanted
  std::int64_t rows;
  int members;

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(std::int64_t step, std::int64_t row,
                                                 int member) const {
    return data[(step * rows + row) * members + member];
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t step, std::int64_t row, int member,
                                       double value) const {
    if (data != nullptr) (*this)(step, row, member) = value;
  }
};

template <class View>
Shape shape_of(const View& view) {
  return {static_cast<std::int64_t>(view.extent(0)), static_cast<std::int64_t>(view.extent(1)),
          view.extent_int(2)};
}

inline std::ostream& operator<<(std::ostream& text, const Shape& shape) {
  return text << "(" << shape.steps << ", " << shape.cells << ", " << shape.members << ")";
}

template <class View>
Input input_of(const char* name, const View& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(own.steps == wanted.steps && (own.cells == 1 || own.cells == wanted.cells) &&
                     own.members > 0 && wanted.members % own.members == 0 &&
                     view.span_is_contiguous(),
                 name << " has the extents " << own << ", which do not serve " << wanted);
  return {view.data(), own.cells, own.members};
}

template <class View>
Output output_of(const char* name, const View& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(view.size() == 0 || (own.steps >= wanted.steps && own.cells == wanted.cells &&
                                      own.members == wanted.members && view.span_is_contiguous()),
                 name << " has the extents " << own << ", but needs " << wanted);
  return {view.size() == 0 ? nullptr : view.data(), own.cells, own.members};
}

inline void require_run(std::int64_t cells, int members, double step_hours) {
  SKERRY_REQUIRE(cells >= 0 && members > 0,
                 "there cannot be " << cells << " cells of " << members << " members");
  SKERRY_REQUIRE(step_hours >= 1.0 / 3600 && step_hours <= 24,
                 "step_hours is " << step_hours << ", but must be from a second to 24");
}

}  // namespace skerry::runoff::detail
