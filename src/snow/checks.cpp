#include "snow/checks.hpp"

#include "snow/constants.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cfloat>
#include <sstream>

namespace skerry::snow::detail {
namespace {

struct Range {
  double low, high;
  const char* rule;
  bool is_whole = false;

  bool holds(double value) const {
    return value >= low && value <= high && (!is_whole || value == std::floor(value));
  }
};

constexpr double huge = 1e30;          // fits a float, and is below NetCDF's fill value
constexpr double heaviest_rain = 0.4;  // [m/h], about the world's record
constexpr double angle_per_hour = 15 * degree;
constexpr Range any{-huge, huge, "be a finite number"};
constexpr Range positive{FLT_MIN, huge, "be positive"};
constexpr Range not_negative{0, huge, "not be negative"};
constexpr Range share{0, 1, "be from 0 to 1"};
constexpr Range scattering{0, 1 - 1e-6, "be at least 0 and below 1"};
constexpr Range four_kinds{0, 3, "be 0, 1, 2 or 3", true};

template <class Struct>
struct Entry {
  using Member = double Struct::*;

  const char* name;
  Member member;  ///< null where the entry is not a plain double
  Range range;
};

using P = Parameters;
constexpr std::array<Entry<P>, 32> parameter_entries = {{
    {"irad", nullptr, four_kinds},
    {"ireadalb", nullptr, {0, 1, "be 0 or 1", true}},
    {"tr", &P::all_rain_above, any},
    {"ts", &P::all_snow_below, any},
    {"ems", &P::snow_emissivity, share},
    {"cg", &P::soil_heat_capacity, positive},
    {"z", &P::measurement_height, positive},
    {"zo", &P::roughness_length, positive},
    {"rho", &P::snow_density, positive},
    {"rhog", &P::soil_density, positive},
    {"lc", &P::liquid_capacity, not_negative},
    {"ks", &P::hydraulic_conductivity, positive},
    {"de", &P::soil_depth, positive},
    {"avo", &P::visible_albedo, share},
    {"anir0", &P::infrared_albedo, share},
    {"lans", &P::snow_conductivity, positive},
    {"lang", &P::soil_conductivity, positive},
    {"wlf", &P::low_frequency, positive},
    {"rd1", &P::damping_depths, positive},
    {"dnews", &P::renewing_snowfall, any},
    {"emc", &P::canopy_emissivity, share},
    {"alpha", &P::shortwave_scattering, scattering},
    {"alphal", &P::longwave_scattering, scattering},
    {"g", &P::leaf_orientation, not_negative},
    {"uc", &P::unloading_rate, not_negative},
    {"as", &P::overcast_transmission, share},
    {"bs", &P::clearing_transmission, positive},
    {"lambda", &P::clear_direct_share, share},
    {"rimax", &P::largest_richardson, {-huge, 0.2 - 1e-12, "be below 0.2"}},
    {"wcoeff", &P::wind_decay, any},
    {"a", &P::bristow_campbell_a, not_negative},
    {"c", &P::bristow_campbell_c, not_negative},
}};
enum ParameterEntry { irad = 0, ireadalb = 1, tr = 2, z = 6, rho = 8 };

constexpr Range daily_range{0, 100, "be from 0 to 100 K"};
constexpr std::array<Entry<Site>, 32> site_entries = {{
    {"USic", &Site::initial_energy, any},
    {"WSis", &Site::initial_swe, not_negative},
    {"Tic", &Site::initial_surface_age, not_negative},
    {"WCic", &Site::initial_canopy_swe, not_negative},
    {"df", &Site::drift_factor, not_negative},
    {"apr", nullptr, any},
    {"Aep", &Site::albedo_depth, not_negative},
    {"cc", &Site::canopy_cover, share},
    {"hcan", &Site::canopy_height, {FLT_MIN, huge, "be positive in a forest"}},
    {"lai", &Site::leaf_area_index, not_negative},
    {"Sbar", &Site::branch_load, not_negative},
    {"ycage", &Site::forest_structure, not_negative},
    {"slope", &Site::slope, {0, 90 - 1e-6, "be at least 0 and below 90 degrees"}},
    {"aspect", &Site::aspect, {-360, 720, "be from -360 to 720 degrees"}},
    {"latitude", &Site::latitude, {-90, 90, "be from -90 to 90 degrees"}},
    {"subalb", &Site::substrate_albedo, share},
    {"subtype", nullptr, four_kinds},
    {"gsurf", &Site::surface_runoff_share, share},
    {"b01", nullptr, daily_range},
    {"b02", nullptr, daily_range},
    {"b03", nullptr, daily_range},
    {"b04", nullptr, daily_range},
    {"b05", nullptr, daily_range},
    {"b06", nullptr, daily_range},
    {"b07", nullptr, daily_range},
    {"b08", nullptr, daily_range},
    {"b09", nullptr, daily_range},
    {"b10", nullptr, daily_range},
    {"b11", nullptr, daily_range},
    {"b12", nullptr, daily_range},
    {"ts_last", &Site::initial_surface_temperature, {-150, 100, "be in Celsius, or -9999"}},
    {"longitude", &Site::longitude, {-360, 360, "be from -360 to 360 degrees"}},
}};
enum SiteEntry { apr = 5, hcan = 8, sbar = 10, ycage = 11, b01 = 18, ts_last = 30 };

template <class... Parts>
Fault fault(int entry, const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return {entry, text.str()};
}

/// The first entry that is outside its range, among those for which `is_used` holds.
template <class Table, class IsUsed>
std::optional<Fault> range_fault(const Table& table, const Entries& entries,
                                 const IsUsed& is_used) {
  for (int k = 0; k < 32; ++k) {
    if (table[k].range.holds(entries[k]) || !is_used(k)) continue;
    if (std::isnan(entries[k])) return fault(k, table[k].name, " is NaN or a fill value");
    return fault(k, table[k].name, " is ", entries[k], ", but must ",
                 any.holds(entries[k]) ? table[k].range.rule : any.rule);
  }
  return std::nullopt;
}

template <class Struct>
Entries plain_entries(const std::array<Entry<Struct>, 32>& table, const Struct& from) {
  Entries entries{};
  for (std::size_t k = 0; k < table.size(); ++k) {
    if (table[k].member != nullptr) entries[k] = from.*table[k].member;
  }
  return entries;
}

template <class Struct>
Struct plain_members(const std::array<Entry<Struct>, 32>& table, const Entries& entries) {
  Struct result;
  for (std::size_t k = 0; k < table.size(); ++k) {
    if (table[k].member != nullptr) result.*table[k].member = entries[k];
  }
  return result;
}

bool is_unknown(double surface_temperature) { return !(surface_temperature > -9999); }

}  // namespace

Entries entries_of(const Parameters& parameters) {
  Entries entries = plain_entries(parameter_entries, parameters);
  entries[irad] = static_cast<int>(parameters.radiation);
  entries[ireadalb] = parameters.albedo_is_input ? 1 : 0;
  return entries;
}

Entries entries_of(const Site& site) {
  Entries entries = plain_entries(site_entries, site);
  entries[subtype_entry] = site.is_glacier ? 1 : 0;
  std::copy(site.monthly_range.begin(), site.monthly_range.end(), entries.begin() + b01);
  return entries;
}

Parameters parameters_from(const Entries& entries) {
  Parameters parameters = plain_members(parameter_entries, entries);
  parameters.radiation = static_cast<Radiation>(static_cast<int>(entries[irad]));
  parameters.albedo_is_input = entries[ireadalb] != 0;
  return parameters;
}

Site site_from(const Entries& entries) {
  Site site = plain_members(site_entries, entries);
  site.is_glacier = entries[subtype_entry] != 0;
  std::copy_n(entries.begin() + b01, site.monthly_range.size(), site.monthly_range.begin());
  if (is_unknown(entries[ts_last])) site.initial_surface_temperature = 0;
  return site;
}

std::optional<Fault> parameter_fault(const Entries& entries) {
  if (auto found = range_fault(parameter_entries, entries, [](int) { return true; })) return found;
  const Parameters p = parameters_from(entries);
  if (p.all_rain_above <= p.all_snow_below) {
    return fault(tr, "tr is ", p.all_rain_above, ", but must be above ts, which is ",
                 p.all_snow_below);
  }
  if (p.measurement_height <= p.roughness_length) {
    return fault(z, "z is ", p.measurement_height, ", but must be above zo, which is ",
                 p.roughness_length);
  }
  if (water_density / p.snow_density <= water_density / ice_density + p.liquid_capacity) {
    return fault(rho, "rho is ", p.snow_density,
                 ", which leaves no pores beside the liquid of lc, ", p.liquid_capacity);
  }
  return std::nullopt;
}

std::optional<Fault> site_fault(const Entries& entries, const Parameters& parameters) {
  const Site site = site_from(entries);
  const bool forest = is_forest(site);
  const auto is_used = [&](int k) {
    if (k == hcan || k == sbar || k == ycage) return forest;
    return k != apr && !(k == ts_last && is_unknown(entries[k]));
  };
  if (auto found = range_fault(site_entries, entries, is_used)) return found;
  if (!forest) return std::nullopt;
  if (!(parameters.wind_decay > 0)) {
    return fault(hcan, "this is a forest, so the parameter wcoeff must be positive, but it is ",
                 parameters.wind_decay);
  }
  const auto [displacement, roughness] = canopy_heights(site);
  if (roughness > 0 && site.canopy_height > displacement + roughness) return std::nullopt;
  return fault(hcan, "hcan is ", site.canopy_height,
               " m, but cc, lai and ycage give a roughness of ", roughness,
               " m and a displacement of ", displacement,
               " m; the roughness must be positive and their sum below hcan");
}

const char* input_fault(Input input, double value) {
  if (input == Input::shortwave && !(value >= 0)) return nullptr;  // missing
  if (!any.holds(value) || value == -9999) return "which is NaN or a fill value";
  switch (input) {
    case Input::temperature:
    case Input::lowest_temperature:
    case Input::highest_temperature:
      return value > 100    ? "but must be in Celsius, not in kelvin"
             : value < -100 ? "which is below -100 C"
                            : nullptr;
    case Input::relative_humidity:
      if (value > 2) return "but must be a fraction, not per cent";
      break;
    case Input::pressure:
      return value < 10000    ? "but must be in Pa, not in hPa or kPa"
             : value > 120000 ? "which no air has in Pa"
                              : nullptr;
    case Input::albedo:
      if (value > 1) return "but must be a fraction";
      break;
    case Input::net_radiation:
    case Input::ground_heat: return nullptr;
    case Input::precipitation:
      if (value > heaviest_rain) return "but must be in m/h, not in mm";
      if (value > -1e-9) return nullptr;  // packed data round 0 down
      break;
    case Input::wind:
      if (value > 150) return "which can only be a fill value";
      break;
    default: break;
  }
  return value < 0 ? "but must not be negative" : nullptr;
}

void require_valid(const Clock& clock) {
  SKERRY_REQUIRE(
      is_valid(Date{clock.year, clock.month, clock.day}) && clock.hour >= 0 && clock.hour <= 24,
      "the start, " << clock.year << "-" << clock.month << "-" << clock.day << " at hour "
                    << clock.hour << ", is not a time");
  SKERRY_REQUIRE(clock.steps_per_day >= 1 && clock.steps_per_day <= 86400,
                 "steps_per_day is " << clock.steps_per_day << ", but must be from 1 to 86400");
  SKERRY_REQUIRE(std::fabs(clock.utc_offset) <= 24,
                 "utc_offset is " << clock.utc_offset << ", but must be within 24 hours");
}

bool is_needed(Input input, const Parameters& parameters, bool has_humidity) {
  switch (input) {
    case Input::temperature:
    case Input::relative_humidity:
    case Input::ground_heat: return false;
    case Input::vapour_pressure: return !has_humidity;
    case Input::shortwave:
      return parameters.radiation == Radiation::shortwave ||
             parameters.radiation == Radiation::shortwave_and_longwave;
    case Input::longwave: return parameters.radiation == Radiation::shortwave_and_longwave;
    case Input::net_radiation: return parameters.radiation == Radiation::net;
    case Input::albedo: return parameters.albedo_is_input;
    default: return true;
  }
}

const char* name_of(Input input) {
  constexpr std::array<const char*, input_count> names = {
      "Prec", "Ta", "Tmin", "Tmax", "v", "RH", "Vp", "AP", "Qsi", "Qli", "Qnet", "Qg", "Snowalb"};
  return names.at(static_cast<int>(input));
}

void NightSunshine::add(double begin, double hours, double shortwave) {
  constexpr double sensor_offset = 72;  // [kJ/m^2/h], 20 W/m^2
  constexpr double twilight = 0.5;      // [h]
  const double energy = (shortwave - sensor_offset) * hours;
  if (!(energy > 0) || hours >= 24) return;
  const Time solar =
      time_at(start_.day, start_.hour + begin + hours / 2 + longitude_ / 15 - utc_offset_);
  const double declination =
      23.5 * degree * std::sin(2 * M_PI * (day_of_year(solar.day) - 82) / 365);
  const double sunset =
      std::acos(clamp(-std::tan(latitude_ * degree) * std::tan(declination), -1.0, 1.0));
  const double angle = (solar.hour - 12) * angle_per_hour;
  all_ += energy;
  if (std::fabs(angle) - (hours / 2 + twilight) * angle_per_hour > sunset) at_night_ += energy;
  direction_ += std::polar(energy, angle);
}

std::optional<std::string> NightSunshine::fault() const {
  constexpr double spike = 1000;  // [kJ/m^2], so that one stray record does not decide
  if (at_night_ <= 0.02 * all_ + spike) return std::nullopt;
  std::ostringstream text;
  text << std::lround(100 * at_night_ / all_)
       << "% of Qsi comes with the sun down, and its peak is "
       << std::round(10 * std::arg(direction_) / angle_per_hour) / 10
       << " h after noon; check the longitude, " << longitude_ << ", and the offset from UTC, "
       << utc_offset_ << " h";
  return text.str();
}

}  // namespace skerry::snow::detail
