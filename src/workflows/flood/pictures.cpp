#include "workflows/flood/pictures.hpp"

#include "workflows/neighbours/report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace plot = io::plot;

/// Of the values above `least`, judged from some thousands of them. NaN if there is none.
double rough_quantile(const std::vector<double>& values, double least, double share) {
  std::vector<double> some;
  for (const double value : values) {
    if (value > least) some.push_back(value);
  }
  if (some.empty()) return NAN;
  const std::size_t stride = some.size() / 10007 + 1;
  for (std::size_t k = 0; k * stride < some.size(); ++k) some[k] = some[k * stride];
  some.resize((some.size() - 1) / stride + 1);
  const auto nth = some.begin() + std::lround(share * static_cast<double>(some.size() - 1));
  std::nth_element(some.begin(), nth, some.end());
  return *nth;
}

/// Rain wets everything, so a film that is thin beside the flood's `deepest` water is not drawn.
double least_drawn_depth(double deepest, double dry_depth) {
  return std::fmax(dry_depth, std::fmin(0.02 * deepest, 0.02));
}

bool is_mostly_sea(const shallow_water::Case& setup, const std::vector<double>& bed,
                   double volume) {
  if (setup.is_on_sphere) return volume > 0;
  const double level = rough_quantile(bed, -HUGE_VAL, 1.0 / 3);
  double depths = 0;
  for (const double height : bed) depths += height < level ? level - height : 0;
  const shallow_water::Nodes pixels = setup.pixels();
  return volume >
         depths * pixels.dx * setup.metres_per_unit[0] * pixels.dy * setup.metres_per_unit[1];
}

/// The ground on a picture's pixels, lit from the north-west. Its slopes are scaled to show,
/// however flat it is. Where there is no ground it is white.
std::vector<plot::Colour> shade(const std::vector<double>& bed, const shallow_water::Nodes& nodes,
                                double aspect) {
  const auto [width, height] = plot::raster_pixels(aspect);
  const std::int64_t columns = std::min<std::int64_t>(nodes.columns, width);
  const std::int64_t rows = std::min<std::int64_t>(nodes.rows, height);
  const auto at = [&](std::int64_t i, std::int64_t j) {
    return bed[(2 * clamp<std::int64_t>(j, 0, rows - 1) + 1) * nodes.rows / (2 * rows) *
                   nodes.columns +
               (2 * clamp<std::int64_t>(i, 0, columns - 1) + 1) * nodes.columns / (2 * columns)];
  };
  std::vector<double> light(rows * columns);
  std::vector<double> sizes(light.size());
  for (std::int64_t k = 0; k < rows * columns; ++k) {
    const std::int64_t i = k % columns;
    const std::int64_t j = k / columns;
    const auto slope = [](double rise, std::int64_t node, std::int64_t count) {
      return rise * static_cast<double>(count) / (node == 0 || node == count - 1 ? 1 : 2);
    };
    const double facing = slope(at(i + 1, j) - at(i - 1, j), i, columns) / aspect -
                          slope(at(i, j + 1) - at(i, j - 1), j, rows);
    sizes[k] = std::fabs(light[k] = std::isnan(facing) ? 0 : facing);
  }
  const double typical = std::fmax(rough_quantile(sizes, 0, 0.5), 1e-6);
  for (double& value : light) {  // so that a plain's relief shows beside that of hills
    const double felt = std::tanh(std::asinh(value / typical) / 2.5);
    value = 0.82 + (felt > 0 ? 0.18 : 0.36) * felt;
  }

  std::vector<plot::Colour> colours(std::size_t{1} * width * height, 0xffffff);
  const auto node = [](int pixel, int pixels, std::int64_t count) {  // and the share of the next
    const double place = clamp((pixel + 0.5) * static_cast<double>(count) / pixels - 0.5, 0.0,
                               static_cast<double>(count - 1));
    return std::pair(static_cast<std::int64_t>(place), place - std::floor(place));
  };
  for (int y = 0; y < height; ++y) {
    const auto [j, north] = node(y, height, rows);
    for (int x = 0; x < width; ++x) {
      const auto [i, east] = node(x, width, columns);
      if (std::isnan(at(i + (east > 0.5 ? 1 : 0), j + (north > 0.5 ? 1 : 0)))) continue;
      const auto along = [&, i = i, east = east](std::int64_t row) {
        return (1 - east) * light[row * columns + i] +
               east * light[row * columns + min(i + 1, columns - 1)];
      };
      const double value = (1 - north) * along(j) + north * along(min(j + 1, rows - 1));
      const auto channel = [&](double full) { return static_cast<plot::Colour>(full * value); };
      colours[y * width + x] = channel(255) << 16 | channel(249) << 8 | channel(236);
    }
  }
  return colours;
}

}  // namespace

