#include "io/netcdf/coordinates.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <date/julian.h>
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace skerry::io::netcdf {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(const std::string& text, Words starts) {
  const std::string upper = upper_case(text);
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return upper.rfind(start, 0) == 0; });
}

bool is_named(const Reader& file, const std::string& dimension, Words starts) {
  const auto variable = file.find(dimension);
  return starts_with_any(dimension, starts) ||
         (variable && (starts_with_any(file.text(*variable, "axis"), starts) ||
                       starts_with_any(file.text(*variable, "standard_name"), starts)));
}

/// Whether the values only number the cells, from 0 or 1 and in either direction.
bool is_index(const Coordinate& axis) {
  const double lowest = std::min(axis.values.front(), axis.values.back());
  return !axis.is_in_degrees() && !find_conversion(axis.units, "m") &&
         (lowest == 0 || lowest == 1) && (axis.values.size() == 1 || axis.spacing() == 1);
}

/// Gives `own` the unit of `wanted`, and rising values. Returns whether that reversed them.
bool make_comparable(Coordinate& own, const Coordinate& wanted) {
  const auto unit_of = [](const Coordinate& axis) {
    return axis.is_in_degrees() ? "degrees" : axis.units;
  };
  const std::string from = unit_of(own);
  const std::string to = unit_of(wanted);
  const auto convert = find_conversion(from, to);
  SKERRY_REQUIRE(convert || !is_unit(from) || !is_unit(to),
                 own.place << " is in " << excerpt(from) << ", but " << wanted.place << " in "
                           << excerpt(to) << "; put both in one coordinate system");
  std::vector<double>& values = own.values;
  std::transform(values.begin(), values.end(), values.begin(), convert.value_or(Conversion{}));
  for (std::size_t k = 1; k < values.size() && own.is_in_degrees(); ++k)
    values[k] -= 360 * std::round((values[k] - values[k - 1]) / 360);
  const bool falls = values.back() < values.front();
  if (falls) std::reverse(values.begin(), values.end());
  const auto is_out_of_order = [](double a, double b) { return !(a < b); };
  SKERRY_REQUIRE(
      std::isfinite(values.front() + values.back()) &&
          std::adjacent_find(values.begin(), values.end(), is_out_of_order) == values.end(),
      own.place << " must rise or fall throughout");
  return falls;
}

/// Of grids whose cells are as large as each other, `slack` decides the tie when one gives corners
/// and the other centres.
std::int64_t cell_holding(double point, const std::vector<double>& rising, double single_width,
                          double slack) {
  const auto size = static_cast<std::int64_t>(rising.size());
  const double first = size > 1 ? rising[1] - rising[0] : single_width;
  const double last = size > 1 ? rising[size - 1] - rising[size - 2] : single_width;
  if (!(point >= rising[0] - first / 2 - slack && point <= rising.back() + last / 2 + slack))
    return -1;
  const std::int64_t above = std::lower_bound(rising.begin(), rising.end(), point) - rising.begin();
  if (above == 0 || above == size) return std::min(above, size - 1);
  return point + slack < (rising[above - 1] + rising[above]) / 2 ? above - 1 : above;
}

/// Of the cells at `rising`, at least two, with the span from `from` to `to`.
std::vector<AxisMatch::Overlap> overlaps_with(double from, double to,
                                              const std::vector<double>& rising, double slack) {
  const auto size = static_cast<std::int64_t>(rising.size());
  const auto edge = [&](std::int64_t k) {  // below cell k
    const std::int64_t inner = std::clamp<std::int64_t>(k, 1, size - 1);
    return (rising[inner - 1] + rising[inner]) / 2 +
           static_cast<double>(k - inner) * (rising[inner] - rising[inner - 1]);
  };
  std::vector<AxisMatch::Overlap> overlaps;
  const std::int64_t above = std::lower_bound(rising.begin(), rising.end(), from) - rising.begin();
  for (std::int64_t k = std::max<std::int64_t>(above - 1, 0); k < size && edge(k) < to; ++k) {
    const double length = std::min(edge(k + 1), to) - std::max(edge(k), from);
    if (length > slack) overlaps.push_back({k, length});
  }
  return overlaps;
}

