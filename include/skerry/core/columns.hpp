#pragma once

#include <skerry/core/arithmetic.hpp>

#include <cstring>

namespace skerry {

/// Structs whose members are all of type T, stored as one array for each member.
template <class T>
struct Columns {
  T* data = nullptr;
  std::int64_t stride = 0;

  /// Starts each column on a cache line, and keeps the columns of a row off the same cache set.
  static constexpr std::int64_t stride_for(std::int64_t rows) {
    return (ceil_div(rows, 32) | 1) * 32;
  }

  SKERRY_ANYWHERE T& operator()(std::int64_t row, int column) const {
    return data[column * stride + row];
  }

  /// The columns from this one on.
  SKERRY_ANYWHERE Columns from(int column) const { return {data + column * stride, stride}; }

  template <class Struct>
  SKERRY_ANYWHERE Struct load(std::int64_t row) const {
    T values[columns_in<Struct>];
    for (int column = 0; column < columns_in<Struct>; ++column)
      values[column] = (*this)(row, column);
    Struct result;
    memcpy(&result, values, sizeof result);
    return result;
  }

  template <class Struct>
  SKERRY_ANYWHERE void store(std::int64_t row, const Struct& from) const {
    T values[columns_in<Struct>];
    memcpy(values, &from, sizeof from);
    for (int column = 0; column < columns_in<Struct>; ++column)
      (*this)(row, column) = values[column];
  }

  template <class Struct>
  static constexpr int columns_in = sizeof(Struct) / sizeof(T);
};

}  // namespace skerry
