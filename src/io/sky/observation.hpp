#pragma once

#include "io/sky/row_summary.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::sky {

struct Skipped {
  std::int64_t unselected = 0;  ///< rows
  std::int64_t rows = 0;        ///< without a finite position or weight
  std::int64_t values = 0;      ///< not finite, or with such a weight, in the other rows
  std::int64_t flagged = 0;     ///< values, apart from those

  Skipped& operator+=(const Skipped& other) {
    unselected += other.unselected;
    rows += other.rows;
    values += other.values;
    flagged += other.flagged;
    return *this;
  }
};

/// Where read() puts rows. A row that does not count gets a NaN position.
template <class Real>
struct SampleBuffers {
  double* lon;
  double* lat;
  Real* values;   ///< [row][channel]; [row][2][channel] if the observation gives sums
  Real* weights;  ///< [row] or [row][channel], as the observation has them; else unused
};

/// What the output repeats of its first spectrum.
struct Description {
  std::string object, telescope, frontend, observer, date;
  double beam_major = NAN, beam_minor = NAN;  ///< BMAJ and BMIN [degrees]
};

/// The samples of several files as one list of rows on one spectral axis, read on demand.
class Observation {
 public:
  /// Takes the columns of the `wanted` frame where a table has several. Throws InputError if a file
  /// is wrong, the selection leaves nothing, or the rows cannot be combined.
  Observation(const std::vector<std::string>& paths, Selection selection, const Frame& wanted,
              const SpectralOptions& options = {});

  std::int64_t rows() const { return starts_.back(); }
  const ChannelSelection& channels() const { return plan_.selected; }
  const SpectralPlan& spectral() const { return plan_; }
  const std::vector<SampleTable>& tables() const { return tables_; }
  const Frame& frame() const { return frame_; }
  const BrightnessUnit& unit() const { return unit_; }
  const Description& description() const { return description_; }
  const std::vector<std::string>& choices() const { return choices_; }  ///< lines for the user
  const std::vector<std::string>& warnings() const { return warnings_; }

  bool is_sdfits() const { return tables_[0].layout == Layout::sdfits; }
  bool has_spectra() const { return is_sdfits() || tables_[0].channels > 1; }
  bool is_double() const;
  bool has_weights() const { return has_weights_; }
  bool has_channel_weights() const { return has_channel_weights_; }

  /// Whether an output channel takes fractions of several data. Then read() gives a row's weighted
  /// sums by channel, followed by their weights, all finite.
  bool gives_sums() const { return gives_sums_; }

  /// Whether it gives plain means of groups of channels, which is faster but wrong for a group with
  /// a blank. If read() finds any, call give_sums() and start again.
  bool assumes_no_blanks() const { return !gives_sums_ && plan_.selected.average > 1; }
  void give_sums();

  /// Reads on all host threads. Channels are the output's; with none, only positions are read.
  /// Throws InputError, naming the row, for a latitude outside [-90, 90].
  template <class Real>
  Skipped read(std::int64_t first_row, std::int64_t rows, std::int64_t first_channel,
               std::int64_t channels, const SampleBuffers<Real>& to) const;

  /// Has the system start reading these rows.
  void read_ahead(std::int64_t first_row, std::int64_t rows) const;

 private:
  template <class Real>
  class RunReader;

  void add(SampleTable table, const SpectralOptions& options);
  void describe_first_row();
  void plan(const SpectralOptions& options, const FrameRule& rule);
  void choose_rest_frame(const SpectralOptions& options);
  void choose_alignment(const SpectralOptions& options);
  void state_choices();

  Selection selection_;
  std::vector<SampleTable> tables_;
  std::vector<std::int64_t> starts_ = {0};  ///< each table's first row, and the end
  std::int64_t first_row_ = 0;              ///< the first that is kept
  LeftOut left_out_;                        ///< of the tables that keep no row
  SpectralPlan plan_;
  RowSummary summary_;
  Frame frame_;
  std::optional<Frame> precessed_from_;
  BrightnessUnit unit_;
  Description description_;
  bool aligns_ = false;  ///< whether channels are matched by frequency rather than by number
  bool gives_sums_ = false;
  bool has_weights_ = false;
  bool has_channel_weights_ = false;
  std::vector<std::string> choices_;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::io::sky
