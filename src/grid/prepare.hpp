#pragma once

// The work on each spectrum before it is gridded: its baseline, and its way on to the output's
// channels.

#include "grid/accumulators.hpp"
#include "grid/streaming_gridder.hpp"
#include "grid/tile.hpp"

#include <skerry/core/atomics.hpp>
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

  /// One of the polynomials at the channels first, first + threads, ...
  struct Recurrence {
    double x[group], p[group], before[group];

    KOKKOS_FORCEINLINE_FUNCTION Recurrence(int first, int count) {
      const double step = 2.0 / count;
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) {
        x[v] = (first + v * threads) * step - 1;
        p[v] = 1;
        before[v] = 0;
      }
    }

    /// From p[n] to p[n + 1].
    KOKKOS_FORCEINLINE_FUNCTION void advance(const Scratch& scratch, int n) {
      const double centre = scratch.centre[n];
      const double damping = scratch.damping[n];
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) {
        const double next = (x[v] - centre) * p[v] - damping * before[v];
        before[v] = p[v];
        p[v] = next;
      }
    }
  };

  /// This thread's part of the sums of p p, x p p and y p, for p[n].
  KOKKOS_FORCEINLINE_FUNCTION void project(const Scratch& scratch, const Span<Real>& spectrum,
                                           int thread, int n, double (&sums)[3]) const {
    constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    const auto count = static_cast<int>(spectrum.size());
    double part[3][group] = {};
    for (int first = thread; first < count; first += threads * group) {
      Recurrence at(first, count);
      for (int m = 0; m < n; ++m) at.advance(scratch, m);
      Real y[group];
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) {
        const int j = first + v * threads;
        y[v] = j < count ? spectrum[j] + unfitted[j] : nan;
      }
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) {
        const double datum = y[v];
        const double p = is_finite(datum) ? at.p[v] : 0;
        part[0][v] += p * p;
        part[1][v] += p * p * at.x[v];
        part[2][v] += p * (is_finite(datum) ? datum : 0);
      }
    }
    for (int k = 0; k < 3; ++k) {
      sums[k] = 0;
      for (int v = 0; v < group; ++v) sums[k] += part[k][v];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void subtract(const Scratch& scratch, const Span<Real>& spectrum,
                                            int thread) const {
    const auto count = static_cast<int>(spectrum.size());
    for (int first = thread; first < count; first += threads * group) {
      Recurrence at(first, count);
      double fit[group] = {};
      for (int n = 0; n <= degree; ++n) {
        if (n > 0) at.advance(scratch, n - 1);
        const double term = scratch.term[n];
        SKERRY_VECTORISE
        for (int v = 0; v < group; ++v) fit[v] += term * at.p[v];
      }
      SKERRY_VECTORISE
      for (int v = 0; v < group; ++v) {
        const int j = first + v * threads;
        if (j < count) spectrum[j] = static_cast<Real>(spectrum[j] - fit[v]);
      }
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
  bool divides;  ///< the sums by their weights
  Span<Real> sums, weights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t row = i / lanes;
    if (!is_finite(rows.lon[row])) return;
    const ChannelEdges edges = rows.edges[row];
    const auto edge = [&](std::int64_t k) {
      return edges.at(rows.first_channel + k, frequencies.size() > 0 ? frequencies[k] : 0);
    };
    const auto begin = static_cast<double>(rows.first_input);
    const double end = begin + static_cast<double>(rows.value_stride);
    const double row_weight = rows.row_weight(row);
    for (std::int64_t k = i % lanes; k < channels; k += lanes) {
      const double from = edge(k);
      const double to = edge(k + 1);
      const double width = math::fabs(to - from);
      const double low = min(end, max(begin, min(from, to)));
      const double high = max(low, min(end, max(from, to)));
      const double least = least_overlap * min(width, 1.0);
      double sum = 0;
      double total = 0;
      for (auto j = static_cast<std::int64_t>(low); static_cast<double>(j) < high; ++j) {
        const auto start = static_cast<double>(j);
        const double overlap = min(high, start + 1) - max(low, start);
        const Real value = rows.values[row * rows.value_stride + j - rows.first_input];
        const Real weight = rows.channel_weight(row, j - rows.first_input);
        if (overlap <= least || !is_finite(value) || !is_finite(weight)) continue;
        sum += overlap * weight * value;
        total += overlap * weight;
      }
      const double factor = total != 0 ? row_weight / width : 0;
      sums[row * channels + k] =
          static_cast<Real>(divides && total != 0 ? sum / total : sum * factor);
      weights[row * channels + k] = static_cast<Real>(total * factor);
    }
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
  Vector<Real, Exec> sums, weights;

  /// Fences.
  Preparer(const Exec& exec, Preparation preparation)
      : plan(std::move(preparation)),
        frequencies(upload(exec, "skerry::grid::frequencies", plan.frequencies)),
        unfitted(upload(exec, "skerry::grid::unfitted", nan_unless<Real>(plan.is_fitted))),
        skipped(zeros<std::uint64_t>(exec, "skerry::grid::skipped", 1)) {}

  /// Returns what to grid for `rows`, whose `values` it may change. That holds until the next call.
  /// Does not fence.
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
    const auto lanes = min<std::int64_t>(channels, tuning::Grid<Exec>::resample_threads);
    dynamic_for("skerry::grid::resample", exec, rows.count * lanes,
                Resample<Real>{rows, span(frequencies), channels, lanes, !is_cube,
                               span(sums, 0, size), span(weights, 0, size)});
    return {
        rows.lon,   rows.lat, span(sums, 0, size), span(weights, 0, size), channels, channels, true,
        rows.count, is_cube};
  }

  /// Turns round the spectra that run against the output.
  void reverse(const Exec& exec, const Span<const ChannelEdges>& edges,
               const Span<Real>& values) const {
    constexpr int lanes = tuning::Grid<Exec>::resample_threads;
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
