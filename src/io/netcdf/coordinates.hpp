#pragma once

// CF coordinates: a file's time axis, and where the cells of its grid lie in another file's.

#include "io/netcdf/reader.hpp"
#include "io/time_text.hpp"

namespace skerry::io::netcdf {

inline constexpr double km_a_degree = 111.195;  ///< on the Earth's mean sphere

/// The centres of the cells along one dimension.
struct Coordinate : Variable {
  /// Throws InputError unless `variable` has one dimension, which is not empty, or is a map that
  /// varies along only one.
  Coordinate(const Reader& file, const Variable& variable);

  /// Such as "x runs from 500000 to 502000 m".
  std::string describe() const;

  /// The mean distance between neighbours; 0 if there is one cell.
  double spacing() const;

  /// By its unit, or without one by its name.
  bool is_in_degrees() const;

  std::string place;
  std::vector<double> values;
};

/// A coordinate of a regular grid, as a length on the ground.
struct Spacing {
  /// Throws InputError for a unit that is no length or angle. Without one it is in metres, unless
  /// its name or its values are those of degrees.
  explicit Spacing(const Coordinate& axis);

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

/// Whether the attributes or the name of a dimension say that it runs north, or east.
bool runs_north(const Reader& file, const std::string& dimension);
bool runs_east(const Reader& file, const std::string& dimension);

struct AxisMatch {
  std::vector<std::int64_t> indices;  ///< of the cell that holds each wanted centre, or -1
  bool is_same_grid = true;           ///< each is that very cell, not one that overlaps it

  struct Overlap {
    std::int64_t index;
    double length;
  };

  /// For each wanted cell, those that lie within it, wholly or in part. Empty unless they are
  /// finer.
  std::vector<std::vector<Overlap>> overlaps;
};

/// For a dimension without coordinates.
AxisMatch by_position(std::int64_t length);

/// Throws InputError if the two are of different kinds, such as degrees and metres, or if `own` is
/// not in order. `spacing` is that of a single cell, in the units of `wanted`, or 0 if unknown.
AxisMatch match_axis(Coordinate own, const Coordinate& wanted, double spacing);

/// Throws InputError if both variables name a grid mapping, and these differ.
void require_same_mapping(const Reader& file, const Variable& variable, const Reader& other_file,
                          const Variable& other);

/// Times are hours since 1970 on the Gregorian calendar, in the file's own zone.
struct TimeAxis {
  std::vector<double> times;
  std::vector<double> bounds;  ///< two for each time, or none
  UtcOffset zone;              ///< that of `units`; else UTC if the file's Conventions name CF
};

/// The times along a dimension. Empty if no variable there has units such as "days since 2000-1-1".
/// A date of a calendar without leap days becomes the Gregorian date of that name. Throws
/// InputError for a calendar whose dates have none, and for times that cannot be read.
std::optional<TimeAxis> read_time_axis(const Reader& file, const std::string& dimension);

}  // namespace skerry::io::netcdf
