#pragma once

// The bed before it moves: nested surfaces, their gaps and crests, and the zones that raise it.

#include "shallow_water/shape_map.hpp"
#include "shallow_water/tiles.hpp"

namespace skerry::shallow_water {

/// A finest cell has the mean of a finer grid, and of a coarser one the value at its centre. It has
/// no bed if less than half of it has data. The case must outlive this. Making a tile throws
/// InputError at a cell without a bed, unless the case takes such cells for walls.
class Ground final : public TileSource {
 public:
  explicit Ground(const Case& setup);

  bool is_level() const;  ///< at the one height of Case::bed
  bool may_have_crests() const;
  double nodes() const;  ///< of all its surfaces, within the domain

  bool fill(const TileId& id, Tile& tile) const override;

  /// Where a surface has values along one axis.
  struct Reach : CellsAmongNodes {
    using CellsAmongNodes::CellsAmongNodes;

    /// Of a finest cell, between the positions `from` and `to`.
    double share_within(std::int64_t cell, double from, double to) const;

    /// Those of some finest cells that lie between `low` and `high`, wholly or in part.
    IndexRange touched(IndexRange some) const;

    /// The stated extent. The pixels of outer nodes may reach further, to `low` and `high`, which
    /// counts only where a cell would else have no bed.
    double inner_low = -HUGE_VAL, inner_high = HUGE_VAL;
  };

  struct Layer {
    const Surface* surface;
    Reach x, y;
    bool has_crests;
  };

 private:
  bool fill_at_once(const TileId& id, Tile& tile) const;
  void fill_finest(const TileId& id, Tile& tile) const;
  [[noreturn]] void refuse_gap(std::int64_t i, std::int64_t j, int level) const;

  std::vector<Layer> layers_;  ///< the one that wins first
  ShapeMap raises_;
  double least_rise_;  ///< of a crest
};

/// Throws InputError, naming a place, if nested beds leave a finest cell without a bed, and it is
/// no wall.
void require_bed_everywhere(const Case& setup);

}  // namespace skerry::shallow_water
