#pragma once

#include "io/output_file.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct _cairo;  // NOLINT(bugprone-reserved-identifier): cairo_t

namespace skerry::io::plot {

using Colour = std::uint32_t;  ///< 0xRRGGBB

inline constexpr Colour ink = 0x1e1e1e;

/// In pixels from the top left corner.
struct Point {
  double x, y;
};

enum class Align { left, centre, right };

/// A white RGB picture, drawn by Cairo. Whatever falls outside it is not drawn. A copy shares the
/// picture.
class Canvas {
 public:
  Canvas(int width, int height);

  /// Puts `colour_at(x, y)` into each pixel of a rectangle that lies within the picture.
  void paint(int left, int top, int width, int height,
             const std::function<Colour(int, int)>& colour_at);

  /// Fills a polygon.
  void fill(const std::vector<Point>& corners, Colour colour, double opacity = 1);

  /// Through the points, with round ends and a gap at one that is not finite. A lone one is a dot.
  void line(const std::vector<Point>& points, Colour colour, double thickness = 1.2);

  /// In UTF-8. `at` is at half the height of a capital.
  void text(Point at, const std::string& text, Align align, bool upward = false);
  static double text_width(const std::string& text);

  // This picture with another.
  Canvas beside(const Canvas& right) const { return joined(right, width_, 0); }
  Canvas above(const Canvas& lower) const { return joined(lower, 0, height_); }

  /// `note` goes into the PNG as its comment.
  void write_png(const OutputFile& file, const std::string& note) const;

 private:
  Canvas joined(const Canvas& other, int left, int top) const;

  int width_, height_;
  std::shared_ptr<_cairo> cairo_;
};

}  // namespace skerry::io::plot
