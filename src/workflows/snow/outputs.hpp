#pragma once

#include "io/ueb/point_file.hpp"
#include "io/ueb/record_file.hpp"
#include "workflows/snow/preview.hpp"
#include "workflows/snow/request.hpp"
#include "workflows/snow/restart.hpp"

namespace skerry::workflows {

/// What a deck asks to be written. Every rank has one; rank 0 has the files.
class DeckOutputs {
 public:
  /// Opens the files, which go on from `earlier` where they hold it. Throws if one cannot be
  /// written, or would replace the steps before a restart.
  DeckOutputs(const Session& session, const SnowRequest& request, const SnowCase& snow_case,
              const Span& span, const WrittenOutputs& earlier);

  /// Of this rank's cells.
  const snow::detail::OutputSelection& wanted() const { return wanted_; }

  /// On all ranks together.
  std::int64_t probe_count() const { return static_cast<std::int64_t>(probes_.size()); }

  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Takes a finished batch of `count` steps from `first` on. Collective.
  void write(const snow::detail::Runner& runner, int turn, std::int64_t first, std::int64_t count);

  /// Keeps what has been written, under the files' partial names.
  WrittenOutputs keep_partial();
  void commit();

  /// The paths, in the deck's order.
  std::vector<std::string> paths() const;

 private:
  void choose_wanted();
  void open(const WrittenOutputs& earlier);
  std::string path_of(const std::string& name) const;
  std::vector<std::int64_t> samples(std::int64_t first, std::int64_t count) const;
  bool is_written(std::int64_t step) const;
  void write_points(const std::vector<double>& rows, std::int64_t first, std::int64_t count);
  void write_grids(int column, std::int64_t step, const std::vector<float>& values);
  void write_zones(const std::vector<ExactSum>& by_rank, const std::vector<std::int64_t>& steps);

  const Session& session_;
  const SnowRequest& request_;
  const SnowCase& case_;
  const io::ueb::Deck& deck_;
  Span span_;
  snow::detail::OutputSelection wanted_;
  std::vector<std::int64_t> probes_;  ///< places among all the simulated cells, rising

  std::vector<std::unique_ptr<io::ueb::PointFile>> points_;
  std::vector<std::unique_ptr<io::ueb::RecordFile>> grids_;
  std::unique_ptr<io::ueb::RecordFile> zones_;
  std::vector<std::pair<std::string, io::ueb::GrowingFile*>> files_;
  std::vector<std::int64_t> zone_cells_;
  // Kept between samples, as fresh pages are slow.
  std::vector<float> sample_;  ///< by simulated cell
  std::vector<float> map_;     ///< by cell of the grid
  std::optional<SnowPreview> preview_;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::workflows
