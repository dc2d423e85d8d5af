#pragma once

// All that a configuration names, read and checked.

#include "io/hydro/readings.hpp"
#include "workflows/ensemble/config.hpp"
#include "workflows/ensemble/forcing.hpp"

namespace skerry::workflows {

/// What a restart says of the clock, the noise and the physics.
struct RestartHeader {
  snow::Clock clock;  ///< of the first run
  std::int64_t steps_done;
  std::uint64_t seed;
  std::optional<int> waves;            ///< if it has noise
  std::optional<bool> conserves_mass;  ///< if it says so
};

/// The station cells come in runs, which share weather and noise. The main run assimilates as the
/// grid does, and each further run leaves out one station.
inline constexpr int open_loop_run = 0;
inline constexpr int main_run = 1;

class EnsembleCase {
 public:
  /// Every rank reads all of it. Throws InputError.
  EnsembleCase(EnsembleConfig configuration, const std::optional<RestartHeader>& header,
               Warnings& warnings);
  EnsembleCase(const EnsembleCase&) = delete;
  EnsembleCase& operator=(const EnsembleCase&) = delete;

  EnsembleConfig config;
  std::optional<SnowCase> deck;
  std::optional<Geography> geography;
  std::vector<Station> stations;
  std::vector<io::hydro::SnowReadings> readings;  ///< by entry of `config.observe`
  std::vector<int> left_out;                      ///< the stations of the runs after the main one
  snow::Parameters parameters;
  snow::Clock clock;
  Period period;
  std::int64_t output_steps;

  int members() const { return config.perturbation.members; }
  int runs() const { return main_run + 1 + static_cast<int>(left_out.size()); }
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

  /// The first step of the water year after that of `step`. Those start on 1 October.
  std::int64_t next_water_year(std::int64_t step) const;
  bool starts_water_year(std::int64_t step) const {
    return step == 0 || next_water_year(step - 1) == step;
  }

  /// A setting's time on the forcing's clock. Throws InputError.
  Time time_of(const io::Setting& setting) const {
    return io::on_clock(setting.stamp(), clock.utc_offset);
  }

  /// Of the forecast, which there must be.
  Time issue() const { return time_of(config.file["forecast"]["issue"]); }

  /// The step at which the forecast is issued; beyond any other if there is none.
  std::int64_t issue_step() const;

  /// The first day whose weather is not known at the issue.
  int unknown_from() const;

  /// How many steps a setting in hours spans. Throws InputError unless that is a whole number.
  std::int64_t steps_in(const io::Setting& setting, std::int64_t otherwise) const;

  /// The step that starts at a setting's time. Throws InputError if none does.
  std::int64_t step_at(const io::Setting& setting) const;

  std::vector<std::string> input_paths() const;

 private:
  void continue_from(const RestartHeader& header);
  void read_basin();
  void read_observations();
  void set_clock(const std::optional<RestartHeader>& header);
  std::pair<Time, Time> available() const;
  void set_period(std::int64_t first, bool is_continued);
  void check_forecast();
  void set_elevations();

  Warnings& warnings_;  ///< for the constructor
};

}  // namespace skerry::workflows
