#pragma once

// What a team needs to work on one tile: its targets and its candidate samples.

#include "grid/cells.hpp"
#include "grid/channel_edges.hpp"
#include "grid/profiles.hpp"

namespace skerry::grid::detail {

/// A sample's unit vector and its first value, which one access to memory moves together.
template <class Real>
struct alignas(4 * sizeof(Real)) SamplePoint {
  using Coordinate = std::conditional_t<sizeof(Real) == 4, std::uint32_t, double>;

  /// A float would be too coarse for an arcsecond kernel. In its place stands a count of these
  /// steps of the support, which wraps. Differences are exact up to 128 supports, and no candidate
  /// is a third as far from its tile.
  static constexpr double steps = 1 << 24;

  Coordinate x, y, z;
  Real value;

  /// `scale` is 1 over the support's chord.
  KOKKOS_FORCEINLINE_FUNCTION static SamplePoint at(double lon, double lat, double scale,
                                                    Real value = 0) {
    const auto coordinate = [&](double along) {
      if constexpr (sizeof(Real) == 8) {
        return along;
      } else {  // adding this leaves the nearest integer in the lowest bits
        return static_cast<Coordinate>(Ieee<double>::bits_of(along * (scale * steps) + 0x1.8p52));
      }
    };
    const Point point = unit_vector(lon, lat);
    return {coordinate(point.x), coordinate(point.y), coordinate(point.z), value};
  }

  /// In supports.
  KOKKOS_FORCEINLINE_FUNCTION static Real difference(Coordinate to, Coordinate from, double scale) {
    return sizeof(Real) == 8
               ? static_cast<Real>((to - from) * scale)
               : static_cast<Real>(static_cast<std::int32_t>(to - from)) * Real(1 / steps);
  }
};

/// Part of a tile's candidates, which are numbered from 0 through all its ranges.
struct SampleRange {
  std::int32_t end;    ///< one past the last candidate of this range
  std::int32_t shift;  ///< from a candidate's number to its index among the sorted samples
};

/// One batch of samples, sorted by cell, and each tile's ranges of them.
struct SortedSamples {
  Span<const double> target_lon, target_lat;
  Span<const std::int32_t> tile_targets;
  Span<const std::int64_t> first_range;
  Span<const SampleRange> ranges;
  Span<const std::uint32_t> rows;  ///< the samples' rows in the batch
  ChordMetric metric;

  std::int64_t tile_count() const { return static_cast<std::int64_t>(first_range.size()) - 1; }

  KOKKOS_FORCEINLINE_FUNCTION int candidates(std::int64_t tile) const {
    return ranges[first_range[tile + 1] - 1].end;
  }
};

/// Turns ascending candidate numbers into indices among the sorted samples.
class CandidateIterator {
 public:
  KOKKOS_FORCEINLINE_FUNCTION CandidateIterator(const SortedSamples& sorted, std::int64_t tile)
      : next_(sorted.first_range[tile]) {}

  KOKKOS_FORCEINLINE_FUNCTION int index(const SortedSamples& sorted, int candidate) {
    while (candidate >= range_.end) range_ = sorted.ranges[next_++];
    return candidate + range_.shift;
  }

 private:
  std::int64_t next_;
  SampleRange range_{0, 0};
};

/// The unit tangent at (lon, lat) whose bearing, from north through east, has this sine and cosine.
KOKKOS_FORCEINLINE_FUNCTION Point tangent(double lon, double lat, SinCos bearing) {
  const SinCos l = sincos_degrees(wrap_longitude(lon));
  const SinCos b = sincos_degrees(lat);
  return {-bearing.cos * b.sin * l.cos - bearing.sin * l.sin,
          -bearing.cos * b.sin * l.sin + bearing.sin * l.cos, bearing.cos * b.cos};
}

/// A tile's targets, in scratch. Positions are offsets from its first target.
template <class Profile, int Size>
struct alignas(32) TileFrame {
  using Real = typename Profile::Real;
  using Sample = SamplePoint<Real>;
  static constexpr int axes = Profile::oriented ? Size : 1;

  struct Position {
    Real x, y, z;
  };

  Real x[Size], y[Size], z[Size];
  Real along[3][axes], across[3][axes];
  Sample origin;
  std::int32_t target[Size];

