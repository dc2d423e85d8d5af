#pragma once

#include "assim/noise.hpp"
#include "ensemble/device_table.hpp"
#include "ensemble/snow_kernels.hpp"
#include "snow/basin.hpp"
#include "snow/staged_inputs.hpp"
#include "snow/zone_sums.hpp"

#include <skerry/assim/analyser.hpp>

namespace skerry::ensemble {

/// The noise is single: it is random, and summing its waves is most of what an ensemble adds.
template <class Exec>
using WeatherWaves = assim::detail::Waves<Exec, float>;

template <class Exec>
class DeviceSnowpacks : public Snowpacks {
 public:
  DeviceSnowpacks(const Perturbation& perturbation, const WeatherWaves<Exec>& waves,
                  assim::Analyser<Exec>& analyser, const CellSet& set)
      : waves_(waves),
        analyser_(analyser),
        cells_(static_cast<std::int64_t>(set.positions.size())),
        members_(perturbation.members),
        fields_(waves.law().fields()),
        is_held_(perturbation.is_held),
        basin_(exec_, set.parameters, set.clock, cells_, members_, set.site),
        inputs_(set.inputs, cells_, set.weathers),
        positions_(upload(exec_, "skerry::ensemble::positions", set.positions)),
        noise_(exec_, waves, positions_),
        ledger_(zeros<double>(exec_, "skerry::ensemble::ledger", ledger_columns * items())),
        scratch_(uninitialized<Doubles>("skerry::ensemble::scratch", items())),
        summaries_(uninitialized<Vector<Summary, Exec>>("skerry::ensemble::summaries", cells_)) {
    inputs_.reserve(most_steps);
    perturbations_.choose(perturbation.spreads);
    perturbations_.normals = fields_ > 0 ? noise_.values().data() : nullptr;
    perturbations_.cell_stride = noise_.stride();
    perturbations_.step_stride = is_held_ ? 0 : step_width();
    perturbations_.field_stride = members_;
    if (!is_held_) return;
    held_ = zeros<double>(exec_, "skerry::ensemble::held_noise", cells_ * step_width());
  }
  DeviceSnowpacks(const DeviceSnowpacks&) = delete;
  DeviceSnowpacks& operator=(const DeviceSnowpacks&) = delete;
  ~DeviceSnowpacks() override { exec_.fence(); }  // a launch may still be using the buffers

  void set_steps_done(std::int64_t steps) override { basin_.set_steps_done(steps); }

  void set_input(snow::Input input, int record, int weather, const double* values) override {
    inputs_.set(turn_, input, record, values, weather);
  }

  void sample_noise() override {
    noise_.evaluate(exec_, waves_);
    hold_noise();
  }

  std::vector<float> noise(int steps) const override {
    const std::int64_t width = steps * step_width();
    reserve(packed_noise_, "skerry::ensemble::packed_noise", cells_ * width);
    copy_rows(exec_, cells_, width, noise_.values().data(), noise_.stride(), packed_noise_.data(),
              width);
    return download(exec_, head(packed_noise_, cells_ * width));
  }

  void set_noise(int steps, const float* values) override {
    const std::int64_t width = steps * step_width();
    reserve(packed_noise_, "skerry::ensemble::packed_noise", cells_ * width);
    overwrite(exec_, head(packed_noise_, cells_ * width), values);
    copy_rows(exec_, cells_, width, packed_noise_.data(), width, noise_.values().data(),
              noise_.stride());
    hold_noise();
  }

  void advance(int count) override {
    exec_.fence();  // the host's other buffer, which is filled next, must have been sent
    for (int field = 0; field < fields_ && is_held_; ++field) {
      copy_rows(exec_, cells_, members_, held(field).data(), members_,
                noise_.values().data() + field * members_, noise_.stride());
    }
    snow::detail::Steps<double> steps = basin_.next(count);
    steps.perturbations = perturbations_;
    inputs_.send(exec_, turn_, steps);
    basin_.advance(exec_, steps);
    turn_ = 1 - turn_;
  }

  void analyse_swe(CellRange cells, const Analysis& analysis) override {
    const Doubles swe = head(scratch_, cells.count * members_);
    Kokkos::deep_copy(exec_, swe, items_of(basin_.pack_column(snow::detail::swe_column), cells));
    filter(swe, cells, analysis);
    set_swe(cells, swe);
  }

