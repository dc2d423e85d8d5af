#pragma once

// The way of a host's arrays through the GPU. The tests run it on a CPU too.

#include "core/gpu_memory.hpp"
#include "core/host_threads.hpp"
#include "core/start_up.hpp"
#include "core/tuning/microphysics_transfer.hpp"
#include "microphysics/advance.hpp"
#include "microphysics/runner.hpp"
#include "microphysics/staging.hpp"

#include <skerry/core/workspace.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace skerry::microphysics {

/// What the two kernels share that copy a slab between the GPU's memory and any that it can reach.
/// A work item is a cell of a padded line.
template <class Real>
struct SlabCopy {
  static constexpr int state_arrays = qg + 1;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

  Segments segments;
  std::uint32_t nx, nz;
  Span<Real> packed[array_count] = {};
  Span<Real> before = {};                ///< the state as it came in, [array][cell]
  Span<Real> outside[array_count] = {};  ///< the host's array, or its stand-in; empty if absent
  Strides strides[array_count] = {};
  StateBits staged = 0;
  Span<StateBits> empty = {};
  Span<StateBits> changed = {};

  struct Cell {
    std::uint32_t index, i, k, j, segment;
  };

  KOKKOS_FORCEINLINE_FUNCTION Cell cell_at(std::int64_t item) const {
    const auto index = static_cast<std::uint32_t>(item);
    const auto pitch = static_cast<std::uint32_t>(segments.pitch());
    const std::uint32_t line = index / pitch;
    return {index, index % pitch, line % nz, line / nz, index / segments.length};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int array, const Cell& cell) const {
    return outside[array].data() && !(is_plane(array) && cell.k > 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real& external(int array, const Cell& cell) const {
    const Strides& step = strides[array];
    return outside[array][cell.i * step.i + cell.k * step.k + cell.j * step.j];
  }

  KOKKOS_FORCEINLINE_FUNCTION Real& internal(int array, const Cell& cell) const {
    return packed[array][is_plane(array) ? cell.j * segments.pitch() + cell.i : cell.index];
  }

  KOKKOS_FORCEINLINE_FUNCTION Real& old(int array, std::uint32_t index) const {
    return before[array * segments.cells() + index];
  }
};

template <class Real>
struct PackSlab : SlabCopy<Real> {
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const auto cell = this->cell_at(item);
    if (cell.i >= this->nx) return;
    const StateBits zero = this->staged != 0 ? this->empty[cell.segment] : 0;
    Real value[array_count] = {};  // all loads go first, to keep the bus full
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (is_read(array) && !is_condensate(array) && this->has(array, cell))
        value[array] = this->external(array, cell);
    }
    SKERRY_UNROLL
    for (int array = qc; array <= qg; ++array) {
      if (this->has(array, cell) && (zero >> array & 1) == 0)
        value[array] = this->external(array, cell);
    }
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (!is_read(array) || !this->has(array, cell)) continue;
      this->internal(array, cell) = value[array];
      if (is_state(array)) this->old(array, cell.index) = value[array];
    }
  }
};

/// Of the state, a stand-in gets the segments that changed, and any other array the cells.
template <class Real>
struct UnpackSlab : SlabCopy<Real> {
  using Bits = typename SlabCopy<Real>::Bits;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const auto cell = this->cell_at(item);
    if (cell.i >= this->nx) return;
    const auto length = static_cast<std::uint32_t>(this->segments.length);
    const std::uint32_t place = cell.index - cell.segment * length;
    const std::uint32_t count = min(length, this->nx - (cell.i - place));
    unsigned written = 0;
    SKERRY_UNROLL
    for (int array = 0; array < this->state_arrays; ++array) {
      if (!this->has(array, cell)) continue;
      const bool is_staged = (this->staged >> array & 1) != 0;
      if (is_staged ? differs(array, cell.index - place, count) : differs(array, cell.index, 1))
        written |= 1U << array;
    }
    SKERRY_UNROLL
    for (int array = 0; array < array_count; ++array) {
      if (!is_written(array) || !this->has(array, cell)) continue;
      if (!is_state(array) || (written >> array & 1) != 0)
        this->external(array, cell) = this->internal(array, cell);
    }
    if (place == 0 && (written & this->staged) != 0)
      this->changed[cell.segment] = static_cast<StateBits>(written);
  }

  /// By bits, so that the sign of a zero does not depend on where the segments fall.
  KOKKOS_FORCEINLINE_FUNCTION bool differs(int array, std::uint32_t first,
                                           std::uint32_t count) const {
    Bits any = 0;
    for (std::uint32_t index = first; index < first + count; ++index)
      any |= same_bits<Bits>(this->packed[array][index]) ^ same_bits<Bits>(this->old(array, index));
    return any != 0;
  }
};

/// The side instances that all runners share. Kokkos 3.4 makes one only on the thread that started
/// it, so a host's other threads must find theirs ready. Hold gpu_mutex() to use the pool.
template <class Exec>
class InstancePool {
 public:
  using Instance = std::shared_ptr<const SideInstance<Exec>>;

