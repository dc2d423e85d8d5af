#pragma once

#include "support/direct_sum.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/random.hpp>
#include <skerry/grid/host_gridder.hpp>

#include <cstring>
#include <vector>

namespace skerry::testing {

/// Random places within `radius` degrees of (lon, lat), at any latitude.
inline grid::Targets scatter(double lon, double lat, double radius, int count, std::uint64_t seed) {
  const RandomSequence random(seed);
  grid::Targets places;
  for (std::int64_t i = 0; i < count; ++i) {
    const double d = radius * degree * std::sqrt(random.uniform(2 * i));
    const double bearing = 2 * M_PI * random.uniform(2 * i + 1);
    const double north = std::sin(d) * std::cos(bearing);
    const double x = std::cos(d) * std::cos(lat * degree) - north * std::sin(lat * degree);
    const double y = std::sin(d) * std::sin(bearing);
    const double z = std::cos(d) * std::sin(lat * degree) + north * std::cos(lat * degree);
    places.lon.push_back(lon + std::atan2(y, x) / degree);
    places.lat.push_back(std::atan2(z, std::hypot(x, y)) / degree);
  }
  return places;
}

template <class Real>
struct Result {
  std::vector<Real> mean;
  std::vector<Real> weight;

  bool has_same_bits(const Result& other) const {
    const std::size_t bytes = mean.size() * sizeof(Real);
    return std::memcmp(mean.data(), other.mean.data(), bytes) == 0 &&
           std::memcmp(weight.data(), other.weight.data(), bytes) == 0;
  }
};

/// Random values and weights at given places, with targets and a kernel.
template <class Real>
struct Problem {
  grid::Kernel kernel;
  grid::Targets targets;
  grid::Targets places;
  std::int64_t channels;
  grid::Weighting weighting;
  std::int64_t weights_per_row;
  std::vector<Real> values;
  std::vector<Real> weights;

  Problem(grid::Kernel kernel, grid::Targets targets, grid::Targets places,
          std::int64_t channels = 1, grid::Weighting weighting = grid::Weighting::none)
      : kernel(std::move(kernel)),
        targets(std::move(targets)),
        places(std::move(places)),
        channels(channels),
        weighting(weighting),
        weights_per_row(weighting == grid::Weighting::by_channel ? channels
                                                                 : static_cast<int>(weighting)) {
    const RandomSequence random(99);
    for (std::int64_t i = 0; i < count() * channels; ++i)
      values.push_back(Real(1 + random.normal(i)));
    for (std::int64_t i = 0; i < count() * weights_per_row; ++i) {
      weights.push_back(Real(2 * random.uniform(-1 - i) - 0.1));
    }
  }

  std::int64_t count() const { return static_cast<std::int64_t>(places.lon.size()); }

  grid::HostSamples<Real> samples(std::int64_t first, std::int64_t last) const {
    return {last - first,
            places.lon.data() + first,
            places.lat.data() + first,
            values.data() + first * channels,
            weights.empty() ? nullptr : weights.data() + first * weights_per_row,
            weighting};
  }

  Result<Real> read(grid::HostGridder<Real>& gridder) const {
    const std::vector<Real> planes(channels * targets.lon.size());
    Result<Real> result{planes, planes};
    gridder.read(grid::Quantity::mean, result.mean.data());
    gridder.read(grid::Quantity::weight, result.weight.data());
    return result;
  }

  Result<Real> run(Backend backend, std::int64_t calls = 1) const {
    grid::HostGridder<Real> gridder(backend, targets, kernel, channels);
    for (std::int64_t call = 0; call < calls; ++call) {
      gridder.add(samples(count() * call / calls, count() * (call + 1) / calls));
    }
    return read(gridder);
  }

  /// The worst error against the direct sum, as a multiple of what is allowed.
  double error(const Result<Real>& result) const {
    const std::size_t size = targets.lon.size();
    double worst = 0;
    for (std::size_t t = 0; t < size; ++t) {
      DirectSum direct(kernel, targets.lon[t], targets.lat[t], channels,
                       sizeof(Real) == 4 ? 1e-5 : 1e-9);
      for (std::int64_t i = 0; i < count(); ++i) {
        direct.add(places.lon[i], places.lat[i], &values[i * channels],
                   weights.data() + i * weights_per_row, weights_per_row);
      }
      for (std::int64_t c = 0; c < channels; ++c) {
        worst = std::max(worst,
                         direct.error(c, result.mean[c * size + t], result.weight[c * size + t]));
      }
    }
    return worst;
  }
};

}  // namespace skerry::testing
