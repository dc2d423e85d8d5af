#pragma once

#include <string>
#include <vector>

namespace skerry::io::wrf {

/// The value of MP_PHYSICS for WSM3, whose QCLOUD is ice and whose QRAIN is snow below freezing.
inline constexpr int wsm3 = 3;

/// The variables of condensate that every run with this MP_PHYSICS writes. Null if the scheme is
/// not known.
const std::vector<std::string>* species_of(double mp_physics);

}  // namespace skerry::io::wrf