  static InstancePool& get() {
    static auto* const pool = new InstancePool;  // emptied when Kokkos stops
    return *pool;
  }

  /// On the thread that started Kokkos.
  void reserve(std::size_t count) {
    if (instances_.empty()) before_kokkos_stops([this] { instances_.clear(); });
    while (instances_.size() < count) instances_.push_back(std::make_shared<SideInstance<Exec>>());
  }

  /// Each in turn; null if there is none.
  Instance next() {
    return instances_.empty() ? nullptr : instances_[taken_++ % instances_.size()];
  }

 private:
  std::vector<Instance> instances_;
  std::size_t taken_ = 0;
};

/// Works in place if every array is on the GPU. Otherwise the tile goes through in slabs of rows,
/// which take turns on a few streams: while the host copies one, others cross the bus in either
/// direction or are computed. So do the slabs of other threads' runners. The GPU reads and writes
/// pinned arrays itself, and ordinary ones through stand-ins (staging.hpp).
template <class Exec, class Real>
class GpuRunner : public Runner<Real> {
 public:
  GpuRunner() = default;
  /// For tests, which want many slabs of a small tile.
  explicit GpuRunner(std::int64_t cells_a_slab) : cells_a_slab_(cells_a_slab) {}

  void prepare_for_threads() override {
    const int threads = Kokkos::DefaultHostExecutionSpace().concurrency();
    const auto lock = lock_gpu();
    InstancePool<Exec>::get().reserve(min(Shape::streams * threads, +Shape::most_streams));
  }

  void run(const Tile<Real>& tile, const StepOptions& options, bool owns_host_threads) override {
    if (tile.nx == 0 || tile.ny == 0) return;
    use_kokkos_gpu_on_this_thread();
    bool all_on_gpu = true;
    bool all_staged = true;
    any_staged_ = false;
    for (int array = 0; array < array_count; ++array) {
      is_staged_[array] = false;
      if (!tile.data[array]) continue;
      const MemoryKind kind = kind_of(tile, array);
      is_staged_[array] = kind == MemoryKind::ordinary;
      any_staged_ = any_staged_ || is_staged_[array];
      all_staged = all_staged && is_staged_[array];
      all_on_gpu = all_on_gpu && kind == MemoryKind::device;
    }
    if (all_on_gpu) return run_in_place(tile, options);
    if (!all_staged) {  // the caller's own kernels may still be writing them
      const auto lock = lock_gpu();
      Exec().fence();
    }
    run_in_slabs(tile, options, owns_host_threads);
  }

 private:
  using Shape = tuning::MicrophysicsTransfer;
  template <class T>
  using Pinned = Kokkos::View<T*, HostVisibleSpace<Exec>>;

  /// A stream, and the buffers of the slab that is on it.
  struct Stream {
    typename InstancePool<Exec>::Instance instance;  ///< null for the default one
    Vector<Real, Exec> packed, before, scratch;
    Pinned<Real> stand_in;
    Pinned<StateBits> bits;

    Exec exec() const { return instance ? instance->get() : Exec(); }
  };

  /// The lock is held for a few launches, which is less than a sleeping thread takes to wake.
  static std::unique_lock<std::mutex> lock_gpu() {
    std::unique_lock<std::mutex> lock(gpu_mutex(), std::defer_lock);
    while (!lock.try_lock()) std::this_thread::yield();
    return lock;
  }

  /// Of an array's two ends, the one that is farther from the GPU.
  static MemoryKind kind_of(const Tile<Real>& tile, int array) {
    const MemoryKind first = memory_kind(tile.data[array]);
    if (first == MemoryKind::ordinary) return first;
    return std::min(first, memory_kind(tile.data[array] + tile.last_offset(array)));
  }

  void run_in_place(const Tile<Real>& tile, const StepOptions& options) {
    const std::lock_guard<std::mutex> lock(gpu_mutex());
    reserve(scratch_, "skerry::microphysics::scratch", scratch_size<Exec>(tile));
    advance(Exec(), tile, options, span(scratch_));
    Exec().fence();
  }

  void run_in_slabs(const Tile<Real>& tile, const StepOptions& options, bool in_parallel) {
    const std::int64_t cells =
        cells_a_slab_.value_or(Shape::cells_a_slab(any_staged_, in_parallel, options.steps));
    const std::int64_t most_rows = max<std::int64_t>(cells / (widened(tile).nx * tile.nz), 1);
    const std::int64_t rows = ceil_div(tile.ny, ceil_div(tile.ny, most_rows));
    const std::int64_t slabs = ceil_div(tile.ny, rows);
    const std::int64_t streams = min<std::int64_t>(slabs, Shape::streams);
    prepare(streams, tile.rows(0, rows), min<std::int64_t>(most_rows - rows, 2), in_parallel);

    const auto slab = [&](std::int64_t n) {
      return staged(streams_[n % streams], tile.rows(n * rows, min(rows, tile.ny - n * rows)));
    };
    for (std::int64_t n = 0; n < slabs + streams; ++n) {
      const Stream& stream = streams_[n % streams];
      if (n >= streams) {
        stream.exec().fence();
        copy_on_host(slab(n - streams), &StagedSlab<Real>::drain, in_parallel);
      }
      if (n < slabs) {
        copy_on_host(slab(n), &StagedSlab<Real>::fill, in_parallel);
        enqueue(stream, slab(n), options);
      }
    }
  }

