#include "workflows/ensemble/assimilation.hpp"

#include "assim/tempering.hpp"
#include "core/host_threads.hpp"
#include "run/memory.hpp"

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
  // A trace of snow gives a filter next to no gain. A smoother's members stay true runs if they
  // can.
  const double bare = is_smoother ? 0 : 2 * observation.sigma;
  // Most observations end here: they show no snow, or one member alone has too much.
  if (observation.value <= observation.sigma || squared(predicted[0]) > 2 * members * squared(bare))
    return 0;
  const double mean = mean_of(predicted.data(), members);
  const double variance = variance_of(predicted.data(), members, mean);
  if (squared(mean) + variance > squared(bare)) return 0;
  const double innovation = observation.value - mean;
  if (innovation <= 0) return 0;
  return positive_part(1 - (squared(observation.sigma) + variance) / squared(innovation));
}

/// Raises `swe`, by member [mm], to the snow that an observation shows. `counter` keys a member's
/// noise.
void raise_to_observed(const SnowObservation& observation, const std::vector<double>& predicted,
                       const std::vector<double>& swe_per_unit, double gain,
                       const std::function<Counter(int)>& counter, double* swe) {
  for (std::size_t member = 0; member < predicted.size(); ++member) {
    // Without the seed, so that replayed noise gives the same run.
    const double value =
        predicted[member] + gain * (observation.value - predicted[member]) +
        std::sqrt(gain) * observation.sigma * standard_normal(0, counter(static_cast<int>(member)));
    swe[member] = max(swe[member], value * swe_per_unit[member]);
  }
}

/// Direct insertion of snow that stations show where a run's members are bare. Such members have no
/// spread, so no analysis can move them. Returns how many of `used` added snow.
int insert_missed_snow(const EnsembleCase& inputs, const Ensemble& snow, int run, std::int64_t step,
                       const std::vector<SnowObservation>& used, const StationSnow& stations) {
  const AssimilateConfig& config = inputs.config.assimilate;
  std::map<int, std::vector<double>> wanted;  // by station and member; empty where none is missed
  int count = 0;
  for (const SnowObservation& observation : used) {
    const std::vector<double> predicted = stations.predicted(run, observation);
    const double gain = insertion_gain(observation, predicted, config.is_smoother());
    if (gain == 0) continue;
    ++count;
    const MemberSnow members = stations.at(run, observation.station);
    std::vector<double>& own = wanted[observation.station];
    own.resize(inputs.members());
    raise_to_observed(
        observation, predicted, observation.swe_per_unit_of(members), gain,
        [&](int j) { return counter_of(Stream::insertion, step, observation.station, j); },
        own.data());
  }
  if (count == 0) return 0;
  for (const SnowObservation& observation : used) wanted.try_emplace(observation.station);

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

/// Gives a smoother's observations their errors for an iteration. `series` is by observation.
void temper(const std::vector<int>& series, int iteration, int iterations, const Analysis& update,
            std::vector<assim::Observation>& observations) {
  // ES-MDA spends an equal part of the observations' weight in each iteration. The tempering is
  // chosen for all that is left, and anew each time, since a rerun shows the true misfit.
  const double left = iterations - iteration;
  std::map<int, std::size_t> places;
  std::vector<assim::detail::Series> all;
  for (std::size_t k = 0; k < series.size(); ++k) {
    if (places.emplace(series[k], all.size()).second) all.emplace_back();
    observations[k].sigma *= std::sqrt(iterations / left);
    all[places[series[k]]].push_back(observations[k]);
  }
  using assim::detail::Update;
  const auto kind =
      update.method == Analysis::Method::particles ? Update::particles : Update::kalman;
  const std::vector<double> variances = tempering_variances(all, update.localisation, kind);
  for (std::size_t k = 0; k < series.size(); ++k) {
    double& sigma = observations[k].sigma;
    sigma = std::sqrt(left * (squared(sigma) + variances[places[series[k]]]));
  }
}

/// Whether no filter has any snow at the stations, so that none of their analyses can change one.
bool are_bare(const ByStation& swe) {
  for (std::size_t run = main_run; run < swe.size(); ++run) {
    for (const std::vector<double>& members : swe[run]) {
      if (std::any_of(members.begin(), members.end(), [](double value) { return value != 0; }))
        return false;
    }
  }
  return true;
}

/// From values by run to values by Estimate. The main run leaves out a station that is not
/// assimilated.
ByStation estimates_of(const EnsembleCase& inputs, const ByStation& before,
                       const ByStation& after) {
  if (after.empty()) return {};
  ByStation estimates = {after[open_loop_run], before[main_run], after[main_run], after[main_run]};
  for (std::size_t k = 0; k < inputs.left_out.size(); ++k)
    estimates[leave_one_out][inputs.left_out[k]] = after[main_run + 1 + k][inputs.left_out[k]];
  estimates.resize(inputs.estimates());
  return estimates;
}

}  // namespace

