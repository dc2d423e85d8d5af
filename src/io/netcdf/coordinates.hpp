#pragma once

// Where the cells of one file's grid lie in another's.

#include "io/netcdf/reader.hpp"

namespace skerry::io::netcdf {

/// The centres of the cells along one dimension.
struct Coordinate {
  /// `variable` has one dimension.
  Coordinate(const Reader& file, const Variable& variable);

  /// Such as "x runs from 500000 to 502000 m".
  std::string describe() const;

  /// The mean distance between neighbours; 0 if there is one cell.
  double spacing() const;

  std::string place, name, units;
  std::vector<double> values;
};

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

}  // namespace skerry::io::netcdf
