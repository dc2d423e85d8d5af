#include "bindings/python/native/binding.hpp"
#include "core/start_up.hpp"
#include "microphysics/runner.hpp"

#include <skerry/core/require.hpp>

namespace skerry::python {
namespace {

using Numbers = std::map<std::string, double>;

wsm5::Constants constants_of(const Numbers& given) {
  wsm5::Constants c;
  std::map<std::string_view, double*> named;
  for (const auto& [name, member] : microphysics::named_constants) named[name] = &(c.*member);
  for (const auto& [name, value] : given) {
    SKERRY_REQUIRE(named.count(name) != 0, "the scheme has no constant '" << name << "'");
    *named.at(name) = value;
  }
  return c;
}

/// Kept with its buffers from step to step.
template <class Real>
microphysics::Runner<Real>& runner_for(Backend backend) {
  static auto* const runners = new std::map<Backend, std::unique_ptr<microphysics::Runner<Real>>>;
  if (runners->empty()) before_kokkos_stops([] { runners->clear(); });
  auto& runner = (*runners)[backend];
  if (!runner) runner = make_for<microphysics::Runner<Real>>(backend);
  return *runner;
}

/// The arrays of each group are in the order of microphysics::Array, as (level, row, column) or, if
/// `rows_first`, as (row, level, column). Outputs that are not wanted are empty, and WSM5's state
/// has no qg.
template <class Real>
void step_microphysics(Backend backend, const std::vector<Array<Real>>& state,
                       const std::vector<Array<const Real>>& air,
                       const std::vector<Array<Real>>& outputs, bool rows_first, double dt,
                       std::int64_t steps, const Numbers& constants, int hail_opt) {
  require_reachable(backend, state[0].gpu);
  const auto [outer, middle, nx] = state[0].shape;
  microphysics::Tile<Real> tile{{}, nx, outer, middle, {1, nx * middle, nx}, {1, 0, nx}};
  if (rows_first) {
    std::swap(tile.nz, tile.ny);
    std::swap(tile.field.k, tile.field.j);
  }
  Real** next = tile.data;
  for (const auto& array : state) *next++ = array.data;
  next = tile.data + microphysics::pii;
  for (const auto& array : air) *next++ = const_cast<Real*>(array.data);
  for (const auto& array : outputs) *next++ = array.size() > 0 ? array.data : nullptr;
  const wsm5::Constants given = constants_of(constants);
  const microphysics::StepOptions options{dt, steps, given, given,
                                          static_cast<wsm6::DenseIce>(hail_opt)};
  require_valid(tile, options);
  runner_for<Real>(backend).run(tile, options, true);
}

}  // namespace

void bind_microphysics(nb::module_& float32, nb::module_& float64) {
  float32.def("step_microphysics", step_microphysics<float>, Unlocked());
  float64.def("step_microphysics", step_microphysics<double>, Unlocked());
}

}  // namespace skerry::python
