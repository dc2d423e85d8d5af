#pragma once

// Where, when and in which direction the rows of SDFITS were observed.

#include "io/sky/frames.hpp"
#include "io/sky/sample_table.hpp"

namespace skerry::io::sky {

/// The coordinate systems of a run of rows.
class RowFrames {
 public:
  RowFrames(const SampleTable& table, fits::Rows& rows);

  /// Whether `row` may differ from the one that at() last gave.
  bool changes(std::int64_t row) const {
    return differs(row, last_, type_, radesys_, equinox_, equinox_text_);
  }

  /// Valid until the next call. Throws InputError if the row's axes are in another order than the
  /// table's first.
  const Frame& at(std::int64_t row);

 private:
  const SampleTable& table_;
  std::int64_t first_;
  Texts type_, radesys_, equinox_text_;
  Numbers equinox_;
  std::int64_t last_ = -1;
  Frame frame_;
};

/// What a Doppler correction needs, as far as a row gives it.
struct Pointing {
  double mjd = NAN;           ///< UTC
  bool is_only_date = false;  ///< then `mjd` is its noon
  std::optional<Site> site;
  std::optional<Vector3> direction;  ///< in ICRS

  /// What is missing to go from one frame to another, for a message; null if nothing is.
  const char* lacks(RestFrame from, RestFrame to) const;

  /// How much faster `from` recedes from the source than `to` [m/s].
  double recession(const Vector3& from, const Vector3& to) const;

  Vector3 velocity(RestFrame frame) const { return velocity_of(frame, mjd, site); }
};

class Pointings {
 public:
  /// `unnamed` is the system of positions that name none.
  Pointings(const SampleTable& table, fits::Rows& rows, Frame unnamed);

  /// Valid until the next call.
  const Pointing& at(std::int64_t row);

 private:
  void find_time(std::int64_t row);
  void find_site(std::int64_t row);

  RowFrames frames_;
  Frame unnamed_;
  std::vector<double> lon_, lat_;
  Texts date_;
  Numbers time_, mjd_;
  std::array<Numbers, 3> geocentric_, geodetic_;
  std::int64_t last_ = -1;
  double date_mjd_ = NAN;  ///< of the last row's DATE-OBS
  Pointing pointing_;
};

}  // namespace skerry::io::sky
