#include "io/sky/spectral_plan.hpp"

#include "io/text_file.hpp"
#include "io/time_text.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::sky {
namespace {

constexpr double mjd_of_1970 = 40587;
constexpr double mjd_of_2000 = 51544.5;
constexpr double seconds_a_day = 86400;

/// The axis of `type` that passes through the first and last selected channel of `row`.
SpectralAxis axis_through(const RowAxis& row, const ChannelSelection& selected, SpectralType type) {
  SpectralAxis axis{type, NAN, NAN, row.rest};
  const double first = selected.input_pixel(0) - 1;
  const auto average = static_cast<double>(selected.average);
  const auto value_at = [&](double kept) {
    return axis.value_of(row.axis.frequency_at(first + kept * average));
  };
  const auto steps = static_cast<double>(selected.count - 1);
  axis.start = value_at(0);
  if (!axis.is_velocity() && !row.axis.is_velocity()) {
    axis.step = row.axis.step * average;
  } else {
    axis.step = steps > 0 ? (value_at(steps) - axis.start) / steps : value_at(0.5) - value_at(-0.5);
  }
  return axis;
}

}  // namespace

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

const Frame& RowFrames::at(std::int64_t row) {
  if (!changes(row)) return frame_;
  const std::string& type = type_(row);
  SKERRY_REQUIRE(type != "STOKES" && !SpectralCode::matches(type) && !is_latitude(type),
                 table_.place(rows_.first() + row)
                     << ": " << columns_.longitude_type.name() << " is " << excerpt(type)
                     << ", but must name the longitude");
  last_ = row;
  frame_ = Frame::of(type, radesys_(row),
                     equinox_(row) > 0 ? equinox_(row) : parse_equinox(equinox_text_(row)));
  return frame_;
}

