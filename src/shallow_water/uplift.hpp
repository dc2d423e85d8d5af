#pragma once

// How far the bed has risen.

#include "shallow_water/tiles.hpp"

namespace skerry::shallow_water {

/// The sum of some surfaces, each as the finest cells sample it at their centres. The case must
/// outlive this.
class Uplift final : public TileSource {
 public:
  /// With `has_crests`, a finest tile's crests are the rise of each face.
  Uplift(const Case& setup, std::vector<Surface> parts, bool has_crests)
      : TileSource(setup), parts_(std::move(parts)), has_crests_(has_crests) {}

  bool fill(const TileId& id, Tile& tile) const override;

 private:
  std::vector<Surface> parts_;
  bool has_crests_;
};

/// A frame of the case's moving bed, with a rim of zeros wherever the domain reaches further.
Surface displacement_in(const Case& setup, std::size_t frame);

/// The most that the case's moving bed rises or sinks [m].
double greatest_displacement(const Case& setup);

/// Holds the cells where the bed moves at the resolution of its frames, until it stops. A coarse
/// cell would get only the mean of the movement.
std::optional<RefinementRegion> region_of_movement(const Case& setup);

}  // namespace skerry::shallow_water
