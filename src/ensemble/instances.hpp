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
        preparation_(perturbation),
        waves_(exec_, perturbation.noise_model(),
               perturbation.is_time_invariant ? 1 : perturbation.longest_batch()),
        before_draw_(zeros<double>(exec_, "skerry::ensemble::waves_before", waves_.state.size())) {
    exec_.fence();
  }
  ~DeviceSnowEnsemble() override { preparation_.instance().fence(); }

  std::unique_ptr<Snowpacks> add(const CellSet& cells) override {
    return std::make_unique<DeviceSnowpacks<Exec>>(perturbation_, waves_, preparation_, analyser_,
                                                   cells);
  }

  void draw(std::int64_t first, int count, bool starts_afresh) override {
    const Exec& exec = preparation_.instance();
    Kokkos::deep_copy(exec, before_draw_, waves_.state);
    waves_.draw(exec, first, count, starts_afresh);
  }

  std::vector<Table> state_before_draw() override { return tables_of(before_draw_); }
  std::vector<Table> state() override { return tables_of(waves_.state); }

 private:
  std::vector<Table> tables_of(const Vector<double, Exec>& coefficients) {
    std::vector<Table> tables;
    const std::int64_t size = std::int64_t{waves_.terms} * perturbation_.members;
    for (const std::uint32_t stream : waves_.model.streams) {
      tables.push_back(table_of(preparation_.instance(), snow::detail::perturbed_names[stream], "1",
                                part_of(coefficients, tables.size() * size, size),
                                perturbation_.members));
    }
    return tables;
  }

  Exec exec_;
  Perturbation perturbation_;
  Preparation<Exec> preparation_;
  Waves<Exec> waves_;
  Vector<double, Exec> before_draw_;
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
    lay_out_fluxes(steps);
    using Input = runoff::Field<Exec, const double>;
    const auto demands = static_cast<std::int64_t>(demand.size());
    soil_.advance(
        exec_, Input(within_reach(water, water_), steps, cells_, water.count / steps / cells_),
        Input(within_reach({demand.data(), demands, true}, demand_), steps, 1, demands / steps),
        fluxes_);
    routing_ ? routing_->advance(exec_, fluxes_.fast, fluxes_.slow, flow_)
             : unit_->advance(exec_, fluxes_.fast, fluxes_.slow, flow_);
    const std::vector<double> flow = copy_out(exec_, flat(flow_));
    std::vector<double> discharge(steps * particles_);
    for (std::int64_t row = 0; row < steps * outlets_; ++row) {
      double* sums = &discharge[row / outlets_ * particles_];
      for (int j = 0; j < particles_; ++j) sums[j] += to_discharge_ * flow[row * particles_ + j];
    }
    return discharge;
  }

  SoilHistory history() const override {
    const auto read = [&](const runoff::Field<Exec>& field) {
      return copy_out(exec_, flat(field));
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

  /// Where kernels can read the values, for which a GPU may need a `copy`.
  const double* within_reach(BorrowedArray values, Vector<double, Exec>& copy) const {
    if (!is_gpu<Exec> || !values.is_on_host) return values.data;
    reserve(copy, "skerry::ensemble::inputs", values.count);
    overwrite(exec_, head(copy, values.count), values.data);
    return copy.data();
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
