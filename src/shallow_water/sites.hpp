#pragma once

// What the kernels of a step need to know of each cell. It is gathered whenever the mesh changes,
// so that they look nothing up.

#include "shallow_water/fixtures.hpp"
#include "shallow_water/initial.hpp"

namespace skerry::shallow_water {

/// What lies beyond a side of a cell.
enum class Beyond : std::uint32_t { same, coarser, finer, wall, edge };

/// A cell's level and surroundings, in one word.
struct Stencil {
  enum Bit : std::uint32_t {
    far_cell = 1U << 12,  ///< and the next three: the second cell that way has this level too
    crest = 1U << 16,     ///< and the next three: the side has one
    special = 1U << 20,   ///< has a fixture, or a side on the edge that is no wall
    pinned = 1U << 21,    ///< holds a fixture
    solid = 1U << 22,
    border = 1U << 23,  ///< is a ghost of another rank
    beside_finer = 1U << 24
  };

  std::uint32_t bits;

  KOKKOS_FORCEINLINE_FUNCTION int level() const { return static_cast<int>(bits >> 25); }
  KOKKOS_FORCEINLINE_FUNCTION Beyond beyond(int side) const {
    return static_cast<Beyond>(bits >> 3 * side & 7);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has(Bit bit, int side = 0) const {
    return (bits & bit << side) != 0;
  }
};

using Links = Packet<std::int32_t, 4>;

/// A value by cell, or one for all.
struct Property {
  Span<double> values;
  double constant = 0;

  KOKKOS_FORCEINLINE_FUNCTION double operator[](std::int64_t cell) const {
    return values.size() > 0 ? values[cell] : constant;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_zero() const { return values.size() == 0 && constant == 0; }
};

struct Sites {
  Topology topology;
  Metrics metrics;
  Span<Stencil> stencils;
  /// By side, the first neighbour, and the cell beyond that if both have this level. Where there is
  /// none it is the cell itself, so that kernels can load all of them at once.
  Span<Links> nears, fars;
  Span<CellMetric> sphere;           ///< empty on a plane
  Span<Packet<double, 4>> crests;    ///< by side, of the cells that have any
  Span<std::int32_t> first_fixture;  ///< of the pinned cells
  Property lowest, highest;          ///< of the bed within the cell; only on a mesh that adapts
  Property highest_around;           ///< within its parent
  Property first_level;
  Property roughness;  ///< g n^2
  Property rain;       ///< [m/s]
  InfiltrationKind infiltration;
  Property loss_rate;     ///< [m/s]
  Property loss_storage;  ///< the initial loss, or suction times deficit [m]

  KOKKOS_FORCEINLINE_FUNCTION CellMetric metric(std::int64_t cell, int level) const {
    return sphere.size() > 0 ? sphere[cell] : metrics.on_plane(level);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool turns() const {
    return sphere.size() > 0 || metrics.coriolis != 0;
  }

  /// Or minus infinity.
  KOKKOS_FORCEINLINE_FUNCTION double crest(std::int64_t cell, Stencil stencil, int side) const {
    return stencil.has(Stencil::crest, side) ? crests[cell].lane[side] : -HUGE_VAL;
  }

  /// Beyond the first (0 to 3) or the second (4 to 7) face of a side, or else `outside`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t across(std::int64_t cell, int face) const {
    const Beyond beyond = stencils[cell].beyond(face % 4);
    if (face < 4) return beyond < Beyond::wall ? nears[cell].lane[face] : outside;
    return beyond == Beyond::finer ? topology.beside(nears[cell].lane[face - 4], face - 4)
                                   : outside;
  }

