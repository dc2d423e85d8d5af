#pragma once

#include "core/host_threads.hpp"
#include "grid/engine.hpp"

namespace skerry::grid::detail {

template <class Exec, class Real>
class EngineFeeder : public Feeder<Real> {
 public:
  EngineFeeder(Targets targets, const Kernel& kernel, std::int64_t channels)
      : engine_(exec_, std::move(targets), kernel, channels) {}

  std::int64_t channels() const override { return engine_.channels(); }
  void set_kernel(const Kernel& kernel) override { engine_.set_kernel(exec_, kernel); }
  void clear() override { engine_.clear(exec_); }

  std::int64_t add(const HostSamples<Real>& samples) override {
    if (!is_gpu<Exec>) return add_resident(samples);
    const auto missing = check_positions(Kokkos::DefaultHostExecutionSpace(), samples.lon,
                                         samples.lat, samples.count);
    const std::int64_t bytes = row_bytes<Real>(samples.weighting, channels());
    stream({samples.count, ceil_div(transfer_bytes, bytes), samples.weighting,
            [&](std::int64_t first, std::int64_t count, const Batch<Real>& batch) {
              const Rows<Real> rows = rows_of(samples).part(first, count);
              copy(batch.lon, rows.lon, count);
              copy(batch.lat, rows.lat, count);
              copy(batch.values, rows.values, count * rows.value_stride);
              copy(batch.weights, rows.weights, count * rows.weight_stride);
              return Blanks::unknown;
            }});
    return missing;
  }

  std::int64_t add_resident(const HostSamples<Real>& samples) override {
    const auto missing = check_positions(exec_, samples.lon, samples.lat, samples.count);
    engine_.add(exec_, rows_of(samples), Blanks::unknown);
    exec_.fence();
    return missing;
  }

  void read_resident(Quantity quantity, std::int64_t first_channel, std::int64_t count,
                     Real* planes) override {
    engine_.read(exec_, quantity, planes, engine_.target_count(), first_channel, count);
    exec_.fence();
  }

  void stream(const Source<Real>& source) override {
    const Drain drain{*this};
    const std::int64_t batches = ceil_div(source.rows, source.batch_rows);
    const auto rows_in = [&](std::int64_t batch) {
      return min(source.batch_rows, source.rows - batch * source.batch_rows);
    };
    const std::int64_t bytes = row_bytes<Real>(source.weighting, channels());
    reserve_slots(rows_in(0) * bytes, batches);
    Blanks blanks[slots] = {};
    for (std::int64_t next = 0; next < batches + lag; ++next) {
      const int slot = static_cast<int>(next % slots);
      if (next < batches) {
        blanks[slot] = source.fill(next * source.batch_rows, rows_in(next),
                                   batch_at(host_[slot].data(), rows_in(next)));
      }
      // The batch before this one has now arrived, and the one before that has left its slot.
      fence();
      if (is_gpu<Exec> && next < batches) {
        const std::int64_t size = rows_in(next) * bytes;
        Kokkos::deep_copy(copier_.get(), head(device_[slot], size), head(host_[slot], size));
      }
      if (const std::int64_t ready = next - lag; ready >= 0) {
        char* data = is_gpu<Exec> ? device_[ready % slots].data() : host_[0].data();
        const Batch<Real> batch = batch_at(data, rows_in(ready));
        engine_.add(exec_,
                    rows_of({rows_in(ready), batch.lon, batch.lat, batch.values, batch.weights,
                             source.weighting}),
                    blanks[ready % slots]);
      }
    }
  }

  void read(Quantity quantity, std::int64_t first_channel, std::int64_t count,
            Real* planes) override {
    const Drain drain{*this};
    const std::int64_t targets = engine_.target_count();
    if (!is_gpu<Exec> || targets == 0) return read_resident(quantity, first_channel, count, planes);
    // While the device makes and sends one slab, the host copies the one before to its place.
    const std::int64_t plane_bytes = targets * std::int64_t{sizeof(Real)};
    const std::int64_t step = min(count, ceil_div(transfer_bytes, plane_bytes));
    reserve_slots(step * plane_bytes, ceil_div(count, step));
    for (std::int64_t done = 0, slab = 0; done < count + step; done += step, ++slab) {
      exec_.fence();
      if (const std::int64_t now = min(step, count - done); now > 0) {
        engine_.read(exec_, quantity, reinterpret_cast<Real*>(device_[0].data()), targets,
                     first_channel + done, now);
        Kokkos::deep_copy(exec_, head(host_[slab % slots], now * plane_bytes),
                          head(device_[0], now * plane_bytes));
      }
      if (slab == 0) continue;
      copy_in_parallel(planes + (done - step) * targets, host_[(slab - 1) % slots].data(),
                       min(step, count - (done - step)) * plane_bytes);
    }
  }

 private:
  static constexpr int lag = is_gpu<Exec> ? 1 : 0;
  static constexpr int slots = lag + 1;
  static constexpr std::int64_t transfer_bytes = tuning::Grid<Exec>::transfer_bytes;

  /// Leaves nothing in flight, even if a source throws.
  struct Drain {
    EngineFeeder& feeder;
    ~Drain() noexcept(false) { feeder.fence(); }
  };

  void fence() {
    copier_.get().fence();
    exec_.fence();
  }

  template <class T>
  static void copy(T* to, const T* from, std::int64_t count) {
    copy_in_parallel(to, from, count * std::int64_t{sizeof(T)});
  }

  void reserve_slots(std::int64_t bytes, std::int64_t uses) {
    for (int slot = 0; slot < min<std::int64_t>(slots, uses); ++slot) {
      reserve(host_[slot], "skerry::grid::host_batch", bytes);
      if (is_gpu<Exec>) reserve(device_[slot], "skerry::grid::device_batch", bytes);
    }
  }

  Batch<Real> batch_at(char* data, std::int64_t rows) const {
    auto* lon = reinterpret_cast<double*>(data);
    auto* values = reinterpret_cast<Real*>(lon + 2 * rows);
    return {lon, lon + rows, values, values + rows * channels()};
  }

  Rows<Real> rows_of(const HostSamples<Real>& samples) const {
    return {samples.lon,
            samples.lat,
            samples.values,
            samples.weighting == Weighting::none ? nullptr : samples.weights,
            channels(),
            weights_per_row(samples.weighting, channels()),
            samples.weighting == Weighting::by_channel,
            samples.count};
  }

  Exec exec_;
  SideInstance<Exec> copier_;
  Engine<Exec, Real> engine_;
  Kokkos::View<char*, HostVisibleSpace<Exec>> host_[slots];
  Vector<char, Exec> device_[slots];
};

}  // namespace skerry::grid::detail
