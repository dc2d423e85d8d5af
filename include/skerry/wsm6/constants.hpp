#pragma once

#include <skerry/wsm5/constants.hpp>

namespace skerry::wsm6 {

/// WRF passes both schemes the same constants.
using Constants = wsm5::Constants;

/// What the sixth class is. The values are those of WRF's `hail_opt`.
enum class DenseIce {
  graupel = 0,  ///< of 500 kg/m^3
  hail = 1,     ///< of 700 kg/m^3, in fewer, larger and faster particles
};

}  // namespace skerry::wsm6
