#pragma once

// How a slab of rows lies in the buffers between a host's ordinary arrays and the GPU.
//
// The bus and the host's memory set the time of such a call, and most of the air has no cloud. So
// each line of cells is cut into segments. A segment of condensate that is all zero is neither
// copied nor sent, and a segment of the state comes back only if the step has changed it.

#include "microphysics/tile.hpp"

#include <cstdint>

namespace skerry::microphysics {

constexpr bool is_condensate(int array) { return array >= qc && array <= qg; }

/// A bit for each array of the state.
using StateBits = std::uint8_t;

/// The segments of a slab. Its lines are padded to whole segments, which keeps those aligned.
struct Segments {
  static constexpr int longest = 32;  ///< a warp reads 128 bytes of floats as one request

  int length = 1;
  std::int64_t in_line = 0;
  std::int64_t lines = 0;

  template <class Real>
  explicit Segments(const Tile<Real>& slab) : lines(slab.nz * slab.ny) {
    while (length < longest && length < slab.nx) length *= 2;
    in_line = (slab.nx + length - 1) / length;
  }

  constexpr std::int64_t count() const { return in_line * lines; }
  constexpr std::int64_t pitch() const { return in_line * length; }
  constexpr std::int64_t cells() const { return count() * length; }
};

/// The slab with its lines padded, for the sizes of buffers.
template <class Real>
Tile<Real> widened(Tile<Real> slab) {
  slab.nx = Segments(slab).pitch();
  return slab;
}

/// The slab's shape and set of arrays in a buffer of widened(slab).packed_size() elements.
template <class Real>
Tile<Real> in_segments(const Tile<Real>& slab, Real* buffer) {
  Tile<Real> packed = widened(slab).packed(buffer);
  packed.nx = slab.nx;
  return packed;
}

/// A slab, and its stand-in in pinned memory. The slab's arrays have i contiguous.
template <class Real>
struct StagedSlab {
  Tile<Real> slab;
  Tile<Real> buffer;   ///< without the arrays that the GPU can reach where they are
  StateBits* empty;    ///< of each segment: the arrays that are zero, and not in the buffer
  StateBits* changed;  ///< of each segment: the arrays that the GPU has written to the buffer

  /// Copy the lines from `first` to before `last` to the buffer, and back.
  void fill(std::int64_t first, std::int64_t last) const;
  void drain(std::int64_t first, std::int64_t last) const;
};

}  // namespace skerry::microphysics
