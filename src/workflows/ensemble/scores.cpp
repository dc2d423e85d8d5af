#include "workflows/ensemble/outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace skerry::workflows {

Verification::Verification(const EnsembleCase& inputs)
    : case_(inputs),
      pools_all_(std::none_of(inputs.stations.begin(), inputs.stations.end(),
                              [](const Station& station) { return station.is_assimilated; })) {}

void Verification::add_snow(std::int64_t step, const Estimates& estimates) {
  if (!case_.is_scored(step)) return;
  for (const MapEstimate& pixel : estimates.maps) {
    const auto variable = static_cast<int>(pixel.observed.variable);
    scores_[{variable, prior, mapped}].add(Distribution(pixel.prior), pixel.observed.value);
    scores_[{variable, analysis, mapped}].add(Distribution(pixel.analysis), pixel.observed.value);
  }
  for (const SnowObservation& observation : case_.observed_at(step)) {
    const auto variable = static_cast<int>(observation.variable);
    for (int estimate = 0; estimate < case_.estimates(); ++estimate) {
      const Distribution members(estimates.stations.predicted(estimate, observation));
      scores_[{variable, estimate, observation.station}].add(members, observation.value);
      if (!pools_all_ && !case_.stations[observation.station].is_assimilated) continue;
      add_pooled(estimate, variable, members, observation.value,
                 counter_of(ensemble::Stream::ties, step, observation.station, variable));
    }
  }
}

void Verification::add_discharge(std::int64_t step, const Distribution& particles, double observed,
                                 double before) {
  if (!case_.is_scored(step)) return;
  if (!std::isnan(before)) scores_[persistence].add(Distribution({before}), observed);
  scores_[{discharge, prior, 0}].add(particles, observed);
  add_pooled(prior, discharge, particles, observed,
             counter_of(ensemble::Stream::ties, step, 0, discharge));
}

void Verification::add_pooled(int estimate, int variable, const Distribution& members,
                              double observed, Counter ties) {
  scores_[{variable, estimate, pooled}].add(members, observed);
  std::vector<std::int64_t>& counts = ranks_[{variable, estimate}];
  counts.resize(members.members() + 1);
  if (observed > 0 || members.largest() > 0)
    ++counts[members.rank(observed, uniform_pair(case_.config.perturbation.seed, ties).first)];
}

std::vector<std::string> Verification::summary() const {
  constexpr std::array units = {" mm", " m", ""};
  std::vector<std::string> lines;
  for (const auto& [key, score] : scores_) {
    const auto [variable, estimate, station] = key;
    if (station == mapped && estimate == analysis) {
      lines.push_back(fmt::format("Maps      RMSE of {} {:.4g}{} after the analysis, {:.4g} before",
                                  observed_names[variable], score.rmse(), units.at(variable),
                                  scores_.at({variable, prior, mapped}).rmse()));
    }
    if (station != pooled) continue;
    if (variable == discharge) {
      const double repeated = scores_.count(persistence) != 0 ? scores_.at(persistence).nse() : NAN;
      lines.push_back(fmt::format(
          "Gauge     NSE {:.3f} and KGE {:.3f} before each update{}", score.nse(), score.kge(),
          std::isnan(repeated) ? "" : fmt::format("; persistence has NSE {:.3f}", repeated)));
    } else if (estimate == case_.estimates() - 1) {
      lines.push_back(fmt::format("Skill     {} RMSE of {} {:.4g}{}, open loop {:.4g}",
                                  estimate == leave_one_out ? "leave-one-out" : "analysis",
                                  observed_names[variable], score.rmse(), units.at(variable),
                                  scores_.at({variable, open_loop, pooled}).rmse()));
    }
  }
  return lines;
}

void Verification::write(OutputSet& files) const {
  const auto name_of = [](int variable) {
    return variable == discharge ? "discharge" : observed_names[variable];
  };
  TableOutput scores(
      files, "scores.csv",
      {"run", "station", "variable", "count", "bias", "rmse", "spread", "crps", "nse", "kge"});
  for (const auto& [key, score] : scores_) {
    const auto [variable, estimate, station] = key;
    if (key == persistence) continue;
    const std::string id = station == pooled       ? "all"
                           : station == mapped     ? "maps"
                           : variable == discharge ? "gauge"
                                                   : case_.stations[station].id;
    scores.add({estimate_names[estimate], id, name_of(variable), static_cast<double>(score.count()),
                score.bias(), score.rmse(), score.spread(), score.crps(), score.nse(),
                score.kge()});
  }
  TableOutput ranks(files, "ranks.csv", {"run", "variable", "rank", "count"});
  for (const auto& [key, counts] : ranks_) {
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      ranks.add({estimate_names[key[1]], name_of(key[0]), static_cast<double>(rank),
                 static_cast<double>(counts[rank])});
    }
  }
  scores.commit();
  ranks.commit();
}

void Verification::save(CheckpointWriter& checkpoint) {
  std::string text;
  for (auto& [key, score] : scores_) {
    text += fmt::format("{} {}", fmt::join(key, " "), fmt::join(score.sums(), " "));
    if (key[2] == pooled) text += fmt::format(" {}", fmt::join(ranks_[{key[0], key[1]}], " "));
    text += '\n';
  }
  checkpoint.texts.emplace_back("scores", text);
}

void Verification::restore(const CheckpointReader& restart) {
  std::istringstream lines(restart.file().text("scores"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::array<int, 3> key = {};
    auto& [variable, estimate, station] = key;
    words >> variable >> estimate >> station;
    std::apply([&](auto&... sums) { (words >> ... >> sums); }, scores_[key].sums());
    const std::size_t stations = variable == discharge ? 1 : case_.stations.size();
    SKERRY_REQUIRE(words && variable >= 0 && variable <= discharge && estimate >= 0 &&
                       estimate <= leave_one_out &&
                       (station >= mapped || static_cast<std::size_t>(station) < stations),
                   restart.path() << ": the attribute scores is damaged");
    for (std::int64_t count = 0; words >> count;) ranks_[{variable, estimate}].push_back(count);
  }
}

}  // namespace skerry::workflows
