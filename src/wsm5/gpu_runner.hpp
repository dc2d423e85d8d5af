#pragma once

#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "wsm5/advance.hpp"
#include "wsm5/runner.hpp"

#include <array>
#include <cstring>
#include <mutex>

namespace skerry::wsm5::detail {

/// Copies between the GPU's packed tile and arrays that it can reach, each with its own strides.
/// Most of the state does not change in a step, and only what did goes back over the bus.
template <class Real>
struct Exchange {
  static constexpr int state_arrays = qs + 1;

  Tile<Real> packed;
  Real* before;                ///< the state as it came in, [array][cell]
  Real* outside[array_count];  ///< null for those not to copy
  Strides strides[array_count];
  bool inward;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const auto nx = static_cast<std::uint32_t>(packed.nx);
    const std::uint32_t line = static_cast<std::uint32_t>(cell) / nx;
    const std::uint32_t j = line / static_cast<std::uint32_t>(packed.nz);
    const std::int64_t i = cell - std::int64_t{line} * nx;
    const std::int64_t k = line - j * packed.nz;
    const auto is_copied = [&](int array) { return outside[array] && !(is_plane(array) && k > 0); };
    const auto far = [&](int array) -> Real& {
      return outside[array][i * strides[array].i + k * strides[array].k + j * strides[array].j];
    };
    const auto near = [&](int array) -> Real& {
      return packed.data[array][is_plane(array) ? j * packed.nx + i : cell];
    };
    const auto old = [&](int array) -> Real& {
      return before[array * packed.nx * packed.nz * packed.ny + cell];
    };

    Real value[array_count];  // all loads go first, to keep the bus full
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (is_copied(array)) value[array] = inward ? far(array) : near(array);
    }
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (!is_copied(array)) continue;
      if (inward) {
        near(array) = value[array];
        if (array < state_arrays) old(array) = value[array];
      } else if (array >= state_arrays || value[array] != old(array)) {
        far(array) = value[array];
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
  void run(const Tile<Real>& tile, const Request& request, bool owns_host_threads) override {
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
    if (!all_on_gpu) return run_in_slabs(tile, request, any_staged, owns_host_threads);
    const std::lock_guard<std::mutex> lock(gpu_mutex());
    reserve(scratch_, "skerry::wsm5::scratch", scratch_size<Exec>(tile));
    advance(Exec(), tile, request, scratch_.data());
    Exec().fence();
  }

 private:
  using Shape = tuning::Wsm5<true>;

  /// The more distant of its two ends.
  static MemoryKind kind_of(const Tile<Real>& tile, int array) {
    const Strides& step = tile.strides(array);
    const Real* last =
        tile.data[array] + (tile.nx - 1) * step.i + (tile.nz - 1) * step.k + (tile.ny - 1) * step.j;
    return std::min(memory_kind(tile.data[array]), memory_kind(last));
  }

  void run_in_slabs(const Tile<Real>& tile, const Request& request, bool any_staged,
                    bool in_parallel) {
    const std::int64_t rows = rows_within(tile, Shape::cells_a_slab(any_staged, request.steps));
    const std::int64_t slabs = ceil_div(tile.ny, rows);
    const auto slab = [&](std::int64_t n) {
      return tile.rows(n * rows, std::min(rows, tile.ny - n * rows));
    };
    const auto buffer = [&](std::int64_t n) { return slab(n).packed(host_[n % 2].data()); };
    {
      const std::lock_guard<std::mutex> lock(gpu_mutex());
      reserve(scratch_, "skerry::wsm5::scratch", scratch_size<Exec>(slab(0)));
      reserve(device_, "skerry::wsm5::slab", slab(0).packed_size());
      reserve(before_, "skerry::wsm5::before", Exchange<Real>::state_arrays * slab(0).padded(th));
      for (int slot = 0; slot < std::min<std::int64_t>(slabs, 2) && any_staged; ++slot) {
        reserve(host_[slot], "skerry::wsm5::host_slab", slab(0).packed_size());
      }
    }
    for (std::int64_t n = 0; n <= slabs; ++n) {
      if (n < slabs && any_staged) copy_on_host(slab(n), buffer(n), true, in_parallel);
      {
        const std::lock_guard<std::mutex> lock(gpu_mutex());
        const Exec exec;
        if (n > 0) exec.fence();
        if (n < slabs) enqueue(exec, slab(n), any_staged ? buffer(n) : slab(n), request);
      }
      if (n > 0 && any_staged) copy_on_host(slab(n - 1), buffer(n - 1), false, in_parallel);
    }
  }

  void enqueue(const Exec& exec, const Tile<Real>& slab, const Tile<Real>& buffer,
               const Request& request) {
    const Tile<Real> packed = slab.packed(device_.data());
    const auto exchange = [&](const char* label, bool inward) {
      Exchange<Real> kernel{packed, before_.data(), {}, {}, inward};
      for (int array = 0; array < array_count; ++array) {
        const Tile<Real>& source = staged_[array] ? buffer : slab;
        if (inward ? is_read(array) : is_written(array)) kernel.outside[array] = source.data[array];
        kernel.strides[array] = source.strides(array);
      }
      Kokkos::parallel_for(label, range(exec, slab.nx * slab.nz * slab.ny), kernel);
    };
    exchange("skerry::wsm5::fetch", true);
    advance(exec, packed, request, scratch_.data());
    exchange("skerry::wsm5::deliver", false);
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
  Vector<Real, Exec> device_;
  Vector<Real, Exec> before_;
  std::array<Kokkos::View<Real*, HostVisibleSpace<Exec>>, 2> host_;
};

}  // namespace skerry::wsm5::detail
