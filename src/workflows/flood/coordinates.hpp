#pragma once

#include "workflows/flood/surface_file.hpp"

namespace skerry::workflows {

/// The one coordinate system of a case: the stated one, or else that of the first file to have any.
/// Nothing is reprojected. All here throws InputError.
class CaseCoordinates {
 public:
  CaseCoordinates() = default;
  explicit CaseCoordinates(const io::Setting& domain);

  /// Reads a surface, and checks that its file fits the others and has lengths for x and y.
  SurfaceFile read(const io::Setting& setting, double otherwise, Quantity quantity);

  const std::optional<io::Crs>& crs() const { return crs_; }
  std::string unit() const;  ///< of x and y, as CF spells it

  /// Of x and y. That is the unit's own length unless the projection stretches this domain, as Web
  /// Mercator does.
  std::array<double, 2> metres_per_unit(const shallow_water::Box& domain) const;

 private:
  void require_no_degrees(const SurfaceFile& bed) const;

  std::optional<io::Crs> crs_;
  std::string crs_source_;
  std::optional<double> metres_;  ///< in a unit of x and y
  std::string unit_source_;
  bool is_stated_plane_ = false;
};

}  // namespace skerry::workflows
