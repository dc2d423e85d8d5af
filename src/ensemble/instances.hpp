#pragma once

// What make_for() makes of this module. CMake compiles this file once for each SKERRY_EXEC.

#include "ensemble/device_snowpacks.hpp"
#include "runoff/checks.hpp"

#include <skerry/runoff/models.hpp>

namespace skerry::ensemble {

template <class Exec>
class DeviceSnowEnsemble : public SnowEnsemble {
 public:
  explicit DeviceSnowEnsemble(const Perturbation& perturbation)
      : perturbation_(perturbation),
        waves_(exec_, perturbation.noise_model(), perturbation.is_time_invariant ? 1 : max_steps) {}

  std::unique_ptr<Snowpacks> add(const CellSet& cells) override {
    return std::make_unique<DeviceSnowpacks<Exec>>(perturbation_, waves_, analyser_, cells);
  }

  void draw(std::int64_t first, int count, bool starts_afresh) override {
    waves_.draw(exec_, first, count, starts_afresh);
  }

  std::vector<Table> state() override {
    std::vector<Table> tables;
    const std::int64_t size = std::int64_t{waves_.terms} * perturbation_.members;
    for (const std::uint32_t stream : waves_.model.streams) {
      tables.push_back(table_of(exec_, snow::detail::perturbed_names[stream], "1",
                                part_of(waves_.state, tables.size() * size, size),
                                perturbation_.members));
    }
    return tables;
  }

 private:
  Exec exec_;
  Perturbation perturbation_;
  Waves<Exec> waves_;
  assim::Analyser<Exec> analyser_;
};

template <class Exec>
class DeviceCatchment : public Catchment {
 public:
  explicit DeviceCatchment(const CatchmentSetup& setup)
      : cells_(static_cast<std::int64_t>(setup.positions.size())),
        outlets_(setup.network ? static_cast<std::int64_t>(setup.outlets.size()) : 1),
        particles_(setup.particles),
        keeps_history_(setup.keeps_history),
        to_discharge_(setup.network ? 1 : setup.discharge_per_mm()),
        noise_scale_(lognormal_scale(setup.soil_noise)),
        capacity_(runoff::detail::capacities(setup.soil)),
        soil_(exec_, {setup.soil}, {setup.initial}, cells_, particles_, setup.step_hours) {
    if (setup.network) {
      routing_.emplace(exec_, *setup.network, setup.outlets, particles_, setup.step_hours);
    } else {
      constexpr runoff::Gamma at_once{1, 1e-9};
      unit_.emplace(exec_, setup.unit.value_or(at_once), 1, particles_, setup.step_hours);
    }
    if (setup.soil_noise == 0) return;
    assim::detail::NoiseModel model{
        setup.seed, particles_, cells_ > 1 ? 256 : 1, setup.soil_length_km, 0, {}, {}};
    for (int store = 0; store < runoff::store_count; ++store)
      model.streams.push_back(static_cast<std::uint32_t>(Stream::first_store) + store);
    waves_.emplace(exec_, model, 1);
    noise_.emplace(exec_, *waves_, upload(exec_, "skerry::ensemble::positions", setup.positions));
    exec_.fence();
  }

  std::vector<double> advance(std::int64_t steps, BorrowedArray water,
                              const std::vector<double>& demand) override {
    refill(exec_, demand_, "skerry::ensemble::demand", demand);
    if (water.is_on_host) {
      reserve(water_, "skerry::ensemble::water", water.count);
      overwrite(exec_, head(water_, water.count), water.data);
    }
    lay_out_fluxes(steps);
    using Input = runoff::Field<Exec, const double>;
    soil_.advance(exec_,
                  Input(water.is_on_host ? water_.data() : water.data, steps, cells_,
                        water.count / steps / cells_),
                  Input(demand_.data(), steps, 1, demand.size() / steps), fluxes_);
    routing_ ? routing_->advance(exec_, fluxes_.fast, fluxes_.slow, flow_)
             : unit_->advance(exec_, fluxes_.fast, fluxes_.slow, flow_);
    const std::vector<double> flow = download(exec_, flat(flow_));
    std::vector<double> discharge(steps * particles_);
    for (std::int64_t row = 0; row < steps * outlets_; ++row) {
      for (int j = 0; j < particles_; ++j)
        discharge[row / outlets_ * particles_ + j] += to_discharge_ * flow[row * particles_ + j];
    }
    return discharge;
  }