  void insert_snow(CellRange cells, const Insertion& insertion) override {
    const Doubles swe = head(scratch_, cells.count * members_);
    refill(exec_, sources_, "skerry::ensemble::sources", insertion.sources);
    refill(exec_, source_swe_, "skerry::ensemble::source_swe", insertion.swe);
    Kokkos::parallel_for("skerry::ensemble::share_snow", range(exec_, cells.count),
                         ShareSnow{{basin_.next(0), nullptr},
                                   positions_.data(),
                                   cells.first,
                                   sources_.data(),
                                   source_swe_.data(),
                                   static_cast<std::int64_t>(insertion.sources.size()),
                                   insertion.length_km,
                                   insertion.warmth_scale,
                                   insertion.localisation,
                                   swe.data()});
    set_swe(cells, swe);
  }

  void analyse_noise(CellRange cells, const Analysis& analysis) override {
    if (analysis.method == Analysis::Method::particles) return resample(cells, analysis);
    for (int field = 0; field < fields_; ++field)
      filter(items_of(held(field), cells), cells, analysis);
  }

  void remember() override {
    const std::vector<Doubles> all = columns();
    reserve(remembered_, "skerry::ensemble::remembered", all.size() * items());
    for (std::size_t k = 0; k < all.size(); ++k)
      Kokkos::deep_copy(exec_, column(remembered_, k), all[k]);
    remembered_steps_ = basin_.steps_done();
  }

  void rewind() override {
    const std::vector<Doubles> all = columns();
    for (std::size_t k = 0; k < all.size(); ++k)
      Kokkos::deep_copy(exec_, all[k], column(remembered_, k));
    basin_.set_steps_done(remembered_steps_);
  }

  snow::detail::Health health() const override { return basin_.health(exec_); }

  std::vector<double> swe() const override { return download(exec_, water(false)); }

  std::vector<Summary> summarise() override {
    Kokkos::parallel_for("skerry::ensemble::summarise", range(exec_, cells_),
                         Summarise{books(), summaries_.data()});
    return download(exec_, summaries_);
  }

  std::vector<double> warmth() const override {
    Kokkos::parallel_for("skerry::ensemble::read_warmth", range(exec_, cells_),
                         ReadWarmth{basin_.next(0), scratch_.data()});
    return download(exec_, head(scratch_, cells_));
  }

  Values take_outflow(bool on_host) override {
    const Doubles outflow = water(true);
    if (on_host) host_outflow_ = download(exec_, outflow);
    exec_.fence();
    return {on_host ? host_outflow_.data() : outflow.data(), items(), on_host};
  }

  std::vector<ExactSum> take_outflow_sums(CellRange cells) override {
    return sums(water(true), cells);
  }
  std::vector<ExactSum> swe_sums(CellRange cells) override { return sums(water(false), cells); }

  std::vector<Table> state() override {
    std::vector<Table> tables;
    const std::vector<Doubles> all = columns();
    for (int k = 0; k < model_columns(); ++k) {
      const snow::detail::StateColumn state = snow::detail::state_column(k, steps_per_day());
      tables.push_back(table_of(exec_, state.name, state.units, all[k], members_));
      tables.back().slot = state.slot;
    }
    for (int k = 0; k < ledger_columns; ++k)
      tables.push_back(table_of(exec_, ledger_names[k], "m", column(ledger_, k), members_));
    for (int field = 0; field < fields_ && is_held_; ++field) {
      const std::string name = snow::detail::perturbed_names[waves_.law().streams[field]];
      tables.push_back(table_of(exec_, "held_" + name, "1", held(field), members_));
    }
    return tables;
  }

 private:
  using Doubles = Vector<double, Exec>;

  std::int64_t items() const { return cells_ * members_; }
  std::int64_t step_width() const { return std::int64_t{fields_} * members_; }
  int steps_per_day() const { return basin_.next(0).timeline.steps_per_day; }
  int model_columns() const { return snow::detail::state_columns(steps_per_day()); }
  Books books() const { return {basin_.next(0), {ledger_.data(), items()}}; }
  Doubles column(const Doubles& table, std::int64_t k) const {
    return part_of(table, k * items(), items());
  }
  Doubles held(int field) const { return column(held_, field); }

