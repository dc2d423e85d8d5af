// Which of a file's variables and records make the scheme's fields, and how.

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "io/wrf/columns.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace skerry::io::wrf {
namespace {

constexpr std::array<const char*, field_count> field_units = {
    "K", "kg/kg", "kg/kg", "kg/kg", "kg/kg", "kg/kg", "kg/kg", "1", "kg/m3", "Pa", "m"};

/// The value of MP_PHYSICS for WSM3, whose QCLOUD is ice and whose QRAIN is snow below freezing.
constexpr int wsm3 = 3;

/// The variables of condensate that every run with this MP_PHYSICS writes. Null if the scheme is
/// not known.
const std::vector<std::string>* species_of(double mp_physics) {
  struct Family {
    std::vector<int> schemes;
    std::vector<std::string> species;
  };
  // The packages of WRF 4.7.1's Registry. The species of 5 and 7 have changed between releases, and
  // the hail of 18 is optional, so those have only what is always there.
  static const std::vector<Family> families = {
      {{0}, {}},
      {{1, wsm3, 5}, {"QCLOUD", "QRAIN"}},
      {{15, 50, 51, 53}, {"QCLOUD", "QRAIN", "QICE"}},
      {{52}, {"QCLOUD", "QRAIN", "QICE", "QICE2"}},
      {{55}, {"QCLOUD", "QRAIN", "QICE", "QICE2", "QICE3"}},
      {{95}, {"QCLOUD", "QRAIN", "QSNOW"}},
      {{96}, {"QCLOUD", "QICE", "QSNOW"}},
      {{4, 11, 13, 14}, {"QCLOUD", "QRAIN", "QICE", "QSNOW"}},
      {{2, 6, 7, 8, 10, 16, 18, 28, 29, 30, 38, 40, 97, 106},
       {"QCLOUD", "QRAIN", "QICE", "QSNOW", "QGRAUP"}},
      {{9, 24, 26, 27, 32, 56}, {"QCLOUD", "QRAIN", "QICE", "QSNOW", "QGRAUP", "QHAIL"}}};
  for (const auto& [schemes, species] : families) {
    if (std::count(schemes.begin(), schemes.end(), mp_physics) != 0) return &species;
  }
  return nullptr;
}

/// Another quantity that gives the one in `wanted` beyond doubt. A thickness in Pa or kg/m2 is not
/// one: it may be of dry or of moist air.
struct Substitute {
  const char* wanted;
  const char* unit;
  double factor;
  Quantity quantity;
};
constexpr std::array<Substitute, 4> substitutes = {
    {{"kg/kg", "kg/m3", 1, Quantity::water_content},
     {"kg/m3", "m3/kg", 1, Quantity::specific_volume},
     {"1", "J/kg/K", 1 / dry_heat_capacity, Quantity::own},
     {"m2/s2", "m", gravity, Quantity::own}}};

/// Has reads of `variable` give `unit`, or a substitute for it. Empty if neither converts.
std::optional<Quantity> convert(netcdf::Variable& variable, const std::string& unit) {
  if (names_no_unit(variable.units)) return Quantity::own;
  if (find_conversion(variable.units, "kg/m2"))
    return std::nullopt;  // or it would pass for a depth
  if (const auto conversion = find_conversion(variable.units, unit)) {
    // m3/m3 cancels as kg/kg does, but vapour by volume is 1.6 times that by mass.
    if (unit == "kg/kg" && variable.units.find('3') != std::string::npos) return std::nullopt;
    variable.conversion = *conversion;
    return Quantity::own;
  }
  for (const Substitute& other : substitutes) {
    const auto conversion = find_conversion(variable.units, other.unit);
    if (unit != other.wanted || !conversion) continue;
    variable.conversion = {conversion->factor * other.factor, 0};
    return other.quantity;
  }
  return std::nullopt;
}

/// The field that a variable joins, if it holds water for which the scheme has no class. Graupel
/// and hail fall, so in WSM5 they join the snow. Schemes with QICE2 keep all their ice in QICE's
/// categories, of which the scheme makes snow by itself.
std::optional<Field> field_joined_by(const Columns& file, const netcdf::Variable& variable) {
  static const std::set<std::string> dense_ice = {"QG",  "QGR",   "QGRAUP",  "QGRAUPEL", "QH",
                                                  "QHL", "QHAIL", "GRAUPEL", "HAIL",     "GRLE"};
  if (!file.is_field(variable)) return std::nullopt;  // such as what has landed
  const std::string name = upper_case(variable.name);
  const std::string standard_name = file.reader().text(variable, "standard_name");
  if (name == "QICE2" || name == "QICE3") return qi;
  if (dense_ice.count(name) != 0 || standard_name.rfind("mass_fraction_of_graupel", 0) == 0 ||
      standard_name.rfind("mass_fraction_of_hail", 0) == 0)
    return file.has_graupel ? qg : qs;
  return std::nullopt;
}

/// WRF writes 2011-04-27_21:30:00.
std::optional<Time> time_of_stamp(std::string stamp) {
  std::replace(stamp.begin(), stamp.end(), '_', ' ');
  const std::optional<Stamp> parsed = parse_stamp(stamp);
  return parsed ? std::optional(parsed->time) : std::nullopt;
}

}  // namespace

