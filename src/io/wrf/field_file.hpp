#pragma once

#include "io/netcdf/reader.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace skerry::io::wrf {

/// WRF's names for the axes j, k and i.
inline constexpr std::array<const char*, 3> axis_names = {"south_north", "bottom_top", "west_east"};

/// Consecutive rows of one time record.
struct Rows {
  std::int64_t time, first, count;
};

/// The three-dimensional variables of a NetCDF file as [j][k][i], however they are stored.
class FieldFile {
 public:
  explicit FieldFile(const std::string& path);

  const netcdf::Reader& reader() const { return file_; }
  const std::string& path() const { return file_.path(); }

  /// Whether it has WRF's variables, and not the scheme's.
  bool is_wrf_file() const { return is_wrf_file_; }

  /// Whether the variable has three axes in space.
  bool is_field(const netcdf::Variable& variable) const;
  bool has(const std::string& name) const { return sources_.count(name) != 0; }

  std::int64_t nx() const { return lengths_[2]; }
  std::int64_t nz() const { return lengths_[1]; }
  std::int64_t ny() const { return lengths_[0]; }
  std::int64_t times() const { return times_; }

  /// `take` gets stretches of the rows, by their place in [j][k][i], on several threads. Throws
  /// InputError, with the place, for a value that is missing or infinite.
  void scan(const std::string& name, const Rows& rows, const netcdf::Reader::Take& take) const;

  /// The same as one array, which holds the sum of the variables.
  std::vector<double> sum(const std::vector<std::string>& names, const Rows& rows) const;

  /// Whether any value of the record is above `limit`, or missing.
  bool exceeds(const std::string& name, std::int64_t time, double limit) const;

  /// The file's own indices of a cell of `rows`, for a message.
  std::string place(const Rows& rows, std::int64_t cell, bool is_staggered = false) const;

  /// XLAT or XLONG as [j][i]; empty unless the file has all of it.
  std::vector<double> coordinate(const std::string& name, std::int64_t time) const;

 protected:
  /// Admits a variable that the file has. The first one sets the lengths. Throws InputError if the
  /// shape differs.
  void add(const netcdf::Variable& variable, bool is_staggered);

  /// Throws InputError unless every variable has this record.
  void require_time(std::int64_t time) const;

  /// From now on, k counts from the file's last level.
  void reverse_levels() { is_reversed_ = true; }

 private:
  /// A variable with the role of each dimension: 0 to 2 for j, k and i, or 3 for time.
  struct Source {
    netcdf::Variable variable;
    std::vector<int> roles;
    std::int64_t levels;
    std::int64_t times;
  };

  void scan(const Source& source, const Rows& rows, const netcdf::Reader::Take& take) const;

  netcdf::Reader file_;
  bool is_wrf_file_;
  bool is_reversed_ = false;
  std::array<std::int64_t, 3> lengths_ = {-1, -1, -1};
  std::int64_t times_ = 1;
  std::map<std::string, Source> sources_;
};

}  // namespace skerry::io::wrf
