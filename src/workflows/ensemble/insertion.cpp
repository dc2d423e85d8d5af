#include "workflows/ensemble/insertion.hpp"

#include "assim/statistics.hpp"
#include "ensemble/members.hpp"

namespace skerry::workflows {
namespace {

/// A cell whose ground is warmer than the station's lies lower or in more sun, and would not have
/// kept the snow. This is the cooling over some 300 m of height [K].
constexpr double warmth_scale = 2;

/// The Kalman gain for bare members, whose error is judged by the innovation since their spread
/// cannot tell it. It is 0 unless they are bare and the snow passes the observation's error.
double insertion_gain(const Sighting& sighting, const std::vector<double>& predicted,
                      bool is_smoother) {
  const auto members = static_cast<int>(predicted.size());
  const double mean = assim::detail::mean_of(predicted.data(), members);
  const double variance = assim::detail::variance_of(predicted.data(), members, mean);
  // A trace of snow gives a filter next to no gain. A smoother's members stay true runs if they
  // can.
  const double bare = is_smoother ? 0 : 2 * sighting.sigma;
  const double innovation = sighting.value - mean;
  if (squared(mean) + variance > squared(bare) || innovation <= 0) return 0;
  return positive_part(1 - (squared(sighting.sigma) + variance) / squared(innovation));
}

}  // namespace

int insert_missed_snow(const Scene& scene, const Observations& observations,
                       const std::vector<Sighting>& sightings, const StationSwe& swe,
                       std::int64_t step, int run, Population& population) {
  const AssimilateConfig& config = scene.config.assimilate;
  std::map<int, std::vector<double>> wanted;  // by station and member; empty where none is missed
  int count = 0;
  for (const Sighting& sighting : sightings) {
    std::vector<double>& own = wanted[sighting.station];
    const std::vector<double> predicted =
        observations.predicted(sighting, swe.at(run, sighting.station));
    const double gain = insertion_gain(sighting, predicted, config.is_smoother());
    if (gain == 0) continue;
    ++count;
    own.resize(scene.members());
    for (int member = 0; member < scene.members(); ++member) {
      // Without the seed, so that replayed noise gives the same run.
      const double noise = assim::detail::standard_normal(
          0, counter_of(ensemble::Stream::insertion, step, sighting.station, member));
      const double value = predicted[member] + gain * (sighting.value - predicted[member]) +
                           std::sqrt(gain) * sighting.sigma * noise;
      own[member] = max(own[member], value * observations.swe_per_unit(sighting));
    }
  }
  if (count == 0) return 0;

  ensemble::Insertion insertion{
      {}, {}, scene.config.perturbation.length_km, warmth_scale, config.localisation};
  const std::vector<double> warmth = population.station_warmth();
  for (auto& [station, own] : wanted) {
    insertion.sources.push_back({scene.stations[station].position,
                                 own.empty() ? HUGE_VAL : warmth[run * swe.stations + station]});
    own.resize(scene.members());
    insertion.swe.insert(insertion.swe.end(), own.begin(), own.end());
  }
  population.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
    packs.insert_snow(cells, insertion);
  });
  return count;
}

}  // namespace skerry::workflows
