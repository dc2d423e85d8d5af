#include "microphysics/staging.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace skerry::microphysics {
namespace {

template <class Real>
Real* line_of(const Tile<Real>& tile, int array, std::int64_t k, std::int64_t j) {
  return tile.data[array] + k * tile.strides(array).k + j * tile.strides(array).j;
}

/// Calls visit(segment, first cell, cells). A whole segment's count is a constant, so that the
/// compiler copies it with a few vector instructions.
template <class Visit>
void for_each_segment(std::int64_t nx, const Visit& visit) {
  const std::int64_t whole = nx / Segments::longest;
  for (std::int64_t n = 0; n < whole; ++n)
    visit(n, n * Segments::longest, std::integral_constant<int, Segments::longest>());
  if (const auto rest = static_cast<int>(nx % Segments::longest); rest > 0)
    visit(whole, whole * Segments::longest, rest);
}

/// For the next line, since a CPU does not foresee the short runs in twenty arrays.
template <bool IsWritten, class Real>
void prefetch_segment(const Real* first) {
  constexpr int cache_line = 64 / sizeof(Real);
  for (int i = 0; i < Segments::longest; i += cache_line)
    __builtin_prefetch(first + i, IsWritten, 2);
}

/// By their bits, since a host that flushes denormal numbers would compare those equal to zero.
template <class Real, class Count>
bool are_all_zero(const Real* values, Count count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  Bits any = 0;
  for (int i = 0; i < static_cast<int>(count); ++i) {
    Bits bits = 0;
    std::memcpy(&bits, values + i, sizeof bits);
    any |= bits;
  }
  return any == 0;
}

}  // namespace

template <class Real>
void StagedSlab<Real>::fill(std::int64_t first, std::int64_t last) const {
  const std::int64_t in_line = Segments(slab).in_line;
  std::fill(empty + first * in_line, empty + last * in_line, 0);
  std::fill(changed + first * in_line, changed + last * in_line, 0);
  for (std::int64_t line = first; line < last; ++line) {
    const std::int64_t k = line % slab.nz;
    const std::int64_t j = line / slab.nz;
    StateBits* const is_empty = empty + line * in_line;
    for (int array = 0; array < array_count; ++array) {
      if (!buffer.data[array] || !is_read(array) || k >= slab.levels(array)) continue;
      const Real* const from = line_of(slab, array, k, j);
      Real* const to = line_of(buffer, array, k, j);
      for_each_segment(slab.nx, [&](std::int64_t segment, std::int64_t i, auto count) {
        prefetch_segment<false>(from + i + slab.field.k);
        if (is_condensate(array) && are_all_zero(from + i, count)) {
          is_empty[segment] |= 1 << array;
        } else {
          prefetch_segment<true>(to + i + buffer.field.k);
          std::memcpy(to + i, from + i, count * sizeof(Real));
        }
      });
    }
  }
}

template <class Real>
void StagedSlab<Real>::drain(std::int64_t first, std::int64_t last) const {
  const std::int64_t in_line = Segments(slab).in_line;
  for (std::int64_t line = first; line < last; ++line) {
    const std::int64_t k = line % slab.nz;
    const std::int64_t j = line / slab.nz;
    const StateBits* const is_changed = changed + line * in_line;
    for (int array = 0; array < array_count; ++array) {
      if (!buffer.data[array] || !is_written(array) || k >= slab.levels(array)) continue;
      const Real* const from = line_of(buffer, array, k, j);
      Real* const to = line_of(slab, array, k, j);
      for_each_segment(slab.nx, [&](std::int64_t segment, std::int64_t i, auto count) {
        if (!is_state(array) || (is_changed[segment] >> array & 1) != 0)
          std::memcpy(to + i, from + i, count * sizeof(Real));
      });
    }
  }
}

template struct StagedSlab<float>;
template struct StagedSlab<double>;

}  // namespace skerry::microphysics
