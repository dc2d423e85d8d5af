#pragma once

// What a filter leaves of a model's error at a gauge lasts into the next forecasts. It is predicted
// by an autoregression of order two, whose least-squares fit grows with the record. So a forecast
// uses no later observation, not even through the coefficients.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace skerry::assim::detail {

class ErrorCorrection {
 public:
  /// Times count in any steps, of which one of the gauge's readings spans `span`.
  explicit ErrorCorrection(std::int64_t span = 1) : span_(static_cast<double>(span)) {}

  /// What to add to the model's forecast for a step after the last reading's.
  double at(std::int64_t step) const {
    if (!has_reading()) return 0;
    const auto [first, second] = coefficients();
    double now = state.last_error;
    double before = state.error_before;
    for (double lead = lead_of(step); lead > 0 && (now != 0 || before != 0); --lead) {
      const double next = first * now + second * before;
      before = now;
      now = std::fabs(next) > 1e-6 * std::fabs(state.last_error) ? next : 0;
    }
    return now;
  }

  /// Moves the mean of members that are not negative by at(step). They stay so.
  std::vector<double> applied(std::vector<double> members, double mean, std::int64_t step) const {
    const double change = at(step);
    for (double& member : members) member = moved(member, mean, change);
    return members;
  }

  /// The same for a single run.
  double applied(double value, std::int64_t step) const { return moved(value, value, at(step)); }

  /// A reading that ends with `step`. The errors are the reading less the model's own mean, before
  /// and after its update.
  void add(std::int64_t step, double forecast_error, double analysis_error) {
    const bool follows = has_reading() && lead_of(step) == 1;
    if (follows) {
      ++state.count;
      state.squares += state.last_error * state.last_error;
      state.squares_before += state.error_before * state.error_before;
      state.products += state.last_error * state.error_before;
      state.lag_one += state.last_error * forecast_error;
      state.lag_two += state.error_before * forecast_error;
    }
    state.error_before = follows ? state.last_error : analysis_error;
    state.last_error = analysis_error;
    state.last_step = static_cast<double>(step);
  }

  /// All doubles, for a checkpoint.
  struct State {
    double last_step = -1, last_error = 0, error_before = 0;
    double count = 0, squares = 0, squares_before = 0, products = 0, lag_one = 0, lag_two = 0;
  } state;

 private:
  static double moved(double member, double mean, double change) {
    constexpr double least_share = 0.1;
    return change >= 0 || !(mean > 0) ? member + std::max(change, 0.0)
                                      : member * std::max(1 + change / mean, least_share);
  }

  bool has_reading() const { return state.last_step >= 0; }
  double lead_of(std::int64_t step) const {
    return std::ceil((static_cast<double>(step) - state.last_step) / span_);
  }

  std::pair<double, double> coefficients() const {
    // A short record is drawn toward no correction, as if by this many readings that show none.
    constexpr double prior_readings = 3;
    constexpr double stable = 0.99;  // of the triangle within which an error dies away
    if (!(state.squares > 0)) return {0, 0};
    const double ridge = prior_readings * state.squares / state.count;
    const double a = state.squares + ridge;
    const double d = state.squares_before + ridge;
    const double b = state.products;
    const double second =
        std::clamp((a * state.lag_two - b * state.lag_one) / (a * d - b * b), -0.5, 0.5);
    return {std::clamp((state.lag_one - b * second) / a, 0.0, stable * (1 - second)), second};
  }

  double span_;
};

}  // namespace skerry::assim::detail
