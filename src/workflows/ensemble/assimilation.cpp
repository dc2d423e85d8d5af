#include "workflows/ensemble/assimilation.hpp"

#include "assim/statistics.hpp"
#include "assim/tempering.hpp"
#include "ensemble/members.hpp"
#include "io/time_text.hpp"

#include <algorithm>

namespace skerry::workflows {
namespace {

/// A cell whose ground is warmer than the station's lies lower or in more sun, and would not have
/// kept the snow. This is the cooling over some 300 m of height [K].
constexpr double temperature_scale = 2;

/// The Kalman gain for bare members, whose error is judged by the innovation since their spread
/// cannot tell it. It is 0 unless they are bare and the snow passes the observation's error.
double insertion_gain(const SnowObservation& observation, const std::vector<double>& predicted,
                      bool is_smoother) {
  const auto members = static_cast<int>(predicted.size());
  const double mean = assim::detail::mean_of(predicted.data(), members);
  const double variance = assim::detail::variance_of(predicted.data(), members, mean);
  // A trace of snow gives a filter next to no gain. A smoother's members stay true runs if they
  // can.
  const double bare = is_smoother ? 0 : 2 * observation.sigma;
  const double innovation = observation.value - mean;
  if (squared(mean) + variance > squared(bare) || innovation <= 0) return 0;
  return positive_part(1 - (squared(observation.sigma) + variance) / squared(innovation));
}

}  // namespace

int Assimilation::insert_missed_snow(const std::vector<SnowObservation>& used,
                                     const StationSwe& swe, std::int64_t step, int run) {
  const AssimilateConfig& config = case_.config.assimilate;
  std::map<int, std::vector<double>> wanted;  // by station and member; empty where none is missed
  int count = 0;
  for (const SnowObservation& observation : used) {
    std::vector<double>& own = wanted[observation.station];
    const std::vector<double> predicted =
        observations_.predicted(observation, swe.at(run, observation.station));
    const double gain = insertion_gain(observation, predicted, config.is_smoother());
    if (gain == 0) continue;
    ++count;
    own.resize(case_.members());
    for (int member = 0; member < case_.members(); ++member) {
      // Without the seed, so that replayed noise gives the same run.
      const double noise = assim::detail::standard_normal(
          0, counter_of(ensemble::Stream::insertion, step, observation.station, member));
      const double value = predicted[member] + gain * (observation.value - predicted[member]) +
                           std::sqrt(gain) * observation.sigma * noise;
      own[member] = max(own[member], value * observations_.swe_per_unit(observation));
    }
  }
  if (count == 0) return 0;

  ensemble::Insertion insertion{
      {}, {}, case_.config.perturbation.length_km, temperature_scale, config.localisation};
  const std::vector<double> temperatures = ensemble_.station_ground_temperatures();
  for (auto& [station, own] : wanted) {
    insertion.sources.push_back(
        {case_.stations[station].position,
         own.empty() ? HUGE_VAL : temperatures[run * swe.stations + station]});
    own.resize(case_.members());
    insertion.swe.insert(insertion.swe.end(), own.begin(), own.end());
  }
  ensemble_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
    packs.insert_snow(cells, insertion);
  });
  return count;
}

using ensemble::Analysis;

Analysis Assimilation::empty_analysis(std::int64_t step) const {
  const AssimilateConfig& config = case_.config.assimilate;
  return {config.method == Method::pbs    ? Analysis::Method::particles
          : config.method == Method::enkf ? Analysis::Method::enkf
                                          : Analysis::Method::letkf,
          {},
          config.localisation,
          config.spreading,
          {},
          uniform_pair(case_.config.perturbation.seed,
                       counter_of(ensemble::Stream::resampling, step, 1))
              .first};
}

int Assimilation::iterations() const {
  const AssimilateConfig& config = case_.config.assimilate;
  return config.method == Method::esmda ? config.iterations : 1;
}

std::vector<SnowObservation> Assimilation::accepted(int run, std::int64_t step,
                                                    const StationSwe& prior, bool is_counted) {
  const int members = case_.members();
  const int left_out = run > main_run ? case_.left_out[run - main_run - 1] : -1;
  std::vector<SnowObservation> used;
  for (const SnowObservation& observation : observations_.at(step)) {
    if (!observation.is_assimilated || observation.station == left_out) continue;
    const std::vector<double> expected =
        observations_.predicted(observation, prior.at(run, observation.station));
    const double mean = assim::detail::mean_of(expected.data(), members);
    const double deviation = std::sqrt(squared(observation.sigma) +
                                       assim::detail::variance_of(expected.data(), members, mean));
    if (std::fabs(observation.value - mean) <= case_.config.assimilate.reject_sigma * deviation) {
      used.push_back(observation);
    } else if (is_counted && run == main_run && counts_.rejected++ == 0) {
      counts_.first_rejected = "station " + case_.stations[observation.station].id + ", " +
                               io::format_time(case_.time(step));
    }
  }
  if (is_counted && run == main_run) counts_.used += static_cast<std::int64_t>(used.size());
  return used;
}

