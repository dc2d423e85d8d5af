#include "io/wrf/columns.hpp"

#include "core/first_not.hpp"
#include "core/host_threads.hpp"
#include "core/require.hpp"
#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace skerry::io::wrf {
namespace {

constexpr int time_role = 3;
constexpr double dry_gas_constant = 287;  // WRF's values, in SI units
constexpr double vapour_gas_constant = 461.6;
constexpr double gravity = 9.81;

int role_by_name(const std::string& dimension) {
  for (int role = 0; role < 3; ++role) {
    if (dimension == axis_names[role]) return role;
  }
  if (dimension == "bottom_top_stag") return 1;
  return dimension == "Time" || dimension == "time" ? time_role : -1;
}

/// By WRF's names, else by position. Nothing if the variable is not a field.
std::vector<int> roles_of(const netcdf::Variable& variable, bool is_wrf_file) {
  std::vector<int> roles;
  for (const auto& dimension : variable.dimensions) roles.push_back(role_by_name(dimension.name));
  std::vector<int> usual = is_wrf_file ? std::vector{1, 0, 2} : std::vector{0, 1, 2};
  if (roles.size() == 4) usual.insert(usual.begin(), time_role);
  if (roles.size() != usual.size()) return {};
  if (std::is_permutation(roles.begin(), roles.end(), usual.begin())) return roles;
  const auto agrees = [](int named, int wanted) { return named < 0 || named == wanted; };
  return std::equal(roles.begin(), roles.end(), usual.begin(), agrees) ? usual : std::vector<int>();
}

/// Empty for WRF's T, which is a difference of temperatures.
std::string si_unit_of(const std::string& name) {
  if (upper_case(name)[0] == 'Q') return "kg/kg";
  const std::map<std::string, std::string> units = {
      {"th", "K"}, {"pii", "1"}, {"den", "kg/m3"}, {"delz", "m"},   {"p", "Pa"},
      {"P", "Pa"}, {"PB", "Pa"}, {"PH", "m2/s2"},  {"PHB", "m2/s2"}};
  return units.count(name) != 0 ? units.at(name) : "";
}

std::string shape_of(const netcdf::Variable& variable) {
  std::vector<std::string> parts;
  for (const auto& dimension : variable.dimensions)
    parts.push_back(fmt::format("{} = {}", dimension.name, dimension.length));
  return fmt::format("{}({})", variable.name, fmt::join(parts, ", "));
}

}  // namespace

Columns::Columns(const std::string& path, std::int64_t time_index)
    : file_(path),
      time_index_(time_index),
      is_wrf_file_(!file_.find("th") &&
                   (file_.find("T") || file_.find("QVAPOR") || file_.find("PHB"))) {
  const auto add = [&](const std::string& name, bool required) {
    const auto source = open(name, name == "PH" || name == "PHB" ? 1 : 0);
    SKERRY_REQUIRE(
        source || !required,
        path << ": the variable " << name << " is missing; "
             << (is_wrf_file_
                     ? "a WRF file needs T, P, PB, PH, PHB and QVAPOR"
                     : fmt::format("the file needs {}, or must be a wrfout or wrfinput file",
                                   fmt::join(field_names, ", "))));
    if (source) sources_.emplace(name, *source);
    if (!source) warnings_.push_back(path + " has no " + name + ", so it starts at 0");
  };
  if (is_wrf_file_) {
    for (const char* name : {"T", "P", "PB", "PH", "PHB", "QVAPOR"}) add(name, true);
    for (const char* name : {"QCLOUD", "QICE", "QRAIN", "QSNOW"}) add(name, false);
    if (file_.find("QGRAUP"))
      warnings_.push_back(path + " has QGRAUP, which WSM5 has no class for and leaves out");
  } else {
    for (const char* name : field_names) add(name, true);
  }
  const std::string first = shape_of(sources_.at(is_wrf_file_ ? "T" : "th").variable);
  SKERRY_REQUIRE(nx() > 0 && ny() > 0, path << ": " << first << " has no columns");
  SKERRY_REQUIRE(nz() >= 2, path << ": " << first << " must have at least 2 levels");
}

