#pragma once

#include "core/tuning/snow.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/math.hpp>

#include <numeric>

namespace skerry::snow::detail {

/// Cells of one zone that are next to each other in the order by zone.
struct ZoneRun {
  std::int32_t zone, first, last;
};

template <class Real>
struct AddToZones {
  const ZoneRun* runs;
  const std::int32_t* by_zone;
  std::int64_t run_count, cells, zones;
  const Real* fields;
  ExactSum* sums;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t field = thread / run_count;
    const ZoneRun run = runs[thread % run_count];
    ExactSum sum;
    for (int k = run.first; k < run.last; ++k) {
      const Real value = fields[field * cells + by_zone[k]];
      if (is_finite(value)) sum.add(value);  // the model reports any other itself
    }
    add_atomically(&sums[field * zones + run.zone], sum);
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
    std::vector<ZoneRun> runs;
    constexpr int longest = tuning::Snow<Exec, Real>::cells_a_run;
    for (int own = 0; own < zones; ++own) {
      for (std::int64_t first = end[own]; first < end[own + 1]; first += longest) {
        runs.push_back(
            {own, static_cast<std::int32_t>(first),
             static_cast<std::int32_t>(min<std::int64_t>(first + longest, end[own + 1]))});
      }
    }
    std::vector<std::int32_t> by_zone(zone.size());
    for (std::size_t cell = 0; cell < zone.size(); ++cell) {
      by_zone[end[zone[cell]]++] = static_cast<std::int32_t>(cell);
    }
    runs_ = upload(exec, "skerry::snow::zone_runs", runs);
    by_zone_ = upload(exec, "skerry::snow::by_zone", by_zone);
  }

  /// From [field][cell] to [field][zone]. Does not fence.
  void sum(const Exec& exec, const Real* fields, std::int64_t count, ExactSum* sums) const {
    fill_with_zeros(exec, Vector<std::int64_t, Exec>(reinterpret_cast<std::int64_t*>(sums),
                                                     count * zones_ * ExactSum::limbs));
    const auto runs = static_cast<std::int64_t>(runs_.size());
    Kokkos::parallel_for(
        "skerry::snow::add_to_zones", range(exec, count * runs),
        AddToZones<Real>{runs_.data(), by_zone_.data(), runs,
                         static_cast<std::int64_t>(by_zone_.size()), zones_, fields, sums});
  }

 private:
  std::int64_t zones_;
  Vector<ZoneRun, Exec> runs_;
  Vector<std::int32_t, Exec> by_zone_;
};

}  // namespace skerry::snow::detail
