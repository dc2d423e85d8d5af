#pragma once

// The noise of each step: drawn or replayed, and perhaps saved. docs/ensemble-files.md describes
// the file.

#include "workflows/ensemble/ensemble.hpp"
#include "workflows/ensemble/output_files.hpp"

namespace skerry::workflows {

class EnsembleNoise {
 public:
  /// Throws InputError if the file to replay does not suit the run.
  EnsembleNoise(const Communicator& ranks, const EnsembleCase& inputs, Ensemble& snow);

  /// Opens the file to save to, if there is one. For rank 0.
  void open_file(const Session& session, OutputSet& files);

  /// Gives the ensemble the noise of these steps. Collective.
  void supply(std::int64_t first, int count, bool starts_afresh);

  /// Adds the noise that was supplied last to that file. Collective.
  void save(std::int64_t first, int count);

 private:
  std::int64_t places() const {
    return case_.cells() + static_cast<std::int64_t>(case_.stations.size());
  }
  std::size_t record_of(std::int64_t step) const;  ///< in the replayed file
  void replay(std::int64_t first, int count);

  const Communicator& ranks_;
  const EnsembleCase& case_;
  Ensemble& ensemble_;
  std::vector<std::string> fields_;
  std::optional<io::netcdf::Reader> replayed_;
  std::map<std::int64_t, std::size_t> record_of_step_;
  std::int64_t extra_places_ = 0;  ///< the cells not simulated, if that file has the whole grid
  std::optional<GrowingDataset> saved_;
};

}  // namespace skerry::workflows
