#pragma once

// The reader of maps in NetCDF files: rasters, a watershed with its sites and forcing, D8 grids.

#include "io/netcdf/coordinates.hpp"

#include <array>
#include <memory>

namespace skerry::io::netcdf {

/// Cells by their index row * columns + column, in rising order.
using Cells = std::vector<std::int64_t>;

/// Whether it has two dimensions, after any of length 1: a raster's one band or a frame's one time.
bool is_map(const Variable& variable);

/// The names of a map's y and x, in whichever order it has them. Throws InputError if it is no map.
std::pair<std::string, std::string> axes_of(const Reader& file, const Variable& map);

/// The cells of a map. Its rows and columns count as the file's coordinates do.
class Grid {
 public:
  /// Without their names, the coordinates are those of the map's dimensions. Throws InputError.
  Grid(std::shared_ptr<const Reader> file, const std::string& map, const std::string& y = "",
       const std::string& x = "");

  const Reader& file() const { return *file_; }
  const Variable& variable() const { return variable_; }
  const Coordinate& y() const { return y_; }
  const Coordinate& x() const { return x_; }
  std::int64_t rows() const { return y_.dimensions[0].length; }
  std::int64_t columns() const { return x_.dimensions[0].length; }

  /// The name of the map's, or empty.
  std::string grid_mapping() const;

  /// Such as "row 3, column 7".
  std::string describe(std::int64_t cell) const;

 private:
  std::shared_ptr<const Reader> file_;
  Variable variable_;
  Coordinate y_, x_;
};

/// A variable of any file as a grid's cells see it, with its dimensions in any order. Each takes
/// the value of the file's cell that holds its centre, or of a finer series the mean over its area.
/// A map is never averaged, since it may hold classes or directions. Along a dimension that has no
/// coordinates, cells count by position.
class GridVariable {
 public:
  /// With a `time` it has that dimension too. Throws InputError if it has another shape, or another
  /// coordinate system.
  GridVariable(const Reader& file, const std::string& name, const Grid& grid,
               const std::string& time = "");

  std::int64_t records() const { return time_ < 0 ? 1 : variable_.dimensions[time_].length; }
  const std::string& time_name() const { return variable_.dimensions.at(time_).name; }

  /// Throws InputError if the file's cells only overlap the grid's, being shifted or resized.
  void require_same_cells() const;

  /// Empty if the variable does not say.
  std::string units() const;

  /// Has read() give `unit`, unless that is empty. Returns a warning if the variable names another,
  /// since UEB ignores `units` and so a deck's may be stale. Throws InputError if that does not
  /// convert.
  std::optional<std::string> convert_to(const std::string& unit);

  /// Whether the file has a value, or a fill value, for this cell.
  bool covers(std::int64_t cell) const {
    return rows_.indices[cell / grid_.columns()] >= 0 &&
           columns_.indices[cell % grid_.columns()] >= 0;
  }

  /// Where some cells lie in one record.
  struct Selection {
    Box box;
    std::vector<std::int64_t> offsets;  ///< within the box, cell after cell

    // Empty unless a cell is the mean of several.
    std::vector<double> areas;       ///< by offset
    std::vector<std::int64_t> ends;  ///< of each cell's offsets
  };

  /// Throws InputError for a cell that the file does not cover.
  Selection select(const Cells& cells) const;

  /// Writes [record][cell], with NaN for fill values.
  void read(const Selection& selection, std::int64_t first, std::int64_t count, double* to) const;

  /// One record. `screen` sees each of the file's own values before any are averaged, and may make
  /// it NaN. A mean needs values on half of its cell.
  std::vector<double> read_screened(const Selection& selection, std::int64_t record,
                                    const std::function<double(double)>& screen) const;

  /// The first record of some cells, or a whole map.
  std::vector<double> read(const Cells& cells) const;
  std::vector<double> read_all() const;

 private:
  void require_cover(std::int64_t row, std::int64_t column) const;

  /// Writes [record][offset].
  void read_offsets(const Selection& selection, std::int64_t first, std::int64_t count,
                    double* to) const;

  const Reader& file_;
  const Grid& grid_;
  Variable variable_;
  int time_ = -1, y_ = 0, x_ = 1;  ///< places among its dimensions
  AxisMatch rows_, columns_;
  std::array<std::string, 2> extents_;  ///< of y and of x, for messages
};

}  // namespace skerry::io::netcdf
