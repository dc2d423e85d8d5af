#pragma once

// Where, when and at which frequencies the rows of SDFITS were observed, and their way to the
// output's frame and channels.

#include "io/sky/channel_map.hpp"
#include "io/sky/sample_table.hpp"
#include "io/sky/spectral_axis.hpp"

namespace skerry::io::sky {

/// Of a FITS date, to the second; NaN if it is none.
double parse_mjd(std::string date);

/// The coordinate systems of a run of rows.
class RowFrames {
 public:
  RowFrames(const SampleTable& table, fits::Rows& rows) : table_(table), rows_(rows) {}

  /// Whether `row` may differ from the one that at() last gave.
  bool changes(std::int64_t row) const {
    return differs(row, last_, type_, radesys_, equinox_, equinox_text_);
  }

  /// Valid until the next call. Throws InputError if the row's axes are in another order than the
  /// table's first.
  const Frame& at(std::int64_t row);

 private:
  const SampleTable& table_;
  fits::Rows& rows_;
  const SdfitsColumns& columns_ = table_.sdfits;
  Texts type_ = columns_.longitude_type.texts(rows_);
  Texts radesys_ = columns_.radesys.texts(rows_);
  Texts equinox_text_ = columns_.equinox.texts(rows_);
  Numbers equinox_ =
      columns_.equinox.holds_numbers() ? columns_.equinox.numbers(rows_) : Numbers{{0}};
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

class Pointings;

/// How rows get from their own frame to the output's.
struct FrameRule {
  /// What a VFRAME of exactly 0 is. Green Bank has written 0 where the velocity was not known.
  enum class Zero { velocity, absent_if_computable, absent };

  std::optional<RestFrame> frame;  ///< without one, a row goes only where its VFRAME leads
  Zero zero = Zero::velocity;
  std::optional<double> rest;  ///< [Hz], in place of the rows' own
  Frame unnamed;               ///< the system of positions that name none
};

struct RowAxis {
  enum class Shift { none, by_vframe, by_zero_vframe, computed };

  SpectralAxis axis;  ///< in `frame`; not valid if the row has none
  double rest = NAN;  ///< of the row's line [Hz]
  RestFrame frame = RestFrame::topocentric;
  Shift shift = Shift::none;
};

/// Of a run of rows.
class RowAxes {
 public:
  RowAxes(const SampleTable& table, fits::Rows& rows, const FrameRule& rule);
  ~RowAxes();

  /// Throws InputError for an unknown unit or frame, or if the row cannot reach the rule's frame.
  RowAxis at(std::int64_t row);

  const Pointing& pointing(std::int64_t row);

  /// CRVAL as it is stored.
  double reference_value(std::int64_t row) const { return value_(row); }

  // These are of the row that at() last gave.

  /// VELDEF's frame, if the row is topocentric and has all that is needed to compute the way there.
  std::optional<RestFrame> computable_frame(std::int64_t row);
  bool uses_radio_velocities() const { return keywords_.definition == SpectralType::radio; }

  /// Whether the row says that it is topocentric, which makes a VFRAME of 0 implausible.
  bool is_named_topocentric() const { return keywords_.frame == RestFrame::topocentric; }

 private:
  /// What the texts of a row say.
  struct Keywords {
    std::optional<SpectralCode> code;
    double value_unit = 1, step_unit = 1;
    SpectralType definition = SpectralType::radio;
    std::optional<RestFrame> frame, veldef_frame;
  };

  void parse_keywords(std::int64_t row);
  void move(std::int64_t row, RestFrame own, RowAxis& result);
  std::string place(std::int64_t row) const { return table_.place(rows_.first() + row); }

  const SampleTable& table_;
  fits::Rows& rows_;
  const FrameRule& rule_;
  Texts type_, unit_, specsys_, veldef_;
  Numbers value_, step_, pixel_, rest_, velref_, vframe_;
  std::unique_ptr<Pointings> pointings_;  ///< read when first needed
  std::int64_t last_ = -1;
  Keywords keywords_;
};

/// The output's channels, and how the rows get on to them.
struct SpectralPlan {
  ChannelSelection selected;  ///< of the first row's; for an axis set in full, only the count
  std::optional<SpectralAxis> axis;  ///< none if the rows give no frequencies
  bool is_radio = false;             ///< whether velocities are to be shown by the radio definition
  FrameRule rule;

  RowAxis first;  ///< the first kept row, whose frame is the output's
  std::int64_t first_channels = 0;
  double first_reference_value = NAN;
  Pointing first_pointing;

  /// For a table whose first kept row is `row`. Throws InputError.
  static SpectralPlan of(const SampleTable& table, std::int64_t row, const Selection& selection,
                         const SpectralOptions& options, FrameRule rule);

  /// On an axis of velocity, a row's own line is at 0.
  ChannelMap map_of(const RowAxis& row) const;

  double middle_frequency() const;
};

}  // namespace skerry::io::sky
