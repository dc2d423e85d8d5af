#include "bindings/python/native/borrowed_array.hpp"
#include "bindings/python/native/objects.hpp"
#include "runoff/checks.hpp"
#include "runoff/terrain.hpp"

#include <skerry/core/require.hpp>
#include <skerry/runoff/models.hpp>

#include <algorithm>
#include <variant>

namespace skerry::python {
namespace {

template <class Exec>
using Model = std::variant<runoff::Soil<Exec>, runoff::UnitHydrograph<Exec>, runoff::Routing<Exec>>;

template <template <class> class Kind, class... Arguments>
Handle make(Backend backend, const Arguments&... arguments) {
  return with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    return keep({backend, std::make_shared<Model<Exec>>(Kind<Exec>(exec, arguments...))});
  });
}

template <class Work>
void with_model(Handle handle, const Work& work) {
  const Object& object = object_of(handle);
  with_backend(object.backend, [&](const auto& exec) {
    std::visit([&](auto& model) { work(exec, model); },
               object.as<Model<std::decay_t<decltype(exec)>>>());
  });
}

/// The structs with those members set that are given.
template <class Struct, std::size_t Size>
std::vector<Struct> with_given(std::vector<Struct> structs,
                               const std::array<runoff::detail::Named<Struct>, Size>& members,
                               const Columns& given) {
  for (const auto& column : given) {
    const auto found = std::find_if(members.begin(), members.end(),
                                    [&](const auto& named) { return column.first == named.name; });
    SKERRY_REQUIRE(found != members.end(), "'" << column.first << "' is not a name of this model");
    for (std::size_t k = 0; k < structs.size(); ++k)
      structs[k].*found->member = column.second.at(column.second.size() == 1 ? 0 : k);
  }
  return structs;
}

template <class Exec>
using Fields = std::vector<runoff::Field<Exec>>;

template <class Exec>
runoff::Fluxes<Exec> outputs_of(const runoff::Soil<Exec>& /*model*/, const Fields<Exec>& out) {
  return {out.at(0), out.at(1), out.at(2), out.at(3), {}, {}};
}

template <template <class> class Kind, class Exec>
runoff::Field<Exec> outputs_of(const Kind<Exec>& /*model*/, const Fields<Exec>& out) {
  return out.at(0);
}

template <class Exec, class Kind>
void advance_on(const Exec& exec, Kind& model, const Doubles& first, const Doubles& second,
                const std::vector<Array<double>>& outputs) {
  std::vector<BorrowedArray<Exec, double>> borrowed;
  Fields<Exec> fields;
  for (const Array<double>& output : outputs)
    fields.push_back(borrowed.emplace_back(exec, output, Intent::out).block());
  const auto one = borrow(exec, first);
  const auto other = borrow(exec, second);
  model.advance(exec, one.block(), other.block(), outputs_of(model, fields));
  for (const auto& output : borrowed) output.copy_back(exec);
}

}  // namespace

Handle make_soil(Backend backend, const Columns& parameters, const Columns& stores,
                 std::int64_t cells, int members, double step_hours) {
  const auto soils = with_given(std::vector<runoff::SoilParameters>(cells),
                                runoff::detail::soil_parameters, parameters);
  for (const auto& named : runoff::detail::soil_parameters)
    SKERRY_REQUIRE(parameters.count(named.name) != 0,
                   "the parameter " << named.name << " is missing");
  const auto initial =
      with_given(std::vector<runoff::Stores>(cells), runoff::detail::soil_stores, stores);
  return make<runoff::Soil>(backend, soils, initial, cells, members, step_hours);
}

Handle make_hydrograph(Backend backend, double shape, double scale, std::int64_t cells, int members,
                       double step_hours) {
  return make<runoff::UnitHydrograph>(backend, runoff::Gamma{shape, scale}, cells, members,
                                      step_hours);
}

Handle make_routing(Backend backend, const Array<const std::int32_t>& d8, const std::string& codes,
                    const std::vector<double>& elevation, const Columns& parameters,
                    double north_per_row, double east_per_column, int reaches, double substep,
                    const std::vector<std::int64_t>& gauges, int members, double step_hours) {
  runoff::Network network{d8.shape[0],
                          d8.shape[1],
                          north_per_row,
                          east_per_column,
                          std::vector<runoff::Drainage>(d8.size()),
                          reaches,
                          substep};
  for (std::int64_t k = 0; k < d8.size(); ++k) network.grid[k].d8 = d8.data[k];
  runoff::detail::convert_d8(network, codes, elevation, "codes");
  runoff::detail::derive_slopes(network, elevation);
  network.grid =
      with_given(std::move(network.grid), runoff::detail::drainage_parameters, parameters);
  return make<runoff::Routing>(backend, network, gauges, members, step_hours);
}

void advance_runoff(Handle handle, const Doubles& first, const Doubles& second,
                    const std::vector<Array<double>>& outputs) {
  with_model(handle, [&](const auto& exec, auto& model) {
    advance_on(exec, model, first, second, outputs);
  });
}

std::int64_t runoff_state_rows(Handle handle) {
  std::int64_t rows = 0;
  with_model(handle, [&](const auto& /*exec*/, const auto& model) {
    rows = static_cast<std::int64_t>(model.state().extent(0));
  });
  return rows;
}

void read_runoff_state(Handle handle, const Array<double>& state) {
  with_model(handle,
             [&](const auto& exec, const auto& model) { copy_out(exec, model.state(), state); });
}

void write_runoff_state(Handle handle, const Doubles& state) {
  with_model(handle, [&](const auto& exec, const auto& model) {
    const auto from = borrow(exec, state);
    Kokkos::deep_copy(exec, flat(model.state()), from.vector());
    exec.fence();
  });
}

}  // namespace skerry::python
