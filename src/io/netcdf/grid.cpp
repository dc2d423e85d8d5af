#include "io/netcdf/grid.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace skerry::io::netcdf {
namespace {

/// Whether a dimension has the name of a coordinate, or of the coordinate's own dimension.
bool is_along(const Dimension& dimension, const Variable& coordinate) {
  const std::string name = upper_case(dimension.name);
  return name == upper_case(coordinate.name) || name == upper_case(coordinate.dimensions[0].name);
}

/// The dimension's own variable, or one along it that is named like `wanted`.
std::optional<Coordinate> find_coordinate(const Reader& file, const Dimension& dimension,
                                          const Variable& wanted) {
  for (const std::string& name : {wanted.name, dimension.name}) {
    const auto found = file.find(name);
    if (found && found->dimensions.size() == 1 && found->dimensions[0].name == dimension.name)
      return Coordinate(file, *found);
  }
  return std::nullopt;
}

/// Calls visit(index, length) for the file's cells that make up one of the grid's on an axis.
template <class Visit>
void for_each_part(const AxisMatch& axis, std::int64_t place, const Visit& visit) {
  if (axis.overlaps.empty()) return visit(axis.indices[place], 1.0);
  for (const auto& [index, length] : axis.overlaps[place]) visit(index, length);
}

/// By area, of the values that are not NaN, as those beyond a coast or a basin's edge may be.
/// They must have `least_share` of the area.
double mean_of(const double* values, const double* areas, std::int64_t count,
               double least_share = 0) {
  double sum = 0;
  double area = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    if (std::isnan(values[k])) continue;
    sum += areas[k] * values[k];
    area += areas[k];
  }
  return area > 0 && area >= least_share * std::accumulate(areas, areas + count, 0.0) ? sum / area
                                                                                      : NAN;
}

}  // namespace

bool is_map(const Variable& variable) {
  const auto& all = variable.dimensions;
  return all.size() >= 2 &&
         std::all_of(all.begin(), all.end() - 2, [](const Dimension& d) { return d.length == 1; });
}

std::pair<std::string, std::string> axes_of(const Reader& file, const Variable& map) {
  SKERRY_REQUIRE(is_map(map), file.path() << ": " << map.name << " has " << map.dimensions.size()
                                          << " dimensions, but needs y and x");
  const auto last_two = map.dimensions.end() - 2;
  const int y = runs_east(file, last_two[0].name) ? 1 : 0;
  return {last_two[y].name, last_two[1 - y].name};
}

Grid::Grid(std::shared_ptr<const Reader> file, const std::string& map, const std::string& y,
           const std::string& x)
    : file_(std::move(file)),
      variable_(file_->require(map)),
      y_(*file_, file_->require(y.empty() ? axes_of(*file_, variable_).first : y)),
      x_(*file_, file_->require(x.empty() ? axes_of(*file_, variable_).second : x)) {
  SKERRY_REQUIRE(y_.id != x_.id, file_->path() << ": y and x are both " << y_.name);
  SKERRY_REQUIRE(
      rows() * columns() < std::int64_t{1} << 31,
      file_->path() << ": " << rows() << " x " << columns() << " cells pass the limit of 2^31");
}

std::string Grid::grid_mapping() const {
  const std::string name = file_->text(variable_, "grid_mapping");
  return file_->find(name) ? name : "";
}

std::string Grid::describe(std::int64_t cell) const {
  return fmt::format("row {}, column {}", cell / columns(), cell % columns());
}

