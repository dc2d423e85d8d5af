#include "shallow_water/ground.hpp"

#include "core/host_threads.hpp"
#include "shallow_water/bilinear.hpp"
#include "shallow_water/crests.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <functional>

namespace skerry::shallow_water {
namespace {

constexpr Heights solid_heights{NAN, HUGE_VAL, HUGE_VAL};
constexpr double least_share = 0.5 - 1e-9;  ///< of a finest cell with a bed, that has data

/// Gives each gap beside a value the mean of its nearest neighbours, so that the surface stays
/// bilinear up to the rim of its pixels. Means over cells need no neighbours.
void extend_into_gaps(EntryMeans& grid, bool along_x, bool along_y) {
  for (std::int64_t j = grid.rows.first; j <= grid.rows.last; ++j) {
    for (std::int64_t i = grid.columns.first; i <= grid.columns.last; ++i) {
      double& own = grid.means[grid.index(i, j)];
      if (!std::isnan(own)) continue;
      const IndexRange columns = IndexRange{i - along_x, i + along_x}.within(grid.columns);
      const IndexRange rows = IndexRange{j - along_y, j + along_y}.within(grid.rows);
      std::array<double, 2> sums = {};  // of those beside it, and of those across its corners
      std::array<int, 2> counts = {};
      for (std::int64_t row = rows.first; row <= rows.last; ++row) {
        for (std::int64_t column = columns.first; column <= columns.last; ++column) {
          if (grid.shares[grid.index(column, row)] == 0) continue;
          const int kind = column != i && row != j ? 1 : 0;
          sums[kind] += grid.means[grid.index(column, row)];
          ++counts[kind];
        }
      }
      own = counts[0] > 0 ? sums[0] / counts[0] : counts[1] > 0 ? sums[1] / counts[1] : 0;
    }
  }
}

/// Where a finest cell lies among the entries of one axis.
struct CellPlace {
  CellPlace(const Ground::Reach& axis, std::int64_t cell)
      : value(axis.is_averaged ? static_cast<double>(cell) : axis.centre(cell), axis.entries()),
        pixel(value),
        inner(axis.share_within(cell, axis.inner_low, axis.inner_high)),
        outer(axis.share_within(cell, axis.low, axis.high)) {
    pixel.share = std::fabs(value.share - 0.5) < node_rounding ? 0.5 : std::round(value.share);
  }

  Between value;
  Between pixel;        ///< the one that holds it, or both of two that meet at its centre
  double inner, outer;  ///< its share within each of the two extents
};

/// A cell's mean of the layers that cover it, each as far as those that win leave room.
struct LayerBlend {
  void add(int layer, double value, double own_share) {
    const double taken = min(own_share, 1 - share);
    if (taken < 1e-9) return;
    if (share == 0) first = value;
    if (taken > most) std::tie(most, main_layer) = std::pair(taken, layer);
    share += taken;
    above_first += taken * (value - first);
  }

  bool has_bed() const { return share >= least_share; }
  double mean() const { return has_bed() ? first + above_first / share : NAN; }

  double share = 0, first = 0, above_first = 0, most = 0;
  int main_layer = 0;
};

/// Some finest cells, row by row.
struct FinestCells {
  std::int64_t index(std::int64_t i, std::int64_t j) const {
    return (j - rows.first) * columns.size() + i - columns.first;
  }

