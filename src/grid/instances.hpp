#pragma once

// The Engine's two fronts: StreamingGridder and Gridder. CMake compiles this file once for each
// SKERRY_EXEC and SKERRY_REAL.

#include <skerry/grid/gridder.hpp>

#include "core/host_threads.hpp"
#include "grid/engine.hpp"
#include "grid/prepare.hpp"

#include <skerry/core/transfer.hpp>

namespace skerry::grid {
namespace detail {

/// The StreamingGridder of one execution space. On a GPU, copies to it run on a second stream.
template <class Exec, class Real>
class PipelinedGridder : public StreamingGridder<Real> {
 public:
  PipelinedGridder(Targets targets, const Kernel& kernel, std::int64_t channels)
      : engine_(exec_, std::move(targets), kernel, channels) {}

  std::int64_t channels() const override { return engine_.channels(); }
  void set_kernel(const Kernel& kernel) override { engine_.set_kernel(exec_, kernel); }
  void clear() override { engine_.clear(exec_); }

  void set_preparation(Preparation preparation) override {
    preparer_.emplace(exec_, std::move(preparation));
  }

  std::int64_t spectra_without_baseline() override {
    return preparer_ ? static_cast<std::int64_t>(download(exec_, preparer_->skipped)[0]) : 0;
  }

  std::vector<double> measure(const Measurements& wanted) override {
    return engine_.measure(exec_, wanted);
  }

  std::int64_t add(const HostSamples<Real>& samples) override {
    if (!is_gpu<Exec>) return add_resident(samples);
    const SampleBatch<Real> all = rows_of(samples, channels());
    const auto missing = check_positions(Kokkos::DefaultHostExecutionSpace(), all.lon, all.lat);
    const std::int64_t bytes = row_bytes<Real>(samples.weighting, channels());
    stream({samples.count, ceil_div(transfer_bytes, bytes), samples.weighting,
            [&](std::int64_t first, std::int64_t count, const Batch<Real>& batch) {
              const SampleBatch<Real> rows = all.part(first, count);
              const auto copy = [](void* to, const auto& from) {
                copy_in_parallel(to, from.data(), from.size() * sizeof(from[0]));
              };
              copy(batch.lon, rows.lon);
              copy(batch.lat, rows.lat);
              copy(batch.values, rows.values);
              copy(batch.weights, rows.weights);
              return Blanks::unknown;
            }});
    return missing;
  }

  std::int64_t add_resident(const HostSamples<Real>& samples) override {
    const auto missing = engine_.add(exec_, rows_of(samples, channels()), Blanks::unknown);
    exec_.fence();
    return missing;
  }

  void add_resident(const Batch<Real>& batch, std::int64_t count, Weighting weighting) override {
    grid_batch(batch, count, weighting, Blanks::unknown);
    exec_.fence();
  }

  void read_resident(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                     Real* planes) override {
    engine_.read(exec_, quantity, first_channel, count, planes, engine_.target_count());
    exec_.fence();
  }

