#pragma once

// The work on each spectrum before it is gridded: its baseline, and its way on to the output's
// channels.

#include "grid/convolve_map.hpp"
#include "grid/streaming_gridder.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/lanes.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::grid::detail {

/// A team fits one spectrum with polynomials that are orthogonal on its own usable channels. Their
/// three-term recurrence needs no matrix, and stays accurate wherever the blanks and windows lie.
template <class Exec, class Real>
struct SubtractBaseline {
  static constexpr int threads = tuning::Grid<Exec>::spectrum_threads;
  static constexpr int group = tuning::Grid<Exec>::baseline_channels_per_thread;

  struct Scratch {
    TeamSums<double, threads, 3> sums;
    /// p[n + 1] = (x - centre[n]) p[n] - damping[n] p[n - 1], and the fit is the sum of term[n]
    /// p[n].
    double centre[max_baseline_degree + 1];
    double damping[max_baseline_degree + 1];
    double term[max_baseline_degree + 1];
  };

  Span<const double> lon;
  Span<Real> values;
  Span<const Real> unfitted;  ///< for each channel: 0 if it takes part in the fit, else NaN
  int degree;
  Span<std::uint64_t> skipped;  ///< one element

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    if (!is_finite(lon[team.league_rank()])) return;
    const auto count = static_cast<std::int64_t>(unfitted.size());
    const auto spectrum = span(values, team.league_rank() * count, count);
    auto& scratch = team_scratch<Scratch>(team);
    const int thread = team.team_rank();
    double norm_before = 1;
    for (int n = 0; n <= degree; ++n) {
      double sums[3];
      project(scratch, spectrum, thread, n, sums);
      scratch.sums.add(team, sums);
      if (n == 0 && sums[0] <= degree) {
        constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
        for (std::int64_t j = thread; j < count; j += threads) spectrum[j] = nan;
        if (thread == 0) add_atomically(&skipped[0], 1);
        return;
      }
      if (thread == 0) {
        scratch.centre[n] = sums[1] / sums[0];
        scratch.damping[n] = sums[0] / norm_before;
        scratch.term[n] = sums[2] / sums[0];
      }
      norm_before = sums[0];
      team.team_barrier();
    }
    subtract(scratch, spectrum, thread);
  }

  using Values = Lanes<double, group>;

  /// One of the polynomials at the channels first, first + threads, ...
  struct Recurrence {
    Values x, p = Values::all(1), before = Values::all(0);

    /// `step` is the width of a channel, for x from -1 to 1.
    KOKKOS_FORCEINLINE_FUNCTION Recurrence(int first, double step)
        : x(Values::all(first * step - 1)) {
      double apart[group];
      SKERRY_UNROLL
      for (int v = 0; v < group; ++v) apart[v] = v * threads;
      x.add_product(step, Values::load(apart));
    }

    /// From p[n] to p[n + 1].
    KOKKOS_FORCEINLINE_FUNCTION void advance(const Scratch& scratch, int n) {
      Values next = x * p;
      next.add_product(-scratch.centre[n], p);
      next.add_product(-scratch.damping[n], before);
      before = p;
      p = next;
    }
  };

  /// Calls visit(v, channel) for those of the channels first, first + threads, ... that there are.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_group(int first, int count, const Visit& visit) {
    if (first + (group - 1) * threads < count) {
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) visit(v, std::int64_t{first} + v * threads);
    } else {
      SKERRY_UNROLL_ON_DEVICE
      for (int v = 0; v < group; ++v) {
        if (first + v * threads < count) visit(v, first + v * threads);
      }
    }
  }

  /// This thread's part of the sums of p p, x p p and y p, for p[n].
  KOKKOS_FORCEINLINE_FUNCTION void project(const Scratch& scratch, const Span<Real>& spectrum,
                                           int thread, int n, double (&sums)[3]) const {
    const auto count = static_cast<int>(spectrum.size());
    const double step = 2.0 / count;
    Values part[3] = {Values::all(0), Values::all(0), Values::all(0)};
    for (int first = thread; first < count; first += threads * group) {
      Recurrence at(first, step);
      for (int m = 0; m < n; ++m) at.advance(scratch, m);
      Real data[group];
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) data[v] = std::numeric_limits<Real>::quiet_NaN();
      for_group(first, count, [&](int v, std::int64_t j) { data[v] = spectrum[j] + unfitted[j]; });
      double wide[group];
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) wide[v] = data[v];
      const Values y = Values::load(wide);
      const Values square = (at.p * at.p).where_finite(y, y);
      part[0].add_product(1, square);
      part[1].add_product(1, square * at.x);
      part[2].add_product(1, (at.p * y).where_finite(y, y));
    }
    SKERRY_UNROLL
    for (int k = 0; k < 3; ++k) {
      sums[k] = 0;
      SKERRY_UNROLL
      for (int v = 0; v < group; ++v) sums[k] += part[k][v];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void subtract(const Scratch& scratch, const Span<Real>& spectrum,
                                            int thread) const {
    const auto count = static_cast<int>(spectrum.size());
    const double step = 2.0 / count;
    for (int first = thread; first < count; first += threads * group) {
      Recurrence at(first, step);
      Values sum = Values::all(scratch.term[0]);
      for (int n = 1; n <= degree; ++n) {
        at.advance(scratch, n - 1);
        sum.add_product(scratch.term[n], at.p);
      }
      double fit[group];
      sum.store(fit);
      for_group(first, count, [&](int v, std::int64_t j) {
        spectrum[j] = static_cast<Real>(spectrum[j] - fit[v]);
      });
    }
  }
};