  Doubles items_of(const Doubles& column, CellRange cells) const {
    return part_of(column, cells.first * members_, cells.count * members_);
  }

  /// All of the state but the noise.
  std::vector<Doubles> columns() const {
    std::vector<Doubles> all;
    for (int k = 0; k < model_columns(); ++k)
      basin_.with_column(k, [&](const Doubles& view) { all.push_back(view); });
    for (int k = 0; k < ledger_columns; ++k) all.push_back(column(ledger_, k));
    return all;
  }

  void hold_noise() {
    for (int field = 0; field < fields_ && is_held_; ++field) {
      copy_rows(exec_, cells_, members_, noise_.values().data() + field * members_, noise_.stride(),
                held(field).data(), members_);
    }
  }

  void set_swe(CellRange cells, const Doubles& swe) {
    Kokkos::parallel_for("skerry::ensemble::insert_swe", range(exec_, swe.size()),
                         InsertSwe{books(), cells.first * members_, swe.data()});
  }

  Doubles water(bool takes_outflow) const {
    Kokkos::parallel_for("skerry::ensemble::read_water", range(exec_, items()),
                         ReadWater{books(), takes_outflow, scratch_.data()});
    return scratch_;
  }

  std::vector<ExactSum> sums(const Doubles& values, CellRange cells) {
    if (!member_sums_) {
      std::vector<std::int32_t> member(cells.count * members_);
      for (std::size_t item = 0; item < member.size(); ++item)
        member[item] = static_cast<std::int32_t>(item % members_);
      member_sums_.emplace(exec_, member, members_);
      sums_ = uninitialized<Vector<ExactSum, Exec>>("skerry::ensemble::sums", members_);
    }
    member_sums_->sum(exec_, items_of(values, cells).data(), 1, sums_.data());
    return download(exec_, sums_);
  }

  void filter(const Doubles& values, CellRange cells, const Analysis& analysis) {
    const assim::Ensemble<Exec> state(values.data(), cells.count, members_);
    if (analysis.method == Analysis::Method::enkf) {
      return analyser_.enkf(exec_, state, analysis.observations, analysis.normals,
                            analysis.spreading);
    }
    analyser_.letkf(exec_, state, part_of(positions_, cells.first, cells.count),
                    analysis.observations, analysis.localisation, analysis.spreading);
  }

  void resample(CellRange cells, const Analysis& analysis) {
    const assim::Ensemble<Exec> weights(scratch_.data(), cells.count, members_);
    Kokkos::deep_copy(exec_, scratch_, 1.0 / members_);
    analyser_.weigh(exec_, weights, part_of(positions_, cells.first, cells.count),
                    analysis.observations, analysis.localisation);
    reserve(parents_, "skerry::ensemble::parents", items());
    analyser_.resample(exec_, weights, analysis.offset,
                       assim::Parents<Exec>(parents_.data(), cells.count, members_));
    std::vector<Doubles> all = columns();
    for (int field = 0; field < fields_; ++field) all.push_back(held(field));
    for (const Doubles& values : all)
      take_after(exec_, items_of(values, cells), parents_.data(), 1, members_, scratch_);
    remember();
  }

  Exec exec_;
  const WeatherWaves<Exec>& waves_;
  assim::Analyser<Exec>& analyser_;
  std::int64_t cells_;
  int members_, fields_;
  bool is_held_;
  snow::detail::Basin<Exec, double> basin_;
  snow::detail::StagedInputs<Exec, double> inputs_;
  int turn_ = 0;
  Vector<assim::Position, Exec> positions_;
  assim::detail::NoiseField<Exec, float> noise_;
  snow::detail::Perturbations<double> perturbations_;
  Doubles ledger_, scratch_;
  Vector<Summary, Exec> summaries_;

  // Allocated by the first call that needs them.
  Doubles held_;  ///< [field][cell][member]
  Doubles remembered_;
  std::int64_t remembered_steps_ = 0;
  Vector<int, Exec> parents_;
  Vector<Insertion::Source, Exec> sources_;
  Doubles source_swe_;
  mutable Vector<float, Exec> packed_noise_;
  std::optional<snow::detail::ZoneSums<Exec, double>> member_sums_;
  Vector<ExactSum, Exec> sums_;
  std::vector<double> host_outflow_;
};

}  // namespace skerry::ensemble
