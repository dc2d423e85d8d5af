#include "bindings/python/native/binding.hpp"
#include "workflows/bmi/model.hpp"

namespace skerry::python {
namespace {

using workflows::BmiModel;

/// The array keeps the values alive, even after the model has gone.
nb::object shared_array(const std::shared_ptr<std::vector<double>>& values) {
  using Share = std::shared_ptr<std::vector<double>>;
  const nb::capsule owner(new Share(values),
                          [](void* p) noexcept { delete static_cast<Share*>(p); });
  return nb::cast(nb::ndarray<nb::numpy, double>(values->data(), {values->size()}, owner));
}

}  // namespace

void bind_bmi(nb::module_& module) {
  def_maker(module, "make_snow_bmi", BmiModel::snow);
  def_maker(module, "make_runoff_bmi", BmiModel::runoff);
  nb::class_<BmiModel>(module, "BmiModel")
      .def("update", &BmiModel::update, Unlocked())
      .def("time", &BmiModel::time)
      .def("steps_until", &BmiModel::steps_until)
      .def("prepare_to_set",
           [](BmiModel& model, const std::string& name) { model.variable_to_set(name); })
      .def_ro("step_seconds", &BmiModel::step_seconds)
      .def_ro("end_seconds", &BmiModel::end_seconds)
      .def("axes", [](const BmiModel& model) { return std::tuple(model.y, model.x); })
      .def_ro("warnings", &BmiModel::warnings)
      .def("variables", [](const BmiModel& model) {
        nb::dict all;
        for (const auto& [name, units, role, grid, values] : model.variables()) {
          all[name.c_str()] =
              nb::make_tuple(units, role == BmiModel::Role::input, role == BmiModel::Role::output,
                             grid, shared_array(values));
        }
        return all;
      });
}

}  // namespace skerry::python
