#include "workflows/cube/output.hpp"

#include "core/host_threads.hpp"
#include "grid/streaming_gridder.hpp"
#include "io/plot/charts.hpp"
#include "run/memory.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <mutex>
#include <regex>

namespace skerry::workflows {
namespace {

namespace plot = io::plot;

constexpr std::int64_t most_cells = 1400;  // a side
constexpr std::int64_t most_spectra = 8;

/// Ticks where round values of the axis's own coordinate cross the map's middle row or column.
plot::Axis sky_axis(const io::sky::SkyMap& map, int axis) {
  constexpr int steps = 1024;
  const std::array<double, 2> size = {static_cast<double>(map.width),
                                      static_cast<double>(map.height)};
  std::vector<double> pixels;
  for (int i = 0; i <= steps; ++i) {
    for (const int k : {0, 1})
      pixels.push_back(size[k] * (k == axis ? 1.0 * i / steps : 0.5) - 0.5);
  }
  const bool is_longitude = map.latitude_is_first() == (axis == 1);
  const io::sky::Positions line = map.to_sky(pixels);
  std::vector<double> angle = is_longitude ? line.lon : line.lat;
  double travel = 0;
  for (int i = 1; i <= steps; ++i) {
    const double change = std::remainder(angle[i] - angle[i - 1], 360);
    if (std::isnan(change)) continue;
    angle[i] = angle[i - 1] + change;
    travel += std::fabs(change);
  }
  const std::string ctype = map.header.text(axis == 0 ? "CTYPE1" : "CTYPE2");
  plot::Axis result{ctype.substr(0, ctype.find('-')) + " [deg]", {}};
  const double step = travel > 200 ? 60 : plot::round_step(travel, 4);
  for (int i = 1; i <= steps && travel > 0; ++i) {
    const double round = step * std::floor(std::max(angle[i - 1], angle[i]) / step);
    if (std::isnan(angle[i] - angle[i - 1]) || round <= std::min(angle[i - 1], angle[i])) continue;
    const double at = (i - 1 + (round - angle[i - 1]) / (angle[i] - angle[i - 1])) / steps;
    if (!result.ticks.empty() && at - result.ticks.back().at < 0.13) continue;
    const double shown = is_longitude ? round - 360 * std::floor(round / 360 + 1e-12) : round;
    result.ticks.push_back({at, plot::tick_label(shown, step)});
  }
  return result;
}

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

/// The cards that go into both of the output's images, and those for the first alone.
std::pair<Header, Header> output_cards(const CubeOptions& options, const CubeSetup& setup,
                                       const std::string& origin) {
  Header coordinates = coordinate_cards(options, setup);
  Header own;
  const auto set_if_known = [&](const std::string& key, const std::string& text) {
    if (text.empty()) return;
    coordinates.remove_if([&](const std::string& other) { return other == key; });
    own.set_text(key, text);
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
  set_if_known("CREATOR", origin);
  if (setup.map_beam) {
    coordinates.remove_if(
        [](const std::string& key) { return key == "BMAJ" || key == "BMIN" || key == "BPA"; });
    own.set_number("BMAJ", setup.map_beam->major, "[deg]");
    own.set_number("BMIN", setup.map_beam->minor, "[deg]");
    own.set_number("BPA", setup.map_beam->angle, "[deg]");
  }
  own.add_history(options.command);
  own.add_history(fmt::format("kernel {} {}", to_string(setup.kernel->shape()),
                              fmt::join(setup.kernel->parameters(), ",")));
  own.add_history(fmt::format("support {} deg", setup.kernel->support()));
  if (setup.scale != 1) {
    own.add_history(fmt::format("scaled by {} to the map's beam", setup.scale));
  }
  return {coordinates, own};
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

/// Copies an image's bytes as lists of order.size() items of `item_bytes`, each list reordered.
/// Returns where the next HDU starts.
std::int64_t copy_reordered(const io::fits::File& input, const io::fits::Hdu& hdu,
                            std::int64_t item_bytes, const std::vector<std::uint32_t>& order,
                            const io::OutputFile& output, std::int64_t offset) {
  Header header = hdu.header;
  header.remove_if([](const std::string& key) { return key == "CHECKSUM" || key == "DATASUM"; });
  output.write(offset, header.bytes());
  offset += static_cast<std::int64_t>(header.bytes().size());
  const auto rows = static_cast<std::int64_t>(order.size());
  const std::int64_t bytes = hdu.pixel_count() * hdu.pixels.element_bytes;
  for (std::int64_t start = 0; start < bytes; start += rows * item_bytes) {
    const std::string list = input.bytes.read_text(hdu.data_offset + start, rows * item_bytes);
    for_each_block(rows, 1 + (1 << 20) / item_bytes, [&](std::int64_t first, std::int64_t last) {
      std::string sorted;
      for (std::int64_t i = first; i < last; ++i)
        sorted.append(list, order[i] * item_bytes, item_bytes);
      output.write(offset + start + first * item_bytes, sorted);
    });
  }
  const std::int64_t end = offset + io::fits::padded_to_blocks(bytes);
  output.write(offset + bytes, std::string(end - offset - bytes, '\0'));
  return end;
}

}  // namespace

/// The picture of a result, gathered as the result goes by: a map's mean over its channels, the
/// spectra of the first sight lines, or the value of each.
class Preview {
 public:
  explicit Preview(const CubeSetup& setup) : setup_(setup) {
    if (setup.map) {
      shrink_ = ceil_div(std::max(setup.map->width, setup.map->height), most_cells);
      width_ = ceil_div(setup.map->width, shrink_);
      height_ = ceil_div(setup.map->height, shrink_);
    } else {
      height_ = setup.channels();
      width_ = height_ > 1 ? std::min(setup.target_count(), most_spectra) : setup.target_count();
    }
    sums_.resize(width_ * height_);
    counts_.resize(width_ * height_);
  }

  /// `values` is [channel][target] for `block`.
  template <class Real>
  void add(const Pass& block, const Real* values) {
    const std::int64_t row_length = setup_.row_length();
    for (std::int64_t channel = 0; channel < block.channels; ++channel) {
      for (std::int64_t i = 0; i < block.targets; ++i) {
        const std::int64_t target = block.first_target + i;
        if (row_length == 0 && target >= width_) break;
        const std::int64_t cell =
            row_length == 0
                ? (block.first_channel + channel) * width_ + target
                : target / row_length / shrink_ * width_ + target % row_length / shrink_;
        const Real value = values[channel * block.targets + i];
        if (!std::isfinite(value)) continue;
        sums_[cell] += value;
        counts_[cell] += 1;
      }
    }
  }

  plot::Canvas draw(const std::string& title, const std::string& unit) const {
    std::vector<double> means(sums_.size());
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] = counts_[i] > 0 ? sums_[i] / counts_[i] : NAN;
    const std::string in_unit = unit.empty() ? "" : " [" + unit + "]";
    if (setup_.map) {
      const std::string what =
          setup_.channels() > 1 ? fmt::format("mean of {} channels", setup_.channels()) : "value";
      return plot::draw(plot::Raster{title, width_, height_, std::move(means), what + in_unit,
                                     sky_axis(*setup_.map, 0), sky_axis(*setup_.map, 1)});
    }

    plot::Chart chart;
    chart.title = title;
    chart.y_title = "value" + in_unit;
    if (height_ == 1) {
      chart.x_title = "sight line";
      auto& points = chart.series.emplace_back().points;
      for (std::int64_t t = 0; t < width_; ++t)
        points.push_back({static_cast<double>(t + 1), means[t]});
      return plot::draw(chart);
    }
    const auto& axis = setup_.observation.spectral.axis;
    const bool is_velocity = axis && axis->is_velocity();
    chart.x_title = is_velocity ? "velocity [km/s]" : axis ? "frequency [MHz]" : "input channel";
    const io::sky::Positions& at = setup_.sight_lines.positions;
    for (std::int64_t t = 0; t < width_; ++t) {
      plot::Series& series = chart.series.emplace_back();
      series.name = fmt::format("{:.4f}, {:.4f}", at.lon[t], at.lat[t]);
      for (std::int64_t channel = 0; channel < height_; ++channel) {
        const double x = axis ? axis->at(static_cast<double>(channel)) / (is_velocity ? 1e3 : 1e6)
                              : setup_.observation.channels().input_pixel(channel);
        series.points.push_back({x, means[channel * width_ + t]});
      }
    }
    return plot::draw(chart);
  }

 private:
  const CubeSetup& setup_;
  std::int64_t shrink_ = 1;  ///< pixels a side that make one cell
  std::int64_t width_, height_;
  std::vector<double> sums_, counts_;
};

CubeOutput::CubeOutput(const CubeOptions& options, const CubeSetup& setup, int pixel_bytes,
                       std::string origin)
    : targets_(setup.target_count()), origin_(std::move(origin)) {
  axes = setup.map ? std::vector{setup.map->width, setup.map->height} : std::vector{targets_};
  const bool has_spectra =
      setup.observation.is_sdfits() || setup.observation.tables[0].channels > 1;
  if (!setup.map || options.as_hcgrid || has_spectra) axes.push_back(setup.channels());
  SKERRY_REQUIRE(
      static_cast<double>(targets_) * static_cast<double>(setup.channels()) < 0x1p56,
      targets_ << " targets of " << setup.channels() << " channels are more than a file can hold");

  const auto [coordinates, own] = output_cards(options, setup, origin_);
  Header primary = coordinates;
  primary.add_cards(own);
  unit_ = primary.text("BUNIT");
  result_.attributes = {{"header", primary.bytes()}, {"source", origin_}};
  images_.resize(options.as_hcgrid ? 1 : 2);
  if (options.output.empty()) {
    make_arrays(setup, pixel_bytes);
  } else {
    images_[0].writer.emplace(file_.emplace(options.output), 0, pixel_bytes, axes, primary);
    if (!options.as_hcgrid) {
      Header weights;
      weights.set_text("EXTNAME", "WEIGHTS");
      weights.add_cards(coordinates);
      images_[1].writer.emplace(*file_, images_[0].writer->end(), pixel_bytes, axes, weights);
    }
    file_->resize(images_.back().writer->end());
  }

  if (options.plot.empty()) return;
  plot_.emplace(options.plot);
  preview_ = std::make_unique<Preview>(setup);
  title_ = primary.text("OBJECT");
  if (title_.empty()) title_ = std::filesystem::path(options.inputs[0]).filename();
}

CubeOutput::~CubeOutput() = default;

void CubeOutput::make_arrays(const CubeSetup& setup, int pixel_bytes) {
  const auto count = static_cast<std::size_t>(targets_ * setup.channels());
  require_result_memory(static_cast<double>(images_.size() * count * pixel_bytes + 16 * targets_));
  std::vector<std::pair<std::string, std::int64_t>> dimensions = {{"target", targets_}};
  if (setup.map) dimensions = {{"y", axes[1]}, {"x", axes[0]}};
  grid::Targets centres = setup.targets(0, targets_);
  result_.add("lon", dimensions, std::move(centres.lon), {{"units", "degree"}});
  result_.add("lat", dimensions, std::move(centres.lat), {{"units", "degree"}});
  if (axes.size() > dimensions.size())
    dimensions.insert(dimensions.begin(), {"channel", axes.back()});
  if (const auto& axis = setup.observation.spectral.axis;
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

void write_sorted_input(const io::OutputFile& output, const std::string& input, Backend backend,
                        double sigma) {
  const io::sky::Observation observation({input}, {}, {});
  const io::sky::SampleTable& table = observation.tables[0];
  SKERRY_REQUIRE(table.layout == io::sky::Layout::hcgrid,
                 input << ": --sorted_file needs an input in HCGrid's layout, not a table");
  std::vector<double> lon(table.rows);
  std::vector<double> lat(table.rows);
  observation.read<double>(0, table.rows, 0, 0, {lon.data(), lat.data(), nullptr, nullptr});
  const auto order = grid::detail::healpix_order(backend, lon, lat, sigma);
  const io::fits::File& file = *table.file;
  const std::int64_t next =
      copy_reordered(file, file.hdus[0], table.data.field.row_bytes, order, output, 0);
  copy_reordered(file, file.hdus[1], table.lon.row_bytes, order, output, next);
}

}  // namespace skerry::workflows
