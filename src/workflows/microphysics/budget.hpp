#pragma once

#include "wsm5/tile.hpp"

#include <array>
#include <string>
#include <vector>

namespace skerry::workflows {

/// Water summed over some columns [kg/m^2, which is mm].
struct WaterHeld {
  std::array<double, 5> species{};  ///< vapour, cloud, ice, rain and snow in the air
  double negative = 0;              ///< the negative condensate among that
  double landed = 0;
  double landed_frozen = 0;
};

/// For each row of a packed tile. Rows are added up later, in order, whichever rank had them.
template <class Real>
std::vector<WaterHeld> water_by_row(const wsm5::detail::Tile<Real>& tile);

/// A table of the means over `columns` columns.
std::string budget_table(const std::vector<WaterHeld>& before, const std::vector<WaterHeld>& after,
                         std::int64_t columns);

}  // namespace skerry::workflows
