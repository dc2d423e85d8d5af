#pragma once

#include "io/netcdf/reader.hpp"

namespace skerry::workflows {

inline constexpr double km_a_degree = 111.195;  ///< on the Earth's mean sphere

/// A coordinate of a regular grid.
struct Spacing {
  /// Throws InputError for a unit that is no length or angle. Without one it is in metres, unless
  /// its name or its values are those of degrees.
  Spacing(const io::netcdf::Reader& file, const io::netcdf::Variable& coordinate);

  bool is_in_degrees = false;
  bool is_index = false;     ///< it merely counts cells, and so tells no size
  double km_a_unit = 0.001;  ///< on a great circle
  double middle = 0;
  double step = 0;  ///< 0 if there is one value
};

struct CellSize {
  double north_per_row, east_per_column;  ///< [m]
};

/// A grid of one row or one column has square cells, and one of a single cell has no size.
CellSize cell_size(const Spacing& y, const Spacing& x);

}  // namespace skerry::workflows
