#pragma once

// Atmospheric columns in NetCDF: a file's three-dimensional variables, and the fields that the
// microphysics makes of them.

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

/// The first cell that is not valid, or `count`. It counts before it searches, because a loop that
/// may stop early does not vectorise.
template <class IsValid>
std::int64_t first_invalid(std::int64_t count, const IsValid& is_valid) {
  std::int64_t valid = 0;
  for (std::int64_t cell = 0; cell < count; ++cell) valid += is_valid(cell) ? 1 : 0;
  std::int64_t first = valid == count ? count : 0;
  while (first < count && is_valid(first)) ++first;
  return first;
}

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

  bool is_reversed_ = false;  ///< whether k counts from the file's last level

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
  std::array<std::int64_t, 3> lengths_ = {-1, -1, -1};
  std::int64_t times_ = 1;
  std::map<std::string, Source> sources_;
};

// WRF's values, in SI units.
inline constexpr double dry_gas_constant = 287;
inline constexpr double vapour_gas_constant = 461.6;
inline constexpr double dry_heat_capacity = 3.5 * dry_gas_constant;
inline constexpr double gravity = 9.81;
inline constexpr double reference_pressure = 1e5;
inline constexpr double freezing_point = 273.15;

/// The fields that the microphysics reads.
enum Field { th, q, qc, qi, qr, qs, qg, pii, den, p, delz, field_count };
inline constexpr std::array<const char*, field_count> field_names = {
    "th", "q", "qc", "qi", "qr", "qs", "qg", "pii", "den", "p", "delz"};

/// Each as [j][k][i]. qg is null for a scheme without graupel.
template <class Real>
using Fields = std::array<Real*, field_count>;

/// What a variable holds in place of the scheme's own quantity.
enum class Quantity {
  own,
  specific_volume,  ///< for the density
  water_content,    ///< [kg/m^3], for a mixing ratio
  mass_fraction,    ///< of moist air, for a mixing ratio
};

/// What cloud water and rain stand for below freezing.
enum class ColdWater { liquid, frozen, unknown };

/// A file of atmospheric columns: the scheme's fields by name, or one time of a wrfout or wrfinput
/// file.
struct Columns : FieldFile {
  /// Without `time_index`, takes the first record, or a later one if that is cloudless. Throws
  /// InputError if a variable is missing or has the wrong shape or unit.
  Columns(const std::string& name_of_file, std::optional<std::int64_t> time_index,
          bool is_as_stored, bool is_for_graupel = false);

  /// Fills the fields with level 0 at the ground. Throws InputError, naming the variable and the
  /// index, for values that are missing, impossible or at odds with one another.
  template <class Real>
  void read(std::int64_t first_row, std::int64_t rows, const Fields<Real>& to) const;

  /// Whether nothing is converted, joined or turned over, and the default record is the first.
  bool as_is;

  /// Whether the scheme has a class for graupel and hail.
  bool has_graupel;

  /// Such as QVAPOR for q. A WRF file has none for th, pii, den, p and delz, and may lack one for a
  /// species.
  std::array<std::string, field_count> variable_of;

  /// Variables of water for which the scheme has no class, and the field that each joins.
  std::vector<std::pair<std::string, Field>> joined;

  std::map<std::string, Quantity> quantity_of;
  ColdWater cold_water = ColdWater::liquid;
  std::int64_t time = 0;
  /// Of the record that the first of a chain of runs took. Empty if the file has none.
  std::string time_stamp;
  double elapsed = 0;  ///< the seconds from that to the state in this file

  /// The stamp of a time after the state in this file. Empty unless time_stamp is a date.
  std::string stamp_after(double seconds) const;

  /// Whether the file says that its model had more levels.
  bool lacks_levels = false;

  std::vector<std::string> notes;  ///< of what was made of the file
  std::vector<std::string> warnings;

 private:
  bool open(const std::string& name, const std::string& unit);
  void open_species();
  void choose_time();
  void read_model_time();
  void drop_traces();
  void turn_upright();
};

/// The global attributes in which an output keeps Columns::time_stamp and Columns::elapsed.
inline constexpr const char* initial_time_name = "initial_time";
inline constexpr const char* elapsed_name = "elapsed_seconds";

}  // namespace skerry::io::wrf
