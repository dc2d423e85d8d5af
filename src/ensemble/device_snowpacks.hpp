#pragma once

#include "ensemble/kernels.hpp"

#include <skerry/assim/analyser.hpp>

namespace skerry::ensemble {

/// Where the noise and the forcing of the next batch are made ready. For a small ensemble that is
/// an instance of its own, since its steps wait for one another and leave room beside them.
template <class Exec>
class Preparation {
 public:
  explicit Preparation(const Perturbation& perturbation) {
    if (perturbation.is_small && !perturbation.is_time_invariant) side_.emplace();
  }

  bool is_apart() const { return side_.has_value(); }

  /// The instance on which to start some more of it.
  const Exec& instance() {
    is_pending_ = true;
    return side_ ? side_->get() : main_;
  }

  /// Waits for it, and for the batch before, whose buffers are filled next.
  void finish() {
    if (!std::exchange(is_pending_, false)) return;
    main_.fence();
    if (side_) side_->get().fence();
  }

 private:
  Exec main_;
  std::optional<SideInstance<Exec>> side_;
  bool is_pending_ = false;
};

template <class Exec>
class DeviceSnowpacks : public Snowpacks {
 public:
  DeviceSnowpacks(const Perturbation& perturbation, const Waves<Exec>& waves,
                  Preparation<Exec>& preparation, assim::Analyser<Exec>& analyser,
                  const CellSet& set)
      : waves_(waves),
        preparation_(preparation),
        analyser_(analyser),
        cells_(static_cast<std::int64_t>(set.positions.size())),
        members_(perturbation.members),
        fields_(waves.model.fields()),
        is_time_invariant_(perturbation.is_time_invariant),
        basin_(exec_, set.parameters, set.clock, cells_, members_, set.site),
        positions_(upload(exec_, "skerry::ensemble::positions", set.positions)),
        local_noise_(upload(exec_, "skerry::ensemble::local_noise", set.local_noise)),
        budget_(zeros<double>(exec_, "skerry::ensemble::budget", budget_columns * items())),
        scratch_(uninitialized<Doubles>("skerry::ensemble::scratch", items())),
        summaries_(uninitialized<Vector<Summary, Exec>>("skerry::ensemble::summaries", cells_)),
        shown_swe_(uninitialized<Shown<double>>("skerry::ensemble::shown_swe",
                                                items() <= few_items ? items() : 0)),
        shown_health_(
            uninitialized<Shown<snow::detail::Health>>("skerry::ensemble::shown_health", 1)) {
    for (int k = 0; k < (preparation.is_apart() ? 2 : 1); ++k) {
      batches_.push_back(
          {{set.inputs, cells_, set.forcing_sets}, {exec_, waves, positions_, local_noise_}});
      batches_.back().inputs.reserve(perturbation.longest_batch());
    }
    settle(exec_, member_state(), true);
    perturbations_.choose(perturbation.spreads);
    perturbations_.cell_stride = next().noise.stride();
    perturbations_.step_stride = is_time_invariant_ ? 0 : step_width();
    perturbations_.field_stride = members_;
    if (is_time_invariant_)
      held_ = zeros<double>(exec_, "skerry::ensemble::held_noise", cells_ * step_width());
    exec_.fence();
  }

  ~DeviceSnowpacks() override {  // a launch may still be using the buffers
    preparation_.instance().fence();
    exec_.fence();
  }

  void set_steps_done(std::int64_t steps) override { basin_.set_steps_done(steps); }

  void set_input(snow::Input input, int record, int forcing_set, const double* values) override {
    next().inputs.set(turn_, input, record, values, forcing_set);
  }

  void send_inputs(int count) override {
    next().inputs.send(preparation_.instance(), turn_, sent_.emplace(basin_.next(count)));
  }

  void sample_noise() override {
    next().noise.evaluate(preparation_.instance(), waves_);
    copy_held_noise(Copy::from_noise);
  }

  std::vector<float> noise(int steps) const override {
    const Exec& exec = preparation_.instance();
    const auto packed = packed_noise(steps);
    copy_noise(exec, Copy::from_noise, next().noise, 0, steps * step_width(), packed);
    return download(exec, packed);
  }

