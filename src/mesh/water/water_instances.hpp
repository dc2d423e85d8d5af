#pragma once

// CMake compiles this file once for each SKERRY_EXEC.

#include "core/uneven_for.hpp"
#include "mesh/validation.hpp"
#include "mesh/water/corrector.hpp"
#include "mesh/water/maps.hpp"
#include "mesh/water/readout.hpp"
#include "mesh/water/refinement.hpp"
#include "mesh/water/remap.hpp"
#include "mesh/water/tolerance.hpp"

namespace skerry::mesh::water {

using detail::Phase;

struct IsAsFast {
  CrossingRate rate;
  double fastest;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t cell) const {
    return rate.of(cell) >= fastest * (1 - 1e-12);
  }
};

template <class Exec>
class DeviceModel : public Model {
 public:
  DeviceModel(const Communicator& ranks, const Case& setup, const Saved* saved, bool is_timed)
      : setup_(setup),
        constants_{setup.gravity, setup.dry_depth},
        terrain_(exec_, setup),
        far_field_(far_field_of(exec_, setup, terrain_.initial, far_faces_)),
        tolerance_(tolerance_of(exec_, setup, terrain_.initial, far_field_)),
        limits_(upload(exec_, "skerry::mesh::limits", setup.limits)),
        forest_(forest_of(ranks, saved, {Hash::automatic, is_timed})) {
    for (int side = 0; side < 4; ++side) {
      const Boundary& boundary = setup.boundaries[side];
      highest_given_[side] =
          boundary.times.empty() ? -HUGE_VAL : highest_level(boundary, boundary.times[0], HUGE_VAL);
    }
    do {
      forest_.timers.time(exec_, Phase::update, [&] {
        Kokkos::parallel_for("skerry::mesh::set_initial", range(exec_, forest_.owned()),
                             SetInitial{forest_.topology(), terrain_.initial, constants_, state(),
                                        saved != nullptr});
      });
    } while (saved == nullptr && adapt<true>(0));
    if (!setup.keeps_maps) return;
    maps_.emplace(exec_, terrain_.bed, setup.raster_level);
    saved != nullptr ? maps_->load(exec_, saved->maps) : record_peaks(0);
  }
  DeviceModel(const DeviceModel&) = delete;
  DeviceModel& operator=(const DeviceModel&) = delete;
  ~DeviceModel() override { exec_.fence(); }

  std::int64_t total_cells() const override { return forest_.total(); }
  HashReport hash_report() const override { return forest_.report(); }
  double tolerance() const override { return tolerance_; }

  Step step(double time, double longest, double shortest) override {
    const Region region("skerry::mesh::step");
    constexpr int most_retries = 20;
    Step taken{};
    forest_.timers.time(exec_, Phase::time_step,
                        [&] { taken.seconds = choose_step(time, longest, shortest); });
    bool is_done = false;
    while (!is_done) {
      forest_.timers.time(exec_, Phase::update, [&] {
        const Outcome outcome = try_step(time, taken.seconds);
        const bool is_sound = outcome.first_fault == detail::no_fault;
        is_done = forest_.ranks().sum(is_sound ? 0 : 1) == 0;
        if (is_done) {
          taken.inflow = detail::total_of(forest_.ranks(), outcome.inflow) * coarse_area();
        } else if (taken.seconds /= 2; ++taken.retries > most_retries || taken.seconds < shortest) {
          fail(is_sound ? std::nullopt
                        : std::optional(static_cast<std::int64_t>(outcome.first_fault)),
               time, "no step keeps the depth finite and not negative");
        }
      });
    }
    if (maps_) record_peaks(time + taken.seconds);
    adapt<false>(time + taken.seconds);
    return taken;
  }

  double volume() override {
    return summer_.sum(exec_, forest_, forest_.field(depth), true) * coarse_area();
  }

  detail::HostCells cells() override {
    const Cells<Exec> all = forest_.cells(exec_);
    const auto own = [&](const auto& column) {
      return download(exec_, head(column, forest_.owned()));
    };
    return {own(all.i), own(all.j), own(all.level)};
  }

  std::vector<double> field(Field which) const override {
    return download(exec_, head(forest_.share.fields[which].now, forest_.owned()));
  }

