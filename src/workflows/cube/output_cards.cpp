#include "workflows/cube/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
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
  using io::sky::RestFrame;
  header.remove_if([](const std::string& key) {
    static const std::regex spectral(
        "WCSAXES.?|RESTF.*|RESTWAV.?|SPECSYS.?|VELOSYS.?|VELREF|ALTR.*");
    return io::sky::is_beyond_sky_axes(key) || std::regex_match(key, spectral);
  });
  const io::sky::SpectralAxis& axis = plan.axis.value();
  header.set_text("CTYPE" + number, to_string(axis.type));
  header.set_text("CUNIT" + number, axis.is_velocity() ? "m/s" : "Hz");
  header.set_number("CRPIX" + number, 1);
  header.set_number("CRVAL" + number, axis.start);
  header.set_number("CDELT" + number, axis.step);
  // Beside a CD matrix, CDELT does not count.
  if (header.has("CD1_1") || header.has("CD1_2")) header.set_number("CD3_3", axis.step);

  header.set_text("SPECSYS", to_string(plan.frame));
  // AIPS has no code for relativistic velocities, and would take them for optical ones.
  if (axis.type != io::sky::SpectralType::relativistic) {
    const std::map<RestFrame, int> aips = {
        {RestFrame::lsrk, 1}, {RestFrame::heliocentric, 2}, {RestFrame::topocentric, 3}};
    header.set_integer("VELREF", (aips.count(plan.frame) != 0 ? aips.at(plan.frame) : 0) +
                                     (plan.is_radio ? 256 : 0));
  }
  if (std::isnan(axis.rest)) return;
  header.set_number("RESTFRQ", axis.rest, "[Hz]");
  if (axis.is_velocity()) return;
  header.set_number("ALTRVAL", 0);
  header.set_number("ALTRPIX", 1 + axis.channel_of(axis.rest));
}

/// The target's third axis describes all of the input's channels, so it follows the selection.
void follow_selection(Header& header, const io::sky::ChannelPick& pick) {
  if ((pick.first == 0 && pick.average == 1) || !header.has("CTYPE3")) return;
  const auto average = static_cast<double>(pick.average);
  header.set_number("CRPIX3",
                    1 + (header.number("CRPIX3").value_or(0) - pick.input_pixel(0)) / average);
  const char* step = header.has("CD3_3") ? "CD3_3" : "CDELT3";
  header.set_number(step, header.number(step).value_or(1) * average);
}

Header coordinate_cards(const CubeOptions& options, const CubeSetup& setup) {
  const io::sky::Observation& observation = setup.observation;
  Header header = setup.map ? setup.map->header() : Header();
  header.remove_if([&](const std::string& key) {
    return is_structural(key) || !(options.as_hcgrid || io::sky::is_wcs_keyword(key));
  });
  const io::sky::Frame& frame = observation.frame();
  if (setup.map && setup.map->frame().radesys.empty() && !frame.radesys.empty()) {
    header.set_text("RADESYS", frame.radesys);
    if (frame.equinox > 0) header.set_number("EQUINOX", frame.equinox);
  }
  if (observation.spectral().axis) {
    set_spectral_axis(header, setup.map ? "3" : "2", observation.spectral());
  } else {
    follow_selection(header, observation.channels());
  }
  return header;
}

}  // namespace

OutputCards output_cards(const CubeOptions& options, const CubeSetup& setup,
                         const std::string& origin) {
  OutputCards cards{coordinate_cards(options, setup), Header()};
  const auto set_if_known = [&](const std::string& key, const std::string& text) {
    if (text.empty()) return;
    cards.coordinates.remove_if([&](const std::string& other) { return other == key; });
    cards.description.set_text(key, text);
  };
  const io::sky::Description& description = setup.observation.description();
  // HCGrid's output is in its input's unit, as that spells it.
  const io::sky::BrightnessUnit& unit = setup.observation.unit();
  set_if_known("BUNIT",
               options.as_hcgrid ? setup.observation.tables()[0].data.field.unit : unit.name);
  if (!options.as_hcgrid) set_if_known("TEMPSCAL", unit.scale);
  set_if_known("OBJECT", description.object);
  set_if_known("TELESCOP", description.telescope);
  set_if_known("INSTRUME", description.frontend);
  set_if_known("OBSERVER", description.observer);
  set_if_known("DATE-OBS", description.date);
  set_if_known("CREATOR", origin);
  if (setup.map_beam) {
    cards.coordinates.remove_if(
        [](const std::string& key) { return key == "BMAJ" || key == "BMIN" || key == "BPA"; });
    cards.description.set_number("BMAJ", setup.map_beam->major, "[deg]");
    cards.description.set_number("BMIN", setup.map_beam->minor, "[deg]");
    cards.description.set_number("BPA", setup.map_beam->angle, "[deg]");
  }
  cards.description.add_history(options.command);
  cards.description.add_history(fmt::format("kernel {} {}", to_string(setup.kernel->shape()),
                                            fmt::join(setup.kernel->parameters(), ",")));
  cards.description.add_history(fmt::format("support {} deg", setup.kernel->support()));
  if (setup.scale != 1) {
    cards.description.add_history(fmt::format("scaled by {} to the map's beam", setup.scale));
  }
  return cards;
}

}  // namespace skerry::workflows