GridVariable::GridVariable(const Reader& file, const std::string& name, const Grid& grid,
                           const std::string& time)
    : file_(file), grid_(grid), variable_(file.require(name)) {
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
  SKERRY_REQUIRE(time.empty() ? is_map(variable_) : others.size() == 2,
                 start << ", but needs " << (time.empty() ? 2 : 3) << " dimensions");
  const auto named_alike = [&](int y, int x) {
    return is_along(dimensions[y], grid.y()) || is_along(dimensions[x], grid.x());
  };
  const auto suit = [&](int y, int x) {
    return named_alike(y, x) || (!named_alike(x, y) && (runs_north(file, dimensions[y].name) ||
                                                        runs_east(file, dimensions[x].name)));
  };
  y_ = others[others.size() - 2];
  x_ = others.back();
  if (!suit(y_, x_) && suit(x_, y_)) std::swap(y_, x_);
  SKERRY_REQUIRE(time.empty() || suit(y_, x_),
                 start << ", with no dimension named like the watershed's " << grid.y().name);
  require_same_mapping(file, variable_, grid.file(), grid.variable());

  const auto y = find_coordinate(file, dimensions[y_], grid.y());
  const auto x = find_coordinate(file, dimensions[x_], grid.x());
  SKERRY_REQUIRE(
      (y || dimensions[y_].length == grid.rows()) && (x || dimensions[x_].length == grid.columns()),
      start << " and no coordinates, but the watershed has " << grid.y().name << " = "
            << grid.rows() << " and " << grid.x().name << " = " << grid.columns());
  const double spacing = std::max(grid.y().spacing(), grid.x().spacing());
  rows_ = y ? match_axis(*y, grid.y(), spacing) : by_position(grid.rows());
  columns_ = x ? match_axis(*x, grid.x(), spacing) : by_position(grid.columns());
  if (time.empty()) rows_.overlaps = columns_.overlaps = {};
  if (y) extents_[0] = y->describe() + ", and the watershed's " + grid.y().describe();
  if (x) extents_[1] = x->describe() + ", and the watershed's " + grid.x().describe();
}

void GridVariable::require_same_cells() const {
  SKERRY_REQUIRE(rows_.is_same_grid && columns_.is_same_grid,
                 file_.path() << ": the cells of " << variable_.name
                              << " are not the watershed's: its "
                              << extents_[rows_.is_same_grid ? 1 : 0]);
}

std::string GridVariable::units() const {
  // ArcGIS gives every variable the unit of its coordinates.
  const bool is_of_coordinates =
      !file_.text(variable_, "esri_pe_string").empty() &&
      (upper_case(variable_.units) == "METER" || upper_case(variable_.units) == "DEGREE");
  return is_of_coordinates || names_no_unit(variable_.units) ? "" : variable_.units;
}

std::optional<std::string> GridVariable::convert_to(const std::string& unit) {
  if (unit.empty() || units().empty()) return std::nullopt;
  variable_.conversion = conversion(units(), unit, file_.path() + ": " + variable_.name);
  if (!variable_.conversion.changes_values()) return std::nullopt;
  return fmt::format("{}: {} is converted from {} to {}", file_.path(), variable_.name,
                     excerpt(variable_.units), unit);
}

void GridVariable::require_cover(std::int64_t row, std::int64_t column) const {
  SKERRY_REQUIRE(rows_.indices[row] >= 0 && columns_.indices[column] >= 0,
                 file_.path() << ": " << variable_.name << " does not cover the watershed's "
                              << grid_.describe(row * grid_.columns() + column) << ": its "
                              << extents_[rows_.indices[row] < 0 ? 0 : 1]);
}

GridVariable::Selection GridVariable::select(const Cells& cells) const {
  Selection selection;
  selection.box.start.resize(variable_.dimensions.size());
  selection.box.count.resize(variable_.dimensions.size(), 1);
  if (cells.empty()) return selection;
  const std::int64_t width = grid_.columns();
  std::int64_t top = std::numeric_limits<std::int64_t>::max();
  std::int64_t left = top;
  std::int64_t bottom = 0;
  std::int64_t right = 0;
  for (const std::int64_t cell : cells) {
    require_cover(cell / width, cell % width);
    for_each_part(rows_, cell / width, [&](std::int64_t part, double) {
      top = std::min(top, part);
      bottom = std::max(bottom, part);
    });
    for_each_part(columns_, cell % width, [&](std::int64_t part, double) {
      left = std::min(left, part);
      right = std::max(right, part);
    });
  }
  if (2 * (right - left) > variable_.dimensions[x_].length) {  // whole rows are read in one piece
    left = 0;
    right = variable_.dimensions[x_].length - 1;
  }
  selection.box.start[y_] = top;
  selection.box.start[x_] = left;
  const std::int64_t height = bottom + 1 - top;
  const std::int64_t length = right + 1 - left;
  selection.box.count[y_] = height;
  selection.box.count[x_] = length;
  const bool is_finer = !rows_.overlaps.empty() || !columns_.overlaps.empty();
  selection.offsets.reserve(cells.size());
  for (const std::int64_t cell : cells) {
    for_each_part(rows_, cell / width, [&](std::int64_t row, double tall) {
      for_each_part(columns_, cell % width, [&](std::int64_t column, double wide) {
        selection.offsets.push_back(y_ < x_ ? (row - top) * length + column - left
                                            : (column - left) * height + row - top);
        if (is_finer) selection.areas.push_back(tall * wide);
      });
    });
    if (is_finer) selection.ends.push_back(static_cast<std::int64_t>(selection.offsets.size()));
  }
  return selection;
}