  IndexRange columns, rows;
};

/// Adds a layer to the cells' blends, within its stated extent or else within its pixels.
void blend_layer(const Ground::Layer& layer, int number, bool is_inner, const FinestCells& cells,
                 std::vector<LayerBlend>& blends) {
  const IndexRange columns = layer.x.touched(cells.columns);
  const IndexRange rows = layer.y.touched(cells.rows);
  if (columns.size() <= 0 || rows.size() <= 0) return;
  std::vector<CellPlace> across;
  for (std::int64_t i = columns.first; i <= columns.last; ++i) across.emplace_back(layer.x, i);
  const auto entries = [](const Ground::Reach& axis, const IndexRange& some) {
    return axis.is_averaged ? some : axis.nodes_around(some);
  };
  const std::int64_t step = rows_at_a_time(layer.x, layer.y, columns.size());
  for_each_block(rows.size(), step, [&](std::int64_t first, std::int64_t end) {
    const IndexRange strip{rows.first + first, rows.first + end - 1};
    EntryMeans grid(*layer.surface, layer.x, layer.y, entries(layer.x, columns),
                    entries(layer.y, strip));
    const bool has_gaps = *std::min_element(grid.shares.begin(), grid.shares.end()) < 1;
    if (has_gaps) extend_into_gaps(grid, !layer.x.is_averaged, !layer.y.is_averaged);
    const auto mean = [&](auto i, auto j) { return grid.means[grid.index(i, j)]; };
    const auto share = [&](auto i, auto j) { return grid.shares[grid.index(i, j)]; };
    for (std::int64_t j = strip.first; j <= strip.last; ++j) {
      const CellPlace y(layer.y, j);
      LayerBlend* blend = &blends[cells.index(columns.first, j)];
      for (const CellPlace& x : across) {
        (blend++)->add(number, interpolate(mean, x.value, y.value),
                       (is_inner ? x.inner * y.inner : x.outer * y.outer) *
                           (has_gaps ? interpolate(share, x.pixel, y.pixel) : 1));
      }
    }
  });
}

std::vector<LayerBlend> blend_layers(const std::vector<Ground::Layer>& layers,
                                     const FinestCells& cells) {
  const auto blend = [&](bool is_inner) {
    std::vector<LayerBlend> blends(cells.columns.size() * cells.rows.size());
    const auto has_room = [](const LayerBlend& cell) { return cell.share < 1; };
    for (std::size_t k = 0;
         k < layers.size() && std::any_of(blends.begin(), blends.end(), has_room); ++k)
      blend_layer(layers[k], static_cast<int>(k), is_inner, cells, blends);
    return blends;
  };
  std::vector<LayerBlend> blends = blend(true);
  std::vector<LayerBlend> wider;
  for (std::size_t k = 0; k < blends.size(); ++k) {
    if (blends[k].has_bed()) continue;
    if (wider.empty()) wider = blend(false);
    blends[k] = wider[k];
  }
  return blends;
}

/// At the right and the top face of each cell, or empty. Of two cells' layers, the one that wins is
/// searched.
std::vector<double> crests_of(const std::vector<Ground::Layer>& layers, const FinestCells& cells,
                              const std::vector<LayerBlend>& blends,
                              const std::vector<double>& beds, double least_rise) {
  std::vector<bool> is_used(layers.size());
  for (const LayerBlend& blend : blends) is_used[blend.main_layer] = true;
  std::vector<double> crests;
  const std::int64_t width = cells.columns.size();
  const std::int64_t height = cells.rows.size();
  for (int number = 0; number < static_cast<int>(layers.size()); ++number) {
    const Ground::Layer& layer = layers[number];
    if (!is_used[number] || !layer.has_crests) continue;
    std::vector<double> least(2 * blends.size(), HUGE_VAL);
    const auto consider = [&](std::int64_t cell, std::int64_t next, int axis) {
      if (min(blends[cell].main_layer, blends[next].main_layer) == number &&
          !std::isnan(beds[cell] + beds[next]))
        least[2 * cell + axis] = max(beds[cell], beds[next]) + least_rise;
    };
    for (std::int64_t j = 0, cell = 0; j < height; ++j) {
      for (std::int64_t i = 0; i < width; ++i, ++cell) {
        if (i + 1 < width) consider(cell, cell + 1, 0);
        if (j + 1 < height) consider(cell, cell + width, 1);
      }
    }
    crests.resize(least.size(), -HUGE_VAL);
    find_crests(*layer.surface, layer.x, layer.y, cells.columns, cells.rows, least, crests);
  }
  return crests;
}

/// The finest cells within some of a level.
IndexRange finest_within(const IndexRange& cells, int depth) {
  return {cells.first << depth, ((cells.last + 1) << depth) - 1};
}

IndexRange with_neighbours(const IndexRange& cells, std::int64_t count) {
  return IndexRange{cells.first - 1, cells.last + 1}.within({0, count - 1});
}

/// The pixels that hold the centres of some finest cells.
IndexRange pixels_under(const CellsAmongNodes& axis, const IndexRange& cells) {
  return {Between(axis.centre(cells.first) + 0.5 - 2 * node_rounding, axis.nodes).node,
          Between(axis.centre(cells.last) + 0.5 + 2 * node_rounding, axis.nodes).node};
}

}  // namespace

double Ground::Reach::share_within(std::int64_t cell, double from, double to) const {
  if (!is_averaged)
    return centre(cell) >= from - node_rounding && centre(cell) <= to + node_rounding ? 1 : 0;
  const double length = min(edge(cell + 1), to) - max(edge(cell), from);
  return length < 2 * node_rounding ? 0 : length > width - node_rounding ? 1 : length / width;
}

IndexRange Ground::Reach::touched(IndexRange some) const {
  const auto cell_at = [&](double position) {
    return std::llround(clamp((position - start) / width, -9.0, static_cast<double>(cells + 9)));
  };
  some = some.within({cell_at(low - node_rounding) - 1, cell_at(high + node_rounding) + 1});
  while (some.size() > 0 && share_within(some.first, low, high) == 0) ++some.first;
  while (some.size() > 0 && share_within(some.last, low, high) == 0) --some.last;
  return some;
}

Ground::Ground(const Case& setup) : TileSource(setup) {
  const auto add = [&](const Surface& surface) -> Layer& {
    Layer layer{&surface, {setup, surface.nodes, 0}, {setup, surface.nodes, 1}, false};
    if (surface.is_constant()) layer.x.is_averaged = layer.y.is_averaged = false;
    layer.has_crests = setup.averages_surfaces && setup.keeps_crests && !surface.is_constant() &&
                       !(layer.x.is_resolved() && layer.y.is_resolved());
    return layers_.emplace_back(layer);
  };
  for (auto bed = setup.nested_beds.rbegin(); bed != setup.nested_beds.rend(); ++bed) {
    const auto limit = [&](Reach& axis, double from, double to) {
      axis.low = axis.inner_low = from;
      axis.high = axis.inner_high = to;
      if (bed->heights.is_constant()) return;
      axis.low = min(from, max(from - 0.51, -0.51));
      axis.high = max(to, min(to + 0.51, static_cast<double>(axis.nodes) - 0.49));
    };
    Layer& layer = add(bed->heights);
    const Nodes& grid = bed->heights.nodes;
    limit(layer.x, (bed->extent.west - grid.x) / grid.dx, (bed->extent.east - grid.x) / grid.dx);
    limit(layer.y, (bed->extent.south - grid.y) / grid.dy, (bed->extent.north - grid.y) / grid.dy);
  }
  add(setup.bed);

  ShapeMap::Shapes raised;
  for (const GroundZone& zone : setup.zones) {
    if (zone.raise != 0) raised.emplace_back(&zone.shape, zone.raise);
  }
  raises_ = ShapeMap(setup, raised, ShapeMap::Overlap::adds);

  // Less than a survey can tell, or in a tank less than a slope of 0.1%, is no crest.
  const Box cell = setup.box_of(0, 0, setup.domain.max_level);
  const double metres = setup.is_on_sphere ? setup.earth_radius * degree : setup.metres_per_unit[0];
  least_rise_ = min(0.01, 1e-3 * min(cell.east - cell.west, cell.north - cell.south) * metres);
}

bool Ground::is_level() const {
  return layers_.size() == 1 && raises_.is_empty() && setup().bed.is_constant() &&
         !std::isnan(setup().bed.values[0]);
}

bool Ground::may_have_crests() const {
  return std::any_of(layers_.begin(), layers_.end(), [](const Layer& a) { return a.has_crests; });
}

double Ground::nodes() const {
  double count = 0;
  for (const Layer& layer : layers_)
    count += static_cast<double>(layer.x.near.size() * layer.y.near.size());
  return count;
}

bool Ground::fill(const TileId& id, Tile& tile) const {
  if (fill_at_once(id, tile)) return true;
  if (id.level == setup().domain.max_level) fill_finest(id, tile);
  return id.level == setup().domain.max_level;
}

// Possible where one layer gives all of the tile, and is flat or no finer than the tile's cells.
bool Ground::fill_at_once(const TileId& id, Tile& tile) const {
  const IndexRange columns = id.columns(setup().domain);
  const IndexRange rows = id.rows(setup().domain);
  const auto set_all = [&](const auto& heights_of) {
    for (std::int64_t j = rows.first; j <= rows.last; ++j) {
      for (std::int64_t i = columns.first; i <= columns.last; ++i) {
        const Heights own = heights_of(i - columns.first, j - rows.first);
        const ShapeCover raise = raises_.at(i, j, id.level);
        tile.heights[Tile::cell_at(i, j)] = {own.mean + raise.mean, own.lowest + raise.lowest,
                                             own.highest + raise.highest};
        tile.open[Tile::cell_at(i, j)] = std::isnan(own.mean) ? 0 : 1;
      }
    }
    return true;
  };
  const int depth = setup().domain.max_level - id.level;
  for (const Layer& layer : layers_) {
    // The cells around the tile count too, since a crest may lie between them and it.
    const IndexRange across = with_neighbours(finest_within(columns, depth), layer.x.cells);
    const IndexRange up = with_neighbours(finest_within(rows, depth), layer.y.cells);
    if (layer.x.touched(across).size() <= 0 || layer.y.touched(up).size() <= 0) continue;
    const IndexRange node_columns = layer.x.nodes_around(across);
    const IndexRange node_rows = layer.y.nodes_around(up);
    if (node_columns.size() * node_rows.size() > 1 << 16) return false;
    const auto covers = [](const Reach& axis, const IndexRange& cells) {
      return axis.share_within(cells.first, axis.inner_low, axis.inner_high) == 1 &&
             axis.share_within(cells.last, axis.inner_low, axis.inner_high) == 1;
    };
    const bool is_whole = covers(layer.x, across) && covers(layer.y, up);
    const NodeValues values(*layer.surface, node_columns, node_rows);
    if (is_whole && values.is_flat()) {
      const double height = values(node_columns.first, node_rows.first);
      return set_all([&](auto, auto) { return Heights{height, height, height}; });
    }
    const double widest = std::ldexp(max(layer.x.width, layer.y.width), depth);
    if (!layer.surface->is_constant() && (layer.has_crests || widest > 1 + node_rounding))
      return false;
    const IndexRange pixel_columns = pixels_under(layer.x, across);
    const IndexRange pixel_rows = pixels_under(layer.y, up);
    std::int64_t gaps = 0;
    for (std::int64_t row = pixel_rows.first; row <= pixel_rows.last; ++row) {
      for (std::int64_t column = pixel_columns.first; column <= pixel_columns.last; ++column)
        gaps += std::isnan(values(column, row)) ? 1 : 0;
    }
    if (gaps == pixel_columns.size() * pixel_rows.size()) continue;
    if (gaps > 0 || !is_whole) return false;
    EntryMeans grid(*layer.surface, layer.x, layer.y, node_columns, node_rows);
    extend_into_gaps(grid, true, true);
    const SampleRuns x(setup(), layer.x, 0, columns, id.level);
    const SampleRuns y(setup(), layer.y, 1, rows, id.level);
    const auto value = [&](auto column, auto row) { return grid.means[grid.index(column, row)]; };
    return set_all([&](auto i, auto j) { return heights_over(value, x, y, i, j); });
  }
  if (!setup().gaps_are_walls) refuse_gap(columns.first, rows.first, id.level);
  return set_all([](auto, auto) { return solid_heights; });
}

void Ground::fill_finest(const TileId& id, Tile& tile) const {
  const IndexRange columns = id.columns(setup().domain);
  const IndexRange rows = id.rows(setup().domain);
  const FinestCells cells = may_have_crests()
                                ? FinestCells{with_neighbours(columns, layers_[0].x.cells),
                                              with_neighbours(rows, layers_[0].y.cells)}
                                : FinestCells{columns, rows};
  const std::vector<LayerBlend> blends = blend_layers(layers_, cells);
  std::vector<double> beds(blends.size());
  std::transform(blends.begin(), blends.end(), beds.begin(), std::mem_fn(&LayerBlend::mean));
  const std::vector<double> crests = crests_of(layers_, cells, blends, beds, least_rise_);
  const auto raise_at = [&](auto i, auto j) { return raises_.at(i, j, id.level).mean; };
  if (!crests.empty()) tile.crests.fill(-HUGE_VAL);

  for (std::int64_t j = rows.first; j <= rows.last; ++j) {
    for (std::int64_t i = columns.first; i <= columns.last; ++i) {
      const double raise = raise_at(i, j);
      const double bed = beds[cells.index(i, j)] + raise;
      if (std::isnan(bed) && !setup().gaps_are_walls) refuse_gap(i, j, id.level);
      Heights& own = tile.heights[Tile::cell_at(i, j)];
      own = std::isnan(bed) ? solid_heights : Heights{bed, bed, bed};
      tile.open[Tile::cell_at(i, j)] = std::isnan(bed) ? 0 : 1;
      for (int side = 0; side < 4 && !crests.empty(); ++side) {
        const std::int64_t next_i = i + (side == mesh::right) - (side == mesh::left);
        const std::int64_t next_j = j + (side == mesh::top) - (side == mesh::bottom);
        if (next_i < 0 || next_j < 0) continue;
        double crest = crests[2 * cells.index(min(i, next_i), min(j, next_j)) + side / 2];
        if (std::isinf(crest)) continue;
        const double next_raise = raise_at(next_i, next_j);
        crest += min(raise, next_raise);
        if (crest <= max(bed, beds[cells.index(next_i, next_j)] + next_raise)) continue;
        tile.has_crests = true;
        tile.crests[Tile::face_at(i, j, side)] = crest;
        // A crest counts at twice its height, since it holds back the water over it until that is
        // about as deep.
        own.highest = max(own.highest, 2 * crest - bed);
      }
    }
  }
}

void Ground::refuse_gap(std::int64_t i, std::int64_t j, int level) const {
  const Box cell = setup().box_of(i, j, level);
  SKERRY_REQUIRE(false,
                 "no bed has a value at x = "
                     << cell.x() << ", y = " << cell.y()
                     << "; list a number first, to lie under the others, or set nodata = \"wall\"");
}

void require_bed_everywhere(const Case& setup) {
  const auto has_no_gap = [](const Surface& bed) {
    return !bed.values.empty() && std::none_of(bed.values.begin(), bed.values.end(),
                                               [](double z) { return std::isnan(z); });
  };
  const auto covers = [&](const NestedBed& bed) {
    return bed.extent.fraction_of(setup.extent) == 1 && has_no_gap(bed.heights);
  };
  if (setup.gaps_are_walls || setup.nested_beds.empty() || has_no_gap(setup.bed) ||
      std::any_of(setup.nested_beds.begin(), setup.nested_beds.end(), covers))
    return;
  std::vector<std::uint64_t> keys;
  for (std::int64_t j = 0; j < setup.domain.ny; j += TileId::side) {
    for (std::int64_t i = 0; i < setup.domain.nx; i += TileId::side)
      keys.push_back(TileId::key_of(i, j, 0));
  }
  Ground(setup).make(keys, [](std::int64_t, const Tile&) {});
}

}  // namespace skerry::shallow_water
