#include "workflows/cube/output.hpp"

#include "core/host_threads.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <mutex>

namespace skerry::workflows {
namespace {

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
    result_.add(
        "channel", {dimensions[0]}, std::move(middles),
        {{"long_name", to_string(axis->type)}, {"units", axis->is_velocity() ? "m/s" : "Hz"}});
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
