#pragma once

// What the host does to a block of rows around the scheme: it raises the lid, and counts the water.

#include "wsm5/tile.hpp"

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace skerry::workflows {

/// Layers of dry air that go on top, since WSM5's sedimentation loses what is in the two highest.
/// WRF has no cloud there, but a file that was cut off, or a model with a low lid, does.
inline constexpr std::int64_t empty_layers = 2;

/// Steps the rows of a packed block whose top is within reach of clouds under those layers, and the
/// others as WRF does. With `is_cut_off`, every row gets the layers. `room` can hold the block with
/// them.
template <class Real>
void step_under_lid(const wsm5::detail::Tile<Real>& block, bool is_cut_off, Real* room,
                    const std::function<void(const wsm5::detail::Tile<Real>&)>& step);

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