  /// Ends with a barrier.
  template <class Member>
  KOKKOS_INLINE_FUNCTION void load(const Member& team, const SortedSamples& sorted,
                                   std::int64_t tile) {
    const auto members = span(sorted.tile_targets, tile * Size, Size);
    const double scale = sorted.metric.scale;
    const Sample first =
        Sample::at(sorted.target_lon[members[0]], sorted.target_lat[members[0]], scale);
    if (team.team_rank() == 0) origin = first;
    for (int t = team.team_rank(); t < Size; t += team.team_size()) {
      target[t] = members[t];
      // Spare slots repeat the first target; their sums are never stored.
      const std::int32_t member = members[t] == no_target ? members[0] : members[t];
      const double lon = sorted.target_lon[member];
      const double lat = sorted.target_lat[member];
      const Position position = offset(Sample::at(lon, lat, scale), first, scale);
      x[t] = position.x;
      y[t] = position.y;
      z[t] = position.z;
      if (Profile::oriented) {
        const SinCos bearing = sorted.metric.bearing;
        store(along, t % axes, tangent(lon, lat, bearing));
        store(across, t % axes, tangent(lon, lat, {bearing.cos, -bearing.sin}));
      }
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION Position locate(const SortedSamples& sorted,
                                              const Sample& sample) const {
    return offset(sample, origin, sorted.metric.scale);
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset<Real> from_target(int t, const Position& sample) const {
    const Real dx = sample.x - x[t];
    const Real dy = sample.y - y[t];
    const Real dz = sample.z - z[t];
    Offset<Real> apart{dx * dx + dy * dy + dz * dz, 0, 0};
    if constexpr (Profile::oriented) {
      apart.along = dx * along[0][t] + dy * along[1][t] + dz * along[2][t];
      apart.across = dx * across[0][t] + dy * across[1][t] + dz * across[2][t];
    }
    return apart;
  }

  /// K for target `t`; 0 outside the support.
  KOKKOS_FORCEINLINE_FUNCTION Real evaluate(const Profile& profile, int t,
                                            const Position& sample) const {
    const Offset<Real> apart = from_target(t, sample);
    const Real value = profile(apart);
    return apart.q < 1 ? value : Real(0);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Position offset(const Sample& to, const Sample& from,
                                                     double scale) {
    return {Sample::difference(to.x, from.x, scale), Sample::difference(to.y, from.y, scale),
            Sample::difference(to.z, from.z, scale)};
  }

  KOKKOS_FORCEINLINE_FUNCTION static void store(Real (&axis)[3][axes], int t, const Point& point) {
    axis[0][t] = static_cast<Real>(point.x);
    axis[1][t] = static_cast<Real>(point.y);
    axis[2][t] = static_cast<Real>(point.z);
  }
};

/// A batch of the caller's samples.
template <class Real>
struct SampleBatch {
  Span<const double> lon;
  Span<const double> lat;
  Span<const Real> values;
  Span<const Real> weights;  ///< empty, with stride 0, if all are 1
  std::int64_t value_stride;
  std::int64_t weight_stride;
  bool weights_by_channel;
  std::int64_t count;
  /// Laid out as the values: further weights by channel, which those already hold. Empty if all
  /// are 1.
  Span<const Real> coverage = {};

  /// For each row, unless the rows are on the gridder's channels. The rest is as in Preparation.
  Span<const ChannelEdges> edges = {};
  std::int64_t first_input = 0;
  std::int64_t first_channel = 0;

  SampleBatch part(std::int64_t first, std::int64_t size) const {
    SampleBatch some = *this;
    const auto narrow = [&](auto& array, std::int64_t stride) {
      if (array.size() > 0)
        array = span(array, first * stride, array.size() - (count - size) * stride);
    };
    narrow(some.lon, 1);
    narrow(some.lat, 1);
    narrow(some.values, value_stride);
    narrow(some.weights, weight_stride);
    narrow(some.coverage, value_stride);
    narrow(some.edges, 1);
    some.count = size;
    return some;
  }

  /// The weight that all channels of a row share.
  KOKKOS_FORCEINLINE_FUNCTION Real row_weight(std::int64_t row) const {
    return weights.size() > 0 && !weights_by_channel ? weights[row * weight_stride] : Real(1);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real channel_weight(std::int64_t row, std::int64_t channel) const {
    return weights_by_channel ? weights[row * weight_stride + channel] : Real(1);
  }
};

}  // namespace skerry::grid::detail
