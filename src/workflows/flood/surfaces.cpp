#include "workflows/flood/surfaces.hpp"

#include "core/host_threads.hpp"
#include "core/start_up.hpp"
#include "io/text_file.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using shallow_water::Box, shallow_water::Nodes, shallow_water::Surface;

const char* unit_of(Quantity quantity) {
  switch (quantity) {
    case Quantity::velocity: return "m/s";
    case Quantity::rate: return "mm/h";
    case Quantity::small_length: return "mm";
    case Quantity::roughness:
    case Quantity::plain: return "";
    default: return "m";
  }
}

/// Finds the marks of no data that a grid of heights does not declare. No ground stands at such a
/// height with nothing else near it.
class HeightCensus {
 public:
  static constexpr double below_marks = 8999;  ///< a height of this size is not even near one

  void add(const std::vector<double>& values) {
    for (const double value : values) {
      bool is_mark = false;
      for (std::size_t k = 0; k < marks.size() && std::fabs(value) > below_marks; ++k) {
        is_mark = is_mark || value == marks[k];
        is_found_[k] = is_found_[k] || value == marks[k];
        is_near_[k] = is_near_[k] || (value != marks[k] &&
                                      std::fabs(value - marks[k]) < 0.1 * std::fabs(marks[k]));
      }
      if (!is_mark) std::tie(lowest, highest) = std::pair(min(lowest, value), max(highest, value));
    }
  }

  /// A level below the bed is dry anyway.
  std::vector<double> undeclared_marks(bool is_level) const {
    std::vector<double> found;
    for (std::size_t k = 0; k < marks.size(); ++k) {
      if (is_found_[k] && !is_near_[k] && (marks[k] > 0 || !is_level)) found.push_back(marks[k]);
    }
    return found;
  }

  double lowest = HUGE_VAL, highest = -HUGE_VAL;

 private:
  static constexpr std::array<double, 7> marks = {9999,   99999,  32767, -9999,
                                                  -99999, -32767, -32768};

  std::array<bool, marks.size()> is_found_ = {}, is_near_ = {};
};

/// Calls visit(window) for bands of rows, which are whole pages high.
template <class Visit>
void for_each_window(const Nodes& nodes, const Visit& visit) {
  for (std::int64_t row = 0; row < nodes.rows; row += io::page_side)
    visit(io::RasterWindow{0, row, nodes.columns, min(io::page_side, nodes.rows - row)});
}

/// Keeps `count` nodes from `first` on, which may lie beyond its ends.
void keep_nodes(io::Raster::Axis& axis, std::int64_t first, std::int64_t count) {
  axis.low += static_cast<double>(first) * axis.step;
  axis.high += static_cast<double>(first + count - axis.count) * axis.step;
  axis.first += static_cast<double>(first) * axis.step;
  axis.count = count;
}

}  // namespace

// A rank among several needs only a part of the bed.
BedStorage::BedStorage() : nodes_left(launcher().has_several_ranks ? 0x1p22 : 0x1p28) {}

/// Takes a file's values to the surface's, and checks them.
struct SurfaceFile::Cleaner {
  void operator()(const io::RasterWindow& window, std::vector<double>& values) const {
    for_each_block(window.rows, ceil_div(1 << 16, window.columns), [&](auto first, auto end) {
      const io::Range usual{max(range.low, -HeightCensus::below_marks),
                            min(range.high, HeightCensus::below_marks)};
      const bool is_as_stored = file.scale_ == 1 && file.classes_.empty();
      const auto is_usual = [=](double value) { return value >= usual.low && value <= usual.high; };
      const std::int64_t stop = end * window.columns;
      std::int64_t k = first * window.columns;
      if (is_as_stored) k += first_not(&values[k], stop - k, is_usual);
      for (; k < stop; ++k) {
        const double given = values[k];
        if (is_as_stored && is_usual(given)) continue;
        const bool is_gap = std::isnan(given) || std::count(marks.begin(), marks.end(), given) != 0;
        double& value = values[k];
        value = is_gap ? file.fill_ : file.classes_.empty() ? file.scale_ * given : of_class(given);
        if ((value >= range.low && value <= range.high) ||
            (keeps_gaps && is_gap && std::isnan(value)))
          continue;
        check(window.column + k % window.columns, window.row + k / window.columns,
              is_gap ? NAN : given, value);
        value = keeps_gaps ? NAN : 0;
      }
    });
  }

  double of_class(double given) const {
    const auto found = file.classes_.find(given);
    return found != file.classes_.end() ? found->second : NAN;
  }

