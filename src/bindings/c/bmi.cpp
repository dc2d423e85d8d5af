#include "core/start_up.hpp"
#include "workflows/bmi/model.hpp"

#include <skerry/workflows/bmi.h>
#include <skerry/core/require.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

/// The layout that version 2.0 of the interface prescribes.
struct Bmi {
  template <class... Arguments>
  using Function = int (*)(Bmi*, Arguments...);
  using Name = const char*;

  void* data;
  Function<Name> initialize;
  Function<> update;
  Function<double> update_until;
  Function<> finalize;
  Function<char*> get_component_name;
  Function<int*> get_input_item_count, get_output_item_count;
  Function<char**> get_input_var_names, get_output_var_names;
  Function<Name, int*> get_var_grid;
  Function<Name, char*> get_var_type, get_var_units;
  Function<Name, int*> get_var_itemsize, get_var_nbytes;
  Function<Name, char*> get_var_location;
  Function<double*> get_current_time, get_start_time, get_end_time;
  Function<char*> get_time_units;
  Function<double*> get_time_step;
  Function<Name, void*> get_value;
  Function<Name, void**> get_value_ptr;
  Function<Name, void*, int*, int> get_value_at_indices;
  Function<Name, void*> set_value;
  Function<Name, int*, int, void*> set_value_at_indices;
  Function<int, int*> get_grid_rank, get_grid_size;
  Function<int, char*> get_grid_type;
  Function<int, int*> get_grid_shape;
  Function<int, double*> get_grid_spacing, get_grid_origin, get_grid_x, get_grid_y, get_grid_z;
  Function<int, int*> get_grid_node_count, get_grid_edge_count, get_grid_face_count;
  Function<int, int*> get_grid_edge_nodes, get_grid_face_edges, get_grid_face_nodes;
  Function<int, int*> get_grid_nodes_per_face;
};