/// Puts spectra of any channel widths on the output's channels. `lanes` threads share a spectrum.
template <class Real>
struct Resample {
  /// An overlap below this fraction of a channel is rounding, and would fill a blank from its
  /// neighbour.
  static constexpr double least_overlap = 1e-5;

  SampleBatch<Real> rows;
  Span<const double> frequencies;
  std::int64_t channels;
  std::int64_t lanes;
  /// Whether to give means and their whole weights. Else the row's own weight is left out of both,
  /// and the values are not divided.
  bool gives_means;
  Span<Real> sums, weights;
  Span<int> found_gap;  ///< one element: whether some weight is not 1

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t row = i / lanes;
    if (!is_finite(rows.lon[row])) return;
    const ChannelEdges edges = rows.edges[row];
    const auto edge = [&](std::int64_t k) {
      return edges.at(rows.first_channel + k, frequencies.size() > 0 ? frequencies[k] : 0);
    };
    const auto begin = static_cast<double>(rows.first_input);
    const double end = begin + static_cast<double>(rows.value_stride);
    bool has_gap = false;
    for (std::int64_t k = i % lanes; k < channels; k += lanes) {
      const double from = edge(k);
      const double to = edge(k + 1);
      const double width = math::fabs(to - from);
      const double low = min(end, max(begin, min(from, to)));
      const double high = max(low, min(end, max(from, to)));
      const Term<double> term = integral(row, low, high, least_overlap * min(width, 1.0));
      const bool is_blank = term.weight == 0;
      const double cover = is_blank ? 0 : term.weight / width;
      const auto weight = static_cast<Real>(gives_means ? cover * rows.row_weight(row) : cover);
      sums[row * channels + k] =
          is_blank ? 0 : static_cast<Real>(term.sum / (gives_means ? term.weight : width));
      weights[row * channels + k] = weight;
      has_gap |= weight != 1;
    }
    if (has_gap && found_gap[0] == 0) Kokkos::atomic_exchange(&found_gap[0], 1);
  }

  /// Of a row's data and weights between two places in its band, without the blanks.
  KOKKOS_FORCEINLINE_FUNCTION Term<double> integral(std::int64_t row, double low, double high,
                                                    double least) const {
    const std::int64_t start = row * rows.value_stride - rows.first_input;
    const auto first = static_cast<std::int64_t>(low);
    const auto last = static_cast<std::int64_t>(high);
    Term<double> total{0, 0};
    const auto add = [&](std::int64_t j, double overlap) {
      const auto term =
          Term<double>::of(rows.values[start + j], rows.channel_weight(row, j - rows.first_input));
      total = {total.sum + overlap * term.sum, total.weight + overlap * term.weight};
    };
    const bool starts_whole = low == static_cast<double>(first) && last > first;
    const std::int64_t first_whole = starts_whole ? first : first + 1;
    for (std::int64_t j = first_whole; j < last; ++j) total.sum += rows.values[start + j];
    total.weight = static_cast<double>(positive_part(last - first_whole));
    if (rows.weights_by_channel || !is_finite(total.sum)) {
      total = {0, 0};
      for (std::int64_t j = first_whole; j < last; ++j) add(j, 1);
    }
    const double head = min(high, static_cast<double>(first + 1)) - low;
    const double tail = high - static_cast<double>(last);
    if (!starts_whole && head > least) add(first, head);
    if (last > first && tail > least) add(last, tail);
    return total;
  }
};

