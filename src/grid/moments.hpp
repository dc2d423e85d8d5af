#pragma once

// The moments and the noise of each target's finished spectrum.

#include "grid/accumulators.hpp"
#include "grid/streaming_gridder.hpp"

#include <skerry/core/math.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::grid::detail {

/// A team takes one target.
template <class Exec, class Real>
struct MeasureSpectrum {
  using Format = Ieee<Real>;
  using Key = typename Format::Bits;
  static constexpr int threads = tuning::Grid<Exec>::spectrum_threads;
  static constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  static constexpr Key blank = ~Key{0};

  struct Scratch {
    TeamSums<double, threads, 4> moments;
    TeamSums<int, threads, 2> counts;
  };

  Accumulator<Real> sums, weights;
  Real scale;
  double clip;
  Span<const double> velocities, widths;  ///< empty for no moments
  Span<const Real> unmeasured;  ///< 0 for a channel of noise, else NaN; empty for no noise
  std::int64_t first_target;
  Span<Key> keys;  ///< a spectrum's room for each team
  Span<double> maps;

  KOKKOS_INLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    auto& scratch = team_scratch<Scratch>(team);
    const std::int64_t target = first_target + team.league_rank();
    double result[measures] = {};
    if (velocities.size() > 0) find_moments(team, scratch, target, result);
    if (unmeasured.size() > 0) result[measures - 1] = find_noise(team, scratch, target);
    if (team.team_rank() != 0) return;
    const std::int64_t targets = maps.size() / measures;
    for (int k = 0; k < measures; ++k) maps[k * targets + target] = result[k];
  }

  /// As the cube has it.
  KOKKOS_FORCEINLINE_FUNCTION Real mean(std::int64_t target, std::int64_t channel) const {
    const std::int64_t at = target * sums.columns + channel;
    return sums.sum[at] / weights.sum[weights.columns == 1 ? target : at] * scale;
  }

  KOKKOS_INLINE_FUNCTION void find_moments(const Team<Exec>& team, Scratch& scratch,
                                           std::int64_t target, double (&result)[measures]) const {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    double sum[4];  // of 1, x |dv|, x and x (v - centre)^power
    const auto add_up = [&](double centre, int power) {
      for (double& each : sum) each = 0;
      for (std::int64_t k = team.team_rank(); k < sums.columns; k += threads) {
        const double x = mean(target, k);
        if (!is_finite(x) || x <= clip) continue;
        const double offset = velocities[k] - centre;
        sum[0] += 1;
        sum[1] += x * widths[k];
        sum[2] += x;
        sum[3] += x * (power == 1 ? offset : offset * offset);
      }
      scratch.moments.add(team, sum);
    };
    add_up(0, 1);
    result[0] = sum[0] > 0 ? sum[1] : nan;
    result[1] = sum[2] != 0 ? sum[3] / sum[2] : nan;
    add_up(result[1], 2);
    const double variance = sum[2] != 0 ? sum[3] / sum[2] : nan;
    result[2] = variance >= 0 ? math::sqrt(variance) : nan;
  }

  /// Keys ascend with their values, and blanks come last.
  KOKKOS_FORCEINLINE_FUNCTION static Key key_of(Real value) {
    const Key bits = Format::bits_of(value);
    return !is_finite(value) ? blank : (bits & sign) != 0 ? ~bits : bits | sign;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real value_of(Key key) {
    return Format::value_of((key & sign) != 0 ? key ^ sign : ~key);
  }

  /// From the median absolute deviation, which lines in a small part of the band hardly move.
  KOKKOS_INLINE_FUNCTION double find_noise(const Team<Exec>& team, Scratch& scratch,
                                           std::int64_t target) const {
    constexpr double sigma_per_deviation = 1.482602218505602;  // of a Gaussian
    const auto own = span(keys, team.league_rank() * sums.columns, sums.columns);
    int count[2] = {};
    for (std::int64_t k = team.team_rank(); k < sums.columns; k += threads) {
      own[k] = key_of(mean(target, k) + unmeasured[k]);
      count[0] += own[k] != blank;
    }
    scratch.counts.add(team, count);
    if (count[0] < 2) return std::numeric_limits<double>::quiet_NaN();
    const double level = median(team, scratch, own, count[0]);
    for (std::int64_t k = team.team_rank(); k < sums.columns; k += threads) {
      own[k] = key_of(static_cast<Real>(math::fabs(value_of(own[k]) - level)));
    }
    return sigma_per_deviation * median(team, scratch, own, count[0]);
  }

  /// Finds the two middle keys bit by bit, by counting those below a guess.
  KOKKOS_INLINE_FUNCTION static double median(const Team<Exec>& team, Scratch& scratch,
                                              const Span<Key>& own, int count) {
    const auto size = static_cast<int>(own.size());
    Key lower = 0;
    Key upper = 0;
    for (Key bit = sign; bit != 0; bit >>= 1) {
      int below[2] = {};
      for (int k = team.team_rank(); k < size; k += threads) {
        below[0] += own[k] < (lower | bit);
        below[1] += own[k] < (upper | bit);
      }
      scratch.counts.add(team, below);
      if (below[0] <= (count - 1) / 2) lower |= bit;
      if (below[1] <= count / 2) upper |= bit;
    }
    return (double{value_of(lower)} + value_of(upper)) / 2;
  }
};

/// Returns [measure][target]. Fences.
template <class Exec, class Real>
std::vector<double> measure_spectra(const Exec& exec, const Accumulator<Real>& sums,
                                    const Accumulator<Real>& weights, const Measurements& wanted) {
  using Measure = MeasureSpectrum<Exec, Real>;
  const std::int64_t targets = sums.sum.size() / sums.columns;
  const auto velocities = upload(exec, "skerry::grid::velocities", wanted.velocities);
  const auto widths = upload(exec, "skerry::grid::widths", wanted.widths);
  const auto unmeasured =
      upload(exec, "skerry::grid::unmeasured", nan_unless<Real>(wanted.is_noise));
  const std::int64_t step =
      min(targets, ceil_div(wanted.workspace_bytes, sums.columns * sizeof(Real)));
  const auto keys = uninitialized<Vector<typename Measure::Key, Exec>>("skerry::grid::noise_keys",
                                                                       step * unmeasured.size());
  const auto maps = uninitialized<Vector<double, Exec>>("skerry::grid::maps", measures * targets);
  for (std::int64_t first = 0; first < targets; first += step) {
    Kokkos::parallel_for(
        "skerry::grid::measure_spectra",
        teams_with_scratch<typename Measure::Scratch>(exec, min(step, targets - first),
                                                      Measure::threads),
        Measure{sums, weights, static_cast<Real>(wanted.scale), wanted.clip, span(velocities),
                span(widths), span(unmeasured), first, span(keys), span(maps)});
  }
  return download(exec, maps);
}

}  // namespace skerry::grid::detail
