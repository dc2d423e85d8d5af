// The private extension skerry._core. _core.pyi has its signatures.

#include "bindings/python/native/casters.hpp"
#include "core/config.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/runtime.hpp>
#include <skerry/stream/stream.hpp>

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace skerry::python {

void bind_workflows(nanobind::module_& module);

namespace {

namespace nb = nanobind;

template <class Function>
void bind(nb::module_& module, const char* name, Function function) {
  module.def(name, function, nb::call_guard<nb::gil_scoped_release>());
}

void bind_errors(nb::module_& module) {
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__doc__") = "skerry could not do the work.";
  const nb::exception<InputError> input(module, "InputError",
                                        nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  input.attr("__doc__") = "The arguments or the data are wrong. It is a ValueError too.";
  error.attr("__module__") = "skerry";
  input.attr("__module__") = "skerry";
}

void bind_stream([[maybe_unused]] nb::module_& module) {
#if SKERRY_ENABLE_STREAM
  bind(module, "measure_stream", [](Backend backend, std::int64_t size, bool single, int repeats) {
    std::vector<
        std::tuple<std::string, std::string, std::int64_t, std::int64_t, std::vector<double>>>
        rows;
    for (const stream::Timing& t : stream::measure(
             backend, {size, single ? Precision::float32 : Precision::float64, repeats}))
      rows.emplace_back(to_string(t.kernel), to_string(t.variant), t.size, t.bytes, t.seconds);
    return rows;
  });
#endif
}

template <class Real>
void bind_for(nb::module_ module) {
  bind(module, "extremes", extremes<Real>);
#if SKERRY_ENABLE_STREAM
  bind(module, "triad", triad<Real>);
#endif
#if SKERRY_ENABLE_GRID
  bind(module, "make_grid", Grid<Real>::make);
  bind(module, "set_kernel", Grid<Real>::set_kernel);
  bind(module, "add_samples", Grid<Real>::add);
  bind(module, "read_grid", Grid<Real>::read);
  bind(module, "clear_grid", Grid<Real>::clear);
#endif
#if SKERRY_ENABLE_WSM5
  bind(module, "step_wsm5", step_wsm5<Real>);
#endif
#if SKERRY_ENABLE_SNOW
  bind(module, "make_snow", Snow<Real>::make);
  bind(module, "advance_snow", Snow<Real>::advance);
  bind(module, "read_swe", Snow<Real>::read_swe);
#endif
}

void bind_all(nb::module_& module) {
  bind_errors(module);
  nb::enum_<Backend> backends(module, "Backend");
  for (const Backend backend : {Backend::serial, Backend::openmp, Backend::cuda})
    backends.value(to_string(backend), backend);
  module.attr("version") = version();
  module.attr("modules") = SKERRY_MODULES;
  bind(module, "built_backends", built_backends);
  bind(module, "parse_backend", parse_backend);
  bind(module, "start", start);
  bind(module, "release", release);
  bind(module, "stop", stop);
  bind_for<float>(module.def_submodule("float32"));
  bind_for<double>(module.def_submodule("float64"));
  bind_stream(module);
#ifdef SKERRY_HAS_WORKFLOWS
  bind_workflows(module);
#endif
#if SKERRY_ENABLE_GRID
  bind(module, "check_kernel", check_kernel);
#endif
#if SKERRY_ENABLE_SNOW
  bind(module, "snow_names", snow_names);
  bind(module, "check_snow_input", check_snow_input);
  bind(module, "check_snow_sunshine", check_snow_sunshine);
#endif
#if SKERRY_ENABLE_RUNOFF
  bind(module, "make_soil", make_soil);
  bind(module, "make_hydrograph", make_hydrograph);
  bind(module, "make_routing", make_routing);
  bind(module, "advance_runoff", advance_runoff);
  bind(module, "runoff_state_rows", runoff_state_rows);
  bind(module, "read_runoff_state", read_runoff_state);
  bind(module, "write_runoff_state", write_runoff_state);
#endif
#if SKERRY_ENABLE_ASSIM
  bind(module, "letkf", letkf);
#endif
#if SKERRY_ENABLE_MESH
  bind(module, "find_neighbours", find_neighbours);
  bind(module, "make_water", Water::make);
  bind(module, "step_water", Water::step);
  bind(module, "water_status", Water::status);
  bind(module, "water_volume", Water::volume);
  bind(module, "read_water", Water::read);
  bind(module, "water_gauges", Water::gauges);
#endif
}

}  // namespace
}  // namespace skerry::python

NB_MODULE(_core, module) {             // NOLINT(performance-unnecessary-value-param)
  nanobind::set_leak_warnings(false);  // a daemon thread may still hold a function
  skerry::python::bind_all(module);
}
