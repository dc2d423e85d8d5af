#pragma once

#include "io/output_file.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct _cairo;  // NOLINT(bugprone-reserved-identifier): cairo_t

namespace skerry::io::plot {

struct Colour {
  std::uint8_t red, green, blue;
};

inline constexpr Colour ink{30, 30, 30};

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

  /// This picture with `right` beside it.
  Canvas beside(const Canvas& right) const;

  /// This picture with `lower` under it.
  Canvas above(const Canvas& lower) const;

  /// `note` goes into the PNG as its comment.
  void write_png(const OutputFile& file, const std::string& note) const;

 private:
  Canvas joined(const Canvas& other, int left, int top) const;

  int width_, height_;
  std::shared_ptr<_cairo> cairo_;
};

}  // namespace skerry::io::plot
