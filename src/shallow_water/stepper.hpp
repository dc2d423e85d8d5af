#pragma once

// A batch of steps on a fixed mesh. Between batches the forest's fields are the whole state, so a
// checkpoint of them continues bit for bit.

#include "shallow_water/corrector.hpp"
#include "shallow_water/integral.hpp"
#include "shallow_water/predictor.hpp"
#include "shallow_water/step_classes.hpp"

namespace skerry::shallow_water {

/// Stores the water of a batch in the fields unless it `is_loading`, and reads it from there.
struct Settle {
  StepParameters step;
  Fields state;
  Span<double> rates, depths;
  bool is_loading;
  double time;                  ///< if it is loading
  Span<std::int32_t> specials;  ///< gets the special cells, after their count, if it is loading

  static constexpr std::uint32_t skipped = 0;

  KOKKOS_FORCEINLINE_FUNCTION int groups() const { return is_loading ? -1 : step.active.count[0]; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int cell, Stencil stencil) const {
    if (!is_loading) {
      const Primitive last = step.water[cell];
      state.h[cell] = last.h;
      state.qx[cell] = last.h * last.u;
      state.qy[cell] = last.h * last.v;
    }
    const Primitive own =
        step.constants.primitive(state.h[cell], state.qx[cell], state.qy[cell], state.b[cell]);
    step.water.set(cell, own);
    const CellMetric metric = step.sites.metric(cell, stencil.level());
    const auto boundary = [&](int index) {
      return step.fixtures.boundary_at(index, is_loading ? time : step.clocks[0].time);
    };
    if (!stencil.has(Stencil::special)) {
      rates[cell] = step.rate_in<false>(cell, stencil, metric, own, boundary);
      return;
    }
    rates[cell] = step.rate_in<true>(cell, stencil, metric, own, boundary);
    if (is_loading) specials[1 + Kokkos::atomic_fetch_add(&specials[0], 1)] = cell;
    if (!stencil.has(Stencil::pinned)) return;
    step.fixtures.for_each(step.sites.first_fixture[cell], [&](const Fixture& fixture) {
      if (fixture.role == Role::probe) depths[fixture.index] = own.h;
    });
  }
};

struct ClearActive {
  ActiveCells active;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t group) const {
    active.is_listed[group] = 0;
    if (group == 0) active.count[0] = 0;
  }
};

struct FindFastest {
  Span<const double> rates;
  double fastest = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t run, double& most) const {
    SKERRY_UNROLL
    for (int k = 0; k < cells_a_run; ++k)
      most = max(most, rates[min<std::int64_t>(run * cells_a_run + k, rates.size() - 1)]);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t cell) const {
    return rates[cell] >= fastest;
  }
};

/// Adds the sections' discharges in their cells to the tallies of the first step.
struct MeasureSections {
  StepParameters step;
  Tallies tallies;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    if (!step.sites.stencils[cell].has(Stencil::special) ||
        !step.sites.stencils[cell].has(Stencil::pinned))
      return;
    const Primitive own = step.water[cell];
    step.fixtures.for_each(step.sites.first_fixture[cell], [&](const Fixture& fixture) {
      if (fixture.role == Role::section)
        tallies.add(tallies.of_section(0, fixture.index),
                    fixture.weight * own.h * (fixture.side < bottom ? own.u : own.v));
    });
  }
};