std::string picture_note(const Session& session, const FloodConfig& config) {
  return session.origin() + ": skerry mesh run " + config.inputs[0];
}

void write_picture(const std::string& path, const plot::Canvas& canvas, const std::string& note) {
  io::OutputFile file(path);
  canvas.write_png(file, note);
  file.commit();
}

FloodPictures::FloodPictures(const Session& session, const FloodConfig& config,
                             const shallow_water::Model& model)
    : ranks_(session.ranks()),
      config_(config),
      setup_(model.setup()),
      note_(picture_note(session, config)),
      unit_(setup_.is_on_sphere ? "" : config.coordinates.unit()) {
  const shallow_water::Box& box = setup_.extent;
  aspect_ = (box.east - box.west) / (box.north - box.south) *
            (setup_.is_on_sphere ? std::cos(box.y() * M_PI / 180) : 1);
  bool is_sea = false;
  session.on_root([&] {
    std::vector<double> bed = model.raster_bed();
    is_sea = !config.picture && is_mostly_sea(setup_, bed, model.totals().first_volume);
    ground_ = std::async(std::launch::async | std::launch::deferred, shade, std::move(bed),
                         setup_.pixels(), aspect_);
  });
  picture_ =
      config.picture.value_or(ranks_.max(is_sea ? 1 : 0) != 0 ? Picture::surface : Picture::depth);
}

plot::Canvas FloodPictures::draw(plot::Raster& raster) const {
  const shallow_water::Box& box = setup_.extent;
  const bool is_angle = setup_.is_on_sphere;
  raster.x = plot::spaced_axis(is_angle ? "longitude [°E]" : "x [" + unit_ + "]", box.west,
                               box.east, static_cast<int>(raster.width));
  raster.y =
      plot::linear_axis(is_angle ? "latitude [°N]" : "y [" + unit_ + "]", box.south, box.north);
  return plot::draw(raster);
}

plot::Canvas FloodPictures::draw_water(plot::Raster water, bool is_depth,
                                       const std::string& name) const {
  water.value_title = name + (is_depth ? "depth [m]" : "surface [m]");
  water.backdrop = &ground_.get();
  if (is_depth == (picture_ == Picture::depth)) water.span = config_.colours;
  water.palette = {0x14206e, 0x2461c4, 0x3fa9e0, 0xa6e3e9, 0xf7e35a, 0xf08a24, 0xb3151b};
  if (!is_depth) return draw(water);
  const double deepest = rough_quantile(water.values, setup_.dry_depth, 0.995);
  if (!water.span) water.span = {0, std::isnan(deepest) ? 1 : deepest};
  water.palette = {0xa8e0f5, 0x4fb0e8, 0x1f6fd0, 0x123a9c, 0x150a4e};
  const double least = least_drawn_depth(water.span->second, setup_.dry_depth);
  for (double& depth : water.values) depth = depth > least ? depth : NAN;
  return draw(water);
}

