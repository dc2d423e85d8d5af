#pragma once

#include "grid/binner.hpp"
#include "grid/convolve_cube.hpp"
#include "grid/convolve_map.hpp"
#include "grid/convolve_shifted.hpp"
#include "grid/moments.hpp"
#include "grid/streaming_gridder.hpp"

#include <optional>

namespace skerry::grid::detail {

/// Throws InputError for targets or a channel count that no gridder can take.
inline void require_valid(const Targets& targets, std::int64_t channels) {
  const auto count = static_cast<std::int64_t>(targets.lon.size());
  SKERRY_REQUIRE(
      targets.lat.size() == targets.lon.size(),
      "the targets have " << count << " longitudes but " << targets.lat.size() << " latitudes");
  SKERRY_REQUIRE(
      targets.row_length == 0 || (targets.row_length > 0 && count % targets.row_length == 0),
      count << " targets do not make whole rows of " << targets.row_length);
  SKERRY_REQUIRE(channels >= 1, "there must be at least one channel, got " << channels);
  // Kokkos counts teams in an int, and a team may have as little as one target and 512 channels.
  SKERRY_REQUIRE(
      static_cast<double>(count) * std::ceil(static_cast<double>(channels) / 512) <= INT32_MAX,
      count << " targets of " << channels << " channels are too many for one gridder; split them");
  for (std::int64_t i = 0; i < count; ++i) {
    SKERRY_REQUIRE(!std::isfinite(targets.lat[i]) || std::fabs(targets.lat[i]) <= 90,
                   "the latitude of target " << i << " (from 0) is " << targets.lat[i]
                                             << ", outside [-90, 90]");
  }
}

/// Counts the runs that this batch adds to each target, at most `run` candidates each, and returns
/// the largest total. Fences.
template <class Exec>
static std::int64_t count_runs(const Exec& exec, const SortedSamples& sorted, int tile_size,
                               std::int64_t run, const Span<std::int64_t>& runs) {
  std::int64_t most = 0;
  Kokkos::parallel_reduce(
      "skerry::grid::count_runs", range(exec, sorted.tile_targets.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & largest) {
        const std::int32_t target = sorted.tile_targets[i];
        if (target == no_target) return;
        runs[target] += ceil_div(sorted.candidates(i / tile_size), run);
        largest = max(largest, runs[target]);
      },
      Kokkos::Max<std::int64_t>(most));
  return most;
}

/// The gridder behind both public classes.
template <class Exec, class Real>
class Engine {
 public:
  Engine(const Exec& exec, Targets targets, const Kernel& kernel, std::int64_t channels)
      : targets_(std::move(targets)), channels_(channels) {
    require_valid(targets_, channels);
    sums_ = {exec, target_count(), channels};
    plane_ = {exec, target_count(), 1};
    runs_ = zeros<std::int64_t>(exec, "skerry::grid::runs", target_count());
    found_blank_ = uninitialized<decltype(found_blank_)>("skerry::grid::found_blank");
    set_kernel(exec, kernel);
  }

  std::int64_t target_count() const { return static_cast<std::int64_t>(targets_.lon.size()); }
  std::int64_t channels() const { return channels_; }

  void set_kernel(const Exec& exec, const Kernel& kernel) {
    const Region region("skerry::grid::plan");
    using Map = tuning::GridMap<Exec, Real>;
    exec.fence();
    binner_ =
        Binner<Exec, Real>(exec, targets_, kernel, is_cube() ? Cube::tile_width : Map::tile_width,
                           is_cube() ? Cube::tile_height : Map::tile_height);
    profile_ = make_profile<Real>(kernel);
  }

  /// Returns the number of rows without a position. Throws as check_positions() does, with the sums
  /// unchanged. Knowing about blanks saves a fence at the end.
  std::int64_t add(const Exec& exec, const SampleBatch<Real>& rows, Blanks blanks) {
    const Region region("skerry::grid::add");
    constexpr std::int64_t batch = tuning::Grid<Exec>::batch;
    // Binning tells whether a single batch needs the check.
    const bool checks_first = binner_->tile_count == 0 || rows.count > batch;
    std::int64_t missing = checks_first ? check_positions(exec, rows.lon, rows.lat) : 0;
    for (std::int64_t first = 0; first < rows.count && binner_->tile_count > 0; first += batch) {
      const SampleBatch<Real> part = rows.part(first, min(batch, rows.count - first));
      const auto convolve = [&](const auto& profile) {
        using Exact = typename std::decay_t<decltype(profile)>::Real;
        const SortedSamples sorted = binner_->template bin<Exact>(exec, part);
        if (!checks_first && binner_->has_odd_position(exec))
          missing = check_positions(exec, rows.lon, rows.lat);
        note_runs(exec, sorted, is_cube() ? run_length(profile) : batch);
        if (is_cube()) return add_spectra(exec, sorted, profile, part, blanks);
        keep_weights_by_channel(exec, plane_);
        map_convolver_.add(exec, *binner_, sorted, profile, part, table(sums_), table(weights()));
      };
      std::visit(convolve, profile_);
    }
    return missing;
  }

