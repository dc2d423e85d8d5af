#include "io/fits/file.hpp"
#include "io/sky/targets.hpp"

#include <regex>

namespace skerry::io::sky {
namespace {

bool is_sky_image(const fits::Header& header) {
  const std::string first = header.text("CTYPE1");
  return header.has("NAXIS2") && (is_longitude(first) || is_latitude(first));
}

/// The header of the image that a tile-compressed table holds.
fits::Header uncompressed(const fits::Header& table) {
  fits::Header image = table;
  image.remove_if([](const std::string& key) {
    static const std::regex pattern(
        R"(NAXIS\d*|TFIELDS|THEAP|T(TYPE|FORM|UNIT)\d+|Z(IMAGE|CMPTYPE|BITPIX|SIMPLE|EXTEND|TENSION|)"
        R"([PG]COUNT|QUANTIZ|DITHER0|BLANK|HECKSUM|DATASUM|(NAXIS|TILE|NAME|VAL)\d*))");
    return std::regex_match(key, pattern);
  });
  for (int axis = 1; axis < 10; ++axis) {
    const std::string key = "NAXIS" + std::to_string(axis);
    if (const auto length = table.integer("Z" + key)) image.set_integer(key, *length);
  }
  return image;
}

}  // namespace

fits::Header read_target_header(const std::string& path) {
  fits::Header primary = fits::read_header(path);
  if (is_sky_image(primary) || !primary.has("SIMPLE") || !fits::File::is_fits(path)) return primary;
  for (const fits::Hdu& hdu : fits::File(path).hdus) {
    const bool is_compressed = hdu.header.text("ZIMAGE") == "T";
    if (hdu.kind != fits::Hdu::Kind::image && !is_compressed) continue;
    fits::Header image = is_compressed ? uncompressed(hdu.header) : hdu.header;
    if (!is_sky_image(image)) continue;
    if (image.text("INHERIT") != "T") return image;
    for (const std::string& card : primary.cards()) {
      const std::string key = fits::keyword_of(card);
      if (is_wcs_keyword(key) && !image.has(key)) image.add_card(card);
    }
    return image;
  }
  return primary;
}

}  // namespace skerry::io::sky
