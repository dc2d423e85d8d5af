#pragma once

// The Runner for a CPU and that for a GPU. CMake compiles this file once for each SKERRY_EXEC and
// SKERRY_REAL.

#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "core/tuning/microphysics_transfer.hpp"
#include "microphysics/advance.hpp"
#include "microphysics/runner.hpp"

#include <skerry/core/parallel.hpp>
#include <skerry/core/transfer.hpp>

#include <algorithm>
#include <cstring>

namespace skerry::microphysics {

/// Works in place on a CPU, and needs no running Kokkos unless it owns the host's threads.
template <class Exec, class Real>
class HostRunner : public Runner<Real> {
 public:
  void run(const Tile<Real>& tile, const StepOptions& options, bool owns_host_threads) override {
    SKERRY_REQUIRE(memory_kind(tile.data[th]) != MemoryKind::device,
                   "the arrays are on the GPU, but the backend is the CPU's");
    const std::int64_t size =
        owns_host_threads ? scratch_size<Exec>(tile) : scratch_size<CallingThread>(tile);
    if (size > capacity_) {
      scratch_.reset(new Real[size]);  // make_unique would touch all of it, on this thread
      capacity_ = size;
    }
    const auto scratch = span_at(scratch_.get(), capacity_);
    if (!owns_host_threads) return advance(CallingThread(), tile, options, scratch);
    const Exec exec;
    advance(exec, tile, options, scratch);
    exec.fence();
  }

 private:
  std::unique_ptr<Real[]> scratch_;
  std::int64_t capacity_ = 0;
};

/// Copies between the GPU's packed tile and arrays that it can reach, each with its own strides.
/// Most of the state does not change in a step, and only what did goes back over the bus.
template <class Real>
struct PackSlab {
  static constexpr int state_arrays = qg + 1;

  TileViews<Real> packed;
  Span<Real> before;                ///< the state as it came in, [array][cell]
  Span<Real> outside[array_count];  ///< empty for those not to copy
  Strides strides[array_count];
  bool inward;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const auto nx = static_cast<std::uint32_t>(packed.nx);
    const std::uint32_t line = static_cast<std::uint32_t>(cell) / nx;
    const std::uint32_t j = line / static_cast<std::uint32_t>(packed.nz);
    const std::int64_t i = cell - std::int64_t{line} * nx;
    const std::int64_t k = line - j * packed.nz;
    const auto is_copied = [&](int array) {
      return outside[array].data() && !(is_plane(array) && k > 0);
    };
    const auto external = [&](int array) -> Real& {
      return outside[array][i * strides[array].i + k * strides[array].k + j * strides[array].j];
    };
    const auto internal = [&](int array) -> Real& {
      return packed.data[array][is_plane(array) ? j * packed.nx + i : cell];
    };
    const auto old = [&](int array) -> Real& {
      return before[array * packed.nx * packed.nz * packed.ny + cell];
    };

    Real value[array_count];  // all loads go first, to keep the bus full
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (is_copied(array)) value[array] = inward ? external(array) : internal(array);
    }
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (!is_copied(array)) continue;
      if (inward) {
        internal(array) = value[array];
        if (array < state_arrays) old(array) = value[array];
      } else if (array >= state_arrays || value[array] != old(array)) {
        external(array) = value[array];
      }
    }
  }
};

/// Works in place if every array is on the GPU. Otherwise the tile goes through in slabs of rows.
/// The GPU reads and writes pinned arrays itself. Ordinary ones pass through two pinned buffers,
/// which the host fills and empties while the GPU works on the other.
template <class Exec, class Real>
class GpuRunner : public Runner<Real> {
 public:
  void run(const Tile<Real>& tile, const StepOptions& options, bool owns_host_threads) override {
    if (tile.nx == 0 || tile.ny == 0) return;
    use_kokkos_gpu_on_this_thread();
    bool all_on_gpu = true;
    bool any_staged = false;
    for (int array = 0; array < array_count; ++array) {
      const MemoryKind kind = tile.data[array] ? kind_of(tile, array) : MemoryKind::device;
      staged_[array] = kind == MemoryKind::ordinary;
      any_staged = any_staged || staged_[array];
      all_on_gpu = all_on_gpu && kind == MemoryKind::device;
    }
    if (!all_on_gpu) return run_in_slabs(tile, options, any_staged, owns_host_threads);
    const std::lock_guard<std::mutex> lock(gpu_mutex());
    reserve(scratch_, "skerry::microphysics::scratch", scratch_size<Exec>(tile));
    advance(Exec(), tile, options, span(scratch_));
    Exec().fence();
  }

