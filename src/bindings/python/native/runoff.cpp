#include "bindings/python/native/borrowed_array.hpp"
#include "runoff/checks.hpp"
#include "runoff/terrain.hpp"

#include <skerry/core/require.hpp>
#include <skerry/runoff/models.hpp>

#include <algorithm>

namespace skerry::python {
namespace {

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

template <template <class> class Model, class Exec>
struct RunoffOn : Runoff {
  template <class... Arguments>
  explicit RunoffOn(const Exec& instance, const Arguments&... arguments)
      : exec(instance), model(exec, arguments...) {}

  void advance(const Doubles& first, const Doubles& second,
               const std::vector<Array<double>>& outputs) override {
    std::vector<BorrowedArray<Exec, double>> borrowed;
    std::vector<runoff::Field<Exec>> out;
    out.reserve(outputs.size());
    for (const Array<double>& output : outputs)
      out.push_back(borrowed.emplace_back(exec, output, Intent::out).block());
    const auto one = borrow(exec, first);
    const auto other = borrow(exec, second);
    if constexpr (std::is_same_v<Model<Exec>, runoff::Soil<Exec>>) {
      model.advance(exec, one.block(), other.block(), {out[0], out[1], out[2], out[3], {}, {}});
    } else {
      model.advance(exec, one.block(), other.block(), out[0]);
    }
    for (const auto& output : borrowed) output.copy_back(exec);
  }

  std::int64_t state_rows() override { return static_cast<std::int64_t>(model.state().extent(0)); }
  void read_state(const Array<double>& state) override { copy_out(exec, model.state(), state); }

  void write_state(const Doubles& state) override {
    const auto from = borrow(exec, state);
    Kokkos::deep_copy(exec, flat(model.state()), from.vector());
    exec.fence();
  }

  Exec exec;
  Model<Exec> model;
};

template <template <class> class Model, class... Arguments>
std::unique_ptr<Runoff> make(Backend backend, const Arguments&... arguments) {
  return with_backend(backend, [&](auto exec) -> std::unique_ptr<Runoff> {
    return std::make_unique<RunoffOn<Model, decltype(exec)>>(exec, arguments...);
  });
}

}  // namespace

std::unique_ptr<Runoff> make_soil(Backend backend, const Columns& parameters, const Columns& stores,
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

std::unique_ptr<Runoff> make_hydrograph(Backend backend, double shape, double scale,
                                        std::int64_t cells, int members, double step_hours) {
  return make<runoff::UnitHydrograph>(backend, runoff::Gamma{shape, scale}, cells, members,
                                      step_hours);
}

std::unique_ptr<Runoff> make_routing(Backend backend, const Array<const std::int32_t>& d8,
                                     const std::string& codes, const std::vector<double>& elevation,
                                     const Columns& parameters, double north_per_row,
                                     double east_per_column, int reaches, double substep,
                                     const std::vector<std::int64_t>& gauges, int members,
                                     double step_hours) {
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

}  // namespace skerry::python