  void set_noise(int steps, const float* values) override {
    const Exec& exec = preparation_.instance();
    const auto packed = packed_noise(steps);
    overwrite(exec, packed, values);
    copy_noise(exec, Copy::to_noise, next().noise, 0, steps * step_width(), packed);
    copy_held_noise(Copy::from_noise);
  }

  void advance(int count) override {
    if (!sent_) send_inputs(count);
    snow::detail::StepParameters<double> steps = *std::exchange(sent_, std::nullopt);
    SKERRY_REQUIRE(steps.first == basin_.steps_done() && steps.count == count,
                   "the inputs that were sent are of other steps");
    preparation_.finish();
    copy_held_noise(Copy::to_noise);
    steps.perturbations = perturbations_;
    if (fields_ > 0) steps.perturbations.normals = next().noise.values();
    basin_.advance(exec_, steps);
    turn_ = 1 - turn_;
    const std::int64_t days = basin_.steps_done() / steps_per_day() - steps.first / steps_per_day();
    is_shown_ = days > 0 && items() > 0;
    if (days == 0) return;
    MemberState state = member_state();
    state.unsettled_hours = 24 * static_cast<double>(days);
    settle(exec_, state, false);
  }

  void analyse_swe(CellRange cells, const Analysis& analysis) override {
    const Doubles swe = copy_of_swe(cells);
    filter(swe, cells, analysis);
    set_swe(exec_, member_state(), cells.first, swe);
  }

  void analyse_blocks(CellRange cells, const std::vector<Analysis>& analyses) override {
    const Doubles swe = copy_of_swe(cells);
    const Analysis& first = analyses.at(0);
    const auto blocks = static_cast<std::int64_t>(analyses.size());
    if (first.method == Analysis::Method::letkf) {
      block_observations_.resize(blocks);
      for (std::int64_t k = 0; k < blocks; ++k) block_observations_[k] = analyses[k].observations;
      analyser_.letkf_by_block(exec_, assim::Ensemble<Exec>(swe.data(), cells.count, members_),
                               places_of(cells, first), block_observations_, first.localisation,
                               first.spreading);
    } else {
      for (std::int64_t k = 0, each = cells.count / blocks; k < blocks; ++k)
        filter(items_of(swe, {k * each, each}), {cells.first + k * each, each}, analyses[k]);
    }
    set_swe(exec_, member_state(), cells.first, swe);
  }

  void insert_snow(CellRange cells, const Insertion& insertion) override {
    const Doubles swe = head(scratch_, cells.count * members_);
    refill(exec_, sources_, "skerry::ensemble::sources", insertion.sources);
    refill(exec_, source_swe_, "skerry::ensemble::source_swe", insertion.swe);
    interpolate_snow(exec_, member_state(), positions_, cells, insertion, sources_, source_swe_,
                     swe);
    set_swe(exec_, member_state(), cells.first, swe);
  }

  void raise_swe(const std::vector<double>& least) override {
    const Doubles swe = head(scratch_, items());
    overwrite(exec_, swe, least.data());
    raise_to_present(exec_, member_state(), swe);
    set_swe(exec_, member_state(), 0, swe);
  }

  void analyse_noise(CellRange cells, const Analysis& analysis) override {
    if (analysis.method == Analysis::Method::particles) return resample(cells, analysis);
    for (int field = 0; field < fields_; ++field)
      filter(items_of(held(field), cells), cells, analysis);
  }

  void save_state() override {
    const std::vector<Doubles> all = columns();
    reserve(saved_, "skerry::ensemble::saved", all.size() * items());
    for (std::size_t k = 0; k < all.size(); ++k)
      Kokkos::deep_copy(exec_, column(saved_, k), all[k]);
    saved_steps_ = basin_.steps_done();
  }

  void restore_state() override {
    const std::vector<Doubles> all = columns();
    for (std::size_t k = 0; k < all.size(); ++k)
      Kokkos::deep_copy(exec_, all[k], column(saved_, k));
    basin_.set_steps_done(saved_steps_);
    is_shown_ = false;
  }

  snow::detail::Health health() const override {
    if (!is_shown_) return basin_.health(exec_);
    exec_.fence();
    return shown_health_[0];
  }

