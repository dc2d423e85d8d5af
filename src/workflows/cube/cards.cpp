#include "workflows/cube/cards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace skerry::workflows {
namespace {

using io::fits::Header;

/// Cards that describe a file's bytes or values, and so never carry over to another.
bool is_structural(const std::string& key) {
  static const std::regex pattern(
      R"(SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|[PG]COUNT|EXTNAME|BSCALE|BZERO|BLANK|DATAM(IN|AX)|)"
      R"(CHECKSUM|DATASUM)");
  return std::regex_match(key, pattern);
}

void set_spectral_axis(Header& header, const std::string& number,
                       const io::sky::SpectralPlan& plan) {
  header.remove_if([](const std::string& key) {
    static const std::regex spectral(
        "WCSAXES.?|RESTF.*|RESTWAV.?|SPECSYS.?|VELOSYS.?|VELREF|ALTR.*");
    return io::sky::is_beyond_sky_axes(key) || std::regex_match(key, spectral);
  });
  const io::sky::SpectralAxis& axis = plan.axis.value();
  header.set_text("CTYPE" + number, to_string(axis.type));
  header.set_text("CUNIT" + number, unit_of(axis.type));
  header.set_number("CRPIX" + number, 1);
  header.set_number("CRVAL" + number, axis.start);
  header.set_number("CDELT" + number, axis.step);
  // Beside a CD matrix, CDELT does not count.
  if (header.has("CD1_1") || header.has("CD1_2")) header.set_number("CD3_3", axis.step);

  header.set_text("SPECSYS", to_string(plan.first.frame));
  // AIPS has no code for relativistic velocities, and would take them for optical ones.
  if (axis.type != io::sky::SpectralType::relativistic) {
    const auto& aips = io::sky::aips_frames;
    const auto code = std::find(aips.begin(), aips.end(), plan.first.frame) - aips.begin() + 1;
    header.set_integer("VELREF", (code <= 3 ? code : 0) + (plan.is_radio ? 256 : 0));
  }
  if (std::isnan(axis.rest)) return;
  header.set_number("RESTFRQ", axis.rest, "[Hz]");
  if (axis.is_velocity()) return;
  header.set_number("ALTRVAL", 0);
  header.set_number("ALTRPIX", 1 + axis.channel_of(axis.rest));
}

/// The target's third axis describes all of the input's channels, so it follows the selection.
void follow_selection(Header& header, const io::sky::ChannelSelection& selected) {
  if ((selected.first == 0 && selected.average == 1) || !header.has("CTYPE3")) return;
  const auto average = static_cast<double>(selected.average);
  header.set_number("CRPIX3",
                    1 + (header.number("CRPIX3").value_or(0) - selected.input_pixel(0)) / average);
  const char* step = header.has("CD3_3") ? "CD3_3" : "CDELT3";
  header.set_number(step, header.number(step).value_or(1) * average);
}

Header coordinate_cards(const CubeOptions& options, const CubeSetup& setup) {
  const io::sky::Observation& observation = setup.observation;
  Header header = setup.map ? setup.map->header : Header();
  header.remove_if([&](const std::string& key) {
    return is_structural(key) || !(options.as_hcgrid || io::sky::is_wcs_keyword(key));
  });
  const io::sky::Frame& frame = observation.frame;
  if (setup.map && setup.map->frame.radesys.empty() && !frame.radesys.empty()) {
    header.set_text("RADESYS", frame.radesys);
    if (frame.equinox > 0) header.set_number("EQUINOX", frame.equinox);
  }
  if (observation.spectral.axis) {
    set_spectral_axis(header, setup.map ? "3" : "2", observation.spectral);
  } else {
    follow_selection(header, observation.channels());
  }
  return header;
}

/// Nothing if the selection may hold several products, other than those of total intensity.
std::optional<double> stokes_code(const io::sky::Selection& selection) {
  if (selection.stokes.size() == 1) return selection.stokes[0];
  if (selection.stokes.empty() && !selection.polarisations.names_members()) return 1;
  return std::nullopt;
}

void add_stokes_axis(Header& header, double code) {
  header.remove_if([](const std::string& key) { return key.rfind("WCSAXES", 0) == 0; });
  header.set_text("CTYPE4", "STOKES");
  header.set_number("CRVAL4", code);
  header.set_number("CRPIX4", 1);
  header.set_number("CDELT4", 1);
  if (header.has("CD3_3")) header.set_number("CD4_4", 1);
}

}  // namespace

