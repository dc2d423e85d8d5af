#pragma once

// The analyses in which each row weighs the observations for itself.

#include "assim/members.hpp"
#include "assim/tables.hpp"
#include "assim/taper.hpp"
#include "assim/tridiagonal.hpp"

namespace skerry::assim::detail {

/// A LocalTable in a kernel's memory.
struct Records {
  const double* values;
  int count, members;
  Localisation localisation;
  const Position* positions;  ///< of the rows; null if nothing is localised

  KOKKOS_FORCEINLINE_FUNCTION const double* heading(std::int64_t k) const {
    return values + k * (LocalTable::heading + members);
  }

  KOKKOS_FORCEINLINE_FUNCTION const double* by_member(std::int64_t k) const {
    return heading(k) + LocalTable::heading;
  }

  /// Calls visit(record, weight) for those of positive weight.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void near(std::int64_t row, const Visit& visit) const {
    const Position here = positions != nullptr ? positions[row] : Position{};
    const double radius = localisation.radius;
    for (int k =
             partition_point(0, count, [&](int at) { return heading(at)[0] < here.x - radius; });
         k < count && heading(k)[0] <= here.x + radius; ++k) {
      const double* at = heading(k);
      const double weight = taper(here, {at[0], at[1], at[2]}, localisation);
      if (weight > 0) visit(k, weight);
    }
  }
};

/// With the row's inflated anomalies X, its tapered S and d, and f(g) = ((1 + g)^(-1/2) - 1) / g,
/// the anomalies change by X S^T f(S S^T) S and the mean by X S^T (1 + S S^T)^-1 d / sqrt(N - 1).
/// The matrix is S^T S instead where that is the smaller.
struct Letkf {
  Records records;
  int most_nearby, nodes;
  Spreading spreading;
  double* state;

  std::int64_t work_values() const {
    const std::int64_t order = min(most_nearby, records.members);
    return 2 * most_nearby + records.members + order * (order + 1) / 2 +
           (4 + Tridiagonal<double*>::arrays) * order;
  }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Array work) const {
    const int members = records.members;
    double* values = state + row * members;
    const double mean = mean_of(values, members);
    if (variance_of(values, members, mean) == 0) return;
    Nearby<Array> nearby{records, work.take(most_nearby), work.take(most_nearby), 0};
    records.near(row, [&](int record, double weight) {
      nearby.record[nearby.count] = record;
      nearby.root[nearby.count++] = math::sqrt(weight);
    });
    if (nearby.count == 0) return;

    const Array changes = work.take(members);  // holds X until the end
    for (int j = 0; j < members; ++j)
      changes[j] = math::sqrt(spreading.inflation) * (values[j] - mean);
    const bool is_by_observation = nearby.count <= members;
    const int order = min(nearby.count, members);
    const System<Array> system{work.take(packed(order)), work.take(order), work.take(order), order,
                               !is_by_observation};
    is_by_observation ? by_observation(nearby, changes, system)
                      : by_member(nearby, changes, system);

    const Array shrinking = work.take(order);
    const Array gain = work.take(order);
    solve(system, shrinking, gain, work);
    double shift = 0;
    for (int k = 0; k < order; ++k) shift += gain[k] * system.pull[k];
    shift /= math::sqrt(members - 1.0);
    for (int j = 0; j < members; ++j) changes[j] = shift + (is_by_observation ? 0 : shrinking[j]);
    for (int k = 0; is_by_observation && k < order; ++k) {
      const double factor = nearby.root[k] * shrinking[k];
      const double* s = nearby.s(k);
      for (int j = 0; j < members; ++j) changes[j] += factor * s[j];
    }
    update_members(values, members, mean, changes, spreading);
  }

 private:
  template <class Array>
  struct Nearby {
    const Records& records;
    Array record, root;  ///< of its weight
    int count;

    KOKKOS_FORCEINLINE_FUNCTION const double* s(int k) const {
      return records.by_member(static_cast<int>(record[k]));
    }
    KOKKOS_FORCEINLINE_FUNCTION double d(int k) const { return root[k] * s(k)[-1]; }
  };

  /// The mean moves by pull^T (1 + matrix)^-1 side.
  template <class Array>
  struct System {
    Array matrix, side, pull;
    int order;
    bool is_by_member;
  };

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void by_observation(const Nearby<Array>& nearby, Array x,
                                                  const System<Array>& system) const {
    for (int i = 0; i < nearby.count; ++i) {
      const double* s = nearby.s(i);
      system.side[i] = nearby.root[i] * dot(s, x);
      system.pull[i] = nearby.d(i);
      for (int k = 0; k <= i; ++k)
        system.matrix[packed(i, k)] = nearby.root[i] * nearby.root[k] * dot(s, nearby.s(k));
    }
  }

  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void by_member(const Nearby<Array>& nearby, Array x,
                                             const System<Array>& system) const {
    for (std::int64_t k = 0; k < packed(system.order); ++k) system.matrix[k] = 0;
    for (int i = 0; i < system.order; ++i) {
      system.side[i] = x[i];
      system.pull[i] = 0;
    }
    for (int k = 0; k < nearby.count; ++k) {
      const double* s = nearby.s(k);
      const double root = nearby.root[k];
      for (int i = 0; i < system.order; ++i) {
        system.pull[i] += root * s[i] * nearby.d(k);
        const double factor = root * root * s[i];
        for (int j = 0; j <= i; ++j) system.matrix[packed(i, j)] += factor * s[j];
      }
    }
  }

  /// Gives f(matrix) side, times the matrix if that is by member, and (1 + matrix)^-1 side.
  template <class Array>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const System<Array>& system, Array shrinking, Array gain,
                                         Array work) const {
    const Tridiagonal<Array> matrix(system.matrix, system.order, work);
    matrix.rotate(system.side);
    for (int k = 0; k < system.order; ++k) shrinking[k] = gain[k] = 0;
    matrix.add_solution(1, 1, system.side, gain);
    if (system.is_by_member) matrix.multiply(system.side);
    const double* node = records.heading(records.count);
    for (int k = 0; k < nodes; ++k)
      matrix.add_solution(node[2 * k], node[2 * k + 1], system.side, shrinking);
    matrix.rotate_back(shrinking);
    matrix.rotate_back(gain);
  }

  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION double dot(const double* a, const Other& b) const {
    double sum = 0;
    for (int j = 0; j < records.members; ++j) sum += a[j] * b[j];
    return sum;
  }
};

struct Weigh {
  Records records;
  double* weights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t row) const {
    double* own = weights + row * records.members;
    bool is_reached = false;
    records.near(row, [&](int record, double weight) {
      const double* logarithms = records.by_member(record);
      for (int j = 0; j < records.members; ++j) {
        own[j] = (is_reached ? own[j] : math::log(own[j])) + weight * logarithms[j];
      }
      is_reached = true;
    });
    if (is_reached) weights_from_logarithms(own, records.members);
  }
};

}  // namespace skerry::assim::detail
