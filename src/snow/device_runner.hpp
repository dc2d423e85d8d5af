#pragma once

#include "snow/basin.hpp"
#include "snow/runner.hpp"

namespace skerry::snow::detail {

template <class Exec, class Real>
class DeviceRunner : public Runner {
 public:
  explicit DeviceRunner(const Run& run)
      : basin_(exec_, run.parameters, run.clock, run.cells, 1, run.site),
        inputs_(run.inputs, run.cells),
        zone_sums_(exec_, run.outputs.zone, run.outputs.zones),
        outputs_(run.outputs),
        sampled_(run.outputs.fields) {
    basin_.set_steps_done(run.first_step);
    for (const Output output : outputs_.sums) {
      if (slot_of(output) == static_cast<int>(sampled_.size())) sampled_.push_back(output);
    }
    std::vector<std::int32_t> probe(outputs_.probes.empty() ? 0 : run.cells, -1);
    for (std::int32_t k = 0; k < probes(); ++k) probe[outputs_.probes[k]] = k;
    probe_ = upload(exec_, "skerry::snow::probes", probe);
  }
  ~DeviceRunner() override { exec_.fence(); }  // a batch may still be using the buffers

  int best_batch(std::int64_t cells, std::int64_t probes) const override {
    const std::int64_t budget = max<std::int64_t>(batch_bytes_per_cell * cells, 16 << 20);
    const auto bytes = [&](std::int64_t steps) {
      const std::int64_t samples = ceil_div(steps, outputs_.stride);
      return cells * (inputs_.values_per_cell(steps) + samples * sampled_.size()) * sizeof(Real) +
             samples * outputs_.sums.size() * outputs_.zones * sizeof(ExactSum) +
             probes * steps * output_count * sizeof(Real);
    };
    auto steps =
        clamp<std::int64_t>(tuning::Snow<Exec, Real>::work_per_batch / (cells + 1), 1, 1024);
    while (steps > 1 && static_cast<std::int64_t>(bytes(steps)) > budget) --steps;
    return static_cast<int>(steps);
  }

  void reserve_batches(int steps) override {
    const std::int64_t samples = ceil_div(steps, outputs_.stride);
    const std::int64_t size = samples * basin_.cells();
    inputs_.reserve(steps);
    samples_.reserve("skerry::snow::samples", size * sampled_.size(),
                     size * outputs_.fields.size());
    sums_.reserve("skerry::snow::sums", sum_count(samples), sum_count(samples));
    rows_.reserve("skerry::snow::rows", row_values(steps), row_values(steps));
  }

  void set_input(int turn, Input input, int record, const double* values) override {
    inputs_.set(turn, input, record, values);
  }

  void start(int turn, int count) override {
    const Region region("skerry::snow::batch");
    StepParameters<Real> steps = basin_.next(count);
    const std::int64_t samples = samples_in(steps.first, count, outputs_.stride);
    batches_[turn % 2] = {count, samples};
    inputs_.send(exec_, turn, steps);
    steps.sample(sampled_, outputs_.stride, samples_.device(turn), samples);
    if (probes() > 0) steps.rows = rows_.device(turn);
    steps.probe = probe_;
    basin_.advance(exec_, steps);
    const std::int64_t size = steps.slot_stride, zone_sums = samples * outputs_.zones;
    for (std::size_t k = 0; k < outputs_.sums.size() && samples > 0; ++k) {
      zone_sums_.sum(exec_, span(steps.samples, slot_of(outputs_.sums[k]) * size, size), samples,
                     span(sums_.device(turn), k * zone_sums, zone_sums));
    }
    samples_.fetch(exec_, turn, outputs_.fields.size() * steps.slot_stride);
    sums_.fetch(exec_, turn, sum_count(samples));
    rows_.fetch(exec_, turn, row_values(count));
  }

  Health finish() override { return basin_.health(exec_); }

  std::vector<float> field(int turn, int index) const override {
    const std::int64_t size = batches_[turn % 2].samples * basin_.cells();
    return copy_of<float>(span(samples_.host(turn), index * size, size));
  }

  std::vector<ExactSum> sums(int turn) const override {
    return copy_of<ExactSum>(span(sums_.host(turn), 0, sum_count(batches_[turn % 2].samples)));
  }

  std::vector<double> rows(int turn) const override {
    return copy_of<double>(span(rows_.host(turn), 0, row_values(batches_[turn % 2].steps)));
  }

  std::vector<double> state(int column) const override { return basin_.state(exec_, column); }

  void set_state(int column, const double* values) override {
    basin_.set_state(exec_, column, values);
  }

 private:
  struct Batch {
    std::int64_t steps, samples;
  };

  template <class To, class From>
  static std::vector<To> copy_of(const Span<From>& values) {
    return {values.data(), values.data() + values.size()};
  }
  int slot_of(Output output) const {
    return static_cast<int>(std::find(sampled_.begin(), sampled_.end(), output) - sampled_.begin());
  }
  std::int64_t probes() const { return static_cast<std::int64_t>(outputs_.probes.size()); }
  std::int64_t row_values(std::int64_t steps) const { return probes() * steps * output_count; }
  std::int64_t sum_count(std::int64_t samples) const {
    return samples * outputs_.zones * static_cast<std::int64_t>(outputs_.sums.size());
  }

  Exec exec_;
  Basin<Exec, Real> basin_;
  StagedInputs<Exec, Real> inputs_;
  ZoneSums<Exec, Real> zone_sums_;
  OutputSelection outputs_;
  std::vector<Output> sampled_;  ///< the fields, then what is only summed and so stays on a GPU
  Vector<std::int32_t, Exec> probe_;
  StagingBuffer<Real, Exec> samples_, rows_;
  StagingBuffer<ExactSum, Exec> sums_;
  std::array<Batch, 2> batches_ = {};
};

}  // namespace skerry::snow::detail