  void stream(const Source<Real>& source) override {
    const FenceOnExit guard{*this};
    const std::int64_t batches = ceil_div(source.rows, source.batch_rows);
    const auto rows_in = [&](std::int64_t batch) {
      return min(source.batch_rows, source.rows - batch * source.batch_rows);
    };
    const std::int64_t bytes =
        row_bytes<Real>(source.weighting, inputs()) + (preparer_ ? sizeof(ChannelEdges) : 0);
    const std::int64_t size = rows_in(0) * bytes;
    staging_.reserve("skerry::grid::batch", size, size, is_gpu<Exec> ? batches : 1);
    Blanks blanks[2] = {};
    const auto turn = [](std::int64_t n) { return is_gpu<Exec> ? n : 0; };
    const auto fill = [&](std::int64_t n) {
      blanks[n % 2] = source.fill(n * source.batch_rows, rows_in(n),
                                  batch_in(staging_.host(turn(n)), rows_in(n)));
    };
    const auto grid = [&](std::int64_t n) {
      grid_batch(batch_in(staging_.device(turn(n)), rows_in(n)), rows_in(n), source.weighting,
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
          engine_.read(exec_, quantity, first_channel + n * step, planes_in(n),
                       reinterpret_cast<Real*>(staging_.device(n).data()), targets);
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

  /// The values in a row of a batch.
  std::int64_t inputs() const { return preparer_ ? preparer_->plan.inputs : channels(); }

  Batch<Real> batch_in(const Span<char>& buffer, std::int64_t rows) const {
    auto* lon = reinterpret_cast<double*>(buffer.data());
    auto* edges = reinterpret_cast<ChannelEdges*>(lon + 2 * rows);
    auto* values = reinterpret_cast<Real*>(edges + (preparer_ ? rows : 0));
    return {lon, lon + rows, values, values + rows * inputs(), edges};
  }

  static SampleBatch<Real> rows_of(const HostSamples<Real>& samples, std::int64_t columns) {
    const std::int64_t count = samples.count;
    const std::int64_t weights = weights_per_row(samples.weighting, columns);
    return {span_at(samples.lon, count),
            span_at(samples.lat, count),
            span_at(samples.values, count * columns),
            span_at(samples.weights, count * weights),
            columns,
            weights,
            samples.weighting == Weighting::by_channel,
            count};
  }

  void grid_batch(const Batch<Real>& batch, std::int64_t count, Weighting weighting,
                  Blanks blanks) {
    SampleBatch<Real> rows =
        rows_of({count, batch.lon, batch.lat, batch.values, batch.weights, weighting}, inputs());
    if (preparer_) {
      rows.edges = span_at(batch.edges, count);
      rows = preparer_->prepare(exec_, rows, span_at(batch.values, count * inputs()), channels());
      blanks =
          Blanks::none;  // what is left of them is in the coverage, or for the shifted path to find
    }
    engine_.add(exec_, rows, blanks);
  }

  Exec exec_;
  SideInstance<Exec> copier_;
  Engine<Exec, Real> engine_;
  std::optional<Preparer<Exec, Real>> preparer_;
  StagingBuffer<char, Exec, 2> staging_;
};

template <class Real>
template <class Exec>
std::unique_ptr<StreamingGridder<Real>> StreamingGridder<Real>::make_on(Targets targets,
                                                                        const Kernel& kernel,
                                                                        std::int64_t channels) {
  return std::make_unique<PipelinedGridder<Exec, Real>>(std::move(targets), kernel, channels);
}

}  // namespace detail

template <class Exec, class Real>
Gridder<Exec, Real>::Gridder(const Exec& exec, Targets targets, const Kernel& kernel,
                             std::int64_t channels)
    : engine_(std::make_unique<detail::Engine<Exec, Real>>(exec, std::move(targets), kernel,
                                                           channels)) {}

template <class Exec, class Real>
Gridder<Exec, Real>::Gridder(Gridder&&) noexcept = default;

template <class Exec, class Real>
Gridder<Exec, Real>& Gridder<Exec, Real>::operator=(Gridder&&) noexcept = default;

template <class Exec, class Real>
Gridder<Exec, Real>::~Gridder() = default;

template <class Exec, class Real>
void Gridder<Exec, Real>::set_kernel(const Exec& exec, const Kernel& kernel) {
  engine_->set_kernel(exec, kernel);
}

template <class Exec, class Real>
std::int64_t Gridder<Exec, Real>::add(const Exec& exec, const Samples<Exec, Real>& samples) {
  const auto& [lon, lat, values, weights] = samples;
  const std::size_t count = lon.extent(0);
  const auto channels = static_cast<std::size_t>(engine_->channels());
  SKERRY_REQUIRE(lat.extent(0) == count && values.extent(0) == count,
                 "there are " << count << " longitudes, " << lat.extent(0) << " latitudes and "
                              << values.extent(0) << " rows of values");
  if (count == 0) return 0;
  SKERRY_REQUIRE(values.extent(1) == channels,
                 "the values have " << values.extent(1) << " channel(s), the gridder " << channels);
  const bool weighted = weights.size() > 0;
  SKERRY_REQUIRE(
      !weighted ||
          (weights.extent(0) == count && (weights.extent(1) == 1 || weights.extent(1) == channels)),
      "the weights are " << weights.extent(0) << " x " << weights.extent(1) << ", expected "
                         << count << " x 1 or " << count << " x " << channels);
  const detail::SampleBatch<Real> rows{span(lon),
                                       span(lat),
                                       span_at(values.data(), values.span()),
                                       span_at(weights.data(), weighted ? weights.span() : 0),
                                       static_cast<std::int64_t>(values.stride(0)),
                                       weighted ? static_cast<std::int64_t>(weights.stride(0)) : 0,
                                       weighted && weights.extent(1) > 1,
                                       static_cast<std::int64_t>(count)};
  return engine_->add(exec, rows, detail::Blanks::unknown);
}

template <class Exec, class Real>
void Gridder<Exec, Real>::read(const Exec& exec, Quantity quantity,
                               const Planes<Exec, Real>& planes, std::int64_t first_channel) const {
  SKERRY_REQUIRE(static_cast<std::int64_t>(planes.extent(1)) == engine_->target_count(),
                 "the planes have " << planes.extent(1) << " targets, the gridder "
                                    << engine_->target_count());
  engine_->read(exec, quantity, first_channel, planes.extent(0), planes.data(), planes.stride(0));
}

template <class Exec, class Real>
void Gridder<Exec, Real>::clear(const Exec& exec) {
  engine_->clear(exec);
}

template class Gridder<SKERRY_EXEC, SKERRY_REAL>;
template std::unique_ptr<detail::StreamingGridder<SKERRY_REAL>>
detail::StreamingGridder<SKERRY_REAL>::make_on<SKERRY_EXEC>(Targets, const Kernel&, std::int64_t);

}  // namespace skerry::grid
