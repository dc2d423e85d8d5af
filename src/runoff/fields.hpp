#pragma once

// How kernels read and write a Field.

#include <skerry/core/launch.hpp>
#include <skerry/core/require.hpp>

namespace skerry::runoff::detail {

struct Shape {
  std::int64_t steps, cells;
  int members;
};

/// A Field in whichever memory the kernel runs on.
template <class T>
using FieldSpan =
    Kokkos::View<T***, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
using Input = FieldSpan<const double>;  ///< may have one cell, and fewer members
using Output = FieldSpan<double>;       ///< empty if it is not wanted

KOKKOS_FORCEINLINE_FUNCTION double read(const Input& field, std::int64_t step, std::int64_t cell,
                                        int member) {
  return field(step, field.extent(1) == 1 ? 0 : cell, member % field.extent_int(2));
}

KOKKOS_FORCEINLINE_FUNCTION void write(const Output& field, std::int64_t step, std::int64_t cell,
                                       int member, double value) {
  if (field.data() != nullptr) field(step, cell, member) = value;
}

inline Shape shape_of(const Input& view) {
  return {static_cast<std::int64_t>(view.extent(0)), static_cast<std::int64_t>(view.extent(1)),
          view.extent_int(2)};
}

inline std::ostream& operator<<(std::ostream& text, const Shape& shape) {
  return text << "(" << shape.steps << ", " << shape.cells << ", " << shape.members << ")";
}

inline Input input_of(const char* name, const Input& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(own.steps == wanted.steps && (own.cells == 1 || own.cells == wanted.cells) &&
                     own.members > 0 && wanted.members % own.members == 0 &&
                     view.span_is_contiguous(),
                 name << " has the extents " << own << ", which do not serve " << wanted);
  return view;
}

inline Output output_of(const char* name, const Output& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(view.size() == 0 || (own.steps >= wanted.steps && own.cells == wanted.cells &&
                                      own.members == wanted.members && view.span_is_contiguous()),
                 name << " has the extents " << own << ", but needs " << wanted);
  return view.size() == 0 ? Output() : view;
}

inline void require_run(std::int64_t cells, int members, double step_hours) {
  SKERRY_REQUIRE(cells >= 0 && members > 0,
                 "there cannot be " << cells << " cells of " << members << " members");
  SKERRY_REQUIRE(step_hours >= 1.0 / 3600 && step_hours <= 24,
                 "step_hours is " << step_hours << ", but must be from a second to 24");
}

}  // namespace skerry::runoff::detail
