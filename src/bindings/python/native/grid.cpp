#include "bindings/python/native/borrowed_array.hpp"
#include "bindings/python/native/objects.hpp"
#include "grid/streaming_gridder.hpp"

namespace skerry::python {
namespace {

using grid::detail::StreamingGridder;

grid::Kernel kernel_of(const std::string& name, const std::vector<double>& parameters,
                       double support) {
  return {grid::parse_kernel_shape(name), parameters, support};
}

}  // namespace

void check_kernel(const std::string& kernel, const std::vector<double>& parameters,
                  double support) {
  kernel_of(kernel, parameters, support);
}

template <class Real>
Handle Grid<Real>::make(Backend backend, const Doubles& lon, const Doubles& lat,
                        std::int64_t row_length, std::int64_t channels, const std::string& kernel,
                        const std::vector<double>& parameters, double support) {
  grid::Targets targets{
      {lon.data, lon.data + lon.size()}, {lat.data, lat.data + lat.size()}, row_length};
  return keep(
      {backend,
       std::shared_ptr<StreamingGridder<Real>>(make_for<grid::detail::StreamingGridder<Real>>(
           backend, std::move(targets), kernel_of(kernel, parameters, support), channels))});
}

template <class Real>
void Grid<Real>::set_kernel(Handle handle, const std::string& kernel,
                            const std::vector<double>& parameters, double support) {
  object_of(handle).as<StreamingGridder<Real>>().set_kernel(kernel_of(kernel, parameters, support));
}

template <class Real>
void Grid<Real>::add(Handle handle, const Doubles& lon, const Doubles& lat,
                     const Array<const Real>& values, const Array<const Real>& weights) {
  const Object& object = object_of(handle);
  require_reachable(object.backend, values.gpu);
  const grid::Weighting weighting = weights.size() == 0            ? grid::Weighting::none
                                    : weights.size() == lon.size() ? grid::Weighting::by_sample
                                                                   : grid::Weighting::by_channel;
  const grid::HostSamples<Real> samples{lon.size(),  lon.data,     lat.data,
                                        values.data, weights.data, weighting};
  auto& gridder = object.as<StreamingGridder<Real>>();
  values.gpu < 0 ? gridder.add(samples) : gridder.add_resident(samples);
}

template <class Real>
void Grid<Real>::read(Handle handle, int quantity, const Array<Real>& planes) {
  const Object& object = object_of(handle);
  require_reachable(object.backend, planes.gpu);
  auto& gridder = object.as<StreamingGridder<Real>>();
  const auto which = static_cast<grid::Quantity>(quantity);
  planes.gpu < 0 ? gridder.read(which, 0, gridder.channels(), planes.data)
                 : gridder.read_resident(which, 0, gridder.channels(), planes.data);
}

template <class Real>
void Grid<Real>::clear(Handle handle) {
  object_of(handle).as<StreamingGridder<Real>>().clear();
}

template struct Grid<float>;
template struct Grid<double>;

}  // namespace skerry::python
