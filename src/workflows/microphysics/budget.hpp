#pragma once

#include "wsm5/tile.hpp"

#include <array>
#include <string>
#include <vector>

namespace skerry::workflows {

/// Water summed over some columns [kg/m^2, which is mm].
struct WaterBudget {
  std::array<double, 5> species{};  ///< vapour, cloud, ice, rain and snow in the air
  double negative = 0;              ///< the negative condensate among that
  double precipitation = 0;
  double precipitation_frozen = 0;
};

/// For each row of a packed tile. Rows are added up later, in order, whichever rank had them.
template <class Real>
std::vector<WaterBudget> water_by_row(const wsm5::detail::Tile<Real>& tile);

/// A table of the means over `columns` columns.
std::string budget_table(const std::vector<WaterBudget>& before,
                         const std::vector<WaterBudget>& after, std::int64_t columns);

}  // namespace skerry::workflows
