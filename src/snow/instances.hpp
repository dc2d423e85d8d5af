#pragma once

// The two ways to run a Basin: Runner, for the workflows, and the public Model. CMake compiles this
// file once for each SKERRY_EXEC and SKERRY_REAL.

#include "snow/kernel.hpp"
#include "snow/runner.hpp"

#include <skerry/snow/model.hpp>

namespace skerry::snow {
namespace detail {

/// Throws InputError unless the series covers the steps and the cells.
template <class Real, class Series>
InputField<Real> field_of(const Series& series, Input input, int steps, std::int64_t cells) {
  const auto records = static_cast<std::int64_t>(series.values.extent(0));
  const auto width = static_cast<std::int64_t>(series.values.extent(1));
  SKERRY_REQUIRE(series.steps_done >= 0 && series.steps_done < series.steps_per_record,
                 name_of(input) << " has " << series.steps_done << " steps done of a record of "
                                << series.steps_per_record);
  const std::int64_t needed =
      ceil_div(std::int64_t{series.steps_done} + steps, series.steps_per_record);
  SKERRY_REQUIRE((records == 1 || records >= needed) && (width == 1 || width == cells),
                 name_of(input) << " has the extents (" << records << ", " << width
                                << "), but needs (" << needed << " or 1, " << cells << " or 1)");
  const auto values = span_at(series.values.data(), series.values.span());
  const std::int64_t stride = records == 1 ? 0 : series.values.stride(0);
  return {values, stride, width == 1 ? 0 : 1, 0, series.steps_per_record, series.steps_done};
}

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
      return cells * (values_per_cell(inputs_.shapes(), steps) + samples * sampled_.size()) *
                 sizeof(Real) +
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

  std::vector<double> state(int column) const override {
    return basin_.with_column(
        column, [&](const auto& view) { return copy_of<double>(download(exec_, view)); });
  }

  void set_state(int column, const double* values) override {
    basin_.with_column(column, [&](const auto& view) {
      using T = typename std::decay_t<decltype(view)>::value_type;
      overwrite(exec_, view, std::vector<T>(values, values + view.size()).data());
    });
  }

 private:
  struct Batch {
    std::int64_t steps, samples;
  };

  template <class To, class Array>
  static std::vector<To> copy_of(const Array& values) {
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

template <class Exec, class Real>
std::unique_ptr<Runner> Runner::make_on(const Run& run, Real /*precision*/) {
  return std::make_unique<DeviceRunner<Exec, Real>>(run);
}

template std::unique_ptr<Runner> Runner::make_on<SKERRY_EXEC>(const Run&, SKERRY_REAL);
template void launch(const SKERRY_EXEC&, const StepParameters<SKERRY_REAL>&);

}  // namespace detail

template <class Exec, class Real>
Model<Exec, Real>::Model(const Exec& exec, const Parameters& parameters, const Clock& clock,
                         std::int64_t cells, const std::function<Site(std::int64_t)>& site)
    : basin_(std::make_shared<detail::Basin<Exec, Real>>(exec, parameters, clock, cells, 1, site)) {
}

template <class Exec, class Real>
void Model<Exec, Real>::advance(const Exec& exec, int steps, const Forcing<Exec, Real>& forcing,
                                const Samples<Exec, Real>& samples) {
  SKERRY_REQUIRE(steps >= 0, "steps is " << steps << ", but must not be negative");
  SKERRY_REQUIRE(samples.stride >= 1,
                 "the stride is " << samples.stride << ", but must be at least 1");
  const std::int64_t cells = basin_->cells();
  detail::StepParameters<Real> next = basin_->next(steps);
  const auto is_given = [&](Input input) {
    return forcing.series[static_cast<int>(input)].values.size() > 0;
  };
  for (int index = 0; index < input_count && cells > 0 && steps > 0; ++index) {
    const auto input = static_cast<Input>(index);
    SKERRY_REQUIRE(is_given(input) || !detail::is_needed(input, basin_->parameters(),
                                                         is_given(Input::relative_humidity)),
                   "the input " << detail::name_of(input) << " is needed, but is empty");
    if (is_given(input)) {
      next.inputs[index] = detail::field_of<Real>(forcing.series[index], input, steps, cells);
    }
  }
  const auto extent = [&](int axis) {
    return static_cast<std::int64_t>(samples.values.extent(axis));
  };
  const std::int64_t taken = detail::samples_in(next.first, steps, samples.stride);
  SKERRY_REQUIRE(samples.outputs.empty() ||
                     (samples.values.extent(0) == samples.outputs.size() && extent(1) >= taken &&
                      extent(2) == cells && samples.values.span_is_contiguous()),
                 "the samples have the extents ("
                     << extent(0) << ", " << extent(1) << ", " << extent(2) << "), but need ("
                     << samples.outputs.size() << ", " << taken << " or more, " << cells
                     << ") without gaps");
  next.sample(samples.outputs, samples.stride, span(samples.values), extent(1));

  const Region region("skerry::snow::advance");
  basin_->advance(exec, next);
}

template <class Exec, class Real>
double Model<Exec, Real>::balance_error(const Exec& exec) const {
  const detail::Health health = basin_->health(exec);
  if (!health.has_fault()) return health.balance_error();
  throw Error("the state of cell " + std::to_string(health.faulty_item()) +
              " is not finite after step " + std::to_string(health.faulty_step()) +
              " (both from 0)");
}

template <class Exec, class Real>
Kokkos::View<const Real*, typename Exec::memory_space> Model<Exec, Real>::swe() const {
  return basin_->pack_column(detail::swe_column);
}

template class Model<SKERRY_EXEC, SKERRY_REAL>;

}  // namespace skerry::snow