  /// Returns [measure][target]. Fences.
  std::vector<double> measure(const Exec& exec, const Measurements& wanted) {
    return measure_spectra(exec, table(sums_), table(weights()), wanted);
  }

  /// Fills `count` planes that lie `stride` apart. Does not fence.
  void read(const Exec& exec, Quantity quantity, std::int64_t first_channel, std::int64_t count,
            Real* planes, std::int64_t stride) {
    SKERRY_REQUIRE(first_channel >= 0 && first_channel + count <= channels_,
                   "cannot read " << count << " channel(s) from channel " << first_channel
                                  << " on; the gridder has " << channels_);
    const auto out = span_at(planes, positive_part((count - 1) * stride + target_count()));
    ReadPlanes<Exec, Real>{table(sums_), table(weights()), quantity,      out,
                           stride,       target_count(),   first_channel, count}
        .launch(exec);
  }

  void clear(const Exec& exec) {
    sums_.clear(exec);
    plane_.clear(exec);
    fill_with_zeros(exec, runs_);
    weights_by_channel_ = false;
  }

 private:
  using Cube = tuning::GridCube<Exec, Real>;
  using Storage = AccumulatorStorage<Exec, Real>;

  bool is_cube() const { return channels_ > max_map_channels; }
  Storage& weights() { return weights_by_channel_ ? channel_weights_ : plane_; }
  Accumulator<Real> table(const Storage& storage) const { return storage.table(span(runs_)); }

  /// One length for all products, so that they round alike. The shifted one needs most scratch.
  template <class Profile>
  static int run_length(const Profile& /*profile*/) {
    return ConvolveCube<Exec, Real, Profile, ShiftedProduct<Exec, Real>>::longest_run();
  }

  /// Turns compensation on once some target needs it. Fences.
  void note_runs(const Exec& exec, const SortedSamples& sorted, std::int64_t run) {
    const std::int64_t most = count_runs(exec, sorted, binner_->tile_size, run, span(runs_));
    if (sizeof(Real) != 4 || most <= max_plain_runs) return;
    sums_.enable_compensation(exec);
    weights().enable_compensation(exec);
  }

  /// The weights are one plane for all channels until the data tell channels apart.
  void keep_weights_by_channel(const Exec& exec, const Storage& plane) {
    if (weights_by_channel_ || channels_ == 1) return;
    if (channel_weights_.columns == 0) channel_weights_ = {exec, target_count(), channels_};
    channel_weights_.broadcast(exec, plane);
    weights_by_channel_ = true;
  }

  template <class Profile>
  void add_spectra(const Exec& exec, const SortedSamples& sorted, const Profile& profile,
                   const SampleBatch<Real>& rows, Blanks blanks) {
    const auto points = binner_->points.template room<typename Profile::Real>(rows.count);
    const auto launch = [&](const auto& work) {
      using Multiplier = std::decay_t<decltype(work)>;
      ConvolveCube<Exec, Real, Profile, Multiplier>{sorted, points, profile, work,
                                                    run_length(profile)}
          .launch(exec);
    };
    SampleBatch<Real> factors = rows;
    const auto multiply = [&](Product product, const Storage& result, const Storage& plane) {
      launch(RunProduct<Exec, Real>{factors, table(result), product, span(found_blank_),
                                    table(plane)});
    };
    const bool is_shifted = rows.edges.size() > 0;
    const bool has_gaps = rows.coverage.size() > 0;
    if (rows.weights_by_channel || is_shifted || has_gaps || blanks == Blanks::some)
      keep_weights_by_channel(exec, plane_);
    if (is_shifted)
      return launch(ShiftedProduct<Exec, Real>{rows, table(sums_), table(channel_weights_)});
    if (has_gaps) {  // both go as plain data, which need no search for blanks
      multiply(Product::unmasked_sums, sums_, {});
      factors.values = rows.coverage;
      return multiply(Product::unmasked_sums, channel_weights_, {});
    }
    if (weights_by_channel_) {
      multiply(rows.weights_by_channel ? Product::sums : Product::unmasked_sums, sums_, {});
    } else if (blanks == Blanks::none) {
      return multiply(Product::unmasked_sums, sums_, plane_);
    } else {
      if (plane_before_.columns == 0) plane_before_ = {exec, target_count(), 1};
      plane_before_.broadcast(exec, plane_);
      Kokkos::deep_copy(exec, found_blank_, 0);
      multiply(Product::unmasked_sums, sums_, plane_);
      int found = 0;
      Kokkos::deep_copy(exec, found, found_blank_);
      exec.fence();
      if (found == 0) return;
      keep_weights_by_channel(exec, plane_before_);
    }
    multiply(Product::weights, channel_weights_, {});
  }

  Targets targets_;
  std::int64_t channels_;
  std::optional<Binner<Exec, Real>> binner_;
  AnyProfile<Real> profile_;
  MapConvolver<Exec, Real> map_convolver_;

  Storage sums_;
  Storage plane_;
  Storage plane_before_;  ///< to go back to if a batch turns out to hold blanks
  Storage channel_weights_;
  bool weights_by_channel_ = false;
  Vector<std::int64_t, Exec> runs_;
  Kokkos::View<int, typename Exec::memory_space> found_blank_;
};

}  // namespace skerry::grid::detail
