#include "bindings/python/native/binding.hpp"
#include "core/timers.hpp"
#include "workflows/flood/shapes.hpp"

#include <skerry/core/require.hpp>
#include <skerry/shallow_water/model.hpp>

namespace skerry::python {
namespace {

namespace water = shallow_water;
using Reals = std::vector<double>;
using Integers = std::vector<std::int32_t>;

// The members of a Checkpoint's parts, which Python holds as tuples.
using TotalsRow = std::tuple<double, std::int64_t, std::int64_t, std::int64_t, double, double,
                             double, double, double, double, Reals>;
using CellColumns = std::tuple<Integers, Integers, Integers, Reals, Reals, Reals, Reals, Reals>;
using MapColumns = std::tuple<Reals, Reals, Reals, Reals, Reals, Reals, Reals, Reals>;

template <class Totals>
auto totals_in(Totals& t) {
  return std::tie(t.time, t.steps, t.cell_updates, t.steps_to_adaptation, t.first_volume,
                  t.boundary_in, t.boundary_out, t.inflow, t.rain, t.infiltration, t.sections);
}
template <class State>
auto cells_in(State&& s) {
  return std::tie(s.i, s.j, s.level, s.h, s.qx, s.qy, s.bed, s.infiltrated);
}
template <class Maps>
auto maps_in(Maps&& m) {
  return std::tie(m.max_depth, m.arrival_time, m.max_eta, m.max_speed, m.max_depth_speed,
                  m.time_of_max_depth, m.hazard, m.timed_level);
}

/// The arguments of skerry.shallow_water.Model.
struct WaterArguments {
  explicit WaterArguments(const nb::dict& given);

