// Melts a snowpack on four slopes for ten spring days, with the state staying on the device.

#include <skerry/core/runtime.hpp>
#include <skerry/snow/model.hpp>

#include <cstdio>
#include <exception>

namespace snow = skerry::snow;
using Exec = Kokkos::DefaultExecutionSpace;

/// The same in every step and cell.
snow::Forcing<Exec, double>::Series constant(double value) {
  const Kokkos::View<double**, Kokkos::LayoutRight, Exec> view("constant", 1, 1);
  Kokkos::deep_copy(view, value);
  return {view};
}

int main() try {
  const skerry::Runtime runtime;  // or start Kokkos yourself
  const auto site = [](std::int64_t cell) {
    snow::Site slope;
    slope.initial_swe = 0.5;
    slope.latitude = 46;
    slope.slope = 30;
    slope.aspect = 90.0 * static_cast<double>(cell);
    return slope;
  };
  snow::Model<Exec, double> model(Exec(), {}, {2024, 4, 1}, 4, site);

  snow::Forcing<Exec, double> forcing;
  forcing[snow::Input::precipitation] = constant(0);
  forcing[snow::Input::lowest_temperature] = constant(-3);
  forcing[snow::Input::highest_temperature] = constant(9);
  forcing[snow::Input::wind] = constant(2);
  forcing[snow::Input::relative_humidity] = constant(0.6);
  forcing[snow::Input::pressure] = constant(80000);
  model.advance(Exec(), 10 * 24, forcing);

  const auto swe = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), model.swe());
  std::printf("of 0.5 m, %.3f remain facing north and %.3f facing south\n", swe(0), swe(2));
  return swe(2) < swe(0) - 0.02 && model.balance_error(Exec()) < 1e-9 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