  /// Throws unless a bad value lies too far out to count.
  void check(std::int64_t column, std::int64_t row, double given, double value) const {
    SKERRY_REQUIRE(!file.path.empty(), file.place << " is " << value << ", but must be from "
                                                  << range.low << " to " << range.high);
    const Nodes nodes = file.nodes();
    const double x = nodes.x + static_cast<double>(column) * nodes.dx;
    const double y = nodes.y + static_cast<double>(row) * nodes.dy;
    const double reach = file.classes_.empty() ? 1 : 0.499999;
    const Box needed{domain.west - reach * nodes.dx, domain.east + reach * nodes.dx,
                     domain.south - reach * nodes.dy, domain.north + reach * nodes.dy};
    if (!needed.contains(x, y)) return;
    if (std::isnan(given) && std::isnan(value)) file.refuse_gap(x, y);
    SKERRY_REQUIRE(false, file.place
                              << ": " << file.path << ", x = " << x << ", y = " << y << ": "
                              << (std::isnan(value)
                                      ? fmt::format("the class {} is not among those listed", given)
                                      : fmt::format("{:g} is outside {:g} to {:g}", value,
                                                    range.low, range.high)));
  }

  SurfaceFile file;
  Box domain;
  io::Range range;
  bool keeps_gaps;
  std::vector<double> marks = {};
};

SurfaceFile::SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
                         const std::optional<io::Crs>& assumed, bool allows_times,
                         BedStorage* storage)
    : place(setting.place()), quantity_(quantity), storage_(storage) {
  if (!setting.is_text() && !setting.is_section()) {
    raster.read = [value = setting.number_or(otherwise)](const io::RasterWindow&) {
      return std::vector{value};
    };
    raster.has_unit = true;
    return;
  }
  const bool has_classes = quantity == Quantity::roughness && setting["classes"];
  path =
      setting.is_text()
          ? setting.path()
          : setting
                .with_keys({"file", "variable", has_classes ? "classes" : "scale", "fill"})["file"]
                .path();
  scale_ = setting["scale"].number_or(1);
  fill_ = setting["fill"].number_or(NAN);
  const io::Setting classes = setting["classes"];
  if (has_classes && classes.keys().empty()) classes.fail("must be such as {1 = 0.02, 2 = 0.1}");
  for (const std::string& key : classes.keys()) {
    const std::optional<double> number = io::parse_number(key);
    if (!number || !std::isfinite(*number))
      classes[key].fail("is no class: that is a number in the grid");
    if (!classes_.emplace(*number, classes[key].number({0, 10})).second)
      classes[key].fail("is listed twice");
  }
  const std::string variable = setting["variable"] ? setting["variable"].text() : "";
  raster = named_at(place, [&] {
    return io::open_raster(path, {variable, unit_of(quantity), assumed, true, allows_times,
                                  storage != nullptr ? storage->nodes_left : HUGE_VAL});
  });
  raster.read = [read = std::move(raster.read), own = place](const io::RasterWindow& window) {
    return named_at(own, [&] { return read(window); });
  };
  if (!is_height(quantity)) return;
  const std::optional<io::Crs>& crs = raster.crs ? raster.crs : assumed;
  const auto vertical = crs ? crs->metres_per_vertical_unit() : std::nullopt;
  if (vertical && !raster.has_unit && std::fabs(scale_) == 1 && !(setting["scale"] && scale_ == 1))
    scale_ *= *vertical;
  raster.has_unit = raster.has_unit || vertical || setting["scale"];
}

Nodes SurfaceFile::nodes() const {
  return {raster.x.count, raster.y.count, raster.x.first,
          raster.y.first, raster.x.step,  raster.y.step};
}

Box SurfaceFile::reach() const {
  const Nodes grid = nodes();
  return {grid.x - 0.51 * grid.dx, grid.x + (static_cast<double>(grid.columns) - 0.49) * grid.dx,
          grid.y - 0.51 * grid.dy, grid.y + (static_cast<double>(grid.rows) - 0.49) * grid.dy};
}

double SurfaceFile::relief() const {
  HeightCensus census;
  for_each_window(nodes(), [&](const io::RasterWindow& band) { census.add(raster.read(band)); });
  return std::fabs(scale_) * (census.highest - census.lowest);
}

void SurfaceFile::crop_to(const shallow_water::Case& setup) {
  if (path.empty()) return;
  const Box& domain = setup.extent;
  io::Raster::Axis& x = raster.x;
  const std::int64_t turn = std::llround(min(360 / x.step, 1e18));
  const bool is_global = setup.is_on_sphere && turn > 0 && x.count >= turn &&
                         std::fabs(360 / x.step - static_cast<double>(turn)) < 0.05;
  if (setup.is_on_sphere && !is_global) {
    const double shift = 360 * std::round((domain.x() - extent().x()) / 360);
    for (double* position : {&x.first, &x.low, &x.high}) *position += shift;
  }
  if (!is_global && reach().fraction_of(domain) == 0) return;
  const auto crop = [](io::Raster::Axis& axis, double from, double to, bool has_ends) {
    const auto node = [&](double position, double margin) {
      const double near = std::round((position - axis.first) / axis.step) + margin;
      return std::llround(has_ends ? clamp(near, 0.0, static_cast<double>(axis.count - 1)) : near);
    };
    const std::int64_t first = node(from, -3);
    keep_nodes(axis, first, node(to, 3) + 1 - first);
    return first;
  };
  const std::int64_t period = is_global ? turn : x.count;
  const std::int64_t column = crop(x, domain.west, domain.east, !is_global);
  const std::int64_t row = crop(raster.y, domain.south, domain.north, true);
  raster.read = [=, read = std::move(raster.read)](const io::RasterWindow& window) {
    std::vector<double> values;
    for (std::int64_t done = 0; done < window.columns;) {
      const std::int64_t first = ((column + window.column + done) % period + period) % period;
      const std::int64_t count = min(window.columns - done, period - first);
      std::vector<double> part = read({first, row + window.row, count, window.rows, window.frame});
      if (count == window.columns) return part;
      values.resize(window.columns * window.rows);
      for (std::int64_t j = 0; j < window.rows; ++j)
        std::copy_n(&part[j * count], count, &values[j * window.columns + done]);
      done += count;
    }
    return values;
  };
}

