#pragma once

// Arithmetic on the members of one row, for kernels and the host alike.

#include <skerry/assim/observation.hpp>
#include <skerry/core/arithmetic.hpp>

namespace skerry::assim::detail {

/// Exact if all are equal.
SKERRY_ANYWHERE double mean_of(const double* values, int members) {
  double sum = 0;
  for (int j = 1; j < members; ++j) sum += values[j] - values[0];
  return values[0] + sum / members;
}

/// With the divisor members - 1, and 0 for one member.
SKERRY_ANYWHERE double variance_of(const double* values, int members, double mean) {
  double sum = 0;
  for (int j = 0; j < members; ++j) sum += squared(values[j] - mean);
  return sum / max(members - 1, 1);
}

/// Inflates the anomalies of `values` about `mean`, adds `changes`, and relaxes the spread.
template <class Changes>
SKERRY_ANYWHERE void update_members(double* values, int members, double mean,
                                    const Changes& changes, const Spreading& spreading) {
  const bool relaxes = spreading.relaxation > 0;
  const double before = relaxes ? variance_of(values, members, mean) : 0;
  const double growth = std::sqrt(spreading.inflation) - 1;
  for (int j = 0; j < members; ++j) values[j] += growth * (values[j] - mean) + changes[j];
  if (!relaxes) return;
  const double centre = mean_of(values, members);
  const double after = variance_of(values, members, centre);
  if (!(after > 0)) return;
  const double widening = spreading.relaxation * (std::sqrt(before / after) - 1);
  for (int j = 0; j < members; ++j) values[j] += widening * (values[j] - centre);
}

/// Turns logarithms of weights into weights that sum to 1, however small they all are.
SKERRY_ANYWHERE void weights_from_logarithms(double* values, int members) {
  double largest = values[0];
  for (int j = 1; j < members; ++j) largest = max(largest, values[j]);
  double sum = 0;
  for (int j = 0; j < members; ++j) {
    values[j] = values[j] == largest ? 1 : std::exp(values[j] - largest);
    sum += values[j];
  }
  for (int j = 0; j < members; ++j) values[j] /= sum;
}

SKERRY_ANYWHERE double effective_size(const double* weights, int members) {
  double sum = 0;
  for (int j = 0; j < members; ++j) sum += squared(weights[j]);
  return 1 / sum;
}

SKERRY_ANYWHERE void resample_systematically(const double* weights, int members, double offset,
                                             int* parents) {
  int last = members - 1;  // with any weight, in case rounding leaves their sum short
  while (last > 0 && !(weights[last] > 0)) --last;
  int parent = 0;
  double cumulative = weights[0];
  for (int j = 0; j < members; ++j) {
    while (parent < last && !(cumulative > (j + offset) / members)) cumulative += weights[++parent];
    parents[j] = parent;
  }
}

}  // namespace skerry::assim::detail
