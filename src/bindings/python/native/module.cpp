// The private extension skerry._core.

#include "bindings/python/native/binding.hpp"
#include "core/config.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/runtime.hpp>
#include <skerry/stream/stream.hpp>

namespace skerry::python {
namespace {

void bind_errors(nb::module_& module) {
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__doc__") = "skerry could not do the work.";
  const nb::exception<InputError> input(module, "InputError",
                                        nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  input.attr("__doc__") = "The arguments or the data are wrong. It is a ValueError too.";
  error.attr("__module__") = "skerry";
  input.attr("__module__") = "skerry";
}

void bind_runtime(nb::module_& module) {
  nb::enum_<Backend> backends(module, "Backend");
  for (const Backend backend : all_backends) backends.value(to_string(backend), backend);
  module.attr("version") = version();
  module.attr("modules") = SKERRY_MODULES;
  module.def("built_backends", built_backends);
  module.def("parse_backend", parse_backend);
  module.def("start", start, Unlocked());
  module.def("release", [](nb::handle model) { models->erase(nb::inst_ptr<void>(model)); });
  module.def("stop", [] {
    models->clear();
    stop();
  });
}

#if SKERRY_ENABLE_STREAM
template <class Real>
auto measure_stream(Backend backend, std::int64_t size, int repeats) {
  std::vector<std::tuple<std::string, std::string, std::int64_t, std::int64_t, std::vector<double>>>
      rows;
  const Precision precision = std::is_same_v<Real, float> ? Precision::float32 : Precision::float64;
  for (const stream::Timing& t : stream::measure(backend, {size, precision, repeats}))
    rows.emplace_back(to_string(t.kernel), to_string(t.variant), t.size, t.bytes, t.seconds);
  return rows;
}
#endif

template <class Real>
nb::module_ bind_precision(nb::module_ module) {
  module.def("extremes", extremes<Real>, Unlocked());
#if SKERRY_ENABLE_STREAM
  module.def("triad", triad<Real>, Unlocked());
  module.def("measure_stream", measure_stream<Real>, Unlocked());
#endif
#if SKERRY_ENABLE_SNOW
  def_maker(module, "make_snow", Snow<Real>::make);
  nb::class_<Snow<Real>>(module, "Snow")
      .def("advance", &Snow<Real>::advance, Unlocked())
      .def("read_swe", &Snow<Real>::read_swe, Unlocked());
#endif
  return module;
}

void bind_modules(nb::module_& module) {
  [[maybe_unused]] nb::module_ float32 = bind_precision<float>(module.def_submodule("float32"));
  [[maybe_unused]] nb::module_ float64 = bind_precision<double>(module.def_submodule("float64"));
#if SKERRY_ENABLE_GRID
  bind_grid(module, float32, float64);
#endif
#if SKERRY_ENABLE_WSM5
  bind_microphysics(float32, float64);
#endif
#if SKERRY_ENABLE_SNOW
  module.def("snow_names", snow_names);
  module.def("check_snow_input", check_snow_input);
  module.def("check_snow_sunshine", check_snow_sunshine, Unlocked());
#endif
#if SKERRY_ENABLE_RUNOFF
  def_maker(module, "make_soil", make_soil);
  def_maker(module, "make_hydrograph", make_hydrograph);
  def_maker(module, "make_routing", make_routing);
  nb::class_<Runoff>(module, "Runoff")
      .def("advance", &Runoff::advance, Unlocked())
      .def("state_rows", &Runoff::state_rows)
      .def("read_state", &Runoff::read_state, Unlocked())
      .def("write_state", &Runoff::write_state, Unlocked());
#endif
#if SKERRY_ENABLE_ASSIM
  module.def("letkf", letkf, Unlocked());
#endif
#if SKERRY_ENABLE_MESH
  module.def("find_neighbours", find_neighbours, Unlocked());
  bind_shallow_water(module);
#endif
#ifdef SKERRY_HAS_WORKFLOWS
  bind_workflows(module);
#endif
#ifdef SKERRY_HAS_BMI
  bind_bmi(module);
#endif
}

}  // namespace
}  // namespace skerry::python

NB_MODULE(_core, module) {             // NOLINT(performance-unnecessary-value-param)
  nanobind::set_leak_warnings(false);  // a daemon thread may still hold a function
  skerry::python::bind_errors(module);
  skerry::python::bind_runtime(module);
  skerry::python::bind_modules(module);
}
