#include "workflows/ensemble/assimilation.hpp"

#include "assim/tempering.hpp"

namespace skerry::workflows {
namespace {

using assim::detail::mean_of;
using assim::detail::standard_normal;
using assim::detail::variance_of;
using ensemble::Analysis;
using ensemble::Stream;

/// A cell whose ground is warmer than the station's lies lower or in more sun, and would not have
/// kept the snow. This is the cooling over some 300 m of height [K].
constexpr double temperature_scale = 2;

/// The Kalman gain for bare members, whose error is judged by the innovation since their spread
/// cannot tell it. It is 0 unless they are bare and the snow passes the observation's error.
double insertion_gain(const SnowObservation& observation, const std::vector<double>& predicted,
                      bool is_smoother) {
  const auto members = static_cast<int>(predicted.size());
  const double mean = mean_of(predicted.data(), members);
  const double variance = variance_of(predicted.data(), members, mean);
  // A trace of snow gives a filter next to no gain. A smoother's members stay true runs if they
  // can.
  const double bare = is_smoother ? 0 : 2 * observation.sigma;
  const double innovation = observation.value - mean;
  if (squared(mean) + variance > squared(bare) || innovation <= 0) return 0;
  return positive_part(1 - (squared(observation.sigma) + variance) / squared(innovation));
}

/// Direct insertion of snow that stations show where a run's members are bare. Such members have no
/// spread, so no analysis can move them. Returns how many of `used` added snow.
int insert_missed_snow(const EnsembleCase& inputs, const Ensemble& snow, int run, std::int64_t step,
                       const std::vector<SnowObservation>& used, const ByStation& swe) {
  const AssimilateConfig& config = inputs.config.assimilate;
  std::map<int, std::vector<double>> wanted;  // by station and member; empty where none is missed
  int count = 0;
  for (const SnowObservation& observation : used) {
    std::vector<double>& own = wanted[observation.station];
    const std::vector<double> predicted = observation.predicted(swe[run][observation.station]);
    const double gain = insertion_gain(observation, predicted, config.is_smoother());
    if (gain == 0) continue;
    ++count;
    own.resize(inputs.members());
    for (int member = 0; member < inputs.members(); ++member) {
      // Without the seed, so that replayed noise gives the same run.
      const double noise =
          standard_normal(0, counter_of(Stream::insertion, step, observation.station, member));
      const double value = predicted[member] + gain * (observation.value - predicted[member]) +
                           std::sqrt(gain) * observation.sigma * noise;
      own[member] = max(own[member], value * observation.swe_per_unit);
    }
  }
  if (count == 0) return 0;

  ensemble::Insertion insertion{
      {}, {}, inputs.config.perturbation.length_km, temperature_scale, config.localisation};
  const ByStation ground = snow.by_station(&Snowpacks::ground_temperatures);
  for (auto& [station, own] : wanted) {
    insertion.sources.push_back(
        {inputs.stations[station].position, own.empty() ? HUGE_VAL : ground[run][station][0]});
    own.resize(inputs.members());
    insertion.swe.insert(insertion.swe.end(), own.begin(), own.end());
  }
  snow.for_run(run, [&](auto& packs, auto cells) { packs.insert_snow(cells, insertion); });
  return count;
}

Analysis empty_analysis(const EnsembleConfig& config, std::int64_t step) {
  Analysis update{
      Analysis::Method::letkf, {}, config.assimilate.localisation, config.assimilate.spreading};
  if (config.assimilate.method == Method::pbs) update.method = Analysis::Method::particles;
  if (config.assimilate.method == Method::enkf) update.method = Analysis::Method::enkf;
  update.offset =
      uniform_pair(config.perturbation.seed, counter_of(Stream::resampling, step, 1)).first;
  return update;
}

/// `swe` is that of the run, by station.
void add_observation(const EnsembleCase& inputs, const SnowObservation& observation,
                     const ByStation::value_type& swe, std::int64_t step, Analysis& update) {
  update.observations.push_back({inputs.stations[observation.station].position, observation.value,
                                 observation.sigma,
                                 observation.predicted(swe[observation.station])});
  for (int j = 0; j < inputs.members() && update.method == Analysis::Method::enkf; ++j) {
    // The counter does not depend on which other observations there are.
    const Counter counter = counter_of(Stream::observation, step, observation.series, j);
    update.normals.push_back(standard_normal(inputs.config.perturbation.seed, counter));
  }
}

/// Gives a smoother's observations their errors for an iteration. `series` is by observation.
void temper(const std::vector<int>& series, int iteration, int iterations, Analysis& update) {
  // ES-MDA spends an equal part of the observations' weight in each iteration. The tempering is
  // chosen for all that is left, and anew each time, since a rerun shows the true misfit.
  const double left = iterations - iteration;
  std::map<int, std::size_t> places;
  std::vector<assim::detail::Series> all;
  for (std::size_t k = 0; k < series.size(); ++k) {
    if (places.emplace(series[k], all.size()).second) all.emplace_back();
    update.observations[k].sigma *= std::sqrt(iterations / left);
    all[places[series[k]]].push_back(update.observations[k]);
  }
  using assim::detail::Update;
  const auto kind =
      update.method == Analysis::Method::particles ? Update::particles : Update::kalman;
  const std::vector<double> variances = tempering_variances(all, update.localisation, kind);
  for (std::size_t k = 0; k < series.size(); ++k) {
    double& sigma = update.observations[k].sigma;
    sigma = std::sqrt(left * (squared(sigma) + variances[places[series[k]]]));
  }
}

}  // namespace

std::vector<SnowObservation> Assimilation::accepted(int run, std::int64_t step,
                                                    const ByStation& swe, bool is_counted) {
  const int members = case_.members();
  const int left_out = run > main_run ? case_.left_out[run - main_run - 1] : -1;
  std::vector<SnowObservation> used;
  for (const SnowObservation& observation : case_.observed_at(step)) {
    if (!observation.is_assimilated || observation.station == left_out) continue;
    const std::vector<double> expected = observation.predicted(swe[run][observation.station]);
    const double mean = mean_of(expected.data(), members);
    const double deviation =
        std::sqrt(squared(observation.sigma) + variance_of(expected.data(), members, mean));
    if (std::fabs(observation.value - mean) <= case_.config.assimilate.reject_sigma * deviation) {
      used.push_back(observation);
    } else if (is_counted && counts.rejected++ == 0) {
      counts.first_rejected = "station " + case_.stations[observation.station].id + ", " +
                              io::format_time(case_.time(step));
    }
  }
  if (is_counted) counts.used += static_cast<std::int64_t>(used.size());
  return used;
}

ByStation Assimilation::analyse(std::int64_t step) {
  ByStation swe = ensemble_.by_station();
  const ByStation before = priors_.count(step) != 0 ? priors_[step] : swe;
  std::vector<std::vector<SnowObservation>> used(case_.runs());
  bool has_changed = false;
  for (int run = main_run; run < case_.runs(); ++run) {
    used[run] = accepted(run, step, before, run == main_run);
    if (used[run].empty() || case_.config.assimilate.is_smoother()) continue;
    Analysis update = empty_analysis(case_.config, step);
    for (const SnowObservation& one : used[run])
      add_observation(case_, one, swe[run], step, update);
    ensemble_.for_run(run, [&](auto& packs, auto cells) { packs.analyse_swe(cells, update); });
    has_changed = true;
  }
  if (std::exchange(has_changed, false)) swe = ensemble_.by_station();
  for (int run = main_run; run < case_.runs(); ++run) {
    const int count = insert_missed_snow(case_, ensemble_, run, step, used[run], swe);
    if (run == main_run) counts.inserted += count;
    has_changed = has_changed || count > 0;
  }
  if (has_changed) swe = ensemble_.by_station();

  // The main run leaves out a station that is not assimilated.
  ByStation estimates = {swe[open_loop_run], before[main_run], swe[main_run], swe[main_run]};
  for (std::size_t k = 0; k < case_.left_out.size(); ++k)
    estimates[leave_one_out][case_.left_out[k]] = swe[main_run + 1 + k][case_.left_out[k]];
  estimates.resize(case_.estimates());
  return estimates;
}

void Assimilation::smooth(std::int64_t first, std::int64_t last, const Pass& pass) {
  priors_.clear();
  bool has_any = false;
  for (auto step = case_.next_observed(first); step <= last; step = case_.next_observed(step)) {
    for (const SnowObservation& one : case_.observed_at(step)) has_any |= one.is_assimilated;
  }
  if (!has_any) return;
  const AssimilateConfig& config = case_.config.assimilate;
  const int iterations = config.method == Method::esmda ? config.iterations : 1;
  for (const Ensemble::Group& group : ensemble_.groups()) group.packs->save_state();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<Analysis> updates(case_.runs(), empty_analysis(case_.config, last));
    std::vector<std::vector<int>> series(case_.runs());
    pass([&](std::int64_t step) {
      const ByStation swe = ensemble_.by_station();
      const ByStation& before = priors_.emplace(step, swe).first->second;
      for (int run = main_run; run < case_.runs(); ++run) {
        for (const SnowObservation& observation : accepted(run, step, before, false)) {
          add_observation(case_, observation, swe[run], step, updates[run]);
          series[run].push_back(observation.series);
        }
      }
    });
    for (const Ensemble::Group& group : ensemble_.groups()) group.packs->restore_state();

    for (int run = main_run; run < case_.runs(); ++run) {
      temper(series[run], iteration, iterations, updates[run]);
      ensemble_.for_run(run,
                        [&](auto& packs, auto cells) { packs.analyse_noise(cells, updates[run]); });
    }
  }
}

}  // namespace skerry::workflows