std::optional<Columns::Source> Columns::open(const std::string& name, int extra_levels) {
  const auto variable = file_.find(name);
  if (!variable) return std::nullopt;
  Source source{*variable, roles_of(*variable, is_wrf_file_), 0};
  if (const std::string unit = si_unit_of(name); !unit.empty()) {
    if (const auto doubt = source.variable.convert_to(unit))
      warnings_.push_back(file_.path() + ": " + *doubt);
  }
  SKERRY_REQUIRE(!source.roles.empty(),
                 file_.path() << ": " << shape_of(*variable)
                              << " must have the dimensions south_north, bottom_top and west_east");
  std::int64_t times = 1;
  for (std::size_t d = 0; d < source.roles.size(); ++d) {
    const int role = source.roles[d];
    const std::int64_t length = variable->dimensions[d].length;
    if (role == time_role) {
      times = length;
      continue;
    }
    const int extra = role == 1 ? extra_levels : 0;
    if (lengths_[role] < 0) lengths_[role] = length;
    SKERRY_REQUIRE(length == lengths_[role] + extra,
                   file_.path() << ": " << shape_of(*variable) << " must have "
                                << lengths_[role] + extra << " along " << axis_names[role]);
  }
  // A field without a time axis holds for all times, unless it is the first and so there are none.
  const bool has_times = source.roles.size() == 4 || sources_.empty();
  SKERRY_REQUIRE(!has_times || time_index_ < times,
                 file_.path() << ": " << name << " has " << times
                              << " time(s), counted from 0, so there is no time index "
                              << time_index_);
  source.levels = nz() + extra_levels;
  return source;
}

std::optional<double> Columns::time_step() const {
  const auto upper = file_.number("DT");
  return upper ? upper : file_.number("dt");
}

void Columns::scan(const Source& source, std::int64_t first_row, std::int64_t rows,
                   const netcdf::Reader::Take& take) const {
  const std::array<std::int64_t, 4> starts = {first_row, 0, 0, time_index_};
  const std::array<std::int64_t, 4> counts = {rows, source.levels, nx(), 1};
  const std::array<std::int64_t, 4> strides = {source.levels * nx(), nx(), 1, 0};
  netcdf::Box box;
  for (const int role : source.roles) {
    box.start.push_back(starts[role]);
    box.count.push_back(counts[role]);
  }
  const std::int64_t run = source.roles.back() == 2 ? nx() : 1;
  file_.scan(source.variable, box,
             [&](std::int64_t first, std::int64_t count, const double* values) {
               for (std::int64_t done = 0; done < count;) {
                 std::int64_t rest = first + done;
                 const std::int64_t now = std::min(run - rest % run, count - done);
                 std::int64_t at = 0;
                 for (auto role = source.roles.rbegin(); role != source.roles.rend(); ++role) {
                   at += rest % counts[*role] * strides[*role];
                   rest /= counts[*role];
                 }
                 take(at, now, values + done);
                 done += now;
               }
             });
}

std::string Columns::place(const std::string& name, std::int64_t first_row, std::int64_t levels,
                           std::int64_t cell) const {
  return fmt::format("{}: {} at south_north {}, bottom_top {}, west_east {} (from 0)", file_.path(),
                     name, first_row + cell / nx() / levels, cell / nx() % levels, cell % nx());
}

void Columns::scan_finite(const std::string& name, std::int64_t first_row, std::int64_t rows,
                          const netcdf::Reader::Take& take) const {
  const Source& source = sources_.at(name);
  scan(source, first_row, rows, [&](std::int64_t first, std::int64_t count, const double* values) {
    const std::int64_t k =
        first_not(values, count, [](double value) { return std::fabs(value) < HUGE_VAL; });
    SKERRY_REQUIRE(k == count, place(name, first_row, source.levels, first + k)
                                   << " is "
                                   << (std::isnan(values[k]) ? "NaN or a fill value" : "infinite"));
    take(first, count, values);
  });
}

