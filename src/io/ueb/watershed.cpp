#include "io/ueb/watershed.hpp"

#include "core/host_threads.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace skerry::io::ueb {
namespace {

std::string shape_of(const netcdf::Variable& variable) {
  std::string shape;
  for (const netcdf::Dimension& dimension : variable.dimensions) {
    shape += fmt::format("{}{} = {}", shape.empty() ? "" : ", ", dimension.name, dimension.length);
  }
  return "(" + shape + ")";
}

netcdf::Variable coordinate(const netcdf::Reader& file, const std::string& name) {
  netcdf::Variable variable = file.require(name);
  SKERRY_REQUIRE(variable.dimensions.size() == 1 && variable.dimensions[0].length > 0,
                 file.path() << ": the coordinate " << name << " has the shape "
                             << shape_of(variable)
                             << ", but must have one dimension that is not empty");
  return variable;
}

/// Whether a dimension has the name of a coordinate, or of the coordinate's own dimension.
bool is_along(const netcdf::Dimension& dimension, const netcdf::Variable& coordinate) {
  const std::string name = upper_case(dimension.name);
  return name == upper_case(coordinate.name) || name == upper_case(coordinate.dimensions[0].name);
}

/// Consecutive values of a box [record][cell].
struct Piece {
  std::int64_t first, count;
  const double* values;
};

/// Copies those of `cells` into `to`, as [record][place among `cells`]. A record of the box has
/// `plane` cells, from `origin` on.
void pick(const Cells& cells, std::int64_t origin, std::int64_t plane, Piece piece, double* to) {
  const auto size = static_cast<std::int64_t>(cells.size());
  for (std::int64_t record = piece.first / plane; record * plane < piece.first + piece.count;
       ++record) {
    const std::int64_t from = origin + piece.first - record * plane;  // the cell of values[0]
    std::int64_t k = std::lower_bound(cells.begin(), cells.end(), from) - cells.begin();
    for (; k < size && cells[k] < from + piece.count; ++k)
      to[record * size + k] = piece.values[cells[k] - from];
  }
}

}  // namespace

