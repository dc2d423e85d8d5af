#pragma once

#include "io/wrf/balance.hpp"
#include "io/wrf/field_file.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::wrf {

/// What a variable holds in place of the scheme's own quantity.
enum class Form {
  own,
  specific_volume,  ///< for the density
  water_content,    ///< [kg/m^3], for a mixing ratio
  mass_fraction,    ///< of moist air, for a mixing ratio
};

/// What cloud water and rain stand for below freezing.
enum class ColdWater { liquid, frozen, unknown };

/// Which of a file's variables and records make the scheme's fields, and how.
struct Inventory {
  /// Adds the variables to `file`, and turns it the right way up. With `as_is`, nothing is
  /// converted, joined or turned, and the record is the first. Throws InputError if a variable is
  /// missing or has the wrong shape or unit.
  Inventory(FieldFile& file, std::optional<std::int64_t> time_index, bool as_is);

  /// Such as QVAPOR for q. A WRF file has none for th, pii, den, p and delz, and may lack one for a
  /// species.
  std::array<std::string, field_count> variable_of;

  /// Variables of water for which WSM5 has no class, and the field that each joins.
  std::vector<std::pair<std::string, Field>> joined;

  std::map<std::string, Form> form_of;
  ColdWater cold_water = ColdWater::liquid;
  std::int64_t time = 0;
  std::string time_stamp;  ///< empty if the file has none

  /// Whether the file says that its model had more levels.
  bool lacks_levels = false;

  std::vector<std::string> notes;  ///< of what was made of the file
  std::vector<std::string> warnings;

 private:
  bool open(FieldFile& file, const std::string& name, const std::string& unit, bool as_is);
  void open_species(FieldFile& file, bool as_is);
  void choose_time(const FieldFile& file);
  void drop_traces(const FieldFile& file);
  void turn_upright(FieldFile& file);
};

/// The global attribute in which an output keeps the time stamp.
inline constexpr const char* initial_time_name = "initial_time";

}  // namespace skerry::io::wrf