Assimilation::Assimilation(const EnsembleCase& inputs, Ensemble& snow)
    : case_(inputs), ensemble_(snow) {
  std::map<std::int64_t, double> pixels;  // by water year
  for (const auto& [step, map] : inputs.map_records) {
    if (map.is_assimilated && inputs.config.assimilate.is_smoother())
      pixels[inputs.next_water_year(step - 1)] += static_cast<double>(map.pixels);
  }
  for (const auto& [year, count] : pixels) {
    const double bytes = 3 * sizeof(double) * inputs.members() + 2 * sizeof(assim::Observation);
    require_host_memory(count * bytes / snow.ranks().size(), "the maps of a smoother's water year",
                        "use fewer maps or members, more ranks, or a filter");
  }
}

bool Assimilation::is_near(const SnowObservation& observation,
                           const std::vector<double>& predicted) const {
  const double mean = mean_of(predicted.data(), case_.members());
  const double deviation =
      std::sqrt(squared(observation.sigma) + variance_of(predicted.data(), case_.members(), mean));
  return std::fabs(observation.value - mean) <= case_.config.assimilate.reject_sigma * deviation;
}

std::vector<SnowObservation> Assimilation::accepted(int run, std::int64_t step,
                                                    const StationSnow& snow, bool is_counted) {
  const int left_out = run > main_run ? case_.left_out[run - main_run - 1] : -1;
  std::vector<SnowObservation> used;
  for (const SnowObservation& observation : case_.observed_at(step)) {
    if (!observation.is_assimilated || observation.station == left_out) continue;
    if (std::isinf(case_.config.assimilate.reject_sigma) ||
        is_near(observation, snow.predicted(run, observation))) {
      used.push_back(observation);
    } else if (is_counted && counts.rejected++ == 0) {
      counts.first_rejected = "station " + case_.stations[observation.station].id + ", " +
                              io::format_time(case_.time(step));
    }
  }
  if (is_counted) counts.used += static_cast<std::int64_t>(used.size());
  return used;
}

void Assimilation::add(const SnowObservation& observation, assim::Position position,
                       std::vector<double> predicted, std::int64_t step, Update& update) const {
  update.shared.observations.push_back(
      {position, observation.value, observation.sigma, std::move(predicted)});
  update.series.push_back(observation.series);
  for (int j = 0; j < case_.members() && update.shared.method == Analysis::Method::enkf; ++j) {
    // The counter does not depend on which other observations there are.
    const Counter counter = counter_of(Stream::observation, step, observation.series, j);
    update.shared.normals.push_back(standard_normal(case_.config.perturbation.seed, counter));
  }
}

