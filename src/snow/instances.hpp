#pragma once

// Model's members. CMake compiles this file once for each SKERRY_EXEC and SKERRY_REAL.

#include <skerry/snow/model.hpp>

#include "snow/device_runner.hpp"
#include "snow/kernel.hpp"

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
