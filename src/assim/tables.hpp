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

/// The observations that are not missing, in rising order of x. A record is a Position, one number,
/// and a value for each member.
struct LocalTable {
  static constexpr int heading = 4;

  std::vector<double> values;
  int count = 0;
  int max_nearby = 0;  ///< of any position
  int nodes = 0;       ///< pairs of a shift and a weight, which follow the records
};

/// With S = sqrt(inflation / (members - 1)) Y / sigma, a record holds the innovation over sigma and
/// a row of S. For each eigenvalue g that S S^T can have, the sum over the nodes of
/// weight / (shift + g) is ((1 + g)^(-1/2) - 1) / g.
LocalTable kalman_table(const std::vector<Observation>& observations, int members,
                        const Localisation& localisation, const Spreading& spreading);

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
