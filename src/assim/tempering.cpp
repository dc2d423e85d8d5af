#include "assim/tempering.hpp"

#include "assim/tables.hpp"

#include <Eigen/Cholesky>

namespace skerry::assim::detail {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// A Kalman update is tried on this many members at most, since it costs their cube.
constexpr Eigen::Index max_members = 128;

/// The effective size below which particles no longer show a spread.
constexpr double min_effective_size = 4;

struct Prior {
  Position position;
  Matrix anomalies;  ///< (time, member)
  Vector innovations, error_variances;
  double variance;  ///< of the members, summed over time

  Prior(const Series& series, Eigen::Index members)
      : position(series[0].position),
        anomalies(series.size(), members),
        innovations(series.size()),
        error_variances(series.size()) {
    for (Eigen::Index t = 0; t < anomalies.rows(); ++t) {
      const Observation& o = series[t];
      const double mean = mean_of(o.predicted.data(), static_cast<int>(members));
      for (Eigen::Index j = 0; j < members; ++j) anomalies(t, j) = o.predicted[j] - mean;
      innovations[t] = o.value - mean;
      error_variances[t] = squared(o.sigma);
    }
    variance = anomalies.squaredNorm() / static_cast<double>(members - 1);
  }
};

/// What a series says of the members. Series add. For a Kalman update this is Y^T R^-1 [Y d], and
/// for particles the logarithms of their likelihoods.
Matrix evidence_of(const Prior& prior, double tempering, Update update) {
  const Vector precisions = (prior.error_variances.array() + tempering).inverse();
  if (update == Update::particles)
    return (prior.anomalies.colwise() - prior.innovations).cwiseAbs2().transpose() * precisions /
           -2;
  Matrix sides(prior.anomalies.rows(), prior.anomalies.cols() + 1);
  sides << prior.anomalies, prior.innovations;
  return prior.anomalies.transpose() * (precisions.asDiagonal() * sides);
}

/// Twice the negative log-likelihood of a series' misfit under the analysis's own variance. The
/// misfit is what the observations' errors cannot explain: what lasts from one to the next, or what
/// passes their variance. For a given misfit the score is least where the variance equals it.
double log_score(const Prior& prior, const Vector& residuals, double variance) {
  const Eigen::Index pairs = residuals.size() - 1;
  const double misfit = positive_part(max(residuals.head(pairs).dot(residuals.tail(pairs)),
                                          residuals.squaredNorm() - prior.error_variances.sum()));
  return variance > 0 ? std::log(variance) + misfit / variance : HUGE_VAL;
}

double kalman_score(const Prior& prior, const Matrix& evidence) {
  const Eigen::Index members = evidence.rows();
  Matrix precision = evidence.leftCols(members);
  precision.diagonal().array() += static_cast<double>(members - 1);
  const Eigen::LLT<Matrix> factor(precision);
  if (factor.info() != Eigen::Success) return HUGE_VAL;
  const Matrix root = factor.matrixL().solve(Matrix(prior.anomalies.transpose()));
  const Vector shift = factor.matrixL().solve(Matrix(evidence.rightCols(1)));
  return log_score(prior, prior.innovations - root.transpose() * shift, root.squaredNorm());
}

double particle_score(const Prior& prior, Vector weights) {
  const auto members = static_cast<int>(weights.size());
  weights_from_logarithms(weights.data(), members);
  if (effective_size(weights.data(), members) < min(min_effective_size, 0.75 * members))
    return HUGE_VAL;
  const Vector mean = prior.anomalies * weights;
  return log_score(prior, prior.innovations - mean,
                   ((prior.anomalies.colwise() - mean).cwiseAbs2() * weights).sum());
}

}  // namespace

std::vector<double> tempering_variances(const std::vector<Series>& all,
                                        const Localisation& localisation, Update update) {
  std::vector<Prior> priors;
  for (const Series& series : all) {
    const auto members = static_cast<Eigen::Index>(series[0].predicted.size());
    priors.emplace_back(series, update == Update::kalman ? min(members, max_members) : members);
  }
  // The variances to try, as shares of a series' own. At 1 it about halves the members' variance.
  std::vector<double> shares = {0};
  for (int power = -16; power <= 8; ++power) shares.push_back(std::ldexp(1.0, power));
  std::vector<double> variances, best(all.size(), HUGE_VAL);
  for (const Prior& prior : priors) variances.push_back(shares.back() * prior.variance);
  std::vector<Matrix> evidence(all.size());
  std::vector<double> scores(all.size());
  const auto pooled = [&](const auto& by_series, std::size_t k) {
    auto sum = by_series[k];
    for (std::size_t other = 0; other < all.size(); ++other) {
      const double weight = taper(priors[k].position, priors[other].position, localisation);
      if (other != k && weight > 0) sum += weight * by_series[other];
    }
    return sum;
  };
  // A series takes spread from all that it reaches, so those have a say in its share.
  for (const double share : shares) {
    for (std::size_t k = 0; k < all.size(); ++k)
      evidence[k] = evidence_of(priors[k], share * priors[k].variance, update);
    for (std::size_t k = 0; k < all.size(); ++k) {
      scores[k] = priors[k].variance == 0    ? 0
                  : update == Update::kalman ? kalman_score(priors[k], pooled(evidence, k))
                                             : particle_score(priors[k], pooled(evidence, k));
    }
    for (std::size_t k = 0; k < all.size(); ++k) {
      const double score = pooled(scores, k);
      if (!(score < best[k])) continue;
      best[k] = score;
      variances[k] = share * priors[k].variance;
    }
  }
  return variances;
}

}  // namespace skerry::assim::detail