void Assimilation::add_maps(const MapComparison& maps, std::int64_t step, Update& update) const {
  bool has_any = false;
  for (const auto& [cell, observed, predicted] : maps.sample()) {
    has_any = has_any || observed.is_assimilated;
    if (observed.is_assimilated && is_near(observed, predicted))
      add(observed, case_.geography->positions[cell], predicted, step, update);
  }
  if (!has_any || case_.cells() <= MapComparison::sample_size) return;
  update.own.resize(ensemble_.own_cells().count);
  maps.for_each_pixel([&](CellObservation& pixel, const auto& /*swe_per_unit*/) {
    // Members that all show the same, as under a full cover, learn nothing from their pixel.
    const auto [lowest, highest] =
        std::minmax_element(pixel.predicted.begin(), pixel.predicted.end());
    if (*lowest == *highest || !is_near(pixel.observed, pixel.predicted)) return;
    OwnObservations& own = update.own[pixel.cell - ensemble_.own_cells().first];
    own.observations.push_back(
        {{}, pixel.observed.value, pixel.observed.sigma, std::move(pixel.predicted)});
    own.series.push_back(pixel.observed.series);
  });
}

void Assimilation::count_pixels(const MapComparison& maps, std::int64_t step) {
  std::int64_t used = 0;
  std::int64_t rejected = 0;
  maps.for_each_pixel([&](const CellObservation& pixel, const auto& /*swe_per_unit*/) {
    ++(is_near(pixel.observed, pixel.predicted) ? used : rejected);
  });
  rejected = ensemble_.ranks().sum(rejected);
  if (counts.rejected == 0 && rejected > 0)
    counts.first_rejected = "the map of " + io::format_time(case_.time(step));
  counts.used += ensemble_.ranks().sum(used);
  counts.rejected += rejected;
}

/// A map shows where snow lies, so what its pixel inserts goes to no other cell.
bool Assimilation::insert_mapped_snow(const MapComparison& maps, std::int64_t step) {
  const CellRange cells = ensemble_.own_cells();
  std::vector<double> least;
  std::int64_t count = 0;
  maps.for_each_pixel([&](const CellObservation& pixel, const std::vector<double>& swe_per_unit) {
    const double gain =
        insertion_gain(pixel.observed, pixel.predicted, case_.config.assimilate.is_smoother());
    if (gain == 0 || !is_near(pixel.observed, pixel.predicted)) return;
    ++count;
    least.resize(cells.count * case_.members());
    raise_to_observed(
        pixel.observed, pixel.predicted, swe_per_unit, gain,
        [&](int j) { return counter_of(Stream::mapped_insertion, step, pixel.cell, j); },
        &least[(pixel.cell - cells.first) * case_.members()]);
  });
  if (count > 0) ensemble_.grid()->raise_swe(least);
  count = ensemble_.ranks().sum(count);
  counts.inserted += count;
  return count > 0;
}

void Assimilation::analyse_noise(int run, Update update) const {
  ensemble_.for_run(run, [&](Snowpacks& packs, CellRange cells) {
    if (&packs != ensemble_.grid() || update.own.empty())
      return packs.analyse_noise(cells, update.shared);
    packs.analyse_noise(cells, with_own_observations(case_, ensemble_.own_cells(), update.shared,
                                                     std::move(update.own)));
  });
}

bool Assimilation::filter(std::int64_t step, const StationSnow& snow, const MapComparison& maps,
                          const std::vector<std::vector<SnowObservation>>& used) const {
  const bool moves_stations = !are_bare(snow.swe);
  std::vector<Analysis> analyses;  // of the stations, by run from the main one on
  bool has_any = false;
  for (int run = main_run; run < (moves_stations ? case_.runs() : main_run + 1); ++run) {
    Update update{empty_analysis(case_.config, step)};
    update.shared.observations.reserve(used[run].size());
    for (const SnowObservation& one : used[run])
      add(one, case_.stations[one.station].position, snow.predicted(run, one), step, update);
    if (run == main_run) add_maps(maps, step, update);
    has_any = has_any || !update.shared.observations.empty();
    if (run == main_run && ensemble_.grid() != nullptr && (has_any || !update.own.empty())) {
      const CellRange own = ensemble_.own_cells();
      ensemble_.grid()->analyse_swe(
          {0, own.count}, with_own_observations(case_, own, update.shared, std::move(update.own)));
    }
    analyses.push_back(std::move(update.shared));
  }
  if (!moves_stations || !has_any) return false;
  ensemble_.for_filtered_stations(
      [&](Snowpacks& packs, CellRange cells) { packs.analyse_blocks(cells, analyses); });
  return true;
}