Columns::Columns(const std::string& name_of_file, std::optional<std::int64_t> time_index,
                 bool is_as_stored, bool is_for_graupel)
    : FieldFile(name_of_file), as_is(is_as_stored), has_graupel(is_for_graupel) {
  const auto require = [&](const std::string& name, const std::string& unit) {
    SKERRY_REQUIRE(open(name, unit),
                   path() << ": the variable " << name << " is missing; "
                          << (is_wrf_file() ? "a WRF file needs T, P, PB, PH, PHB and QVAPOR"
                                            : "the file needs th, q, qc, qi, qr, qs, pii, den, p, "
                                              "delz, or must be a wrfout or wrfinput file"));
  };
  if (is_wrf_file()) {
    require("T", "K");
    for (const char* name : {"P", "PB"}) require(name, "Pa");
    for (const char* name : {"PH", "PHB"}) require(name, "m2/s2");
    require(variable_of[q] = "QVAPOR", "kg/kg");
    open_species();
  } else {
    for (int field = 0; field < field_count; ++field) {
      if (field != qg) require(variable_of[field] = field_names[field], field_units[field]);
    }
  }
  const std::string graupel = is_wrf_file() ? "QGRAUP" : field_names[qg];
  if (has_graupel && open(graupel, field_units[qg])) variable_of[qg] = graupel;
  for (const std::string& name : reader().names()) {
    const auto field = field_joined_by(*this, reader().find(name).value());
    if (!field || has(name)) continue;
    if (as_is) notes.push_back(fmt::format("{} is left out", name));
    if (!as_is && open(name, "kg/kg")) joined.emplace_back(name, *field);
  }
  const auto joins_graupel = [](const auto& entry) { return entry.second == qg; };
  if (has_graupel && !has(graupel) && std::none_of(joined.begin(), joined.end(), joins_graupel))
    notes.push_back(fmt::format("there is no {}, so graupel starts at 0", graupel));

  time = time_index.value_or(0);
  require_time(time);
  if (!time_index && !as_is && (is_wrf_file() || times() > 1)) choose_time();
  read_model_time();
  if (is_wrf_file() || times() > 1) {
    const std::string stamp = elapsed == 0 ? time_stamp : stamp_after(0);
    notes.insert(notes.begin(), fmt::format("time index {} of 0 to {}{}{}", time, times() - 1,
                                            stamp.empty() ? "" : ", ", stamp));
  }
  if (as_is) return;

  drop_traces();
  turn_upright();
  const double model_levels = reader().number("BOTTOM-TOP_GRID_DIMENSION").value_or(0) - 1;
  lacks_levels = model_levels > static_cast<double>(nz());
  if (lacks_levels) {
    notes.push_back(fmt::format("{} of the model's {:g} levels; nothing falls in from the others",
                                nz(), model_levels));
  }
}

bool Columns::open(const std::string& name, const std::string& unit) {
  const auto stored = reader().find(name);
  if (!stored) return false;
  netcdf::Variable converted = *stored;
  auto quantity = convert(converted, unit);
  if (name == "T") converted.conversion.offset = 0;  // a difference of temperatures
  const std::string label =
      fmt::format("{}: {} has the units {}", path(), name, excerpt(stored->units));
  SKERRY_REQUIRE(quantity || as_is, label << ", which do not convert to " << unit);
  if (as_is && (quantity != Quantity::own || converted.conversion.changes_values()))
    warnings.push_back(fmt::format("{}, but --as-is takes its numbers as {}", label, unit));
  const std::string standard_name = reader().text(*stored, "standard_name");
  SKERRY_REQUIRE(as_is || (standard_name != "relative_humidity" &&
                           standard_name.rfind("mole_fraction", 0) != 0),
                 path() << ": " << name << " is a " << excerpt(standard_name)
                        << ", not a mixing ratio in kg/kg");
  if (quantity == Quantity::own && unit == "kg/kg" &&
      (standard_name == "specific_humidity" || standard_name.rfind("mass_fraction_of_", 0) == 0))
    quantity = Quantity::mass_fraction;
  // WRF's density comes from its vapour, so that cannot come from the density.
  SKERRY_REQUIRE(as_is || name != "QVAPOR" || quantity == Quantity::own,
                 path() << ": QVAPOR must be a mixing ratio, but its attributes say otherwise");
  quantity_of[name] = as_is ? Quantity::own : quantity.value_or(Quantity::own);
  add(as_is ? *stored : converted, name == "PH" || name == "PHB");
  return true;
}