/// Carries out a Preparation. Members are public because nvcc allows no device lambda in a private
/// one.
template <class Exec, class Real>
struct Preparer {
  Preparation plan;
  Vector<double, Exec> frequencies;
  Vector<Real, Exec> unfitted;
  Vector<std::uint64_t, Exec> skipped;
  Vector<int, Exec> found_gap;
  Vector<Real, Exec> sums, weights;

  /// Fences.
  Preparer(const Exec& exec, Preparation preparation)
      : plan(std::move(preparation)),
        frequencies(upload(exec, "skerry::grid::frequencies", plan.frequencies)),
        unfitted(upload(exec, "skerry::grid::unfitted", nan_unless<Real>(plan.is_fitted))),
        skipped(zeros<std::uint64_t>(exec, "skerry::grid::skipped", 1)),
        found_gap(zeros<int>(exec, "skerry::grid::found_gap", 1)) {}

  /// Returns what to grid for `rows`, whose `values` it may change. That holds until the next call.
  /// May fence.
  SampleBatch<Real> prepare(const Exec& exec, SampleBatch<Real> rows, const Span<Real>& values,
                            std::int64_t channels) {
    rows.first_input = plan.first_input;
    rows.first_channel = plan.first_channel;
    if (plan.baseline_degree) {
      using Fit = SubtractBaseline<Exec, Real>;
      Kokkos::parallel_for(
          "skerry::grid::subtract_baseline",
          teams_with_scratch<typename Fit::Scratch, Kokkos::Schedule<Kokkos::Dynamic>>(
              exec, rows.count, Fit::threads),
          Fit{rows.lon, values, span(unfitted), *plan.baseline_degree, span(skipped)});
    }
    const bool is_cube = channels > max_map_channels;
    if (plan.is_shift && is_cube) {
      if (plan.has_reversed) reverse(exec, rows.edges, values);
      return rows;
    }
    const std::int64_t size = rows.count * channels;
    reserve(sums, "skerry::grid::resampled", size);
    reserve(weights, "skerry::grid::resampled_weights", size);
    const auto lanes = min<std::int64_t>(channels, tuning::Grid<Exec>::row_threads);
    fill_with_zeros(exec, found_gap);
    dynamic_for("skerry::grid::resample", exec, rows.count * lanes,
                Resample<Real>{rows, span(frequencies), channels, lanes, !is_cube,
                               span(sums, 0, size), span(weights, 0, size), span(found_gap)});
    if (!is_cube) {
      return {rows.lon, rows.lat, span(sums, 0, size), span(weights, 0, size), channels,
              channels, true,     rows.count};
    }
    SampleBatch<Real> aligned{rows.lon, rows.lat, span(sums, 0, size), {}, channels,
                              0,        false,    rows.count};
    if (!rows.weights_by_channel) {
      aligned.weights = rows.weights;
      aligned.weight_stride = rows.weight_stride;
    }
    if (download(exec, found_gap)[0] != 0) aligned.coverage = span(weights, 0, size);
    return aligned;
  }

  /// Turns round the spectra that run against the output.
  void reverse(const Exec& exec, const Span<const ChannelEdges>& edges,
               const Span<Real>& values) const {
    constexpr int lanes = tuning::Grid<Exec>::row_threads;
    const std::int64_t count = plan.inputs;
    par_for(
        "skerry::grid::reverse", exec, edges.size() * lanes, KOKKOS_LAMBDA(std::int64_t i) {
          if (edges[i / lanes].width > 0) return;
          const auto spectrum = span(values, i / lanes * count, count);
          for (std::int64_t j = i % lanes; j < count / 2; j += lanes) {
            const Real early = spectrum[j];
            spectrum[j] = spectrum[count - 1 - j];
            spectrum[count - 1 - j] = early;
          }
        });
  }
};

}  // namespace skerry::grid::detail