  std::vector<double> swe() const override {
    if (!is_shown_ || shown_swe_.size() == 0) return download(exec_, read(Quantity::swe));
    exec_.fence();
    return {shown_swe_.data(), shown_swe_.data() + items()};
  }

  std::vector<double> depth() const override { return download(exec_, read(Quantity::depth)); }

  std::vector<Summary> summarise() override {
    fill_summaries(exec_, member_state(), summaries_);
    return download(exec_, summaries_);
  }

  std::vector<double> ground_temperatures() const override {
    return download(exec_, read(Quantity::ground_temperature));
  }

  BorrowedArray take_outflow(bool on_host) override {
    const Doubles outflow = read(Quantity::outflow);
    if (on_host) host_outflow_ = download(exec_, outflow);
    exec_.fence();
    return {on_host ? host_outflow_.data() : outflow.data(), items(), on_host};
  }

  std::vector<ExactSum> take_outflow_sums(CellRange cells) override {
    return sums(read(Quantity::outflow), cells);
  }
  std::vector<ExactSum> swe_sums(CellRange cells) override {
    return sums(read(Quantity::swe), cells);
  }

  std::vector<Table> state() override {
    is_shown_ = false;  // the tables may be written
    std::vector<Table> tables;
    const std::vector<Doubles> all = columns();
    for (int k = 0; k < model_columns(); ++k) {
      const auto [name, units, slot] = snow::detail::state_column(k, steps_per_day());
      tables.emplace_back(table_of(exec_, name, units, all[k], members_)).slot = slot;
    }
    for (int k = 0; k < budget_columns; ++k)
      tables.push_back(table_of(exec_, budget_names[k], "m", column(budget_, k), members_));
    for (int field = 0; field < fields_ && is_time_invariant_; ++field) {
      const std::string name = snow::detail::perturbed_names[waves_.model.streams[field]];
      tables.push_back(table_of(exec_, "held_" + name, "1", held(field), members_));
    }
    return tables;
  }

 private:
  using Doubles = Vector<double, Exec>;
  template <class T>
  using Shown = Kokkos::View<T*, HostVisibleSpace<Exec>>;

  struct Batch {
    snow::detail::StagedInputs<Exec, double> inputs;
    NoiseField<Exec> noise;
  };

  Batch& next() { return batches_[turn_ % batches_.size()]; }
  const Batch& next() const { return batches_[turn_ % batches_.size()]; }

  std::int64_t items() const { return cells_ * members_; }
  std::int64_t step_width() const { return std::int64_t{fields_} * members_; }
  int steps_per_day() const { return basin_.next(0).timeline.steps_per_day; }
  int model_columns() const { return snow::detail::state_columns(steps_per_day()); }
  Doubles model_swe() const { return basin_.pack_column(snow::detail::swe_column); }
  MemberState member_state() const {
    const auto steps = static_cast<double>(basin_.steps_done() % steps_per_day());
    return {basin_.next(0),
            model_swe(),
            {budget_, items()},
            basin_.parameters().snow_density,
            24 * steps / steps_per_day(),
            span(shown_swe_),
            span(shown_health_)};
  }
  Doubles column(const Doubles& table, std::int64_t k) const {
    return part_of(table, k * items(), items());
  }
  Doubles held(int field) const { return column(held_, field); }

  Doubles items_of(const Doubles& column, CellRange cells) const {
    return part_of(column, cells.first * members_, cells.count * members_);
  }

  Doubles copy_of_swe(CellRange cells) const {
    Doubles swe = head(scratch_, cells.count * members_);
    Kokkos::deep_copy(exec_, swe, items_of(model_swe(), cells));
    return swe;
  }

  /// All of the state but the noise.
  std::vector<Doubles> columns() const {
    std::vector<Doubles> all;
    for (int k = 0; k < model_columns(); ++k)
      basin_.with_column(k, [&](const Doubles& view) { all.push_back(view); });
    for (int k = 0; k < budget_columns; ++k) all.push_back(column(budget_, k));
    return all;
  }

  Vector<float, Exec> packed_noise(int steps) const {
    reserve(packed_noise_, "skerry::ensemble::packed_noise", cells_ * steps * step_width());
    return head(packed_noise_, cells_ * steps * step_width());
  }

