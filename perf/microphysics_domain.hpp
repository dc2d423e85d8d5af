#pragma once

#include "cases.hpp"
#include "core/timers.hpp"
#include "microphysics/tile.hpp"
#include "workflows/microphysics/weather.hpp"

#include <array>
#include <string>
#include <vector>

namespace skerry::perf {

using microphysics::Array;

inline constexpr int conus_steps = 10;
inline constexpr double conus_dt = 72;
inline constexpr int conus_arrays = Array::refl_10cm;

/// The size of WRF's CONUS 12 km benchmark, in WRF's memory: a halo, and one spare level.
struct Conus {
  static constexpr int halo = 5;
  int nx, nz, ny;
  std::size_t rounds;
  std::array<std::vector<float>, 11> weather = workflows::make_weather(nx, nz, ny);

  int levels(int array) const { return microphysics::is_plane(array) ? 1 : nz; }
  int stored_levels(int array) const { return microphysics::is_plane(array) ? 1 : nz + 1; }
  std::size_t size(int array) const {
    return std::size_t{1} * (nx + 2 * halo) * stored_levels(array) * (ny + 2 * halo);
  }

  /// Calls visit(index in memory, index in the weather).
  template <class Visit>
  void for_each_cell(int array, const Visit& visit) const {
    std::size_t cell = 0;
    for (std::size_t j = halo; j < std::size_t{1} * ny + halo; ++j) {
      for (int k = 0; k < levels(array); ++k) {
        for (int i = halo; i < nx + halo; ++i)
          visit((j * stored_levels(array) + k) * (nx + 2 * halo) + i, cell++);
      }
    }
  }

  template <class Real>
  using Arrays = std::array<std::vector<Real>, conus_arrays>;

  template <class Real>
  void reset(Arrays<Real>& arrays) const {
    for (int array = 0; array < conus_arrays; ++array) {
      arrays[array].assign(size(array), 0);
      if (array >= Array::rain) continue;
      for_each_cell(array, [&](std::size_t at, std::size_t cell) {
        arrays[array][at] = weather[array][cell];
      });
    }
  }

  /// The means must be those of WRF 4.7.1 in double. Its single build is 1e-5 away in WSM5. In
  /// WSM6 more columns jump, and it is 2.4e-4 away. Other sizes sample the same weather at other
  /// places.
  template <class Real>
  void check(const Arrays<Real>& arrays, bool has_graupel = false) const {
    struct Mean {
      Array array;
      double in_wsm5, in_wsm6;
    };
    constexpr Mean means[] = {
        {Array::th, 330.9739, 330.9737},       {Array::q, 1.862472e-3, 1.862329e-3},
        {Array::qc, 6.091395e-6, 6.124224e-6}, {Array::qi, 4.315645e-6, 4.169956e-6},
        {Array::qr, 1.558708e-5, 1.855737e-5}, {Array::qs, 6.481845e-5, 5.236839e-5},
        {Array::qg, 0, 9.894515e-6},           {Array::rain, 0.7188266, 0.7360399},
        {Array::snow, 0.06426816, 0.05994682}, {Array::graupel, 0, 0.01784392}};
    const double limit = nx != 425 ? 0.05 : has_graupel ? 1e-3 : 1e-4;
    for (const auto& [array, in_wsm5, in_wsm6] : means) {
      const double expected = has_graupel ? in_wsm6 : in_wsm5;
      const std::vector<Real>& values = arrays[array];
      double sum = 0;
      for_each_cell(array, [&](std::size_t at, std::size_t /*cell*/) { sum += values[at]; });
      const double mean = sum / nx / ny / levels(array);
      if (std::fabs(mean - expected) <= limit * expected) continue;
      throw Error(std::string("the mean of ") + microphysics::name_of(array) + " is " +
                  std::to_string(mean / expected) + " times WRF's");
    }
  }

  /// Each sample is the mean of ten steps from the start. The first ten warm up.
  template <class Real, class Reset, class Step>
  Measurement time(const std::string& name, const Reset& reset, const Step& step,
                   int fields = 10) const {
    // The least traffic is to read the fields: most cells do not change.
    Measurement result{name, {}, 1.0 * fields * nx * ny * nz * sizeof(Real)};
    for (std::size_t round = 0; round <= rounds; ++round) {
      reset();
      const Stopwatch watch;
      for (int i = 0; i < conus_steps; ++i) step(i + 1 == conus_steps);
      if (round > 0) result.seconds.push_back(watch.seconds() / conus_steps);
    }
    return result;
  }
};

/// The measurements through the C interface, on a GPU.
std::vector<Measurement> conus_from_host(Backend backend, const Conus& domain);

}  // namespace skerry::perf
