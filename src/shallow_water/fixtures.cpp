#include "shallow_water/fixtures.hpp"

#include "shallow_water/shapes.hpp"

#include <skerry/core/require.hpp>

#include <map>

namespace skerry::shallow_water {
namespace {

using GroundQuery = std::function<std::vector<FinestGround>(const std::vector<Cell>&)>;

/// The length of the part of a segment that lies within a box, as a share of its whole.
double share_within(const Point& a, const Point& b, const Box& box) {
  double from = 0;
  double to = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const double low = (axis == 0 ? box.west : box.south) - a[axis];
    const double high = (axis == 0 ? box.east : box.north) - a[axis];
    const double run = b[axis] - a[axis];
    if (run == 0 && (low > 0 || high < 0)) return 0;
    if (run == 0) continue;
    from = max(from, min(low / run, high / run));
    to = min(to, max(low / run, high / run));
  }
  return positive_part(to - from);
}

class FixtureLayout {
 public:
  FixtureLayout(const Case& setup, const GroundQuery& ground_of)
      : setup_(setup), ground_of_(ground_of) {
    for (const Stretch& stretch : stretches_of(setup)) add_boundary(stretch);
    for (int k = 0; k < static_cast<int>(tables.forcings.size()); ++k) check_faces(k);
    for (const Inflow& inflow : setup.inflows) add_inflow(inflow);
    for (std::size_t k = 0; k < setup.weirs.size(); ++k) add_weir(setup.weirs[k], k);
    for (std::size_t k = 0; k < setup.sections.size(); ++k) add_section(static_cast<int>(k));
    add_culverts();
    std::stable_sort(tables.fixtures.begin(), tables.fixtures.end(),
                     [](const Fixture& a, const Fixture& b) { return a.key < b.key; });
  }

  FixtureTables<HostTable> tables;

 private:
  Cell cell(std::int64_t i, std::int64_t j) const {
    return {static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j), level_};
  }
  bool holds(const Cell& c) const { return c.i < count_[0] && c.j < count_[1]; }
  double area(const Cell& c) const { return metrics_.area(c) * metrics_.width * metrics_.height; }
  double per_width(const Cell& c) const { return metrics_.at(c).per_x + metrics_.at(c).per_y(); }

  Cell on_side(int side, std::int64_t along) const {
    const std::int64_t across = side % 2 == 0 ? 0 : count_[side / 2] - 1;
    return side < bottom ? cell(across, along) : cell(along, across);
  }

  void add(const Cell& c, Fixture fixture) {
    fixture.key = key_of(c, level_);
    if (holds(c)) tables.fixtures.push_back(fixture);
  }

  std::int32_t add_probe(const Cell& c, double bed) {
    const auto index = static_cast<std::int32_t>(tables.probes.size());
    add(c, {0, Role::probe, index});
    tables.probes.push_back({bed, area(c)});
    return index;
  }

  Forcing& add_forcing(BoundaryKind kind, int side, const Series& series) {
    Forcing forcing{kind,
                    side,
                    0,
                    0,
                    static_cast<std::int32_t>(tables.rows.size()),
                    static_cast<std::int32_t>(series.times.size()),
                    0,
                    -HUGE_VAL,
                    0};
    for (std::size_t k = 0; k < series.times.size(); ++k) {
      tables.rows.push_back({series.times[k], series.values[k]});
      forcing.highest = max(forcing.highest, series.values[k]);
    }
    return tables.forcings.emplace_back(forcing);
  }

