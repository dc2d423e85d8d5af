#include "workflows/cube/output.hpp"

#include "core/host_threads.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <map>
#include <mutex>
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
  header.set_text("CUNIT" + number, unit_of(axis.type));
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

/// The cards of the output's images: `coordinates` go into both, and `description` into the first.
struct OutputCards {
  io::fits::Header coordinates;
  io::fits::Header description;
};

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

/// The least and greatest finite value. Separate lanes let the loop vectorise.
template <class Real>
std::pair<Real, Real> finite_range(const Real* values, std::int64_t count) {
  constexpr int lanes = 16;
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  std::array<Real, lanes> low;
  std::array<Real, lanes> high;
  low.fill(infinity);
  high.fill(-infinity);
  const auto include = [&](int lane, Real value) {
    const Real finite_or_nan = value + 0 * value;
    low[lane] = finite_or_nan < low[lane] ? finite_or_nan : low[lane];
    high[lane] = finite_or_nan > high[lane] ? finite_or_nan : high[lane];
  };
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
#pragma GCC unroll 1
    for (int lane = 0; lane < lanes; ++lane) include(lane, values[i + lane]);
  }
  for (; i < count; ++i) include(0, values[i]);
  return {*std::min_element(low.begin(), low.end()), *std::max_element(high.begin(), high.end())};
}

}  // namespace

CubeOutput::CubeOutput(const CubeOptions& options, const CubeSetup& setup, int pixel_bytes,
                       std::string origin)
    : targets_(setup.target_count()), origin_(std::move(origin)) {
  axes_ = setup.map ? std::vector{setup.map->width(), setup.map->height()} : std::vector{targets_};
  if (!setup.map || options.as_hcgrid || setup.observation.has_spectra())
    axes_.push_back(setup.channels());
  SKERRY_REQUIRE(
      static_cast<double>(targets_) * static_cast<double>(setup.channels()) < 0x1p56,
      targets_ << " targets of " << setup.channels() << " channels are more than a file can hold");

  const OutputCards cards = output_cards(options, setup, origin_);
  io::fits::Header primary = cards.coordinates;
  primary.add_cards(cards.description);
  unit_ = primary.text("BUNIT");
  result_.attributes = {{"header", primary.bytes()}, {"source", origin_}};
  images_.resize(options.as_hcgrid ? 1 : 2);
  if (options.output.empty()) {
    make_arrays(setup, pixel_bytes);
  } else {
    images_[0].writer.emplace(file_.emplace(options.output), 0, pixel_bytes, axes_, primary);
    if (!options.as_hcgrid) {
      io::fits::Header weights;
      weights.set_text("EXTNAME", "WEIGHTS");
      weights.add_cards(cards.coordinates);
      images_[1].writer.emplace(*file_, images_[0].writer->end(), pixel_bytes, axes_, weights);
    }
    file_->resize(images_.back().writer->end());
  }

  if (options.plot.empty()) return;
  plot_.emplace(options.plot);
  preview_.emplace(setup);
  title_ = primary.text("OBJECT");
  if (title_.empty()) title_ = std::filesystem::path(options.inputs[0]).filename();
}

void CubeOutput::make_arrays(const CubeSetup& setup, int pixel_bytes) {
  const auto count = static_cast<std::size_t>(targets_ * setup.channels());
  require_result_memory(static_cast<double>(images_.size() * count * pixel_bytes + 16 * targets_));
  std::vector<std::pair<std::string, std::int64_t>> dimensions = {{"target", targets_}};
  if (setup.map) dimensions = {{"y", axes_[1]}, {"x", axes_[0]}};
  grid::Targets centres = setup.targets(0, targets_);
  result_.add("lon", dimensions, std::move(centres.lon), {{"units", "degree"}});
  result_.add("lat", dimensions, std::move(centres.lat), {{"units", "degree"}});
  if (axes_.size() > dimensions.size())
    dimensions.insert(dimensions.begin(), {"channel", axes_.back()});
  if (const auto& axis = setup.observation.spectral().axis;
      axis && dimensions[0].first == "channel") {
    std::vector<double> middles(setup.channels());
    for (std::size_t k = 0; k < middles.size(); ++k) middles[k] = axis->at(static_cast<double>(k));
    result_.add("channel", {dimensions[0]}, std::move(middles),
                {{"long_name", to_string(axis->type)}, {"units", unit_of(axis->type)}});
  }
  for (std::size_t k = 0; k < images_.size(); ++k) {
    images_[k].array = &result_.add(
        k == 0 ? "data" : "weights", dimensions,
        pixel_bytes == 4 ? Variable::Values(std::vector<float>(count)) : std::vector<double>(count),
        {{"coordinates", "lon lat"}});
  }
  if (!unit_.empty()) images_[0].array->attributes["units"] = unit_;
}

template <class Real>
void CubeOutput::write(grid::Quantity quantity, const Pass& block, const Real* values) {
  const bool is_mean = quantity == grid::Quantity::mean;
  Image& image = images_[is_mean ? 0 : 1];
  const std::int64_t contiguous = block.targets * (block.targets == targets_ ? block.channels : 1);
  std::mutex mutex;
  for_each_block(
      block.channels * block.targets, 1 << 17, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t at = first; at < last;) {
          const std::int64_t count = std::min(last - at, contiguous - at % contiguous);
          const std::int64_t channel = block.first_channel + at / block.targets;
          const std::int64_t pixel = channel * targets_ + block.first_target + at % block.targets;
          if (image.writer) {
            image.writer->write(pixel, count, values + at);
          } else {
            std::copy_n(values + at, count,
                        &std::get<std::vector<Real>>(image.array->values)[pixel]);
          }
          at += count;
        }
        const auto [low, high] = finite_range(values + first, last - first);
        const std::lock_guard<std::mutex> lock(mutex);
        image.low = std::min<double>(image.low, low);
        image.high = std::max<double>(image.high, high);
      });
  if (preview_ && is_mean) preview_->add(block, values);
}

template void CubeOutput::write(grid::Quantity, const Pass&, const float*);
template void CubeOutput::write(grid::Quantity, const Pass&, const double*);

Result CubeOutput::commit() {
  // Adding 0 turns -0 into 0, whichever a thread met first.
  for (Image& image : images_) {
    if (image.writer) image.writer->write_header(image.low + 0.0, image.high + 0.0);
  }
  if (preview_) preview_->draw(title_, unit_).write_png(*plot_, origin_);
  if (file_) file_->commit();
  if (plot_) plot_->commit();
  return std::move(result_);
}

}  // namespace skerry::workflows
