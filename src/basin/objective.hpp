#pragma once

// The fit to the gauges, and a quadratic model of how it changes with the parameters.

#include "basin/model.hpp"

namespace skerry::basin {

enum class Objective { kge, nse };

/// The mean of an objective over the gauges whose flow varies.
class Fit {
 public:
  /// `observed` is [day][gauge], with NaN where it does not count, and must outlive the fit.
  Fit(Objective objective, const std::vector<double>& observed, int gauges);

  /// From Model::score(), for one of its candidates. Minus infinity if it is not a number.
  double score(const std::vector<FlowSums>& sums, std::size_t candidate) const;

  /// Numbers such that half the sum of their squares changes as the score falls, near the flow of
  /// the member `centre`. `flow` is [day][gauge][member].
  std::vector<double> residuals(const std::vector<double>& flow, std::size_t member,
                                std::size_t centre) const;

 private:
  struct Record {
    double count = 0, mean = 0, variance = 0;
  };

  /// Those of Gupta et al. (2009): each is 1 for a perfect fit.
  struct Parts {
    Parts(const FlowSums& sums, const Record& record);
    double distance() const;  ///< 1 - KGE

    double correlation, variability, bias;
  };

  Parts parts_of(const std::vector<double>& flow, std::size_t gauge, std::size_t member) const;

  Objective objective_;
  const std::vector<double>& observed_;
  std::vector<Record> records_;
  int used_ = 0;
};

/// The loss of score for a move d is about gradient . d + d . hessian . d / 2, after Gauss and
/// Newton.
class QuadraticLoss {
 public:
  QuadraticLoss() = default;

  /// `jacobian` is [axis][residual].
  QuadraticLoss(const std::vector<double>& residuals,
                const std::vector<std::vector<double>>& jacobian);

  /// The move within `bounds` that loses least, with Levenberg and Marquardt's `damping`.
  std::vector<double> best_move(const std::vector<Interval>& bounds, double damping) const;

 private:
  double slope(const std::vector<double>& move, std::size_t axis) const;

  std::vector<double> gradient_;
  std::vector<std::vector<double>> hessian_;
};

}  // namespace skerry::basin
