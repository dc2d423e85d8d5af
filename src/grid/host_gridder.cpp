#include <skerry/grid/host_gridder.hpp>

#include "grid/streaming_gridder.hpp"

#include <skerry/core/require.hpp>

namespace skerry::grid {

template <class Real>
HostGridder<Real>::HostGridder(Backend backend, Targets targets, const Kernel& kernel,
                               std::int64_t channels)
    : gridder_(make_for<detail::StreamingGridder<Real>>(backend, std::move(targets), kernel,
                                                        channels)) {}

template <class Real>
HostGridder<Real>::HostGridder(HostGridder&&) noexcept = default;

template <class Real>
HostGridder<Real>& HostGridder<Real>::operator=(HostGridder&& other) noexcept {
  gridder_ = std::move(other.gridder_);  // first, while its share of the runtime is still held
  runtime_ = std::move(other.runtime_);
  return *this;
}

template <class Real>
HostGridder<Real>::~HostGridder() = default;

template <class Real>
void HostGridder<Real>::set_kernel(const Kernel& kernel) {
  gridder_->set_kernel(kernel);
}

template <class Real>
std::int64_t HostGridder<Real>::add(const HostSamples<Real>& samples) {
  SKERRY_REQUIRE(samples.count >= 0, "the number of samples is negative: " << samples.count);
  if (samples.count == 0) return 0;
  SKERRY_REQUIRE(samples.lon && samples.lat && samples.values,
                 "lon, lat and values must all be given");
  SKERRY_REQUIRE((samples.weights == nullptr) == (samples.weighting == Weighting::none),
                 "weights and a weighting must be given together");
  return gridder_->add(samples);
}

template <class Real>
void HostGridder<Real>::read(Quantity quantity, Real* planes) {
  gridder_->read(quantity, 0, gridder_->channels(), planes);
}

template <class Real>
void HostGridder<Real>::clear() {
  gridder_->clear();
}

template class HostGridder<float>;
template class HostGridder<double>;

}  // namespace skerry::grid
