#pragma once

// advance() and the two public Schemes. CMake compiles this file once for each SKERRY_EXEC and
// SKERRY_REAL.

#include <skerry/wsm5/scheme.hpp>
#include <skerry/wsm6/scheme.hpp>

#include "microphysics/gpu_launch.hpp"

#include <functional>

namespace skerry::microphysics {

template <class Exec, class Real>
void advance(const Exec& exec, const Tile<Real>& tile, const StepOptions& options,
             const Span<Real>& scratch) {
  if constexpr (is_gpu<Exec>) {
    advance_on_gpu(exec, tile, options, scratch);
  } else {
    const auto run = [&](const char* label, int threads, const HostThreads::Work& work) {
      Kokkos::parallel_for(
          label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec, 0, threads), work);
      exec.fence();
    };
    advance_on_host({exec.concurrency(), run}, tile, options, scratch);
  }
}

template void advance(const SKERRY_EXEC&, const Tile<SKERRY_REAL>&, const StepOptions&,
                      const Span<SKERRY_REAL>&);

/// Adds a View to the tile. Throws InputError unless it has the tile's extents and strides.
template <class Real, class View>
void include(Tile<Real>& tile, int array, const View& view) {
  if (view.size() == 0 && array >= snow) return;
  const Strides& strides = tile.strides(array);
  const std::int64_t extent[] = {tile.nx, tile.nz, tile.ny};
  const std::int64_t stride[] = {strides.i, strides.k, strides.j};
  for (int axis = 0; axis < 3; axis += is_plane(array) ? 2 : 1) {
    const int dimension = is_plane(array) ? axis / 2 : axis;
    const auto own_extent = static_cast<std::int64_t>(view.extent(dimension));
    const auto own_stride = static_cast<std::int64_t>(view.stride(dimension));
    SKERRY_REQUIRE(own_extent == extent[axis],
                   name_of(array) << " has " << own_extent << " elements along "
                                  << "ikj"[axis] << ", but th has " << extent[axis]);
    SKERRY_REQUIRE(own_extent <= 1 || own_stride == stride[axis],
                   name_of(array) << " has the stride " << own_stride << " along "
                                  << "ikj"[axis] << ", but " << (is_plane(array) ? "rain" : "th")
                                  << " has " << stride[axis]);
  }
  tile.data[array] = const_cast<Real*>(view.data());  // the kernels write only what is_written
}

/// The tile of the Views that both schemes have.
template <class Real, class State, class Air, class Ground, class Diagnostics>
Tile<Real> tile_of_views(const State& state, const Air& air, const Ground& ground,
                         const Diagnostics& diagnostics) {
  const auto extent = [&](int axis) { return static_cast<std::int64_t>(state.th.extent(axis)); };
  const auto stride = [](const auto& view, int axis) {
    return static_cast<std::int64_t>(view.stride(axis));
  };
  Tile<Real> tile{{},
                  extent(0),
                  extent(1),
                  extent(2),
                  {stride(state.th, 0), stride(state.th, 1), stride(state.th, 2)},
                  {stride(ground.rain, 0), 0, stride(ground.rain, 1)}};
  const auto include_from = [&](int array, const auto&... views) {
    (include(tile, array++, views), ...);
  };
  include_from(th, state.th, state.q, state.qc, state.qi, state.qr, state.qs);
  include_from(pii, air.pii, air.den, air.p, air.delz);
  include_from(rain, ground.rain, ground.rainncv, ground.sr, ground.snow, ground.snowncv);
  include_from(refl_10cm, diagnostics.refl_10cm, diagnostics.re_cloud, diagnostics.re_ice,
               diagnostics.re_snow);
  return tile;
}

template <class Exec, class Real>
void step_views(const char* label, const Exec& exec, const Tile<Real>& tile,
                const StepOptions& options, Vector<Real, Exec>& scratch) {
  require_valid(tile, options);
  const Region region(label);
  reserve(scratch, "skerry::microphysics::scratch", scratch_size<Exec>(tile));
  advance(exec, tile, options, span(scratch));
}

}  // namespace skerry::microphysics

namespace skerry::wsm5 {

template <class Exec, class Real>
Scheme<Exec, Real>::Scheme(const Constants& constants) : constants_(constants) {
  microphysics::require_valid(constants);
}

template <class Exec, class Real>
void Scheme<Exec, Real>::step(const Exec& exec, const State<Exec, Real>& state,
                              const Air<Exec, Real>& air,
                              const Precipitation<Exec, Real>& precipitation, double dt,
                              const Diagnostics<Exec, Real>& diagnostics) {
  const auto tile = microphysics::tile_of_views<Real>(state, air, precipitation, diagnostics);
  microphysics::step_views("skerry::wsm5::step", exec, tile, {dt, 1, constants_, constants_},
                           scratch_);
}

template class Scheme<SKERRY_EXEC, SKERRY_REAL>;

}  // namespace skerry::wsm5

namespace skerry::wsm6 {

template <class Exec, class Real>
Scheme<Exec, Real>::Scheme(const Constants& constants, DenseIce dense_ice)
    : constants_(constants), dense_ice_(dense_ice) {
  microphysics::require_valid(constants);
}

template <class Exec, class Real>
void Scheme<Exec, Real>::step(const Exec& exec, const State<Exec, Real>& state,
                              const Air<Exec, Real>& air,
                              const Precipitation<Exec, Real>& precipitation, double dt,
                              const Diagnostics<Exec, Real>& diagnostics) {
  using microphysics::Array;
  auto tile = microphysics::tile_of_views<Real>(state, air, precipitation, diagnostics);
  include(tile, Array::qg, state.qg);
  include(tile, Array::graupel, precipitation.graupel);
  include(tile, Array::graupelncv, precipitation.graupelncv);
  include(tile, Array::rainprod, diagnostics.rainprod);
  include(tile, Array::evapprod, diagnostics.evapprod);
  microphysics::step_views("skerry::wsm6::step", exec, tile,
                           {dt, 1, constants_, constants_, dense_ice_}, scratch_);
}

template class Scheme<SKERRY_EXEC, SKERRY_REAL>;

}  // namespace skerry::wsm6