  /// Calls visit(neighbour) for each cell that water can reach through one face, and with the cell
  /// itself for each side that has none.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(std::int64_t cell, Stencil stencil,
                                                      const Visit& visit) const {
    const Links near = nears[cell];
    SKERRY_UNROLL
    for (const std::int32_t other : near.lane) visit(other);
    if (!stencil.has(Stencil::beside_finer)) return;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      if (stencil.beyond(side) == Beyond::finer) visit(topology.beside(near.lane[side], side));
    }
  }
};

/// The surfaces that Sites holds the cells' means of.
struct SiteSurfaces {
  Roughness manning;
  Pyramid rain, loss_rate, initial_loss, suction, deficit;
};

struct DescribeSites {
  Sites sites;
  Initial initial;
  SiteSurfaces surfaces;
  Fixtures fixtures;
  double gravity;
  std::int64_t owned;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Bed& bed = initial.bed;
    const Cell c = cell_of(sites.topology, cell);
    const bool is_solid = bed.has_solids() && bed.is_solid(c);
    const auto fill = [&](const Property& property, const auto& value) {
      if (property.values.size() > 0) property.values[cell] = value();
    };
    fill(sites.lowest, [&] { return is_solid ? HUGE_VAL : bed.lowest(c); });
    fill(sites.rain, [&] { return is_solid ? 0 : surfaces.rain.mean(c); });
    if (cell >= owned) return;
    fill(sites.highest, [&] { return is_solid ? HUGE_VAL : bed.highest(c); });
    fill(sites.highest_around,
         [&] { return c.level > 0 && !is_solid ? bed.highest(c.parent()) : HUGE_VAL; });
    fill(sites.first_level, [&] { return is_solid ? 0 : initial.first_level(c); });
    fill(sites.roughness, [&] { return gravity * squared(surfaces.manning.mean(c)); });
    fill(sites.loss_rate, [&] { return surfaces.loss_rate.mean(c); });
    fill(sites.loss_storage, [&] {
      return sites.infiltration == InfiltrationKind::green_ampt
                 ? surfaces.suction.mean(c) * surfaces.deficit.mean(c)
                 : surfaces.initial_loss.mean(c);
    });
    if (sites.sphere.size() > 0) sites.sphere[cell] = sites.metrics.at(c);

    std::uint32_t bits = static_cast<std::uint32_t>(c.level) << 25;
    if (is_solid) bits |= Stencil::solid;
    if (sites.topology.zone(cell) == Zone::border) bits |= Stencil::border;
    Packet<double, 4> crests{{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    Links near{};
    Links far{};
    if (fixtures.fixtures.size() > 0) bits |= find_fixtures(cell, c, crests);
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      const Beyond beyond = is_solid ? Beyond::wall : beyond_side(cell, c, side);
      bits |= static_cast<std::uint32_t>(beyond) << 3 * side;
      if (beyond == Beyond::edge) bits |= Stencil::special;
      if (beyond == Beyond::finer) bits |= Stencil::beside_finer;
      near.lane[side] = far.lane[side] = static_cast<std::int32_t>(cell);
      if (beyond < Beyond::wall) near.lane[side] = sites.topology.neighbour(cell, side);
      if (beyond != Beyond::same) continue;
      const std::int32_t second = sites.topology.neighbour(near.lane[side], side);
      if (second >= 0 && sites.topology.level(second) == c.level) {
        bits |= Stencil::far_cell << side;
        far.lane[side] = second;
      }
      if (bed.has_crests() && c.level == fixtures.max_level)
        crests.lane[side] = max(crests.lane[side], bed.crest(c, side));
      if (crests.lane[side] > -HUGE_VAL) bits |= Stencil::crest << side;
    }
    if ((bits & 15 * Stencil::crest) != 0) sites.crests[cell] = crests;
    sites.stencils[cell] = {bits};
    sites.nears[cell] = near;
    sites.fars[cell] = far;
  }

  /// Of two finer neighbours one may be solid. Its bed is then higher than any water.
  KOKKOS_INLINE_FUNCTION Beyond beyond_side(std::int64_t cell, const Cell& c, int side) const {
    const std::int32_t other = sites.topology.neighbour(cell, side);
    if (other < 0) {
      return fixtures.forcings[fixtures.boundary_of(c, side)].kind == BoundaryKind::wall
                 ? Beyond::wall
                 : Beyond::edge;
    }
    const int finer = sites.topology.level(other) - c.level;
    if (finer > 0) return Beyond::finer;
    if (initial.bed.has_solids() && initial.bed.is_solid(cell_of(sites.topology, other)))
      return Beyond::wall;
    return finer < 0 ? Beyond::coarser : Beyond::same;
  }

