#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/ueb/watershed.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace skerry::io::ueb {
namespace {

/// Whether a dimension has the name of a coordinate, or of the coordinate's own dimension.
bool is_along(const netcdf::Dimension& dimension, const netcdf::Variable& coordinate) {
  const std::string name = upper_case(dimension.name);
  return name == upper_case(coordinate.name) || name == upper_case(coordinate.dimensions[0].name);
}

/// The dimension's own variable, or one along it that is named like `wanted`.
std::optional<netcdf::Coordinate> find_coordinate(const netcdf::Reader& file,
                                                  const netcdf::Dimension& dimension,
                                                  const netcdf::Variable& wanted) {
  for (const std::string& name : {wanted.name, dimension.name}) {
    const auto found = file.find(name);
    if (found && found->dimensions.size() == 1 && found->dimensions[0].name == dimension.name)
      return netcdf::Coordinate(file, *found);
  }
  return std::nullopt;
}

/// Consecutive values of a box [record][cell].
struct Piece {
  std::int64_t first, count;
  const double* values;
};

/// Copies the values at `offsets`, which never fall, into `to`, as [record][place among `offsets`].
/// A record of the box has `plane` values.
void pick(const std::vector<std::int64_t>& offsets, std::int64_t plane, Piece piece, double* to) {
  const auto size = static_cast<std::int64_t>(offsets.size());
  for (std::int64_t record = piece.first / plane; record * plane < piece.first + piece.count;
       ++record) {
    const std::int64_t from = piece.first - record * plane;  // the offset of values[0]
    std::int64_t k = std::lower_bound(offsets.begin(), offsets.end(), from) - offsets.begin();
    for (; k < size && offsets[k] < from + piece.count; ++k)
      to[record * size + k] = piece.values[offsets[k] - from];
  }
}

/// Calls visit(index, length) for the file's cells that make up one of the watershed's on an axis.
template <class Visit>
void for_each_part(const netcdf::AxisMatch& axis, std::int64_t place, const Visit& visit) {
  if (axis.overlaps.empty()) return visit(axis.indices[place], 1.0);
  for (const auto& [index, length] : axis.overlaps[place]) visit(index, length);
}

/// By area, of the values that are not NaN, as those beyond a coast or a basin's edge may be.
double mean_of(const double* values, const double* areas, std::int64_t count) {
  double sum = 0;
  double area = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    if (std::isnan(values[k])) continue;
    sum += areas[k] * values[k];
    area += areas[k];
  }
  return area > 0 ? sum / area : NAN;
}

}  // namespace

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
  const auto named_alike = [&](int y, int x) {
    return is_along(dimensions[y], watershed.y()) || is_along(dimensions[x], watershed.x());
  };
  const auto suit = [&](int y, int x) {
    return named_alike(y, x) ||
           (!named_alike(x, y) && (netcdf::runs_north(file, dimensions[y].name) ||
                                   netcdf::runs_east(file, dimensions[x].name)));
  };
  y_ = others[0];
  x_ = others[1];
  if (!suit(y_, x_) && suit(x_, y_)) std::swap(y_, x_);
  SKERRY_REQUIRE(time.empty() || suit(y_, x_),
                 start << ", with no dimension named like the watershed's " << watershed.y().name);
  netcdf::require_same_mapping(file, variable_, watershed.file(), watershed.variable());

  const auto y = find_coordinate(file, dimensions[y_], watershed.y());
  const auto x = find_coordinate(file, dimensions[x_], watershed.x());
  SKERRY_REQUIRE((y || dimensions[y_].length == watershed.rows()) &&
                     (x || dimensions[x_].length == watershed.columns()),
                 start << " and no coordinates, but the watershed has " << watershed.y().name
                       << " = " << watershed.rows() << " and " << watershed.x().name << " = "
                       << watershed.columns());
  const netcdf::Coordinate wanted_y(watershed.file(), watershed.y());
  const netcdf::Coordinate wanted_x(watershed.file(), watershed.x());
  const double spacing = std::max(wanted_y.spacing(), wanted_x.spacing());
  rows_ = y ? match_axis(*y, wanted_y, spacing) : netcdf::by_position(watershed.rows());
  columns_ = x ? match_axis(*x, wanted_x, spacing) : netcdf::by_position(watershed.columns());
  if (time.empty()) rows_.overlaps = columns_.overlaps = {};
  if (y) extents_[0] = y->describe() + ", and the watershed's " + wanted_y.describe();
  if (x) extents_[1] = x->describe() + ", and the watershed's " + wanted_x.describe();
}

std::optional<std::string> GridVariable::misplacement() const {
  if (rows_.is_same_grid && columns_.is_same_grid) return std::nullopt;
  return fmt::format("{}: the cells of {} are not the watershed's: its {}", file_.path(),
                     variable_.name, extents_[rows_.is_same_grid ? 1 : 0]);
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

GridVariable::Selection GridVariable::select(const Cells& cells) const {
  Selection selection{{std::vector<std::size_t>(variable_.dimensions.size()),
                       std::vector<std::size_t>(variable_.dimensions.size(), 1)},
                      {},
                      {},
                      {}};
  if (cells.empty()) return selection;
  const std::int64_t width = watershed_.columns();
  std::int64_t top = std::numeric_limits<std::int64_t>::max();
  std::int64_t left = top;
  std::int64_t bottom = 0;
  std::int64_t right = 0;
  for (const std::int64_t cell : cells) {
    const std::int64_t row = rows_.indices[cell / width];
    const std::int64_t column = columns_.indices[cell % width];
    SKERRY_REQUIRE(row >= 0 && column >= 0, file_.path() << ": " << variable_.name
                                                         << " does not cover the watershed's "
                                                         << watershed_.describe(cell) << ": its "
                                                         << extents_[row < 0 ? 0 : 1]);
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

void GridVariable::read_offsets(const Selection& selection, std::int64_t first, std::int64_t count,
                                double* to) const {
  const std::vector<std::int64_t>& offsets = selection.offsets;
  if (offsets.empty()) return;
  const std::int64_t plane = selection.box.size();
  netcdf::Box box = selection.box;
  if (time_ >= 0) {
    box.start[time_] = first;
    box.count[time_] = count;
  }
  if (time_ <= 0 && std::is_sorted(offsets.begin(), offsets.end())) {  // needs no copy in between
    return file_.scan(variable_, box,
                      [&](std::int64_t at, std::int64_t length, const double* piece) {
                        pick(offsets, plane, {at, length, piece}, to);
                      });
  }
  const std::vector<double> values = file_.read(variable_, box.start, box.count);
  std::int64_t time_stride = 1;
  for (std::size_t d = time_ + 1; d < box.count.size(); ++d)
    time_stride *= static_cast<std::int64_t>(box.count[d]);
  const auto size = static_cast<std::int64_t>(offsets.size());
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

}  // namespace skerry::io::ueb