  std::vector<std::int32_t> neighbours(int side) override {
    const auto indices = uninitialized<Column<Exec>>("skerry::mesh::indices", forest_.size());
    const auto found = uninitialized<Column<Exec>>("skerry::mesh::neighbours", forest_.owned());
    Kokkos::parallel_for("skerry::mesh::count_cells", range(exec_, forest_.owned()),
                         detail::CountFrom<std::int32_t>{indices.data(), forest_.first_index()});
    forest_.exchange(exec_, std::vector{indices.data()});
    Kokkos::parallel_for("skerry::mesh::global_neighbours", range(exec_, forest_.owned()),
                         GlobalNeighbours{forest_.topology(), indices.data(), side, found.data()});
    return download(exec_, found);
  }

  std::vector<Sample<double>> at(const std::vector<std::array<double, 2>>& points) override {
    return sample(keys_of(points), points.size(), point_samples_);
  }

  std::vector<double> bed_at(const std::vector<std::array<double, 2>>& points) override {
    const auto heights = uninitialized<Vector<double, Exec>>("skerry::mesh::bed", points.size());
    Kokkos::parallel_for("skerry::mesh::bed_at_points", range(exec_, points.size()),
                         BedAtPoints{terrain_.bed, keys_of(points), heights.data()});
    return download(exec_, heights);
  }

  std::vector<Sample<float>> raster() override {
    Vector<Sample<float>, Exec> samples;
    return sample(nullptr, pixels(), samples);
  }

  Maps maps() override { return maps_ ? maps_->read(exec_) : Maps{}; }

  std::vector<double> raster_bed() override {
    const auto heights = uninitialized<Vector<double, Exec>>("skerry::mesh::raster_bed", pixels());
    Kokkos::parallel_for("skerry::mesh::list_bed", range(exec_, pixels()),
                         ListBed{terrain_.bed, setup_.raster_level, heights.data()});
    return download(exec_, heights);
  }

  void time_output(const std::function<void()>& work) override {
    forest_.timers.time(exec_, Phase::output, work);
  }
  std::vector<PhaseTime> timings() const override {
    return forest_.timers.summary(forest_.ranks());
  }

 private:
  detail::Forest<Exec> forest_of(const Communicator& ranks, const Saved* saved,
                                 const Options& options) const {
    if (saved == nullptr) return {exec_, ranks, setup_.domain, field_count, options};
    const auto sent = [&](const auto& column) {
      return upload(exec_, "skerry::mesh::saved", column);
    };
    const auto h = sent(saved->fields[depth]);
    return {exec_,
            ranks,
            setup_.domain,
            {sent(saved->cells.i), sent(saved->cells.j), sent(saved->cells.level)},
            {h, sent(saved->fields[discharge_x]), sent(saved->fields[discharge_y]), h},
            options};
  }

  std::int64_t pixels() const { return setup_.raster_columns() * setup_.raster_rows(); }
  State state() const {
    return {forest_.field(depth), forest_.field(discharge_x), forest_.field(discharge_y),
            forest_.field(bed)};
  }
  double* spare(Field field, std::int64_t count) {
    return forest_.share.fields[field].spare(exec_, count);
  }

  const detail::Key* keys_of(const std::vector<std::array<double, 2>>& points) {
    const int finest = setup_.domain.max_level;
    const Frame& frame = terrain_.frame;
    const auto position = [&](double coarse, std::int64_t cells) {
      return detail::spread(clamped<std::int64_t>(
          static_cast<std::int64_t>(std::ldexp(coarse, finest)), 0, (cells << finest) - 1));
    };
    std::vector<detail::Key> keys(points.size());
    for (std::size_t k = 0; k < keys.size(); ++k) {
      keys[k] = position((points[k][0] - frame.west) / frame.dx, frame.nx) |
                position((points[k][1] - frame.south) / frame.dy, frame.ny) << 1;
    }
    refill(exec_, point_keys_, "skerry::mesh::points", keys);
    return point_keys_.data();
  }

  // Of a coarse cell, in metres.
  double coarse_width() const { return terrain_.frame.dx * setup_.metres_a_unit[0]; }
  double coarse_height() const { return terrain_.frame.dy * setup_.metres_a_unit[1]; }
  double coarse_area() const { return coarse_width() * coarse_height(); }