void Assimilation::add(const SnowObservation& observation, const double* swe, std::int64_t step,
                       Analysis& analysis) const {
  analysis.observations.push_back({case_.stations[observation.station].position, observation.value,
                                   observation.sigma, observations_.predicted(observation, swe)});
  if (analysis.method != Analysis::Method::enkf) return;
  // The index does not depend on which other observations there are.
  const std::size_t index = series_of(observation);
  for (int member = 0; member < case_.members(); ++member) {
    analysis.normals.push_back(assim::detail::standard_normal(
        case_.config.perturbation.seed,
        counter_of(ensemble::Stream::observation, step, index, member)));
  }
}

StationSwe Assimilation::analyse(std::int64_t step, const StationSwe& present) {
  const StationSwe* prior = smoother_prior(step);
  std::vector<std::vector<SnowObservation>> used(case_.runs());
  bool has_changed = false;
  for (int run = main_run; run < case_.runs(); ++run) {
    used[run] = accepted(run, step, prior != nullptr ? *prior : present, true);
    if (used[run].empty() || case_.config.assimilate.is_smoother()) continue;
    Analysis analysis = empty_analysis(step);
    for (const SnowObservation& observation : used[run])
      add(observation, present.at(run, observation.station), step, analysis);
    ensemble_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
      packs.analyse_swe(cells, analysis);
    });
    has_changed = true;
  }
  StationSwe after = has_changed ? ensemble_.station_swe() : present;
  bool has_inserted = false;
  for (int run = main_run; run < case_.runs(); ++run) {
    const int count = insert_missed_snow(used[run], after, step, run);
    if (run == main_run) counts_.inserted += count;
    has_inserted = has_inserted || count > 0;
  }
  if (has_inserted) after = ensemble_.station_swe();
  return after;
}

void Assimilation::temper(const std::vector<std::size_t>& series, int iteration,
                          Analysis& analysis) const {
  // ES-MDA spends an equal part of the observations' weight in each iteration. The tempering is
  // chosen for all that is left, and anew each time, since a rerun shows the true misfit.
  const double left = iterations() - iteration;
  std::map<std::size_t, std::size_t> places;
  std::vector<assim::detail::Series> all;
  for (std::size_t k = 0; k < series.size(); ++k) {
    if (places.emplace(series[k], all.size()).second) all.emplace_back();
    analysis.observations[k].sigma *= std::sqrt(iterations() / left);
    all[places[series[k]]].push_back(analysis.observations[k]);
  }
  const std::vector<double> variances = assim::detail::tempering_variances(
      all, analysis.localisation,
      analysis.method == Analysis::Method::particles ? assim::detail::Update::particles
                                                     : assim::detail::Update::kalman);
  for (std::size_t k = 0; k < series.size(); ++k) {
    double& sigma = analysis.observations[k].sigma;
    sigma = std::sqrt(left * (squared(sigma) + variances[places[series[k]]]));
  }
}

void Assimilation::smooth(std::int64_t first, std::int64_t last, const Pass& pass) {
  priors_.clear();
  bool has_any = false;
  for (std::int64_t step = observations_.next_after(first); step <= last;
       step = observations_.next_after(step)) {
    for (const SnowObservation& observation : observations_.at(step))
      has_any = has_any || observation.is_assimilated;
  }
  if (!has_any) return;
  for (const Ensemble::Group& group : ensemble_.groups()) group.packs->save_state();
  for (int iteration = 0; iteration < iterations(); ++iteration) {
    std::vector<Analysis> analyses(case_.runs(), empty_analysis(last));
    std::vector<std::vector<std::size_t>> series(case_.runs());
    pass([&](std::int64_t step) {
      const StationSwe present = ensemble_.station_swe();
      const StationSwe& prior = priors_.emplace(step, present).first->second;
      for (int run = main_run; run < case_.runs(); ++run) {
        for (const SnowObservation& observation : accepted(run, step, prior, false)) {
          add(observation, present.at(run, observation.station), step, analyses[run]);
          series[run].push_back(series_of(observation));
        }
      }
    });
    for (const Ensemble::Group& group : ensemble_.groups()) group.packs->restore_state();

    for (int run = main_run; run < case_.runs(); ++run) {
      temper(series[run], iteration, analyses[run]);
      ensemble_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
        packs.analyse_noise(cells, analyses[run]);
      });
    }
  }
}

const StationSwe* Assimilation::smoother_prior(std::int64_t step) const {
  const auto found = priors_.find(step);
  return found == priors_.end() ? nullptr : &found->second;
}

}  // namespace skerry::workflows
