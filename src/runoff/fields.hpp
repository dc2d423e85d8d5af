#pragma once

// How kernels read and write a Field.

#include <skerry/core/launch.hpp>

namespace skerry::runoff::detail {

/// A Field in whichever memory the kernel runs on.
template <class T>
using FieldSpan =
    Kokkos::View<T***, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
using Input = FieldSpan<const double>;  ///< may have one cell, and fewer members
using Output = FieldSpan<double>;       ///< empty if it is not wanted

KOKKOS_FORCEINLINE_FUNCTION double read(const Input& field, std::int64_t step, std::int64_t cell,
                                        int member) {
  const int members = field.extent_int(2);
  return field(step, field.extent(1) == 1 ? 0 : cell,
               member < members ? member
               : members == 1   ? 0
                                : member % members);
}

KOKKOS_FORCEINLINE_FUNCTION void write(const Output& field, std::int64_t step, std::int64_t cell,
                                       int member, double value) {
  if (field.data() != nullptr) field(step, cell, member) = value;
}

/// One member of one cell. Items are numbered cell * members + member.
struct Item {
  std::int64_t cell;
  int member;

  KOKKOS_FORCEINLINE_FUNCTION static Item numbered(std::int64_t item, int members) {
    return {item / members, static_cast<int>(item % members)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Item next(int members) const {
    return member + 1 < members ? Item{cell, member + 1} : Item{cell + 1, 0};
  }
};

}  // namespace skerry::runoff::detail
