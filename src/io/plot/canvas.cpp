#include "io/plot/canvas.hpp"

#include "io/plot/glyphs.hpp"
#include "io/text_file.hpp"

#include <skerry/core/error.hpp>

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

namespace skerry::io::plot {
namespace {

constexpr double glyph_unit = 1.7;  // pixels
constexpr double advance = 5.8 * glyph_unit;

std::string big_endian(std::uint64_t word) {
  return {static_cast<char>(word >> 24), static_cast<char>(word >> 16),
          static_cast<char>(word >> 8), static_cast<char>(word)};
}

/// libpng's simple interface, which needs no longjmp, cannot add text.
std::string comment_chunk(const std::string& note) {
  const std::string body = std::string("tEXtComment") + '\0' + note;
  return big_endian(body.size() - 4) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(std::size_t{1} * width * height, {255, 255, 255}) {}

void Canvas::fill(int left, int top, int width, int height, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) {
      pixels_[y * width_ + x] = colour;
    }
  }
}

void Canvas::line(Point from, Point to, Colour colour, double thickness) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  if (!std::isfinite(dx + dy)) return;
  const double reach = thickness / 2 + 0.5;
  const auto span = [&](double a, double b, int size) {
    const auto within = [&](double x) { return static_cast<int>(std::clamp(x, 0.0, 1.0 * size)); };
    return std::make_pair(within(std::min(a, b) - reach), within(std::max(a, b) + reach + 1));
  };
  const auto [left, right] = span(from.x, to.x, width_);
  const auto [top, bottom] = span(from.y, to.y, height_);
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const Point offset{x + 0.5 - from.x, y + 0.5 - from.y};
      const double along =
          std::clamp((offset.x * dx + offset.y * dy) / (dx * dx + dy * dy + 1e-12), 0.0, 1.0);
      const double cover =
          std::clamp(reach - std::hypot(offset.x - along * dx, offset.y - along * dy), 0.0, 1.0);
      const auto blend = [&](std::uint8_t old, std::uint8_t added) {
        return static_cast<std::uint8_t>(std::lround(old + (added - old) * cover));
      };
      Colour& pixel = pixels_[y * width_ + x];
      pixel = {blend(pixel.red, colour.red), blend(pixel.green, colour.green),
               blend(pixel.blue, colour.blue)};
    }
  }
}

double Canvas::text_width(const std::string& text) {
  return advance * static_cast<double>(text.size());
}

void Canvas::text(Point at, const std::string& text, Align align, bool upward) {
  double pen = -text_width(text) * static_cast<int>(align) / 2;
  for (const char c : text) {
    for (const std::string_view stroke : split(glyph(c), ' ')) {
      const auto corner = [&](std::size_t i) {
        const double along = pen + (stroke[i] - '0' + 0.9) * glyph_unit;
        const double up = (stroke[i + 1] - '0' - 5.5) * glyph_unit;
        return upward ? Point{at.x - up, at.y - along} : Point{at.x + along, at.y - up};
      };
      for (std::size_t i = 0; i + 3 < stroke.size(); i += 2) line(corner(i), corner(i + 2), ink);
      if (stroke.size() == 2) line(corner(0), corner(0), ink, 2.2);
    }
    pen += advance;
  }
}

Canvas Canvas::joined(const Canvas& other, int left, int top) const {
  Canvas both(std::max(width_, left + other.width_), std::max(height_, top + other.height_));
  for (const auto& [part, corner] :
       {std::pair{this, 0}, std::pair{&other, top * both.width_ + left}}) {
    for (int y = 0; y < part->height_; ++y) {
      std::copy_n(&part->pixels_[y * part->width_], part->width_,
                  &both.pixels_[y * both.width_ + corner]);
    }
  }
  return both;
}

Canvas Canvas::beside(const Canvas& right) const { return joined(right, width_, 0); }
Canvas Canvas::above(const Canvas& lower) const { return joined(lower, 0, height_); }

void Canvas::write_png(const OutputFile& file, const std::string& note) const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;                  // a run may write hundreds of frames
  png_alloc_size_t size = 4 * pixels_.size() + 4096;  // above what 3 bytes a pixel can grow to
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw Error(std::string("cannot encode the plot: ") + image.message);
  }
  bytes.resize(size);
  constexpr std::size_t after_header = 33;  // the signature and IHDR
  bytes.insert(after_header, comment_chunk(note));
  file.write(0, bytes);
}

}  // namespace skerry::io::plot
