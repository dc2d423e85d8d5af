#pragma once

// The single-dish convention: which spectra count, and their weights.

#include "io/sky/sample_table.hpp"
#include "io/sky/selection.hpp"

#include <vector>

namespace skerry::io::sky {

/// What the selection would keep, were it not for the data's own marks.
struct LeftOut {
  std::int64_t polarised = 0;  ///< spectra that are not total intensity
  std::int64_t flagged = 0;    ///< whole rows

  LeftOut& operator+=(const LeftOut& other);
};

/// Of a run of rows.
struct RowWeights {
  enum class State : char { kept, unselected, unusable };

  std::vector<State> states;
  /// [row][product]: EXPOSURE / TSYS^2, or 1 beside a column of weights; 0 if it does not count
  std::vector<double> weights;
  LeftOut left_out;

  bool keeps(std::int64_t row) const { return states[row] == State::kept; }
};

/// A row is kept if it has a position and one of its spectra counts. Throws InputError if the
/// selection uses a column that the table lacks.
RowWeights weigh_rows(const SampleTable& table, fits::Rows& rows, const Selection& selection);

}  // namespace skerry::io::sky
