#pragma once

// The routing sweeps as a wavefront: while one level takes a substep, the level above takes the
// next. So a call needs levels + substeps launches, not their product.

#include "runoff/channels.hpp"
#include "runoff/fields.hpp"

namespace skerry::runoff::detail {

/// The z in [0, c] with z + b z^m = c, for m >= 1. Newton's steps descend to it.
KOKKOS_FORCEINLINE_FUNCTION double backward_euler(double b, double m, double c) {
  if (!(c > 1e-200)) return c;
  double z = c;
  double slope = b * math::pow(z, m - 1);
  if (slope > 1) {
    z = math::pow(c / b, 1 / m);
    slope = c / z;
  }
  for (int iteration = 0; iteration < 100; ++iteration) {
    const double change = (z + slope * z - c) / (1 + m * slope);
    z -= change;
    if (!(change > 1e-7 * z)) break;  // the next change would be its square
    slope = b * math::pow(z, m - 1);
  }
  return smaller(z, c);
}

/// Adds `inflow` and returns what leaves [m^3]. Taken by difference, that conserves water.
KOKKOS_FORCEINLINE_FUNCTION double pass(double& volume, double inflow, const Outflow& law,
                                        double seconds) {
  const double all = volume + inflow;
  volume = backward_euler(seconds * law.rate, law.power, all);
  return all - volume;
}

struct Route {
  const Channel* channels;
  std::int64_t cells;
  int members, reaches, substeps;
  double seconds;       ///< of a substep
  double cubic_metres;  ///< in a substep, from 1 mm in a step
  Input fast, slow;
  Output discharge;
  double* volumes;
  double* leaving;  ///< [parity of the launch][channel][member]
  std::int64_t launch = 0, first_channel = 0;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t index = first_channel + thread / members;
    const auto member = static_cast<int>(thread % members);
    const Channel channel = channels[index];
    const std::int64_t substep = launch - channel.level;
    const std::int64_t step = substep / substeps;
    double* own = volumes + channel.cell * members + member;
    const double lateral =
        pass(*own, cubic_metres * fast(step, channel.cell, member), channel.hillslope, seconds) +
        cubic_metres * slow(step, channel.cell, member);
    double water = 0;
    for (int k = 0; k < channel.tributaries; ++k)
      water += left(launch + 1, channel.first_tributary + k, member);
    SKERRY_KEEP_LOOP
    for (int reach = 1; reach <= reaches; ++reach) {
      water = pass(own[reach * cells * members], water + lateral / reaches, channel.reach, seconds);
    }
    left(launch, index, member) = water;
    if (channel.gauge < 0 || discharge.data == nullptr) return;
    double& mean = discharge(step, channel.gauge, member);
    mean = (substep % substeps == 0 ? 0 : mean) + water / (seconds * substeps);
  }

  KOKKOS_FORCEINLINE_FUNCTION double& left(std::int64_t when, std::int64_t channel,
                                           int member) const {
    return leaving[(when % 2 * cells + channel) * members + member];
  }
};

template <class Exec>
struct Sweep {
  Vector<Channel, Exec> channels;
  std::vector<std::int64_t> level_start;
  Vector<double, Exec> leaving;
  std::int64_t gauges;
  Route route;

  void run(const Exec& exec, Route next, std::int64_t steps) const {
    const auto levels = static_cast<std::int64_t>(level_start.size()) - 1;
    const std::int64_t substeps = steps * next.substeps;
    for (; next.launch < levels + substeps - 1; ++next.launch) {
      next.first_channel = level_start[positive_part(next.launch - substeps + 1)];
      const std::int64_t count = level_start[smaller(next.launch + 1, levels)] - next.first_channel;
      Kokkos::parallel_for("skerry::runoff::route", range(exec, count * next.members), next);
    }
  }
};

}  // namespace skerry::runoff::detail