void GridVariable::read(const Selection& selection, std::int64_t first, std::int64_t count,
                        double* to) const {
  if (selection.ends.empty()) return read_offsets(selection, first, count, to);
  const auto size = static_cast<std::int64_t>(selection.offsets.size());
  std::vector<double> parts(count * size);
  read_offsets(selection, first, count, parts.data());
  for (std::int64_t record = 0; record < count; ++record) {
    std::int64_t begin = 0;
    for (const std::int64_t end : selection.ends) {
      *to++ = mean_of(parts.data() + record * size + begin, selection.areas.data() + begin,
                      end - begin);
      begin = end;
    }
  }
}

std::vector<double> GridVariable::read_screened(const Selection& selection, std::int64_t record,
                                                const std::function<double(double)>& screen) const {
  std::vector<double> parts(selection.offsets.size());
  read_offsets(selection, record, 1, parts.data());
  std::transform(parts.begin(), parts.end(), parts.begin(), screen);
  if (selection.ends.empty()) return parts;
  std::vector<double> means;
  std::int64_t begin = 0;
  for (const std::int64_t end : selection.ends) {
    means.push_back(
        mean_of(parts.data() + begin, selection.areas.data() + begin, end - begin, 0.499));
    begin = end;
  }
  return means;
}

std::vector<double> GridVariable::read(const Cells& cells) const {
  std::vector<double> values(cells.size());
  read(select(cells), 0, 1, values.data());
  return values;
}

std::vector<double> GridVariable::read_all() const {
  const std::vector<double> stored = file_.read(variable_);
  const std::int64_t down = y_ < x_ ? variable_.dimensions[x_].length : 1;
  const std::int64_t across = y_ < x_ ? 1 : variable_.dimensions[y_].length;
  for (std::int64_t column = 0; column < grid_.columns(); ++column) require_cover(0, column);
  std::vector<double> values;
  values.reserve(grid_.rows() * grid_.columns());
  for (std::int64_t row = 0; row < grid_.rows(); ++row) {
    require_cover(row, 0);
    for (const std::int64_t column : columns_.indices)
      values.push_back(stored[rows_.indices[row] * down + column * across]);
  }
  return values;
}

void GridVariable::read_offsets(const Selection& selection, std::int64_t first, std::int64_t count,
                                double* to) const {
  const std::vector<std::int64_t>& offsets = selection.offsets;
  const auto size = static_cast<std::int64_t>(offsets.size());
  if (size == 0) return;
  Box box = selection.box;
  if (time_ >= 0) {
    box.start[time_] = first;
    box.count[time_] = count;
  }
  if (time_ <= 0 && std::is_sorted(offsets.begin(), offsets.end())) {  // needs no copy in between
    const std::int64_t plane = selection.box.size();
    return file_.scan(
        variable_, box, [&](std::int64_t at, std::int64_t length, const double* piece) {
          for (std::int64_t record = at / plane; record * plane < at + length; ++record) {
            const std::int64_t from = at - record * plane;  // the offset of piece[0]
            std::int64_t k =
                std::lower_bound(offsets.begin(), offsets.end(), from) - offsets.begin();
            for (; k < size && offsets[k] < from + length; ++k)
              to[record * size + k] = piece[offsets[k] - from];
          }
        });
  }
  const std::vector<double> values = file_.read(variable_, box.start, box.count);
  std::int64_t time_stride = 1;
  for (std::size_t d = time_ + 1; d < box.count.size(); ++d)
    time_stride *= static_cast<std::int64_t>(box.count[d]);
  constexpr std::int64_t block = 512;
  for_each_block(size, block, [&](std::int64_t from, std::int64_t until) {
    std::array<std::int64_t, block> starts{};
    for (std::int64_t k = from; k < until; ++k)
      starts[k - from] = offsets[k] / time_stride * time_stride * count + offsets[k] % time_stride;
    for (std::int64_t record = 0; record < count; ++record) {
      for (std::int64_t k = from; k < until; ++k)
        to[record * size + k] = values[record * time_stride + starts[k - from]];
    }
  });
}

}  // namespace skerry::io::netcdf
