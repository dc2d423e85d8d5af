#include "assim/tables.hpp"

#include <skerry/core/require.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>

namespace skerry::assim::detail {
namespace {

using Matrix = Eigen::MatrixXd;
using Indices = std::vector<std::size_t>;

Indices usable(const std::vector<Observation>& observations, int members) {
  Indices indices;
  indices.reserve(observations.size());
  for (std::size_t k = 0; k < observations.size(); ++k) {
    const Observation& o = observations[k];
    if (std::isnan(o.value)) continue;
    SKERRY_REQUIRE(o.sigma > 0 && std::isfinite(o.sigma),
                   "observation " << k << ": sigma is " << o.sigma << ", but must be positive");
    SKERRY_REQUIRE(static_cast<int>(o.predicted.size()) == members,
                   "observation " << k << " has " << o.predicted.size() << " predictions for "
                                  << members << " members");
    double size = squared(o.value / o.sigma) + o.position.x + o.position.y + o.position.elevation;
    size += dot(o.predicted.data(), o.predicted.data(), members) / o.sigma / o.sigma;
    SKERRY_REQUIRE(
        std::isfinite(size),
        "observation " << k << ": its value, its position or a prediction is not finite");
    indices.push_back(k);
  }
  return indices;
}

/// What turns an anomaly into a column of the root of the inflated covariance.
double root_scale(int members, const Spreading& spreading) {
  SKERRY_REQUIRE(members >= 2, "a Kalman filter needs at least 2 members, not " << members);
  SKERRY_REQUIRE(spreading.inflation >= 1 && std::isfinite(spreading.inflation),
                 "inflation is " << spreading.inflation << ", but must be at least 1");
  SKERRY_REQUIRE(spreading.relaxation >= 0 && spreading.relaxation <= 1,
                 "relaxation is " << spreading.relaxation << ", but must be from 0 to 1");
  return std::sqrt(spreading.inflation / (members - 1));
}

/// Writes the observation's row of S, and returns its innovation over sigma.
double standardise(const Observation& o, double scale, double* row) {
  const auto members = static_cast<int>(o.predicted.size());
  const double mean = mean_of(o.predicted.data(), members);
  const double factor = scale / o.sigma;
  for (int j = 0; j < members; ++j) row[j] = factor * (o.predicted[j] - mean);
  return (o.value - mean) / o.sigma;
}

/// Leaves in each record's `products` how many records come within reach of it, itself included.
template <class Fill>
LocalTable local_table(const std::vector<Observation>& observations, int members,
                       const Localisation& localisation, const Fill& fill) {
  SKERRY_REQUIRE(localisation.radius > 0 && localisation.vertical > 0,
                 "the radii of localisation are " << localisation.radius << " and "
                                                  << localisation.vertical
                                                  << ", but must be positive");
  Indices order = usable(observations, members);
  const auto x = [&](std::size_t k) { return observations[k].position.x; };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return x(a) < x(b); });
  LocalTable table;
  table.count = static_cast<int>(order.size());
  table.values.resize(order.size() * (LocalTable::heading + members));
  for (int k = 0, leftmost = 0; k < table.count; ++k) {
    const Observation& o = observations[order[k]];
    double* record = &table.values[std::int64_t{k} * (LocalTable::heading + members)];
    record[0] = o.position.x;
    record[1] = o.position.y;
    record[2] = o.position.elevation;
    record[LocalTable::innovation] = fill(o, record + LocalTable::heading);
    while (o.position.x - x(order[leftmost]) > 2.001 * localisation.radius) ++leftmost;
    record[LocalTable::products] = k - leftmost + 1;
    table.max_nearby = std::max(table.max_nearby, k - leftmost + 1);
  }
  return table;
}

/// x^(-1/2) is the integral of 1 / (pi (t^2 + x)) over all t. For x from 1 to `largest`, the best
/// nodes t are Zolotarev's (Hale, Higham & Trefethen 2008). Gauss's transformation of the elliptic
/// integral doubles them with each step of the arithmetic-geometric mean.
void append_rule(std::vector<double>& rules, int count) {
  const double largest = std::exp(range_a_node * count) / 16;
  std::vector<double> products;
  double low = 1;
  double high = std::sqrt(largest);
  for (int nodes = 1; nodes <= count; nodes *= 2) {
    products.push_back(low * high);
    high = (low + high) / 2;
    low = std::sqrt(products.back());
  }
  std::vector<double> nodes = {low};
  for (auto product = products.rbegin() + 1; product != products.rend(); ++product) {
    for (std::size_t k = 0, known = nodes.size(); k < known; ++k) {
      nodes[k] += std::sqrt(squared(nodes[k]) + *product);
      nodes.push_back(*product / nodes[k]);
    }
  }
  for (const double t : nodes) {
    const double shift = 1 + t * t;
    rules.push_back(shift);
    rules.push_back(-std::sqrt((t * t + largest) / shift) / (high * count));
  }
}

Matrix times_transpose(const Matrix& a, const Matrix& b) { return a * b.transpose(); }

/// The usable observations of a global filter.
struct Standardised {
  double scale;
  Indices used;
  Matrix transposed;  ///< S^T
  Eigen::VectorXd innovations;
  bool is_by_observation;  ///< S S^T is no larger than S^T S
  Matrix gram;             ///< the smaller of the two

