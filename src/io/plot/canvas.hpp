#pragma once

#include "io/output_file.hpp"

#include <cstdint>
#include <string>
#include <vector>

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

/// A white RGB picture. Whatever falls outside it is not drawn.
class Canvas {
 public:
  Canvas(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);

  /// Smoothed, with round ends. A line of no length is a dot.
  void line(Point from, Point to, Colour colour, double thickness = 1.2);

  /// `at` is at half the height of a capital. Characters outside ASCII are drawn as '?'.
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

  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace skerry::io::plot
