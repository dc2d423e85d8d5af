#include "io/ueb/watershed.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace skerry::io::ueb {
namespace {

netcdf::Variable coordinate(const netcdf::Reader& file, const std::string& name) {
  netcdf::Variable variable = file.require(name);
  SKERRY_REQUIRE(variable.dimensions.size() == 1 && variable.dimensions[0].length > 0,
                 file.path() << ": the coordinate " << name << " has the shape "
                             << shape_of(variable)
                             << ", but must have one dimension that is not empty");
  return variable;
}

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
    : file_(std::make_unique<netcdf::Reader>(names.path)),
      y_(coordinate(*file_, names.y)),
      x_(coordinate(*file_, names.x)),
      variable_(file_->require(names.variable)) {
  SKERRY_REQUIRE(y_.id != x_.id, names.path << ": y and x are both " << y_.name);
  const GridVariable variable(*file_, names.variable, *this);
  SKERRY_REQUIRE(
      static_cast<double>(rows()) * static_cast<double>(columns()) < 0x1p31,
      names.path << ": " << rows() << " x " << columns() << " cells pass the limit of 2^31");
  y_values_ = file_->read(y_);
  x_values_ = file_->read(x_);
  grid_mapping_ = file_->text(variable_, "grid_mapping");
  if (!file_->find(grid_mapping_)) grid_mapping_.clear();

  // Each cell's index, its offset in the file, and its number twice.
  const double bytes = 32 * static_cast<double>(rows() * columns());
  if (const auto free = static_cast<double>(free_host_bytes()); bytes > free) {
    throw Error(fmt::format("{}: its cells need {} of memory, but {} is free", names.path,
                            format_bytes(bytes), format_bytes(free)));
  }
  Cells all(rows() * columns());
  std::iota(all.begin(), all.end(), 0);
  std::vector<double> numbers(all.size());
  variable.read(all, 0, 1, numbers.data());
  if (names.may_be_mask) mark_outside(numbers);
  std::set<std::int32_t> distinct;
  for (const std::int64_t cell : all) {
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
  zone_.assign(all.size(), -1);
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

std::string Watershed::describe(std::int64_t cell) const {
  return fmt::format("row {}, column {}", cell / columns(), cell % columns());
}

}  // namespace skerry::io::ueb