Watershed::Watershed(const WatershedFile& names)
    : file_(std::make_unique<netcdf::Reader>(names.path)),
      y_(coordinate(*file_, names.y)),
      x_(coordinate(*file_, names.x)) {
  SKERRY_REQUIRE(y_.id != x_.id, names.path << ": y and x are both " << y_.name);
  const GridVariable variable(*file_, names.variable, *this);
  SKERRY_REQUIRE(
      static_cast<double>(rows()) * static_cast<double>(columns()) < 0x1p31,
      names.path << ": " << rows() << " x " << columns() << " cells pass the limit of 2^31");
  y_values_ = file_->read(y_);
  x_values_ = file_->read(x_);
  grid_mapping_ = file_->text(file_->require(names.variable), "grid_mapping");
  if (!file_->find(grid_mapping_)) grid_mapping_.clear();

  Cells all(rows() * columns());
  std::iota(all.begin(), all.end(), 0);
  std::vector<double> numbers(all.size());
  variable.read(all, 0, 1, numbers.data());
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

std::string Watershed::describe(std::int64_t cell) const {
  return fmt::format("row {}, column {}", cell / columns(), cell % columns());
}

GridVariable::GridVariable(const netcdf::Reader& file, const std::string& name,
                           const Watershed& watershed, const std::string& time)
    : file_(file), watershed_(watershed), variable_(file.require(name)) {
  const auto& dimensions = variable_.dimensions;
  const std::string start = file.path() + ": " + name + " has the shape " + shape_of(variable_);
  std::vector<int> others;
  for (int d = 0; d < static_cast<int>(dimensions.size()); ++d) {
    if (time_ < 0 && upper_case(dimensions[d].name) == upper_case(time)) {
      time_ = d;
    } else {
      others.push_back(d);
    }
  }
  SKERRY_REQUIRE(time.empty() || time_ >= 0, start << ", with no dimension " << excerpt(time));
  SKERRY_REQUIRE(others.size() == 2,
                 start << ", but needs " << (time.empty() ? 2 : 3) << " dimensions");
  const auto suit = [&](int y, int x) {
    return is_along(dimensions[y], watershed.y()) || is_along(dimensions[x], watershed.x());
  };
  y_ = others[0];
  x_ = others[1];
  if (!suit(y_, x_) && suit(x_, y_)) std::swap(y_, x_);
  SKERRY_REQUIRE(time.empty() || suit(y_, x_),
                 start << ", with no dimension named like the watershed's " << watershed.y().name);
  SKERRY_REQUIRE(
      dimensions[y_].length == watershed.rows() && dimensions[x_].length == watershed.columns(),
      start << ", but the watershed has " << watershed.y().name << " = " << watershed.rows()
            << " and " << watershed.x().name << " = " << watershed.columns());
}

std::optional<std::string> GridVariable::misplacement() const {
  for (const auto& [axis, wanted] :
       {std::pair{y_, &watershed_.y_values()}, std::pair{x_, &watershed_.x_values()}}) {
    const auto own = file_.find(variable_.dimensions[axis].name);
    if (!own || own->dimensions.size() != 1 || wanted->size() < 2) continue;
    const std::vector<double> values = file_.read(*own);
    if ((values.back() - values.front()) * (wanted->back() - wanted->front()) < 0) {
      return fmt::format(
          "{}: {} runs the other way than in the watershed, but cells count by position",
          file_.path(), own->name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> GridVariable::convert_to(const std::string& unit) {
  if (unit.empty()) return std::nullopt;
  if (const auto doubt = variable_.convert_to(unit)) return file_.path() + ": " + *doubt;
  if (!variable_.conversion.changes_values()) return std::nullopt;
  return fmt::format("{}: {} is converted from {} to {}", file_.path(), variable_.name,
                     excerpt(variable_.units), unit);
}

void GridVariable::read(const Cells& cells, std::int64_t first, std::int64_t count,
                        double* to) const {
  if (cells.empty()) return;
  const std::int64_t columns = watershed_.columns();
  const std::int64_t top = cells.front() / columns;
  std::vector<std::size_t> start(variable_.dimensions.size());
  std::vector<std::size_t> lengths(start.size(), count);
  if (time_ >= 0) start[time_] = first;
  start[y_] = top;
  lengths[y_] = cells.back() / columns + 1 - top;
  lengths[x_] = columns;
  if (time_ <= 0 && y_ < x_) {  // the file has the cells' own order, so needs no copy in between
    const std::int64_t plane = static_cast<std::int64_t>(lengths[y_]) * columns;
    return file_.scan(variable_, {start, lengths},
                      [&](std::int64_t at, std::int64_t length, const double* piece) {
                        pick(cells, top * columns, plane, {at, length, piece}, to);
                      });
  }
  const std::vector<double> box = file_.read(variable_, start, lengths);
  const auto stride = [&](int axis) {
    std::int64_t product = 1;
    for (std::size_t d = axis + 1; d < lengths.size(); ++d)
      product *= static_cast<std::int64_t>(lengths[d]);
    return product;
  };
  const std::int64_t y_stride = stride(y_);
  const std::int64_t x_stride = stride(x_);
  const std::int64_t time_stride = stride(time_);
  const auto size = static_cast<std::int64_t>(cells.size());
  constexpr std::int64_t block = 512;
  for_each_block(size, block, [&](std::int64_t from, std::int64_t until) {
    std::array<std::int64_t, block> offset{};
    for (std::int64_t k = from; k < until; ++k) {
      offset[k - from] = (cells[k] / columns - top) * y_stride + cells[k] % columns * x_stride;
    }
    for (std::int64_t record = 0; record < count; ++record) {
      for (std::int64_t k = from; k < until; ++k) {
        to[record * size + k] = box[record * time_stride + offset[k - from]];
      }
    }
  });
}

}  // namespace skerry::io::ueb