/// Every call is collective.
template <class Exec>
class Stepper {
 public:
  /// The case and the forest must outlive it.
  Stepper(const Exec& exec, const Case& setup, Forest<Exec>& forest, const Fixtures& fixtures,
          const FarField& far_field)
      : setup_(setup), forest_(forest) {
    const char* label = "skerry::shallow_water::forcings";
    const bool has_edges = far_field.faces.size() > 0 || !setup.inflows.empty();
    const auto sections = static_cast<int>(setup.sections.size());
    forcings_ =
        upload(exec, label, std::vector<ForcingState>(has_edges ? fixtures.forcings.size() : 0));
    mouths_ = upload(exec, label, std::vector<CulvertMouth>(2 * setup.culverts.size()));
    own_depths_ = uninitialized<Vector<double, Exec>>(label, fixtures.probes.size());
    depths_ = is_alone_ ? own_depths_
                        : uninitialized<Vector<double, Exec>>(label, fixtures.probes.size());
    sums_ = uninitialized<Vector<ExactSum, Exec>>(
        label, has_edges || sections > 0 ? Tallies::count(sections) : 0);
    host_sums_ = uninitialized<decltype(host_sums_)>(label, sums_.size());
    clocks_ = upload(exec, "skerry::shallow_water::clock", std::vector<Clock>(1));
    host_clock_ = uninitialized<decltype(host_clock_)>("skerry::shallow_water::clock", 1);
    count_ = zeros<int>(exec, "skerry::shallow_water::groups", 1);
    tallies_ = {sums_, sections};
    step_.constants = Constants::of(setup.gravity, setup.dry_depth);
    step_.fixtures = fixtures;
    step_.far_field = far_field;
    step_.clocks = clocks_;
    step_.mouths = mouths_;
  }

  const PrimitiveField& water() const { return step_.water; }

  /// The longest step that the fastest cell allows.
  double stable_step() const { return setup_.courant / fastest_; }

  /// After the mesh, its sites or the fields have changed. Fences.
  void load(const Exec& exec, const Sites& sites, double time) {
    const char* label = "skerry::shallow_water::prediction";
    const std::int64_t size = forest_.size();
    for (int k = 0; k < (has_local_steps_ ? 10 : 8); ++k) grow(exec, columns_[k], label, size);
    const auto field = [&](std::size_t k) {
      return PrimitiveField{columns_[2 * k], columns_[2 * k + 1]};
    };
    grow(exec, releases_, label, size);
    grow(exec, rates_, label, size);
    for (auto* list : {&is_listed_, &groups_})
      grow(exec, *list, "skerry::shallow_water::groups", all_groups() + 1);
    step_.sites = sites;
    step_.water = field(0);
    step_.half = {field(1), field(2), field(3), field(4), releases_};
    step_.active = {is_listed_, groups_, count_, forest_.owned()};
    if (has_local_steps_) {
      grow(exec, gains_, label, size);
      par_for("skerry::shallow_water::clear_gains", exec, forest_.owned(),
              mesh::detail::Fill<Conserved>{gains_, {}});
    }
    if (!is_alone_)
      par_for("skerry::shallow_water::clear_probes", exec, own_depths_.size(),
              mesh::detail::Fill<double>{own_depths_, -1});
    batches_listed_ = 0;
    const bool has_specials = sums_.size() > 0 || step_.fixtures.fixtures.size() > 0;
    if (has_specials) {
      grow(exec, specials_, "skerry::shallow_water::specials", 1 + forest_.owned());
      fill_with_zeros(exec, head(specials_, 1));
    }
    settle(exec, true, time);
    special_count_ = has_specials ? mesh::detail::element_of(exec, specials_, 0) : 0;
  }

