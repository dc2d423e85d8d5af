#pragma once

#include "shallow_water/initial.hpp"

#include <skerry/core/parallel.hpp>

namespace skerry::shallow_water {

/// Holds a case's surfaces in the memory of `Exec`.
template <class Exec>
class Terrain {
 public:
  /// Fences.
  Terrain(const Exec& exec, const Case& setup, const std::vector<double>& crests)
      : geometry(Geometry::of(setup)),
        max_level_(setup.domain.max_level),
        patches_(upload(exec, "skerry::shallow_water::patches", setup.patches)) {
    bed = bed_of(exec, setup.bed, crests);
    manning = pyramid_of(exec, setup.manning);
    initial = {bed, pyramid_of(exec, setup.level), pyramid_of(exec, setup.u),
               pyramid_of(exec, setup.v), patches_};
  }

  Geometry geometry;
  Bed bed = {};
  Pyramid manning = {};
  Initial initial = {};

 private:
  Span<const double> hold(const Exec& exec, const std::vector<double>& values) {
    return held_.emplace_back(upload(exec, "skerry::shallow_water::surface", values));
  }

  SurfaceView hold(const Exec& exec, const Surface& surface) {
    return {surface.is_constant() ? Span<const double>() : hold(exec, surface.values),
            surface.values[0], surface.nodes};
  }

  /// Room for the extremes of `levels` levels, and for the means of those and `more`.
  template <class Layers>
  void allocate(Layers& layers, int levels, int more) {
    const auto room = [&](int count) {
      return span(held_.emplace_back(uninitialized<Vector<double, Exec>>(
          "skerry::shallow_water::pyramid", geometry.cells_before(count))));
    };
    layers.lows = room(levels);
    layers.highs = room(levels);
    layers.means = room(levels + more);
  }

  template <class Layers>
  void fill(const Exec& exec, const Layers& layers, int levels) const {
    for (int level = levels - 1; level >= 0; --level) {
      par_for("skerry::shallow_water::fill_level", exec, geometry.nx * geometry.ny << 2 * level,
              FillLevel<Layers>{layers, level});
    }
    exec.fence();
  }

  Bed bed_of(const Exec& exec, const Surface& surface, const std::vector<double>& crests) {
    Bed made{geometry, max_level_, surface.values[0], {}, {}, {}, {}};
    if (surface.is_constant()) return made;
    made.crests = hold(exec, crests);
    allocate(made, max_level_, 1);
    par_for("skerry::shallow_water::sample_bed", exec, geometry.nx * geometry.ny << 2 * max_level_,
            SampleBed{made, hold(exec, surface)});
    fill(exec, made, max_level_);
    held_.pop_back();
    return made;
  }

  Pyramid pyramid_of(const Exec& exec, const Surface& surface) {
    Pyramid made{geometry, hold(exec, surface), 0, {}, {}, {}};
    const double nodes_per_cell =
        max(geometry.dx / surface.nodes.dx, geometry.dy / surface.nodes.dy);
    while (!surface.is_constant() && made.levels < max_level_ &&
           nodes_per_cell > 1.001 * power_of_two(made.levels))
      ++made.levels;
    allocate(made, made.levels, 0);
    fill(exec, made, made.levels);
    return made;
  }

  int max_level_;
  Vector<Patch, Exec> patches_;
  std::vector<Vector<double, Exec>> held_;
};

enum Field { depth, discharge_x, discharge_y, bed, field_count };

/// The fields of a Forest.
struct Fields {
  Span<double> h, qx, qy, b;

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double height) const {
    h[cell] = water.h;
    qx[cell] = water.qx;
    qy[cell] = water.qy;
    b[cell] = height;
  }
};

}  // namespace skerry::shallow_water