void SurfaceFile::require_cover(const Box& domain) const {
  SKERRY_REQUIRE(path.empty() || (reach().contains(domain.west, domain.south) &&
                                  reach().contains(domain.east, domain.north)),
                 place << ": " << path << " spans x from " << extent().west << " to "
                       << extent().east << " and y from " << extent().south << " to "
                       << extent().north << ", which does not cover the domain");
}

Surface SurfaceFile::over(const Box& domain, const io::Range& range, bool keeps_gaps,
                          std::int64_t frame) const {
  Surface surface({}, nodes());
  surface.is_stepwise = !classes_.empty();
  const Nodes& grid = surface.nodes;
  const bool has_marks = is_height(quantity_) && !path.empty();
  Cleaner clean{*this, domain, range, keeps_gaps};
  clean.file.raster.read = {};
  HeightCensus census;
  const auto count = static_cast<double>(grid.columns * grid.rows);
  if (storage_ == nullptr || count <= max(storage_->nodes_left, 1e4)) {
    if (storage_ != nullptr) storage_->nodes_left -= count;
    SKERRY_REQUIRE(count < 0x1p31, place << ": " << path << ": " << grid.rows << " x "
                                         << grid.columns << " cells pass the limit of 2^31");
    const io::RasterWindow all{0, 0, grid.columns, grid.rows, frame};
    surface.values = raster.read(all);
    if (has_marks) census.add(surface.values);
    clean.marks = census.undeclared_marks(quantity_ == Quantity::level);
    clean(all, surface.values);
    return surface;
  }
  const io::ReadWindow pages = storage_->pages.add(path, raster);
  for_each_window(grid, [&](const io::RasterWindow& band) { census.add(pages(band)); });
  clean.marks = census.undeclared_marks(false);
  surface.read = [=](const shallow_water::NodeWindow& wanted) {
    const io::RasterWindow window{wanted.column, wanted.row, wanted.columns, wanted.rows};
    std::vector<double> values = pages(window);
    clean(window, values);
    return values;
  };
  return surface;
}

void SurfaceFile::refuse_gap(double x, double y) const {
  throw InputError(fmt::format(
      "{}: {}, x = {:.10g}, y = {:.10g}: there is no value; give one with {{file = ..., fill = "
      "...}}{}",
      place, path, x, y, quantity_ == Quantity::bed ? ", or set domain.nodata = \"wall\"" : ""));
}

void fill_from_nearest(Surface& surface, const std::function<void(double, double)>& check) {
  const Nodes& nodes = surface.nodes;
  std::vector<double>& values = surface.values;
  const auto for_each_beside = [&](std::int64_t node, const auto& visit) {
    const std::int64_t i = node % nodes.columns;
    const std::int64_t j = node / nodes.columns;
    // Those across a side come first.
    for (const auto& [a, b] :
         {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}) {
      if (i + a >= 0 && i + a < nodes.columns && j + b >= 0 && j + b < nodes.rows)
        visit(node + b * nodes.columns + a);
    }
  };
  std::vector<std::pair<std::int64_t, double>> rim;
  for (std::int64_t node = 0; node < nodes.columns * nodes.rows; ++node) {
    if (!std::isnan(values[node])) continue;
    double nearest = NAN;
    for_each_beside(
        node, [&](std::int64_t other) { nearest = std::isnan(nearest) ? values[other] : nearest; });
    const std::int64_t row = node / nodes.columns;
    if (std::isnan(nearest)) {
      check(nodes.x + static_cast<double>(node % nodes.columns) * nodes.dx,
            nodes.y + static_cast<double>(row) * nodes.dy);
    } else {
      rim.emplace_back(node, nearest);
    }
  }
  for (const auto& [node, value] : rim) values[node] = value;
  for (std::size_t k = 0; k < rim.size(); ++k) {
    const double value = rim[k].second;
    for_each_beside(rim[k].first, [&](std::int64_t other) {
      if (std::isnan(values[other])) rim.emplace_back(other, values[other] = value);
    });
  }
  std::replace_if(
      values.begin(), values.end(), [](double value) { return std::isnan(value); }, 0);
}

void for_each_band(const Surface& surface,
                   const std::function<void(const std::vector<double>&)>& visit) {
  if (!surface.values.empty()) return visit(surface.values);
  for_each_window(surface.nodes, [&](const io::RasterWindow& band) {
    visit(surface.read({band.column, band.row, band.columns, band.rows}));
  });
}

}  // namespace skerry::workflows
