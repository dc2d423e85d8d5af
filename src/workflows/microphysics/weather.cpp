#include "workflows/microphysics/weather.hpp"

#include "core/host_threads.hpp"
#include "io/wrf/columns.hpp"
#include "microphysics/tile.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/random.hpp>

#include <algorithm>
#include <complex>
#include <map>
#include <numeric>

namespace skerry::workflows {
namespace {

using io::wrf::dry_gas_constant;
using io::wrf::vapour_gas_constant;
using microphysics::Array;

/// What describes a column. Heights are in km and amounts in g/kg.
// clang-format off
enum Parameter {
  surface_t, surface_p, lapse_rate, tropopause, lid, warm_nose, humidity, saturation_in_cloud,
  cloud_base, cloud_top, cloud, rain, snow, ice_base, ice_top, ice,
  shaft,  ///< the height that precipitation has fallen to
  parameter_count
};
enum Regime { clear, stratus, cirrus, warm_rain, convection, winter_snow, melting, regime_count };

using Sounding = std::array<double, parameter_count>;
constexpr Sounding usual = {290, 98000, 6.5, 12, 20, 0, 0.55, 1, 1, 3, 0, 0, 0, 7, 11, 0, 0};

using Ranges = std::map<Parameter, std::pair<double, double>>;
const std::array<Ranges, regime_count> ranges = {{
    {{surface_t, {255, 308}}, {surface_p, {80000, 102000}}, {humidity, {0.05, 0.6}}},
    {{surface_t, {278, 298}}, {humidity, {0.5, 0.7}}, {cloud_base, {0.3, 1}}, {cloud_top, {1.3, 2.2}},
     {cloud, {0.05, 0.4}}, {saturation_in_cloud, {0.995, 1.005}}},
    {{surface_t, {280, 300}}, {humidity, {0.3, 0.6}}, {ice_base, {6.5, 8.5}}, {ice_top, {10, 12}},
     {ice, {0.003, 0.06}}},
    {{surface_t, {297, 304}}, {lapse_rate, {5.5, 6.2}}, {tropopause, {16, 16}}, {humidity, {0.6, 0.9}},
     {cloud_base, {0.5, 1.2}}, {cloud_top, {2.2, 3.8}}, {cloud, {0.2, 2.2}}, {rain, {0.01, 2.5}},
     {saturation_in_cloud, {0.985, 1.02}}, {shaft, {-1.5, 0.6}}},
    {{surface_t, {294, 304}}, {lapse_rate, {6.2, 7.2}}, {tropopause, {12, 15}}, {humidity, {0.6, 0.9}},
     {cloud_base, {0.8, 1.8}}, {cloud_top, {8, 12}}, {cloud, {0.3, 2.5}}, {rain, {0.5, 7}},
     {snow, {0.5, 5}}, {ice_base, {4, 6}}, {ice_top, {11, 15}}, {ice, {0.05, 0.6}},
     {saturation_in_cloud, {0.95, 1.03}}, {shaft, {-3, 0.8}}},
    {{surface_t, {245, 272}}, {surface_p, {78000, 102000}}, {lapse_rate, {4, 6}}, {tropopause, {8, 10}},
     {humidity, {0.6, 0.9}}, {cloud_base, {0.2, 1}}, {cloud_top, {2.5, 6}}, {cloud, {0, 0.2}},
     {snow, {0.02, 1.2}}, {ice_base, {-1, 1.5}}, {ice_top, {5, 8}}, {ice, {0.005, 0.15}},
     {saturation_in_cloud, {0.85, 1}}, {shaft, {-2, 0.7}}},
    {{surface_t, {269, 286}}, {lapse_rate, {5, 6.5}}, {tropopause, {10, 12}}, {warm_nose, {0, 11}},
     {humidity, {0.7, 0.95}}, {cloud_base, {0.3, 1.2}}, {cloud_top, {4, 7}}, {cloud, {0, 0.5}},
     {rain, {0.05, 1}}, {snow, {0.2, 2}}, {ice_base, {0.5, 3}}, {ice_top, {7, 10}}, {ice, {0.01, 0.15}},
     {saturation_in_cloud, {0.94, 1.005}}, {shaft, {-3, 0}}},
}};
// clang-format on

constexpr int waves_a_map = 40;
constexpr int maps = 2 + parameter_count;

double unit(double x) { return std::clamp(x, 0.0, 1.0); }

double bump(double z, double low, double high) {
  const double s = unit((z - low) / (high - low));
  return 4 * s * (1 - s);
}

/// Magnus's formula, which is not the scheme's own.
double saturation(double t, double pressure, bool over_ice) {
  const double celsius = t - 273.15;
  const double exponent = over_ice && celsius < 0 ? 22.46 * celsius / (272.62 + celsius)
                                                  : 17.62 * celsius / (243.12 + celsius);
  const double e = std::min(611.2 * std::exp(exponent), pressure / 2);
  return dry_gas_constant / vapour_gas_constant * e / (pressure - e);
}

Regime regime_of(double wet, double cold) {
  if (wet < 0.76) return wet < 0.5 ? clear : (wet < 0.64 ? cirrus : stratus);
  if (cold > 0.42) return cold > 0.72 ? winter_snow : melting;
  return wet < 0.92 ? warm_rain : convection;
}

struct Weather {
  std::int64_t nx, nz, ny;
  RandomSequence random = RandomSequence::from_state((std::uint64_t{1} << 40) * 0x9e3779b97f4a7c15);
  std::array<std::vector<float>, 11> fields = {};

