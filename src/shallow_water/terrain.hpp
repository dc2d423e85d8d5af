#pragma once

#include "mesh/functors.hpp"
#include "shallow_water/initial.hpp"

namespace skerry::mesh::water {

/// Holds a case's surfaces in the memory of `Exec`.
template <class Exec>
class Terrain {
 public:
  /// Fences.
  Terrain(const Exec& exec, const Case& setup)
      : frame(Frame::of(setup)),
        max_level_(setup.domain.max_level),
        patches_(upload(exec, "skerry::mesh::patches", setup.patches)) {
    bed = bed_of(exec, setup);
    manning = pyramid_of(exec, setup.manning);
    initial = {bed,
               pyramid_of(exec, setup.level),
               pyramid_of(exec, setup.u),
               pyramid_of(exec, setup.v),
               patches_.data(),
               static_cast<int>(setup.patches.size())};
  }

  Frame frame;
  Bed bed = {};
  Pyramid manning = {};
  Initial initial = {};

 private:
  const double* keep(const Exec& exec, const std::vector<double>& values) {
    return held_.emplace_back(upload(exec, "skerry::mesh::surface", values)).data();
  }

  SurfaceView keep(const Exec& exec, const Surface& surface) {
    return {surface.is_constant() ? nullptr : keep(exec, surface.values), surface.values[0],
            surface.nodes};
  }

  /// Room for the extremes of `levels` levels, and for the means of those and `more`.
  template <class Layers>
  void allocate(Layers& layers, int levels, int more) {
    const std::int64_t cells = frame.cells_before(levels);
    layers.lows = held_
                      .emplace_back(uninitialized<Vector<double, Exec>>(
                          "skerry::mesh::pyramid", 2 * cells + frame.cells_before(levels + more)))
                      .data();
    layers.highs = layers.lows + cells;
    layers.means = layers.highs + cells;
  }

  template <class Layers>
  void fill(const Exec& exec, const Layers& layers, int levels) const {
    for (int level = levels - 1; level >= 0; --level) {
      par_for("skerry::mesh::fill_level", exec, frame.nx * frame.ny << 2 * level,
              FillLevel<Layers>{layers, level});
    }
    exec.fence();
  }

  Bed bed_of(const Exec& exec, const Case& setup) {
    Bed made{frame, max_level_, setup.bed.values[0], nullptr, nullptr, nullptr, nullptr};
    if (setup.bed.is_constant()) return made;
    if (!setup.crests.empty()) made.crests = keep(exec, setup.crests);
    allocate(made, max_level_, 1);
    par_for("skerry::mesh::sample_bed", exec, frame.nx * frame.ny << 2 * max_level_,
            SampleBed{made, keep(exec, setup.bed)});
    fill(exec, made, max_level_);
    held_.pop_back();
    return made;
  }

  Pyramid pyramid_of(const Exec& exec, const Surface& surface) {
    Pyramid made{frame, keep(exec, surface), 0, nullptr, nullptr, nullptr};
    const double nodes_a_cell = max(frame.dx / surface.nodes.dx, frame.dy / surface.nodes.dy);
    while (!surface.is_constant() && made.levels < max_level_ &&
           nodes_a_cell > 1.001 * parts_at(made.levels))
      ++made.levels;
    allocate(made, made.levels, 0);
    fill(exec, made, made.levels);
    return made;
  }

  int max_level_;
  Vector<Patch, Exec> patches_;
  std::vector<Vector<double, Exec>> held_;
};

/// The fields of a Forest.
struct State {
  double *h, *qx, *qy, *b;

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double bed) const {
    h[cell] = water.h;
    qx[cell] = water.qx;
    qy[cell] = water.qy;
    b[cell] = bed;
  }
};

}  // namespace skerry::mesh::water
