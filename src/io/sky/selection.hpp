#pragma once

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
  NumberSet(const std::string& text, const std::string& flag);

  bool is_all() const { return included_.empty() && excluded_.empty(); }
  bool names_members() const { return !included_.empty(); }
  bool contains(double number) const;

 private:
  using Range = std::pair<double, double>;
  std::vector<Range> included_;
  std::vector<Range> excluded_;
};

/// Polarisation products, by the Stokes codes of the FITS standard.
class StokesSet {
 public:
  StokesSet() = default;

  /// Names such as "XX,YY". Empty text is total intensity: I, RR, LL, XX and YY. Throws InputError.
  explicit StokesSet(const std::string& text);

  bool is_total_intensity() const { return codes_.empty(); }

  /// A code of 0 or NaN, which names no product, counts as I.
  bool contains(double code) const;

 private:
  std::vector<double> codes_;
};

/// Which channels are kept, and how they are averaged. Channels count from 0.
struct ChannelPick {
  std::int64_t first = 0;
  std::int64_t count = 0;  ///< after averaging
  std::int64_t average = 1;

  /// `range` is "A:B" from 1, with both ends included and either optional, or one channel, or empty
  /// for all. Channels that do not fill a group are dropped. Throws InputError.
  static ChannelPick of(const std::string& range, std::int64_t average, std::int64_t available);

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
  StokesSet stokes;
  std::optional<double> min_tsys, max_tsys;

  bool picks_rows() const {
    return !(scans.is_all() && windows.is_all() && polarisations.is_all() && feeds.is_all()) ||
           !stokes.is_total_intensity() || min_tsys || max_tsys;
  }
};

}  // namespace skerry::io::sky