  SoilHistory history() const override {
    const auto read = [&](const runoff::Field<Exec>& field) {
      return download(exec_, flat(field));
    };
    return {read(fluxes_.fast),      read(fluxes_.slow),    read(fluxes_.evaporation),
            read(fluxes_.deep_loss), read(fluxes_.created), read(fluxes_.stores)};
  }

  void resample(const std::vector<int>& parents) override {
    refill(exec_, parents_, "skerry::ensemble::parents", parents);
    for (const auto& state : {soil_.state(), in_transit()}) {
      gather_members(exec_, flat(state), parents_, state.extent(0), particles_, scratch_);
    }
  }

  void perturb(std::int64_t step) override {
    if (!noise_) return;
    waves_->draw(exec_, step, 1, true);
    noise_->evaluate(exec_, *waves_);
    perturb_stores(exec_, *noise_, noise_scale_, capacity_, particles_, span(soil_.state()));
  }

  std::vector<Table> state() override {
    return {table_of(exec_, "soil", "mm", flat(soil_.state()), particles_),
            table_of(exec_, routing_ ? "volumes" : "pending_flow", routing_ ? "m3" : "mm",
                     flat(in_transit()), particles_)};
  }

 private:
  const runoff::State<Exec>& in_transit() const {
    return routing_ ? routing_->state() : unit_->state();
  }

  void lay_out_fluxes(std::int64_t steps) {
    const std::int64_t rows = outlets_ + cells_ * (keeps_history_ ? 5 + runoff::store_count : 2);
    reserve(outputs_, "skerry::ensemble::fluxes", steps * rows * particles_);
    double* free = outputs_.data();
    const auto field = [&](std::int64_t own_rows) {
      return runoff::Field<Exec>(std::exchange(free, free + steps * own_rows * particles_), steps,
                                 own_rows, particles_);
    };
    flow_ = field(outlets_);
    const std::int64_t kept = keeps_history_ ? cells_ : 0;
    fluxes_ = {field(cells_), field(cells_), field(kept),
               field(kept),   field(kept),   field(runoff::store_count * kept)};
  }

  Exec exec_;
  std::int64_t cells_, outlets_;
  int particles_;
  bool keeps_history_;
  double to_discharge_, noise_scale_;
  runoff::Stores capacity_;
  runoff::Soil<Exec> soil_;
  std::optional<runoff::UnitHydrograph<Exec>> unit_;
  std::optional<runoff::Routing<Exec>> routing_;
  std::optional<Waves<Exec>> waves_;
  std::optional<NoiseField<Exec>> noise_;
  Vector<double, Exec> water_, demand_, outputs_, scratch_;
  Vector<int, Exec> parents_;
  runoff::Fluxes<Exec> fluxes_;
  runoff::Field<Exec> flow_;
};

template <class Exec>
std::unique_ptr<SnowEnsemble> SnowEnsemble::make_on(const Perturbation& perturbation) {
  return std::make_unique<DeviceSnowEnsemble<Exec>>(perturbation);
}

template <class Exec>
std::unique_ptr<Catchment> Catchment::make_on(const CatchmentSetup& setup) {
  return std::make_unique<DeviceCatchment<Exec>>(setup);
}

template std::unique_ptr<SnowEnsemble> SnowEnsemble::make_on<SKERRY_EXEC>(const Perturbation&);
template std::unique_ptr<Catchment> Catchment::make_on<SKERRY_EXEC>(const CatchmentSetup&);

}  // namespace skerry::ensemble
