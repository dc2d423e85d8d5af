#pragma once

// The single-dish convention: which rows count, their weights, and what they say of themselves.
// Any column may be a header keyword instead.

#include "io/fits/rows.hpp"
#include "io/sky/sample_table.hpp"
#include "io/sky/selection.hpp"

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::sky {

inline constexpr double speed_of_light = 299792458;  // m/s

struct RowWeight {
  bool selected;
  double weight;  ///< EXPOSURE / TSYS^2; NaN if the row is not selected or its TSYS is unusable
};

/// Throws InputError if the selection uses a column that the table lacks.
std::vector<RowWeight> weigh_rows(const SampleTable& table, fits::Rows& rows,
                                  const Selection& selection);

/// In the frame that VELDEF names. Channel k, from 1, is at `start` + (k - 1) `step` Hz.
struct FrequencyAxis {
  double start;
  double step;

  double at(double pixel) const { return start + (pixel - 1) * step; }
};

/// What the output repeats of its first spectrum.
struct Description {
  std::optional<FrequencyAxis> frequencies;
  std::string veldef;
  std::optional<double> rest_frequency;
  std::string unit, object, telescope, frontend, observer, date;
};

/// The usable rows of a table, or of several.
struct Survey {
  std::int64_t rows = 0;
  Frame frame;
  std::string place;  ///< of the first row
  Description first;
  /// The extremes of the rows' frequencies at the two ends of the band.
  double lowest[2] = {HUGE_VAL, HUGE_VAL};
  double highest[2] = {-HUGE_VAL, -HUGE_VAL};

  std::string conflict;  ///< says where the frame first changes, if it does

  /// `later` comes after this one's rows.
  void merge(const Survey& later);
};

/// Reads all but the spectra.
Survey survey_sdfits(const SampleTable& table, const Selection& selection);

}  // namespace skerry::io::sky
