#include "io/csv_table.hpp"
#include "workflows/flood/config.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

/// What loggers and archives write for a missing value: all nines, as in -99.9 or 9999, the ends of
/// a 16-bit integer, or something huge.
bool looks_like_a_gap(double value) {
  const double size = std::fabs(value);
  for (const double nines : {99.0, 999.0, 9999.0, 99999.0}) {
    for (const double decimals : {0.0, 0.9, 0.99, 0.999, 0.9999}) {
      if (std::fabs(size - nines - decimals) < 1e-9) return true;
    }
  }
  return size == 32767 || size == 32768 || size > 1e5;
}

/// Such a value is a level after all if the others come near it, as on a lake at 999 m, or if it is
/// 99 of a small unit. `metres` is the length of that unit.
std::optional<std::size_t> first_gap(const std::vector<double>& values, double metres) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    if (looks_like_a_gap(value)) continue;
    low = min(low, value);
    high = max(high, value);
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    const bool is_small = std::fabs(values[k]) < 100;
    if (!looks_like_a_gap(values[k]) || (is_small && (metres < 1 || low > high))) continue;
    const double reach = max(high - low, 20.0);
    if (values[k] < low - reach || values[k] > high + reach) return k;
  }
  return std::nullopt;
}

}  // namespace

void read_level_series(const std::string& path, shallow_water::Boundary& boundary) {
  const auto time = [](const io::CsvTable& table) { return table.find_any({"time_s", "time"}); };
  const auto level = [](const io::CsvTable& table) {
    return table.find_any({"eta_m", "level_m", "eta", "level"});
  };
  io::CsvTable table(
      path, [&](const io::CsvTable& t) { return time(t) && level(t); }, "time_s, eta_m");
  const double seconds = table.conversion_to("s", *time(table)).factor;
  const double metres = table.conversion_to("m", *level(table)).factor;
  std::vector<std::int64_t> lines;
  while (table.next_row()) {
    const double now = seconds * table.number(*time(table));
    SKERRY_REQUIRE(boundary.times.empty() || now > boundary.times.back(),
                   table.place() << ": the time " << now << " is not after that of the row before");
    boundary.times.push_back(now);
    boundary.levels.push_back(table.number(*level(table)));
    lines.push_back(table.line());
  }
  SKERRY_REQUIRE(boundary.times.size() > 1, table.place() << ": a series needs at least two rows");
  if (const auto gap = first_gap(boundary.levels, metres)) {
    throw InputError(fmt::format(
        "{}, line {}: {} marks a gap in the record, and is no level; fill that row or delete it",
        path, lines[*gap], boundary.levels[*gap]));
  }
  for (double& value : boundary.levels) value *= metres;
}

}  // namespace skerry::workflows
