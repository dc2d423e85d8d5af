#pragma once

#include "io/netcdf/grid.hpp"
#include "io/ueb/deck.hpp"

namespace skerry::io::ueb {

using netcdf::Cells;

/// A deck's grid and its zones.
class Watershed : public netcdf::Grid {
 public:
  /// Throws InputError.
  explicit Watershed(const WatershedFile& names);

  /// The zones' own numbers, rising.
  const std::vector<std::int32_t>& zone_numbers() const { return zone_numbers_; }

  /// A place among those, or -1 for a cell outside.
  std::int32_t zone(std::int64_t cell) const { return zone_[cell]; }

  Cells cells_inside() const;

 private:
  std::vector<std::int32_t> zone_numbers_, zone_;
};

}  // namespace skerry::io::ueb
