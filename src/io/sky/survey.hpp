#pragma once

// A sweep over all but the spectra, to learn whether and how the kept rows can be combined.

#include "io/sky/brightness_unit.hpp"
#include "io/sky/sdfits.hpp"
#include "io/sky/spectral_plan.hpp"

#include <algorithm>

namespace skerry::io::sky {

/// The first few different values, each with the place where it first occurs.
template <class T>
struct Occurrences {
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

  void merge(const Occurrences& later) {
    for (const Entry& entry : later.entries) note(entry.value, [&] { return entry.place; });
  }
};

/// Rows of one kind.
struct Tally {
  std::int64_t count = 0;
  std::string first_place;

  template <class Place>
  void note(const Place& place) {
    if (count++ == 0) first_place = place();
  }

  void merge(const Tally& later) {
    if (count == 0) first_place = later.first_place;
    count += later.count;
  }
};

struct Survey {
  std::int64_t rows = 0;
  LeftOut left_out;
  Occurrences<Frame> sky_frames;
  Occurrences<BrightnessUnit> units;

  Occurrences<RestFrame> frames;  ///< that the rows end in
  Occurrences<RestFrame>
      meant_frames;                   ///< the same, had each VFRAME that can be computed been there
  std::int64_t by_vframe = 0;         ///< rows shifted by one that is not 0
  std::int64_t by_doubtful_zero = 0;  ///< by a VFRAME of 0 that can be checked
  std::int64_t computed = 0;

  /// How far the Earth's motion moves the unshifted rows from the first, at least and most [m/s].
  double least_drift = HUGE_VAL;
  double most_drift = -HUGE_VAL;
  bool can_undo_drift = true;

  Tally without_axis;          ///< or, if the first row has none, with another than it
  Tally disjoint;              ///< that share no frequency with the first row
  std::int64_t outside = 0;    ///< of the output's axis
  std::int64_t resampled = 0;  ///< not on the first row's channels
  double largest_offset = 0;   ///< from those, in the row's channels

  /// `later` comes after this one's rows.
  void merge(const Survey& later);
};

struct FirstRow {
  std::optional<std::int64_t> row;
  LeftOut left_out;  ///< complete only if there is no row
};

/// Of a plain table, any row counts.
FirstRow find_first_kept_row(const SampleTable& table, const Selection& selection);

/// On all host threads. Throws InputError, naming the row.
Survey survey_table(const SampleTable& table, const Selection& selection, const SpectralPlan& plan);

}  // namespace skerry::io::sky
