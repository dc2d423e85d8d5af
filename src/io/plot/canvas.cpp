#include "io/plot/canvas.hpp"

#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <cairo.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace skerry::io::plot {
namespace {

constexpr double font_size = 15;  // pixels

void set_colour(cairo_t* cairo, Colour colour, double opacity = 1) {
  const auto channel = [&](int shift) { return (colour >> shift & 255) / 255.0; };
  cairo_set_source_rgba(cairo, channel(16), channel(8), channel(0), opacity);
}

/// Rows need no padding.
Colour* pixels_of(cairo_t* cairo) {
  cairo_surface_flush(cairo_get_target(cairo));
  return reinterpret_cast<Colour*>(cairo_image_surface_get_data(cairo_get_target(cairo)));
}

void check(cairo_t* cairo) {
  if (const cairo_status_t status = cairo_status(cairo); status != CAIRO_STATUS_SUCCESS)
    throw Error(std::string("cannot draw the plot: ") + cairo_status_to_string(status));
}

std::string big_endian(std::uint64_t word) {
  return {static_cast<char>(word >> 24), static_cast<char>(word >> 16),
          static_cast<char>(word >> 8), static_cast<char>(word)};
}

/// libpng's simple interface, which needs no longjmp, cannot add text.
std::string comment_chunk(const std::string& note) {
  const std::string body = "iTXtComment" + std::string(5, '\0') + printable(note);  // in UTF-8
  return big_endian(body.size() - 4) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

Canvas::Canvas(int width, int height) : width_(width), height_(height) {
  cairo_surface_t* surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
  cairo_t* cairo = cairo_create(surface);
  cairo_.reset(cairo, cairo_destroy);
  cairo_surface_destroy(surface);  // the context holds it
  set_colour(cairo, 0xffffff);
  cairo_paint(cairo);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
  cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo, font_size);
  cairo_set_antialias(cairo, CAIRO_ANTIALIAS_GRAY);
  check(cairo);
}

void Canvas::paint(int left, int top, int width, int height,
                   const std::function<Colour(int, int)>& colour_at) {
  Colour* pixels = pixels_of(cairo_.get());
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels[(top + y) * width_ + left + x] = colour_at(x, y);
  }
  cairo_surface_mark_dirty(cairo_get_target(cairo_.get()));
}

void Canvas::fill(const std::vector<Point>& corners, Colour colour, double opacity) {
  for (const Point& corner : corners) cairo_line_to(cairo_.get(), corner.x, corner.y);
  set_colour(cairo_.get(), colour, opacity);
  cairo_fill(cairo_.get());
}

void Canvas::line(const std::vector<Point>& points, Colour colour, double thickness) {
  set_colour(cairo_.get(), colour);
  cairo_set_line_width(cairo_.get(), thickness);
  Point last{NAN, NAN};
  // One piece at a time: the time for a whole path grows with the square of its crossings.
  for (const Point& point : points) {
    const Point from = std::isfinite(last.x + last.y) ? last : point;
    last = point;
    if (!std::isfinite(point.x + point.y)) continue;
    cairo_move_to(cairo_.get(), from.x, from.y);
    cairo_line_to(cairo_.get(), point.x, point.y);
    cairo_stroke(cairo_.get());
  }
}

double Canvas::text_width(const std::string& text) {
  cairo_text_extents_t extents{};
  cairo_text_extents(Canvas(1, 1).cairo_.get(), printable(text).c_str(), &extents);
  return extents.x_advance;
}

void Canvas::text(Point at, const std::string& text, Align align, bool upward) {
  cairo_t* cairo = cairo_.get();
  cairo_translate(cairo, at.x, at.y);
  if (upward) cairo_rotate(cairo, -M_PI / 2);
  cairo_move_to(cairo, -text_width(text) * static_cast<int>(align) / 2, 0.37 * font_size);
  set_colour(cairo, ink);
  cairo_show_text(cairo, printable(text).c_str());
  cairo_new_path(cairo);
  cairo_identity_matrix(cairo);
}

Canvas Canvas::joined(const Canvas& other, int left, int top) const {
  Canvas both(std::max(width_, left + other.width_), std::max(height_, top + other.height_));
  for (const auto& [part, x, y] : {std::tuple{this, 0, 0}, std::tuple{&other, left, top}}) {
    check(part->cairo_.get());
    cairo_set_source_surface(both.cairo_.get(), cairo_get_target(part->cairo_.get()), x, y);
    cairo_paint(both.cairo_.get());
  }
  return both;
}

void Canvas::write_png(const OutputFile& file, const std::string& note) const {
  check(cairo_.get());
  const Colour* pixels = pixels_of(cairo_.get());
  std::vector<std::array<std::uint8_t, 3>> colours(std::size_t{1} * width_ * height_);
  for (std::size_t k = 0; k < colours.size(); ++k) {
    for (int channel = 0; channel < 3; ++channel)
      colours[k][channel] = pixels[k] >> (16 - 8 * channel);
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;  // a quarter of the time of Cairo's own encoder
  png_alloc_size_t size = 4 * colours.size() + 4096;  // above what 3 bytes a pixel can grow to
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, colours.data(), 0, nullptr) == 0) {
    throw Error(std::string("cannot encode the plot: ") + image.message);
  }
  bytes.resize(size);
  constexpr std::size_t after_header = 33;  // the signature and IHDR
  bytes.insert(after_header, comment_chunk(note));
  file.write(0, bytes);
}

}  // namespace skerry::io::plot
