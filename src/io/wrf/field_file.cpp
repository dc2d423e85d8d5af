#include "core/text.hpp"
#include "io/wrf/columns.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <set>

namespace skerry::io::wrf {
namespace {

constexpr int level_role = 1;
constexpr int time_role = 3;
constexpr std::int64_t all_times = std::numeric_limits<std::int64_t>::max();

int role_by_name(const std::string& dimension) {
  for (int role = 0; role < 3; ++role) {
    if (dimension == axis_names[role]) return role;
  }
  // Of WRF, CAM, ERA5, the GFS, CM1 and others.
  static const std::set<std::string> levels = {
      "BOTTOM_TOP_STAG", "LEV", "LEVEL", "LEVELS", "MODEL_LEVEL", "HYBRID", "PFULL", "Z", "ZH"};
  if (levels.count(upper_case(dimension)) != 0) return level_role;
  return upper_case(dimension) == "TIME" ? time_role : -1;
}

/// By name; the other dimensions take the remaining roles in the usual order. Nothing if the
/// variable is not a field.
std::vector<int> roles_of(const netcdf::Variable& variable, bool is_wrf_file) {
  std::vector<int> roles;
  for (const auto& dimension : variable.dimensions) roles.push_back(role_by_name(dimension.name));
  std::vector<int> usual = is_wrf_file ? std::vector{1, 0, 2} : std::vector{0, 1, 2};
  if (roles.size() == 4) usual.insert(usual.begin(), time_role);
  for (const int role : usual) {
    const auto unnamed = std::find(roles.begin(), roles.end(), -1);
    if (unnamed != roles.end() && std::count(roles.begin(), roles.end(), role) == 0)
      *unnamed = role;
  }
  const bool is_field = std::is_permutation(roles.begin(), roles.end(), usual.begin(), usual.end());
  return is_field ? roles : std::vector<int>();
}

}  // namespace

FieldFile::FieldFile(const std::string& path)
    : file_(path),
      is_wrf_file_(!file_.find("th") &&
                   (file_.find("T") || file_.find("QVAPOR") || file_.find("PHB"))) {}

bool FieldFile::is_field(const netcdf::Variable& variable) const {
  return !roles_of(variable, is_wrf_file_).empty();
}

void FieldFile::add(const netcdf::Variable& variable, bool is_staggered) {
  // A field without a time axis holds for all times, unless it is the first and so there are none.
  Source source{variable, roles_of(variable, is_wrf_file_), 0, sources_.empty() ? 1 : all_times};
  SKERRY_REQUIRE(!source.roles.empty(),
                 path() << ": " << variable.name << shape_of(variable)
                        << " must have the dimensions south_north, bottom_top and west_east");
  for (std::size_t d = 0; d < source.roles.size(); ++d) {
    const int role = source.roles[d];
    const std::int64_t length = variable.dimensions[d].length;
    if (role == time_role) {
      source.times = length;
      continue;
    }
    if (lengths_[role] < 0) lengths_[role] = length;
    const std::int64_t wanted = lengths_[role] + (role == level_role && is_staggered ? 1 : 0);
    SKERRY_REQUIRE(length == wanted, path() << ": " << variable.name << shape_of(variable)
                                            << " must have " << wanted << " along "
                                            << axis_names[role]);
    if (role == level_role) source.levels = length;
  }
  SKERRY_REQUIRE(nx() > 0 && ny() > 0,
                 path() << ": " << variable.name << shape_of(variable) << " has no columns");
  SKERRY_REQUIRE(nz() >= 2, path() << ": " << variable.name << shape_of(variable)
                                   << " must have at least 2 levels");
  times_ = sources_.empty() ? source.times : std::min(times_, source.times);
  sources_.emplace(variable.name, source);
}

void FieldFile::require_time(std::int64_t time) const {
  for (const auto& [name, source] : sources_) {
    SKERRY_REQUIRE(time < source.times,
                   path() << ": " << name << " has " << source.times
                          << " time(s), counted from 0, so there is no time index " << time);
  }
}

void FieldFile::scan(const Source& source, const Rows& rows,
                     const netcdf::Reader::Take& take) const {
  const std::array<std::int64_t, 4> starts = {rows.first, 0, 0, rows.time};
  const std::array<std::int64_t, 4> counts = {rows.count, source.levels, nx(), 1};
  const std::array<std::int64_t, 4> strides = {source.levels * nx(), is_reversed_ ? -nx() : nx(), 1,
                                               0};
  const std::int64_t origin = is_reversed_ ? (source.levels - 1) * nx() : 0;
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
                 std::int64_t at = origin;
                 for (auto role = source.roles.rbegin(); role != source.roles.rend(); ++role) {
                   at += rest % counts[*role] * strides[*role];
                   rest /= counts[*role];
                 }
                 take(at, now, values + done);
                 done += now;
               }
             });
}

