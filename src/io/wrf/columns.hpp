#pragma once

#include "io/wrf/field_file.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::wrf {

// WRF's values, in SI units.
inline constexpr double dry_gas_constant = 287;
inline constexpr double vapour_gas_constant = 461.6;
inline constexpr double dry_heat_capacity = 3.5 * dry_gas_constant;
inline constexpr double gravity = 9.81;
inline constexpr double reference_pressure = 1e5;
inline constexpr double freezing_point = 273.15;

/// The fields that the microphysics reads.
enum Field { th, q, qc, qi, qr, qs, pii, den, p, delz, field_count };
inline constexpr std::array<const char*, field_count> field_names = {
    "th", "q", "qc", "qi", "qr", "qs", "pii", "den", "p", "delz"};

/// Each as [j][k][i].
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
          bool is_as_stored);

  /// Fills the fields with level 0 at the ground. Throws InputError, naming the variable and the
  /// index, for values that are missing, impossible or at odds with one another.
  template <class Real>
  void read(std::int64_t first_row, std::int64_t rows, const Fields<Real>& to) const;

  /// Whether nothing is converted, joined or turned over, and the default record is the first.
  bool as_is;

  /// Such as QVAPOR for q. A WRF file has none for th, pii, den, p and delz, and may lack one for a
  /// species.
  std::array<std::string, field_count> variable_of;

  /// Variables of water for which WSM5 has no class, and the field that each joins.
  std::vector<std::pair<std::string, Field>> joined;

  std::map<std::string, Quantity> quantity_of;
  ColdWater cold_water = ColdWater::liquid;
  std::int64_t time = 0;
  std::string time_stamp;  ///< empty if the file has none

  /// Whether the file says that its model had more levels.
  bool lacks_levels = false;

  std::vector<std::string> notes;  ///< of what was made of the file
  std::vector<std::string> warnings;

 private:
  bool open(const std::string& name, const std::string& unit);
  void open_species();
  void choose_time();
  void drop_traces();
  void turn_upright();
};

/// Throws InputError, naming the first place and the file's variables, where `fields` break
/// Exner's function, the gas law or hydrostatic balance, or hold far more water than air can.
template <class Real>
void require_balance(const FieldFile& file, const Rows& rows, const Fields<Real>& fields);

/// The global attribute in which an output keeps the time stamp.
inline constexpr const char* initial_time_name = "initial_time";

}  // namespace skerry::io::wrf
