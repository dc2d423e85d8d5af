#pragma once

#include "io/plot/canvas.hpp"

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::plot {

struct Tick {
  double at;  ///< from 0 at the start of the axis to 1 at its end
  std::string label;
};

struct Axis {
  std::string title;
  std::vector<Tick> ticks;
};

/// 1, 2 or 5 times a power of ten, such that about `count` steps cover `length`.
double round_step(double length, double count);

/// With as many decimals as `step` needs.
std::string tick_label(double value, double step);

/// Round ticks for values that run evenly from `start` to `end`.
Axis linear_axis(std::string title, double start, double end, double count = 5);

/// A field of values with a colour bar.
struct Raster {
  std::string title;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::vector<double> values;  ///< row by row from the bottom; NaN is drawn grey
  std::string value_title;
  Axis x, y;
  std::optional<std::pair<double, double>> span = {};  ///< of the colours

  /// Evenly spaced over the span, in place of the cubehelix.
  std::vector<Colour> palette = {};

  /// If there are any, the values 1, 2, ... have these names, and divide the palette evenly.
  std::vector<std::string> classes = {};

  /// What shows where a value is NaN, in the same order; by default grey.
  const std::vector<Colour>* backdrop = nullptr;
};

/// The width and height at which a raster is drawn. A thin strip is stretched until it can be read.
std::pair<int, int> raster_pixels(double aspect);

/// Ticks for a raster's x, as many as have room for their labels.
Axis spaced_axis(std::string title, double start, double end, int pixels);

/// Unless told, the colours span all but the lowest 0.5% and the highest 0.1% of the values.
Canvas draw(const Raster& raster);

struct Series {
  std::string name;
  std::vector<Point> points;                         ///< in the data's units; a NaN breaks the line
  bool is_dotted = false;                            ///< the points alone, in black
  std::vector<std::pair<double, double>> band = {};  ///< a low and a high y by point, or none
};

struct Chart {
  std::string title;
  std::string x_title;
  std::string y_title;
  std::vector<Series> series;
  int height = 460;
  bool is_dated = false;  ///< x counts days from 1970
  bool log_x = false;
  double shaded_below_x = -HUGE_VAL;  ///< the part of the chart left of this is shaded
  std::string shade_title = {};
};

Canvas draw(const Chart& chart);

}  // namespace skerry::io::plot