template <class Real>
void Columns::read(std::int64_t first_row, std::int64_t rows,
                   const std::array<Real*, field_names.size()>& to) const {
  const std::int64_t cells = rows * nz() * nx();
  const auto array_of = [&](const std::string& field) {
    return to[std::find(field_names.begin(), field_names.end(), field) - field_names.begin()];
  };
  // Checks values and rounds them, once. `origin` names the file's own variables.
  const auto store = [&](const char* field, const char* origin) -> netcdf::Reader::Take {
    return [this, first_row, origin, is_water = field[0] == 'q', out = array_of(field)](
               std::int64_t first, std::int64_t count, const double* values) {
      const std::int64_t k =
          is_water ? first_not(values, count, [](double value) { return std::fabs(value) < 1; })
                   : first_not(values, count,
                               [](double value) { return value >= 1e-30 && value < 1e30; });
      SKERRY_REQUIRE(k == count, place(origin, first_row, nz(), first + k)
                                     << " is " << values[k]
                                     << (is_water        ? ", not a mixing ratio in kg/kg"
                                         : values[k] > 1 ? ", which is too large"
                                                         : ", but must be positive"));
      std::copy_n(values, count, out + first);
    };
  };
  const auto copy = [&](const char* field, const char* name) {
    if (sources_.count(name) != 0) return scan_finite(name, first_row, rows, store(field, name));
    std::fill_n(array_of(field), cells, Real(0));
  };
  if (!is_wrf_file_) {
    for (const char* name : field_names) copy(name, name);
    return;
  }

  const auto sum = [&](std::initializer_list<const char*> names) {
    std::vector<double> total(rows * sources_.at(*names.begin()).levels * nx());
    for (const char* name : names) {
      scan_finite(name, first_row, rows,
                  [&](std::int64_t first, std::int64_t count, const double* values) {
                    for (std::int64_t k = 0; k < count; ++k) total[first + k] += values[k];
                  });
    }
    return total;
  };
  const auto derive = [&](const char* field, const char* origin, const auto& value_at) {
    constexpr std::int64_t block = 4096;
    const netcdf::Reader::Take take = store(field, origin);
    for_each_block(cells, block, [&](std::int64_t first, std::int64_t last) {
      std::array<double, block> values;
      for (std::int64_t at = first; at < last; ++at) values[at - first] = value_at(at);
      take(first, last - first, values.data());
    });
  };
  for (const auto& [field, name] :
       {std::pair{"qc", "QCLOUD"}, {"qi", "QICE"}, {"qr", "QRAIN"}, {"qs", "QSNOW"}}) {
    copy(field, name);
  }
  const std::vector<double> vapour = sum({"QVAPOR"});
  derive("q", "QVAPOR", [&](std::int64_t at) { return vapour[at]; });
  const std::vector<double> warmth = sum({"T"});
  const std::vector<double> pressure = sum({"P", "PB"});
  std::vector<double> exner(cells);
  derive("th", "the potential temperature (T + 300)",
         [&](std::int64_t at) { return warmth[at] + 300; });
  derive("p", "the pressure (P + PB)", [&](std::int64_t at) { return pressure[at]; });
  derive("pii", "the Exner function",
         [&](std::int64_t at) { return exner[at] = std::pow(pressure[at] / 1e5, 2.0 / 7); });
  derive("den", "the density (from P, PB, T and QVAPOR)", [&](std::int64_t at) {
    return pressure[at] / (dry_gas_constant * (warmth[at] + 300) * exner[at] *
                           (1 + vapour_gas_constant / dry_gas_constant * vapour[at]));
  });
  const std::vector<double> geopotential = sum({"PH", "PHB"});
  derive("delz", "the thickness delz (from PH + PHB)", [&](std::int64_t at) {
    const std::int64_t base = at + at / (nz() * nx()) * nx();
    return (geopotential[base + nx()] - geopotential[base]) / gravity;
  });
}

template void Columns::read(std::int64_t, std::int64_t,
                            const std::array<float*, field_names.size()>&) const;
template void Columns::read(std::int64_t, std::int64_t,
                            const std::array<double*, field_names.size()>&) const;

std::vector<double> Columns::coordinate(const std::string& name) const {
  const auto variable = file_.find(name);
  if (!variable) return {};
  Source source{*variable, {}, 1};
  for (const auto& [dimension, length] : variable->dimensions) {
    const int role = source.roles.emplace_back(role_by_name(dimension));
    if (role < 0 || (role == time_role ? length <= time_index_ : length != lengths_[role]))
      return {};
  }
  if (source.roles != std::vector{0, 2} && source.roles != std::vector{time_role, 0, 2}) return {};
  std::vector<double> plane(ny() * nx());
  scan(source, 0, ny(), [&](std::int64_t first, std::int64_t count, const double* values) {
    std::copy_n(values, count, &plane[first]);
  });
  return plane;
}

}  // namespace skerry::io::wrf
