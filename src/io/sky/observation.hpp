#pragma once

#include "io/sky/sample_table.hpp"
#include "io/sky/sdfits.hpp"
#include "io/sky/selection.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::sky {

/// Where read() puts rows. A row that does not count gets a NaN position.
template <class Real>
struct SampleBuffers {
  double* lon;
  double* lat;
  Real* values;   ///< [row][channel]
  Real* weights;  ///< [row] or [row][channel], as the observation has them; else unused
};

struct Skipped {
  std::int64_t unselected = 0;  ///< rows
  std::int64_t rows = 0;        ///< without a finite position or weight
  std::int64_t values = 0;      ///< not finite, or with such a weight, in the other rows

  Skipped& operator+=(const Skipped& other);
};

/// The samples of several files as one list of rows, read on demand.
class Observation {
 public:
  /// Takes the columns of the `wanted` frame where a table has several. Throws InputError if a file
  /// is wrong, the selection leaves nothing, or the tables differ in channels or frame.
  Observation(const std::vector<std::string>& paths, Selection selection, const Frame& wanted);

  std::int64_t rows() const { return starts_.back(); }
  const ChannelPick& channels() const { return channels_; }
  const std::vector<SampleTable>& tables() const { return tables_; }
  const Frame& frame() const { return survey_.frame; }
  const Description& description() const { return survey_.first; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  bool is_sdfits() const { return tables_[0].layout == Layout::sdfits; }
  bool has_spectra() const { return is_sdfits() || tables_[0].data.elements > 1; }
  bool is_double() const;
  bool has_weights() const { return has_weights_; }
  bool has_channel_weights() const { return has_channel_weights_; }

  /// Reads on all host threads. Channels count among the kept ones; with none, only positions are
  /// read. Throws InputError, naming the row, for a latitude outside [-90, 90].
  template <class Real>
  Skipped read(std::int64_t first_row, std::int64_t rows, std::int64_t first_channel,
               std::int64_t channels, const SampleBuffers<Real>& to) const;

  /// Has the system start reading these rows.
  void read_ahead(std::int64_t first_row, std::int64_t rows) const;

 private:
  void add(SampleTable table);
  void check_frequencies();

  Selection selection_;
  std::vector<SampleTable> tables_;
  std::vector<std::int64_t> starts_ = {0};  ///< each table's first row, and the end
  Survey survey_;
  ChannelPick channels_;
  bool has_weights_ = false;
  bool has_channel_weights_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::io::sky
