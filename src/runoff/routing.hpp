#pragma once

// The routing sweeps as a wavefront: while one level takes a substep, the level above takes the
// next. So a call needs levels + substeps launches, not their product.

#include "core/tuning/runoff.hpp"
#include "runoff/terrain.hpp"

#include <skerry/core/lanes.hpp>
#include <skerry/core/math.hpp>
#include <skerry/core/parallel.hpp>

namespace skerry::runoff::detail {

/// A Field in whichever memory the kernel runs on.
template <class T>
using FieldSpan =
    Kokkos::View<T***, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
using Input = FieldSpan<const double>;  ///< may have one cell, and fewer members
using Output = FieldSpan<double>;       ///< empty if it is not wanted

KOKKOS_FORCEINLINE_FUNCTION double read(const Input& field, std::int64_t step, std::int64_t cell,
                                        int member) {
  return field(step, field.extent(1) == 1 ? 0 : cell, member % field.extent_int(2));
}

KOKKOS_FORCEINLINE_FUNCTION void write(const Output& field, std::int64_t step, std::int64_t cell,
                                       int member, double value) {
  if (field.data() != nullptr) field(step, cell, member) = value;
}

/// Stores that a thread drains side by side: the lanes of vectors on a CPU, and one on a GPU. No
/// lane's result depends on another's.
template <int Count>
struct Reservoirs {
  double rate[Count], power[Count];  ///< of the outflow in a substep, with power >= 1
  double volume[Count];              ///< [m^3]
  double water[Count];               ///< that comes, and then that leaves [m^3]

  KOKKOS_FORCEINLINE_FUNCTION void set_law(int lane, const OutflowLaw& law, double seconds) {
    rate[lane] = seconds * law.rate;
    power[lane] = law.power;
  }

  /// Backward Euler: the z in [0, all] with z + rate z^power = all, to which Newton's steps
  /// descend. What leaves is taken by difference, which conserves water.
  KOKKOS_FORCEINLINE_FUNCTION void drain() {
    double all[Count];
    double slope[Count];
    std::int64_t is_active[Count];  // as wide as the rest, so that the loops vectorise
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      volume[l] = all[l] = volume[l] + water[l];
      is_active[l] = all[l] > 1e-200 ? 1 : 0;
    }
    SKERRY_KEEP_LOOP
    for (int iteration = 0; iteration < 100 && any(is_active); ++iteration) {
      SKERRY_VECTORISE
      for (int l = 0; l < Count; ++l) slope[l] = rate[l] * inline_pow(volume[l], power[l] - 1);
      if (iteration == 0) start_lower_where_steep(is_active, slope);
      SKERRY_VECTORISE
      for (int l = 0; l < Count; ++l) {
        const double z = volume[l];
        const double change = (z + slope[l] * z - all[l]) / (1 + power[l] * slope[l]);
        volume[l] = is_active[l] != 0 ? z - change : z;
        is_active[l] &=
            change > 1e-7 * (z - change) ? 1 : 0;  // the next change would be its square
      }
    }
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      volume[l] = min(volume[l], all[l]);
      water[l] = all[l] - volume[l];
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool any(const std::int64_t (&flags)[Count]) {
    std::int64_t found = 0;
    for (const std::int64_t flag : flags) found |= flag;
    return found != 0;
  }

  /// Where more leaves than stays, the volume from which all would leave is nearer the root.
  KOKKOS_FORCEINLINE_FUNCTION void start_lower_where_steep(const std::int64_t (&is_active)[Count],
                                                           double (&slope)[Count]) {
    std::int64_t is_steep[Count];
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) is_steep[l] = is_active[l] & (slope[l] > 1 ? 1 : 0);
    if (!any(is_steep)) return;
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) {
      const double lower = inline_pow(volume[l] / rate[l], 1 / power[l]);
      slope[l] = is_steep[l] != 0 ? volume[l] / lower : slope[l];
      volume[l] = is_steep[l] != 0 ? lower : volume[l];
    }
  }
};

