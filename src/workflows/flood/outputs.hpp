#pragma once

// The outputs of a flood: files, each of which appears whole, or else arrays.

#include "workflows/flood/checkpoint.hpp"
#include "workflows/flood/frames.hpp"

#include <skerry/workflows/flood.hpp>

namespace skerry::workflows {

/// Every call is collective.
class FloodOutputs {
 public:
  /// Throws InputError for a gauge where there is no ground.
  FloodOutputs(const Session& session, const FloodConfig& config, shallow_water::Model& model,
               FloodHistory history, const FloodOptions& options);

  /// Says which files this run writes, and which another run may have.
  void list_files(RunFiles& files) const;

  /// Call it before any of the others. The set must outlive this object.
  void write_to(OutputSet& files);

  /// Counts the files of the frames so far as this run's own.
  void claim_frames() { frames_->claim(history_.records.frames.values); }

  // Each records the present.
  void add_frame();
  void take_readings();

  /// For a restart from the time of a frame that may not have been written.
  void rewrite_present_frame();

  FrameWriter& frames() { return *frames_; }
  const FrameWriter& frames() const { return *frames_; }
  std::size_t frame_count() const { return history_.records.frames.size(); }

  /// Describes a checkpoint of the present or, if a frame has failed, of that frame's time.
  void save(CheckpointWriter& file, double stop);

  /// The tables so far, for a run that may end here.
  void write_partial();
  void write_final();

  // Once that has been called, on rank 0.
  Result& arrays() { return arrays_; }
  std::vector<std::string> comparisons() const { return tables_.comparisons(); }

 private:
  std::vector<std::string> geotiff_names() const;
  std::vector<std::string> picture_names() const;
  bool has_chart() const;
  const Snapshot& present();  ///< one copy for all the files of a step
  std::vector<Layer> last_maps();
  void write_last_files(const std::vector<Layer>& maps, BackgroundWork& work);
  void collect_arrays(std::vector<Layer>& maps);

  const Session& session_;
  const Communicator& ranks_ = session_.ranks();
  const FloodConfig& config_;
  shallow_water::Model& model_;
  const shallow_water::Case& setup_ = model_.setup();
  FloodHistory history_;
  const FloodOptions& options_;
  const FloodTables tables_{config_, history_.records};
  std::optional<FloodRasters> rasters_;
  std::optional<FloodPictures> pictures_;
  OutputSet* files_ = nullptr;
  std::optional<FrameWriter> frames_;

  Snapshot present_;
  std::shared_ptr<const shallow_water::Maps> last_maps_;  ///< that the last checkpoint has read

  Result arrays_;
  std::vector<Layer> kept_frames_;  ///< joined, where there is no folder
  std::vector<double> kept_times_;
};

}  // namespace skerry::workflows
