#include "io/wrf/columns.hpp"

#include "core/host_threads.hpp"
#include "core/require.hpp"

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

/// Units that are not these are taken to be SI.
double factor_to_si(const std::string& units) {
  const std::map<std::string, double> factors = {
      {"hPa", 100}, {"mb", 100},    {"mbar", 100},    {"millibar", 100}, {"kPa", 1000},
      {"km", 1000}, {"g/kg", 1e-3}, {"g kg-1", 1e-3}, {"g m-3", 1e-3},   {"g/m3", 1e-3}};
  return factors.count(units) != 0 ? factors.at(units) : 1;
}

std::string shape_of(const netcdf::Variable& variable) {
  std::vector<std::string> parts;
  for (const auto& dimension : variable.dimensions)
    parts.push_back(fmt::format("{} = {}", dimension.name, dimension.length));
  return fmt::format("{}({})", variable.name, fmt::join(parts, ", "));
}

template <class Body>
void for_each_cell(std::size_t count, const Body& body) {
  for_each_block(static_cast<std::int64_t>(count), 1 << 16,
                 [&](std::size_t first, std::size_t last) {
                   for (std::size_t at = first; at < last; ++at) body(at);
                 });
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
  Source source{*variable, roles_of(*variable, is_wrf_file_), 0, factor_to_si(variable->units)};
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

std::vector<double> Columns::fetch(const Source& source, std::int64_t first_row,
                                   std::int64_t rows) const {
  const std::array<std::int64_t, 4> starts = {first_row, 0, 0, time_index_};
  const std::array<std::int64_t, 4> counts = {rows, source.levels, nx(), 1};
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
  std::array<std::int64_t, 4> stride{};
  for (const int role : source.roles) {
    start.push_back(starts[role]);
    count.push_back(counts[role]);
    for (std::int64_t& step : stride) step *= counts[role];
    stride[role] = 1;
  }
  std::vector<double> stored = file_.read(source.variable, start, count);
  if (source.factor == 1 && stride[2] == 1 && stride[1] == nx()) return stored;
  std::vector<double> ordered(stored.size());
  for_each_block(rows * source.levels, 256, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t line = first; line < last; ++line) {
      const double* from =
          &stored[line / source.levels * stride[0] + line % source.levels * stride[1]];
      for (std::int64_t i = 0; i < nx(); ++i)
        ordered[line * nx() + i] = from[i * stride[2]] * source.factor;
    }
  });
  return ordered;
}

std::string Columns::place(const std::string& name, std::int64_t first_row, std::int64_t levels,
                           std::size_t at) const {
  const auto cell = static_cast<std::int64_t>(at);
  return fmt::format("{}: {} at south_north {}, bottom_top {}, west_east {} (from 0)", file_.path(),
                     name, first_row + cell / nx() / levels, cell / nx() % levels, cell % nx());
}

std::vector<double> Columns::fetch_finite(const std::string& name, std::int64_t first_row,
                                          std::int64_t rows) const {
  if (sources_.count(name) == 0) return std::vector<double>(rows * nz() * nx());
  const Source& source = sources_.at(name);
  std::vector<double> values = fetch(source, first_row, rows);
  for_each_cell(values.size(), [&](std::size_t at) {
    SKERRY_REQUIRE(std::isfinite(values[at]),
                   place(name, first_row, source.levels, at)
                       << " is " << (std::isnan(values[at]) ? "NaN or a fill value" : "infinite"));
  });
  return values;
}

template <class Real>
void Columns::read(std::int64_t first_row, std::int64_t rows,
                   const std::array<Real*, field_names.size()>& to) const {
  const std::size_t cells = rows * nz() * nx();
  const auto get = [&](const char* name) { return fetch_finite(name, first_row, rows); };
  // `origin` names the file's own variables. Each value is rounded once.
  const auto store = [&](const std::string& field, const std::string& origin,
                         const auto& value_at) {
    Real* out = to[std::find(field_names.begin(), field_names.end(), field) - field_names.begin()];
    const bool is_water = field[0] == 'q';
    for_each_cell(cells, [&](std::size_t at) {
      const double value = value_at(at);
      const bool possible = is_water ? std::fabs(value) < 1 : value >= 1e-30 && value < 1e30;
      SKERRY_REQUIRE(possible, place(origin, first_row, nz(), at)
                                   << " is " << value
                                   << (is_water    ? ", not a mixing ratio in kg/kg"
                                       : value > 1 ? ", which is too large"
                                                   : ", but must be positive"));
      out[at] = static_cast<Real>(value);
    });
  };
  const auto copy = [&](const char* field, const char* name) {
    std::vector<double> values = get(name);
    store(field, name, [&](std::size_t at) { return values[at]; });
    return values;
  };
  if (!is_wrf_file_) {
    for (const char* name : field_names) copy(name, name);
    return;
  }

  const auto sum = [&](const char* perturbation, const char* base) {
    std::vector<double> values = get(perturbation);
    const std::vector<double> other = get(base);
    for_each_cell(values.size(), [&](std::size_t at) { values[at] += other[at]; });
    return values;
  };
  for (const auto& [field, name] :
       {std::pair{"qc", "QCLOUD"}, {"qi", "QICE"}, {"qr", "QRAIN"}, {"qs", "QSNOW"}}) {
    copy(field, name);
  }
  const std::vector<double> vapour = copy("q", "QVAPOR");
  const std::vector<double> warmth = get("T");
  const std::vector<double> pressure = sum("P", "PB");
  std::vector<double> exner(cells);
  store("th", "the potential temperature (T + 300)",
        [&](std::size_t at) { return warmth[at] + 300; });
  store("p", "the pressure (P + PB)", [&](std::size_t at) { return pressure[at]; });
  store("pii", "the Exner function",
        [&](std::size_t at) { return exner[at] = std::pow(pressure[at] / 1e5, 2.0 / 7); });
  store("den", "the density (from P, PB, T and QVAPOR)", [&](std::size_t at) {
    return pressure[at] / (dry_gas_constant * (warmth[at] + 300) * exner[at] *
                           (1 + vapour_gas_constant / dry_gas_constant * vapour[at]));
  });
  const std::vector<double> geopotential = sum("PH", "PHB");
  store("delz", "the thickness delz (from PH + PHB)", [&](std::size_t at) {
    const std::size_t base = at + at / (nz() * nx()) * nx();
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
  Source source{*variable, {}, 1, 1};
  for (const auto& [dimension, length] : variable->dimensions) {
    const int role = source.roles.emplace_back(role_by_name(dimension));
    if (role < 0 || (role == time_role ? length <= time_index_ : length != lengths_[role]))
      return {};
  }
  if (source.roles != std::vector{0, 2} && source.roles != std::vector{time_role, 0, 2}) return {};
  return fetch(source, 0, ny());
}

}  // namespace skerry::io::wrf
