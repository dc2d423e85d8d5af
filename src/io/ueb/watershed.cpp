#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/ueb/deck.hpp"

#include <skerry/core/machine.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace skerry::io::ueb {
namespace {

/// Without a fill value, a map marks what is outside by a customary number, or is a mask of 0
/// and 1.
void mark_outside(std::vector<double>& numbers) {
  const auto count = [&](double number) {
    return static_cast<std::size_t>(std::count(numbers.begin(), numbers.end(), number));
  };
  const std::size_t ones = count(1);
  const bool is_mask = ones > 0 && ones + count(0) == numbers.size();
  const auto is_outside = [&](double number) {
    return (is_mask && number == 0) || number == -999 || number == -9999 || number == -32768 ||
           number <= -2147483647;
  };
  std::replace_if(numbers.begin(), numbers.end(), is_outside, NAN);
}

}  // namespace

Watershed::Watershed(const WatershedFile& names)
    : Grid(std::make_shared<netcdf::Reader>(names.path), names.variable, names.y, names.x) {
  const netcdf::GridVariable map(file(), names.variable, *this);
  // Each cell's number twice, then its zone, and its index in two lists.
  const double bytes = 32 * static_cast<double>(rows() * columns());
  if (const auto free = static_cast<double>(free_host_bytes()); bytes > free) {
    throw Error(fmt::format("{}: its cells need {} of memory, but {} is free", names.path,
                            format_bytes(bytes), format_bytes(free)));
  }
  std::vector<double> numbers = map.read_all();
  if (names.may_be_mask) mark_outside(numbers);
  std::set<std::int32_t> distinct;
  for (std::int64_t cell = 0; cell < rows() * columns(); ++cell) {
    const double number = numbers[cell];
    if (std::isnan(number) || (cell > 0 && number == numbers[cell - 1])) continue;
    SKERRY_REQUIRE(number == std::floor(number) && std::fabs(number) < 0x1p31,
                   names.path << ", " << describe(cell) << ": the zone is " << number
                              << ", but must be a whole number of 32 bits");
    distinct.insert(static_cast<std::int32_t>(number));
  }
  SKERRY_REQUIRE(!distinct.empty(),
                 names.path << ": every cell of " << names.variable << " is a fill value");
  zone_numbers_.assign(distinct.begin(), distinct.end());
  zone_.assign(numbers.size(), -1);
  for_each_block(rows() * columns(), 1 << 14, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t cell = first; cell < last; ++cell) {
      if (std::isnan(numbers[cell])) continue;
      zone_[cell] = static_cast<std::int32_t>(
          std::lower_bound(zone_numbers_.begin(), zone_numbers_.end(), numbers[cell]) -
          zone_numbers_.begin());
    }
  });
}

Cells Watershed::cells_inside() const {
  Cells inside;
  inside.reserve(zone_.size());
  for (std::int64_t cell = 0; cell < rows() * columns(); ++cell) {
    if (zone(cell) >= 0) inside.push_back(cell);
  }
  return inside;
}

}  // namespace skerry::io::ueb
