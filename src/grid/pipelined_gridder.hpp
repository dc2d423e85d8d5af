#pragma once

#include "core/host_threads.hpp"
#include "grid/engine.hpp"

#include <skerry/core/transfer.hpp>

namespace skerry::grid::detail {

/// The StreamingGridder of one execution space. On a GPU, copies to it run on a second stream.
template <class Exec, class Real>
class PipelinedGridder : public StreamingGridder<Real> {
 public:
  PipelinedGridder(Targets targets, const Kernel& kernel, std::int64_t channels)
      : engine_(exec_, std::move(targets), kernel, channels) {}

  std::int64_t channels() const override { return engine_.channels(); }
  void set_kernel(const Kernel& kernel) override { engine_.set_kernel(exec_, kernel); }
  void clear() override { engine_.clear(exec_); }

  std::int64_t add(const HostSamples<Real>& samples) override {
    if (!is_gpu<Exec>) return add_resident(samples);
    const SampleBatch<Real> all = rows_of(samples);
    const auto missing = check_positions(Kokkos::DefaultHostExecutionSpace(), all.lon, all.lat);
    const std::int64_t bytes = row_bytes<Real>(samples.weighting, channels());
    stream({samples.count, ceil_div(transfer_bytes, bytes), samples.weighting,
            [&](std::int64_t first, std::int64_t count, const Batch<Real>& batch) {
              const SampleBatch<Real> rows = all.part(first, count);
              copy(batch.lon, rows.lon);
              copy(batch.lat, rows.lat);
              copy(batch.values, rows.values);
              copy(batch.weights, rows.weights);
              return Blanks::unknown;
            }});
    return missing;
  }

  std::int64_t add_resident(const HostSamples<Real>& samples) override {
    const SampleBatch<Real> rows = rows_of(samples);
    const auto missing = check_positions(exec_, rows.lon, rows.lat);
    engine_.add(exec_, rows, Blanks::unknown);
    exec_.fence();
    return missing;
  }

  void read_resident(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                     Real* planes) override {
    enqueue_read(quantity, first_channel, count, planes);
    exec_.fence();
  }

  void stream(const Source<Real>& source) override {
    const FenceOnExit guard{*this};
    const std::int64_t batches = ceil_div(source.rows, source.batch_rows);
    const auto rows_in = [&](std::int64_t batch) {
      return min(source.batch_rows, source.rows - batch * source.batch_rows);
    };
    const std::int64_t bytes = row_bytes<Real>(source.weighting, channels());
    const std::int64_t size = rows_in(0) * bytes;
    staging_.reserve("skerry::grid::batch", size, size, is_gpu<Exec> ? batches : 1);
    Blanks blanks[2] = {};
    const auto turn = [](std::int64_t n) { return is_gpu<Exec> ? n : 0; };
    const auto fill = [&](std::int64_t n) {
      blanks[n % 2] = source.fill(n * source.batch_rows, rows_in(n),
                                  batch_in(staging_.host(turn(n)), rows_in(n)));
    };
    const auto grid = [&](std::int64_t n) {
      const auto [lon, lat, values, weights] = batch_in(staging_.device(turn(n)), rows_in(n));
      engine_.add(exec_, rows_of({rows_in(n), lon, lat, values, weights, source.weighting}),
                  blanks[n % 2]);
    };
    if constexpr (is_gpu<Exec>) {
      const auto send = [&](std::int64_t n) {
        staging_.send(copier_.get(), n, rows_in(n) * bytes);
      };
      const auto wait = [&] { fence(); };
      pipeline(batches, fill, wait, send, grid);
    } else {  // a CPU has nothing to overlap
      for (std::int64_t n = 0; n < batches; ++n) {
        fill(n);
        grid(n);
        fence();
      }
    }
  }

  void read(Quantity quantity, std::int64_t first_channel, std::int64_t count,
            Real* planes) override {
    const FenceOnExit guard{*this};
    const std::int64_t targets = engine_.target_count();
    if (!is_gpu<Exec> || targets == 0) return read_resident(quantity, first_channel, count, planes);
    // While the device makes and sends one slab, the host copies the one before to its place.
    const std::int64_t plane_bytes = targets * std::int64_t{sizeof(Real)};
    const std::int64_t step = min(count, ceil_div(transfer_bytes, plane_bytes));
    const std::int64_t slabs = ceil_div(count, step);
    const auto planes_in = [&](std::int64_t n) { return min(step, count - n * step); };
    staging_.reserve("skerry::grid::batch", step * plane_bytes, step * plane_bytes, slabs);
    pipeline(
        slabs, [](std::int64_t /*n*/) {}, [&] { exec_.fence(); },
        [&](std::int64_t n) {
          enqueue_read(quantity, first_channel + n * step, planes_in(n),
                       reinterpret_cast<Real*>(staging_.device(n).data()));
          staging_.fetch(exec_, n, planes_in(n) * plane_bytes);
        },
        [&](std::int64_t n) {
          copy_in_parallel(planes + n * step * targets, staging_.host(n).data(),
                           planes_in(n) * plane_bytes);
        });
  }

 private:
  static constexpr std::int64_t transfer_bytes = tuning::Grid<Exec>::transfer_bytes;

  /// Leaves nothing in flight, even if a source throws.
  struct FenceOnExit {
    PipelinedGridder& gridder;
    ~FenceOnExit() noexcept(false) { gridder.fence(); }
  };

  void fence() {
    copier_.get().fence();
    exec_.fence();
  }

  template <class T>
  static void copy(T* to, const Span<const T>& from) {
    copy_in_parallel(to, from.data(), from.size() * sizeof(T));
  }

  void enqueue_read(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                    Real* planes) {
    const std::int64_t targets = engine_.target_count();
    engine_.read(exec_, quantity, span_at(planes, count * targets), targets, first_channel, count);
  }

  Batch<Real> batch_in(const Span<char>& buffer, std::int64_t rows) const {
    auto* lon = reinterpret_cast<double*>(buffer.data());
    auto* values = reinterpret_cast<Real*>(lon + 2 * rows);
    return {lon, lon + rows, values, values + rows * channels()};
  }

  SampleBatch<Real> rows_of(const HostSamples<Real>& samples) const {
    const std::int64_t count = samples.count;
    const std::int64_t weights = weights_per_row(samples.weighting, channels());
    return {span_at(samples.lon, count),
            span_at(samples.lat, count),
            span_at(samples.values, count * channels()),
            span_at(samples.weights, count * weights),
            channels(),
            weights,
            samples.weighting == Weighting::by_channel,
            count};
  }

  Exec exec_;
  SideInstance<Exec> copier_;
  Engine<Exec, Real> engine_;
  StagingBuffer<char, Exec, 2> staging_;
};

template <class Real>
template <class Exec>
std::unique_ptr<StreamingGridder<Real>> StreamingGridder<Real>::make_on(Targets targets,
                                                                        const Kernel& kernel,
                                                                        std::int64_t channels) {
  return std::make_unique<PipelinedGridder<Exec, Real>>(std::move(targets), kernel, channels);
}

}  // namespace skerry::grid::detail
