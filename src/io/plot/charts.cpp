#include "io/plot/charts.hpp"

#include "io/time_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace skerry::io::plot {
namespace {

constexpr int left_margin = 125;
constexpr int top_margin = 44;
constexpr int bottom_margin = 64;

struct Box {
  int left, top, width, height;

  Point at(double x, double y) const { return {left + x * width, top + (1 - y) * height}; }
};

void outline(Canvas& canvas, const Box& box) {
  canvas.line({box.at(0, 0), box.at(1, 0), box.at(1, 1), box.at(0, 1), box.at(0, 0)}, ink);
}

/// `side` is -1 for the left of the box and 1 for the right.
void draw_vertical_axis(Canvas& canvas, const Box& box, const Axis& axis, int side) {
  const double edge = side < 0 ? 0 : 1;
  double widest = 0;
  for (const Tick& tick : axis.ticks) {
    const Point at = box.at(edge, tick.at);
    canvas.line({at, {at.x + 6 * side, at.y}}, ink);
    canvas.text({at.x + 9 * side, at.y}, tick.label, side < 0 ? Align::right : Align::left);
    widest = std::max(widest, Canvas::text_width(tick.label));
  }
  const Point middle = box.at(edge, 0.5);
  canvas.text({middle.x + side * (widest + 26), middle.y}, axis.title, Align::centre, true);
}

void draw_axes(Canvas& canvas, const Box& box, const std::string& title, const Axis& x,
               const Axis& y) {
  outline(canvas, box);
  for (const Tick& tick : x.ticks) {
    const Point at = box.at(tick.at, 0);
    canvas.line({at, {at.x, at.y + 6}}, ink);
    canvas.text({at.x, at.y + 19}, tick.label, Align::centre);
  }
  const Point middle = box.at(0.5, 0);
  canvas.text({middle.x, middle.y + 44}, x.title, Align::centre);
  canvas.text({middle.x, box.top - 22.0}, title, Align::centre);
  draw_vertical_axis(canvas, box, y, -1);
}

/// Green (2011): the brightness rises evenly with `level`, from 0 to 1.
Colour cubehelix(double level) {
  const double light = 0.04 + 0.94 * level;
  const double angle = 2 * M_PI * (0.5 / 3 + 1 - 1.5 * light);
  const double amplitude = 1.2 * light * (1 - light) / 2;
  const auto channel = [&](double with_cos, double with_sin) {
    const double value =
        light + amplitude * (with_cos * std::cos(angle) + with_sin * std::sin(angle));
    return static_cast<Colour>(std::lround(255 * std::clamp(value, 0.0, 1.0)));
  };
  return channel(-0.14861, 1.78277) << 16 | channel(-0.29227, -0.90649) << 8 | channel(1.97294, 0);
}

Colour blended(const std::vector<Colour>& palette, double level) {
  const double at = level * static_cast<double>(palette.size() - 1);
  const std::size_t low = std::min(static_cast<std::size_t>(at), palette.size() - 2);
  const double share = at - static_cast<double>(low);
  Colour colour = 0;
  for (const int shift : {16, 8, 0}) {
    colour |= std::lround((1 - share) * (palette[low] >> shift & 255) +
                          share * (palette[low + 1] >> shift & 255))
              << shift;
  }
  return colour;
}

/// A raster's colours from 0 to 1, in steps that are finer than a channel's.
class ColourScale {
 public:
  explicit ColourScale(const Raster& raster) {
    const auto classes = static_cast<double>(raster.classes.size());
    for (std::size_t k = 0; k < table_.size(); ++k) {
      double level = static_cast<double>(k) / last;
      if (classes > 1) level = std::min(std::floor(level * classes) / (classes - 1), 1.0);
      table_[k] = raster.palette.empty() ? cubehelix(level) : blended(raster.palette, level);
    }
  }

  Colour operator()(double level) const {
    return table_[level > 0 ? std::lround(std::min(level, 1.0) * last) : 0];
  }

 private:
  static constexpr std::size_t last = 1023;

  std::array<Colour, last + 1> table_ = {};
};

struct Span {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Never empty, and wider by `margin` of its length at each end.
  Span padded(double margin) const {
    if (low > high) return {0, 1};
    const double flat = low == 0 ? 1 : std::fabs(low) / 10;
    const double extra = high - low > 1e-9 * std::fabs(low) ? margin * (high - low) : flat;
    return {low - extra, high + extra};
  }

