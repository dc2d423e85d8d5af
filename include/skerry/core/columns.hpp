#pragma once

#include <skerry/core/launch.hpp>

#include <cstring>

namespace skerry {

/// A structure of arrays: structs whose members are all of type T, stored with a column for each
/// member. It does not own the memory. A build with bounds checks checks both rows and columns.
template <class T>
class Columns {
 public:
  template <class Struct>
  static constexpr int columns_in = sizeof(Struct) / sizeof(T);

  /// Starts each column on a cache line, and keeps the columns of a row off the same cache set.
  static constexpr std::int64_t stride_for(std::int64_t rows) {
    return (ceil_div(rows, 32) | 1) * 32;
  }

  Columns() = default;

  /// Cuts `values` into columns of `stride` elements, of which the first `rows` are used.
  Columns(const Span<T>& values, std::int64_t rows, std::int64_t stride)
      : table_(
            Kokkos::subview(Table(values.data(), stride, stride > 0 ? values.size() / stride : 0),
                            Kokkos::make_pair(std::int64_t{0}, rows), Kokkos::ALL)) {}

  /// Columns without gaps between them.
  Columns(const Span<T>& values, std::int64_t rows) : Columns(values, rows, rows) {}

  KOKKOS_FORCEINLINE_FUNCTION bool empty() const { return table_.extent(1) == 0; }

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(std::int64_t row, std::int64_t column) const {
    return table_(row, column);
  }

  /// The struct in the columns from `first` on.
  template <class Struct>
  KOKKOS_FORCEINLINE_FUNCTION Struct load(std::int64_t row, std::int64_t first = 0) const {
    T values[columns_in<Struct>];
    for (int k = 0; k < columns_in<Struct>; ++k) values[k] = table_(row, first + k);
    Struct result;
    copy_bytes(&result, values, sizeof result);
    return result;
  }

  template <class Struct>
  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t row, const Struct& from,
                                         std::int64_t first = 0) const {
    T values[columns_in<Struct>];
    copy_bytes(values, &from, sizeof from);
    for (int k = 0; k < columns_in<Struct>; ++k) table_(row, first + k) = values[k];
  }

 private:
  using Table =
      Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

  Table table_;
};

}  // namespace skerry