  StepParameters parameters_at(double time) const {
    StepParameters step{forest_.topology(), terrain_.bed, constants_,         terrain_.manning,
                        far_field_,         {},           1 / coarse_width(), 1 / coarse_height()};
    for (int side = 0; side < 4; ++side) step.edges[side] = edge_at(setup_.boundaries[side], time);
    return step;
  }

  /// Also fills start_.
  double choose_step(double time, double longest, double shortest) {
    detail::grow(exec_, start_, "skerry::mesh::water", forest_.size());
    CrossingRate rate{parameters_at(time), state(), start_.data()};
    for (const Boundary& boundary : setup_.boundaries)
      longest = smaller(longest, longest_step(boundary, time, shortest));
    const double step = smaller(longest, stable_step(rate, time, shortest));

    // A level that rises within the step speeds the waves by at most 3 sqrt(g rise).
    double rise = 0;
    for (int side = 0; side < 4; ++side) {
      EdgeNow& edge = rate.step.edges[side];
      if (!edge.has_level()) continue;
      const double highest = highest_level(setup_.boundaries[side], time, time + step);
      rise = larger(rise, highest - std::exchange(edge.level, highest));
    }
    const double extra_courant =
        3 * std::sqrt(setup_.gravity * rise) * step *
        std::ldexp(rate.step.per_dx + rate.step.per_dy, setup_.domain.max_level);
    return extra_courant < 0.05 ? step : smaller(step, stable_step(rate, time, shortest));
  }

  double stable_step(const CrossingRate& rate, double time, double shortest) {
    double own = 0;
    Kokkos::parallel_reduce("skerry::mesh::fastest_wave", range(exec_, forest_.owned()), rate,
                            Kokkos::Max<double>(own));
    exec_.fence();
    const auto fastest =
        same_bits<double>(forest_.ranks().max(same_bits<std::int64_t>(positive_part(own))));
    const double stable = setup_.courant / fastest;
    if (!(stable >= shortest && stable > 0)) {
      std::ostringstream cause;
      cause << "the flow needs a step of " << stable << " s, below the least, " << shortest << " s";
      fail(detail::first_fault(exec_, forest_.owned(), IsAsFast{rate, fastest}), time, cause.str());
    }
    return stable;
  }

  Outcome try_step(double time, double dt) {
    for (auto& column : predicted_)
      detail::grow(exec_, column, "skerry::mesh::water", forest_.size());
    detail::grow(exec_, inertias_, "skerry::mesh::inertias", forest_.size());
    const Prediction half{start_.data(), predicted_[0].data(), predicted_[1].data(),
                          predicted_[2].data(), inertias_.data()};
    const StepParameters step = parameters_at(time + dt / 2);
    Outcome* outcome = outcome_.reset(exec_);
    using Tuning = tuning::Mesh<Exec>;
    launch<typename Tuning::PredictorBounds>("skerry::mesh::predict", Predict{step, dt, half},
                                             {start_.data()});
    forest_.exchange(exec_, std::vector{half.inertias});
    launch<typename Tuning::CorrectorBounds>("skerry::mesh::correct",
                                             Correct{step, dt, half, state(), outcome},
                                             {half.centres, half.slopes_x, half.slopes_y});
    return outcome_.read(exec_);
  }

  /// The interior goes while the ghosts of `columns` are on their way.
  template <class Bounds, class Kernel>
  void launch(const char* label, const Kernel& kernel, const std::vector<Water*>& columns) {
    forest_.start_exchange(exec_, columns);
    uneven_for<Bounds>(label, exec_, forest_.owned(), InZone<Kernel>{kernel, nullptr});
    forest_.finish_exchange(exec_, columns);
    const auto border = forest_.border();
    if (border.size() > 0)
      uneven_for<Bounds>(label, exec_, border.size(), InZone<Kernel>{kernel, border.data()});
  }