void Columns::open_species() {
  const auto mp_physics = reader().number("MP_PHYSICS");
  const std::vector<std::string>* written = mp_physics ? species_of(*mp_physics) : nullptr;
  for (const std::string& name : written && !as_is ? *written : std::vector<std::string>()) {
    SKERRY_REQUIRE(reader().find(name),
                   fmt::format("{}: {} is missing, and its water with it: a run with MP_PHYSICS = "
                               "{:g} has {}. --as-is takes it as 0",
                               path(), name, *mp_physics, fmt::join(*written, ", ")));
  }
  if (!as_is && mp_physics == wsm3) {
    cold_water = ColdWater::frozen;
    notes.emplace_back("WSM3's QCLOUD and QRAIN are ice and snow below freezing");
  } else if (!as_is && !written && !reader().find("QICE") && !reader().find("QSNOW")) {
    cold_water = ColdWater::unknown;
  }
  for (const auto& [name, field] :
       {std::pair{"QCLOUD", qc}, {"QICE", qi}, {"QRAIN", qr}, {"QSNOW", qs}}) {
    const bool is_checked_later = cold_water == ColdWater::unknown && (field == qi || field == qs);
    if (open(name, "kg/kg")) {
      variable_of[field] = name;
    } else if (!written && !is_checked_later) {
      warnings.push_back(fmt::format("{} has no {}, so it starts at 0", path(), name));
    }
  }
}

/// A cold start's first record is cloudless, and the next may have clouds that do not rain yet.
void Columns::choose_time() {
  constexpr double least_cloud = 1e-6;  // [kg/kg]
  const auto holds = [&](std::int64_t record, const std::vector<std::string>& names) {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
      return has(name) && exceeds(name, record, least_cloud);
    });
  };
  const std::vector<std::string> cloud = {variable_of[qc], variable_of[qi]};
  std::vector<std::string> precipitation = {variable_of[qr], variable_of[qs], variable_of[qg]};
  for (const auto& entry : joined) precipitation.push_back(entry.first);
  if (holds(0, cloud) || holds(0, precipitation)) return;
  for (const auto& [kind, names] : {std::pair{"rain or snow", precipitation}, {"cloud", cloud}}) {
    for (std::int64_t record = 1; record < times(); ++record) {
      if (!holds(record, names)) continue;
      time = record;
      notes.push_back(fmt::format(
          "record 0 is cloudless, so this is the first with {}; --time-index takes another", kind));
      return;
    }
  }
  warnings.push_back(path() +
                     " holds no cloud, rain or snow in any record, as at a run's cold start");
}

void Columns::read_model_time() {
  const auto stamps = reader().find("Times");
  time_stamp = stamps ? reader().read_characters(*stamps, time) : reader().text(initial_time_name);
  if (time_stamp.find_first_not_of("0123456789-_: T") != std::string::npos) time_stamp.clear();
  if (stamps) return;
  elapsed = reader().number(elapsed_name).value_or(0);
  // Outputs that were joined along their time keep the attributes of only one of them.
  const auto axis = times() > 1 ? reader().find("time") : std::nullopt;
  const auto units = axis ? parse_time_units(axis->units) : std::nullopt;
  const auto start = time_of_stamp(time_stamp);
  if (units && start && axis->dimensions.size() == 1 && axis->dimensions[0].length == times()) {
    const double since_origin = reader().read(*axis).at(time) * (units->hours * 3600);
    elapsed = std::round(hours_between(*start, units->origin) * 3600) + since_origin;
  }
  SKERRY_REQUIRE(std::fabs(elapsed) <= 1e15,
                 path() << ": the model time is " << elapsed << " s after the start");
}

std::string Columns::stamp_after(double seconds) const {
  const std::optional<Time> start = time_of_stamp(time_stamp);
  if (!start) return "";
  const double whole = std::round(start->hour * 3600 + elapsed + seconds);
  const double days = std::floor(whole / 86400);
  const double day = start->day + days;
  if (day < day_number({1, 1, 1}) || day > day_number({9999, 12, 31})) return "";
  const Date date = date_of(static_cast<int>(day));
  const auto second = static_cast<int>(whole - 86400 * days);
  return fmt::format("{:04}-{:02}-{:02}_{:02}:{:02}:{:02}", date.year, date.month, date.day,
                     second / 3600, second / 60 % 60, second % 60);
}

/// Below the limit a whole column holds 0.001 mm at most. Without it, the result is that of WRF's
/// own scheme on the same file.
void Columns::drop_traces() {
  constexpr double trace = 1e-7;  // [kg/kg]
  const auto is_trace = [&](const auto& entry) { return !exceeds(entry.first, time, trace); };
  joined.erase(std::remove_if(joined.begin(), joined.end(), is_trace), joined.end());
  for (const auto& [name, field] : joined)
    notes.push_back(fmt::format("{} joins the {}", name,
                                field == qg   ? "graupel"
                                : field == qs ? "snow"
                                              : "cloud ice"));
}

/// By the first column. Any that runs the other way breaks hydrostatic balance.
void Columns::turn_upright() {
  using Names = std::vector<std::string>;
  const auto pressure = sum(is_wrf_file() ? Names{"P", "PB"} : Names{"p"}, {time, 0, 1});
  if (pressure.front() >= pressure[(nz() - 1) * nx()]) return;
  is_reversed_ = true;
  notes.emplace_back("the levels are stored from the top down; the output's start at the ground");
}

}  // namespace skerry::io::wrf
