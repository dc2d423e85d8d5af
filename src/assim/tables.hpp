#pragma once

// Localisation, and what the host works out from the observations before a kernel runs. Each
// function that makes a table or a transform checks its arguments and throws InputError.

#include "assim/statistics.hpp"

namespace skerry::assim::detail {

/// Gaspari & Cohn (1999), equation 4.10, for a weight that reaches zero at `radius`.
SKERRY_ANYWHERE double gaspari_cohn(double distance, double radius) {
  const double r = 2 * distance / radius;
  if (r <= 1) return 1 + r * r * (-5.0 / 3 + r * (5.0 / 8 + r * (0.5 - r / 4)));
  // In factors, so that rounding cannot make it negative.
  return r < 2 ? squared(squared(2 - r)) * (r * (r + 2) - 0.5) / (12 * r) : 0;
}

SKERRY_ANYWHERE double taper(const Position& a, const Position& b, const Localisation& within) {
  return gaspari_cohn(std::sqrt(squared(a.x - b.x) + squared(a.y - b.y)), within.radius) *
         gaspari_cohn(std::fabs(a.elevation - b.elevation), within.vertical);
}

inline bool is_global(const Localisation& within) {
  return std::isinf(within.radius) && std::isinf(within.vertical);
}

/// The observations that are not missing, in rising order of x. A record is a Position, two
/// numbers, and a value for each member.
struct LocalTable {
  static constexpr int innovation = 3, products = 4, heading = 5;

  std::vector<double> values;
  int count = 0;
  int max_nearby = 0;  ///< of any position
};

/// With S = sqrt(inflation / (members - 1)) Y / sigma, a record holds the innovation over sigma and
/// a row of S. If few records come within reach before it, `products` is the offset in the values
/// of its row's products with itself and with those, nearest first. Else it is 0.
LocalTable kalman_table(const std::vector<Observation>& observations, int members,
                        const Localisation& localisation, const Spreading& spreading);

inline constexpr int fewest_nodes = 8, most_nodes = 1024;

/// A rule of n nodes is exact to 1e-14 while 16 (1 + g) is below exp(n times this).
inline constexpr double range_a_node = 0.57;

/// The nodes that a matrix needs whose eigenvalues g have 1 + g up to `largest`.
SKERRY_ANYWHERE int nodes_for(double largest) {
  int nodes = fewest_nodes;
  for (double range = std::exp(range_a_node * fewest_nodes);
       nodes < most_nodes && 16 * largest > range; range *= range)
    nodes *= 2;
  return nodes;
}

/// Pairs of a shift and a weight, whose sum of weight / (shift + g) is ((1 + g)^(-1/2) - 1) / g:
/// one rule after another, from fewest_nodes in powers of two up to most_nodes.
std::vector<double> root_rules();

/// A record holds the logarithms of the members' likelihoods.
LocalTable likelihood_table(const std::vector<Observation>& observations, int members,
                            const Localisation& localisation);

/// A row with the anomalies X changes by X L^T R. `values` holds L^T as [member][rank], then R as
/// [rank][member].
struct Transform {
  std::vector<double> values;
  int rank = 0;
};

Transform etkf_transform(const std::vector<Observation>& observations, int members,
                         const Spreading& spreading);

Transform enkf_transform(const std::vector<Observation>& observations, int members,
                         const std::vector<double>& normals, const Spreading& spreading);

/// The lower Cholesky factor of a matrix of correlations, or nothing if there is none.
std::vector<double> cholesky_factor(const std::vector<double>& correlations, int order);

}  // namespace skerry::assim::detail