  KOKKOS_INLINE_FUNCTION std::uint32_t find_fixtures(std::int64_t cell, const Cell& c,
                                                     Packet<double, 4>& crests) const {
    const Key key = key_of(c, fixtures.max_level);
    const std::int32_t first = sites.first_fixture[cell] = fixtures.first_from(key);
    if (first == fixtures.fixtures.extent_int(0) ||
        fixtures.fixtures[first].key - key >= Key{1} << 2 * (fixtures.max_level - c.level))
      return 0;
    std::uint32_t bits = Stencil::pinned;
    if (c.level < fixtures.max_level) return bits;
    fixtures.for_each(first, [&](const Fixture& fixture) {
      if (fixture.role != Role::pin) bits |= Stencil::special;
      if (fixture.role == Role::weir)
        crests.lane[fixture.side] = max(crests.lane[fixture.side], fixture.height);
    });
    return bits;
  }
};

/// Holds the Sites of a rank's cells.
template <class Exec>
class SiteStore {
 public:
  const Sites& sites() const { return sites_; }

  /// Does not fence.
  void describe(const Exec& exec, const Case& setup, const Forest<Exec>& forest,
                const Initial& initial, const SiteSurfaces& surfaces, const Fixtures& fixtures) {
    const auto room = [&](auto& view, bool is_needed) {
      if (is_needed) grow(exec, view, "skerry::shallow_water::sites", forest.size());
      return span(view, 0, is_needed ? forest.size() : 0);
    };
    std::size_t used = 0;
    const auto property = [&](bool varies, double constant) {
      return Property{room(columns_[used++], varies), constant};
    };
    const auto mean_of = [&](const Pyramid& pyramid) {
      return property(pyramid.surface.varies(), pyramid.surface.constant);
    };
    const Bed& bed = initial.bed;
    const bool needs_extremes = bed.varies() && setup.domain.max_level > 0;
    const bool is_green_ampt = setup.infiltration.kind == InfiltrationKind::green_ampt;
    const Roughness& manning = surfaces.manning;
    const SurfaceView& suction = surfaces.suction.surface;
    const SurfaceView& deficit = surfaces.deficit.surface;
    sites_ = {forest.topology(),
              Metrics::of(setup),
              room(stencils_, true),
              room(nears_, true),
              room(fars_, true),
              room(sphere_, setup.is_on_sphere),
              room(crests_, bed.has_crests() || !setup.weirs.empty()),
              room(first_fixture_, fixtures.fixtures.size() > 0),
              property(needs_extremes, bed.ground.constant),
              property(needs_extremes, bed.ground.constant),
              property(needs_extremes, bed.ground.constant),
              property(setup.keeps_maps || setup.criterion == Criterion::wave, 0),
              property(manning.varies(), setup.gravity * squared(manning.base.surface.constant)),
              property(surfaces.rain.surface.varies() ||
                           (bed.has_solids() && surfaces.rain.surface.constant > 0),
                       surfaces.rain.surface.constant),
              setup.infiltration.kind,
              mean_of(surfaces.loss_rate),
              is_green_ampt ? property(suction.varies() || deficit.varies(),
                                       suction.constant * deficit.constant)
                            : mean_of(surfaces.initial_loss)};
    par_for("skerry::shallow_water::describe_sites", exec, forest.size(),
            DescribeSites{sites_, initial, surfaces, fixtures, setup.gravity, forest.owned()});
  }

 private:
  Sites sites_;
  Vector<Stencil, Exec> stencils_;
  Vector<Links, Exec> nears_, fars_;
  Vector<CellMetric, Exec> sphere_;
  Vector<Packet<double, 4>, Exec> crests_;
  Vector<std::int32_t, Exec> first_fixture_;
  std::array<Vector<double, Exec>, 8> columns_;
};

}  // namespace skerry::shallow_water
