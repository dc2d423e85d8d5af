#include "bindings/python/native/binding.hpp"
#include "grid/streaming_gridder.hpp"

namespace skerry::python {
namespace {

using KernelSpec = std::tuple<std::string, std::vector<double>, double>;  ///< with its support

grid::Kernel kernel_of(const KernelSpec& spec) {
  return {grid::parse_kernel_shape(std::get<0>(spec)), std::get<1>(spec), std::get<2>(spec)};
}

template <class Real>
struct Gridder {
  using Sums = grid::detail::StreamingGridder<Real>;

  static std::unique_ptr<Gridder> make(Backend backend, std::vector<double> lon,
                                       std::vector<double> lat, std::int64_t row_length,
                                       std::int64_t channels, const KernelSpec& kernel) {
    grid::Targets targets{std::move(lon), std::move(lat), row_length};
    return std::make_unique<Gridder>(Gridder{
        backend, kernel, make_for<Sums>(backend, std::move(targets), kernel_of(kernel), channels)});
  }

  void add(const KernelSpec& wanted, const Doubles& lon, const Doubles& lat,
           const Array<const Real>& values, const Array<const Real>& weights) {
    require_reachable(backend, values.gpu);
    if (wanted != kernel) sums->set_kernel(kernel_of(wanted));
    kernel = wanted;
    const grid::Weighting weighting = weights.size() == 0            ? grid::Weighting::none
                                      : weights.size() == lon.size() ? grid::Weighting::by_sample
                                                                     : grid::Weighting::by_channel;
    const grid::HostSamples<Real> samples{lon.size(),  lon.data,     lat.data,
                                          values.data, weights.data, weighting};
    values.gpu < 0 ? sums->add(samples) : sums->add_resident(samples);
  }

  void read(grid::Quantity quantity, const Array<Real>& planes) {
    require_reachable(backend, planes.gpu);
    planes.gpu < 0 ? sums->read(quantity, 0, sums->channels(), planes.data)
                   : sums->read_resident(quantity, 0, sums->channels(), planes.data);
  }

  void clear() { sums->clear(); }

  Backend backend;
  KernelSpec kernel;
  std::unique_ptr<Sums> sums;
};

template <class Real>
void bind_gridder(nb::module_& module) {
  def_maker(module, "make_gridder", Gridder<Real>::make);
  nb::class_<Gridder<Real>>(module, "Gridder")
      .def("add", &Gridder<Real>::add, Unlocked())
      .def("read", &Gridder<Real>::read, Unlocked())
      .def("clear", &Gridder<Real>::clear, Unlocked());
}

}  // namespace

void bind_grid(nb::module_& module, nb::module_& float32, nb::module_& float64) {
  module.def("check_kernel", [](const KernelSpec& spec) { kernel_of(spec); });
  nb::enum_<grid::Quantity>(module, "Quantity")
      .value("MEAN", grid::Quantity::mean)
      .value("WEIGHT", grid::Quantity::weight)
      .value("SUM", grid::Quantity::sum);
  bind_gridder<float>(float32);
  bind_gridder<double>(float64);
}

}  // namespace skerry::python