  /// A stretch holds the faces whose middles lie in it, or else the one nearest its own.
  void add_boundary(const Stretch& stretch) {
    const int axis = 1 - stretch.side / 2;
    const double low = axis == 0 ? setup_.extent.west : setup_.extent.south;
    const double high = axis == 0 ? setup_.extent.east : setup_.extent.north;
    const auto faces = static_cast<double>(count_[axis]);
    const auto face = [&](double at, double shift) {
      return std::llround(clamp(std::ceil((at - low) / (high - low) * faces - shift), 0.0, faces));
    };
    Forcing& forcing = add_forcing(stretch.boundary.kind, stretch.side, stretch.boundary.series);
    forcing.slope = stretch.boundary.slope;
    forcing.first = face(stretch.from, 0.5);
    forcing.end = face(stretch.to, 0.5);
    if (forcing.first >= forcing.end) {
      forcing.first = min<std::int64_t>(face((stretch.from + stretch.to) / 2, 1), count_[axis] - 1);
      forcing.end = forcing.first + 1;
    }
    const Cell first = on_side(stretch.side, forcing.first);
    const Cell last = on_side(stretch.side, forcing.end - 1);
    forcing.per_width = max(per_width(first), per_width(last));
    if (forcing.first % (std::int64_t{1} << level_) != 0) add(first, {0, Role::pin});
    if (forcing.end % (std::int64_t{1} << level_) != 0) add(last, {0, Role::pin});
  }

