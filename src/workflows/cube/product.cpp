#include "workflows/cube/product.hpp"

#include "core/host_threads.hpp"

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

Product::Product(const GridRequest& request, const GridSetup& setup, int pixel_bytes,
                 std::string origin)
    : targets_(setup.target_count()), origin_(std::move(origin)), file_(request.output) {
  axes_ = setup.map ? std::vector{setup.map->width(), setup.map->height()} : std::vector{targets_};
  if (!setup.map || request.as_hcgrid || setup.observation.has_spectra())
    axes_.push_back(setup.channels());
  SKERRY_REQUIRE(static_cast<double>(targets_) * static_cast<double>(setup.channels()) < 0x1p56,
                 request.output << ": " << targets_ << " targets of " << setup.channels()
                                << " channels are more than a file can hold");

  const OutputCards cards = output_cards(request, setup, origin_);
  io::fits::Header primary = cards.coordinates;
  primary.add_cards(cards.description);
  images_.push_back({{file_, 0, pixel_bytes, axes_, primary}});
  if (!request.as_hcgrid) {
    io::fits::Header weights;
    weights.set_text("EXTNAME", "WEIGHTS");
    weights.add_cards(cards.coordinates);
    images_.push_back({{file_, images_[0].writer.end(), pixel_bytes, axes_, weights}});
  }
  file_.resize(images_.back().writer.end());

  if (request.plot.empty()) return;
  plot_.emplace(request.plot);
  preview_.emplace(setup);
  unit_ = primary.text("BUNIT");
  title_ = primary.text("OBJECT");
  if (title_.empty()) title_ = std::filesystem::path(request.inputs[0]).filename();
}

template <class Real>
void Product::write(grid::Quantity quantity, const Pass& block, const Real* values) {
  const bool is_mean = quantity == grid::Quantity::mean;
  Image& image = images_[is_mean ? 0 : 1];
  const std::int64_t contiguous = block.targets * (block.targets == targets_ ? block.channels : 1);
  std::mutex mutex;
  for_each_block(
      block.channels * block.targets, 1 << 17, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t at = first; at < last;) {
          const std::int64_t count = std::min(last - at, contiguous - at % contiguous);
          const std::int64_t channel = block.first_channel + at / block.targets;
          image.writer.write(channel * targets_ + block.first_target + at % block.targets, count,
                             values + at);
          at += count;
        }
        const auto [low, high] = finite_range(values + first, last - first);
        const std::lock_guard<std::mutex> lock(mutex);
        image.low = std::min<double>(image.low, low);
        image.high = std::max<double>(image.high, high);
      });
  if (preview_ && is_mean) preview_->add(block, values);
}

template void Product::write(grid::Quantity, const Pass&, const float*);
template void Product::write(grid::Quantity, const Pass&, const double*);

void Product::commit() {
  // Adding 0 turns -0 into 0, whichever a thread met first.
  for (Image& image : images_) image.writer.write_header(image.low + 0.0, image.high + 0.0);
  if (preview_) preview_->draw(title_, unit_).write_png(*plot_, origin_);
  file_.commit();
  if (plot_) plot_->commit();
}

}  // namespace skerry::workflows
