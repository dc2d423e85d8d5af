#pragma once

#include "io/netcdf/coordinates.hpp"
#include "io/ueb/deck.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/error.hpp>

#include <memory>

namespace skerry::io::ueb {

/// Cells by their index row * columns + column, in rising order.
using Cells = std::vector<std::int64_t>;

/// A deck's grid and its zones.
class Watershed {
 public:
  /// Throws InputError.
  explicit Watershed(const WatershedFile& names);

  const netcdf::Reader& file() const { return *file_; }
  const netcdf::Variable& y() const { return y_; }
  const netcdf::Variable& x() const { return x_; }
  const netcdf::Variable& variable() const { return variable_; }
  const std::vector<double>& y_values() const { return y_values_; }
  const std::vector<double>& x_values() const { return x_values_; }
  const std::string& grid_mapping() const { return grid_mapping_; }  ///< may be empty
  std::int64_t rows() const { return y_.dimensions[0].length; }
  std::int64_t columns() const { return x_.dimensions[0].length; }

  /// The zones' own numbers, rising.
  const std::vector<std::int32_t>& zone_numbers() const { return zone_numbers_; }

  /// A place among those, or -1 for a cell outside.
  std::int32_t zone(std::int64_t cell) const { return zone_[cell]; }

  Cells cells_inside() const;

  /// Such as "row 3, column 7".
  std::string describe(std::int64_t cell) const;

 private:
  std::unique_ptr<netcdf::Reader> file_;
  netcdf::Variable y_, x_, variable_;
  std::vector<double> y_values_, x_values_;
  std::string grid_mapping_;
  std::vector<std::int32_t> zone_numbers_, zone_;
};

/// A NetCDF variable as a watershed's cells see it, with its dimensions in any order. Each takes
/// the value of the file's cell that holds its centre, or of a finer series the mean over its area.
/// A map is never averaged, since it may hold classes or directions. Along a dimension that has no
/// coordinates, cells count by position.
class GridVariable {
 public:
  /// With a `time` it has that dimension too. Throws InputError if it has another shape, or another
  /// coordinate system.
  GridVariable(const netcdf::Reader& file, const std::string& name, const Watershed& watershed,
               const std::string& time = "");

  std::int64_t records() const { return time_ < 0 ? 1 : variable_.dimensions[time_].length; }
  const std::string& time_name() const { return variable_.dimensions.at(time_).name; }

  /// Says so if the file's cells only overlap the watershed's, being shifted or of another size.
  std::optional<std::string> misplacement() const;

  /// Empty if the variable does not say.
  std::string units() const;

  /// Has read() give `unit`, unless that is empty. Returns a warning if the variable names another,
  /// since UEB ignores `units` and so a deck's may be stale. Throws InputError if that does not
  /// convert.
  std::optional<std::string> convert_to(const std::string& unit);

  /// Where some cells lie in one record.
  struct Selection {
    netcdf::Box box;
    std::vector<std::int64_t> offsets;  ///< within the box, cell after cell

    // Empty unless a cell is the mean of several.
    std::vector<double> areas;       ///< by offset
    std::vector<std::int64_t> ends;  ///< of each cell's offsets
  };

  /// Throws InputError for a cell that the file does not cover.
  Selection select(const Cells& cells) const;

  /// Writes [record][cell], with NaN for fill values.
  void read(const Selection& selection, std::int64_t first, std::int64_t count, double* to) const;
  void read(const Cells& cells, std::int64_t first, std::int64_t count, double* to) const {
    read(select(cells), first, count, to);
  }

 private:
  /// Writes [record][offset].
  void read_offsets(const Selection& selection, std::int64_t first, std::int64_t count,
                    double* to) const;

  const netcdf::Reader& file_;
  const Watershed& watershed_;
  netcdf::Variable variable_;
  int time_ = -1, y_ = 0, x_ = 1;  ///< places among its dimensions
  netcdf::AxisMatch rows_, columns_;
  std::array<std::string, 2> extents_;  ///< of y and of x, for messages
};

}  // namespace skerry::io::ueb
