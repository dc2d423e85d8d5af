#pragma once

// All that a configuration names, read and checked.

#include "io/hydro/readings.hpp"
#include "workflows/ensemble/config.hpp"
#include "workflows/ensemble/forcing.hpp"
#include "workflows/ensemble/maps.hpp"
#include "workflows/runoff/inputs.hpp"

namespace skerry::workflows {

/// The weather of a run, or of some of a forecast's traces.
struct Scenario {
  std::shared_ptr<const SnowCase> deck;  ///< may be null
  std::vector<Station> stations;         ///< with this scenario's reports
  Period period;
};

/// By member. The depth may be left empty if none is observed.
struct MemberSnow {
  std::vector<double> swe;    ///< [mm]
  std::vector<double> depth;  ///< [m]
};

/// The value and its error are in the unit of the observed variable.
struct SnowObservation {
  int station;  ///< -1 for a map's
  int series;   ///< one number for each station of each [[observe]]
  Observed variable;
  double value, sigma;
  double swe_per_unit;  ///< the SWE that one unit of the variable usually stands for [mm]
  bool is_assimilated;  ///< else it is only scored

  /// What these members would show.
  std::vector<double> predicted(const std::vector<double>& swe,
                                const std::vector<double>& depth) const {
    std::vector<double> values = variable == Observed::depth ? depth : swe;
    for (std::size_t j = 0; j < values.size() && variable == Observed::cover; ++j)
      values[j] = min(values[j] / swe_per_unit, 1.0);
    return values;
  }
  std::vector<double> predicted(const MemberSnow& snow) const {
    return predicted(snow.swe, snow.depth);
  }

  /// The same as swe_per_unit, but by each member's own density if it has snow.
  std::vector<double> swe_per_unit_of(const MemberSnow& snow) const {
    std::vector<double> values(snow.swe.size(), swe_per_unit);
    for (std::size_t j = 0; j < values.size() && variable == Observed::depth; ++j) {
      if (snow.depth[j] > 0) values[j] = snow.swe[j] / snow.depth[j];
    }
    return values;
  }
};

/// One map of an [[observe]].
struct MapRecord {
  int source;  ///< among those sections
  std::shared_ptr<const SnowMaps> maps;
  std::int64_t record;
  std::int64_t pixels;  ///< the cells that have a value
  bool is_assimilated;
};

/// What [runoff] names.
struct CatchmentCase {
  ensemble::CatchmentSetup setup;
  std::int64_t steps = 0;        ///< of the snow in one of the soil
  std::optional<Demand> demand;  ///< else Oudin's
  Gauge gauge;                   ///< by interval of output
};

/// The station cells come in runs, which share weather and noise. The main run assimilates as the
/// grid does, and each further run leaves out one station.
inline constexpr int open_loop_run = 0;
inline constexpr int main_run = 1;

/// As a Scenario, the case is the run's own weather.
class EnsembleCase : public Scenario {
 public:
  /// Every rank reads all of it. `restart` may be null. Throws InputError.
  EnsembleCase(EnsembleConfig configuration, const CheckpointReader* restart);

  /// Reads what [runoff] names, which a calibration does without. Throws InputError.
  void read_catchment();

  /// With all its cells, and the run's physics. Throws InputError.
  std::shared_ptr<const SnowCase> read_deck(const std::string& path) const;

  EnsembleConfig config;
  Warnings warnings;
  std::optional<Geography> geography;
  std::optional<CatchmentCase> catchment;
  std::vector<int> left_out;  ///< the stations of the runs after the main one
  snow::Parameters parameters;
  snow::Clock clock;
  std::int64_t output_steps;
  std::int64_t issue_step = INT64_MAX;  ///< of the forecast; beyond any other if there is none

  /// Each is at the nearest boundary between steps, in the order of their series. The run's start
  /// is not among those, and its end is.
  std::map<std::int64_t, std::vector<SnowObservation>> observations;
  std::multimap<std::int64_t, MapRecord> map_records;  ///< whose steps are among the observations'
  std::int64_t missing_observations = 0, unusable_observations = 0;

  const std::vector<SnowObservation>& observed_at(std::int64_t step) const {
    static const std::vector<SnowObservation> none;
    const auto found = observations.find(step);
    return found == observations.end() ? none : found->second;
  }

  /// The next boundary that has observations; beyond all others if none has.
  std::int64_t next_observed(std::int64_t step) const {
    const auto found = observations.upper_bound(step);
    return found == observations.end() ? INT64_MAX : found->first;
  }

  bool observes_depth() const {
    return std::any_of(config.observe.begin(), config.observe.end(),
                       [](const ObserveConfig& one) { return one.variable == Observed::depth; });
  }

  /// [mm]. A millimetre of water is a kg/m^2.
  double swe_per_unit(const ObserveConfig& observe) const {
    return std::array{1.0, parameters.snow_density,
                      observe.full_cover_mm}[static_cast<int>(observe.variable)];
  }

  int members() const { return config.perturbation.members; }
  int runs() const { return main_run + 1 + static_cast<int>(left_out.size()); }
  int estimates() const { return config.assimilate.leaves_one_out ? 4 : 3; }  ///< of each station
  std::int64_t cells() const {
    return deck ? static_cast<std::int64_t>(deck->simulated().size()) : 0;
  }
  Time time(std::int64_t step) const { return period.timeline[step]; }
  std::string time_text(std::int64_t step) const;  ///< for tables
  double hours(std::int64_t steps) const {
    return static_cast<double>(steps) * period.timeline.dt();
  }
  std::int64_t output_times() const {
    return period.last / output_steps - period.first / output_steps;
  }
  bool is_scored(std::int64_t step) const {
    return config.is_scored[date_of(time(step).day).month - 1];
  }

  /// The first step of the water year after that of `step`. Those start on 1 October.
  std::int64_t next_water_year(std::int64_t step) const;
  bool starts_water_year(std::int64_t step) const {
    return step == 0 || next_water_year(step - 1) == step;
  }

  /// Of the forecast, which there must be.
  Time issue() const { return time_of(config.file["forecast"]["issue"]); }

  /// The first day whose weather is not known at the issue.
  int unknown_from() const { return config.forecast ? time(issue_step).day : INT32_MAX; }

  /// The step that starts at a setting's time. Throws InputError if none does.
  std::int64_t step_at(const io::Setting& setting) const;

  /// With those of a forecast's scenarios.
  std::vector<std::string> input_paths(std::vector<Scenario> scenarios = {}) const;

 private:
  Time time_of(const io::Setting& key) const { return io::on_clock(key.stamp(), clock.utc_offset); }

  /// How many steps a setting in hours spans. Throws InputError unless that is a whole number.
  std::int64_t steps_in(const io::Setting& setting, std::int64_t otherwise) const;

  void continue_from(const CheckpointReader& restart);
  std::pair<Time, Time> available() const;
  void set_clock(const CheckpointReader* restart);
  void set_period(const CheckpointReader* restart);
  void check_forecast();
  void set_elevations();
  std::vector<io::hydro::Reading> read_observations(const ObserveConfig& observe);
  void place_reports(int source, const ObserveConfig& observe);
  void place_maps(int source, const ObserveConfig& observe);
  void place(int source, const ObserveConfig& observe, const std::string& path,
             const std::vector<io::hydro::Reading>& readings);

  std::map<std::string, int> station_by_id_;
};

}  // namespace skerry::workflows
