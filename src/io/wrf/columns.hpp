#pragma once

#include "io/netcdf/reader.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::wrf {

/// WRF's names for the axes j, k and i.
inline constexpr std::array<const char*, 3> axis_names = {"south_north", "bottom_top", "west_east"};

/// The fields that the microphysics reads.
inline constexpr std::array<const char*, 10> field_names = {"th", "q",   "qc",  "qi", "qr",
                                                            "qs", "pii", "den", "p",  "delz"};

/// A file of atmospheric columns: those fields by name, or one time of a wrfout or wrfinput file.
class Columns {
 public:
  /// Throws InputError if a variable is missing or has the wrong shape.
  Columns(const std::string& path, std::int64_t time_index);

  std::int64_t nx() const { return lengths_[2]; }
  std::int64_t nz() const { return lengths_[1]; }
  std::int64_t ny() const { return lengths_[0]; }
  bool is_wrf_file() const { return is_wrf_file_; }

  /// The model's own [s].
  std::optional<double> time_step() const;

  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Fills each of the fields, as [j][k][i], for `rows` rows. Throws InputError, naming the
  /// variable and the index, for a value that is missing or impossible.
  template <class Real>
  void read(std::int64_t first_row, std::int64_t rows,
            const std::array<Real*, field_names.size()>& to) const;

  /// XLAT or XLONG as [j][i]; empty unless the file has all of it.
  std::vector<double> coordinate(const std::string& name) const;

 private:
  /// A variable with the role of each dimension: 0 to 2 for j, k and i, or 3 for time.
  struct Source {
    netcdf::Variable variable;
    std::vector<int> roles;
    std::int64_t levels;
  };

  std::optional<Source> open(const std::string& name, int extra_levels);

  /// `take` gets stretches of the rows, by their place in [j][k][i].
  void scan(const Source& source, std::int64_t first_row, std::int64_t rows,
            const netcdf::Reader::Take& take) const;
  void scan_finite(const std::string& name, std::int64_t first_row, std::int64_t rows,
                   const netcdf::Reader::Take& take) const;
  std::string place(const std::string& name, std::int64_t first_row, std::int64_t levels,
                    std::int64_t cell) const;

  netcdf::Reader file_;
  std::int64_t time_index_;
  bool is_wrf_file_;
  std::array<std::int64_t, 3> lengths_ = {-1, -1, -1};
  std::map<std::string, Source> sources_;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::io::wrf
