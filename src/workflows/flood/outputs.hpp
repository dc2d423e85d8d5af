#pragma once

// The outputs of a flood: files, each of which appears whole, or else arrays.

#include "run/checkpoint.hpp"
#include "run/output_set.hpp"
#include "workflows/flood/config.hpp"

#include <skerry/shallow_water/model.hpp>

namespace skerry::workflows {

/// What a run has recorded so far, and a checkpoint passes on.
struct FloodRecords {
  static constexpr int values_per_reading = 6;  ///< time, h, qx, qy, bed and level

  std::vector<double> frames;    ///< their times
  std::vector<double> readings;  ///< of the gauges' cells, as [time][gauge][value]; on rank 0
};

/// Every call is collective.
class FloodOutputs {
 public:
  FloodOutputs(const Session& session, const FloodConfig& config, OutputSet& files,
               shallow_water::Model& model, FloodRecords records)
      : session_(session),
        config_(config),
        files_(files),
        model_(model),
        records_(std::move(records)) {}

  const FloodRecords& records() const { return records_; }
  Result& arrays() { return arrays_; }

  /// Counts the files of the frames so far as this run's own.
  void claim_frames();

  // Each records the present.
  void add_frame();
  void read_gauges();

  void write_last_frame();

  /// For a run that may end here: the gauges so far, and the list of the frames.
  void write_partial();
  void write_final(const std::string& plot);

  /// Adds the cells, their water, what made them, the records and the maps.
  void save(CheckpointWriter& file);

 private:
  struct Layer {
    const char *name, *long_name, *units;
    std::vector<float> values;  ///< NaN where missing
  };

  const shallow_water::State& state();  ///< one copy for all the files of a step
  shallow_water::Sample<double> sample_of(std::int64_t cell) const;
  void add_cells(CheckpointWriter& file, const std::string& title);
  std::vector<Layer> frame_layers();
  std::vector<Layer> map_layers();
  void write_raster(const std::string& path, std::vector<Layer> layers,
                    std::optional<double> time) const;
  void write_picture(const std::string& path);
  void write_vtk(const std::string& path);
  void write_frame_list();
  template <class Take>
  void for_each_reading(const Take& take) const;
  void write_gauges(const std::string& path) const;
  void write_last_files();
  void collect_arrays();

  const Session& session_;
  const Communicator& ranks_ = session_.ranks();
  const FloodConfig& config_;
  OutputSet& files_;
  shallow_water::Model& model_;
  const shallow_water::Case& setup_ = model_.setup();
  FloodRecords records_;

  shallow_water::State state_;
  std::int64_t state_step_ = -1;
  std::vector<std::pair<double, std::string>> vtk_frames_;
  std::int64_t unlisted_bytes_ = 0;  ///< of the frames since frames.pvd was written

  Result arrays_;
  std::vector<Layer> kept_frames_;  ///< joined, where there is no folder
  std::vector<double> kept_times_;
};

}  // namespace skerry::workflows
