#pragma once

#include "io/fits/header.hpp"
#include "io/sky/frames.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct wcsprm;

namespace skerry::io::sky {

/// In degrees.
struct Positions {
  std::vector<double> lon;
  std::vector<double> lat;
};

/// A map's pixels on the sky, through WCSLIB. Pixels count from 0.
struct SkyMap {
  /// Throws InputError unless the header gives a size and a celestial WCS on axes 1 and 2.
  explicit SkyMap(const fits::Header& cards);

  bool latitude_is_first() const;

  /// Of one step along axis 2 at the reference point, in degrees.
  double pixel_size() const;

  /// `pixels` is x, y, x, y, ... Off the sky, both angles are NaN.
  Positions to_sky(const std::vector<double>& pixels) const;

  /// Returns x, y, x, y, ..., with NaN for a place that the projection does not show.
  std::vector<double> to_pixels(const Positions& positions) const;

  /// The centres of `count` pixels from `first` on, row by row.
  Positions centres(std::int64_t first, std::int64_t count) const;

  std::int64_t width, height;
  fits::Header header;  ///< with its WCS cards in standard form
  Frame frame;

 private:
  std::shared_ptr<wcsprm> wcs_;
};

/// A text header; or of a FITS file, the first image with celestial axes, compressed or not.
fits::Header read_target_header(const std::string& path);

/// Whether a keyword belongs to a header's coordinate systems.
bool is_wcs_keyword(const std::string& key);

/// Whether such a keyword describes an axis beyond the second.
bool is_beyond_sky_axes(const std::string& key);

struct SightLines {
  Positions positions;
  Frame frame;
};

/// From a text table, in its order. Takes the columns of the `wanted` frame if it has several.
SightLines read_sight_lines(const std::string& path, const Frame& wanted);

}  // namespace skerry::io::sky