  double fraction(double value) const { return (value - low) / (high - low); }
};

Span colour_span(const Raster& raster) {
  if (!raster.classes.empty()) return {0.5, static_cast<double>(raster.classes.size()) + 0.5};
  if (raster.span) return Span{raster.span->first, raster.span->second}.padded(0);
  std::vector<double> values = raster.values;
  values.erase(
      std::remove_if(values.begin(), values.end(), [](double v) { return !std::isfinite(v); }),
      values.end());
  Span span;
  for (const double quantile : {0.005, 0.999}) {
    if (values.empty()) break;
    const auto nth =
        values.begin() + std::lround(quantile * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), nth, values.end());
    span.include(*nth);
  }
  return span.padded(0);
}

/// An axis whose span is in powers of ten.
Axis log_axis(const std::string& title, const Span& span) {
  Axis axis{title, {}};
  for (auto power = std::lround(std::ceil(span.low)); power <= std::lround(std::floor(span.high));
       ++power) {
    axis.ticks.push_back({span.fraction(static_cast<double>(power)), fmt::format("1e{}", power)});
  }
  return axis;
}

/// An axis whose span is in days since 1970.
Axis date_axis(const std::string& title, const Span& span) {
  const double length = span.high - span.low;
  const int days = static_cast<int>(std::ceil(length / 6));
  const int months = length > 1200  ? 12 * static_cast<int>(std::ceil(length / 365 / 10))
                     : length > 600 ? 6
                     : length > 400 ? 3
                     : length > 200 ? 2
                                    : 1;
  const int characters = length < 70 ? 10 : months < 12 ? 7 : 4;  // of 2010-04-01
  Axis axis{title, {}};
  for (auto day = static_cast<int>(std::ceil(span.low)); day <= span.high; ++day) {
    const Date date = date_of(day);
    if (length < 70 ? day % days != 0
                    : date.day != 1 || (12 * date.year + date.month - 1) % months != 0)
      continue;
    axis.ticks.push_back({span.fraction(day), format_time({day, 0}).substr(0, characters)});
  }
  return axis;
}

/// A polygon for each stretch of `series` that has a band.
template <class Place>
void draw_band(Canvas& canvas, const Series& series, Colour colour, const Place& place) {
  std::vector<Point> lower;
  std::vector<Point> upper;
  for (std::size_t k = 0; k <= series.band.size(); ++k) {
    if (k < series.band.size() && std::isfinite(series.band[k].first + series.band[k].second)) {
      lower.push_back(place({series.points[k].x, series.band[k].first}));
      upper.push_back(place({series.points[k].x, series.band[k].second}));
      continue;
    }
    lower.insert(lower.end(), upper.rbegin(), upper.rend());
    canvas.fill(lower, colour, 0.25);
    lower = upper = {};
  }
}

}  // namespace

double round_step(double length, double count) {
  const double rough = std::fabs(length) / count;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {1, 2, 5}) {
    if (rough <= 1.4 * factor * power) return factor * power;
  }
  return 10 * power;
}

std::string tick_label(double value, double step) {
  if (std::fabs(value) < step / 2) return "0";
  if ((std::fabs(value) >= 1e7 && step >= 1e6) || std::fabs(value) < 1e-4)
    return fmt::format("{:.4g}", value);
  return fmt::format("{:.{}f}", value,
                     std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9))));
}

Axis linear_axis(std::string title, double start, double end, double count) {
  Axis axis{std::move(title), {}};
  const double step = round_step(end - start, count);
  const double first = std::ceil(std::min(start, end) / step);
  for (int i = 0; i < 4 * count && (first + i) * step <= std::max(start, end); ++i) {
    const double value = (first + i) * step;
    axis.ticks.push_back({(value - start) / (end - start), tick_label(value, step)});
  }
  return axis;
}

Axis spaced_axis(std::string title, double start, double end, int pixels) {
  const double step = round_step(end - start, 5);
  const double label = std::max(Canvas::text_width(tick_label(start, step)),
                                Canvas::text_width(tick_label(end, step)));
  // round_step() gives up to 1.4 times the ticks that it is asked for.
  return linear_axis(std::move(title), start, end,
                     std::clamp(pixels / (1.4 * (label + 16)), 2.0, 5.0));
}

std::pair<int, int> raster_pixels(double aspect) {
  const double width = std::clamp(640 * aspect, 420.0, 1400.0);
  return {static_cast<int>(width), std::lround(std::clamp(width / aspect, 240.0, 1100.0))};
}

