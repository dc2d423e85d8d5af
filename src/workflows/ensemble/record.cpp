#include "workflows/ensemble/record.hpp"

namespace skerry::workflows {

std::vector<std::string> EnsembleRecord::paths(const Scene& scene, const std::string& plot) {
  std::vector<std::string> all;
  const auto add = [&](bool is_written, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (is_written) all.push_back(scene.config.output_path(name));
    }
  };
  add(scene.deck.has_value(), {"snow.nc"});
  add(!scene.stations.empty(), {"stations.nc", "stations.csv"});
  add(scene.config.runoff.has_value(), {"discharge.csv"});
  add(scene.config.forecast && scene.issue_step() >= scene.period.first,
      {"forecast.csv", "forecast.nc"});
  add(true, {"scores.csv", "ranks.csv", "restart.nc"});
  for (const std::string& path : {scene.config.save_noise, plot}) {
    if (!path.empty()) all.push_back(path);
  }
  return all;
}

EnsembleRecord::EnsembleRecord(const Session& session, const Scene& scene,
                               const Observations& observations, const std::string& plot)
    : scene_(scene), observations_(observations), scores_(scene, observations) {
  if (scene.deck) grid_.emplace(session, scene);
  if (!scene.stations.empty()) stations_.emplace(session, scene);
  if (scene.config.runoff) {
    discharge_.emplace(scene.config.output_path("discharge.csv"),
                       std::vector<std::string>{"time", "observed_m3s", "mean_m3s", "q05_m3s",
                                                "q50_m3s", "q95_m3s", "effective_size"});
  }
  if (!plot.empty()) preview_.emplace(plot, scene);
}

void EnsembleRecord::add_stations(std::int64_t step, const Estimates& estimates) {
  scores_.add_snow(step, estimates);
  if (!stations_ || step % scene_.output_steps != 0) return;
  std::vector<double> observed(scene_.stations.size(), NAN);
  for (const Sighting& sighting : observations_.at(step)) {
    if (observations_.sources()[sighting.source].variable == Observed::swe)
      observed[sighting.station] = sighting.value;
  }
  stations_->write(step, estimates, observed);
  if (preview_) preview_->add_stations(step, estimates, observed);
}

void EnsembleRecord::add_grid(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
                              const std::vector<double>& members) {
  grid_->write(step, summaries, members);
  for (const ensemble::Summary& cell : summaries)
    increments_ += cell.increment / static_cast<double>(summaries.size());
}

void EnsembleRecord::add_discharge(std::int64_t step, const assim::detail::Distribution& particles,
                                   double observed, double effective_size) {
  *discharge_ << scene_.time_text(step) << observed << particles.mean() << particles.quantile(0.05)
              << particles.quantile(0.5) << particles.quantile(0.95) << effective_size;
  if (preview_) preview_->add_discharge(step, particles, observed);
}

template <class Action>
void EnsembleRecord::for_each_file(const Action& action) {
  if (grid_) action(grid_->file());
  if (stations_) action(stations_->file());
  if (stations_) action(stations_->table());
  if (discharge_) action(*discharge_);
}

void EnsembleRecord::keep_partial() {
  for_each_file([](auto& file) { file.keep_partial(); });
}

void EnsembleRecord::commit(const std::string& note) {
  for_each_file([](auto& file) { file.commit(); });
  scores_.commit();
  if (preview_) preview_->commit(note);
}

}  // namespace skerry::workflows
