#pragma once

#include <array>

namespace skerry::snow::detail {

/// The weather that an ensemble disturbs. Each is also the number of its random stream.
enum class Perturbed { temperature, precipitation, shortwave, longwave, wind, humidity };
inline constexpr int perturbed_count = 6;

inline constexpr std::array<const char*, perturbed_count> perturbed_names = {
    "temperature", "precipitation", "shortwave", "longwave", "wind", "humidity"};

/// Standard deviations: of the temperature [K], of longwave [W/m^2], and relative for the rest.
using Spreads = std::array<double, perturbed_count>;

}  // namespace skerry::snow::detail