  /// Takes up to `most` steps, of at most `longest` each, that end by the time `until`, and adds
  /// them to the totals, but for rain and infiltration. Returns whether the mesh must adapt before
  /// the next. Fences.
  bool advance(const Exec& exec, double until, int most, double longest, const PeakRecorder& peaks,
               Totals& totals) {
    if (!(stable_step() >= setup_.min_step && stable_step() > 0)) fail(exec, totals.time);
    const double remaining = until - totals.time;
    const double needed =
        max(std::ceil(remaining / min(stable_step(), longest) * (1 - 1e-12)), 1.0);
    const int steps = static_cast<int>(min<double>(needed, most));
    // One more is queued in case the steps get shorter.
    BatchPlan plan{totals.time,          until, fastest_, setup_.courant, setup_.min_step, longest,
                   min(steps + 1, most), 0};
    while (has_local_steps_ && plan.top_class + 1 < step_classes && 1 << plan.top_class < steps)
      ++plan.top_class;
    if (plan.top_class > 0) {
      forest_.timers.time(exec, Phase::time_step, [&] {
        const double dt = needed <= most ? remaining / needed : min(stable_step(), longest);
        classes_.assign(exec, forest_, step_.sites, rates_, plan, steps, dt, setup_.gravity);
        step_.classes = classes_.classes();
      });
    }
    forest_.timers.time(exec, Phase::update, [&] {
      clear_tallies(exec);
      plan.top_class > 0 ? take_steps<true>(exec, plan, peaks)
                         : take_steps<false>(exec, plan, peaks);
      Kokkos::deep_copy(exec, host_clock_, clocks_);
      if (sums_.size() > 0) Kokkos::deep_copy(exec, host_sums_, sums_);
      settle(exec, false, 0);
    });
    const Clock& clock = host_clock_[0];
    if (!std::isfinite(fastest_)) fail(exec, clock.time);
    last_groups_ = clock.predicted_groups;
    const std::int64_t updates = plan.top_class > 0
                                     ? classes_.updates(exec, forest_.owned(), clock.steps)
                                     : forest_.owned() * clock.steps;
    totals.time = clock.time;
    totals.steps += clock.steps;
    totals.cell_updates += forest_.ranks().sum(updates);
    totals.inflow += clock.inflow;
    add_tallies(clock, totals);
    return forest_.ranks().max(clock.interruption == needs_adaptation ? 1 : 0) != 0;
  }

  std::vector<double> discharges(const Exec& exec) {
    if (discharges_.size() == setup_.sections.size()) return discharges_;
    clear_tallies(exec);
    par_for("skerry::shallow_water::measure_sections", exec, forest_.owned(),
            MeasureSections{step_, tallies_});
    Kokkos::deep_copy(exec, host_sums_, sums_);
    exec.fence();
    const std::vector<ExactSum> sums = joined_tallies();
    for (int k = 0; k < tallies_.sections; ++k)
      discharges_.push_back(sums[tallies_.of_section(0, k)].value());
    return discharges_;
  }

 private:
  int all_groups() const {
    return static_cast<int>(ceil_div(forest_.owned(), ActiveCells::group_size));
  }

  /// A GPU's list is not known here, so a launch is sized by the last one. A longer list takes more
  /// turns.
  template <class Bounds, class Kernel>
  void over_groups(const Exec& exec, const char* label, const Kernel& kernel, bool is_all,
                   bool skips_border) {
    int groups = all_groups();
    if constexpr (is_gpu<Exec>) {
      if (!is_all && last_groups_ > 0) groups = min(groups, last_groups_ + last_groups_ / 8 + 64);
    } else if (!is_all) {
      groups = count_[0];
    }
    constexpr int threads = is_gpu<Exec> ? ActiveCells::group_size : 1;
    dynamic_for<Bounds>(label, exec, std::int64_t{groups} * threads,
                        OverGroups<Kernel, threads>{kernel, step_.active, groups,
                                                    skips_border ? Stencil::border : 0U});
  }

  /// The interior goes while the ghosts of `columns` are on their way.
  template <class Bounds, class Kernel>
  void launch(const Exec& exec, const char* label, const Kernel& kernel, bool is_all,
              const std::vector<Span<PrimitiveField::Half>>& columns) {
    forest_.start_exchange(exec, columns);
    over_groups<Bounds>(exec, label, kernel, is_all, !is_alone_);
    forest_.finish_exchange(exec, columns);
    const auto border = forest_.border();
    if (border.size() > 0)
      dynamic_for<Bounds>(label, exec, border.size(), OverList<Kernel>{kernel, border});
  }