Canvas draw(const Raster& raster) {
  const auto [width, height] =
      raster_pixels(static_cast<double>(raster.width) / static_cast<double>(raster.height));
  const Box box{left_margin, top_margin, width, height};
  const Span span = colour_span(raster);
  Axis scale = linear_axis(raster.value_title, span.low, span.high);
  if (!raster.classes.empty()) scale.ticks.clear();
  double right_margin = 170;
  for (const std::string& name : raster.classes) {
    scale.ticks.push_back({span.fraction(static_cast<double>(scale.ticks.size() + 1)), name});
    right_margin = std::max(right_margin, Canvas::text_width(name) + 90);
  }
  Canvas canvas(box.left + box.width + static_cast<int>(right_margin),
                box.top + box.height + bottom_margin);
  const ColourScale colour_of(raster);
  std::vector<std::int64_t> columns(box.width);
  std::vector<std::int64_t> rows(box.height);
  for (int x = 0; x < box.width; ++x) columns[x] = x * raster.width / box.width;
  for (int y = 0; y < box.height; ++y) rows[y] = (box.height - 1 - y) * raster.height / box.height;
  canvas.paint(box.left, box.top, box.width, box.height, [&](int x, int y) {
    const std::int64_t at = rows[y] * raster.width + columns[x];
    if (!std::isnan(raster.values[at])) return colour_of(span.fraction(raster.values[at]));
    return raster.backdrop != nullptr ? (*raster.backdrop)[at] : Colour{0xc8c8c8};
  });
  draw_axes(canvas, box, raster.title, raster.x, raster.y);

  const Box bar{box.left + box.width + 20, box.top, 20, box.height};
  canvas.paint(bar.left, bar.top, bar.width, bar.height,
               [&](int /*x*/, int y) { return colour_of(1 - (y + 0.5) / bar.height); });
  outline(canvas, bar);
  draw_vertical_axis(canvas, bar, scale, 1);
  return canvas;
}

Canvas draw(const Chart& chart) {
  // Okabe & Ito's colours, which stay distinct for the colour-blind, and two more.
  constexpr std::array<Colour, 10> palette = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00,
                                              0x56b4e9, 0x000000, 0xbeb41e, 0x783ca0, 0x828282};
  const auto scaled = [&](double x) { return chart.log_x ? std::log10(x) : x; };
  Span x;
  Span y;
  double legend_width = 0;
  for (const Series& series : chart.series) {
    legend_width = std::max(legend_width, Canvas::text_width(series.name));
    for (const Point& point : series.points) {
      x.include(scaled(point.x));
      y.include(point.y);
    }
    for (const auto& [low, high] : series.band) {
      y.include(low);
      y.include(high);
    }
  }
  x = x.padded(0.02);
  y = y.padded(0.06);
  const Box box{left_margin, top_margin, 760, chart.height};
  Canvas canvas(box.left + box.width + static_cast<int>(std::min(legend_width, 2000.0)) + 70,
                box.top + box.height + bottom_margin);
  if (const double shade = std::min(x.fraction(scaled(chart.shaded_below_x)), 1.0); shade > 0) {
    canvas.fill({box.at(0, 0), box.at(shade, 0), box.at(shade, 1), box.at(0, 1)}, 0xececec);
    canvas.text(box.at(0.01, 0.97), chart.shade_title, Align::left);
  }
  const auto place = [&](Point point) {
    return box.at(x.fraction(scaled(point.x)), y.fraction(point.y));
  };
  for (std::size_t i = 0; i < chart.series.size(); ++i)
    draw_band(canvas, chart.series[i], palette[i % palette.size()], place);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    const Colour colour = series.is_dotted ? ink : palette[i % palette.size()];
    std::vector<Point> points(series.points.size());
    std::transform(series.points.begin(), series.points.end(), points.begin(), place);
    if (!series.is_dotted) canvas.line(points, colour, 1.5);
    if (series.is_dotted || points.size() < 100) {
      for (const Point& point : points) canvas.line({point}, colour, points.size() < 100 ? 5 : 2.5);
    }
    const Point key{box.left + box.width + 14.0, box.top + 10 + 22.0 * static_cast<double>(i)};
    if (!series.name.empty())
      canvas.line({key, {key.x + (series.is_dotted ? 0 : 24), key.y}}, colour,
                  series.is_dotted ? 5 : 3);
    canvas.text({key.x + 32, key.y}, series.name, Align::left);
  }
  draw_axes(canvas, box, chart.title,
            chart.log_x      ? log_axis(chart.x_title, x)
            : chart.is_dated ? date_axis(chart.x_title, x)
                             : linear_axis(chart.x_title, x.low, x.high),
            linear_axis(chart.y_title, y.low, y.high));
  return canvas;
}

}  // namespace skerry::io::plot