/// CDO's absolute time, whose values are dates such as 20091001.25.
bool is_absolute(const Variable& variable) { return variable.units == "day as %Y%m%d.%f"; }

/// The dimension's own variable, or else the first along it that counts time.
std::optional<Variable> find_times(const Reader& file, const std::string& dimension) {
  std::vector<std::string> names = file.names();
  names.insert(names.begin(), dimension);
  for (const std::string& name : names) {
    auto variable = file.find(name);
    if (variable && variable->dimensions.size() == 1 && variable->dimensions[0].name == dimension &&
        (upper_case(variable->units).find("SINCE") != std::string::npos ||
         is_absolute(*variable))) {
      return variable;
    }
  }
  return std::nullopt;
}

/// The number of the Julian calendar's day that has the same date as this Gregorian one.
int as_julian(int day) {
  const Date written = date_of(day);
  const date::sys_days meant = julian::year(written.year) / written.month / written.day;
  return meant.time_since_epoch().count();
}

/// Hours since 1970 of the time that is `hours` after `origin`, where every year has 365 days.
double after_without_leap_days(Time origin, double hours) {
  constexpr int common_year = 1970;  // its days count from 0
  const Date start = date_of(origin.day);
  const Time time = time_at(day_number({common_year, start.month, start.day}), origin.hour + hours);
  const int years = static_cast<int>(std::floor(time.day / 365.0));
  const Date date = date_of(time.day - 365 * years);
  return 24.0 * day_number({start.year + years, date.month, date.day}) + time.hour;
}

/// Hours since 1970 of an absolute time; NaN if it is no date.
double absolute_hours(double value) {
  const int digits = value > 0 && value < 1e8 ? static_cast<int>(value) : 0;
  const Date date{digits / 10000, digits / 100 % 100, digits % 100};
  return is_valid(date) ? 24 * (day_number(date) + value - digits) : NAN;
}

}  // namespace

Coordinate::Coordinate(const Reader& file, const Variable& variable)
    : Variable(variable), place(file.path() + ": " + name) {
  const bool may_be_map = dimensions.size() == 2 && dimensions[0].length * dimensions[1].length > 0;
  if (dimensions.size() == 1 || may_be_map) values = file.read(variable);
  if (may_be_map) {
    const std::int64_t width = dimensions[1].length;
    std::array<bool, 2> varies = {};
    for (std::size_t k = 0; k < values.size(); ++k) {
      varies[0] = varies[0] || values[k] != values[k % width];
      varies[1] = varies[1] || values[k] != values[k - k % width];
    }
    // In a single row or column, only the names tell.
    const bool is_second = varies[0] != varies[1]
                               ? varies[1]
                               : runs_east(file, name) == runs_east(file, dimensions[1].name);
    if (!varies[0] || !varies[1]) {
      dimensions = {Dimension(dimensions[is_second ? 1 : 0])};
      for (std::int64_t k = 0; k < dimensions[0].length; ++k)
        values[k] = values[is_second ? k : k * width];
      values.resize(dimensions[0].length);
    }
  }
  SKERRY_REQUIRE(dimensions.size() == 1 && dimensions[0].length > 0,
                 file.path() << ": the coordinate " << name << " has the shape "
                             << shape_of(variable)
                             << ", but must vary along one dimension, which is not empty");
}

std::string Coordinate::describe() const {
  return fmt::format("{} runs from {:.9g} to {:.9g}{}", name, values.front(), values.back(),
                     is_unit(units) ? " " + units : "");
}

double Coordinate::spacing() const {
  return std::fabs(values.back() - values.front()) /
         std::max(static_cast<double>(values.size()) - 1, 1.0);
}

bool Coordinate::is_in_degrees() const {
  return units.empty() ? starts_with_any(name, {"LAT", "LON"}) : starts_with_any(units, {"DEG"});
}