  void copy_held_noise(Copy direction) {
    for (int field = 0; field < fields_ && is_time_invariant_; ++field)
      copy_noise(exec_, direction, next().noise, std::int64_t{field} * members_, members_,
                 held(field));
  }

  Doubles read(Quantity quantity) const {
    Doubles values = head(scratch_, quantity == Quantity::ground_temperature ? cells_ : items());
    read_quantity(exec_, member_state(), quantity, values);
    return values;
  }

  std::vector<ExactSum> sums(const Doubles& values, CellRange cells) {
    if (!member_sums_) {
      std::vector<std::int32_t> member(cells.count * members_);
      for (std::size_t item = 0; item < member.size(); ++item)
        member[item] = static_cast<std::int32_t>(item % members_);
      member_sums_.emplace(exec_, member, members_);
      sums_ = uninitialized<Vector<ExactSum, Exec>>("skerry::ensemble::sums", members_);
    }
    member_sums_->sum(exec_, items_of(values, cells), 1, sums_);
    return download(exec_, sums_);
  }

  Vector<assim::Position, Exec> places_of(CellRange cells, const Analysis& analysis) {
    if (analysis.places.empty()) return part_of(positions_, cells.first, cells.count);
    refill(exec_, places_, "skerry::ensemble::places", analysis.places);
    return head(places_, cells.count);
  }

  void filter(const Doubles& values, CellRange cells, const Analysis& analysis) {
    const assim::Ensemble<Exec> state(values.data(), cells.count, members_);
    if (analysis.method == Analysis::Method::enkf) {
      return analyser_.enkf(exec_, state, analysis.observations, analysis.normals,
                            analysis.spreading);
    }
    analyser_.letkf(exec_, state, places_of(cells, analysis), analysis.observations,
                    analysis.localisation, analysis.spreading);
  }

  void resample(CellRange cells, const Analysis& analysis) {
    const assim::Ensemble<Exec> weights(scratch_.data(), cells.count, members_);
    Kokkos::deep_copy(exec_, scratch_, 1.0 / members_);
    analyser_.weigh(exec_, weights, places_of(cells, analysis), analysis.observations,
                    analysis.localisation);
    reserve(parents_, "skerry::ensemble::parents", items());
    analyser_.resample(exec_, weights, analysis.offset,
                       assim::Parents<Exec>(parents_.data(), cells.count, members_));
    std::vector<Doubles> all = columns();
    for (int field = 0; field < fields_; ++field) all.push_back(held(field));
    for (const Doubles& values : all)
      gather_members(exec_, items_of(values, cells), head(parents_, cells.count * members_), 1,
                     members_, scratch_);
    is_shown_ = false;
    save_state();
  }

  Exec exec_;
  const Waves<Exec>& waves_;
  Preparation<Exec>& preparation_;
  assim::Analyser<Exec>& analyser_;
  std::int64_t cells_;
  int members_, fields_;
  bool is_time_invariant_;
  snow::detail::Basin<Exec, double> basin_;
  std::vector<Batch> batches_;
  int turn_ = 0;
  std::optional<snow::detail::StepParameters<double>> sent_;
  Vector<assim::Position, Exec> positions_;
  Vector<assim::detail::LocalNoise, Exec> local_noise_;
  snow::detail::Perturbations<double> perturbations_;
  Doubles budget_, scratch_;
  Vector<Summary, Exec> summaries_;
  Shown<double> shown_swe_;
  Shown<snow::detail::Health> shown_health_;
  bool is_shown_ = false;  ///< those are, or after a fence will be, of the present state

  // Allocated by the first call that needs them.
  Doubles held_;  ///< [field][cell][member]
  Doubles saved_;
  std::int64_t saved_steps_ = 0;
  Vector<int, Exec> parents_;
  Vector<assim::Position, Exec> places_;
  Vector<Insertion::Source, Exec> sources_;
  Doubles source_swe_;
  mutable Vector<float, Exec> packed_noise_;
  std::optional<snow::detail::ZoneSums<Exec, double>> member_sums_;
  Vector<ExactSum, Exec> sums_;
  std::vector<double> host_outflow_;
  std::vector<std::vector<assim::Observation>> block_observations_;
};

}  // namespace skerry::ensemble
