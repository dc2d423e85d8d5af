#pragma once

// The kernels of a call, in their order.

#include "microphysics/conversion.hpp"
#include "microphysics/fall.hpp"
#include "microphysics/radii.hpp"
#include "microphysics/reflectivity.hpp"
#include "microphysics/wsm5.hpp"
#include "microphysics/wsm6.hpp"

namespace skerry::microphysics {

/// Stands for no kernel.
struct Nothing {};

template <class Kernel>
inline constexpr bool is_kernel = !std::is_same_v<Kernel, Nothing>;

/// Calls launch(label, rows, of_columns, of_cells). That must call of_columns(team, columns) for
/// all columns of the `rows`, and then of_cells(columns, k) for their levels.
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
      const MinorStep<Real> step{part, c, carried, n % minor_steps == 0,
                                 (n + 1) % minor_steps == 0};
      if (part.has(qg)) {
        launch("skerry::wsm6::minor_step", part, Fall<Real, true>{step},
               Conversion<Real, Wsm6<Real>>{step});
      } else {
        launch("skerry::wsm5::minor_step", part, Fall<Real, false>{step},
               Conversion<Real, Wsm5<Real>>{step});
      }
    }
    if (part.has(re_cloud) || part.has(re_ice) || part.has(re_snow))
      launch("skerry::microphysics::radii", part, Nothing(),
             EffectiveRadii<Real>{part, c, options.radii});
    if (part.has(refl_10cm)) {
      launch("skerry::microphysics::reflectivity", part,
             Reflectivity<Real>{part, RadarCoefficients::of(options)}, Nothing());
    }
  }
}

}  // namespace skerry::microphysics