namespace skerry::workflows {
namespace {

using Role = BmiModel::Role;
using Name = Bmi::Name;

constexpr int success = 0, failure = 1;

/// The interface has no place for a message, so that goes to stderr.
template <class Work>
int guarded(const Work& work) {
  static std::mutex one_at_a_time;  // as Kokkos and NetCDF need
  try {
    const std::lock_guard<std::mutex> lock(one_at_a_time);
    work();
    return success;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skerry: %s\n", error.what());
    return failure;
  }
}

/// Makes a function of the interface from one of the model.
template <auto work, class... Arguments>
int on_model(Bmi* self, Arguments... arguments) {
  return guarded([&] {
    SKERRY_REQUIRE(self->data != nullptr, "the model is not initialised");
    work(*static_cast<BmiModel*>(self->data), arguments...);
  });
}

/// The host's texts hold 2048 characters, far more than any of these.
void put(const std::string& text, char* to) { std::memcpy(to, text.c_str(), text.size() + 1); }

template <auto make>
int initialize(Bmi* self, Name path) {
  return guarded([&] {
    SKERRY_REQUIRE(self->data == nullptr, "the model is initialised already");
    SKERRY_REQUIRE(path != nullptr, "the model needs a file to start from");
    // Kokkos cannot start twice, so it lasts beyond any one model.
    static const Runtime runtime(
        share_of_host({}, launcher().rank_on_host, launcher().ranks_on_host));
    const char* backend = std::getenv("SKERRY_BACKEND");
    std::unique_ptr<BmiModel> model = make(path, backend != nullptr ? backend : "");
    for (const std::string& warning : model->warnings)
      std::fprintf(stderr, "skerry: warning: %s\n", warning.c_str());
    self->data = model.release();
  });
}

int finalize(Bmi* self) {
  return guarded([&] { delete static_cast<BmiModel*>(std::exchange(self->data, nullptr)); });
}

void update(BmiModel& model) { model.update(); }
void update_until(BmiModel& model, double seconds) {
  for (std::int64_t left = model.steps_until(seconds); left > 0; --left) model.update();
}

template <Role role>
void item_count(BmiModel& model, int* count) {
  *count = static_cast<int>(std::count_if(model.variables().begin(), model.variables().end(),
                                          [](const auto& one) { return one.role == role; }));
}

template <Role role>
void var_names(BmiModel& model, char** names) {
  for (const BmiModel::Variable& variable : model.variables()) {
    if (variable.role == role) put(variable.name, *names++);
  }
}

void var_grid(BmiModel& model, Name name, int* grid) { *grid = model.variable(name).grid; }
void var_units(BmiModel& model, Name name, char* units) { put(model.variable(name).units, units); }

void var_type(BmiModel& model, Name name, char* type) {
  model.variable(name);
  put("double", type);
}

void var_location(BmiModel& model, Name name, char* location) {
  model.variable(name);
  put("node", location);
}

void var_itemsize(BmiModel& model, Name name, int* bytes) {
  model.variable(name);
  *bytes = sizeof(double);
}

void var_nbytes(BmiModel& model, Name name, int* bytes) {
  const std::size_t size = model.variable(name).values->size() * sizeof(double);
  SKERRY_REQUIRE(size <= INT32_MAX, name << " has more bytes than the interface can count");
  *bytes = static_cast<int>(size);
}

void current_time(BmiModel& model, double* seconds) { *seconds = model.time(); }
void start_time(BmiModel& /*model*/, double* seconds) { *seconds = 0; }
void end_time(BmiModel& model, double* seconds) { *seconds = model.end_seconds; }
void time_step(BmiModel& model, double* seconds) { *seconds = model.step_seconds; }

void get_value(BmiModel& model, Name name, void* to) {
  const std::vector<double>& values = *model.variable(name).values;
  std::memmove(to, values.data(), values.size() * sizeof(double));
}

void set_value(BmiModel& model, Name name, void* from) {
  std::vector<double>& values = *model.variable_to_set(name).values;
  std::memmove(values.data(), from, values.size() * sizeof(double));
}

void value_ptr(BmiModel& model, Name name, void** to) { *to = model.variable(name).values->data(); }

void require_indices(const BmiModel::Variable& variable, const int* indices, int count) {
  for (int k = 0; k < count; ++k) {
    SKERRY_REQUIRE(static_cast<std::size_t>(indices[k]) < variable.values->size(),
                   variable.name << " has " << variable.values->size() << " values, and no index "
                                 << indices[k]);
  }
}

void get_at_indices(BmiModel& model, Name name, void* to, int* indices, int count) {
  const BmiModel::Variable& variable = model.variable(name);
  require_indices(variable, indices, count);
  for (int k = 0; k < count; ++k) static_cast<double*>(to)[k] = variable[indices[k]];
}

void set_at_indices(BmiModel& model, Name name, int* indices, int count, void* from) {
  require_indices(model.variable(name), indices, count);
  const BmiModel::Variable& variable = model.variable_to_set(name);
  for (int k = 0; k < count; ++k) variable[indices[k]] = static_cast<double*>(from)[k];
}

bool is_scalar(const BmiModel& model, int grid) {
  SKERRY_REQUIRE(grid == 0 || (grid == 1 && !model.y.empty()), "the model has no grid " << grid);
  return grid == 0;
}

void grid_rank(BmiModel& model, int grid, int* rank) { *rank = is_scalar(model, grid) ? 0 : 2; }

void grid_size(BmiModel& model, int grid, int* size) {
  *size = is_scalar(model, grid) ? 1 : static_cast<int>(model.y.size() * model.x.size());
}

void grid_type(BmiModel& model, int grid, char* type) {
  put(is_scalar(model, grid) ? "scalar" : "rectilinear", type);
}

void grid_shape(BmiModel& model, int grid, int* shape) {
  if (is_scalar(model, grid)) return;
  shape[0] = static_cast<int>(model.y.size());
  shape[1] = static_cast<int>(model.x.size());
}

template <auto axis>
void grid_axis(BmiModel& model, int grid, double* to) {
  SKERRY_REQUIRE(!is_scalar(model, grid), "grid 0 is a scalar, and has no coordinates");
  std::copy((model.*axis).begin(), (model.*axis).end(), to);
}

/// For what belongs to other kinds of grid.
template <class Result>
int not_applicable(Bmi* /*self*/, int /*grid*/, Result* /*result*/) {
  return failure;
}

constexpr std::string_view snow_name = "skerry snow";
constexpr std::string_view runoff_name = "skerry runoff";

template <auto make, const std::string_view& component>
Bmi* registered(Bmi* bmi) {
  if (bmi == nullptr) return nullptr;
  bmi->data = nullptr;
  bmi->initialize = initialize<make>;
  bmi->get_component_name = [](Bmi*, char* name) {
    return guarded([&] { put(std::string(component), name); });
  };
  bmi->update = on_model<update>;
  bmi->update_until = on_model<update_until>;
  bmi->finalize = finalize;
  bmi->get_input_item_count = on_model<item_count<Role::input>>;
  bmi->get_output_item_count = on_model<item_count<Role::output>>;
  bmi->get_input_var_names = on_model<var_names<Role::input>>;
  bmi->get_output_var_names = on_model<var_names<Role::output>>;
  bmi->get_var_grid = on_model<var_grid>;
  bmi->get_var_type = on_model<var_type>;
  bmi->get_var_units = on_model<var_units>;
  bmi->get_var_itemsize = on_model<var_itemsize>;
  bmi->get_var_nbytes = on_model<var_nbytes>;
  bmi->get_var_location = on_model<var_location>;
  bmi->get_current_time = on_model<current_time>;
  bmi->get_start_time = on_model<start_time>;
  bmi->get_end_time = on_model<end_time>;
  bmi->get_time_units = [](Bmi*, char* units) { return guarded([&] { put("s", units); }); };
  bmi->get_time_step = on_model<time_step>;
  bmi->get_value = on_model<get_value>;
  bmi->get_value_ptr = on_model<value_ptr>;
  bmi->get_value_at_indices = on_model<get_at_indices>;
  bmi->set_value = on_model<set_value>;
  bmi->set_value_at_indices = on_model<set_at_indices>;
  bmi->get_grid_rank = on_model<grid_rank>;
  bmi->get_grid_size = bmi->get_grid_node_count = on_model<grid_size>;
  bmi->get_grid_type = on_model<grid_type>;
  bmi->get_grid_shape = on_model<grid_shape>;
  bmi->get_grid_x = on_model<grid_axis<&BmiModel::x>>;
  bmi->get_grid_y = on_model<grid_axis<&BmiModel::y>>;
  bmi->get_grid_spacing = bmi->get_grid_origin = bmi->get_grid_z = not_applicable<double>;
  bmi->get_grid_edge_count = bmi->get_grid_face_count = bmi->get_grid_edge_nodes =
      bmi->get_grid_face_edges = bmi->get_grid_face_nodes = bmi->get_grid_nodes_per_face =
          not_applicable<int>;
  return bmi;
}

}  // namespace
}  // namespace skerry::workflows

Bmi* register_bmi(Bmi* model) {
  using namespace skerry::workflows;
  return registered<BmiModel::snow, snow_name>(model);
}

Bmi* register_bmi_runoff(Bmi* model) {
  using namespace skerry::workflows;
  return registered<BmiModel::runoff, runoff_name>(model);
}
