#pragma once

// The local ensemble transform Kalman filter. The vector lanes of one thread analyse a row
// together, on a GPU in its scratch memory.

#include "assim/filters.hpp"

#include <skerry/core/require.hpp>

namespace skerry::assim::detail {

/// As OneLane. When a call returns, every lane sees what the others wrote in it.
template <class Member, int Width>
class VectorLanes {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit VectorLanes(const Member& team) : team_(team) {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, Width), [&](int lane) { lane_ = lane; });
  }

  /// Kokkos's own loop does not know its stride, and takes longer to begin than these take in all.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    SKERRY_KEEP_LOOP
    for (int k = lane_; k < count; k += Width) body(k);
    wait();
  }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION double sum(int count, const Term& term) const {
    double own = 0;
    SKERRY_KEEP_LOOP
    for (int k = lane_; k < count; k += Width) own += term(k);
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team_, Width), [&](int, double& part) { part += own; }, total);
    return total;
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    Kokkos::single(Kokkos::PerThread(team_), body);
  }

  /// Comes between what all lanes read and a write to the same place.
  KOKKOS_FORCEINLINE_FUNCTION void wait() const {
    once([] {});
  }

 private:
  const Member& team_;
  int lane_ = 0;
};

/// Splits off the first `count` values.
KOKKOS_FORCEINLINE_FUNCTION Span<double> take(Span<double>& work, int count) {
  Span<double> first = span(work, 0, count);
  work = span(work, count, work.size() - count);
  return first;
}

/// Functions of a small positive semidefinite matrix, times a vector, without its eigenvectors:
/// Householder's reduction to Q T Q^T, then shifted tridiagonal systems (Golub & Van Loan 2013,
/// 8.3.1 and 4.3.6). The vector is one more column of the matrix, so Q^T turns it into a multiple
/// of the last unit vector. `Shifts` systems are solved side by side.
template <class Lanes, int Shifts>
class ShiftedSystems {
 public:
  static constexpr std::int64_t work_values(std::int64_t order) {
    return (order + 1) * ((order + 1) | 1) + order * (2 + (Shifts | 1)) + 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION ShiftedSystems(const Lanes& lanes, int order, Span<double>& work)
      : lanes_(lanes),
        order_(order),
        stride_((order + 1) | 1),
        matrix_(take(work, (order + 1) * stride_)),
        off_diagonal_(take(work, order + 1)),
        product_(take(work, order)),
        solutions_(take(work, order * (Shifts | 1))) {}

  /// Set both triangles, and the vector, before reduce().
  KOKKOS_FORCEINLINE_FUNCTION double& entry(int row, int column) const {
    return matrix_[row * stride_ + column];
  }
  KOKKOS_FORCEINLINE_FUNCTION double& vector(int row) const { return entry(row, order_); }

  /// Returns the matrix's trace.
  KOKKOS_FORCEINLINE_FUNCTION double reduce() const {
    SKERRY_KEEP_LOOP
    for (int column = order_; column > 0; --column) eliminate(column);
    double trace = 0;
    for (int k = 0; k < order_; ++k) trace += entry(k, k);
    return trace;
  }

  /// Gives Q^T of (1 + matrix)^-1 vector, and of f(matrix) vector for the f of `rule`, or with
  /// `times_matrix` of matrix f(matrix) vector.
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Span<const double>& rule, bool times_matrix,
                                         const Span<double>& inverse,
                                         const Span<double>& function) const {
    const int systems = 1 + static_cast<int>(rule.size() / 2);
    SKERRY_KEEP_LOOP
    for (int first = 0; first < systems; first += Shifts) {
      const int count = min(+Shifts, systems - first);
      lanes_.each(count, [&](int own) {
        const int node = first + own - 1;
        const double shift = node < 0 ? 1 : rule[2 * node];
        solve_one(own, shift, node < 0 ? 1 : rule[2 * node + 1], times_matrix && node >= 0);
      });
      lanes_.each(order_, [&](int k) {
        if (first == 0) inverse[k] = solution(k, 0);
        double sum = first == 0 ? 0 : function[k];
        for (int own = first == 0 ? 1 : 0; own < count; ++own) sum += solution(k, own);
        function[k] = sum;
      });
    }
  }

