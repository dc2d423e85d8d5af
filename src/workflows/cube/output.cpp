#include "workflows/cube/output.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "grid/streaming_gridder.hpp"
#include "io/plot/charts.hpp"
#include "run/memory.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <mutex>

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
    : pixel_bytes_(pixel_bytes), targets_(setup.target_count()), origin_(std::move(origin)) {
  axes = setup.map ? std::vector{setup.map->width, setup.map->height} : std::vector{targets_};
  const bool has_spectra =
      setup.observation.is_sdfits() || setup.observation.tables[0].channels > 1;
  if (!setup.map || options.as_hcgrid || has_spectra) axes.push_back(setup.channels());
  SKERRY_REQUIRE(
      static_cast<double>(targets_) * static_cast<double>(setup.channels()) < 0x1p56,
      targets_ << " targets of " << setup.channels() << " channels are more than a file can hold");

  sky_ = setup.map ? Dimensions{{"y", axes[1]}, {"x", axes[0]}} : Dimensions{{"target", targets_}};
  const CubeCards cards(options, setup, origin_);
  const Header primary = cards.cube();
  unit_ = primary.text("BUNIT");
  result_.attributes = {{"header", primary.bytes()}, {"source", origin_}};
  add_cube(options, setup, cards);
  add_maps(options, setup, cards);
  if (!result_.variables.empty()) {
    grid::Targets centres = setup.targets(0, targets_);
    result_.add("lon", sky_, std::move(centres.lon), {{"units", "degree"}});
    result_.add("lat", sky_, std::move(centres.lat), {{"units", "degree"}});
  }

  if (options.plot.empty()) return;
  plot_.emplace(options.plot);
  preview_ = std::make_unique<Preview>(setup);
  title_ = primary.text("OBJECT");
  if (title_.empty()) title_ = std::filesystem::path(options.inputs[0]).filename();
}

CubeOutput::~CubeOutput() = default;

void CubeOutput::add_to_file(Image& image, const std::string& path,
                             const std::vector<std::int64_t>& shape, const Header& cards) {
  if (!path.empty()) files_.emplace_back(path);
  const std::int64_t start = path.empty() ? end_ : 0;
  end_ = image.writer.emplace(files_.back(), start, pixel_bytes_, shape, cards).end();
  files_.back().resize(end_);
}

void CubeOutput::add_array(Image& image, const std::string& name, const Dimensions& dimensions,
                           const std::string& unit) {
  std::size_t count = 1;
  for (const auto& [dimension, length] : dimensions) count *= length;
  image.array = &result_.add(
      name, dimensions,
      pixel_bytes_ == 4 ? Variable::Values(std::vector<float>(count)) : std::vector<double>(count),
      {{"coordinates", "lon lat"}});
  if (!unit.empty()) image.array->attributes["units"] = unit;
}

void CubeOutput::add_cube(const CubeOptions& options, const CubeSetup& setup,
                          const CubeCards& cards) {
  if (!setup.cube_file.empty()) {
    if (cards.has_stokes_axis()) axes.push_back(1);
    add_to_file(mean_, setup.cube_file, axes, cards.cube());
    if (!options.no_weight)
      add_to_file(weights_, setup.weight_file, axes, cards.weights(!setup.weight_file.empty()));
    return;
  }
  const std::int64_t bytes = targets_ * setup.channels() * pixel_bytes_;
  require_result_memory(static_cast<double>((options.no_weight ? 1 : 2) * bytes + 16 * targets_));
  Dimensions dimensions = sky_;
  if (axes.size() > sky_.size()) dimensions.insert(dimensions.begin(), {"channel", axes.back()});
  if (const auto& axis = setup.observation.spectral.axis;
      axis && dimensions[0].first == "channel") {
    std::vector<double> middles(setup.channels());
    for (std::size_t k = 0; k < middles.size(); ++k) middles[k] = axis->at(static_cast<double>(k));
    result_.add("channel", {dimensions[0]}, std::move(middles),
                {{"long_name", to_string(axis->type)}, {"units", unit_of(axis->type)}});
  }
  add_array(mean_, "data", dimensions, unit_);
  if (!options.no_weight) add_array(weights_, "weights", dimensions, "");
}

void CubeOutput::add_maps(const CubeOptions& options, const CubeSetup& setup,
                          const CubeCards& cards) {
  const std::array<std::string, grid::detail::measures> names = {"mom0", "mom1", "mom2", "noise"};
  const std::array<std::string, grid::detail::measures> units = {times_velocity(unit_), "km/s",
                                                                 "km/s", unit_};
  const std::vector<std::int64_t> shape(axes.begin(), axes.begin() + (setup.map ? 2 : 1));
  for (std::size_t k = 0; k < names.size(); ++k) {
    const std::optional<std::string>& path = names[k] == "noise" ? options.noise : options.moments;
    if (!path) continue;
    if (path->empty()) {
      add_array(maps_[k], names[k], sky_, units[k]);
    } else {
      const bool starts_file = k == 0 || names[k] == "noise";
      add_to_file(maps_[k], starts_file ? *path : "", shape,
                  cards.map(upper_case(names[k]), units[k]));
    }
  }
}

template <class Real>
void CubeOutput::write(Image& image, const Pass& block, const Real* values) {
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
}

template <class Real>
void CubeOutput::write(grid::Quantity quantity, const Pass& block, const Real* values) {
  const bool is_mean = quantity == grid::Quantity::mean;
  write(is_mean ? mean_ : weights_, block, values);
  if (preview_ && is_mean) preview_->add(block, values);
}

template <class Real>
void CubeOutput::write_maps(const Pass& pass, const std::vector<double>& maps) {
  for (int k = 0; k < grid::detail::measures; ++k) {
    if (!maps_[k].is_wanted()) continue;
    const std::vector<Real> values(maps.begin() + k * pass.targets,
                                   maps.begin() + (k + 1) * pass.targets);
    write(maps_[k], {pass.first_target, pass.targets, 0, 1}, values.data());
  }
}

template void CubeOutput::write(grid::Quantity, const Pass&, const float*);
template void CubeOutput::write(grid::Quantity, const Pass&, const double*);
template void CubeOutput::write_maps<float>(const Pass&, const std::vector<double>&);
template void CubeOutput::write_maps<double>(const Pass&, const std::vector<double>&);

Result CubeOutput::commit() {
  const auto finish = [](Image& image) {
    // Adding 0 turns -0 into 0, whichever a thread met first.
    if (image.writer) image.writer->write_header(image.low + 0.0, image.high + 0.0);
  };
  finish(mean_);
  finish(weights_);
  for (Image& image : maps_) finish(image);
  if (preview_) preview_->draw(title_, unit_).write_png(*plot_, origin_);
  for (io::OutputFile& file : files_) file.commit();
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
  observation.read<double>(0, table.rows, {}, {lon.data(), lat.data(), nullptr, nullptr});
  const auto order = grid::detail::healpix_order(backend, lon, lat, sigma);
  const io::fits::File& file = *table.file;
  const std::int64_t next =
      copy_reordered(file, file.hdus[0], table.data.field.row_bytes, order, output, 0);
  copy_reordered(file, file.hdus[1], table.lon.row_bytes, order, output, next);
}

}  // namespace skerry::workflows
