#pragma once

// What the host works out from the observations before a kernel runs. Each function checks its
// arguments and throws InputError.

#include <skerry/assim/observation.hpp>

#include <cstdint>

namespace skerry::assim::detail {

/// The observations that are not missing, in rising order of x. A record is a Position, one number,
/// and a value for each member.
struct LocalTable {
  static constexpr int heading = 4;

  std::vector<double> values;
  int count = 0;
  int most_nearby = 0;  ///< of any position
  int nodes = 0;        ///< pairs of a shift and a weight, which follow the records
};

/// With S = sqrt(inflation / (members - 1)) Y / sigma, a record holds the innovation over sigma and
/// a row of S. For each eigenvalue g that S S^T can have, the sum over the nodes of
/// weight / (shift + g) is ((1 + g)^(-1/2) - 1) / g.
LocalTable kalman_table(const std::vector<Observation>& observations, int members,
                        const Localisation& localisation, const Spreading& spreading);

/// A record holds the logarithms of the members' likelihoods.
LocalTable likelihood_table(const std::vector<Observation>& observations, int members,
                            const Localisation& localisation);

/// A row with the anomalies X changes by X L^T R. `values` holds L, then R, each [rank][member].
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