  /// Multiplies both by Q.
  KOKKOS_FORCEINLINE_FUNCTION void rotate_back(const Span<double>& x, const Span<double>& y) const {
    SKERRY_KEEP_LOOP
    for (int row = 1; row <= order_; ++row) {
      double along_x = 0;
      double along_y = 0;
      for (int k = 0; k < row; ++k) {
        along_x += entry(row, k) * x[k];
        along_y += entry(row, k) * y[k];
      }
      lanes_.wait();
      lanes_.each(row, [&](int k) {
        const double v = entry(row, k);
        x[k] -= along_x * v;
        y[k] -= along_y * v;
      });
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION double& solution(int k, int own) const {
    return solutions_[k * (Shifts | 1) + own];
  }

  /// Reflects by I - v v^T, which clears the column above its off-diagonal, and leaves v in the row
  /// of that number. Every lane works out the short sums itself, which is quicker than to share.
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(int column) const {
    double squares = 0;
    for (int k = 0; k < column; ++k) squares += squared(entry(k, column));
    const double last = entry(column - 1, column);
    const double length = last < 0 ? -math::sqrt(squares) : math::sqrt(squares);
    const double scale = squares > 1e-280 ? 1 / math::sqrt(squares + length * last) : 0;
    const Span<double> v = span(matrix_, column * stride_, column);
    lanes_.each(column, [&](int k) {
      v[k] = scale * (entry(k, column) + (k + 1 == column ? length : 0));
      if (k == 0) off_diagonal_[column] = -length;
    });
    lanes_.each(column, [&](int i) {
      double sum = 0;
      for (int j = 0; j < column; ++j) sum += entry(i, j) * v[j];
      product_[i] = sum;
    });
    double overlap = 0;
    for (int k = 0; k < column; ++k) overlap += product_[k] * v[k];
    lanes_.each(column, [&](int i) {
      const double own_v = v[i];
      const double own_p = product_[i] - overlap * own_v;
      // In groups, so that the loads of one need not wait for the stores of the one before.
      constexpr int group = 4;
      int j = 0;
      for (; j + group <= column; j += group) {
        double next[group];
        SKERRY_UNROLL
        for (int k = 0; k < group; ++k)
          next[k] = entry(i, j + k) - own_v * product_[j + k] - own_p * v[j + k];
        SKERRY_UNROLL
        for (int k = 0; k < group; ++k) entry(i, j + k) = next[k];
      }
      SKERRY_KEEP_LOOP
      for (; j < column; ++j) entry(i, j) = entry(i, j) - own_v * product_[j] - own_p * v[j];
    });
  }

  /// weight (T + shift)^-1 Q^T vector, or T times that.
  KOKKOS_FORCEINLINE_FUNCTION void solve_one(int own, double shift, double weight,
                                             bool times_matrix) const {
    double eliminated = 0;
    double excess = 0;  // of the pivot over the shift
    for (int k = 0; k < order_; ++k) {
      const double next = off_diagonal_[k + 1];
      excess = positive_part(entry(k, k) - eliminated);  // negative only by rounding
      const double ratio = next / (excess + shift);
      eliminated = ratio * next;
      solution(k, own) = ratio;
    }
    // T (T + shift)^-1 is 1 - shift (T + shift)^-1, whose last entry would cancel.
    const double last = weight * solution(order_ - 1, own);
    solution(order_ - 1, own) = times_matrix ? excess * last : last;
    double value = times_matrix ? -shift * last : last;
    for (int k = order_ - 2; k >= 0; --k) solution(k, own) = value *= -solution(k, own);
  }

  const Lanes& lanes_;
  int order_, stride_;  ///< an odd stride spreads a column over the banks of a GPU's scratch
  Span<double> matrix_, off_diagonal_, product_, solutions_;
};

/// With a row's inflated anomalies X, its tapered S and d, and f(g) = ((1 + g)^(-1/2) - 1) / g, the
/// anomalies change by X S^T f(S S^T) S and the mean by X S^T (1 + S S^T)^-1 d / sqrt(N - 1). The
/// matrix is S^T S instead where that is the smaller.
template <class Exec>
struct Letkf {
  using Shape = tuning::Analysis<Exec>;
  using Lanes = VectorLanes<Team<Exec>, Shape::lanes>;
  using Systems = ShiftedSystems<Lanes, Shape::shifts>;

  /// Its values start with the offset and the count of each block's records.
  LocalObservations all;
  std::int64_t rows, rows_a_block;
  int max_nearby;
  Span<const double> rules;  ///< as from root_rules()
  Spreading spreading;
  Span<double> state;

  std::int64_t workers = 0;
  int values_a_worker = 0;
  Span<double> workspace = {};  ///< empty if the teams' scratch serves

  std::int64_t work_values() const {
    const std::int64_t order = min(max_nearby, all.members);
    return 1 + 2 * std::int64_t{max_nearby} + all.members + 3 * order + Systems::work_values(order);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const std::int64_t worker =
        std::int64_t{team.league_rank()} * Shape::rows_a_team + team.team_rank();
    if (worker >= workers) return;
    if (workspace.data() == nullptr) {
      const int values = Shape::rows_a_team * values_a_worker;
      auto* scratch = static_cast<double*>(team.team_shmem().get_shmem(values * sizeof(double)));
      assume_in_scratch(scratch);
      return analyse(
          Lanes(team), worker,
          span(span_at(scratch, values), team.team_rank() * values_a_worker, values_a_worker));
    }
    SKERRY_KEEP_LOOP
    for (std::int64_t row = worker; row < rows; row += workers)
      analyse(Lanes(team), row, span(workspace, worker * values_a_worker, values_a_worker));
  }

 private:
  struct Nearby {
    LocalObservations records;
    Span<double> record, root;  ///< of its weight
    int count;

    KOKKOS_FORCEINLINE_FUNCTION int at(int k) const { return static_cast<int>(record[k]); }
    KOKKOS_FORCEINLINE_FUNCTION Span<const double> s(int k) const {
      return records.by_member(at(k));
    }
    KOKKOS_FORCEINLINE_FUNCTION double d(int k) const {
      return root[k] * records.heading(at(k))[+LocalTable::innovation];
    }
  };

  SKERRY_SHARED_FUNCTION void analyse(const Lanes& lanes, std::int64_t row,
                                      Span<double> work) const {
    const int members = all.members;
    const Span<double> values = span(state, row * members, members);
    const double mean = mean_of(values, members, lanes);
    if (variance_of(values, members, mean, lanes) == 0) return;
    const Nearby nearby = find_nearby(lanes, row, work);
    if (nearby.count == 0) return;

    const Span<double> increments = take(work, members);  // holds X until the end
    const double growth = math::sqrt(spreading.inflation);
    lanes.each(members, [&](int j) { increments[j] = growth * (values[j] - mean); });
    const bool is_by_member = nearby.count > members;
    const int order = min(nearby.count, members);
    const Span<double> innovation = take(work, order);
    const Span<double> gain = take(work, order);
    const Span<double> shrinking = take(work, order);
    const Systems systems(lanes, order, work);
    is_by_member ? by_member(lanes, nearby, increments, systems, innovation)
                 : by_observation(lanes, nearby, increments, systems, innovation);
    const int nodes = nodes_for(1 + systems.reduce());
    systems.solve(span(rules, 2 * (nodes - fewest_nodes), 2 * nodes), is_by_member, gain,
                  shrinking);
    systems.rotate_back(gain, shrinking);

    const double shift = lanes.sum(order, [&](int k) { return gain[k] * innovation[k]; }) /
                         math::sqrt(members - 1.0);
    if (!is_by_member) lanes.each(order, [&](int k) { shrinking[k] *= nearby.root[k]; });
    lanes.each(members, [&](int j) {
      double sum = shift + (is_by_member ? shrinking[j] : 0);
      for (int k = 0; k < (is_by_member ? 0 : order); ++k) sum += shrinking[k] * nearby.s(k)[j];
      increments[j] = sum;
    });
    update_members(values, members, mean, increments, spreading, lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION Nearby find_nearby(const Lanes& lanes, std::int64_t row,
                                                 Span<double>& work) const {
    const auto block = span(all.values, 2 * (row / rows_a_block), 2);
    const auto offset = static_cast<std::int64_t>(block[0]);
    LocalObservations records = all;
    records.values = span(all.values, offset, all.values.size() - offset);
    records.count = static_cast<int>(block[1]);
    const Position here = records.position_of(row);
    const int first = records.first_in_reach(here);
    const int candidates = records.first_beyond_reach(here) - first;
    const Span<double> count = take(work, 1);
    const Span<double> record = take(work, max_nearby);
    const Span<double> root = take(work, max_nearby);
    lanes.each(candidates, [&](int k) { root[k] = math::sqrt(records.weight(here, first + k)); });
    lanes.once([&] {
      int kept = 0;
      for (int k = 0; k < candidates; ++k) {
        if (!(root[k] > 0)) continue;
        record[kept] = first + k;
        root[kept++] = root[k];
      }
      count[0] = kept;
    });
    return {records, record, root, static_cast<int>(count[0])};
  }

  KOKKOS_FORCEINLINE_FUNCTION static void by_observation(const Lanes& lanes, const Nearby& nearby,
                                                         const Span<double>& x,
                                                         const Systems& systems,
                                                         const Span<double>& innovation) {
    lanes.each(nearby.count, [&](int i) {
      const Span<const double> s = nearby.s(i);
      const double root = nearby.root[i];
      double along = 0;
      for (int j = 0; j < nearby.records.members; ++j) along += s[j] * x[j];
      systems.vector(i) = root * along;
      innovation[i] = nearby.d(i);
      const int own = nearby.at(i);
      const Span<const double> listed = nearby.records.products(own);
      for (int k = 0; k <= i; ++k) {
        double product = 0;
        if (listed.size() > 0) {
          product = listed[own - nearby.at(k)];
        } else {
          const Span<const double> other = nearby.s(k);
          for (int j = 0; j < nearby.records.members; ++j) product += s[j] * other[j];
        }
        systems.entry(i, k) = systems.entry(k, i) = root * nearby.root[k] * product;
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void by_member(const Lanes& lanes, const Nearby& nearby,
                                                    const Span<double>& x, const Systems& systems,
                                                    const Span<double>& innovation) {
    const int members = nearby.records.members;
    lanes.each(members, [&](int i) {
      for (int j = 0; j <= i; ++j) systems.entry(i, j) = 0;
      double sum = 0;
      for (int k = 0; k < nearby.count; ++k) {
        const Span<const double> s = nearby.s(k);
        const double tapered = nearby.root[k] * s[i];
        const double factor = nearby.root[k] * tapered;
        sum += tapered * nearby.d(k);
        for (int j = 0; j <= i; ++j) systems.entry(i, j) += factor * s[j];
      }
      for (int j = 0; j < i; ++j) systems.entry(j, i) = systems.entry(i, j);
      systems.vector(i) = x[i];
      innovation[i] = sum;
    });
  }
};

/// Does not fence. Rows whose work does not fit in scratch share a bounded number of workers, so
/// the workspace does not grow with the model.
template <class Exec>
void launch(const Exec& exec, Letkf<Exec> filter, Vector<double, Exec>& workspace) {
  using Shape = tuning::Analysis<Exec>;
  const std::int64_t values = ceil_div(filter.work_values(), 8) * 8;  // whole cache lines
  SKERRY_REQUIRE(values < std::int64_t{1} << 31,
                 filter.max_nearby << " observations within reach of each other are too many for "
                                   << filter.all.members << " members");
  const std::int64_t team_bytes = Shape::rows_a_team * values * std::int64_t{sizeof(double)};
  const bool is_in_scratch = team_bytes <= Shape::max_scratch_bytes;
  filter.values_a_worker = static_cast<int>(values);
  filter.workers = filter.rows;
  if (!is_in_scratch) {
    filter.workers = clamp<std::int64_t>(Shape::max_work_bytes / 8 / values, 1,
                                         min(filter.rows, Shape::max_workers(exec) / Shape::lanes));
    reserve(workspace, "skerry::assim::work", filter.workers * values);
    filter.workspace = workspace;
  }
  Kokkos::TeamPolicy<Exec, typename Shape::Bounds> policy(
      exec, static_cast<int>(ceil_div(filter.workers, Shape::rows_a_team)), +Shape::rows_a_team,
      +Shape::lanes);
  if (is_in_scratch) policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(team_bytes) + 16));
  policy.set_chunk_size(1);
  Kokkos::parallel_for("skerry::assim::letkf", light_weight(policy), filter);
}

}  // namespace skerry::assim::detail
