#pragma once

// The routing sweeps as a wavefront: while one level takes a block of substeps, the level above
// takes the next. So a call needs levels + blocks launches, not their product.

#include "core/tuning/runoff.hpp"
#include "runoff/fields.hpp"
#include "runoff/reservoirs.hpp"

#include <skerry/core/parallel.hpp>

namespace skerry::runoff::detail {

/// A thread takes `Count` members of channels through `Block` substeps, one store after another.
/// Neither number changes a result.
template <int Count, int Block>
struct Route {
  Span<const Channel> channels;
  std::int64_t cells;
  int members, reaches, substeps;
  double step_seconds, log2_seconds;  ///< the latter of a substep
  double cubic_metres;                ///< in a substep, from 1 mm in a step
  Span<double> volumes;
  Span<double> outflows;  ///< [parity of the launch][substep of the block][channel][member]
  Input fast = {}, slow = {};
  Output discharge = {};
  std::int64_t steps = 0, launch = 0, first_channel = 0, items = 0;

  struct Substep {
    std::int64_t step;
    int of_step;
  };

  struct Lane {
    const Channel* channel;
    int member;
    Substep first;
    std::int64_t volume;  ///< the index of the hillslope's; each reach's is `cells * members` on
  };

  /// What passes through a thread's stores in each substep [m^3].
  struct Flows {
    double water[Block][Count];
    double lateral[Block][Count];       ///< into each reach
    std::int64_t is_due[Block][Count];  ///< false beyond the call's last step
  };

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t thread) const {
    const FloatingPointTrapGuard guard;
    Lane own[Count];
    Reservoirs<Count> stores;
    Flows flows;
    Item item = Item::numbered(thread * Count, members);
    for (int l = 0; l < Count; ++l) {
      own[l] = lane_of(item);
      stores.set_law(l, own[l].channel->hillslope, log2_seconds);
      read_runoff(own[l], l, flows);
      // Spare lanes repeat the last item, and so write the same volumes again.
      if (thread * Count + l + 1 < items) item = item.next(members);
    }
    SKERRY_KEEP_LOOP
    for (int part = 0; part <= reaches; ++part) {
      const std::int64_t first = part * cells * members;
      for (int l = 0; l < Count; ++l) stores.volume[l] = volumes[first + own[l].volume];
      SKERRY_UNROLL_ON_DEVICE
      for (int k = 0; k < Block; ++k) stores.drain(flows.water[k], flows.is_due[k]);
      for (int l = 0; l < Count; ++l) volumes[first + own[l].volume] = stores.volume[l];
      if (part == reaches) break;
      for (int l = 0; l < Count && part == 0; ++l) {
        stores.set_law(l, own[l].channel->reach, log2_seconds);
        enter_channel(own[l], l, flows);
      }
      SKERRY_UNROLL_ON_DEVICE
      for (int k = 0; k < Block; ++k) {
        for (int l = 0; l < Count; ++l) flows.water[k][l] += flows.lateral[k][l];
      }
    }
    for (int l = 0; l < Count; ++l) {
      if (thread * Count + l < items) deliver(own[l], l, flows);
    }
  }

  /// `item.cell` counts the channels of this launch.
  KOKKOS_FORCEINLINE_FUNCTION Lane lane_of(const Item& item) const {
    const Channel* channel = &channels[first_channel + item.cell];
    const std::int64_t substep = (launch - channel->level) * Block;
    return {channel,
            item.member,
            {substep / substeps, static_cast<int>(substep % substeps)},
            channel->cell * members + item.member};
  }

  KOKKOS_FORCEINLINE_FUNCTION Substep after(const Substep& now) const {
    return now.of_step + 1 < substeps ? Substep{now.step, now.of_step + 1}
                                      : Substep{now.step + 1, 0};
  }

  /// Fast runoff feeds the hillslope, and slow runoff passes it by.
  KOKKOS_FORCEINLINE_FUNCTION void read_runoff(const Lane& own, int l, Flows& flows) const {
    Substep now = own.first;
    double fast_water = 0, slow_water = 0;
    SKERRY_UNROLL_ON_DEVICE
    for (int k = 0; k < Block; ++k, now = after(now)) {
      const bool is_due = now.step < steps;
      if (k == 0 || now.of_step == 0) {
        fast_water =
            is_due ? cubic_metres * read(fast, now.step, own.channel->cell, own.member) : 0;
        slow_water =
            is_due ? cubic_metres * read(slow, now.step, own.channel->cell, own.member) : 0;
      }
      flows.is_due[k][l] = is_due ? 1 : 0;
      flows.water[k][l] = fast_water;
      flows.lateral[k][l] = slow_water;
    }
  }

  /// What left the hillslope is shared among the reaches, and the tributaries feed the first.
  KOKKOS_FORCEINLINE_FUNCTION void enter_channel(const Lane& own, int l, Flows& flows) const {
    SKERRY_UNROLL_ON_DEVICE
    for (int k = 0; k < Block; ++k) {
      flows.lateral[k][l] =
          (flows.lateral[k][l] + flows.water[k][l]) * quick::reciprocal<double>(reaches);
      flows.water[k][l] = 0;
    }
    SKERRY_KEEP_LOOP
    for (int other = 0; other < own.channel->tributaries; ++other) {
      SKERRY_UNROLL_ON_DEVICE
      for (int k = 0; k < Block; ++k)
        flows.water[k][l] +=
            outflow(launch + 1, k, own.channel->first_tributary + other, own.member);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void deliver(const Lane& own, int l, const Flows& flows) const {
    SKERRY_UNROLL_ON_DEVICE
    for (int k = 0; k < Block; ++k)
      outflow(launch, k, own.channel - channels.data(), own.member) = flows.water[k][l];
    if (own.channel->gauge < 0 || discharge.data() == nullptr) return;
    Substep now = own.first;
    SKERRY_UNROLL_ON_DEVICE
    for (int k = 0; k < Block; ++k, now = after(now)) {
      if (now.step >= steps) continue;
      double& mean = discharge(now.step, own.channel->gauge, own.member);
      mean = (now.of_step == 0 ? 0 : mean) + flows.water[k][l] / step_seconds;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION double& outflow(std::int64_t when, int substep, std::int64_t channel,
                                              int member) const {
    return outflows[(((when & 1) * Block + substep) * cells + channel) * members + member];
  }
};

/// A Route before its first launch, and the memory that it reads.
template <class Exec>
struct Sweep {
  Vector<Channel, Exec> channels;
  std::vector<std::int64_t> level_start;
  Vector<double, Exec> outflows;
  std::int64_t gauges;
  Route<tuning::Runoff<Exec>::items_per_thread, substeps_per_launch> route;
};

}  // namespace skerry::runoff::detail