  template <bool IsStart>
  void set_flags(double time) {
    if (setup_.criterion == Criterion::wave) {
      detail::grow(exec_, marks_, "skerry::mesh::marks", forest_.size());
      Kokkos::parallel_for("skerry::mesh::mark_waves", range(exec_, forest_.size()),
                           MarkWaves{forest_.topology(), terrain_.initial, constants_, state(),
                                     tolerance_, marks_.data()});
    }
    SetFlags<IsStart> kernel{forest_.topology(),
                             terrain_.initial,
                             constants_,
                             state(),
                             setup_.criterion,
                             tolerance_,
                             marks_.data(),
                             limits_.data(),
                             static_cast<int>(limits_.size()),
                             time,
                             {},
                             {},
                             forest_.flags().data()};
    for (int side = 0; side < 4; ++side) {
      kernel.edges[side] = edge_at(setup_.boundaries[side], time);
      kernel.highest_given[side] = highest_given_[side];
    }
    Kokkos::parallel_for("skerry::mesh::set_flags", range(exec_, forest_.owned()), kernel);
  }

  template <bool IsStart>
  bool adapt(double time) {
    if (setup_.domain.max_level == 0) return false;
    const State old = state();
    forest_.exchange(exec_, std::vector{old.h, old.qx, old.qy, old.b});
    forest_.timers.time(exec_, Phase::flagging, [&] { set_flags<IsStart>(time); });
    return adapter_.adapt(exec_, forest_, [&](std::int64_t count, const auto& remap) {
      remap(WaterRule{forest_.topology(),
                      terrain_.bed,
                      constants_,
                      old,
                      {spare(depth, count), spare(discharge_x, count), spare(discharge_y, count),
                       spare(bed, count)}});
    });
  }

  void record_peaks(double time) {
    forest_.timers.time(exec_, Phase::output, [&] {
      Kokkos::parallel_for("skerry::mesh::record_peaks", range(exec_, forest_.owned()),
                           RecordPeaks{maps_->pyramids(), forest_.topology(), terrain_.initial,
                                       constants_, state(), time, setup_.arrival_change});
    });
  }

  template <class Real>
  std::vector<Sample<Real>> sample(const detail::Key* keys, std::int64_t count,
                                   Vector<Sample<Real>, Exec>& samples) const {
    reserve(samples, "skerry::mesh::samples", count);
    Kokkos::parallel_for("skerry::mesh::take_samples", range(exec_, count),
                         TakeSamples<Real>{forest_.curve(), forest_.topology(), state(), keys,
                                           terrain_.frame, setup_.raster_level, samples.data()});
    return download(exec_, head(samples, count));
  }

  /// Some rank must name a cell.
  void fail(std::optional<std::int64_t> cell, double time, const std::string& cause) const {
    forest_.ranks().together([&] {
      if (!cell) return;
      const Box box = terrain_.frame.box(
          detail::cell_with(forest_.share.id_at(exec_, *cell), setup_.domain.max_level));
      std::ostringstream text;
      text << "the run is unstable at t = " << time << " s, x = " << box.x() << ", y = " << box.y()
           << ": " << cause;
      throw Error(text.str());
    });
  }

  Exec exec_;
  const Case& setup_;
  Constants constants_;
  Terrain<Exec> terrain_;
  Vector<Water, Exec> far_faces_;
  FarField far_field_;
  std::array<double, 4> highest_given_ = {};
  double tolerance_;
  Vector<LevelLimit, Exec> limits_;
  detail::Forest<Exec> forest_;
  detail::Adapter<Exec> adapter_;
  detail::Summer<Exec> summer_;
  std::optional<MapKeeper<Exec>> maps_;
  Vector<Water, Exec> start_;
  std::array<Vector<Water, Exec>, 3> predicted_;
  Vector<float, Exec> inertias_;
  Vector<Flag, Exec> marks_;
  detail::Mailbox<Outcome, Exec> outcome_;
  Vector<detail::Key, Exec> point_keys_;
  Vector<Sample<double>, Exec> point_samples_;
};

template <class Exec>
std::unique_ptr<Model> make_model_on(const Communicator& ranks, const Case& setup,
                                     const Saved* saved, bool is_timed) {
  return std::make_unique<DeviceModel<Exec>>(ranks, setup, saved, is_timed);
}

template std::unique_ptr<Model> make_model_on<SKERRY_EXEC>(const Communicator&, const Case&,
                                                           const Saved*, bool);

}  // namespace skerry::mesh::water
