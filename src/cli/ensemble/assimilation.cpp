#include "cli/ensemble/assimilation.hpp"

#include "assim/members.hpp"
#include "assim/taper.hpp"
#include "ensemble/streams.hpp"
#include "io/time_text.hpp"

#include <algorithm>

namespace skerry::cli {

using ensemble::Analysis;

Analysis Assimilation::blank(std::int64_t step) const {
  const AssimilateConfig& config = scene_.config.assimilate;
  const bool is_stochastic =
      config.method == Method::enkf ||
      (config.method == Method::esmda && assim::detail::is_global(config.localisation));
  return {config.method == Method::pbs ? Analysis::Method::particles
          : is_stochastic              ? Analysis::Method::enkf
                                       : Analysis::Method::letkf,
          {},
          config.localisation,
          config.spreading,
          {},
          uniform_pair(scene_.config.perturbation.seed,
                       counter_of(ensemble::Stream::resampling, step, 1))
              .first};
}

void Assimilation::add(int run, std::int64_t step, const StationSwe& prior,
                       const StationSwe& present, int iteration, Analysis& analysis) {
  const AssimilateConfig& config = scene_.config.assimilate;
  const int members = scene_.members();
  const int left_out = run > main_run ? scene_.left_out[run - main_run - 1] : -1;
  for (const Sighting& sighting : observations_.at(step)) {
    if (!sighting.is_assimilated || sighting.station == left_out) continue;
    const Station& station = scene_.stations[sighting.station];
    const auto count = [&](std::int64_t& counter, std::string* first = nullptr) {
      if (run != main_run || iteration > 0) return;
      if (counter++ == 0 && first != nullptr)
        *first = "station " + station.id + ", " + io::format_time(scene_.time(step));
    };
    const std::vector<double> expected =
        observations_.predicted(sighting, prior.at(run, sighting.station));
    const double mean = assim::detail::mean_of(expected.data(), members);
    if (std::fabs(sighting.value - mean) >
        config.reject_sigma *
            std::sqrt(squared(sighting.sigma) +
                      assim::detail::variance_of(expected.data(), members, mean))) {
      count(tally_.rejected, &tally_.first_rejected);
      continue;
    }
    count(tally_.used);
    if (sighting.value > 0 && mean == 0) count(tally_.unreachable, &tally_.first_unreachable);
    analysis.observations.push_back(
        {station.position, sighting.value,
         sighting.sigma * std::sqrt(config.method == Method::esmda ? config.iterations : 1),
         observations_.predicted(sighting, present.at(run, sighting.station))});
    // The index does not depend on which other observations there are.
    const std::size_t index =
        (iteration * observations_.sources().size() + sighting.source) * scene_.stations.size() +
        sighting.station;
    for (int member = 0; member < members && analysis.method == Analysis::Method::enkf; ++member) {
      analysis.normals.push_back(assim::detail::standard_normal(
          scene_.config.perturbation.seed,
          counter_of(ensemble::Stream::observation, step, index, member)));
    }
  }
}

bool Assimilation::filter(std::int64_t step, const StationSwe& prior) {
  bool has_any = false;
  for (int run = main_run; run < scene_.runs(); ++run) {
    Analysis analysis = blank(step);
    add(run, step, prior, prior, 0, analysis);
    if (analysis.observations.empty()) continue;
    population_.for_run(run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
      packs.analyse_swe(cells, analysis);
    });
    has_any = true;
  }
  return has_any;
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
  for (const Population::Group& group : population_.groups()) group.packs->remember();
  const AssimilateConfig& config = scene_.config.assimilate;
  for (int iteration = 0; iteration < (config.method == Method::esmda ? config.iterations : 1);
       ++iteration) {
    std::vector<Analysis> analyses(scene_.runs(), blank(last));
    const bool is_done = pass(last, [&](std::int64_t step) {
      const StationSwe present = population_.station_swe();
      const StationSwe& prior = priors_.emplace(step, present).first->second;
      for (int run = main_run; run < scene_.runs(); ++run)
        add(run, step, prior, present, iteration, analyses[run]);
    });
    for (const Population::Group& group : population_.groups()) group.packs->rewind();
    if (!is_done) return false;
    if (static_cast<int>(analyses[main_run].observations.size()) > 10 * scene_.members())
      tally_.is_crowded = true;
    for (int run = main_run; run < scene_.runs(); ++run) {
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

}  // namespace skerry::cli
