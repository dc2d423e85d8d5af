#include "io/sky/targets.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/csv_table.hpp"
#include "io/fits/reader.hpp"
#include "io/sky/units.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <wcs.h>
#include <wcserr.h>
#include <wcsfix.h>
#include <wcshdr.h>

#include <algorithm>
#include <cmath>
#include <regex>

namespace skerry::io::sky {
namespace {

bool holds_number(const std::string& key) {
  static const std::regex pattern(
      R"(((CRVAL|CRPIX|CDELT|CROTA)\d+|(CD|PC|PV)\d+_\d+|(CD|PC)\d{6}|LONPOLE|LATPOLE)[A-Z]?|[AB]P?_\d+_\d+)");
  return std::regex_match(key, pattern);
}

bool holds_text(const std::string& key) {
  static const std::regex pattern(
      R"(((CTYPE|CUNIT|CNAME)\d+|PS\d+_\d+|RADESYS|SPECSYS|SSYSOBS|WCSNAME)[A-Z]?|RADECSYS)");
  return std::regex_match(key, pattern);
}

/// CDi_j for CD00i00j and CD0i_0j, as drafts of the standard spelt it, and the same for PC.
std::string modern_spelling(const std::string& key) {
  static const std::regex pattern(R"((CD|PC)(?:00(\d)00(\d)|0?(\d)_0?(\d)))");
  std::smatch parts;
  if (!std::regex_match(key, parts, pattern)) return key;
  return parts.format("$1$2$4_$3$5");
}

/// WCSLIB passes over a card that it cannot parse, and takes the default. So each is checked and
/// written again.
fits::Header standardised(const fits::Header& header) {
  fits::Header result = header;
  for (const std::string& card : header.cards()) {
    const std::string key = fits::keyword_of(card);
    if (holds_text(key)) result.set_text(key, header.text(key));
    if (!holds_number(key)) continue;
    const auto number = header.number(key);
    SKERRY_REQUIRE(number, header.place() << ": " << key << " has no value");
    const std::string modern = modern_spelling(key);
    if (modern != key) result.remove_if([&](const std::string& other) { return other == key; });
    if (modern == key || !header.has(modern)) result.set_number(modern, *number);
  }
  for (const char* key : {"CTYPE1", "CTYPE2"}) {
    SKERRY_REQUIRE(header.has(key), header.place() << ": " << key << " is missing");
    result.set_text(key, upper_case(header.text(key)));
  }
  for (const std::string axis : {"1", "2"}) {
    const auto has_row = [&](const char* matrix) {
      return result.has(matrix + axis + "_1") || result.has(matrix + axis + "_2");
    };
    SKERRY_REQUIRE(header.has("CDELT" + axis) || has_row("CD") || has_row("PC"),
                   header.place() << ": axis " << axis << " has no pixel size (CDELT" << axis
                                  << ", or a CD matrix)");
  }
  return result;
}

std::int64_t axis_length(const fits::Header& header, const char* key) {
  const auto length = header.integer(key);
  SKERRY_REQUIRE(length, header.place() << ": " << key << " is missing, so the map has no size");
  SKERRY_REQUIRE(*length >= 1 && *length <= 1 << 24,
                 header.place() << ": " << key << " is " << *length << ", not from 1 to 16777216");
  return *length;
}

/// WCSLIB writes to a WCS as it uses it, so each thread needs a copy. Empty if `from` is null.
std::shared_ptr<wcsprm> copy_of(const wcsprm* from) {
  std::shared_ptr<wcsprm> wcs(new wcsprm{}, [](wcsprm* old) {
    wcsfree(old);
    delete old;
  });
  wcs->flag = -1;
  if (from) wcssub(1, from, nullptr, nullptr, wcs.get());
  return wcs;
}

std::shared_ptr<wcsprm> celestial_wcs(fits::Header cards) {
  cards.remove_if([](const std::string& key) {
    return !is_wcs_keyword(key) || is_beyond_sky_axes(key) || key.rfind("WCSAXES", 0) == 0;
  });
  std::string text = cards.bytes();
  int rejected = 0;
  int count = 0;
  wcsprm* all = nullptr;
  wcserr_enable(1);
  int status = wcspih(text.data(), static_cast<int>(cards.cards().size()), WCSHDR_all, 0, &rejected,
                      &count, &all);
  auto wcs = copy_of(nullptr);
  if (status == 0) status = count > 0 ? wcssub(1, all, nullptr, nullptr, wcs.get()) : 1;
  wcsvfree(&count, &all);
  if (status == 0) {
    unitfix(0, wcs.get());  // "DEG", "degrees"
    status = wcsset(wcs.get());
  }
  SKERRY_REQUIRE(status == 0, cards.place() << ": the WCS is invalid: "
                                            << (wcs->err ? wcs->err->msg : wcs_errmsg[status]));
  SKERRY_REQUIRE(wcs->lng >= 0 && wcs->lat >= 0 && wcs->cel.prj.prjx2s,
                 cards.place() << ": axes 1 and 2 ('" << cards.text("CTYPE1") << "', '"
                               << cards.text("CTYPE2")
                               << "') are not a sky projection such as RA---TAN and DEC--TAN");
  return wcs;
}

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

bool is_wcs_keyword(const std::string& key) {
  static const std::regex others(
      R"((WCSAXES|EQUINOX|RESTFRQ|RESTWAV|VELOSYS|ZSOURCE|(CRDER|CSYER)\d+)[A-Z]?|EPOCH|RESTFREQ|)"
      R"(VELREF|ALTRVAL|ALTRPIX|MJDREF|MJD-OBS|DATE-OBS|OBSGEO-.|[AB]P?_ORDER)");
  return holds_number(key) || holds_text(key) || std::regex_match(key, others);
}

bool is_beyond_sky_axes(const std::string& key) {
  static const std::regex pattern(
      R"((C[A-Z]{4}0*[3-9]|(CD|PC|PV|PS)0*[3-9]_\d+|(CD|PC)\d+_0*[3-9])[A-Z]?)");
  return std::regex_match(key, pattern);
}

SkyMap::SkyMap(const fits::Header& cards)
    : width(axis_length(cards, "NAXIS1")),
      height(axis_length(cards, "NAXIS2")),
      header(standardised(cards)),
      wcs_(celestial_wcs(header)) {
  for (const char* key : {"CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2"}) {
    SKERRY_REQUIRE(
        cards.has(key),
        cards.place()
            << ": " << key
            << " is missing, so the map has no place on the sky; add it, also if it is 0");
  }
  frame = frame_in(header, header.text(latitude_is_first() ? "CTYPE2" : "CTYPE1"));
  if (frame.longitude == "RA" && frame.radesys.empty()) frame.radesys = "ICRS";  // FITS's default
}

bool SkyMap::latitude_is_first() const { return wcs_->lat == 0; }

double SkyMap::pixel_size() const {
  // WCSLIB has turned the units into degrees, and CD or CROTA into PC.
  return std::hypot(wcs_->cdelt[0] * wcs_->pc[1], wcs_->cdelt[1] * wcs_->pc[3]);
}

Positions SkyMap::to_sky(const std::vector<double>& pixels) const {
  const std::size_t count = pixels.size() / 2;
  std::vector<double> from_one = pixels;
  for (double& coordinate : from_one) ++coordinate;
  std::vector<double> plane(2 * count);
  std::vector<double> native(2 * count);
  std::vector<double> world(2 * count);
  std::vector<int> invalid(count);
  const auto own = copy_of(wcs_.get());
  const int status = wcsp2s(own.get(), static_cast<int>(count), 2, from_one.data(), plane.data(),
                            native.data(), native.data() + count, world.data(), invalid.data());
  SKERRY_REQUIRE(status == 0 || status == WCSERR_BAD_PIX,
                 header.place() << ": the WCS is invalid: " << wcs_errmsg[status]);
  Positions positions{std::vector<double>(count, NAN), std::vector<double>(count, NAN)};
  for (std::size_t i = 0; i < count; ++i) {
    const double lat = world[2 * i + wcs_->lat];
    if (invalid[i] != 0 || !(std::fabs(lat) <= 90 + 1e-9)) continue;
    positions.lon[i] = world[2 * i + wcs_->lng];
    positions.lat[i] = std::clamp(lat, -90.0, 90.0);
  }
  return positions;
}

std::vector<double> SkyMap::to_pixels(const Positions& positions) const {
  const std::size_t count = positions.lon.size();
  std::vector<double> world(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    world[2 * i + wcs_->lng] = positions.lon[i];
    world[2 * i + wcs_->lat] = positions.lat[i];
  }
  std::vector<double> plane(2 * count);
  std::vector<double> native(2 * count);
  std::vector<double> pixels(2 * count);
  std::vector<int> invalid(count);
  const auto own = copy_of(wcs_.get());
  wcss2p(own.get(), static_cast<int>(count), 2, world.data(), native.data(), native.data() + count,
         plane.data(), pixels.data(), invalid.data());
  for (std::size_t i = 0; i < 2 * count; ++i) pixels[i] = invalid[i / 2] == 0 ? pixels[i] - 1 : NAN;
  return pixels;
}

Positions SkyMap::centres(std::int64_t first, std::int64_t count) const {
  Positions all{std::vector<double>(count), std::vector<double>(count)};
  for_each_block(count, 4096, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> pixels;
    for (std::int64_t i = first + begin; i < first + end; ++i) {
      const std::int64_t row = i / width;
      pixels.push_back(static_cast<double>(i % width));
      pixels.push_back(static_cast<double>(row));
    }
    const Positions some = to_sky(pixels);
    std::copy(some.lon.begin(), some.lon.end(), all.lon.begin() + begin);
    std::copy(some.lat.begin(), some.lat.end(), all.lat.begin() + begin);
  });
  return all;
}

fits::Header read_target_header(const std::string& path) {
  fits::Header primary = fits::read_header(path);
  if (is_sky_image(primary) || !primary.has("SIMPLE")) return primary;
  const InputFile file(path);
  const std::string start = file.read_text(0, fits::block_bytes);
  if (file.size() <= fits::block_bytes || start.rfind("SIMPLE  =", 0) != 0 ||
      start.find_first_of("\r\n") != std::string::npos)
    return primary;  // a header that is kept as text, or alone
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

namespace {

/// An angle such as 05:35:17.3, -5 23 28 or 5h35m17.3s in the present row, in degrees; nothing for
/// any other field. `unmarked` is the degrees in its first part if no h or d says, or 0 if unknown.
std::optional<double> sexagesimal(const CsvTable& table, std::size_t column, double unmarked) {
  static const std::regex pattern(
      R"(([+-]?)(\d{1,3})(:| |h|d|°) *([0-5]?\d)[: m'] *([0-5]?\d(?:\.\d{0,15})?)[s"]?)");
  const std::string text(table.field(column));
  std::smatch parts;
  if (text.size() > 40 || !std::regex_match(text, parts, pattern)) return std::nullopt;
  const double factor = parts[3] == ":" || parts[3] == " " ? unmarked : parts[3] == "h" ? 15 : 1;
  SKERRY_REQUIRE(factor > 0, table.place() << ": " << text << " may be hours or degrees; name the "
                                           << "column ra or glon, or give decimal degrees");
  const double value = parse_number(parts.str(2)).value() +
                       parse_number(parts.str(4)).value() / 60 +
                       parse_number(parts.str(5)).value() / 3600;
  SKERRY_REQUIRE(factor * value <= 360,
                 table.place() << ": " << text << " is more than 24 hours or 360 degrees");
  return (parts[1] == "-" ? -factor : factor) * value;
}

}  // namespace

SightLines read_sight_lines(const std::string& path, const Frame& wanted) {
  std::optional<CoordinateNames> names;
  CsvTable table(
      path,
      [&](const CsvTable& candidate) {
        names = find_coordinates(
            [&](const std::string& name) { return candidate.find_column(name).has_value(); },
            wanted);
        return names.has_value();
      },
      "lon and lat (or ra and dec, or glon and glat)");
  const std::size_t lon = table.find_column(names->lon).value();
  const std::size_t lat = table.find_column(names->lat).value();

  SightLines lines{{}, Frame::of(names->lon)};
  const auto degrees = [&](std::size_t column) {  // "RA (J2000)" names a frame, not a unit
    const std::string& unit = table.unit(column);
    if (unit != "J2000" && unit != "B1950") return factor_to("deg", unit, table.place());
    lines.frame = Frame::of(names->lon, "", std::stod(unit.substr(1)));
    return 1.0;
  };
  const double lon_unit = degrees(lon);
  const double lat_unit = degrees(lat);
  // Catalogues give a sexagesimal RA in hours.
  const bool is_in_degrees = upper_case(table.unit(lon)).rfind("DEG", 0) == 0;
  const double lon_part = is_in_degrees || table.name(lon) == "GLON" ? 1
                          : table.name(lon) == "RA"                  ? 15
                                                                     : 0;
  const auto angle = [&](std::size_t column, double unit, double first_part) {
    const std::optional<double> in_parts = sexagesimal(table, column, first_part);
    return in_parts ? *in_parts : table.number(column) * unit;
  };
  while (table.next_row()) {
    lines.positions.lon.push_back(angle(lon, lon_unit, lon_part));
    const double latitude = lines.positions.lat.emplace_back(angle(lat, lat_unit, 1));
    SKERRY_REQUIRE(std::fabs(latitude) <= 90,
                   table.place() << ": the latitude " << latitude
                                 << " is outside [-90, 90]; are the columns swapped?");
  }
  SKERRY_REQUIRE(!lines.positions.lon.empty(), path << ": no sight line follows the header");
  return lines;
}

}  // namespace skerry::io::sky