  static double centre(std::int64_t index, std::int64_t count) {
    return (static_cast<double>(index) + 0.5) / static_cast<double>(count);
  }

  /// A sum of random waves, ranked so that its values are uniform in [0, 1).
  std::vector<double> smooth_map(int number, double longest) const {
    std::vector<double> map(nx * ny);
    for (int wave = 0; wave < waves_a_map; ++wave) {
      const int draw = 3 * (number * waves_a_map + wave);
      const double k = longest * std::pow(12, random.uniform(draw));
      const double angle = 7 * random.uniform(draw + 1);
      std::vector<std::complex<double>> along(nx);
      for (std::int64_t i = 0; i < nx; ++i)
        along[i] = std::polar(1 / k, 2 * M_PI * k * 1.4 * centre(i, nx) * std::cos(angle));
      for (std::int64_t j = 0; j < ny; ++j) {
        const auto row = std::polar(
            1.0, 2 * M_PI * (k * centre(j, ny) * std::sin(angle) + random.uniform(draw + 2)));
        for (std::int64_t i = 0; i < nx; ++i)
          map[j * nx + i] += along[i].real() * row.real() - along[i].imag() * row.imag();
      }
    }
    std::vector<std::size_t> order(map.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return map[a] < map[b]; });
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      map[order[rank]] = static_cast<double>(rank) / static_cast<double>(order.size());
    }
    return map;
  }

  void fill_column(std::int64_t i, std::int64_t j, const Sounding& a) {
    constexpr std::int64_t map_draws = 3 * waves_a_map * maps;
    const double depth = a[lid] * (0.97 + 0.06 * random.uniform(map_draws + j * nx + i));
    const auto interface = [&](std::int64_t k) {
      const double s = static_cast<double>(k) / static_cast<double>(nz);
      return depth * (0.08 * s + 0.92 * s * s);
    };
    double pressure_drop = 0;
    for (std::int64_t k = 0; k < nz; ++k) {
      const std::int64_t at = (j * nz + k) * nx + i;
      const auto noise = [&](int which) {
        return random.uniform(map_draws + nx * ny * (1 + which * nz) + at);
      };
      const auto amount = [&](Parameter parameter, int which, double shape) {
        return 1e-3 * a[parameter] * shape * (0.8 + 0.4 * noise(which));
      };
      const auto set = [&](Array array, double value) {
        fields[array][at] = static_cast<float>(value);
      };
      const double z = (interface(k + 1) + interface(k)) / 2;
      const double thickness = 1000 * (interface(k + 1) - interface(k));
      const double t = a[surface_t] - a[lapse_rate] * std::min(z, a[tropopause]) +
                       a[warm_nose] * bump(z, 0.5, 2.6) + 0.3 * (noise(0) - 0.5);
      const double drop = 9.81 * thickness / (dry_gas_constant * t);
      pressure_drop += drop;
      const double pressure = a[surface_p] * std::exp(drop / 2 - pressure_drop);
      const double falling = squared(unit((z - a[shaft]) / 0.8)) * unit((a[cloud_top] - z) / 1.5);
      const double liquid =
          amount(cloud, 1, bump(z, a[cloud_base], a[cloud_top]) * unit((t - 229) / 35));
      const double frozen =
          amount(ice, 2, bump(z, a[ice_base], a[ice_top]) * unit((274.65 - t) / 8));
      double vapour = a[humidity] * saturation(t, pressure, true) *
                      (1 - 0.5 * std::min(z / a[tropopause], 1.0));
      if (z > a[tropopause]) vapour = std::min(vapour, 4e-6);
      if (frozen > 0) vapour = saturation(t, pressure, true) * (0.85 + 0.35 * noise(5));
      if (liquid > 0) vapour = saturation(t, pressure, false) * a[saturation_in_cloud];
      const double exner = std::pow(pressure / 1e5, dry_gas_constant / 1004.5);
      set(Array::th, t / exner);
      set(Array::q, vapour);
      set(Array::qc, liquid);
      set(Array::qi, frozen);
      set(Array::qr, amount(rain, 3, falling * squared(unit((t - 258) / 19))));
      set(Array::qs, amount(snow, 4, falling * unit((278.15 - t) / 7)));
      set(Array::pii, exner);
      set(Array::den, pressure / (t * (dry_gas_constant + vapour_gas_constant * vapour)));
      set(Array::p, pressure);
      set(Array::delz, thickness);
    }
  }
};

}  // namespace

std::array<std::vector<float>, 11> make_weather(std::int64_t nx, std::int64_t nz, std::int64_t ny) {
  Weather weather{nx, nz, ny};
  for (auto& field : weather.fields) field.resize(nx * nz * ny);
  std::array<std::vector<double>, maps> map;
  for_each_block(maps, 1, [&](std::int64_t number, std::int64_t /*last*/) {
    map[number] =
        weather.smooth_map(static_cast<int>(number), number == 0 ? 1.5 : (number == 1 ? 1 : 3));
  });
  for_each_block(nx * ny, 256, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t column = first; column < last; ++column) {
      const double cold = Weather::centre(column / nx, ny) + 0.3 * (map[1][column] - 0.5);
      Sounding sounding = usual;
      for (const auto& [parameter, range] : ranges[regime_of(map[0][column], cold)]) {
        sounding[parameter] =
            range.first + (range.second - range.first) * map[2 + parameter][column];
      }
      weather.fill_column(column % nx, column / nx, sounding);
    }
  });
  return std::move(weather.fields);
}

}  // namespace skerry::workflows
