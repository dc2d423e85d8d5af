#pragma once

// Scheme's members. CMake compiles this file once for each SKERRY_EXEC and SKERRY_REAL.

#include <skerry/wsm5/scheme.hpp>

#include "wsm5/backends.hpp"

namespace skerry::wsm5 {
namespace detail {

/// Adds a View to the tile. Throws InputError unless it has the tile's extents and strides.
template <class Real, class View>
void include(Tile<Real>& tile, int array, const View& view) {
  if (view.size() == 0 && is_optional(array)) return;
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

template <class Real>
template <class Exec>
std::unique_ptr<Runner<Real>> Runner<Real>::make_on() {
  return std::make_unique<
      std::conditional_t<is_gpu<Exec>, GpuRunner<Exec, Real>, HostRunner<Exec, Real>>>();
}

template std::unique_ptr<Runner<SKERRY_REAL>> Runner<SKERRY_REAL>::make_on<SKERRY_EXEC>();

}  // namespace detail

template <class Exec, class Real>
Scheme<Exec, Real>::Scheme(const Constants& constants) : constants_(constants) {
  detail::require_valid(constants);
}

template <class Exec, class Real>
void Scheme<Exec, Real>::step(const Exec& exec, const State<Exec, Real>& state,
                              const Air<Exec, Real>& air,
                              const Precipitation<Exec, Real>& precipitation, double dt,
                              const Diagnostics<Exec, Real>& diagnostics) {
  const auto extent = [&](int axis) { return static_cast<std::int64_t>(state.th.extent(axis)); };
  const auto stride = [](const auto& view, int axis) {
    return static_cast<std::int64_t>(view.stride(axis));
  };
  detail::Tile<Real> tile{{},
                          extent(0),
                          extent(1),
                          extent(2),
                          {stride(state.th, 0), stride(state.th, 1), stride(state.th, 2)},
                          {stride(precipitation.rain, 0), 0, stride(precipitation.rain, 1)}};
  int array = 0;
  const auto include = [&](const auto&... views) { (detail::include(tile, array++, views), ...); };
  include(state.th, state.q, state.qc, state.qi, state.qr, state.qs, air.pii, air.den, air.p,
          air.delz);
  include(precipitation.rain, precipitation.rainncv, precipitation.sr, precipitation.snow,
          precipitation.snowncv);
  include(diagnostics.refl_10cm, diagnostics.re_cloud, diagnostics.re_ice, diagnostics.re_snow);
  const detail::Request request{dt, 1, constants_, constants_};
  detail::require_valid(request);
  detail::require_valid(tile);

  const Region region("skerry::wsm5::step");
  reserve(scratch_, "skerry::wsm5::scratch", detail::scratch_size<Exec>(tile));
  detail::advance(exec, tile, request, span(scratch_));
}

template class Scheme<SKERRY_EXEC, SKERRY_REAL>;

}  // namespace skerry::wsm5
