#pragma once

// How well an ensemble predicted its observations.

#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

namespace skerry::assim::detail {

/// The members' values at one time and place.
class Distribution {
 public:
  /// `weights` sum to 1, or are empty for equal ones.
  explicit Distribution(const std::vector<double>& values, const std::vector<double>& weights = {});

  int members() const { return static_cast<int>(sorted_.size()); }
  double mean() const { return mean_; }
  double variance() const { return variance_; }  ///< with the divisor members - 1
  double largest() const { return sorted_.back().value; }

  /// The quantile, linear between members; with equal weights, NumPy's default.
  double quantile(double share) const;

  /// The continuous ranked probability score (Hersbach 2000).
  double crps(double observed) const;

  /// How many members lie below, by weight. `uniform`, in [0, 1), breaks ties.
  int rank(double observed, double uniform) const;

 private:
  struct Member {
    double value, weight;
  };

  std::vector<Member> sorted_;
  double mean_ = 0, variance_ = 0;
};

/// Scores of the ensemble's mean, apart from spread and CRPS. What is undefined is NaN.
class Score {
 public:
  void add(const Distribution& ensemble, double observed);
  void add(double simulated, double variance, double crps, double observed);

  /// A forecast of one value.
  void add(double simulated, double observed) {
    add(simulated, 0, std::fabs(simulated - observed), observed);
  }

  std::int64_t count() const { return count_; }
  double bias() const { return count_ > 0 ? simulated_ - observed_ : NAN; }
  double rmse() const { return std::sqrt(average(errors_)); }
  double spread() const { return std::sqrt(average(variances_)); }
  double crps() const { return average(crps_); }
  double nse() const { return observed_squares_ > 0 ? 1 - errors_ / observed_squares_ : NAN; }
  double kge() const;  ///< Gupta et al. (2009)

  /// References to all that has been accumulated, for a checkpoint.
  auto sums() {
    return std::tie(count_, errors_, variances_, crps_, simulated_, observed_, simulated_squares_,
                    observed_squares_, products_);
  }

 private:
  double average(double sum) const { return count_ > 0 ? sum / static_cast<double>(count_) : NAN; }

  std::int64_t count_ = 0;
  double errors_ = 0, variances_ = 0, crps_ = 0;
  // Means, and sums of products of deviations from them, as Welford (1962) updates them.
  double simulated_ = 0, observed_ = 0;
  double simulated_squares_ = 0, observed_squares_ = 0, products_ = 0;
};

}  // namespace skerry::assim::detail
