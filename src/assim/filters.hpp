#pragma once

// The filters' kernels. One thread analyses a row.

#include "assim/tables.hpp"
#include "core/tuning/assim.hpp"

#include <skerry/core/parallel.hpp>

#if SKERRY_HAS_KOKKOS_KERNELS
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#endif

namespace skerry::assim::detail {

/// One worker's array, whose values alternate with those of `Width` - 1 other workers.
template <int Width>
struct Workspace {
  Span<double> values;

  KOKKOS_FORCEINLINE_FUNCTION double& operator[](std::int64_t k) const { return values[k * Width]; }

  KOKKOS_FORCEINLINE_FUNCTION Workspace part(std::int64_t first, std::int64_t count) const {
    return {span(values, first * Width, count * Width)};
  }

  /// Splits off the first `count` values.
  KOKKOS_FORCEINLINE_FUNCTION Workspace take(std::int64_t count) {
    Workspace first = part(0, count);
    *this = part(count, values.size() / Width - count);
    return first;
  }
};

template <class Body, int Width>
struct AnalyseRows {
  Body body;
  Span<double> work;
  std::int64_t values, workers, rows;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t worker) const {
    const Workspace<Width> own{
        span(work, worker / Width * Width * values + worker % Width, Width * values)};
    SKERRY_KEEP_LOOP
    for (std::int64_t row = worker; row < rows; row += workers) body(row, own);
  }
};

/// Calls body(row, work), where `work` has room for body.work_values(). Rows share a bounded number
/// of workers, so the workspace does not grow with the model. Does not fence.
template <class Exec, class Body>
void for_each_row(const char* label, const Exec& exec, std::int64_t rows,
                  Vector<double, Exec>& workspace, const Body& body) {
  using Shape = tuning::Analysis<Exec>;
  const std::int64_t padded = ceil_div(body.work_values(), 16) * 16;  // to whole cache lines
  const std::int64_t workers =
      clamp<std::int64_t>(Shape::max_work_bytes / 8 / padded, 1,
                          clamp<std::int64_t>(rows, 1, Shape::max_workers(exec)));
  reserve(workspace, "skerry::assim::work",  // and one line more, where the last Spans end
          (ceil_div(workers, Shape::interleaved) * padded + 1) * Shape::interleaved);
  par_for(label, exec, workers,
          AnalyseRows<Body, Shape::interleaved>{body, workspace, padded, workers, rows});
}

/// The analysis of a row by a Transform that serves all rows.
struct ApplyTransform {
  template <class T>
  using Matrix =
      Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

  Span<const double> left, right;
  int rank, members;
  Spreading spreading;
  Span<double> state;

  std::int64_t work_values() const { return rank + members; }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Array work) const {
    const Span<double> values = span(state, row * members, members);
    const double mean = mean_of(values, members);
    const Array increments = work.take(members);
    for (int j = 0; j < members; ++j) increments[j] = values[j] - mean;
    multiply(increments, left, members, rank, work);
    multiply(work, right, rank, members, increments);
    update_members(values, members, mean, increments, spreading);
  }

  /// y = x a, for a matrix stored by row.
  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply(const Workspace<Width>& x,
                                                   const Span<const double>& a, int rows,
                                                   int columns, const Workspace<Width>& y) {
#if SKERRY_HAS_KOKKOS_KERNELS
    using Layout = Kokkos::LayoutStride;
    using Plain = KokkosBatched::Trans::NoTranspose;
    KokkosBatched::SerialGemm<Plain, Plain, KokkosBatched::Algo::Gemm::Unblocked>::invoke(
        1.0, Matrix<double>(x.values.data(), Layout(1, 1, rows, Width)),
        Matrix<const double>(a.data(), Layout(rows, columns, columns, 1)), 0.0,
        Matrix<double>(y.values.data(), Layout(1, 1, columns, Width)));
#else
    for (int j = 0; j < columns; ++j) y[j] = 0;
    for (std::int64_t i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) y[j] += x[i] * a[i * columns + j];
    }
#endif
  }
};

