// Alignment, baselines, moments and noise, each against its definition.

#include "grid/problem.hpp"
#include "grid/streaming_gridder.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <array>

namespace skerry::testing::grid_tests {
namespace {

using grid::detail::ChannelEdges;
using grid::detail::Preparation;

/// Positive spectra of `inputs` channels, and a gridder with a preparation for them.
template <class Real>
struct Observed {
  Problem<Real> problem;
  std::vector<ChannelEdges> edges;
  std::unique_ptr<grid::detail::StreamingGridder<Real>> gridder;

  Observed(std::int64_t inputs, int samples)
      : problem({grid::KernelShape::gauss1d, {0.05}, 0.2}, scatter(0, 40, 0.2, 19, 1),
                scatter(0, 40, 0.3, samples, 2), inputs, grid::Weighting::by_sample),
        edges(samples) {
    for (Real& value : problem.values) value += 5;
    for (Real& weight : problem.weights) weight += 1;
  }

  Result<Real> run(Backend backend, std::int64_t channels, const Preparation& preparation) {
    gridder = make_for<grid::detail::StreamingGridder<Real>>(backend, problem.targets,
                                                             problem.kernel, channels);
    gridder->set_preparation(preparation);
    const auto fill = [&](std::int64_t first, std::int64_t count,
                          const grid::detail::Batch<Real>& to) {
      const grid::HostSamples<Real> rows = problem.samples(first, first + count);
      std::copy_n(rows.lon, count, to.lon);
      std::copy_n(rows.lat, count, to.lat);
      std::copy_n(rows.values, count * problem.channels, to.values);
      std::copy_n(rows.weights, count, to.weights);
      std::copy_n(&edges[first], count, to.edges);
      return grid::detail::Blanks::unknown;
    };
    gridder->stream({problem.count(), 170, problem.weighting, fill});
    const std::vector<Real> planes(channels * problem.targets.lon.size());
    Result<Real> result{planes, planes};
    gridder->read(grid::Quantity::mean, 0, channels, result.mean.data());
    gridder->read(grid::Quantity::weight, 0, channels, result.weight.data());
    return result;
  }

