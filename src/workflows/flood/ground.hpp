#pragma once

// The keys of a flood's case that describe its ground and the water on it at the start. All here
// throws InputError.

#include "workflows/flood/inputs.hpp"
#include "workflows/flood/series.hpp"
#include "workflows/flood/shapes.hpp"

namespace skerry::workflows {

/// A number or a single map is one surface, at the time 0.
struct SurfaceFrames {
  std::string path;
  std::vector<double> times;     ///< [s], rising; the lower bounds, if there are bounds
  std::optional<double> origin;  ///< of those in seconds since 1970 UTC, if they are dates
  std::optional<double> end;     ///< the last upper bound
  std::vector<shallow_water::Surface> surfaces;
};

class GroundReader {
 public:
  /// All must outlive the reader, which adds the files that it reads to `inputs`.
  GroundReader(shallow_water::Case& setup, CaseCoordinates& coordinates,
               std::vector<std::string>& inputs, std::vector<std::string>& warnings)
      : setup_(setup), coordinates_(coordinates), inputs_(inputs), warnings_(warnings) {}

  /// Comes before all else.
  void read_domain(const io::Setting& domain);

  void read_zones(const io::Setting& zones, const ShapeReader& places);
  void read_initial(const io::Setting& initial, const ShapeReader& places);
  void read_faults(const io::Setting& faults);

  /// `clock` is null unless the case states its start.
  void read_movement(const io::Setting& moving_bed, TimeTables* clock);

  shallow_water::Surface surface(const io::Setting& setting, double otherwise,
                                 const io::Range& range, Quantity quantity);
  SurfaceFrames frames(const io::Setting& setting, const io::Range& range, Quantity quantity);

 private:
  SurfaceFile open(const io::Setting& setting, double otherwise, Quantity quantity,
                   bool allows_times = false);
  shallow_water::Surface over_domain(const SurfaceFile& file, const io::Range& range,
                                     std::int64_t frame = 0) const;
  void read_extent(const io::Setting& domain, const SurfaceFile& bed);
  void read_cells(const io::Setting& domain, const SurfaceFile& bed);
  void add_nested_bed(SurfaceFile bed);
  void read_fault_table(const std::string& path);

  shallow_water::Case& setup_;
  CaseCoordinates& coordinates_;
  std::vector<std::string>& inputs_;
  std::vector<std::string>& warnings_;
  BedStorage storage_;
};

}  // namespace skerry::workflows
