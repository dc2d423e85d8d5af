#include "grid_problem.hpp"
#include "core/host_threads.hpp"
#include "support/direct_sum.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/error.hpp>
#include <skerry/core/random.hpp>

#include <cmath>
#include <string>

namespace skerry::perf {
namespace {

constexpr double centre_lon = 60;
constexpr double centre_lat = 30;
constexpr double field_size = 5;

GridProblem empty_problem(int side, double fwhm_arcsec, double sigmas, std::int64_t count,
                          std::int64_t channels) {
  const double sigma = fwhm_arcsec / 3600 / std::sqrt(8 * M_LN2);
  GridProblem problem{
      {{}, {}, side}, grid::Kernel(grid::KernelShape::gauss1d, {sigma}, sigmas * sigma), channels};
  const double sin_lat = std::sin(centre_lat * degree);
  const double cos_lat = std::cos(centre_lat * degree);
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const double x = (column + 1 - side / 2.0) * field_size / side * degree;
      const double y = (row + 1 - side / 2.0) * field_size / side * degree;
      const double up = std::sqrt(1 - x * x - y * y);
      problem.targets.lon.push_back(centre_lon +
                                    std::atan2(-x, up * cos_lat - y * sin_lat) / degree);
      problem.targets.lat.push_back(std::asin(up * sin_lat + y * cos_lat) / degree);
    }
  }
  problem.lon.resize(count);
  problem.lat.resize(count);
  problem.values.resize(count * channels);
  return problem;
}

/// `u` and `v` run from 0 to 1 across the field.
void place(GridProblem& problem, std::int64_t i, double u, double v) {
  problem.lon[i] = centre_lon + (u - 0.5) * field_size / std::cos(centre_lat * degree);
  problem.lat[i] = centre_lat + (v - 0.5) * field_size;
}

double scans_of(std::int64_t count) { return std::floor(std::sqrt(count) / 2); }

/// Adds a spectrum by the overlap of its channels with the output's.
void add_shifted(const GridProblem& problem, std::size_t i, testing::DirectSum& direct) {
  const std::int64_t channels = problem.channels;
  const double offset = problem.edges[i].offset;
  const double width = problem.edges[i].width;
  std::vector<double> means(channels);
  std::vector<double> weights(channels);
  for (std::int64_t k = 0; k < channels; ++k) {
    const double low = offset + width * static_cast<double>(k);
    for (auto j = max<std::int64_t>(std::llround(low) - 1, 0); j < channels && j < low + width;
         ++j) {
      const double share = positive_part(min(low + width, j + 1.0) - max<double>(low, j)) / width;
      means[k] += share * problem.values[i * channels + j];
      weights[k] += share;
    }
    means[k] /= weights[k];
    weights[k] *= problem.weights[i];
  }
  direct.add(problem.lon[i], problem.lat[i], means.data(), weights.data(), channels);
}

}  // namespace

GridProblem make_map_problem(std::int64_t count) {
  GridProblem problem = empty_problem(90, 300, 5, count, 1);
  const RandomSequence positions(1);
  const RandomSequence noise(2);
  for_each_block(count, 1 << 16, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      const double u = positions.uniform(2 * i);
      const double v = positions.uniform(2 * i + 1);
      place(problem, i, u, v);
      problem.values[i] = static_cast<float>(noise.normal(i) + 9 * std::sin(40 * u * v));
    }
  });
  return problem;
}

GridProblem make_cube_problem(std::int64_t count) {
  constexpr std::int64_t channels = 1024;
  GridProblem problem = empty_problem(300, 90, 3, count, channels);
  problem.weights.resize(count);
  const double lines = scans_of(count);
  const RandomSequence jitter(3);
  const RandomSequence weights(4);
  const RandomSequence noise(5);
  std::vector<double> line_shape(channels);
  for (int c = 0; c < channels; ++c) line_shape[c] = std::exp(-std::pow((c - 410) / 30.0, 2) / 2);
  for_each_block(count, 1024, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      double line = 0;
      const double along =
          std::modf((static_cast<double>(i) + 0.5) * lines / static_cast<double>(count), &line);
      place(problem, i, std::fmod(line, 2) == 0 ? along : 1 - along, (line + 0.5) / lines);
      problem.lon[i] += jitter.normal(2 * i) * 5 / 3600;
      problem.lat[i] += jitter.normal(2 * i + 1) * 5 / 3600;
      problem.weights[i] = static_cast<float>(0.5 + 1.5 * weights.uniform(i));
      const double strength = 5 + 4 * std::sin(9 * problem.lon[i]) * std::cos(7 * problem.lat[i]);
      for (std::int64_t c = 0, at = i * channels; c < channels; ++c, ++at) {
        problem.values[at] =
            static_cast<float>(strength * line_shape[c] + 2 * noise.uniform(at) - 1);
      }
    }
  });
  return problem;
}

void add_doppler_shifts(GridProblem& problem) {
  const auto count = static_cast<std::int64_t>(problem.lon.size());
  const double scans = scans_of(count);
  const double first_edge = 1420405751.768 / 5000 - static_cast<double>(problem.channels) / 2;
  const RandomSequence days(7);
  for (std::int64_t i = 0; i < count; ++i) {
    const double scan = (static_cast<double>(i) + 0.5) * scans / static_cast<double>(count);
    const double day = days.uniform(static_cast<std::int64_t>(scan));
    const double velocity = 30e3 * std::sin(2 * M_PI * day) + 20 * std::fmod(scan, 1);  // m/s
    const double slip = -velocity / 299792458;
    problem.edges.push_back({first_edge * slip, 1 + slip});
  }
}

grid::HostSamples<float> GridProblem::samples() const {
  const bool weighted = !weights.empty();
  return {static_cast<std::int64_t>(lon.size()),
          lon.data(),
          lat.data(),
          values.data(),
          weighted ? weights.data() : nullptr,
          weighted ? grid::Weighting::by_sample : grid::Weighting::none};
}

void GridProblem::check(const float* mean, const float* weight) const {
  const auto pixels = static_cast<std::int64_t>(targets.lon.size());
  std::vector<std::int64_t> picks = {0, targets.row_length - 1, pixels - targets.row_length,
                                     pixels - 1};
  for (int i = 0; i < 60; ++i) {
    picks.push_back(static_cast<std::int64_t>(RandomSequence(6).bits(i) % pixels));
  }
  for_each_block(64, 1, [&](std::int64_t pick, std::int64_t /*last*/) {
    const std::int64_t t = picks[pick];
    testing::DirectSum direct(kernel, targets.lon[t], targets.lat[t], channels, 1e-5);
    for (std::size_t i = 0; i < lon.size(); ++i) {
      if (std::fabs(lon[i] - targets.lon[t]) > 2 * kernel.support()) continue;
      if (!edges.empty()) {
        if (std::fabs(lat[i] - targets.lat[t]) < 2 * kernel.support())
          add_shifted(*this, i, direct);
        continue;
      }
      direct.add(lon[i], lat[i], &values[i * channels], weights.empty() ? nullptr : &weights[i],
                 weights.empty() ? 0 : 1);
    }
    for (std::int64_t c = 0; c < channels; ++c) {
      const double error = direct.error(c, mean[c * pixels + t], weight[c * pixels + t]);
      if (error > 1) {
        throw Error("pixel " + std::to_string(t) + " of channel " + std::to_string(c) +
                    " is wrong by " + std::to_string(error) + " times the tolerance");
      }
    }
  });
}

}  // namespace skerry::perf