Spacing::Spacing(const Coordinate& axis) {
  const auto [first, last] = std::pair(axis.values.front(), axis.values.back());
  SKERRY_REQUIRE(std::isfinite(first + last), axis.place << " must be a list of finite numbers");
  middle = (first + last) / 2;
  step = std::copysign(axis.spacing(), last - first);
  // No basin has cells of under half a metre, least of all just beside the origin.
  const bool fits_only_degrees = step != 0 && std::fabs(step) <= 0.5 && std::fabs(middle) <= 360;
  is_in_degrees = axis.is_in_degrees() || (axis.units.empty() && fits_only_degrees);
  is_index = axis.units.empty() && !is_in_degrees && std::fabs(step) == 1 && min(first, last) <= 1;
  if (is_in_degrees) {
    km_a_unit = km_a_degree;
  } else if (!axis.units.empty()) {
    km_a_unit = conversion(axis.units, "km", axis.place).factor;
  }
}

CellSize cell_size(const Spacing& y, const Spacing& x) {
  const double north = 1000 * y.step * y.km_a_unit;
  const double east =
      1000 * x.step * x.km_a_unit * (x.is_in_degrees ? std::cos(y.middle * degree) : 1);
  return {north != 0 ? north : -std::fabs(east), east != 0 ? east : std::fabs(north)};
}

bool runs_north(const Reader& file, const std::string& dimension) {
  return is_named(file, dimension,
                  {"Y", "LAT", "RLAT", "NORTH", "SOUTH", "PROJECTION_Y", "GRID_LAT"});
}

bool runs_east(const Reader& file, const std::string& dimension) {
  return is_named(file, dimension,
                  {"X", "LON", "RLON", "EAST", "WEST", "PROJECTION_X", "GRID_LON"});
}

AxisMatch by_position(std::int64_t length) {
  AxisMatch match{std::vector<std::int64_t>(length), true, {}};
  std::iota(match.indices.begin(), match.indices.end(), 0);
  return match;
}

AxisMatch match_axis(Coordinate own, const Coordinate& wanted, double spacing) {
  const auto size = static_cast<std::int64_t>(own.values.size());
  const bool is_as_long = own.values.size() == wanted.values.size();
  AxisMatch match = by_position(static_cast<std::int64_t>(wanted.values.size()));
  if (own.values == wanted.values || (is_as_long && is_index(own) != is_index(wanted)))
    return match;
  const bool is_reversed = make_comparable(own, wanted);
  const bool is_angle = own.is_in_degrees() || wanted.is_in_degrees();
  const double half_km =
      is_angle ? 0.005 : find_conversion("m", wanted.units).value_or(Conversion{})(500);
  const double width = size > 1 ? own.spacing() : spacing > 0 ? spacing : 2 * half_km;
  const double middle = (own.values.front() + own.values.back()) / 2;
  const double slack = std::max(0.01 * width, FLT_EPSILON * std::fabs(middle));  // stored as floats
  const bool is_alike = std::fabs(wanted.spacing() - own.spacing()) <= slack;
  // Coordinates of corners lie half a cell from those of centres, on either side.
  const double offset = (wanted.values.front() + wanted.values.back()) / 2 - middle;
  const bool is_of_corners = is_as_long && is_alike && std::fabs(offset) <= width / 2 + slack;
  const double shift = is_of_corners || (is_as_long && is_index(own)) ? offset : 0;
  const double wanted_width = wanted.values.size() > 1 ? wanted.spacing() : spacing;
  const bool is_finer = size > 1 && width < wanted_width - slack;
  for (std::size_t k = 0; k < wanted.values.size(); ++k) {
    double point = wanted.values[k] - shift;
    if (is_angle) point -= 360 * std::round((point - middle) / 360);
    const std::int64_t cell = cell_holding(point, own.values, width, slack);
    match.indices[k] = cell >= 0 && is_reversed ? size - 1 - cell : cell;
    if (cell >= 0 && std::fabs(own.values[cell] - point) > slack) match.is_same_grid = false;
    if (!is_finer) continue;
    match.overlaps.push_back(overlaps_with(point - wanted_width / 2, point + wanted_width / 2,
                                           own.values, 0.01 * width));
    for (AxisMatch::Overlap& overlap : match.overlaps.back()) {
      if (is_reversed) overlap.index = size - 1 - overlap.index;
    }
  }
  if (!is_alike && size > 1 && wanted.values.size() > 1) match.is_same_grid = false;
  return match;
}

