#include "bindings/python/native/objects.hpp"
#include "core/timers.hpp"

#include <skerry/core/require.hpp>
#include <skerry/shallow_water/model.hpp>

namespace skerry::python {
namespace {

namespace water = shallow_water;

water::Model& model_of(Handle handle) { return object_of(handle).as<water::Model>(); }

template <class T = double>
std::vector<T> row_of(const Doubles& table, std::int64_t row) {
  const std::int64_t length = table.shape[1] * table.shape[2];
  return {table.data + row * length, table.data + (row + 1) * length};
}

template <class... Rows>
void fill_rows(const Array<double>& table, const Rows&... rows) {
  SKERRY_REQUIRE(static_cast<std::size_t>(table.size()) == (rows.size() + ...),
                 "the model changed while it was being read");
  double* next = table.data;
  ((next = std::copy(rows.begin(), rows.end(), next)), ...);
}

template <class Real>
void fill_samples(const Array<double>& table, const std::vector<water::Sample<Real>>& samples) {
  std::vector<double> values;
  for (const auto& s : samples)
    values.insert(values.end(), {s.h, s.qx, s.qy, s.bed, 1.0 * s.level});
  fill_rows(table, values);
}

water::Case case_of(const Numbers& numbers) {
  const auto whole = [&](const char* name) {
    const double value = numbers.at(name);
    SKERRY_REQUIRE(std::fabs(value) < 0x1p31 && value == std::floor(value),
                   name << " is " << value << ", but must be a whole number of 32 bits");
    return static_cast<int>(value);
  };
  water::Case setup;
  setup.domain = {whole("nx"), whole("ny"), whole("max_level")};
  setup.extent = {numbers.at("west"), numbers.at("east"), numbers.at("south"), numbers.at("north")};
  setup.gravity = numbers.at("gravity");
  setup.dry_depth = numbers.at("dry_depth");
  setup.keeps_crests = numbers.at("crests") != 0;
  setup.criterion = static_cast<water::Criterion>(whole("criterion"));
  if (numbers.count("tolerance") != 0) setup.tolerance = numbers.at("tolerance");
  setup.courant = numbers.at("courant");
  setup.min_step = numbers.at("min_step");
  setup.max_step = numbers.at("max_step");
  if (numbers.count("raster_level") != 0) setup.raster_level = whole("raster_level");
  setup.keeps_maps = numbers.at("maps") != 0;
  setup.arrival_change = numbers.at("arrival_change");
  return setup;
}

water::Checkpoint checkpoint_of(const std::vector<Doubles>& tables) {
  const double* totals = tables.at(0).data;
  const auto count = [&](int k) { return static_cast<std::int64_t>(totals[k]); };
  const Doubles& cells = tables.at(1);
  return {{totals[0], count(1), count(2), count(3), totals[4], totals[5]},
          {row_of<std::int32_t>(cells, 0),
           row_of<std::int32_t>(cells, 1),
           row_of<std::int32_t>(cells, 2),
           row_of(cells, 3),
           row_of(cells, 4),
           row_of(cells, 5),
           {}},
          {row_of(tables.at(2), 0), row_of(tables.at(2), 1)}};
}

}  // namespace

Handle Water::make(Backend backend, const Numbers& numbers, const std::array<Surface, 5>& surfaces,
                   const Shapes& patches, const Shapes& regions,
                   const std::array<Boundary, 4>& boundaries, const std::vector<Doubles>& restart) {
  water::Case setup = case_of(numbers);
  const std::array targets = {&setup.bed, &setup.manning, &setup.level, &setup.u, &setup.v};
  for (std::size_t k = 0; k < targets.size(); ++k) {
    const auto& [values, x, y, dx, dy] = surfaces[k];
    *targets[k] = {std::vector<double>(values.data, values.data + values.size()),
                   {values.shape[1], values.shape[0], x, y, dx, dy}};
  }
  for (const auto& p : patches)
    setup.patches.push_back({{p[0], p[1], p[2], p[3]}, p[4] != 0, p[5], p[6], p[7]});
  for (const auto& r : regions)
    setup.regions.push_back(
        {{r[0], r[1], r[2], r[3]}, static_cast<int>(r[4]), static_cast<int>(r[5]), r[6], r[7]});
  for (int side = 0; side < 4; ++side) {
    const auto& [kind, times, levels] = boundaries[side];
    setup.boundaries[side] = {static_cast<water::BoundaryKind>(kind), times, levels};
  }
  const water::Checkpoint saved = restart.empty() ? water::Checkpoint{} : checkpoint_of(restart);
  return keep({backend, std::shared_ptr<water::Model>(make_model(
                            backend, std::move(setup), {{}, restart.empty() ? nullptr : &saved}))});
}

double Water::step(Handle handle, double until, double patience) {
  water::Model& model = model_of(handle);
  const Stopwatch watch;
  double seconds = model.step(until);
  while (model.time() < until && watch.seconds() < patience) seconds = model.step(until);
  return seconds;
}

std::array<double, 9> Water::status(Handle handle) {
  const water::Model& model = model_of(handle);
  const water::Totals& t = model.totals();
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  return {
      t.time,           real(t.steps), real(t.cell_updates),      real(t.retries),
      t.first_volume,   t.inflow,      real(model.total_cells()), real(model.setup().pixel_level()),
      model.tolerance()};
}

double Water::volume(Handle handle) { return model_of(handle).volume(); }

void Water::read(Handle handle, const std::string& what, const Array<double>& table) {
  water::Model& model = model_of(handle);
  if (what == "raster") return fill_samples(table, model.raster());
  if (what == "maps") {
    const water::Maps maps = model.maps();
    return fill_rows(table, maps.max_depth, maps.arrival_time, model.raster_bed());
  }
  const water::State s = model.state();
  fill_rows(table, s.i, s.j, s.level, s.h, s.qx, s.qy, s.bed);
}

void Water::gauges(Handle handle, const std::vector<std::array<double, 2>>& points,
                   const Array<double>& table) {
  fill_samples(table, model_of(handle).gauges(points));
}

}  // namespace skerry::python