const char* Pointing::lacks(RestFrame from, RestFrame to) const {
  if (std::max(from, to) > RestFrame::lsrk) return "a frame velocity that skerry lacks";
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

class Pointings {
 public:
  /// `unnamed` is the system of positions that name none.
  Pointings(const SampleTable& table, fits::Rows& rows, Frame unnamed)
      : frames_(table, rows),
        unnamed_(unnamed.longitude.empty() ? Frame::of("RA") : std::move(unnamed)),
        lon_(rows.numbers(table.lon)),
        lat_(rows.numbers(table.lat)),
        date_(table.sdfits.date.texts(rows)),
        time_(table.sdfits.time.numbers(rows)),
        mjd_(table.sdfits.mjd.numbers(rows)) {
    for (int k = 0; k < 3; ++k) {
      geocentric_[k] = table.sdfits.geocentric[k].numbers(rows);
      geodetic_[k] = table.sdfits.geodetic[k].numbers(rows);
    }
  }

  /// Valid until the next call.
  const Pointing& at(std::int64_t row) {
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

 private:
  void find_time(std::int64_t row) {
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
  void find_site(std::int64_t row) {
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

  RowFrames frames_;
  Frame unnamed_;
  std::vector<double> lon_, lat_;
  Texts date_;
  Numbers time_, mjd_;
  std::array<Numbers, 3> geocentric_, geodetic_;
  std::int64_t last_ = -1;
  double date_mjd_ = NAN;  ///< of the last row's DATE-OBS
  Pointing pointing_;
};

RowAxes::RowAxes(const SampleTable& table, fits::Rows& rows, const FrameRule& rule)
    : table_(table),
      rows_(rows),
      rule_(rule),
      type_(table.sdfits.spectral.type.texts(rows)),
      unit_(table.sdfits.spectral.unit.texts(rows)),
      specsys_(table.sdfits.specsys.texts(rows)),
      veldef_(table.sdfits.veldef.texts(rows)),
      value_(table.sdfits.spectral.value.numbers(rows)),
      step_(table.sdfits.spectral.step.numbers(rows)),
      pixel_(table.sdfits.spectral.pixel.numbers(rows)),
      rest_(table.sdfits.rest.numbers(rows)),
      velref_(table.sdfits.velref.numbers(rows, 0)),
      vframe_(table.sdfits.vframe.numbers(rows)) {}

RowAxes::~RowAxes() = default;

const Pointing& RowAxes::pointing(std::int64_t row) {
  if (!pointings_) pointings_ = std::make_unique<Pointings>(table_, rows_, rule_.unnamed);
  return pointings_->at(row);
}

std::optional<RestFrame> RowAxes::computable_frame(std::int64_t row) {
  constexpr RestFrame topocentric = RestFrame::topocentric;
  const bool can = keywords_.frame.value_or(topocentric) == topocentric && keywords_.veldef_frame &&
                   !pointing(row).lacks(topocentric, *keywords_.veldef_frame);
  return can ? keywords_.veldef_frame : std::nullopt;
}

void RowAxes::parse_keywords(std::int64_t row) {
  if (!differs(row, last_, type_, unit_, specsys_, veldef_, velref_)) return;
  last_ = row;
  keywords_ = {};
  const std::string ctype = type_(row).empty() ? "FREQ" : type_(row);
  if (!SpectralCode::matches(ctype)) return;
  const std::string where = place(row);
  const std::string& veldef = veldef_(row);
  keywords_.definition = velocity_definition(veldef, velref_(row));
  const SpectralCode& code =
      keywords_.code.emplace(SpectralCode::of(ctype, keywords_.definition, where));

  const AxisColumns& columns = table_.sdfits.spectral;
  const auto factor = [&](const Column& column) {
    const std::string unit = column.unit().empty() ? unit_(row) : column.unit();
    return factor_to(unit_of(code.type), unit, where + ", " + column.name());
  };
  keywords_.value_unit = factor(columns.value);
  const bool step_has_unit = !columns.step.unit().empty() || !unit_(row).empty();
  keywords_.step_unit = step_has_unit ? factor(columns.step) : keywords_.value_unit;

  keywords_.frame = code.frame ? code.frame : parse_rest_frame(specsys_(row));
  SKERRY_REQUIRE(keywords_.frame || specsys_(row).empty(), where << ": SPECSYS is "
                                                                 << excerpt(specsys_(row))
                                                                 << ", which is not a known frame");
  const std::size_t dash = veldef.find('-');
  const std::size_t end = dash != veldef.npos ? dash + 1 : std::min<std::size_t>(4, veldef.size());
  keywords_.veldef_frame = parse_rest_frame(veldef.substr(end));  // "RADI-LSR" or "RADILSR"
  if (!keywords_.veldef_frame) keywords_.veldef_frame = parse_rest_frame(veldef);  // "LSR"
  if (keywords_.veldef_frame == RestFrame::topocentric) keywords_.veldef_frame.reset();
}

RowAxis RowAxes::at(std::int64_t row) {
  parse_keywords(row);
  RowAxis result;
  if (!keywords_.code) return result;
  const bool has_rest = rest_(row) > 0 && std::isfinite(rest_(row));
  const double own_rest = has_rest ? rest_(row) : rule_.rest.value_or(NAN);
  const bool is_velocity = keywords_.code->type != SpectralType::frequency;
  SKERRY_REQUIRE(
      !is_velocity || own_rest > 0,
      place(row) << ": the axis is a velocity, but RESTFREQ is missing; pass --restfreq");
  result.rest = rule_.rest.value_or(own_rest);
  result.axis = keywords_.code->axis(value_(row) * keywords_.value_unit,
                                     step_(row) * keywords_.step_unit, pixel_(row), own_rest);
  if (!result.axis.is_valid()) return result;
  // VELDEF is there to say what the velocities are, unless VFRAME has yet to be applied.
  const bool follows_veldef = is_velocity && keywords_.veldef_frame && !std::isfinite(vframe_(row));
  move(row,
       keywords_.frame.value_or(follows_veldef ? *keywords_.veldef_frame : RestFrame::topocentric),
       result);
  return result;
}

void RowAxes::move(std::int64_t row, RestFrame own, RowAxis& result) {
  using Zero = FrameRule::Zero;
  const double vframe = vframe_(row);
  bool has_vframe =
      own == RestFrame::topocentric && keywords_.veldef_frame && std::fabs(vframe) < speed_of_light;
  if (has_vframe && vframe == 0 && rule_.zero != Zero::velocity) {
    has_vframe = rule_.zero != Zero::absent && !(is_named_topocentric() && computable_frame(row));
  }
  const RestFrame reached = has_vframe ? *keywords_.veldef_frame : own;
  result.frame = rule_.frame.value_or(reached);
  if (result.frame == own) return;
  if (result.frame == reached) {
    result.axis.shift(doppler_factor(vframe));
    result.shift = vframe == 0 ? RowAxis::Shift::by_zero_vframe : RowAxis::Shift::by_vframe;
    return;
  }
  const Pointing& at = pointing(row);
  RestFrame from = own;
  if (const char* missing = at.lacks(own, result.frame)) {
    SKERRY_REQUIRE(has_vframe && !at.lacks(reached, result.frame),
                   place(row) << ": moving the frequencies from " << to_string(own) << " to "
                              << to_string(result.frame) << " needs " << missing);
    result.axis.shift(doppler_factor(vframe));
    from = reached;
  }
  result.axis.shift(doppler_factor(at.recession(at.velocity(from), at.velocity(result.frame))));
  result.shift = RowAxis::Shift::computed;
}

SpectralPlan SpectralPlan::of(const SampleTable& table, std::int64_t row,
                              const Selection& selection, const SpectralOptions& options,
                              FrameRule rule) {
  SpectralPlan plan;
  plan.rule = std::move(rule);
  plan.first_channels = table.channels;
  if (options.count > 0) {
    SKERRY_REQUIRE(selection.channels.empty() && selection.average == 1 && options.aligns,
                   "--spectral-axis sets the channels, so it excludes --channels, --average and "
                   "--no-align");
    plan.selected.count = options.count;
  } else {
    plan.selected = ChannelSelection::of(selection.channels, selection.average, table.channels);
  }
  if (table.layout == Layout::sdfits && row < table.rows) {
    fits::Rows rows(table.file->bytes, row, 1);
    RowAxes axes(table, rows, plan.rule);
    plan.first = axes.at(0);
    plan.first_reference_value = axes.reference_value(0);
    plan.first_pointing = axes.pointing(0);
    plan.is_radio = axes.uses_radio_velocities();
  }
  if (!plan.first.axis.is_valid()) {
    SKERRY_REQUIRE(!options.is_chosen && !options.specsys && !options.rest,
                   table.place() << ": the rows give no frequencies, which --spectral-axis, "
                                    "--specsys and --restfreq need");
    return plan;
  }
  plan.axis =
      options.count > 0 ? options.axis : axis_through(plan.first, plan.selected, options.axis.type);
  plan.axis->rest = plan.first.rest;
  if (plan.axis->is_velocity()) plan.is_radio = plan.axis->type == SpectralType::radio;
  return plan;
}

ChannelMap SpectralPlan::map_of(const RowAxis& row) const {
  SpectralAxis output = axis.value();
  output.rest = row.rest;
  return {row.axis, output, selected.count};
}

double SpectralPlan::middle_frequency() const {
  return axis.value().frequency_at(static_cast<double>(selected.count - 1) / 2);
}

}  // namespace skerry::io::sky