void require_same_mapping(const Reader& file, const Variable& variable, const Reader& other_file,
                          const Variable& other) {
  const auto own = file.find(file.text(variable, "grid_mapping"));
  const auto wanted = other_file.find(other_file.text(other, "grid_mapping"));
  if (!own || !wanted) return;
  const auto fail = [&](const char* key, const auto& value, const auto& other_value) {
    throw InputError(
        fmt::format("{}: {} has the {} {}, but {} has {}; put both in one coordinate system",
                    file.path(), variable.name, key, value, other_file.path(), other_value));
  };
  const std::string kind = file.text(*own, "grid_mapping_name");
  const std::string other_kind = other_file.text(*wanted, "grid_mapping_name");
  // UTM goes by several names.
  const auto family = [](const std::string& name) {
    const std::string upper = upper_case(name);
    return upper.find("TRANSVERSE") != std::string::npos ? "UTM" : upper;
  };
  if (!kind.empty() && !other_kind.empty() && family(kind) != family(other_kind))
    fail("grid_mapping_name", excerpt(kind), excerpt(other_kind));
  for (const char* key : {"longitude_of_central_meridian", "longitude_of_projection_origin",
                          "latitude_of_projection_origin", "utm_zone_number"}) {
    const auto value = file.number(*own, key);
    const auto other_value = other_file.number(*wanted, key);
    if (value && other_value && std::fabs(std::remainder(*value - *other_value, 360)) > 1e-4)
      fail(key, *value, *other_value);
  }
}

std::optional<TimeAxis> read_time_axis(const Reader& file, const std::string& dimension) {
  const std::optional<Variable> variable = find_times(file, dimension);
  if (!variable) return std::nullopt;
  const std::string place = file.path() + ": " + variable->name;
  const std::optional<TimeUnits> units =
      is_absolute(*variable) ? TimeUnits{{0, 0}, 24, {}} : parse_time_units(variable->units);
  SKERRY_REQUIRE(units, place << " has the units " << excerpt(variable->units)
                              << ", but needs some such as 'hours since 2009-10-01 00:00'");
  Time origin = units->origin;
  const std::string written = file.text(*variable, "calendar");
  const std::string calendar = upper_case(written);
  const bool is_mixed = calendar.empty() || calendar == "STANDARD" || calendar == "GREGORIAN";
  const bool lacks_leap_days =
      calendar == "NOLEAP" || calendar == "NO_LEAP" || calendar == "365_DAY";
  const bool has_gregorian_dates = calendar == "PROLEPTIC_GREGORIAN" || calendar == "UTC" ||
                                   (calendar == "JULIAN" && origin.day >= day_number({1900, 3, 1}));
  SKERRY_REQUIRE(is_mixed || lacks_leap_days || has_gregorian_dates,
                 place << " has the calendar " << excerpt(written)
                       << ", whose dates are not the run's; convert it to standard or noleap");
  if (is_mixed && origin.day < day_number({1582, 10, 15})) origin.day = as_julian(origin.day);

  const auto decode = [&](const Variable& of) {
    std::vector<double> times = file.read(of);
    for (std::size_t k = 0; k < times.size(); ++k) {
      const double hours =
          is_absolute(*variable) ? absolute_hours(times[k]) : times[k] * units->hours;
      SKERRY_REQUIRE(std::fabs(hours) < 1e8, file.path() << ": " << of.name << " " << k << " is "
                                                         << times[k] << ", which is no time");
      times[k] = lacks_leap_days && !is_absolute(*variable)
                     ? after_without_leap_days(origin, hours)
                     : 24.0 * origin.day + origin.hour + hours;
    }
    return times;
  };
  TimeAxis axis{decode(*variable), {}, units->zone};
  if (const auto bounds = file.find(file.text(*variable, "bounds"))) axis.bounds = decode(*bounds);
  if (axis.bounds.size() != 2 * axis.times.size()) axis.bounds.clear();
  if (!axis.zone && upper_case(file.text("Conventions")).find("CF") != std::string::npos)
    axis.zone = 0;
  return axis;
}

}  // namespace skerry::io::netcdf
