#pragma once

#include "ensemble/device_snowpacks.hpp"

namespace skerry::ensemble {

template <class Exec>
class DeviceSnowEnsemble : public SnowEnsemble {
 public:
  explicit DeviceSnowEnsemble(const Perturbation& perturbation)
      : perturbation_(perturbation),
        waves_(exec_, perturbation.law(), perturbation.is_held ? 1 : most_steps) {}

  std::unique_ptr<Snowpacks> add(const CellSet& cells) override {
    return std::make_unique<DeviceSnowpacks<Exec>>(perturbation_, waves_, analyser_, cells);
  }

  void draw(std::int64_t first, int count, bool starts_afresh) override {
    waves_.draw(exec_, first, count, starts_afresh);
  }

  std::vector<Table> state() override {
    std::vector<Table> tables;
    const std::int64_t size = std::int64_t{waves_.terms()} * perturbation_.members;
    for (const std::uint32_t stream : waves_.law().streams) {
      tables.push_back(table_of(exec_, snow::detail::perturbed_names[stream], "1",
                                part_of(waves_.state(), tables.size() * size, size),
                                perturbation_.members));
    }
    return tables;
  }

 private:
  Exec exec_;
  Perturbation perturbation_;
  WeatherWaves<Exec> waves_;
  assim::Analyser<Exec> analyser_;
};

}  // namespace skerry::ensemble
