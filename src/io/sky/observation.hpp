#pragma once

#include "io/sky/selection.hpp"
#include "io/sky/spectral_plan.hpp"
#include "io/sky/units.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::sky {

/// The first few different values, each with the place where it first occurs.
template <class T>
struct DistinctValues {
  struct Entry {
    T value;
    std::string place;
  };
  std::vector<Entry> entries;

  /// Calls `place` only for a new value.
  template <class Place>
  void note(const T& value, const Place& place) {
    const auto is_it = [&](const Entry& entry) { return entry.value == value; };
    if (entries.size() < 16 && std::none_of(entries.begin(), entries.end(), is_it)) {
      entries.push_back({value, place()});
    }
  }

  void merge(const DistinctValues& later) {
    for (const Entry& entry : later.entries) note(entry.value, [&] { return entry.place; });
  }
};

/// From a pass over all but the spectra: whether and how the kept rows can be combined.
struct RowSummary {
  std::int64_t rows = 0;
  LeftOut left_out;
  DistinctValues<Frame> sky_frames;
  DistinctValues<BrightnessUnit> units;

  DistinctValues<RestFrame> frames;  ///< that the rows end in
  /// The same, had each VFRAME that can be computed been there.
  DistinctValues<RestFrame> intended_frames;
  std::int64_t by_vframe = 0;         ///< rows shifted by one that is not 0
  std::int64_t by_doubtful_zero = 0;  ///< by a VFRAME of 0 that can be checked
  std::int64_t computed = 0;

  /// How far the Earth's motion moves the unshifted rows from the first, at least and most [m/s].
  double least_drift = HUGE_VAL;
  double most_drift = -HUGE_VAL;
  bool can_undo_drift = true;

  // The place of the first such row, if there is one.
  std::string without_axis;  ///< or, if the first row has no axis, with another than it
  std::string disjoint;      ///< with no frequency in common with the first row

  std::int64_t outside = 0;    ///< of the output's axis
  std::int64_t resampled = 0;  ///< not on the first row's channels
  double largest_offset = 0;   ///< from those, in the row's channels
  ChannelBounds bounds;        ///< of the rows that are not outside

  /// `later` comes after this one's rows.
  void merge(const RowSummary& later);
};

/// The table's number of rows if it keeps none; only then has `left_out` counted all. Of a plain
/// table, any row counts.
std::int64_t find_first_kept_row(const SampleTable& table, const Selection& selection,
                                 LeftOut& left_out);

/// On all host threads. Throws InputError, naming the row.
RowSummary summarise_rows(const SampleTable& table, const Selection& selection,
                          const SpectralPlan& plan);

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

/// Where read() puts spectra. One that does not count gets a NaN position.
template <class Real>
struct SampleBuffers {
  double* lon;
  double* lat;
  Real* values;   ///< [spectrum][channel]
  Real* weights;  ///< [spectrum] or [spectrum][channel], as the observation has them; else unused
  grid::detail::ChannelEdges* edges = nullptr;  ///< [spectrum], if they need preparation
};

/// What the output repeats of its first spectrum.
struct Description {
  std::string object, telescope, frontend, observer, date;
  double beam_major = NAN, beam_minor = NAN;  ///< BMAJ and BMIN [degrees]
  double rest = NAN;                          ///< its own RESTFREQ [Hz]
};

/// The samples of several files as one list of rows on one spectral axis, read on demand.
struct Observation {
  /// Takes the columns of the `wanted` frame where a table has several. Throws InputError if a file
  /// is wrong, the selection leaves nothing, or the rows cannot be combined.
  Observation(const std::vector<std::string>& paths, Selection chosen, const Frame& wanted,
              const SpectralOptions& options = {});

  std::int64_t rows() const { return starts_.back(); }
  const ChannelSelection& channels() const { return spectral.selected; }
  bool is_sdfits() const { return tables[0].layout == Layout::sdfits; }

  /// Has read() give positions in the `wanted` frame, or where that names none, in the first row's.
  /// Throws InputError, starting with `place` if `wanted` is at fault, if some cannot be converted.
  void set_frame(const Frame& wanted, const std::string& place);

  /// Has the gridder subtract a polynomial, fitted to a list of `channels` from 1, or else to all.
  /// Throws InputError.
  void set_baseline(int degree, const std::string& channels);

  /// Whether read() gives spectra on their own channels, for the gridder to fit and align.
  bool needs_preparation() const {
    return aligns || spectral.selected.average > 1 || baseline_degree_;
  }

  /// The rows' channels that read() gives for a `block` of the output's.
  ChannelRange inputs_of(ChannelRange block) const;
  grid::detail::Preparation preparation(ChannelRange block) const;

  /// Gives `spectra_per_row` spectra for each row, in an order that no thread count changes. For an
  /// empty `block`, gives one position a row. Reads on all host threads. Throws InputError, naming
  /// the row, for a latitude outside [-90, 90].
  template <class Real>
  Skipped read(std::int64_t first_row, std::int64_t rows, ChannelRange block,
               const SampleBuffers<Real>& to) const;

  /// Has the system start reading these rows.
  void read_ahead(std::int64_t first_row, std::int64_t rows) const;

  Selection selection;
  std::vector<SampleTable> tables;
  SpectralPlan spectral;
  Frame frame;
  bool converts = false;  ///< whether some rows are in another
  BrightnessUnit unit;
  Description description;
  bool aligns = false;  ///< whether channels are matched by frequency rather than by number
  std::int64_t spectra_per_row = 1;  ///< the most of any table
  bool is_double = false;
  bool has_weights = false;
  bool has_channel_weights = false;
  std::vector<std::string> choices;  ///< lines for the user
  std::vector<std::string> warnings;

 private:
  void assign_flag_files(std::vector<SampleTable>& of_one_input,
                         const std::vector<std::string>& paths,
                         const std::vector<std::shared_ptr<const FlagFile>>& files);
  void add(SampleTable table, const SpectralOptions& options);
  void describe_first_row();
  void plan(const SpectralOptions& options, const FrameRule& rule);
  void choose_rest_frame(const SpectralOptions& options);
  void choose_alignment(const SpectralOptions& options);
  void state_choices();

  std::vector<std::int64_t> starts_ = {0};  ///< each table's first row, and the end
  std::int64_t first_row_ = 0;              ///< the first that is kept
  LeftOut left_out_;                        ///< of the tables that keep no row
  RowSummary summary_;
  std::int64_t most_channels_ = 0;  ///< of any table
  std::optional<int> baseline_degree_;
  std::vector<bool> is_fitted_;
};

}  // namespace skerry::io::sky