  /// Buffers that must grow get room for `spare_rows` more. A host's tiles differ by a row, any of
  /// them may get this runner, and to allocate takes longer than a step.
  void prepare(std::int64_t streams, const Tile<Real>& slab, std::int64_t spare_rows,
               bool is_on_kokkos_thread) {
    Tile<Real> larger = slab;
    larger.ny += spare_rows;
    const auto fit = [&](auto& view, const char* label, const auto& size_for) {
      if (static_cast<std::int64_t>(view.size()) < size_for(slab))
        reserve(view, label, max(size_for(slab), size_for(larger)));
    };
    const auto arrays = [](const Tile<Real>& of) { return widened(of).packed_size(); };
    const auto state = [](const Tile<Real>& of) {
      return SlabCopy<Real>::state_arrays * Segments(of).cells();
    };
    const auto scratch = [](const Tile<Real>& of) { return scratch_size<Exec>(of); };
    const auto bits = [](const Tile<Real>& of) { return 2 * Segments(of).count(); };

    const auto lock = lock_gpu();
    if (is_on_kokkos_thread) InstancePool<Exec>::get().reserve(streams);
    for (std::int64_t n = 0; n < streams; ++n) {
      Stream& stream = streams_[n];
      if (!stream.instance) stream.instance = InstancePool<Exec>::get().next();
      fit(stream.packed, "skerry::microphysics::slab", arrays);
      fit(stream.before, "skerry::microphysics::before", state);
      fit(stream.scratch, "skerry::microphysics::scratch", scratch);
      if (!any_staged_) continue;
      fit(stream.stand_in, "skerry::microphysics::stand_in", arrays);
      fit(stream.bits, "skerry::microphysics::segments", bits);
    }
  }

  StagedSlab<Real> staged(const Stream& stream, const Tile<Real>& slab) const {
    if (!any_staged_) return {slab, {}, nullptr, nullptr};
    StagedSlab<Real> result{slab, in_segments(slab, stream.stand_in.data()), stream.bits.data(),
                            stream.bits.data() + Segments(slab).count()};
    for (int array = 0; array < array_count; ++array) {
      if (!is_staged_[array]) result.buffer.data[array] = nullptr;
    }
    return result;
  }

  template <class Copy>
  void copy_on_host(const StagedSlab<Real>& staged, Copy copy, bool in_parallel) const {
    if (!any_staged_) return;
    const Segments segments(staged.slab);
    const std::int64_t block =
        in_parallel ? ceil_div(Shape::cells_a_host_block, segments.pitch()) : segments.lines;
    for_each_block(segments.lines, block,
                   [&](std::int64_t first, std::int64_t last) { (staged.*copy)(first, last); });
  }

  void enqueue(const Stream& stream, const StagedSlab<Real>& staged,
               const StepOptions& options) const {
    const Tile<Real> packed = in_segments(staged.slab, stream.packed.data());
    SlabCopy<Real> copy{Segments(packed), static_cast<std::uint32_t>(packed.nx),
                        static_cast<std::uint32_t>(packed.nz)};
    copy.before = span(stream.before);
    copy.empty = span_at(staged.empty, any_staged_ ? copy.segments.count() : 0);
    copy.changed = span_at(staged.changed, copy.empty.size());
    for (int array = 0; array < array_count; ++array) {
      const Tile<Real>& source = is_staged_[array] ? staged.buffer : staged.slab;
      copy.packed[array] = TileViews<Real>::span_of(packed, array);
      copy.outside[array] = TileViews<Real>::span_of(source, array);
      copy.strides[array] = source.strides(array);
      if (is_staged_[array] && is_state(array)) copy.staged |= 1 << array;
    }
    const Exec exec = stream.exec();
    const auto lock = lock_gpu();
    par_for("skerry::microphysics::pack", exec, copy.segments.cells(), PackSlab<Real>{copy});
    advance(exec, packed, options, span(stream.scratch));
    par_for("skerry::microphysics::unpack", exec, copy.segments.cells(), UnpackSlab<Real>{copy});
  }

  std::optional<std::int64_t> cells_a_slab_;
  std::array<bool, array_count> is_staged_ = {};
  bool any_staged_ = false;
  Vector<Real, Exec> scratch_;
  std::array<Stream, Shape::streams> streams_;
};

}  // namespace skerry::microphysics
