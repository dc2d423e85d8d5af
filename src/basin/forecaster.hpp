#pragma once

// Ensemble streamflow prediction (Day 1985) from a state that has assimilated flow and snow.

#include "assim/error_correction.hpp"
#include "basin/model.hpp"
#include "snow/forcing.hpp"

namespace skerry::basin {

struct SnowObservation {
  enum class Kind { swe, depth, cover };
  static constexpr int whole_basin = -1;

  int row;  ///< it is of that day's start
  int unit;
  Kind kind;
  double value, sigma;  ///< in mm, in m, or a share
};

struct GaugeError {
  double least = 0.01;  ///< [m^3/s]
  double relative = 0.15;
  bool is_assimilated = true;
};

struct Filter {
  enum class Method { none, letkf, enkf };

  int members = 50;
  std::uint64_t seed = 1;
  snow::detail::Spreads spreads = {};
  std::vector<double> mixing;  ///< the lower Cholesky factor of those variables' correlations
  double time_hours = 72, length_km = 100;

  Method method = Method::letkf;
  assim::Localisation localisation;
  assim::Spreading spreading;
  double reject_sigma = HUGE_VAL;

  int first_day = 0;                       ///< the number of row 0, which keys the noise
  std::vector<assim::Position> positions;  ///< of the middle of each gauge's own units [km]
  std::vector<GaugeError> errors;          ///< by gauge
  std::vector<double> flow;                ///< [row][gauge] [m^3/s], or NaN
  std::vector<SnowObservation> snow;       ///< by row
};

/// The members at the start of a day.
struct Ensemble {
  int row = 0;
  std::vector<Snowpack> packs;  ///< [unit][member]
  River river;
  std::vector<double> noise;  ///< [variable][gauge][member]; empty until it is drawn
  std::vector<assim::detail::ErrorCorrection> corrections;  ///< by gauge
};

class Forecaster {
 public:
  /// All four must outlive it.
  Forecaster(Model& model, const Setup& setup, const Parameters& parameters, const Filter& filter);

  /// One member without snow.
  Ensemble start_at(int row) const;

  /// Runs one member on the weather as it is, to the start of `row`.
  void simulate(Ensemble& single, int row) const;

  /// The members that `parents` names.
  Ensemble copies_of(const Ensemble& from, const std::vector<int>& parents) const;

  /// Runs perturbed members to the start of `row`. Flow updates the soil and the channels, and snow
  /// the snow. It reads nothing of that row or of later ones.
  void assimilate(Ensemble& members, int row) const;

  /// Trace k continues member k modulo their number with the weather from `first_rows[k]` on.
  /// Returns the flow as [day][gauge][trace] [m^3/s].
  std::vector<double> predict(const Ensemble& members, const std::vector<int>& first_rows,
                              int days) const;

 private:
  enum class Stream : std::uint32_t { weather, traces, stores, flow, snow };

  double normal(Stream stream, int row, std::size_t index, int member) const;
  std::vector<Anomaly> draw_anomalies(Ensemble& members, int days, Stream stream) const;
  void update_river(Ensemble& members, const std::vector<double>& flow) const;
  void update_snow(Ensemble& members) const;
  /// False if it is rejected.
  bool add_observation(Analysis& analysis, assim::Observation observation) const;
  void analyse(std::vector<double>& state, Analysis& analysis, Stream stream, int row) const;

  Model& model_;
  const Setup& setup_;
  const Parameters& parameters_;
  const Filter& filter_;
  std::vector<double> spatial_mixing_;  ///< as Filter::mixing, between the gauges
};

}  // namespace skerry::basin
