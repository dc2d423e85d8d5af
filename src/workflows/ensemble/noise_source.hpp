#pragma once

// The noise of each step: drawn or replayed, and perhaps saved. docs/ensemble-files.md describes
// the file.

#include "io/netcdf/writer.hpp"
#include "run/session.hpp"
#include "workflows/ensemble/population.hpp"

#include <map>

namespace skerry::workflows {

class NoiseSource {
 public:
  /// Throws InputError if the file to replay does not suit the run, or that to save cannot be
  /// written.
  NoiseSource(const Session& session, const Scene& scene, Population& population);

  /// Gives the population the noise of these steps. Collective.
  void supply(std::int64_t first, int count, bool starts_afresh);

  void keep_partial();
  void commit();

 private:
  std::int64_t places() const {
    return scene_.cells() + static_cast<std::int64_t>(scene_.stations.size());
  }
  void open_replay();
  std::size_t record_of(std::int64_t step) const;  ///< in the replayed file
  std::int64_t place_of(const Population::Group& group, std::int64_t cell) const;  ///< likewise
  void replay(std::int64_t first, int count);
  void save(std::int64_t first, int count);

  const Communicator& ranks_;
  const Scene& scene_;
  Population& population_;
  std::vector<std::string> fields_;
  std::optional<io::netcdf::Reader> replayed_;
  std::map<std::int64_t, std::size_t> record_of_step_;
  std::int64_t extra_places_ = 0;  ///< the cells not simulated, if that file has the whole grid
  std::optional<io::netcdf::Writer> saved_;
  std::int64_t records_saved_ = 0;
};

/// The first step of the water year after that of `step`. Those start on 1 October.
std::int64_t next_water_year(const Scene& scene, std::int64_t step);

inline bool starts_water_year(const Scene& scene, std::int64_t step) {
  return step == 0 || next_water_year(scene, step - 1) == step;
}

}  // namespace skerry::workflows