void FieldFile::scan(const std::string& name, const Rows& rows,
                     const netcdf::Reader::Take& take) const {
  const Source& source = sources_.at(name);
  scan(source, rows, [&](std::int64_t first, std::int64_t count, const double* values) {
    const std::int64_t k = first_invalid(
        count, [values](std::int64_t at) { return std::fabs(values[at]) < HUGE_VAL; });
    SKERRY_REQUIRE(k == count, path()
                                   << ": " << name << " at "
                                   << place(rows, first + k, source.levels > nz()) << " is "
                                   << (std::isnan(values[k]) ? "NaN or a fill value" : "infinite"));
    take(first, count, values);
  });
}

std::vector<double> FieldFile::sum(const std::vector<std::string>& names, const Rows& rows) const {
  std::vector<double> total(rows.count * sources_.at(names.front()).levels * nx());
  for (const std::string& name : names) {
    scan(name, rows, [&](std::int64_t first, std::int64_t count, const double* values) {
      for (std::int64_t k = 0; k < count; ++k) total[first + k] += values[k];
    });
  }
  return total;
}

bool FieldFile::exceeds(const std::string& name, std::int64_t time, double limit) const {
  const std::int64_t rows = std::max<std::int64_t>((1 << 22) / (nx() * nz()), 1);
  std::atomic<bool> is_found = false;
  for (std::int64_t row = 0; row < ny() && !is_found; row += rows) {
    scan(sources_.at(name), {time, row, std::min(rows, ny() - row)},
         [&](std::int64_t /*first*/, std::int64_t count, const double* values) {
           const auto is_low = [=](std::int64_t at) { return values[at] <= limit; };
           if (!is_found && first_invalid(count, is_low) < count) is_found = true;
         });
  }
  return is_found;
}

std::string FieldFile::place(const Rows& rows, std::int64_t cell, bool is_staggered) const {
  const std::int64_t levels = nz() + (is_staggered ? 1 : 0);
  const std::int64_t k = cell / nx() % levels;
  return fmt::format("south_north {}, bottom_top {}, west_east {} (from 0)",
                     rows.first + cell / nx() / levels, is_reversed_ ? levels - 1 - k : k,
                     cell % nx());
}

std::vector<double> FieldFile::coordinate(const std::string& name, std::int64_t time) const {
  const auto variable = file_.find(name);
  if (!variable) return {};
  Source source{*variable, {}, 1, all_times};
  for (const auto& [dimension, length] : variable->dimensions) {
    const int role = source.roles.emplace_back(role_by_name(dimension));
    if (role < 0 || (role == time_role ? length <= time : length != lengths_[role])) return {};
  }
  if (source.roles != std::vector{0, 2} && source.roles != std::vector{time_role, 0, 2}) return {};
  std::vector<double> plane(ny() * nx());
  scan(source, {time, 0, ny()}, [&](std::int64_t first, std::int64_t count, const double* values) {
    std::copy_n(values, count, &plane[first]);
  });
  return plane;
}

}  // namespace skerry::io::wrf
