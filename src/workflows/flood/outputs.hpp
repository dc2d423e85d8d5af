#pragma once

// The files of `mesh run`. Each appears whole. Every call is collective.

#include "run/session.hpp"
#include "shallow_water/model.hpp"
#include "workflows/flood/config.hpp"
#include "workflows/flood/history.hpp"
#include "workflows/flood/raster_file.hpp"
#include "workflows/neighbours/files.hpp"

namespace skerry::workflows {

class WaterOutputs {
 public:
  WaterOutputs(const Session& session, const WaterConfig& config, std::string folder,
               mesh::water::Model& model)
      : session_(session),
        ranks_(session.ranks()),
        config_(config),
        folder_(std::move(folder)),
        model_(model) {}

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// Call it before every step: the files of one time share one copy of the mesh and its water.
  void forget_state() { state_.reset(); }

  /// Each adds the present to the history.
  void write_frame(WaterHistory& history) const;
  void read_gauges(WaterHistory& history) const;

  void write_gauges(const WaterHistory& history, const std::string& name) const;
  void write_picture(const std::string& to, double time) const;
  void write_maps() const;
  void write_final(double time) const;

  /// On rank 0, of all ranks.
  mesh::water::Maps maps() const;

  /// Makes `file` on rank 0, with the cells, their water and the variables `more`. It is left open.
  void write_cells(std::optional<io::netcdf::Writer>& file, const std::string& name,
                   const std::vector<io::netcdf::Definition>& more,
                   const io::netcdf::Attributes& texts, const io::netcdf::Numbers& numbers) const;

 private:
  /// Of this rank.
  struct State {
    mesh::detail::HostCells cells;
    std::array<std::vector<double>, mesh::water::field_count> fields;
  };

  const State& state() const;
  void write_vtk(const std::string& name) const;
  void write_raster_frame(const std::string& name, double time) const;
  void write_raster(const std::string& name, std::vector<Layer> layers,
                    std::optional<double> time) const;
  io::netcdf::Attributes provenance() const;

  const Session& session_;
  const Communicator& ranks_;
  const WaterConfig& config_;
  std::string folder_;
  mesh::water::Model& model_;
  mutable std::optional<State> state_;
};

}  // namespace skerry::workflows
