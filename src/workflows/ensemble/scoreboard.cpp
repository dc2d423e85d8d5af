#include "workflows/ensemble/scoreboard.hpp"

#include "ensemble/members.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {

using assim::detail::Distribution;

const double* Estimates::members(int estimate, int station) const {
  if (estimate == prior) return before.at(main_run, station);
  if (estimate == open_loop) return after.at(open_loop_run, station);
  const auto found = std::lower_bound(scene.left_out.begin(), scene.left_out.end(), station);
  const bool has_own_run =
      estimate == leave_one_out && found != scene.left_out.end() && *found == station;
  return after.at(
      main_run + (has_own_run ? 1 + static_cast<int>(found - scene.left_out.begin()) : 0), station);
}

Scoreboard::Scoreboard(const Scene& scene, const Observations& observations)
    : scene_(scene),
      observations_(observations),
      pools_all_(std::none_of(scene.stations.begin(), scene.stations.end(),
                              [](const Station& station) { return station.is_assimilated; })),
      score_table_(
          scene.config.output_path("scores.csv"),
          {"run", "station", "variable", "count", "bias", "rmse", "spread", "crps", "nse", "kge"}),
      rank_table_(scene.config.output_path("ranks.csv"), {"run", "variable", "rank", "count"}) {}

void Scoreboard::add_snow(std::int64_t step, const Estimates& estimates) {
  if (!is_scored(step)) return;
  for (const Sighting& sighting : observations_.at(step)) {
    const auto variable = static_cast<int>(observations_.sources()[sighting.source].variable);
    for (int estimate = 0; estimate < Estimates::count(scene_); ++estimate) {
      const Distribution members(
          observations_.predicted(sighting, estimates.members(estimate, sighting.station)));
      scores_[{variable, estimate, sighting.station}].add(members, sighting.value);
      if (!pools_all_ && !scene_.stations[sighting.station].is_assimilated) continue;
      add_pooled(estimate, variable, members, sighting.value,
                 counter_of(ensemble::Stream::ties, step, sighting.station, variable));
    }
  }
}

void Scoreboard::add_discharge(std::int64_t step, const Distribution& particles, double observed) {
  if (!is_scored(step)) return;
  scores_[{discharge, prior, 0}].add(particles, observed);
  add_pooled(prior, discharge, particles, observed,
             counter_of(ensemble::Stream::ties, step, 0, discharge));
}

void Scoreboard::add_pooled(int estimate, int variable, const Distribution& members,
                            double observed, Counter ties) {
  scores_[{variable, estimate, pooled}].add(members, observed);
  std::vector<std::int64_t>& counts = ranks_[{variable, estimate}];
  counts.resize(members.members() + 1);
  if (observed > 0 || members.largest() > 0)
    ++counts[members.rank(observed, uniform_pair(scene_.config.perturbation.seed, ties).first)];
}

std::vector<std::string> Scoreboard::summary() const {
  std::vector<std::string> lines;
  for (const auto& [key, score] : scores_) {
    const auto [variable, estimate, station] = key;
    if (station != pooled) continue;
    if (variable == discharge) {
      lines.push_back(fmt::format("Gauge     NSE {:.3f} and KGE {:.3f} before each update",
                                  score.nse(), score.kge()));
    } else if (estimate == Estimates::count(scene_) - 1) {
      lines.push_back(fmt::format("Skill     {} RMSE of {} {:.4g}{}, open loop {:.4g}",
                                  estimate == leave_one_out ? "leave-one-out" : "analysis",
                                  observed_names[variable], score.rmse(),
                                  std::array{" mm", " m", ""}[variable],
                                  scores_.at({variable, open_loop, pooled}).rmse()));
    }
  }
  return lines;
}

void Scoreboard::commit() {
  const auto name_of = [](int variable) {
    return variable == discharge ? "discharge" : observed_names[variable];
  };
  for (const auto& [key, score] : scores_) {
    const auto [variable, estimate, station] = key;
    score_table_ << estimate_names[estimate]
                 << (station == pooled       ? "all"
                     : variable == discharge ? "gauge"
                                             : scene_.stations[station].id)
                 << name_of(variable) << static_cast<double>(score.count()) << score.bias()
                 << score.rmse() << score.spread() << score.crps() << score.nse() << score.kge();
  }
  for (const auto& [key, counts] : ranks_) {
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      rank_table_ << estimate_names[key[1]] << name_of(key[0]) << static_cast<double>(rank)
                  << static_cast<double>(counts[rank]);
    }
  }
  score_table_.commit();
  rank_table_.commit();
}

}  // namespace skerry::workflows