 private:
  using Shape = tuning::MicrophysicsTransfer;

  /// Of an array's two ends, the one that is farther from the GPU.
  static MemoryKind kind_of(const Tile<Real>& tile, int array) {
    const Real* first = tile.data[array];
    return std::min(memory_kind(first), memory_kind(first + tile.last_offset(array)));
  }

  void run_in_slabs(const Tile<Real>& tile, const StepOptions& options, bool any_staged,
                    bool in_parallel) {
    const std::int64_t rows = rows_within(tile, Shape::cells_a_slab(any_staged, options.steps));
    const std::int64_t slabs = ceil_div(tile.ny, rows);
    const auto slab = [&](std::int64_t n) {
      return tile.rows(n * rows, std::min(rows, tile.ny - n * rows));
    };
    const auto buffer = [&](std::int64_t n) { return slab(n).packed(staging_.host(n).data()); };
    {
      const std::lock_guard<std::mutex> lock(gpu_mutex());
      reserve(scratch_, "skerry::microphysics::scratch", scratch_size<Exec>(slab(0)));
      const std::int64_t size = slab(0).packed_size();
      staging_.reserve("skerry::microphysics::slab", size, any_staged ? size : 0, slabs);
      reserve(before_, "skerry::microphysics::before",
              PackSlab<Real>::state_arrays * slab(0).padded(th));
    }
    pipeline(
        slabs,
        [&](std::int64_t n) {
          if (any_staged) copy_on_host(slab(n), buffer(n), true, in_parallel);
        },
        [] {
          const std::lock_guard<std::mutex> lock(gpu_mutex());
          Exec().fence();
        },
        [&](std::int64_t n) {
          const std::lock_guard<std::mutex> lock(gpu_mutex());
          enqueue(Exec(), slab(n), any_staged ? buffer(n) : slab(n), options);
        },
        [&](std::int64_t n) {
          if (any_staged) copy_on_host(slab(n), buffer(n), false, in_parallel);
        });
  }

  void enqueue(const Exec& exec, const Tile<Real>& slab, const Tile<Real>& buffer,
               const StepOptions& options) {
    const Tile<Real> packed = slab.packed(staging_.device(0).data());
    const auto copy = [&](const char* label, bool inward) {
      PackSlab<Real> kernel{TileViews<Real>(packed), span(before_), {}, {}, inward};
      for (int array = 0; array < array_count; ++array) {
        const Tile<Real>& source = staged_[array] ? buffer : slab;
        if (inward ? is_read(array) : is_written(array))
          kernel.outside[array] = TileViews<Real>::span_of(source, array);
        kernel.strides[array] = source.strides(array);
      }
      par_for(label, exec, slab.nx * slab.nz * slab.ny, kernel);
    };
    copy("skerry::microphysics::pack", true);
    advance(exec, packed, options, span(scratch_));
    copy("skerry::microphysics::unpack", false);
  }

  /// The callers' arrays have i contiguous.
  void copy_on_host(const Tile<Real>& slab, const Tile<Real>& buffer, bool inward,
                    bool in_parallel) const {
    const auto copy_lines = [&](std::int64_t first, std::int64_t last) {
      for (int array = 0; array < array_count; ++array) {
        if (!staged_[array] || !(inward ? is_read(array) : is_written(array))) continue;
        for (std::int64_t line = first; line < last; ++line) {
          const std::int64_t k = line % slab.nz;
          if (k >= slab.levels(array)) continue;
          const auto start = [&](const Tile<Real>& of) {
            return of.data[array] + k * of.strides(array).k + line / slab.nz * of.strides(array).j;
          };
          std::memcpy(start(inward ? buffer : slab), start(inward ? slab : buffer),
                      slab.nx * sizeof(Real));
        }
      }
    };
    const std::int64_t lines = slab.nz * slab.ny;
    in_parallel ? for_each_block(lines, ceil_div(8192, slab.nx), copy_lines) : copy_lines(0, lines);
  }

  bool staged_[array_count] = {};
  Vector<Real, Exec> scratch_;
  Vector<Real, Exec> before_;
  StagingBuffer<Real, Exec> staging_;  ///< kernels, not copies, move data between its buffers
};

template <class Real>
template <class Exec>
std::unique_ptr<Runner<Real>> Runner<Real>::make_on() {
  return std::make_unique<
      std::conditional_t<is_gpu<Exec>, GpuRunner<Exec, Real>, HostRunner<Exec, Real>>>();
}

template std::unique_ptr<Runner<SKERRY_REAL>> Runner<SKERRY_REAL>::make_on<SKERRY_EXEC>();

}  // namespace skerry::microphysics
