#pragma once

// Where the kernel writes its outputs, and their sums over zones.

#include "core/simd.hpp"
#include "core/tuning/snow.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/math.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/snow/setup.hpp>

#include <numeric>

namespace skerry::snow::detail {

/// The place of each output among the sampled ones, or -1.
struct Slots {
  int of[output_count];
};

/// Where one step leaves each lane's outputs. They are stored where they arise, so that none holds
/// a register, and a later value replaces an earlier one.
template <class Real>
struct Recorder {
  const Slots* slots = nullptr;
  bool is_used = false;
  Span<Scalar<Real>> row[lane_count<Real>] = {};     ///< takes every output
  Span<Scalar<Real>> sample[lane_count<Real>] = {};  ///< takes those with a slot, `stride` apart
  std::int64_t stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool is_on() const { return is_used; }

  SKERRY_SHARED_FUNCTION void operator()(Output output, Real value) const {
    const int index = static_cast<int>(output);
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      if (row[lane].data() != nullptr) row[lane][index] = lane_of(value, lane);
      if (slots->of[index] >= 0 && sample[lane].data() != nullptr)
        sample[lane][slots->of[index] * stride] = lane_of(value, lane);
    }
  }
};

/// Cells of one zone that are next to each other in the order by zone.
struct ZoneSegment {
  std::int32_t zone, first, last;
};

template <class Real>
struct AddToZones {
  Span<const ZoneSegment> segments;
  Span<const std::int32_t> by_zone;
  std::int64_t segment_count, cells, zones;
  Span<const Real> fields;
  Span<ExactSum> sums;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t field = thread / segment_count;
    const ZoneSegment segment = segments[thread % segment_count];
    ExactSum sum;
    for (int k = segment.first; k < segment.last; ++k) {
      const Real value = fields[field * cells + by_zone[k]];
      if (is_finite(value)) sum.add(value);  // the model reports any other itself
    }
    add_atomically(&sums[field * zones + segment.zone], sum);
  }
};

/// Sums of fields over the zones of a watershed.
template <class Exec, class Real>
class ZoneSums {
 public:
  ZoneSums(const Exec& exec, const std::vector<std::int32_t>& zone, int zones) : zones_(zones) {
    std::vector<std::int32_t> end(zones + 1);
    for (const std::int32_t own : zone) ++end[own + 1];
    std::partial_sum(end.begin(), end.end(), end.begin());
    std::vector<ZoneSegment> segments;
    constexpr int longest = tuning::Snow<Exec, Real>::cells_per_segment;
    for (int own = 0; own < zones; ++own) {
      for (std::int32_t first = end[own]; first < end[own + 1]; first = segments.back().last)
        segments.push_back({own, first, first + min(longest, end[own + 1] - first)});
    }
    std::vector<std::int32_t> by_zone(zone.size());
    for (std::size_t cell = 0; cell < zone.size(); ++cell) {
      by_zone[end[zone[cell]]++] = static_cast<std::int32_t>(cell);
    }
    segments_ = upload(exec, "skerry::snow::zone_segments", segments);
    by_zone_ = upload(exec, "skerry::snow::by_zone", by_zone);
  }

  /// Sums `count` fields from [field][cell] to [field][zone]. Does not fence.
  void sum(const Exec& exec, const Span<const Real>& fields, std::int64_t count,
           const Span<ExactSum>& sums) const {
    fill_with_zeros(exec, Vector<std::int64_t, Exec>(reinterpret_cast<std::int64_t*>(sums.data()),
                                                     count * zones_ * ExactSum::limbs));
    const std::int64_t segments = segments_.size(), cells = by_zone_.size();
    par_for("skerry::snow::add_to_zones", exec, count * segments,
            AddToZones<Real>{segments_, by_zone_, segments, cells, zones_, fields, sums});
  }

 private:
  std::int64_t zones_;
  Vector<ZoneSegment, Exec> segments_;
  Vector<std::int32_t, Exec> by_zone_;
};

}  // namespace skerry::snow::detail
