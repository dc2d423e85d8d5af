#pragma once

// From the rasters that a flood's case names to surfaces over its domain. All here throws
// InputError.

#include "io/raster_pages.hpp"
#include "io/setting.hpp"

#include <skerry/shallow_water/case.hpp>

#include <map>

namespace skerry::workflows {

enum class Quantity {
  bed,
  level,
  displacement,
  velocity,
  roughness,
  rate,          ///< [mm/h]
  length,        ///< [m]
  small_length,  ///< [mm]
  plain
};

inline bool is_height(Quantity quantity) { return quantity <= Quantity::displacement; }

/// Decides which of a case's beds are held in memory. The others are read again in windows.
struct BedStorage {
  BedStorage();

  double nodes_left;
  io::RasterPages pages;
};

/// From a setting that is a number, the name of a raster, or {file, variable, scale, fill}. A
/// roughness may have `classes` in place of `scale`.
class SurfaceFile {
 public:
  /// `assumed` is the coordinate system of a file that has none. Only a bed has a `storage`.
  SurfaceFile(const io::Setting& setting, double otherwise, Quantity quantity,
              const std::optional<io::Crs>& assumed, bool allows_times, BedStorage* storage);

  std::string place;  ///< of the setting
  std::string path;   ///< empty for a number
  io::Raster raster;  ///< has a unit if the file or the setting gives one

  shallow_water::Box extent() const {
    return {raster.x.low, raster.x.high, raster.y.low, raster.y.high};
  }

  /// With the pixels of its outer nodes, and a little more.
  shallow_water::Box reach() const;

  /// The span of its values, without those that look like marks of no data.
  double relief() const;

  /// Leaves out what lies well beyond the case's domain. On the sphere it first takes the
  /// longitudes to the domain's own turn, and joins the ends of a grid that goes round the globe.
  void crop_to(const shallow_water::Case& setup);

  void require_cover(const shallow_water::Box& domain) const;

  /// Its values must be in `range` wherever they count. A missing one is NaN if it `keeps_gaps`,
  /// and else refused. Of a bed that is not held, they are checked as they are read.
  shallow_water::Surface over(const shallow_water::Box& domain, const io::Range& range,
                              bool keeps_gaps = false, std::int64_t frame = 0) const;

  [[noreturn]] void refuse_gap(double x, double y) const;

 private:
  struct Cleaner;

  shallow_water::Nodes nodes() const;

  Quantity quantity_;
  BedStorage* storage_;
  double scale_ = 1, fill_ = NAN;
  std::map<double, double> classes_;
};

/// Gives each gap in a surface the nearest value. Calls check(x, y) for those that are beside none.
void fill_from_nearest(shallow_water::Surface& surface,
                       const std::function<void(double, double)>& check);

/// Calls visit(values) for all of a surface's values in their order, some rows at a time.
void for_each_band(const shallow_water::Surface& surface,
                   const std::function<void(const std::vector<double>&)>& visit);

}  // namespace skerry::workflows