/// An item is one member of one channel. A thread takes `Count` items through a substep.
template <int Count>
struct Route {
  Span<const Channel> channels;
  std::int64_t cells;
  int members, reaches, substeps;
  double seconds;       ///< of a substep
  double cubic_metres;  ///< in a substep, from 1 mm in a step
  Span<double> volumes;
  Span<double> outflows;  ///< [parity of the launch][channel][member]
  Input fast = {}, slow = {};
  Output discharge = {};
  std::int64_t launch = 0, first_channel = 0, items = 0;

  struct Item {
    const Channel* channel;
    int member;
    std::int64_t substep, step;
    std::int64_t volume;  ///< the index of the hillslope's; each reach's is `cells * members` on
  };

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t thread) const {
    const FloatingPointTrapGuard guard;
    Item own[Count];
    Reservoirs<Count> stores;
    for (int l = 0; l < Count; ++l) {
      // Spare lanes repeat the last item, and so write the same values again.
      const Item item = own[l] = item_at(min(thread * Count + l, items - 1));
      stores.set_law(l, item.channel->hillslope, seconds);
      stores.water[l] = cubic_metres * read(fast, item.step, item.channel->cell, item.member);
    }
    drain(stores, own, 0);
    double lateral[Count];  // into each reach
    for (int l = 0; l < Count; ++l) {
      const Item& item = own[l];
      const Channel& channel = *item.channel;
      lateral[l] =
          (stores.water[l] + cubic_metres * read(slow, item.step, channel.cell, item.member)) /
          reaches;
      stores.set_law(l, channel.reach, seconds);
      stores.water[l] = 0;
      for (int k = 0; k < channel.tributaries; ++k)
        stores.water[l] += outflow(launch + 1, channel.first_tributary + k, item.member);
    }
    SKERRY_KEEP_LOOP
    for (int reach = 1; reach <= reaches; ++reach) {
      for (int l = 0; l < Count; ++l) stores.water[l] += lateral[l];
      drain(stores, own, reach);
    }
    for (int l = 0; l < Count; ++l) {
      if (thread * Count + l < items) deliver(own[l], stores.water[l]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Item item_at(std::int64_t index) const {
    const Channel* channel = &channels[first_channel + index / members];
    const auto member = static_cast<int>(index % members);
    const std::int64_t substep = launch - channel->level;
    return {channel, member, substep, substep / substeps, channel->cell * members + member};
  }

  KOKKOS_FORCEINLINE_FUNCTION void drain(Reservoirs<Count>& stores, const Item (&own)[Count],
                                         int which) const {
    for (int l = 0; l < Count; ++l)
      stores.volume[l] = volumes[own[l].volume + which * cells * members];
    stores.drain();
    for (int l = 0; l < Count; ++l)
      volumes[own[l].volume + which * cells * members] = stores.volume[l];
  }

  KOKKOS_FORCEINLINE_FUNCTION void deliver(const Item& item, double water) const {
    outflow(launch, item.channel - channels.data(), item.member) = water;
    if (item.channel->gauge < 0 || discharge.data() == nullptr) return;
    double& mean = discharge(item.step, item.channel->gauge, item.member);
    mean = (item.substep % substeps == 0 ? 0 : mean) + water / (seconds * substeps);
  }

  KOKKOS_FORCEINLINE_FUNCTION double& outflow(std::int64_t when, std::int64_t channel,
                                              int member) const {
    return outflows[(when % 2 * cells + channel) * members + member];
  }
};

/// A Route before its first launch, and the memory that it reads.
template <class Exec>
struct Sweep {
  static constexpr int items_per_thread = tuning::Runoff<Exec>::items_per_thread;

  Vector<Channel, Exec> channels;
  std::vector<std::int64_t> level_start;
  Vector<double, Exec> outflows;
  std::int64_t gauges;
  Route<items_per_thread> route;
};

}  // namespace skerry::runoff::detail
