#pragma once

// A flood's frames, which other threads write while the model steps on.

#include "run/background.hpp"
#include "run/output_set.hpp"
#include "workflows/flood/pictures.hpp"

#include <deque>

namespace skerry::workflows {

/// Every call is collective. One that finds that a frame could not be written throws its Error on
/// all ranks, and leaves no work running.
class FrameWriter {
 public:
  /// All must outlive it. There are `pictures` if the case's frames have them.
  FrameWriter(const Session& session, const FloodConfig& config, OutputSet& files,
              shallow_water::Model& model, const FloodRasters& rasters,
              const std::optional<FloodPictures>& pictures)
      : session_(session),
        config_(config),
        files_(files),
        model_(model),
        rasters_(rasters),
        pictures_(pictures) {}

  /// Counts the files of the frames at these times, from the first on, as this run's own.
  void claim(const std::vector<double>& times);

  /// Starts to write the model's present water. Waits only if too many frames are unwritten.
  void add(std::size_t number, const Snapshot& water);

  /// Lets go of the frames that have been written.
  void poll() { keep_at_most(most_unwritten); }

  /// Returns when all frames, and their list, are on the disk.
  void finish();

  /// The water of the frame whose Error was thrown. All before it have been written.
  const std::optional<Snapshot>& failed() const { return failed_; }

 private:
  static constexpr std::size_t most_unwritten = 8;

  struct Frame {
    Snapshot water;
    BackgroundWork work;  ///< on rank 0
  };

  void start(FrameFormat format, const std::string& name, Frame& frame);
  void start_vtk(const std::string& name, Frame& frame);
  void keep_at_most(std::size_t count);

  const Session& session_;
  const Communicator& ranks_ = session_.ranks();
  const FloodConfig& config_;
  OutputSet& files_;
  shallow_water::Model& model_;
  const FloodRasters& rasters_;
  const std::optional<FloodPictures>& pictures_;

  std::deque<Frame> unwritten_;
  std::optional<Snapshot> failed_;

  // On rank 0.
  std::vector<std::pair<double, std::string>> vtk_frames_;
  std::int64_t unlisted_cells_ = 0;  ///< of the frames since frames.pvd was written
  std::shared_future<void> last_vtk_;
};

}  // namespace skerry::workflows
