#pragma once

// The coordinates that the files of a flood's case share. All here throws InputError.

#include "workflows/flood/surfaces.hpp"

namespace skerry::workflows {

/// The one coordinate system of a case: the stated one, or else that of the first file to have any.
/// Nothing is reprojected.
class CaseCoordinates {
 public:
  CaseCoordinates() = default;
  explicit CaseCoordinates(const io::Setting& domain);

  bool is_on_sphere() const { return is_on_sphere_; }

  /// Checks that a surface's file fits the others, in lengths or else in degrees.
  void admit(const SurfaceFile& file, Quantity quantity);

  /// After the last file. Sets the case's lengths of a unit, and takes WGS 84 for a sphere whose
  /// system nothing has stated.
  void settle(shallow_water::Case& setup);

  const std::optional<io::Crs>& crs() const { return crs_; }
  std::string unit() const;  ///< of x and y on a plane, as CF spells it

 private:
  void require_lengths(const SurfaceFile& file, Quantity quantity);

  /// Of x and y. That is the unit's own length unless the projection stretches this domain, as Web
  /// Mercator does.
  std::array<double, 2> metres_per_unit(const shallow_water::Box& domain) const;

  std::optional<io::Crs> crs_;
  std::optional<double> metres_;  ///< in a unit of x and y
  std::string crs_source_, unit_source_;
  bool is_stated_plane_ = false, is_on_sphere_ = false;
};

}  // namespace skerry::workflows