/// A LocalTable in a kernel's memory.
struct LocalObservations {
  Span<const double> values;
  int count, members;
  Localisation localisation;
  Span<const Position> positions;  ///< of the rows; empty if nothing is localised

  KOKKOS_FORCEINLINE_FUNCTION Span<const double> heading(std::int64_t k) const {
    return span(values, k * (LocalTable::heading + members), LocalTable::heading);
  }

  KOKKOS_FORCEINLINE_FUNCTION Span<const double> by_member(std::int64_t k) const {
    return span(values, k * (LocalTable::heading + members) + LocalTable::heading, members);
  }

  /// Calls visit(record, weight) for the records of positive weight.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void near(std::int64_t row, const Visit& visit) const {
    const Position here = positions.data() != nullptr ? positions[row] : Position{};
    const double radius = localisation.radius;
    for (int k =
             partition_point(0, count, [&](int at) { return heading(at)[0] < here.x - radius; });
         k < count && heading(k)[0] <= here.x + radius; ++k) {
      const auto at = heading(k);
      const double weight = taper(here, {at[0], at[1], at[2]}, localisation);
      if (weight > 0) visit(k, weight);
    }
  }

  /// Multiplies a row's particle weights by the tapered likelihoods.
  KOKKOS_FORCEINLINE_FUNCTION void weigh(std::int64_t row, const Span<double>& weights) const {
    bool is_reached = false;
    near(row, [&](int record, double weight) {
      const auto logarithms = by_member(record);
      for (int j = 0; j < members; ++j)
        weights[j] = (is_reached ? weights[j] : math::log(weights[j])) + weight * logarithms[j];
      is_reached = true;
    });
    if (is_reached) weights_from_logarithms(weights, members);
  }
};

// Functions of a small symmetric matrix, times a vector, without its eigenvectors: Householder's
// reduction, then shifted tridiagonal systems (Golub & Van Loan 2013, 8.3.1 and 4.3.6).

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

/// The LETKF of a row. With its inflated anomalies X, its tapered S and d, and f(g) = ((1 +
/// g)^(-1/2) - 1) / g, the anomalies change by X S^T f(S S^T) S and the mean by X S^T (1 + S
/// S^T)^-1 d / sqrt(N - 1). The matrix is S^T S instead where that is the smaller.
struct Letkf {
  LocalObservations records;
  int max_nearby, nodes;
  Spreading spreading;
  Span<double> state;

