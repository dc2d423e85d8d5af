#pragma once

// Which channels and spectra count, and the spectra's weights.

#include "io/sky/sample_table.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::sky {

/// Whole numbers given as "1:4,7,-2": ranges include both ends, and a minus sign leaves a number or
/// range out. A list of exclusions alone starts from all numbers.
class NumberSet {
 public:
  NumberSet() = default;

  /// Empty text is all numbers. Throws InputError, naming `flag`, for a malformed list.
  NumberSet(const std::string& text, const std::string& flag, const char* example = "1:4,7,-2");

  bool is_all() const { return included_.empty() && excluded_.empty(); }
  bool names_members() const { return !included_.empty(); }
  bool contains(double number) const;

  /// No member lies outside these two.
  std::pair<double, double> bounds() const;

 private:
  using Range = std::pair<double, double>;
  std::vector<Range> included_;
  std::vector<Range> excluded_;
};

/// The FITS standard's codes for names such as "XX,YY". Throws InputError.
std::vector<double> stokes_codes(const std::string& names);

/// Channels from `first` up to, but not including, `last`.
struct ChannelRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t size() const { return last - first; }
};

/// Which of `count` channels a list such as "1:18,44:64" names, from 1; all if it is empty. Throws
/// InputError, naming `flag`.
std::vector<bool> listed_channels(const std::string& list, const std::string& flag,
                                  std::int64_t count);

/// Which channels are kept, and how they are averaged. Channels count from 0.
struct ChannelSelection {
  std::int64_t first = 0;
  std::int64_t count = 0;  ///< after averaging
  std::int64_t average = 1;

  /// `range` is "A:B" from 1, with both ends included and either optional, or one channel, or empty
  /// for all. Channels that do not fill a group are dropped. Throws InputError.
  static ChannelSelection of(const std::string& range, std::int64_t average,
                             std::int64_t available);

  /// The middle of a kept channel, as a FITS pixel (from 1) of the input.
  double input_pixel(std::int64_t kept) const {
    return static_cast<double>(first + kept * average) + static_cast<double>(average + 1) / 2;
  }
};

struct Selection {
  std::string channels;
  std::int64_t average = 1;
  bool equal_weights = false;

  // For SDFITS alone.
  NumberSet scans, windows, polarisations, feeds;
  std::vector<double> stokes;  ///< codes; none for total intensity: I, RR, LL, XX and YY
  std::optional<double> min_tsys, max_tsys;
  std::vector<std::string> flag_files;

  bool selects_rows() const {
    return !(scans.is_all() && windows.is_all() && polarisations.is_all() && feeds.is_all()) ||
           !stokes.empty() || min_tsys || max_tsys;
  }
};

/// What the selection would keep, were it not for the data's own marks.
struct LeftOut {
  std::int64_t polarised = 0;  ///< spectra that are not total intensity
  std::int64_t flagged = 0;    ///< whole rows

  void operator+=(const LeftOut& other) {
    polarised += other.polarised;
    flagged += other.flagged;
  }
};

/// Of a run of rows.
struct RowWeights {
  enum class State : char { kept, unselected, unusable };

  std::vector<State> states;
  /// [row][pol]: EXPOSURE / TSYS^2, or 1 beside a column of weights; 0 if it does not count
  std::vector<double> weights;
  LeftOut left_out;

  bool keeps(std::int64_t row) const { return states[row] == State::kept; }
};

/// A row is kept if it has a position and one of its spectra counts. Throws InputError if the
/// selection uses a column that the table lacks.
RowWeights weigh_rows(const SampleTable& table, fits::Rows& rows, const Selection& selection);

}  // namespace skerry::io::sky