std::string times_velocity(std::string unit) {
  if (unit.empty()) return unit;
  if (const std::size_t at = unit.find("/beam"); at != unit.npos)
    return unit.replace(at, 5, " beam-1") + " km s-1";
  return unit.find('/') == unit.npos ? unit + " km/s" : "km s-1 " + unit;
}

CubeCards::CubeCards(const CubeOptions& options, const CubeSetup& setup, const std::string& origin)
    : coordinates_(coordinate_cards(options, setup)) {
  if (const auto code = stokes_code(setup.observation.selection);
      code && options.as_gbtgridder && setup.map && setup.observation.spectral.axis) {
    add_stokes_axis(coordinates_, *code);
    has_stokes_axis_ = true;
  }
  const auto set_if_known = [&](const std::string& key, const std::string& text) {
    if (text.empty()) return;
    coordinates_.remove_if([&](const std::string& other) { return other == key; });
    description_.set_text(key, text);
  };
  const io::sky::Description& description = setup.observation.description;
  // HCGrid's output is in its input's unit, as that spells it.
  const io::sky::BrightnessUnit& unit = setup.observation.unit;
  set_if_known("BUNIT",
               options.as_hcgrid ? setup.observation.tables[0].data.field.unit : unit.name);
  if (!options.as_hcgrid) set_if_known("TEMPSCAL", unit.scale);
  set_if_known("OBJECT", description.object);
  set_if_known("TELESCOP", description.telescope);
  set_if_known("INSTRUME", description.frontend);
  set_if_known("OBSERVER", description.observer);
  set_if_known("DATE-OBS", description.date);
  if (const double mjd = io::sky::parse_mjd(description.date); std::isfinite(mjd)) {
    coordinates_.remove_if([](const std::string& key) { return key == "MJD-OBS"; });
    description_.set_number("MJD-OBS", mjd);
  }
  set_if_known("CREATOR", origin);
  if (setup.map_beam) {
    coordinates_.remove_if(
        [](const std::string& key) { return key == "BMAJ" || key == "BMIN" || key == "BPA"; });
    description_.set_number("BMAJ", setup.map_beam->major, "[deg]");
    description_.set_number("BMIN", setup.map_beam->minor, "[deg]");
    description_.set_number("BPA", setup.map_beam->angle, "[deg]");
  }
  description_.add_history(options.command);
  description_.add_history(fmt::format("kernel {} {}", to_string(setup.kernel->shape()),
                                       fmt::join(setup.kernel->parameters(), ",")));
  description_.add_history(fmt::format("support {} deg", setup.kernel->support()));
  if (setup.scale != 1) {
    description_.add_history(fmt::format("scaled by {} to the map's beam", setup.scale));
  }
}

Header CubeCards::cube() const {
  Header header = coordinates_;
  header.add_cards(description_);
  return header;
}

Header CubeCards::weights(bool is_own_file) const {
  Header header;
  header.set_text("EXTNAME", "WEIGHTS");
  header.add_cards(is_own_file ? cube() : coordinates_);
  header.remove_if([](const std::string& key) { return key == "BUNIT" || key == "TEMPSCAL"; });
  return header;
}

Header CubeCards::map(const std::string& name, const std::string& unit) const {
  Header header;
  header.set_text("EXTNAME", name);
  header.add_cards(cube());
  const bool has_sky_axes = header.has("CTYPE1");
  header.remove_if([&](const std::string& key) {
    static const std::regex of_cube("WCSAXES.?|VELREF|ALTR.*|BUNIT");
    static const std::regex second_axis("C[A-Z]{4}2");  // the spectral one of sight lines
    return io::sky::is_beyond_sky_axes(key) || std::regex_match(key, of_cube) ||
           (!has_sky_axes && std::regex_match(key, second_axis));
  });
  if (!unit.empty()) header.set_text("BUNIT", unit);
  return header;
}

}  // namespace skerry::workflows
