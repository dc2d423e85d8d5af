#pragma once

// A pass over all but the spectra, to learn whether and how the kept rows can be combined.

#include "io/sky/selection.hpp"
#include "io/sky/spectral_plan.hpp"
#include "io/sky/units.hpp"

#include <algorithm>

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

}  // namespace skerry::io::sky
