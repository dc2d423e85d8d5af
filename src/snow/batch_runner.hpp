#pragma once

#include "snow/basin.hpp"
#include "snow/staged_inputs.hpp"
#include "snow/zone_sums.hpp"

namespace skerry::snow::detail {

template <class Exec, class Real>
class BatchRunner : public Runner {
 public:
  explicit BatchRunner(const Run& run)
      : basin_(exec_, run.parameters, run.clock, run.cells, 1, run.site),
        inputs_(run.inputs, run.cells),
        zone_sums_(exec_, run.wanted.zone, run.wanted.zones),
        wanted_(run.wanted),
        sampled_(run.wanted.fields) {
    basin_.set_steps_done(run.first_step);
    for (const Output output : wanted_.sums) {
      if (slot_of(output) == static_cast<int>(sampled_.size())) sampled_.push_back(output);
    }
    std::vector<std::int32_t> probe(wanted_.probes.empty() ? 0 : run.cells, -1);
    for (std::int32_t k = 0; k < probes(); ++k) probe[wanted_.probes[k]] = k;
    probe_ = upload(exec_, "skerry::snow::probes", probe);
  }
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  ~BatchRunner() override { exec_.fence(); }  // a batch may still be using the buffers

  int best_batch(std::int64_t cells, std::int64_t probes) const override {
    const std::int64_t budget = max<std::int64_t>(batch_bytes_a_cell * cells, 16 << 20);
    const auto bytes = [&](std::int64_t steps) {
      const std::int64_t samples = ceil_div(steps, wanted_.stride);
      return cells * (inputs_.values_a_cell(steps) + samples * sampled_.size()) * sizeof(Real) +
             samples * wanted_.sums.size() * wanted_.zones * sizeof(ExactSum) +
             probes * steps * output_count * sizeof(Real);
    };
    auto steps = clamp<std::int64_t>(tuning::Snow<Exec, Real>::work_a_batch / (cells + 1), 1, 1024);
    while (steps > 1 && static_cast<std::int64_t>(bytes(steps)) > budget) --steps;
    return static_cast<int>(steps);
  }

  void reserve_batches(int steps) override {
    const std::int64_t samples = ceil_div(steps, wanted_.stride);
    const auto field = [&](const std::vector<Output>& outputs) {
      return samples * basin_.cells() * static_cast<std::int64_t>(outputs.size());
    };
    inputs_.reserve(steps);
    samples_.reserve("skerry::snow::samples", field(sampled_), field(wanted_.fields));
    sums_.reserve("skerry::snow::sums", sum_count(samples), sum_count(samples));
    rows_.reserve("skerry::snow::rows", row_values(steps), row_values(steps));
  }

  void set_input(int turn, Input input, int record, const double* values) override {
    inputs_.set(turn, input, record, values);
  }

  void start(int turn, int count) override {
    const Region region("skerry::snow::batch");
    Steps<Real> steps = basin_.next(count);
    const std::int64_t samples = samples_in(steps.first, count, wanted_.stride);
    batches_[turn % 2] = {count, samples};
    inputs_.send(exec_, turn, steps);
    steps.sample(sampled_, wanted_.stride, samples_.device(turn).data(), samples);
    steps.rows = probes() > 0 ? rows_.device(turn).data() : nullptr;
    steps.probe = probe_.data();
    basin_.advance(exec_, steps);
    for (std::size_t k = 0; k < wanted_.sums.size() && samples > 0; ++k) {
      zone_sums_.sum(exec_, steps.samples + slot_of(wanted_.sums[k]) * steps.slot_stride, samples,
                     sums_.device(turn).data() + k * samples * wanted_.zones);
    }
    samples_.fetch(exec_, turn, wanted_.fields.size() * steps.slot_stride);
    sums_.fetch(exec_, turn, sum_count(samples));
    rows_.fetch(exec_, turn, row_values(count));
  }

  Health finish() override { return basin_.health(exec_); }

  std::vector<float> field(int turn, int index) const override {
    const std::int64_t size = batches_[turn % 2].samples * basin_.cells();
    return {samples_.host(turn).data() + index * size,
            samples_.host(turn).data() + (index + 1) * size};
  }

  std::vector<ExactSum> sums(int turn) const override {
    return {sums_.host(turn).data(),
            sums_.host(turn).data() + sum_count(batches_[turn % 2].samples)};
  }

  std::vector<double> rows(int turn) const override {
    return {rows_.host(turn).data(),
            rows_.host(turn).data() + row_values(batches_[turn % 2].steps)};
  }

  std::vector<double> state(int column) const override { return basin_.state(exec_, column); }

  void set_state(int column, const double* values) override {
    basin_.set_state(exec_, column, values);
  }

 private:
  struct Batch {
    std::int64_t steps, samples;
  };

  int slot_of(Output output) const {
    return static_cast<int>(std::find(sampled_.begin(), sampled_.end(), output) - sampled_.begin());
  }
  std::int64_t probes() const { return static_cast<std::int64_t>(wanted_.probes.size()); }
  std::int64_t row_values(std::int64_t steps) const { return probes() * steps * output_count; }
  std::int64_t sum_count(std::int64_t samples) const {
    return samples * wanted_.zones * static_cast<std::int64_t>(wanted_.sums.size());
  }

  Exec exec_;
  Basin<Exec, Real> basin_;
  StagedInputs<Exec, Real> inputs_;
  ZoneSums<Exec, Real> zone_sums_;
  Wanted wanted_;
  std::vector<Output> sampled_;  ///< the fields, then what is only summed and so stays on a GPU
  Vector<std::int32_t, Exec> probe_;
  StagingBuffer<Real, Exec> samples_, rows_;
  StagingBuffer<ExactSum, Exec> sums_;
  std::array<Batch, 2> batches_ = {};
};

}  // namespace skerry::snow::detail
