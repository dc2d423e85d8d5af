#pragma once

// A flood's water and its maps, drawn over shaded ground.

#include "io/plot/charts.hpp"
#include "workflows/flood/rasters.hpp"

#include <future>

namespace skerry::workflows {

/// The water at one time, which stays as it is while the model steps on.
struct Snapshot {
  shallow_water::Totals totals;
  std::int64_t total_cells = 0;
  std::shared_ptr<const shallow_water::State> state;  ///< of this rank

  shallow_water::Sample<double> sample(std::int64_t k) const {
    return {state->h[k], state->qx[k], state->qy[k], state->bed[k], state->level[k]};
  }
};

/// What made a picture, for its file's comment.
std::string picture_note(const Session& session, const FloodConfig& config);
void write_picture(const std::string& path, const io::plot::Canvas& canvas,
                   const std::string& note);

/// Any of rank 0's threads may draw and write with it.
class FloodPictures {
 public:
  /// Collective. The configuration and the model's set-up must outlive it.
  FloodPictures(const Session& session, const FloodConfig& config,
                const shallow_water::Model& model);

  /// That of the case or else, if the first water would fill a third of the ground, the surface.
  Picture picture() const { return picture_; }

  /// The work of writing the water beside the mesh. This call is collective, but that work is not.
  std::function<void()> frame(const std::string& path, const Snapshot& water) const;

  void write_peaks(const std::string& path, const Layer& peaks) const;
  void write_hazard(const std::string& path, const Layer& hazard, const Layer& max_depth) const;

 private:
  void write(const std::string& path, const io::plot::Canvas& canvas) const {
    write_picture(path, canvas, note_);
  }
  io::plot::Raster resampled(const Layer& layer) const;
  io::plot::Canvas draw_water(io::plot::Raster water, bool is_depth, const std::string& name) const;
  io::plot::Canvas draw(io::plot::Raster& raster) const;

  const Communicator& ranks_;
  const FloodConfig& config_;
  const shallow_water::Case& setup_;
  std::string note_, unit_;
  double aspect_;  ///< of the ground's width to its height
  Picture picture_;
  std::shared_future<std::vector<io::plot::Colour>> ground_;
};

}  // namespace skerry::workflows