  /// The same spectra on the output's channels, with a weight for each.
  Problem<Real> resampled(std::int64_t channels) const {
    Problem<Real> aligned(problem.kernel, problem.targets, problem.places, channels,
                          grid::Weighting::by_channel);
    for (std::int64_t at = 0; at < problem.count() * channels; ++at) {
      const std::int64_t row = at / channels;
      const double width = std::fabs(edges[row].width);
      const double low =
          std::min(edges[row].at(at % channels, 0), edges[row].at(at % channels + 1, 0));
      double sum = 0;
      double total = 0;
      for (double j = std::max(std::floor(low), 0.0);
           j < std::min<double>(low + width, problem.channels); ++j) {
        const double value = problem.values[row * problem.channels + static_cast<std::int64_t>(j)];
        const double share = (std::min(low + width, j + 1) - std::max(low, j)) / width;
        sum += std::isnan(value) ? 0 : share * value;
        total += std::isnan(value) ? 0 : share;
      }
      aligned.values[at] = static_cast<Real>(sum / total);
      aligned.weights[at] = static_cast<Real>(total * problem.weights[row]);
    }
    return aligned;
  }
};

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

TEMPLATE_TEST_CASE("shifted spectra count by their overlap, on either path", "[grid]", float,
                   double) {
  FOR_EACH_BACKEND();
  const bool is_shift = GENERATE(true, false);
  const std::int64_t channels = GENERATE(3, 21, 1300);
  const bool has_blanks = GENERATE(false, true);
  CAPTURE(is_shift, channels, has_blanks);
  const std::int64_t inputs = channels + 7;
  Observed<TestType> observed(inputs, 300);
  const RandomSequence random(5);
  for (std::int64_t row = 0; row < 300; ++row) {
    // Sixteenths keep the overlaps far from the least that counts, or on none.
    const double shift = std::floor(640 * random.uniform(2 * row) - 320) / 16 + 1.0 / 8192;
    const double width = 1 + std::floor(7 * random.uniform(2 * row + 1) - 3) / 4096;
    observed.edges[row] = row % 5 == 0   ? ChannelEdges{static_cast<double>(inputs) + shift, -width}
                          : row % 5 == 1 ? ChannelEdges{std::round(shift), 1}
                                         : ChannelEdges{shift, width};
    if (has_blanks && row % 7 == 0) observed.problem.values[row * inputs + row % inputs] = NAN;
  }
  const auto result = observed.run(backend, channels, {0, inputs, 0, {}, is_shift, true});
  CHECK(observed.resampled(channels).error(result) <= 1);
}

TEMPLATE_TEST_CASE("a baseline takes a polynomial away and leaves the line", "[grid]", float,
                   double) {
  FOR_EACH_BACKEND();
  const int order = GENERATE(0, 3, 12);
  CAPTURE(order);
  constexpr std::int64_t channels = 301;
  Observed<TestType> observed(channels, 60);
  Preparation preparation{0, channels, 0, {}, true, false, order, {}};
  for (std::int64_t k = 0; k < channels; ++k) preparation.is_fitted.push_back(k < 140 || k >= 150);
  for (std::int64_t at = 0; at < 60 * channels; ++at) {
    const std::int64_t row = at / channels;
    const std::int64_t k = at % channels;
    const double x = (static_cast<double>(k) - 150) / 150;
    const bool is_blank = at % 37 == 0 || (row % 30 == 9 && k >= order);
    observed.problem.values[at] =
        static_cast<TestType>(is_blank ? NAN
                                       : std::cos(static_cast<double>(row)) * std::pow(x, order) +
                                             2 + (preparation.is_fitted[k] ? 0 : 1));
  }
  const auto result = observed.run(backend, channels, preparation);
  CHECK(observed.gridder->spectra_without_baseline() == 2);
  double worst = 0;
  for (std::size_t at = 0; at < result.mean.size(); ++at) {
    const double error = std::fabs(result.mean[at] - (preparation.is_fitted[at / 19] ? 0.0 : 1.0));
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  CHECK(worst < (sizeof(TestType) == 4 ? 5e-6 : 1e-12));  // some roundings of values near 3
}

TEMPLATE_TEST_CASE("moments and noise are those of the cube", "[grid]", float, double) {
  FOR_EACH_BACKEND();
  const std::int64_t channels = GENERATE(6, 77, 78);
  Observed<TestType> observed(channels, 200);
  for (std::int64_t row = 0; row < 200; ++row) observed.problem.values[row * channels + 2] = NAN;
  const auto result = observed.run(backend, channels, {0, channels, 0, {}, true});
  grid::detail::Measurements wanted{-2, {}, {}, -12.5, {}, 1000};
  for (std::int64_t k = 0; k < channels; ++k) {
    wanted.velocities.push_back(3.0 * static_cast<double>(k) - 40);
    wanted.widths.push_back(3);
    wanted.is_noise.push_back(k != 4);
  }
  const std::vector<double> maps = observed.gridder->measure(wanted);
  for (std::int64_t t = 0; t < 19; ++t) {
    std::array<double, 3> sums{};
    std::vector<double> quiet;
    for (std::int64_t k = 0; k < channels; ++k) {
      const double x = -2 * result.mean[k * 19 + t];
      if (std::isfinite(x) && k != 4) quiet.push_back(x);
      for (int n = 0; n < 3 && x > wanted.clip; ++n)
        sums[n] += x * std::pow(wanted.velocities[k], n);
    }
    const double level = median_of(quiet);
    for (double& x : quiet) x = std::fabs(x - level);
    const double centre = sums[1] / sums[0];
    const auto near = [](double value) { return Catch::Matchers::WithinRel(value, 1e-6); };
    CHECK_THAT(maps[t], near(3 * sums[0]));
    CHECK_THAT(maps[19 + t], near(centre));
    CHECK_THAT(maps[38 + t], near(std::sqrt(sums[2] / sums[0] - centre * centre)));
    CHECK_THAT(maps[57 + t], near(1.4826022 * median_of(quiet)));
  }
}

}  // namespace skerry::testing::grid_tests