  std::int64_t work_values() const {
    const std::int64_t order = min(max_nearby, records.members);
    return 2 * max_nearby + records.members + order * (order + 1) / 2 +
           (4 + Tridiagonal<double*>::arrays) * order;
  }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Array work) const {
    const int members = records.members;
    const Span<double> values = span(state, row * members, members);
    const double mean = mean_of(values, members);
    if (variance_of(values, members, mean) == 0) return;
    Nearby<Array> nearby{records, work.take(max_nearby), work.take(max_nearby), 0};
    records.near(row, [&](int record, double weight) {
      nearby.record[nearby.count] = record;
      nearby.root[nearby.count++] = math::sqrt(weight);
    });
    if (nearby.count == 0) return;

    const Array increments = work.take(members);  // holds X until the end
    for (int j = 0; j < members; ++j)
      increments[j] = math::sqrt(spreading.inflation) * (values[j] - mean);
    const bool is_by_observation = nearby.count <= members;
    const int order = min(nearby.count, members);
    const System<Array> system{work.take(packed(order)), work.take(order), work.take(order), order,
                               !is_by_observation};
    is_by_observation ? by_observation(nearby, increments, system)
                      : by_member(nearby, increments, system);

    const Array shrinking = work.take(order);
    const Array gain = work.take(order);
    solve(system, shrinking, gain, work);
    double shift = 0;
    for (int k = 0; k < order; ++k) shift += gain[k] * system.innovation[k];
    shift /= math::sqrt(members - 1.0);
    for (int j = 0; j < members; ++j)
      increments[j] = shift + (is_by_observation ? 0 : shrinking[j]);
    for (int first = 0; is_by_observation && first < order; first += group) {
      Span<const double> s[group];
      double factor[group];
      for (int k = 0; k < group; ++k) {
        s[k] = nearby.s(min(first + k, order - 1));
        factor[k] = first + k < order ? nearby.root[first + k] * shrinking[first + k] : 0;
      }
      for (int j = 0; j < members; ++j) {
        double sum = increments[j];
        for (int k = 0; k < group; ++k) sum += factor[k] * s[k][j];
        increments[j] = sum;
      }
    }
    update_members(values, members, mean, increments, spreading);
  }

 private:
  /// The observations that share a pass over the members, which mostly waits for memory.
  static constexpr int group = 4;

  template <class Array>
  struct Nearby {
    const LocalObservations& records;
    Array record, root;  ///< of its weight
    int count;

    KOKKOS_FORCEINLINE_FUNCTION Span<const double> s(int k) const {
      return records.by_member(static_cast<int>(record[k]));
    }
    KOKKOS_FORCEINLINE_FUNCTION double d(int k) const {
      return root[k] * records.heading(static_cast<int>(record[k]))[3];
    }
  };

  /// The mean moves by innovation^T (1 + matrix)^-1 rhs.
  template <class Array>
  struct System {
    Array matrix, rhs, innovation;
    int order;
    bool is_by_member;
  };

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void by_observation(const Nearby<Array>& nearby, const Array& x,
                                                  const System<Array>& system) const {
    for (int i = 0; i < nearby.count; ++i) {
      const auto s = nearby.s(i);
      double along = 0;
      for (int j = 0; j < records.members; ++j) along += s[j] * x[j];
      system.rhs[i] = nearby.root[i] * along;
      system.innovation[i] = nearby.d(i);
      for (int first = 0; first <= i; first += group) {
        Span<const double> other[group];
        double product[group] = {};
        for (int k = 0; k < group; ++k) other[k] = nearby.s(min(first + k, i));
        for (int j = 0; j < records.members; ++j) {
          for (int k = 0; k < group; ++k) product[k] += s[j] * other[k][j];
        }
        for (int k = 0; k < group; ++k) {
          if (first + k <= i)
            system.matrix[packed(i, first + k)] =
                nearby.root[i] * nearby.root[first + k] * product[k];
        }
      }
    }
  }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void by_member(const Nearby<Array>& nearby, const Array& x,
                                             const System<Array>& system) const {
    for (std::int64_t k = 0; k < packed(system.order); ++k) system.matrix[k] = 0;
    for (int i = 0; i < system.order; ++i) {
      system.rhs[i] = x[i];
      system.innovation[i] = 0;
    }
    for (int k = 0; k < nearby.count; ++k) {
      const auto s = nearby.s(k);
      const double root = nearby.root[k];
      for (int i = 0; i < system.order; ++i) {
        system.innovation[i] += root * s[i] * nearby.d(k);
        const double factor = root * root * s[i];
        for (int j = 0; j <= i; ++j) system.matrix[packed(i, j)] += factor * s[j];
      }
    }
  }

  /// Gives f(matrix) rhs, times the matrix if that is by member, and (1 + matrix)^-1 rhs.
  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const System<Array>& system, const Array& shrinking,
                                         const Array& gain, Array& work) const {
    const Tridiagonal<Array> matrix(system.matrix, system.order, work);
    matrix.rotate(system.rhs);
    for (int k = 0; k < system.order; ++k) shrinking[k] = gain[k] = 0;
    matrix.add_solution(1, 1, system.rhs, gain);
    if (system.is_by_member) matrix.multiply(system.rhs);
    const std::int64_t first =
        std::int64_t{records.count} * (LocalTable::heading + records.members);
    const auto node = span(records.values, first, 2 * nodes);
    for (int k = 0; k < nodes; ++k)
      matrix.add_solution(node[2 * k], node[2 * k + 1], system.rhs, shrinking);
    matrix.rotate_back(shrinking);
    matrix.rotate_back(gain);
  }
};

}  // namespace skerry::assim::detail
