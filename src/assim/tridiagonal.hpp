#pragma once

// Functions of a small symmetric matrix, times a vector, without its eigenvectors: Householder's
// reduction, then shifted tridiagonal systems (Golub & Van Loan 2013, 8.3.1 and 4.3.6).

#include <skerry/core/launch.hpp>

namespace skerry::assim::detail {

/// The place of (row, column <= row) in a packed lower triangle.
KOKKOS_FORCEINLINE_FUNCTION std::int64_t packed(std::int64_t row, std::int64_t column = 0) {
  return row * (row + 1) / 2 + column;
}

/// Q T Q^T of a positive semidefinite matrix, in that matrix's own memory.
template <class Array>
class Tridiagonal {
 public:
  static constexpr int arrays = 3;  ///< of `order` values, which it takes from `work`

  KOKKOS_FORCEINLINE_FUNCTION Tridiagonal(const Array& lower, int order, Array& work)
      : a_(lower),
        off_diagonal_(work.take(order)),
        first_(work.take(order)),
        second_(work.take(order)),
        order_(order) {
    for (int row = order - 1; row > 0; --row) reduce(row);
  }

  /// x becomes Q^T x.
  KOKKOS_FORCEINLINE_FUNCTION void rotate(const Array& x) const {
    for (int row = order_ - 1; row > 0; --row) reflect(row, x);
  }

  KOKKOS_FORCEINLINE_FUNCTION void rotate_back(const Array& x) const {
    for (int row = 1; row < order_; ++row) reflect(row, x);
  }

  /// x becomes T x.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Array& x) const {
    double from_above = 0;
    for (int k = 0; k < order_; ++k) {
      const double own = x[k];
      x[k] = from_above + a_[packed(k, k)] * own;
      if (k + 1 == order_) return;
      x[k] += off_diagonal_[k + 1] * x[k + 1];
      from_above = off_diagonal_[k + 1] * own;
    }
  }

  /// Adds weight (T + shift)^-1 rhs to `sum`.
  KOKKOS_FORCEINLINE_FUNCTION void add_solution(double shift, double weight, const Array& rhs,
                                                const Array& sum) const {
    double ratio = 0;
    double value = 0;
    for (int k = 0; k < order_; ++k) {
      const double off_diagonal = k > 0 ? off_diagonal_[k] : 0;
      // No pivot is below the shift, but for rounding in a nearly singular matrix.
      const double inverse = 1 / max(a_[packed(k, k)] + shift - ratio * off_diagonal, shift);
      value = (rhs[k] - off_diagonal * value) * inverse;
      ratio = k + 1 < order_ ? off_diagonal_[k + 1] * inverse : 0;
      first_[k] = ratio;
      second_[k] = value;
    }
    value = 0;
    for (int k = order_ - 1; k >= 0; --k) {
      value = second_[k] - first_[k] * value;
      sum[k] += weight * value;
    }
  }

 private:
  /// Leaves left of the row's diagonal the v of a reflection I - v v^T.
  KOKKOS_FORCEINLINE_FUNCTION void reduce(int row) {
    const Array v = a_.part(packed(row), row);
    double squares = 0;
    for (int k = 0; k < row; ++k) squares += squared(v[k]);
    const double length = v[row - 1] < 0 ? -math::sqrt(squares) : math::sqrt(squares);
    const double scale = squares > 1e-280 ? 1 / math::sqrt(squares + length * v[row - 1]) : 0;
    off_diagonal_[row] = -length;
    v[row - 1] += length;
    for (int k = 0; k < row; ++k) v[k] *= scale;

    const Array& p = first_;
    for (int i = 0; i < row; ++i) {
      double sum = a_[packed(i, i)] * v[i];
      const double own = v[i];
      for (int j = 0; j < i; ++j) {
        const double entry = a_[packed(i, j)];
        sum += entry * v[j];
        p[j] += entry * own;
      }
      p[i] = sum;
    }
    double overlap = 0;
    for (int k = 0; k < row; ++k) overlap += p[k] * v[k];
    for (int k = 0; k < row; ++k) p[k] -= overlap / 2 * v[k];
    for (int i = 0; i < row; ++i) {
      const double own_v = v[i];
      const double own_p = p[i];
      for (int j = 0; j <= i; ++j) a_[packed(i, j)] -= own_v * p[j] + own_p * v[j];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void reflect(int row, const Array& x) const {
    double overlap = 0;
    for (int k = 0; k < row; ++k) overlap += a_[packed(row, k)] * x[k];
    for (int k = 0; k < row; ++k) x[k] -= overlap * a_[packed(row, k)];
  }

  Array a_, off_diagonal_, first_, second_;
  int order_;
};

}  // namespace skerry::assim::detail
