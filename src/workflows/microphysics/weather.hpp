#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace skerry::workflows {

/// Synthetic weather in coherent patches: half of the columns are clear, a quarter hold cirrus or
/// stratus, and a quarter rain or snow. The same map at any resolution. Returns the first eleven
/// of microphysics::Array, as [j][k][i]. There is no graupel yet.
std::array<std::vector<float>, 11> make_weather(std::int64_t nx, std::int64_t nz, std::int64_t ny);

}  // namespace skerry::workflows
