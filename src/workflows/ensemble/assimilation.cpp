#include "workflows/ensemble/assimilation.hpp"

#include "assim/statistics.hpp"
#include "assim/tempering.hpp"
#include "ensemble/members.hpp"
#include "io/time_text.hpp"
#include "workflows/ensemble/insertion.hpp"

#include <algorithm>

namespace skerry::workflows {

using ensemble::Analysis;

Analysis Assimilation::blank(std::int64_t step) const {
  const AssimilateConfig& config = scene_.config.assimilate;
  return {config.method == Method::pbs    ? Analysis::Method::particles
          : config.method == Method::enkf ? Analysis::Method::enkf
                                          : Analysis::Method::letkf,
          {},
          config.localisation,
          config.spreading,
          {},
          uniform_pair(scene_.config.perturbation.seed,
                       counter_of(ensemble::Stream::resampling, step, 1))
              .first};
}

int Assimilation::iterations() const {
  const AssimilateConfig& config = scene_.config.assimilate;
  return config.method == Method::esmda ? config.iterations : 1;
}

std::vector<Sighting> Assimilation::accepted(int run, std::int64_t step, const StationSwe& prior,
                                             bool counts) {
  const int members = scene_.members();
  const int left_out = run > main_run ? scene_.left_out[run - main_run - 1] : -1;
  std::vector<Sighting> sightings;
  for (const Sighting& sighting : observations_.at(step)) {
    if (!sighting.is_assimilated || sighting.station == left_out) continue;
    const std::vector<double> expected =
        observations_.predicted(sighting, prior.at(run, sighting.station));
    const double mean = assim::detail::mean_of(expected.data(), members);
    const double deviation = std::sqrt(squared(sighting.sigma) +
                                       assim::detail::variance_of(expected.data(), members, mean));
    if (std::fabs(sighting.value - mean) <= scene_.config.assimilate.reject_sigma * deviation) {
      sightings.push_back(sighting);
    } else if (counts && run == main_run && tally_.rejected++ == 0) {
      tally_.first_rejected = "station " + scene_.stations[sighting.station].id + ", " +
                              io::format_time(scene_.time(step));
    }
  }
  if (counts && run == main_run) tally_.used += static_cast<std::int64_t>(sightings.size());
  return sightings;
}

void Assimilation::add(const Sighting& sighting, const double* swe, std::int64_t step,
                       Analysis& analysis) const {
  analysis.observations.push_back({scene_.stations[sighting.station].position, sighting.value,
                                   sighting.sigma, observations_.predicted(sighting, swe)});
  if (analysis.method != Analysis::Method::enkf) return;
  // The index does not depend on which other observations there are.
  const std::size_t index = series_of(sighting);
  for (int member = 0; member < scene_.members(); ++member) {
    analysis.normals.push_back(assim::detail::standard_normal(
        scene_.config.perturbation.seed,
        counter_of(ensemble::Stream::observation, step, index, member)));
  }
}

StationSwe Assimilation::analyse(std::int64_t step, const StationSwe& present) {
  const StationSwe* prior = smoother_prior(step);
  std::vector<std::vector<Sighting>> sightings(scene_.runs());
  bool has_changed = false;
  for (int run = main_run; run < scene_.runs(); ++run) {
    sightings[run] = accepted(run, step, prior != nullptr ? *prior : present, true);
    if (sightings[run].empty() || scene_.config.assimilate.is_smoother()) continue;
    Analysis analysis = blank(step);
    for (const Sighting& sighting : sightings[run])
      add(sighting, present.at(run, sighting.station), step, analysis);
    population_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
      packs.analyse_swe(cells, analysis);
    });
    has_changed = true;
  }
  StationSwe after = has_changed ? population_.station_swe() : present;
  bool has_inserted = false;
  for (int run = main_run; run < scene_.runs(); ++run) {
    const int count =
        insert_missed_snow(scene_, observations_, sightings[run], after, step, run, population_);
    if (run == main_run) tally_.inserted += count;
    has_inserted = has_inserted || count > 0;
  }
  if (has_inserted) after = population_.station_swe();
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

bool Assimilation::smooth(std::int64_t first, std::int64_t last, const Pass& pass) {
  priors_.clear();
  bool has_any = false;
  for (std::int64_t step = observations_.next_after(first); step <= last;
       step = observations_.next_after(step)) {
    for (const Sighting& sighting : observations_.at(step))
      has_any = has_any || sighting.is_assimilated;
  }
  if (!has_any) return true;
  for (const Population::Group& group : population_.groups()) group.packs->save_state();
  for (int iteration = 0; iteration < iterations(); ++iteration) {
    std::vector<Analysis> analyses(scene_.runs(), blank(last));
    std::vector<std::vector<std::size_t>> series(scene_.runs());
    const bool is_done = pass(last, [&](std::int64_t step) {
      const StationSwe present = population_.station_swe();
      const StationSwe& prior = priors_.emplace(step, present).first->second;
      for (int run = main_run; run < scene_.runs(); ++run) {
        for (const Sighting& sighting : accepted(run, step, prior, false)) {
          add(sighting, present.at(run, sighting.station), step, analyses[run]);
          series[run].push_back(series_of(sighting));
        }
      }
    });
    for (const Population::Group& group : population_.groups()) group.packs->restore_state();
    if (!is_done) return false;
    for (int run = main_run; run < scene_.runs(); ++run) {
      temper(series[run], iteration, analyses[run]);
      population_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
        packs.analyse_noise(cells, analyses[run]);
      });
    }
  }
  return true;
}

const StationSwe* Assimilation::smoother_prior(std::int64_t step) const {
  const auto found = priors_.find(step);
  return found == priors_.end() ? nullptr : &found->second;
}

}  // namespace skerry::workflows