Estimates Assimilation::analyse(std::int64_t step) {
  const StationSnow arrived = ensemble_.station_snow();
  const StationSnow& before = priors_.count(step) != 0 ? priors_[step] : arrived;
  // The grid has seen every station, so the runs that leave one out take no maps.
  MapComparison maps(case_, ensemble_, step);
  const auto sample = map_priors_.count(step) != 0 ? map_priors_[step] : maps.sample();
  if (!maps.is_empty()) count_pixels(maps, step);
  std::vector<std::vector<SnowObservation>> used(case_.runs());
  for (int run = main_run; run < case_.runs(); ++run)
    used[run] = accepted(run, step, before, run == main_run);
  const bool is_filtered =
      !case_.config.assimilate.is_smoother() && filter(step, arrived, maps, used);
  StationSnow snow = is_filtered ? ensemble_.station_snow() : arrived;
  bool has_changed = false;
  for (int run = main_run; run < case_.runs(); ++run) {
    const int count = insert_missed_snow(case_, ensemble_, run, step, used[run], snow);
    if (run == main_run) counts.inserted += count;
    has_changed = has_changed || count > 0;
  }
  if (has_changed) snow = ensemble_.station_snow();
  if (!maps.is_empty()) maps.refresh();
  if (!maps.is_empty() && insert_mapped_snow(maps, step)) maps.refresh();

  Estimates estimates{
      {estimates_of(case_, before.swe, snow.swe), estimates_of(case_, before.depth, snow.depth)},
      {}};
  for (std::size_t k = 0; k < sample.size(); ++k)
    estimates.maps.push_back({sample[k].observed, sample[k].predicted, maps.sample()[k].predicted});
  return estimates;
}

void Assimilation::smooth(std::int64_t first, std::int64_t last, const Pass& pass) {
  priors_.clear();
  map_priors_.clear();
  bool has_any = false;
  for (auto step = case_.next_observed(first); step <= last; step = case_.next_observed(step)) {
    for (const SnowObservation& one : case_.observed_at(step)) has_any |= one.is_assimilated;
  }
  for (const auto& [step, map] : case_.map_records)
    has_any |= step > first && step <= last && map.is_assimilated;
  if (!has_any) return;
  const AssimilateConfig& config = case_.config.assimilate;
  const int iterations = config.method == Method::esmda ? config.iterations : 1;
  for (const Ensemble::Group& group : ensemble_.groups()) group.packs->save_state();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<Update> updates(case_.runs(), {empty_analysis(case_.config, last)});
    pass([&](std::int64_t step) {
      const StationSnow snow = ensemble_.station_snow();
      const StationSnow& before = priors_.emplace(step, snow).first->second;
      for (int run = main_run; run < case_.runs(); ++run) {
        for (const SnowObservation& one : accepted(run, step, before, false))
          add(one, case_.stations[one.station].position, snow.predicted(run, one), step,
              updates[run]);
      }
      const MapComparison maps(case_, ensemble_, step);
      map_priors_.emplace(step, maps.sample());
      add_maps(maps, step, updates[main_run]);
    });
    for (const Ensemble::Group& group : ensemble_.groups()) group.packs->restore_state();

    for (int run = main_run; run < case_.runs(); ++run) {
      Update& update = updates[run];
      temper(update.series, iteration, iterations, update.shared, update.shared.observations);
      for_each_block(static_cast<std::int64_t>(update.own.size()), 16, [&](auto from, auto to) {
        for (auto cell = from; cell < to; ++cell)
          temper(update.own[cell].series, iteration, iterations, update.shared,
                 update.own[cell].observations);
      });
      analyse_noise(run, std::move(update));
    }
  }
}

}  // namespace skerry::workflows
