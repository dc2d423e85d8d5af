#include "shallow_water/peaks.hpp"

#include "core/host_threads.hpp"

namespace skerry::shallow_water {

Maps maps_of(const std::vector<Peaks>& pixels) {
  const auto map = [&](const auto& value) {
    auto values = large_vector<double>(pixels.size());
    for_each_block(pixels.size(), 1 << 15, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t k = first; k < last; ++k) values[k] = value(pixels[k]);
    });
    return values;
  };
  const auto time = [](std::uint32_t earliness) -> double {
    return same_bits<float>(0x7fffffff - earliness);
  };
  const auto root = [](std::uint32_t square) {
    return std::sqrt(double{same_bits<float>(square)});
  };
  constexpr int dropped = 31 - Peaks::time_bits;
  constexpr double none = NAN;
  return {map([](const Peaks& p) { return positive_part(Peaks::unordered(p.depth)); }),
          map([&](const Peaks& p) { return -Peaks::unordered(p.arrival); }),
          map([&](const Peaks& p) { return p.eta == 0 ? none : Peaks::unordered(p.eta); }),
          map([&](const Peaks& p) { return p.hazard == 0 ? none : root(p.speed2); }),
          map([&](const Peaks& p) { return p.hazard == 0 ? none : root(p.product2); }),
          map([&](const Peaks& p) {
            const auto earliness = static_cast<std::uint32_t>((p.timed_level + 1) << dropped) - 1;
            return p.timed_level == 0 ? none : time(earliness & 0x7fffffff);
          }),
          map([](const Peaks& p) { return static_cast<double>(p.hazard); }),
          map([&](const Peaks& p) {
            const auto units = static_cast<double>(p.timed_level >> Peaks::time_bits);
            return p.timed_level == 0 ? none : (units - 0x1p35) * Peaks::level_unit;
          })};
}

std::vector<Peaks> peaks_of(const Maps& maps) {
  std::vector<Peaks> pixels(maps.max_depth.size());
  for (std::size_t k = 0; k < pixels.size(); ++k) {
    const auto has = [&](const std::vector<double>& map) {
      return !map.empty() && std::isfinite(map[k]);
    };
    const auto square = [&](const std::vector<double>& map) {
      return has(map) ? same_bits<std::uint32_t>(static_cast<float>(squared(map[k]))) : 0;
    };
    pixels[k] = {
        maps.max_depth[k] > 0 ? Peaks::ordered(maps.max_depth[k]) : 0,
        has(maps.max_eta) ? Peaks::ordered(maps.max_eta[k]) : 0,
        has(maps.arrival_time) ? Peaks::ordered(-maps.arrival_time[k]) : 0,
        has(maps.timed_level) && has(maps.time_of_max_depth)
            ? Peaks::timed(clamp(maps.timed_level[k], -2 * Case::highest, 2 * Case::highest),
                           positive_part(maps.time_of_max_depth[k]))
            : 0,
        square(maps.max_speed),
        square(maps.max_depth_speed),
        has(maps.hazard) ? static_cast<std::uint32_t>(clamp(maps.hazard[k], 0.0, 6.0)) : 0};
  }
  return pixels;
}

}  // namespace skerry::shallow_water