  template <bool IsLocal>
  void take_steps(const Exec& exec, const BatchPlan& plan, const PeakRecorder& peaks) {
    using Bounds = typename tuning::Mesh<Exec>::template StepBounds<IsLocal>;
    // The list only grows, so now and then it is made anew, without what has dried.
    const bool is_fresh = batches_listed_++ % 64 == 0;
    if (is_fresh)
      par_for("skerry::shallow_water::clear_active", exec, all_groups() + 1,
              ClearActive{step_.active});

    const std::vector<Span<PrimitiveField::Half>> water = step_.water.columns();
    std::vector<Span<PrimitiveField::Half>> predicted(
        columns_.begin() + 2, columns_.begin() + (has_local_steps_ ? 10 : 8));
    static_assert(sizeof(Release) == sizeof(PrimitiveField::Half),
                  "skerry: one exchange takes both");
    predicted.push_back(
        span_at(reinterpret_cast<PrimitiveField::Half*>(releases_.data()), releases_.size()));
    const Correct<IsLocal, true> correct_special{
        step_, fields_of(forest_), classes_.visits(), {}, forcings_, own_depths_, tallies_, peaks};
    const Correct<IsLocal, false> correct{step_,     fields_of(forest_), classes_.visits(), gains_,
                                          forcings_, own_depths_,        tallies_,          peaks};
    for (int step = 0; step < plan.steps; ++step) {
      if (!is_alone_) join_ranks(exec);
      par_for(
          "skerry::shallow_water::tick", exec, 1,
          Tick{plan, step, clocks_, step_.fixtures, forcings_, depths_, count_, setup_.gravity});
      if (mouths_.size() > 0) {
        par_for("skerry::shallow_water::open_culverts", exec, setup_.culverts.size(),
                OpenCulverts{clocks_, step_.fixtures, depths_, mouths_, step_.constants});
      }
      const int starting = step == 0 ? step_classes : trailing_zeros(step);
      launch<Bounds>(exec, "skerry::shallow_water::predict",
                     Predict<IsLocal>{step_, starting, is_fresh && step == 0},
                     is_fresh && step == 0, water);
      launch<Bounds>(exec, "skerry::shallow_water::correct", correct, false, predicted);
      if (special_count_ > 0) {
        dynamic_for(
            "skerry::shallow_water::correct_special", exec, special_count_,
            OverList<Correct<IsLocal, true>>{correct_special, span(specials_, 1, special_count_)});
      }
      if ((!is_gpu<Exec> || !is_alone_) && look_at_clock(exec).is_last) break;
    }
  }

  /// Fences.
  const Clock& look_at_clock(const Exec& exec) {
    if constexpr (!is_gpu<Exec>) return clocks_[0];
    Kokkos::deep_copy(exec, host_clock_, clocks_);
    exec.fence();
    return host_clock_[0];
  }

  /// Gives every rank the greatest of what their cells have reported. Fences.
  void join_ranks(const Exec& exec) {
    Clock clock = look_at_clock(exec);
    std::vector<double> own = download(exec, own_depths_);
    own.insert(own.end(),
               {same_bits<double>(clock.fastest), static_cast<double>(clock.interruption)});
    for (const std::vector<double>& other : forest_.ranks().gather_all(own)) {
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = max(own[k], other[k]);
    }
    clock.fastest = same_bits<Word>(own[depths_.size()]);
    clock.interruption = static_cast<Word>(own.back());
    overwrite(exec, clocks_, &clock);
    if (depths_.size() > 0) overwrite(exec, depths_, own.data());
  }

  void settle(const Exec& exec, bool is_loading, double time) {
    over_groups<Kokkos::LaunchBounds<>>(
        exec, "skerry::shallow_water::settle",
        Settle{step_, fields_of(forest_), rates_, own_depths_, is_loading, time, specials_},
        is_loading, false);
    double own = 0;
    par_reduce("skerry::shallow_water::fastest_wave", exec, ceil_div(forest_.owned(), cells_a_run),
               FindFastest{span(rates_, 0, forest_.owned())}, Kokkos::Max<double>(own));
    fastest_ = same_bits<double>(forest_.ranks().max(same_bits<std::int64_t>(positive_part(own))));
  }

