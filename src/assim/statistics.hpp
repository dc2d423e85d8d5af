#pragma once

// The statistics of one row's members, and of the noise that perturbs them. An `Array` is a Span in
// a kernel, and may be a pointer on the host.

#include <skerry/assim/observation.hpp>
#include <skerry/core/random.hpp>

namespace skerry::assim::detail {

/// Loops over members on one thread. The local filter spreads the same over vector lanes.
struct OneLane {
  template <class Body>
  SKERRY_ANYWHERE void each(int count, const Body& body) const {
    for (int k = 0; k < count; ++k) body(k);
  }

  template <class Term>
  SKERRY_ANYWHERE double sum(int count, const Term& term) const {
    double total = 0;
    for (int k = 0; k < count; ++k) total += term(k);
    return total;
  }
};

/// The mean, which is exact if all are equal.
template <class Array, class Lanes = OneLane>
SKERRY_ANYWHERE double mean_of(const Array& values, int members, const Lanes& lanes = {}) {
  const double first = values[0];
  return first + lanes.sum(members, [&](int j) { return values[j] - first; }) / members;
}

/// The variance with the divisor members - 1, and 0 for one member.
template <class Array, class Lanes = OneLane>
SKERRY_ANYWHERE double variance_of(const Array& values, int members, double mean,
                                   const Lanes& lanes = {}) {
  return lanes.sum(members, [&](int j) { return squared(values[j] - mean); }) / max(members - 1, 1);
}

/// Inflates the anomalies of `values` about `mean`, adds `increments`, and relaxes the spread.
template <class Array, class Increments, class Lanes = OneLane>
SKERRY_ANYWHERE void update_members(const Array& values, int members, double mean,
                                    const Increments& increments, const Spreading& spreading,
                                    const Lanes& lanes = {}) {
  const bool relaxes = spreading.relaxation > 0;
  const double before = relaxes ? variance_of(values, members, mean, lanes) : 0;
  const double growth = std::sqrt(spreading.inflation) - 1;
  lanes.each(members, [&](int j) { values[j] += growth * (values[j] - mean) + increments[j]; });
  if (!relaxes) return;
  const double centre = mean_of(values, members, lanes);
  const double after = variance_of(values, members, centre, lanes);
  if (!(after > 0)) return;
  const double widening = spreading.relaxation * (std::sqrt(before / after) - 1);
  lanes.each(members, [&](int j) { values[j] += widening * (values[j] - centre); });
}

/// For the host. Its partial sums, in a fixed order, let the additions overlap.
inline double dot(const double* a, const double* b, std::int64_t count) {
  constexpr int parts = 8;
  double sums[parts] = {};
  std::int64_t k = 0;
  for (; k + parts <= count; k += parts) {
    for (int part = 0; part < parts; ++part) sums[part] += a[k + part] * b[k + part];
  }
  double sum =
      ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; k < count; ++k) sum += a[k] * b[k];
  return sum;
}

/// Turns logarithms of weights into weights that sum to 1, however small they all are.
template <class Array>
SKERRY_ANYWHERE void weights_from_logarithms(const Array& values, int members) {
  double largest = values[0];
  for (int j = 1; j < members; ++j) largest = max(largest, values[j]);
  double sum = 0;
  for (int j = 0; j < members; ++j) {
    values[j] = values[j] == largest ? 1 : std::exp(values[j] - largest);
    sum += values[j];
  }
  for (int j = 0; j < members; ++j) values[j] /= sum;
}

template <class Array>
SKERRY_ANYWHERE double effective_size(const Array& weights, int members) {
  double sum = 0;
  for (int j = 0; j < members; ++j) sum += squared(weights[j]);
  return 1 / sum;
}

template <class Array, class Indices>
SKERRY_ANYWHERE void resample_systematically(const Array& weights, int members, double offset,
                                             const Indices& parents) {
  int last = members - 1;  // with any weight, in case rounding leaves their sum short
  while (last > 0 && !(weights[last] > 0)) --last;
  int parent = 0;
  double cumulative = weights[0];
  for (int j = 0; j < members; ++j) {
    while (parent < last && !(cumulative > (j + offset) / members)) cumulative += weights[++parent];
    parents[j] = parent;
  }
}

inline constexpr int max_fields = 6;

/// Standard normal fields with the correlation exp(-distance / length) in space, `memory` from one
/// step to the next, and any among each other.
struct NoiseModel {
  std::uint64_t seed = 0;
  int members = 1;
  int waves = 256;
  double length = 1;
  double memory = 0;
  std::vector<std::uint32_t> streams;  ///< one for each field
  std::vector<double> mixing;  ///< the Cholesky factor of their correlations; empty for none

  int fields() const { return static_cast<int>(streams.size()); }
};

/// The share of a place's variance that no other has, such as the errors of a station's own gauges.
struct LocalNoise {
  double share = 0;       ///< below 1
  std::uint32_t key = 0;  ///< places with the same share and key have the same noise
};

/// The first normal number of the counter's pair, for the host.
double standard_normal(std::uint64_t seed, Counter counter);

}  // namespace skerry::assim::detail
