#pragma once

// The kernels of a call, in their order.

#include "microphysics/minor_step.hpp"
#include "microphysics/radii.hpp"
#include "microphysics/reflectivity.hpp"
#include "microphysics/wsm5.hpp"
#include "microphysics/wsm6.hpp"

namespace skerry::microphysics {

/// Calls launch(label, kernel) for each.
template <class Real, class Launch>
void launch_kernels(const Tile<Real>& tile, const StepOptions& options, const Span<Real>& carried,
                    const Launch& launch) {
  constexpr Real longest_minor_step = 120;
  const auto dt = static_cast<Real>(options.dt);
  const auto minor_steps = max(std::lround(dt / longest_minor_step), 1L);
  const auto c = Coefficients<Real>::of(options, dt / static_cast<Real>(minor_steps));

  const std::int64_t rows = rows_at_a_time(tile);
  for (std::int64_t first = 0; first < tile.ny; first += rows) {
    const TileViews<Real> part(tile.rows(first, min(rows, tile.ny - first)));
    for (std::int64_t n = 0; n < options.steps * minor_steps; ++n) {
      const bool is_first = n % minor_steps == 0;
      const bool is_last = (n + 1) % minor_steps == 0;
      if (part.has(qg)) {
        launch("skerry::wsm6::minor_step",
               MinorStep<Real, Wsm6<Real>>{part, c, carried, is_first, is_last});
      } else {
        launch("skerry::wsm5::minor_step",
               MinorStep<Real, Wsm5<Real>>{part, c, carried, is_first, is_last});
      }
    }
    if (part.has(re_cloud) || part.has(re_ice) || part.has(re_snow))
      launch("skerry::microphysics::radii", EffectiveRadii<Real>{part, c, options.radii});
    if (part.has(refl_10cm)) {
      launch("skerry::microphysics::reflectivity",
             Reflectivity<Real>{part, RadarCoefficients::of(options)});
    }
  }
}

}  // namespace skerry::microphysics