  water::Case setup;
  std::optional<std::tuple<TotalsRow, CellColumns, MapColumns>> restart;
};

WaterArguments::WaterArguments(const nb::dict& given) {
  const auto read = [&](const char* name, auto& member) {
    SKERRY_REQUIRE(nb::try_cast(given[name], member),
                   name << " is " << nb::repr(given[name]).c_str() << ", which has the wrong type");
  };
  std::array<std::int64_t, 2> cells{};
  read("cells", cells);
  setup.domain = {cells[0], cells[1], 0};
  read("max_level", setup.domain.max_level);
  read("extent", setup.extent);
  read("is_on_sphere", setup.is_on_sphere);
  read("earth_radius", setup.earth_radius);
  read("coriolis", setup.coriolis);
  read("bed", setup.bed);
  read("surveys", setup.nested_beds);
  read("gaps_are_walls", setup.gaps_are_walls);
  read("zones", setup.zones);
  read("faults", setup.faults);
  read("moving_bed", setup.movement);
  read("crests", setup.keeps_crests);
  read("manning", setup.manning);
  read("gravity", setup.gravity);
  read("dry_depth", setup.dry_depth);
  read("level", setup.level);
  read("u", setup.u);
  read("v", setup.v);
  read("patches", setup.patches);
  read("boundaries", setup.boundaries);
  read("stretches", setup.stretches);
  read("inflows", setup.inflows);
  read("rain", setup.rain);
  read("infiltration", setup.infiltration);
  read("weirs", setup.weirs);
  read("culverts", setup.culverts);
  read("sections", setup.sections);
  read("criterion", setup.criterion);
  read("tolerance", setup.tolerance);
  read("regions", setup.regions);
  read("courant", setup.courant);
  read("local_steps", setup.has_local_steps);
  read("min_step", setup.min_step);
  read("max_step", setup.max_step);
  read("maps", setup.keeps_maps);
  read("raster_level", setup.raster_level);
  read("arrival_change", setup.arrival_change);
  read("restart", restart);
}

/// Empties the arguments.
std::unique_ptr<water::Model> make_water(Backend backend, WaterArguments& arguments) {
  auto& [setup, restart] = arguments;
  water::Checkpoint saved;
  if (restart) {
    totals_in(saved.totals) = std::get<0>(*restart);
    cells_in(saved.state) = std::move(std::get<1>(*restart));
    maps_in(saved.maps) = std::move(std::get<2>(*restart));
  }
  return make_model(backend, std::move(setup), {{}, restart ? &saved : nullptr});
}

/// Steps toward `until` for about `patience` seconds of the wall clock.
void advance_for(water::Model& model, double until, double patience) {
  const Stopwatch watch;
  do {
    model.advance(until);
  } while (model.time() < until && watch.seconds() < patience);
}

water::Surface surface_times(water::Surface surface, double factor) {
  for (double& value : surface.values) value *= factor;
  return surface;
}

template <class Real>
auto columns_of(const std::vector<water::Sample<Real>>& samples) {
  Reals h, qx, qy, bed;
  Integers level;
  for (const water::Sample<Real>& sample : samples) {
    h.push_back(sample.h);
    qx.push_back(sample.qx);
    qy.push_back(sample.qy);
    bed.push_back(sample.bed);
    level.push_back(sample.level);
  }
  return std::tuple(std::move(h), std::move(qx), std::move(qy), std::move(bed), std::move(level));
}

}  // namespace

void bind_shallow_water(nb::module_& module) {
  using namespace water;
  nb::enum_<BoundaryKind>(module, "BoundaryKind")
      .value("wall", BoundaryKind::wall)
      .value("open", BoundaryKind::open)
      .value("level", BoundaryKind::level)
      .value("wave", BoundaryKind::wave)
      .value("outfall", BoundaryKind::outfall)
      .value("normal_depth", BoundaryKind::normal_depth)
      .value("discharge", BoundaryKind::discharge);
  nb::enum_<InfiltrationKind>(module, "InfiltrationKind")
      .value("none", InfiltrationKind::none)
      .value("initial_and_continuing", InfiltrationKind::initial_and_continuing)
      .value("green_ampt", InfiltrationKind::green_ampt);
  nb::enum_<Criterion>(module, "Criterion")
      .value("surface", Criterion::surface)
      .value("relative_depth", Criterion::relative_depth)
      .value("wave", Criterion::wave);
  nb::class_<Box>(module, "Box").def(nb::init<double, double, double, double>());
  nb::class_<Nodes>(module, "Nodes")
      .def(nb::init<std::int64_t, std::int64_t, double, double, double, double>());
  nb::class_<Surface>(module, "Surface")
      .def(nb::init<Reals, Nodes>())
      .def_rw("is_stepwise", &Surface::is_stepwise)
      .def("times", surface_times);
  nb::class_<Shape>(module, "Shape")
      .def(nb::init<Box>())
      .def_static("circle", &Shape::circle)
      .def_static("of", &Shape::of);
  module.def("circle_on_sphere", workflows::circle_on_sphere);
  module.attr("earth_coriolis") = Case::earth_coriolis;
  nb::class_<NestedBed>(module, "NestedBed").def(nb::init<Surface, Box>());
  nb::class_<GroundZone>(module, "Zone")
      .def(nb::init<Shape, std::optional<double>, double>(), nb::arg(), nb::arg().none(),
           nb::arg());
  nb::class_<Fault>(module, "Fault")
      .def(nb::init<double, double, double, double, double, double, double, double, double>());
  nb::class_<BedMovement>(module, "BedMovement").def(nb::init<Reals, std::vector<Surface>>());
  nb::class_<Series>(module, "Series").def(nb::init<Reals, Reals>());
  nb::class_<Patch>(module, "Patch").def(nb::init<Shape, double, double, double>());
  nb::class_<RefinementRegion>(module, "Region").def(nb::init<Shape, int, int, double, double>());
  nb::class_<Boundary>(module, "Boundary").def(nb::init<BoundaryKind, Series, double>());
  nb::class_<Stretch>(module, "Stretch").def(nb::init<int, double, double, Boundary>());
  nb::class_<Inflow>(module, "Inflow").def(nb::init<Shape, Series>());
  nb::class_<Rain>(module, "Rain").def(nb::init<Reals, std::vector<Surface>>());
  nb::class_<Infiltration>(module, "Infiltration")
      .def(nb::init<InfiltrationKind, Surface, Surface, Surface, Surface>());
  nb::class_<Weir>(module, "Weir").def(nb::init<Line, double, double>());
  nb::class_<Culvert>(module, "Culvert")
      .def(nb::init<Point, Point, double, double, std::optional<double>, double>(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<WaterArguments>(module, "Case").def(nb::init<const nb::dict&>());

  def_maker(module, "make_water", make_water);
  nb::class_<Model>(module, "Water")
      .def("step", &Model::step, Unlocked())
      .def("advance", advance_for, Unlocked())
      .def("discharges", &Model::discharges, Unlocked())
      .def("totals", [](const Model& m) { return TotalsRow(totals_in(m.totals())); })
      .def("tolerance", &Model::tolerance)
      .def("pixel_level", [](const Model& m) { return m.setup().pixel_level(); })
      .def("volume", &Model::volume, Unlocked())
      .def(
          "cells", [](Model& m) { return CellColumns(cells_in(m.state())); }, Unlocked())
      .def(
          "maps", [](Model& m) { return MapColumns(maps_in(m.maps())); }, Unlocked())
      .def("raster_bed", &Model::raster_bed, Unlocked())
      .def(
          "raster", [](Model& m) { return columns_of(m.raster()); }, Unlocked())
      .def(
          "gauges", [](Model& m, const std::vector<Point>& at) { return columns_of(m.gauges(at)); },
          Unlocked());
}

}  // namespace skerry::python
