#include "io/sky/spectral_axis.hpp"

#include "core/text.hpp"
#include "io/sky/units.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <map>

namespace skerry::io::sky {
namespace {

constexpr double most_channels = 1 << 26;

const std::map<std::string, SpectralType> types = {{"FREQ", SpectralType::frequency},
                                                   {"VRAD", SpectralType::radio},
                                                   {"VOPT", SpectralType::optical},
                                                   {"FELO", SpectralType::optical},
                                                   {"VELO", SpectralType::relativistic}};

/// Whether both ends of the axis are at a frequency, whatever the rest frequency.
bool is_physical(SpectralAxis axis, double count) {
  axis.rest = 1;
  const double first = axis.frequency_at(-0.5);
  const double last = axis.frequency_at(count - 0.5);
  return axis.is_valid() && first > 0 && last > 0 && std::isfinite(first + last) && first != last;
}

}  // namespace

const char* to_string(SpectralType type) {
  constexpr std::array names = {"FREQ", "VRAD", "VOPT", "VELO"};
  return names.at(static_cast<int>(type));
}

double SpectralAxis::frequency_at(double channel) const {
  const double value = at(channel);
  switch (type) {
    case SpectralType::frequency: return value;
    case SpectralType::radio: return rest * (1 - value / speed_of_light);
    case SpectralType::optical: return rest / (1 + value / speed_of_light);
    default: return rest * doppler_factor(-value);
  }
}

double SpectralAxis::value_of(double frequency) const {
  switch (type) {
    case SpectralType::frequency: return frequency;
    case SpectralType::radio: return speed_of_light * (rest - frequency) / rest;
    case SpectralType::optical: return speed_of_light * (rest - frequency) / frequency;
    default:
      return speed_of_light * (rest - frequency) * (rest + frequency) /
             (rest * rest + frequency * frequency);
  }
}

void SpectralAxis::shift(double factor) {
  if (is_velocity()) {
    rest *= factor;
  } else {
    start *= factor;
    step *= factor;
  }
}

bool SpectralCode::matches(const std::string& ctype) {
  return types.count(upper_case(ctype.substr(0, 4))) != 0;
}

SpectralCode SpectralCode::of(const std::string& ctype, SpectralType definition,
                              const std::string& place) {
  const std::string name = upper_case(ctype);
  const std::string end = name.find('-') == name.npos ? "" : name.substr(name.rfind('-') + 1);
  SpectralCode code;
  code.type = types.at(name.substr(0, 4));
  code.is_linear_in_frequency = name.rfind("FELO", 0) == 0 || end.rfind("F2", 0) == 0;
  if (code.type == SpectralType::relativistic && end != "F2V") code.type = definition;
  code.frame = parse_rest_frame(end);
  SKERRY_REQUIRE(end.empty() || code.frame || code.is_linear_in_frequency,
                 place << ": the spectral axis " << excerpt(ctype)
                       << " is not linear, or names a frame that is not known");
  return code;
}

SpectralAxis SpectralCode::axis(double value, double step, double pixel, double rest) const {
  if (!is_linear_in_frequency) return {type, value + (1 - pixel) * step, step, rest};
  const SpectralAxis tangent{type, value, step, rest};
  const double width = tangent.frequency_at(0.5) - tangent.frequency_at(-0.5);
  return {SpectralType::frequency, tangent.frequency_at(0) + (1 - pixel) * width, width, rest};
}

SpectralType velocity_definition(const std::string& veldef, double velref) {
  const std::string name = upper_case(veldef.substr(0, 4));
  if (name == "RADI" || name == "VRAD") return SpectralType::radio;
  if (name == "OPTI" || name == "VOPT") return SpectralType::optical;
  if (name == "RELA" || !(velref > 0)) return SpectralType::relativistic;
  return velref >= 256 ? SpectralType::radio : SpectralType::optical;
}

void SpectralOptions::set_axis(const std::string& text) {
  const auto pieces = split(text, ',');
  const std::string name = upper_case(trimmed(pieces[0]));
  SKERRY_REQUIRE((name == "FREQ" || name == "VRAD" || name == "VOPT") &&
                     (pieces.size() == 1 || pieces.size() == 4),
                 "--spectral-axis: " << excerpt(text)
                                     << " is not target, TYPE or TYPE,START,STEP,COUNT, where "
                                        "TYPE is FREQ, VRAD or VOPT");
  is_chosen = true;
  axis.type = types.at(name);
  if (pieces.size() == 1) return;
  const double unit = axis.is_velocity() ? 1e3 : 1e6;
  axis.start = parse_number(pieces[1]).value_or(NAN) * unit;
  axis.step = parse_number(pieces[2]).value_or(NAN) * unit;
  const double channels = parse_number(pieces[3]).value_or(NAN);
  SKERRY_REQUIRE(channels >= 1 && channels <= most_channels && channels == std::floor(channels) &&
                     is_physical(axis, channels),
                 "--spectral-axis: " << excerpt(text)
                                     << " needs a START and a STEP other than 0 in "
                                     << (axis.is_velocity() ? "km/s" : "MHz")
                                     << " that give positive frequencies, and a whole COUNT");
  count = static_cast<std::int64_t>(channels);
}

void SpectralOptions::set_axis(const fits::Header& target) {
  const std::string& place = target.place();
  const std::string n = SpectralCode::matches(target.text("CTYPE4")) ? "4" : "3";
  SKERRY_REQUIRE(SpectralCode::matches(target.text("CTYPE" + n)),
                 place << ": --spectral-axis target needs a CTYPE3 of frequency or velocity");
  const auto card = [&](const std::string& key) {
    const auto number = target.number(key);
    SKERRY_REQUIRE(number, place << ": " << key << " is missing; --spectral-axis target needs it");
    return *number;
  };
  const double velref = target.number("VELREF").value_or(0);
  const SpectralCode code = SpectralCode::of(
      target.text("CTYPE" + n), velocity_definition(target.text("VELDEF"), velref), place);
  const double unit =
      factor_to(unit_of(code.type), target.text("CUNIT" + n), place + ", CUNIT" + n);
  const std::string diagonal = n + "_" + n;
  const double step = target.has("CD" + diagonal)
                          ? card("CD" + diagonal)
                          : card("CDELT" + n) * target.number("PC" + diagonal).value_or(1);
  auto line = target.number(target.has("RESTFRQ") ? "RESTFRQ" : "RESTFREQ");
  if (!(line > 0) && target.number("RESTWAV") > 0) line = speed_of_light / card("RESTWAV");
  if (!rest && line > 0) rest = line;
  SKERRY_REQUIRE(rest || !code.is_linear_in_frequency,
                 place << ": RESTFRQ is missing; add it, or pass --restfreq");
  axis = code.axis(card("CRVAL" + n) * unit, step * unit, card("CRPIX" + n), rest.value_or(NAN));
  const double channels = card("NAXIS" + n);
  SKERRY_REQUIRE(channels >= 1 && channels <= most_channels && is_physical(axis, channels),
                 place << ": axis " << n << " has no channels of positive frequency and width");
  count = static_cast<std::int64_t>(channels);
  is_chosen = true;

  const std::string named = target.text("SPECSYS");
  target_frame = named.empty() ? code.frame : parse_rest_frame(named);
  SKERRY_REQUIRE(target_frame || named.empty(),
                 place << ": SPECSYS is " << excerpt(named) << ", which is not a known frame");
  if (const double aips = std::fmod(velref, 256); !target_frame && aips >= 1 && aips <= 3)
    target_frame = aips_frames.at(static_cast<int>(aips) - 1);
  SKERRY_REQUIRE(!specsys || !target_frame || specsys == target_frame,
                 place << ": the spectral axis is in " << to_string(*target_frame)
                       << ", but --specsys asks for " << to_string(*specsys));
}

}  // namespace skerry::io::sky