  /// Of the boundaries whose law needs the ground.
  void check_faces(int index) {
    Forcing& forcing = tables.forcings[index];
    const bool is_outlet = forcing.kind == BoundaryKind::normal_depth;
    if (forcing.kind != BoundaryKind::discharge && !is_outlet) return;
    std::vector<Cell> cells;
    const std::int64_t stride = is_outlet ? (forcing.end - forcing.first) / 4096 + 1 : 1;
    for (std::int64_t along = forcing.first; along < forcing.end; along += stride) {
      const auto takes_over = [&](const Forcing& later) {
        return later.side == forcing.side && along >= later.first && along < later.end;
      };
      if (std::none_of(tables.forcings.begin() + max(index + 1, 4), tables.forcings.end(),
                       takes_over))
        cells.push_back(on_side(forcing.side, along));
    }
    const std::vector<FinestGround> ground = on_ground(cells);
    const std::string name = boundary_name(index);
    const bool is_rough = std::all_of(ground.begin(), ground.end(),
                                      [](const FinestGround& g) { return g.manning > 0; });
    SKERRY_REQUIRE(is_rough || !is_outlet,
                   name << " has a normal depth, which needs a Manning's n above 0 there");
    if (is_outlet) return;
    SKERRY_REQUIRE(!cells.empty(), name << " has a discharge, but no face with a bed to enter by");
    const auto lowest = std::min_element(
        ground.begin(), ground.end(),
        [](const FinestGround& a, const FinestGround& b) { return a.bed < b.bed; });
    forcing.probe = add_probe(cells[lowest - ground.begin()], lowest->bed);
    forcing.first_stage = static_cast<std::int32_t>(tables.stages.size());
    for (int k = 0; k < Forcing::stages; ++k)
      tables.stages.push_back({1e-4 * std::exp2(k / 7.0), 0, 0});
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const Fixture inlet{0,
                          Role::inlet,
                          index,
                          forcing.side,
                          is_rough ? 1 / ground[k].manning : 1,
                          ground[k].bed - lowest->bed};
      add(cells[k], inlet);
      const double length = metrics_.face_length(cells[k], forcing.side);
      for (auto stage = tables.stages.end() - Forcing::stages; stage != tables.stages.end();
           ++stage) {
        const double h = positive_part(stage->depth - inlet.height);
        stage->critical += length * h * std::sqrt(setup_.gravity * h);
        stage->conveyance += length * inlet.weight * conveyance(h);
      }
    }
  }

  /// Drops the solid cells, and gives the ground of the others.
  std::vector<FinestGround> on_ground(std::vector<Cell>& cells) const {
    std::vector<FinestGround> ground = ground_of_(cells);
    std::size_t kept = 0;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (std::isnan(ground[k].bed)) continue;
      cells[kept] = cells[k];
      ground[kept++] = ground[k];
    }
    cells.resize(kept);
    ground.resize(kept);
    return ground;
  }

  /// A shape that holds no centre has the cell at its middle.
  std::vector<Cell> cells_of(const Shape& shape) const {
    std::vector<Cell> cells;
    for (const CellRun& run : cells_in(setup_, shape)) {
      for (std::int64_t i = run.first; i < run.end; ++i) cells.push_back(cell(i, run.j));
    }
    const auto [i, j] = cell_at(setup_, {shape.box.x(), shape.box.y()});
    if (cells.empty()) cells.push_back(cell(i, j));
    return cells;
  }

  void add_inflow(const Inflow& inflow) {
    const auto index = static_cast<std::int32_t>(tables.forcings.size());
    Forcing& forcing = add_forcing(BoundaryKind::discharge, -1, inflow.discharge);
    std::vector<Cell> cells = cells_of(inflow.shape);
    on_ground(cells);
    SKERRY_REQUIRE(!cells.empty(), "inflow " << index - 3 - setup_.stretches.size()
                                             << " lies where there is no bed");
    for (const Cell& c : cells) {
      add(c, {0, Role::inflow, index});
      forcing.area += area(c);
    }
    forcing.per_width = per_width(cells[0]);
  }

  Cell before(const CrossedFace& face) const { return cell(face.i, face.j).across(2 * face.axis); }

  /// [m], at the latitude of a point.
  Point metres_per_unit(const Point& at) const {
    if (!setup_.is_on_sphere) return setup_.metres_per_unit;
    return {setup_.earth_radius * degree * std::cos(at[1] * degree), setup_.earth_radius * degree};
  }

  /// The faces are a staircase, which is longer than the line.
  void add_weir(const Weir& weir, std::size_t index) {
    std::vector<double> weights;
    double true_length = 0;
    for (std::size_t k = 0; k + 1 < weir.line.size(); ++k) {
      const Point& a = weir.line[k];
      const Point& b = weir.line[k + 1];
      const Point unit = metres_per_unit({a[0], (a[1] + b[1]) / 2});
      const double x = std::fabs(b[0] - a[0]) * unit[0];
      const double y = std::fabs(b[1] - a[1]) * unit[1];
      weights.push_back(std::hypot(x, y) / (x + y));
      true_length += std::hypot(x, y) * share_within(a, b, setup_.extent);
    }
    std::vector<CrossedFace> faces;
    double length = 0;
    for (const CrossedFace& face : faces_along(setup_, weir.line)) {
      if (!holds(before(face)) || !holds(cell(face.i, face.j))) continue;
      faces.push_back(face);
      length += weights[face.segment] * metrics_.face_length(cell(face.i, face.j), 2 * face.axis);
    }
    SKERRY_REQUIRE(!faces.empty(), "weir " << index + 1 << " passes between no two cells' centres");
    for (const CrossedFace& face : faces) {
      const double weight = weir.coefficient * weights[face.segment] * true_length / length;
      add(cell(face.i, face.j), {0, Role::weir, 0, 2 * face.axis, weight, weir.crest});
      add(before(face), {0, Role::weir, 0, 2 * face.axis + 1, weight, weir.crest});
    }
  }

  void add_section(int index) {
    const std::vector<CrossedFace> faces = faces_along(setup_, setup_.sections[index]);
    SKERRY_REQUIRE(!faces.empty(),
                   "section " << index + 1 << " passes between no two cells' centres");
    for (const CrossedFace& face : faces) {
      const Cell after = cell(face.i, face.j);
      const double weight = face.sign * metrics_.face_length(after, 2 * face.axis);
      add(after, {0, Role::section, index, 2 * face.axis, weight});
      add(before(face),
          {0, holds(after) ? Role::pin : Role::section, index, 2 * face.axis + 1, weight});
    }
  }

  /// Of a half-disc that holds enough water for a step to even out no more than about 1 cm of head,
  /// since a step cannot pass more than would make the levels meet [m].
  double mouth_radius(const Culvert& culvert, const Cell& c) const {
    const double rise = culvert.height > 0 ? culvert.height : culvert.width;
    const double storage =
        27 * culvert.coefficient * culvert.width * std::sqrt(rise) / per_width(c);
    return max(std::sqrt(2 * storage / M_PI), culvert.width);
  }

  /// An end takes and gives its water in the cells that it faces. Those that stand above its own
  /// cell by the barrel's height are left out.
  void add_culverts() {
    std::map<Key, int> users;
    std::vector<std::vector<Key>> keys;
    for (const Culvert& culvert : setup_.culverts) {
      const auto index = static_cast<std::int32_t>(tables.culverts.size());
      CulvertEnds ends{{culvert.width, culvert.height, culvert.coefficient}, -HUGE_VAL, 0, {}};
      const Point unit = metres_per_unit(culvert.from);
      SKERRY_REQUIRE(cell_at(setup_, culvert.from) != cell_at(setup_, culvert.to),
                     "culvert " << index + 1 << " has both ends in one cell");
      keys.emplace_back();
      for (int end = 0; end < 2; ++end) {
        const Point& at = end == 0 ? culvert.from : culvert.to;
        const auto [i, j] = cell_at(setup_, at);
        const double bed = ground_of_({cell(i, j)})[0].bed;
        SKERRY_REQUIRE(!std::isnan(bed), "culvert " << index + 1 << " ends where there is no bed");
        ends.invert = max(ends.invert, culvert.invert.value_or(bed));
        const double reach = mouth_radius(culvert, cell(i, j));
        const double x = reach / unit[0];
        const double y = reach / unit[1];
        std::vector<Cell> cells = cells_of({{at[0] - x, at[0] + x, at[1] - y, at[1] + y}, true});
        const std::vector<FinestGround> ground = on_ground(cells);
        ends.probes[end] = static_cast<std::int32_t>(tables.probes.size());
        const auto add_mouth = [&](const Cell& c, double own_bed) {
          add_probe(c, own_bed);
          add(c, {0, Role::culvert, 2 * index + end});
          ++users[keys.back().emplace_back(key_of(c, level_))];
        };
        add_mouth(cell(i, j), bed);
        const double rise = culvert.height > 0 ? culvert.height : culvert.width;
        for (std::size_t k = 0; k < cells.size(); ++k) {
          const Point& other = end == 0 ? culvert.to : culvert.from;
          const Box own = setup_.box_of(cells[k].i, cells[k].j, level_);
          const Box mouth = setup_.box_of(i, j, level_);
          const bool is_faced = (own.x() - mouth.x()) * (at[0] - other[0]) * squared(unit[0]) +
                                    (own.y() - mouth.y()) * (at[1] - other[1]) * squared(unit[1]) >=
                                0;
          if ((cells[k].i != i || cells[k].j != j) && is_faced && ground[k].bed < bed + rise)
            add_mouth(cells[k], ground[k].bed);
        }
      }
      ends.probes[2] = static_cast<std::int32_t>(tables.probes.size());
      tables.culverts.push_back(ends);
    }
    for (std::size_t k = 0; k < keys.size(); ++k) {
      int most = 1;
      for (const Key key : keys[k]) most = max(most, users[key]);
      tables.culverts[k].most_taken = 0.5 / most;
    }
  }

  const Case& setup_;
  const GroundQuery& ground_of_;
  const int level_ = setup_.domain.max_level;
  const std::array<std::int64_t, 2> count_ = {setup_.domain.nx << level_,
                                              setup_.domain.ny << level_};
  const Metrics metrics_ = Metrics::of(setup_);
};

}  // namespace

std::string boundary_name(int index) {
  constexpr std::array<const char*, 4> sides = {"left", "right", "bottom", "top"};
  return index < 4 ? std::string("the ") + sides[index] + " boundary"
                   : "stretch " + std::to_string(index - 3);
}

std::vector<Stretch> stretches_of(const Case& setup) {
  std::vector<Stretch> all;
  all.reserve(4 + setup.stretches.size());
  for (int side = 0; side < 4; ++side)
    all.push_back({side, -HUGE_VAL, HUGE_VAL, setup.boundaries[side]});
  all.insert(all.end(), setup.stretches.begin(), setup.stretches.end());
  return all;
}

FixtureTables<HostTable> lay_out_fixtures(const Case& setup, const GroundQuery& ground_of) {
  return FixtureLayout(setup, ground_of).tables;
}

}  // namespace skerry::shallow_water
