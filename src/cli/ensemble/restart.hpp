#pragma once

// The restart file of an ensemble. docs/ensemble-files.md describes its format.

#include "cli/ensemble/river.hpp"
#include "cli/session.hpp"

namespace skerry::cli {

class EnsembleRestart {
 public:
  /// Throws InputError unless the file is such a restart.
  explicit EnsembleRestart(const std::string& path);

  Continuation continuation() const;

  /// Throws InputError unless it has the scene's cells, stations and members.
  void require_suits(const Scene& scene) const;

  /// `river` may be null. Returns false if the noise must start afresh, because it perturbed other
  /// variables or in another way. Throws InputError.
  bool load(const Scene& scene, Population& population, River* river, Warnings& warnings) const;

 private:
  std::vector<double> read(const std::string& name, const ensemble::Table& table,
                           std::int64_t first_row, std::int64_t rows, std::int64_t members) const;
  bool load_group(const Scene& scene, Population& population, const Population::Group& group) const;

  io::netcdf::Reader file_;
};

/// Collective.
void write_restart(const Session& session, const Scene& scene, std::int64_t step,
                   Population& population, River* river);

}  // namespace skerry::cli