  void clear_tallies(const Exec& exec) {
    if (sums_.size() > 0)
      par_for("skerry::shallow_water::clear_tallies", exec, sums_.size(),
              mesh::detail::Fill<ExactSum>{sums_, {}});
  }

  std::vector<ExactSum> joined_tallies() const {
    std::vector<ExactSum> sums(sums_.size());
    const std::vector<ExactSum> own(host_sums_.data(), host_sums_.data() + sums.size());
    for (const std::vector<ExactSum>& other : forest_.ranks().gather_all(own)) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k].add(other[k]);
    }
    return sums;
  }

  void add_tallies(const Clock& clock, Totals& totals) {
    if (sums_.size() == 0) return;
    const std::vector<ExactSum> sums = joined_tallies();
    for (const bool is_out : {false, true}) {
      ExactSum sum;
      for (int lane = 0; lane < Tallies::lanes; ++lane)
        sum.add(sums[Tallies::of_boundary(is_out, lane)]);
      (is_out ? totals.boundary_out : totals.boundary_in) += sum.value();
    }
    discharges_.resize(tallies_.sections);
    for (int step = 0; step < clock.steps; ++step) {
      for (int k = 0; k < tallies_.sections; ++k) {
        discharges_[k] = sums[tallies_.of_section(step, k)].value();
        totals.sections[k] += discharges_[k] * clock.lengths[step];
      }
    }
  }

  /// Names the fastest cell.
  void fail(const Exec& exec, double time) const {
    const auto cell =
        mesh::detail::first_fault(exec, forest_.owned(), FindFastest{rates_, fastest_});
    forest_.ranks().together([&] {
      if (!cell) return;
      const auto id = mesh::detail::element_of(exec, forest_.partition.ids.now, *cell);
      const Box box =
          Geometry::of(setup_).box(mesh::detail::cell_with(id, setup_.domain.max_level));
      std::ostringstream text;
      text << "the run is unstable at t = " << time << " s, x = " << box.x() << ", y = " << box.y()
           << ": ";
      if (std::isfinite(fastest_)) {
        text << "the flow needs a step of " << stable_step() << " s, below the least, "
             << setup_.min_step << " s";
      } else {
        text << "the water is not finite";
      }
      throw Error(text.str());
    });
  }

  const Case& setup_;
  Forest<Exec>& forest_;
  const bool is_alone_ = forest_.ranks().size() == 1;
  const bool has_local_steps_ = setup_.takes_local_steps();
  StepParameters step_ = {};
  double fastest_ = 0;  ///< the greatest of all ranks' rates
  int batches_listed_ = 0, last_groups_ = 0, special_count_ = 0;
  std::vector<double> discharges_;
  Tallies tallies_ = {};
  StepClasses<Exec> classes_;

  std::array<Vector<PrimitiveField::Half, Exec>, 10> columns_;
  Vector<std::int32_t, Exec> specials_;
  Vector<Release, Exec> releases_;
  Vector<Conserved, Exec> gains_;
  Vector<double, Exec> rates_, own_depths_, depths_;
  Vector<int, Exec> is_listed_, groups_, count_;
  Vector<ForcingState, Exec> forcings_;
  Vector<CulvertMouth, Exec> mouths_;
  Vector<Clock, Exec> clocks_;
  Vector<ExactSum, Exec> sums_;
  Kokkos::View<Clock*, HostVisibleSpace<Exec>> host_clock_;
  Kokkos::View<ExactSum*, HostVisibleSpace<Exec>> host_sums_;
};

}  // namespace skerry::shallow_water
