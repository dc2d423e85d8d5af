#include "io/sky/pointings.hpp"

#include "io/sky/spectral_axis.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::sky {
namespace {

constexpr double mjd_of_1970 = 40587;
constexpr double mjd_of_2000 = 51544.5;
constexpr double seconds_a_day = 86400;

/// Of a FITS date, to the second; NaN if it is none.
double parse_mjd(std::string date) {
  if (date.size() == 8 && date[2] == '/' && date[5] == '/') {  // DD/MM/YY, as written until 1999
    date = "19" + date.substr(6) + "-" + date.substr(3, 2) + "-" + date.substr(0, 2);
  }
  if (const auto stop = date.find('.', date.find(':')); stop != std::string::npos) {
    date.erase(stop, date.find_first_not_of("0123456789", stop + 1) - stop);
  }
  const auto stamp = parse_stamp(date);
  if (!stamp) return NAN;
  return mjd_of_1970 + stamp->time.day + (stamp->time.hour - stamp->zone.value_or(0)) / 24;
}

}  // namespace

RowFrames::RowFrames(const SampleTable& table, fits::Rows& rows)
    : table_(table),
      first_(rows.first()),
      type_(table.sdfits.longitude_type.texts(rows)),
      radesys_(table.sdfits.radesys.texts(rows)),
      equinox_text_(table.sdfits.equinox.texts(rows)),
      equinox_(table.sdfits.equinox.holds_numbers() ? table.sdfits.equinox.numbers(rows)
                                                    : Numbers{{0}}) {}

const Frame& RowFrames::at(std::int64_t row) {
  if (!changes(row)) return frame_;
  const std::string& type = type_(row);
  SKERRY_REQUIRE(type != "STOKES" && !SpectralCode::matches(type) && !is_latitude(type),
                 table_.place(first_ + row) << ": " << table_.sdfits.longitude_type.name() << " is "
                                            << excerpt(type) << ", but must name the longitude");
  last_ = row;
  frame_ = Frame::of(type, radesys_(row),
                     equinox_(row) > 0 ? equinox_(row) : parse_equinox(equinox_text_(row)));
  return frame_;
}

const char* Pointing::lacks(RestFrame from, RestFrame to) const {
  if (!is_computable(from) || !is_computable(to)) return "a frame velocity that skerry lacks";
  if (!direction) return "equatorial (ICRS, FK5, FK4 1950) or Galactic positions";
  if ((from == RestFrame::topocentric || to == RestFrame::topocentric) && !site) {
    return "the site (OBSGEO-X, -Y and -Z, or SITELONG and SITELAT)";
  }
  if (((depends_on_time(from) || depends_on_time(to)) && std::isnan(mjd)) ||
      ((moves_with_earth(from) || moves_with_earth(to)) && is_only_date)) {
    return "the time (DATE-OBS, with TIME if that is only a date)";
  }
  return nullptr;
}

double Pointing::recession(const Vector3& from, const Vector3& to) const {
  double velocity = 0;
  for (int k = 0; k < 3; ++k) velocity -= direction.value()[k] * (from[k] - to[k]);
  return velocity;
}

Pointings::Pointings(const SampleTable& table, fits::Rows& rows, Frame unnamed)
    : frames_(table, rows),
      unnamed_(unnamed.longitude.empty() ? Frame::of("RA") : std::move(unnamed)),
      lon_(rows.count()),
      lat_(rows.count()),
      date_(table.sdfits.date.texts(rows)),
      time_(table.sdfits.time.numbers(rows)),
      mjd_(table.sdfits.mjd.numbers(rows)) {
  rows.read(table.lon, 0, 1, lon_.data());
  rows.read(table.lat, 0, 1, lat_.data());
  for (int k = 0; k < 3; ++k) {
    geocentric_[k] = table.sdfits.geocentric[k].numbers(rows);
    geodetic_[k] = table.sdfits.geodetic[k].numbers(rows);
  }
}

void Pointings::find_time(std::int64_t row) {
  if (differs(row, last_, date_)) date_mjd_ = parse_mjd(date_(row));
  pointing_.mjd = date_mjd_;
  pointing_.is_only_date = false;
  const bool has_clock = date_(row).find(':') != std::string::npos;
  if (has_clock && std::isfinite(date_mjd_)) return;
  pointing_.mjd += time_(row) / seconds_a_day;
  if (!std::isfinite(pointing_.mjd)) pointing_.mjd = mjd_(row);
  if (pointing_.mjd > 0 && pointing_.mjd < 1e6) return;
  pointing_.mjd = date_mjd_ + 0.5;
  pointing_.is_only_date = true;
}

/// Zeros are what a program writes when it does not know the site.
void Pointings::find_site(std::int64_t row) {
  const auto& [x, y, z] = geocentric_;
  const auto& [east, north, up] = geodetic_;
  if (!differs(row, last_, x, y, z, east, north, up)) return;
  const double radius = std::hypot(x(row), y(row), z(row));
  const double longitude = east(row) * M_PI / 180;
  const double latitude = north(row) * M_PI / 180;
  pointing_.site.reset();
  if (radius > 6.3e6 && radius < 6.5e6) {
    pointing_.site = Site::at({x(row), y(row), z(row)});
  } else if (std::isfinite(longitude + latitude) && (longitude != 0 || latitude != 0)) {
    pointing_.site = Site{longitude, latitude, std::isfinite(up(row)) ? up(row) : 0};
  }
}

const Pointing& Pointings::at(std::int64_t row) {
  if (row == last_) return pointing_;
  find_time(row);
  find_site(row);
  last_ = row;
  const Frame& frame = frames_.at(row);
  if (frame.radesys == "GAPPT" && std::isfinite(pointing_.mjd)) {
    // The mean place of date is within 40 arcsec of the apparent, or 10 m/s.
    const double year = 2000 + (pointing_.mjd - mjd_of_2000) / 365.25;
    pointing_.direction = icrs_direction({frame.longitude, "FK5", year}, lon_[row], lat_[row]);
  } else {
    pointing_.direction =
        icrs_direction(frame.longitude.empty() ? unnamed_ : frame, lon_[row], lat_[row]);
  }
  return pointing_;
}

}  // namespace skerry::io::sky
