#pragma once

// Gridder's members. CMake compiles this file once for each SKERRY_EXEC and SKERRY_REAL.

#include <skerry/grid/gridder.hpp>

#include "grid/pipelined_gridder.hpp"

namespace skerry::grid {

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
  const std::int64_t missing = detail::check_positions(exec, rows.lon, rows.lat);
  engine_->add(exec, rows, detail::Blanks::unknown);
  return missing;
}

template <class Exec, class Real>
void Gridder<Exec, Real>::read(const Exec& exec, Quantity quantity,
                               const Planes<Exec, Real>& planes, std::int64_t first_channel) const {
  SKERRY_REQUIRE(static_cast<std::int64_t>(planes.extent(1)) == engine_->target_count(),
                 "the planes have " << planes.extent(1) << " targets, the gridder "
                                    << engine_->target_count());
  engine_->read(exec, quantity, span_at(planes.data(), planes.span()), planes.stride(0),
                first_channel, planes.extent(0));
}

template <class Exec, class Real>
void Gridder<Exec, Real>::clear(const Exec& exec) {
  engine_->clear(exec);
}

template class Gridder<SKERRY_EXEC, SKERRY_REAL>;
template std::unique_ptr<detail::StreamingGridder<SKERRY_REAL>>
detail::StreamingGridder<SKERRY_REAL>::make_on<SKERRY_EXEC>(Targets, const Kernel&, std::int64_t);

}  // namespace skerry::grid
