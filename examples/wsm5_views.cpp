// Lets a warm cloud rain out for half an hour, with the state staying on the device.

#include <skerry/core/runtime.hpp>
#include <skerry/wsm5/scheme.hpp>

#include <cstdio>
#include <exception>

namespace wsm5 = skerry::wsm5;
using Exec = Kokkos::DefaultExecutionSpace;

constexpr int nx = 64;
constexpr int nz = 20;
constexpr int ny = 8;

/// In WRF's layout, with i fastest, and `value` in the lowest `levels` levels.
wsm5::Field<Exec, float> field(float value, int levels = nz) {
  const Kokkos::View<float***, Kokkos::LayoutLeft, Exec> view("field", nx, nz, ny);
  Kokkos::deep_copy(Kokkos::subview(view, Kokkos::ALL, std::make_pair(0, levels), Kokkos::ALL),
                    value);
  return view;
}

int main() try {
  const skerry::Runtime runtime;  // or start Kokkos yourself
  // 100 m layers of nearly saturated air at 290 K, with 2 g/kg of cloud up to 1 km.
  const wsm5::State<Exec, float> state{field(290), field(0.0121F), field(0.002F, 10),
                                       field(0),   field(0),       field(0)};
  const wsm5::Air<Exec, float> air{field(1), field(1.2F), field(1e5F), field(100)};
  using Plane = Kokkos::View<float**, Kokkos::LayoutLeft, Exec>;
  const Plane rain("rain", nx, ny);
  const wsm5::Precipitation<Exec, float> ground{rain, Plane("rainncv", nx, ny),
                                                Plane("sr", nx, ny)};

  wsm5::Scheme<Exec, float> scheme;
  for (int minute = 0; minute < 30; ++minute) scheme.step(Exec(), state, air, ground, 60);

  const float fallen = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), rain)(0, 0);
  std::printf("%.2f of the cloud's 2.4 mm have fallen\n", fallen);
  return fallen > 1 && fallen < 2.4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