  Standardised(const std::vector<Observation>& observations, int members,
               const Spreading& spreading)
      : scale(root_scale(members, spreading)),
        used(usable(observations, members)),
        transposed(members, used.size()),
        innovations(used.size()),
        is_by_observation(transposed.cols() <= members) {
    for (Eigen::Index k = 0; k < transposed.cols(); ++k)
      innovations[k] = standardise(observations[used[k]], scale, transposed.col(k).data());
    const Matrix factor = is_by_observation ? Matrix(transposed.transpose()) : transposed;
    gram = times_transpose(factor, factor);
  }
};

/// The Transform of L^T and R^T.
Transform transform_from(const Matrix& left, const Matrix& right) {
  const Matrix l = left.transpose();  // Eigen stores by column
  Transform transform{{l.data(), l.data() + l.size()}, static_cast<int>(left.cols())};
  transform.values.insert(transform.values.end(), right.data(), right.data() + right.size());
  return transform;
}

}  // namespace

LocalTable kalman_table(const std::vector<Observation>& observations, int members,
                        const Localisation& localisation, const Spreading& spreading) {
  const double scale = root_scale(members, spreading);
  LocalTable table =
      local_table(observations, members, localisation,
                  [&](const Observation& o, double* row) { return standardise(o, scale, row); });
  // Past this, the table could cost more than the rows save, which may each see few of them.
  const int most_products = std::min(members, 64);
  const std::int64_t width = LocalTable::heading + members;
  std::vector<double>& values = table.values;
  for (std::int64_t k = 0; k < table.count; ++k) {
    const auto within_reach = static_cast<int>(values[k * width + LocalTable::products]);
    const bool is_listed = within_reach <= most_products;
    values[k * width + LocalTable::products] = is_listed ? static_cast<double>(values.size()) : 0;
    for (int before = 0; is_listed && before < within_reach; ++before) {
      const double* row = &values[k * width + LocalTable::heading];
      values.push_back(dot(row, row - before * width, members));
    }
  }
  return table;
}

std::vector<double> root_rules() {
  std::vector<double> rules;
  for (int nodes = fewest_nodes; nodes <= most_nodes; nodes *= 2) append_rule(rules, nodes);
  return rules;
}

LocalTable likelihood_table(const std::vector<Observation>& observations, int members,
                            const Localisation& localisation) {
  return local_table(observations, members, localisation, [&](const Observation& o, double* row) {
    for (int j = 0; j < members; ++j) row[j] = -squared((o.value - o.predicted[j]) / o.sigma) / 2;
    return 0.0;
  });
}

Transform etkf_transform(const std::vector<Observation>& observations, int members,
                         const Spreading& spreading) {
  const auto [scale, used, transposed, innovations, is_by_observation, gram] =
      Standardised(observations, members, spreading);
  if (used.empty()) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(gram);
  const Matrix vectors = solver.eigenvectors().transpose();
  const Matrix left =
      is_by_observation ? times_transpose(transposed, vectors) : solver.eigenvectors();
  const Eigen::VectorXd projected = left.transpose() * (transposed * innovations);
  Matrix right(members, left.cols());
  for (Eigen::Index k = 0; k < left.cols(); ++k) {
    const double g = positive_part(solver.eigenvalues()[k]);
    const double root = std::sqrt(1 + g);
    const double shrinking = -(is_by_observation ? 1 : g) / (root * (1 + root));
    const double shift = is_by_observation ? vectors.row(k).dot(innovations) : projected[k];
    right.col(k) =
        std::sqrt(spreading.inflation) * shrinking * left.col(k).array() + scale * shift / (1 + g);
  }
  return transform_from(left, right);
}

Transform enkf_transform(const std::vector<Observation>& observations, int members,
                         const std::vector<double>& normals, const Spreading& spreading) {
  auto [scale, used, transposed, innovations, is_by_observation, covariance] =
      Standardised(observations, members, spreading);
  SKERRY_REQUIRE(normals.size() == observations.size() * members,
                 "there are " << normals.size() << " normal numbers for " << observations.size()
                              << " observations of " << members << " members");
  if (used.empty()) return {};
  Matrix misfits(members, used.size());  // of each member from its own perturbed observation
  for (Eigen::Index k = 0; k < misfits.cols(); ++k) {
    const double* noise = &normals[used[k] * members];
    const double centre = mean_of(noise, members);
    SKERRY_REQUIRE(std::isfinite(centre),
                   "observation " << used[k] << ": a normal number is not finite");
    for (int j = 0; j < members; ++j)
      misfits(j, k) =
          innovations[k] + noise[j] - centre - std::sqrt(members - 1) * transposed(j, k);
  }
  covariance.diagonal().array() += 1;
  const Matrix sides =
      is_by_observation ? Matrix(misfits.transpose()) : times_transpose(transposed, misfits);
  const Matrix gains = covariance.ldlt().solve(sides);
  return transform_from(is_by_observation ? transposed : Matrix(Matrix::Identity(members, members)),
                        scale * gains.transpose());
}

std::vector<double> cholesky_factor(const std::vector<double>& correlations, int order) {
  std::vector<double> factor(correlations.size());
  // Written out, because correlations of exactly 1 are allowed and Eigen's LLT refuses them.
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j <= i; ++j) {
      double rest = correlations[i * order + j];
      for (int k = 0; k < j; ++k) rest -= factor[i * order + k] * factor[j * order + k];
      const double pivot = factor[j * order + j];
      if (i == j ? rest < -1e-12 : pivot == 0 && std::fabs(rest) > 1e-12) return {};
      factor[i * order + j] = i == j       ? std::sqrt(positive_part(rest))
                              : pivot == 0 ? 0
                                           : rest / pivot;
    }
  }
  return factor;
}

}  // namespace skerry::assim::detail