std::function<void()> FloodPictures::frame(const std::string& path, const Snapshot& water) const {
  using Panels = std::array<plot::Raster, 2>;
  const bool is_depth = picture_ == Picture::depth;
  const bool has_levels = setup_.domain.max_level > 0;
  const auto paint_panels = [=] {
    const shallow_water::State& state = *water.state;
    const HostCells cells{state.i, state.j, state.level};
    const auto painted = [&](const std::function<double(std::int64_t)>& value, bool outlines) {
      return ranks_.size() == 1 ? paint_alone(setup_.domain, aspect_, cells, value, outlines)
                                : paint(ranks_, setup_.domain, aspect_, cells, value, outlines);
    };
    const auto height = [&](std::int64_t k) {
      return state.h[k] > setup_.dry_depth ? state.h[k] + (is_depth ? 0 : state.bed[k]) : NAN;
    };
    const auto level = [&](std::int64_t k) { return state.level[k] + 1; };
    return Panels{painted(height, false), has_levels ? painted(level, true) : plot::Raster{}};
  };
  std::string title = fmt::format("t = {:.6g} s", water.totals.time);
  if (const auto& start = config_.start)
    title += ", " +
             io::format_time(time_at(start->time.day, start->time.hour + water.totals.time / 3600));

  // Several ranks must paint together, and so now.
  return [=, panels = ranks_.size() > 1 ? paint_panels() : Panels{}]() mutable {
    if (ranks_.size() == 1) panels = paint_panels();
    auto& [heights, levels] = panels;
    heights.title = title;
    const plot::Canvas first = draw_water(std::move(heights), is_depth, "");
    if (!has_levels) return write(path, first);
    levels.title = fmt::format("{} cells", water.total_cells);
    levels.value_title = "level";
    for (int level = 0; level <= setup_.domain.max_level; ++level)
      levels.classes.push_back(std::to_string(level));
    levels.palette = {0xeef0fa, 0x9a8fd0, 0x3b1a7a};
    write(path, aspect_ > 1.3 ? first.above(draw(levels)) : first.beside(draw(levels)));
  };
}

/// Where the map is finer than the picture, a pixel has the greatest of its values, so that a
/// narrow channel still shows.
plot::Raster FloodPictures::resampled(const Layer& layer) const {
  plot::Raster raster;
  std::tie(raster.width, raster.height) = plot::raster_pixels(aspect_);
  raster.values.assign(raster.width * raster.height, NAN);
  const shallow_water::Nodes nodes = setup_.pixels();
  const auto spans = [](std::int64_t pixels, std::int64_t count) {
    std::vector<std::pair<std::int64_t, std::int64_t>> all(pixels);
    for (std::int64_t k = 0; k < pixels; ++k) {
      const std::int64_t middle = (2 * k + 1) * count / (2 * pixels);
      all[k] = count <= pixels ? std::pair(middle, middle + 1)
                               : std::pair(k * count / pixels, (k + 1) * count / pixels);
    }
    return all;
  };
  const auto columns = spans(raster.width, nodes.columns);
  double* row = raster.values.data();
  for (const auto& [first, last] : spans(raster.height, nodes.rows)) {
    for (std::int64_t j = first; j < last; ++j) {
      for (std::int64_t x = 0; x < raster.width; ++x) {
        for (std::int64_t i = columns[x].first; i < columns[x].second; ++i) {
          const float value = layer.values[j * nodes.columns + i];
          if (value > row[x] || std::isnan(row[x])) row[x] = value;
        }
      }
    }
    row += raster.width;
  }
  return raster;
}

void FloodPictures::write_peaks(const std::string& path, const Layer& peaks) const {
  plot::Raster raster = resampled(peaks);
  const bool is_depth = peaks.name == std::string("max_depth");
  raster.title = is_depth ? "Greatest depth" : "Highest surface";
  write(path, draw_water(std::move(raster), is_depth, "greatest "));
}

void FloodPictures::write_hazard(const std::string& path, const Layer& hazard,
                                 const Layer& max_depth) const {
  plot::Raster raster = resampled(hazard);
  const std::vector<double> depths = resampled(max_depth).values;
  const double least =
      least_drawn_depth(rough_quantile(depths, setup_.dry_depth, 0.995), setup_.dry_depth);
  for (std::size_t k = 0; k < depths.size(); ++k) {
    if (raster.values[k] == 1 && depths[k] <= least) raster.values[k] = NAN;
  }
  raster.title = "Highest hazard";
  raster.palette = hazard_colours;
  raster.classes = {"H1 generally safe",     "H2 unsafe for small cars", "H3 and for children",
                    "H4 and for all people", "H5 buildings damaged",     "H6 buildings may fail"};
  raster.backdrop = &ground_.get();
  write(path, draw(raster));
}

}  // namespace skerry::workflows
