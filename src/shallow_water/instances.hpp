#pragma once

// CMake compiles this file once for each SKERRY_EXEC.

#include "core/host_threads.hpp"
#include "shallow_water/integral.hpp"
#include "shallow_water/make_model.hpp"
#include "shallow_water/refinement.hpp"
#include "shallow_water/remap.hpp"
#include "shallow_water/shapes.hpp"
#include "shallow_water/stepper.hpp"
#include "shallow_water/tolerance.hpp"

namespace skerry::shallow_water {

/// Of two ranks' samples of one place, that of the rank that owns it.
inline constexpr auto the_owned = [](const auto& a, const auto& b) { return b.level >= 0 ? b : a; };

/// What a time must be multiplied by to count the events that differ from it by rounding as past.
inline constexpr double just_after = 1 + 1e-12;

template <class Exec>
class DeviceModel final : public Model {
 public:
  DeviceModel(Case setup, const Options& options)
      : Model(std::move(setup)),
        constants_(Constants::of(setup_.gravity, setup_.dry_depth)),
        terrain_(setup_),
        bed_(exec_, setup_, options.ranks.size()),
        patches_(
            upload(exec_, "skerry::shallow_water::patches", patch_views(exec_, setup_, terrain_))),
        first_water_{{},
                     terrain_.pyramid_of(exec_, setup_.level),
                     terrain_.pyramid_of(exec_, setup_.u),
                     terrain_.pyramid_of(exec_, setup_.v),
                     patches_},
        surfaces_{terrain_.roughness(exec_),
                  terrain_.pyramid_of(exec_, 0),
                  terrain_.pyramid_of(exec_, setup_.infiltration.rate),
                  terrain_.pyramid_of(exec_, setup_.infiltration.initial),
                  terrain_.pyramid_of(exec_, setup_.infiltration.suction),
                  terrain_.pyramid_of(exec_, setup_.infiltration.deficit)},
        far_field_(far_field_of(exec_, setup_, first_water_, bed_, constants_, far_faces_)),
        tolerance_(tolerance_of(exec_, setup_, first_water_, bed_, constants_, far_field_)),
        regions_(
            upload(exec_, "skerry::shallow_water::regions", region_views(exec_, setup_, terrain_))),
        fixtures_(fixtures_of(options.ranks)),
        forest_(forest_of(options)),
        stepper_(exec_, setup_, forest_, fixtures_, far_field_),
        maps_(exec_, setup_) {
    const Checkpoint* restart = options.restart;
    if (restart != nullptr) totals_ = restart->totals;
    totals_.sections.resize(setup_.sections.size());
    list_events();
    change_rain();
    bed_.move_to(exec_, time() * just_after);
    lay_bed(restart != nullptr);
    load();
    if (restart != nullptr) {
      maps_.load(exec_, peaks_of(restart->maps));
      return;
    }
    while (adapt(true, 0)) {
    }
    while (adapt(true, most_steps * step_length())) {
    }
    totals_.steps_to_adaptation = most_steps;
    totals_.first_volume = volume();
    record_first_peaks();
  }
  ~DeviceModel() override { exec_.fence(); }

  std::int64_t total_cells() const override { return forest_.total(); }
  mesh::HashReport hash_report() const override { return forest_.report(); }
  double tolerance() const override { return tolerance_; }
  double volume() override { return integral({forest_.field(depth)}); }
  std::vector<double> discharges() override { return stepper_.discharges(exec_); }

  State state() const override {
    const mesh::Cells<Exec> cells = forest_.cells(exec_);
    const auto own = [&](const auto& all) { return download(exec_, head(all, forest_.owned())); };
    const auto field = [&](Field which) { return own(forest_.partition.fields[which].now); };
    State state{own(cells.i),       own(cells.j),       own(cells.level), field(depth),
                field(discharge_x), field(discharge_y), field(bed),       {}};
    if (fields().lost.size() > 0) state.infiltrated = field(infiltrated);
    if (setup_.gaps_are_walls)
      std::replace_if(
          state.bed.begin(), state.bed.end(), [](double z) { return z > Case::highest; }, NAN);
    return state;
  }

  std::vector<std::int32_t> neighbours(int side) override {
    SKERRY_REQUIRE(side >= left && side <= top, "the side is " << side << ", not a mesh::Side");
    using Indices = Vector<std::int32_t, Exec>;
    const auto indices = uninitialized<Indices>("skerry::shallow_water::indices", forest_.size());
    const auto found = uninitialized<Indices>("skerry::shallow_water::neighbours", forest_.owned());
    mesh::detail::count_from(exec_, span(indices), forest_.first_index());
    forest_.exchange(exec_, std::vector{span(indices)});
    const Topology topology = forest_.topology();
    par_for(
        "skerry::shallow_water::global_neighbours", exec_, found.size(),
        KOKKOS_LAMBDA(std::int64_t cell) {
          const std::int32_t other = topology.neighbour(cell, side);
          found[cell] = other < 0 ? other : indices[other];
        });
    return download(exec_, found);
  }

  std::vector<Sample<double>> cells_at(const std::vector<Point>& points) override {
    reserve(point_samples_, "skerry::shallow_water::samples", points.size());
    sample(finest_cells_at(points), span(point_samples_, 0, points.size()));
    exec_.fence();
    std::vector<Sample<double>> samples(point_samples_.data(),
                                        point_samples_.data() + points.size());
    for (const auto& other : forest_.ranks().gather_all(samples)) join(samples, other, the_owned);
    return samples;
  }

  std::vector<double> bed_at(const std::vector<Point>& points) const override {
    const Span<const Cell> cells = finest_cells_at(points);
    if (point_beds_.empty())
      point_beds_ = bed_.means_at(exec_, download(exec_, head(point_cells_, cells.size())));
    return point_beds_;
  }

  std::vector<Sample<float>> raster() override {
    reserve(raster_, "skerry::shallow_water::samples", pixels());
    sample({}, span(raster_));
    return on_root(download(exec_, raster_), the_owned);
  }

  Maps maps() override {
    if (!maps_.is_on()) return {};
    maps_.keep(exec_, sites(), fields());
    return maps_of(on_root(maps_.read(exec_, pixel_beds()),
                           [](const Peaks& a, const Peaks& b) { return a.joined(b); }));
  }

  std::vector<double> raster_bed() const override { return download(exec_, pixel_beds()); }

  void time_output(const std::function<void()>& work) override {
    forest_.timers.time(exec_, Phase::output, work);
  }
  std::vector<mesh::PhaseTime> timings() override {
    return forest_.timers.summary(forest_.ranks());
  }

  // These two are public for nvcc, since they hold device lambdas.

  /// Of the `listed` cells, or else of the pixels. Those in other ranks' cells have the level -1.
  /// Does not fence.
  template <class Real>
  void sample(const Span<const Cell>& listed, const Span<Sample<Real>>& samples) const {
    const mesh::detail::Curve curve = forest_.curve();
    const Topology topology = forest_.topology();
    const Geometry geometry = Geometry::of(setup_);
    const Fields water = fields();
    const int level = setup_.pixel_level();
    par_for(
        "skerry::shallow_water::take_samples", exec_, samples.size(),
        KOKKOS_LAMBDA(std::int64_t k) {
          const Cell c = listed.size() > 0 ? listed[k] : geometry.in_grid(k, level);
          const auto id = mesh::detail::id_of(c.i, c.j, curve.grid.max_level - c.level);
          const auto key = mesh::detail::first_key(id) + mesh::detail::area_of(id) / 4 * 3;
          Sample<Real> found{0, 0, 0, 0, -1};
          if (curve.owned > 0 && key >= curve.first && key <= curve.last) {
            std::int64_t uncounted = 0;
            const std::int32_t cell = curve.locate(key, uncounted);
            found = {Real(water.h[cell]), Real(water.qx[cell]), Real(water.qy[cell]),
                     Real(water.b[cell] > Case::highest ? NAN : water.b[cell]),
                     topology.level(cell)};
          }
          samples[k] = found;
        });
  }

  void record_first_peaks() {
    const PeakRecorder peaks = maps_.recorder();
    const PrimitiveField water = stepper_.water();
    const Span<const double> beds = fields().b;
    const Property first_level = sites().first_level;
    const Constants constants = constants_;
    par_for(
        "skerry::shallow_water::record_peaks", exec_, forest_.owned(),
        KOKKOS_LAMBDA(std::int64_t cell) {
          if (!constants.is_dry(water[cell].h))
            peaks.record(cell, water[cell], beds[cell], 0, first_level);
        });
  }

 private:
  void take_steps(double until, int most) override {
    const Region region("skerry::shallow_water::step");
    const double start = time();
    const auto event = std::upper_bound(events_.begin(), events_.end(), start * just_after);
    if (event != events_.end()) until = min(until, *event);
    if (bed_.is_moving(start * just_after)) most = 1;
    if (std::isinf(until) && std::isinf(step_length())) {
      SKERRY_REQUIRE(tables_.rows.size() > 0,
                     "there is no water, so a step needs a time to end at");
      until = start + 86400;  // the clock shortens the step to when water comes
    }

    // A batch is not cut short for an adaptation, so one comes early if the steps left do not
    // suffice.
    const double needed = max(std::ceil((until - start) / step_length() * (1 - 1e-12)), 1.0);
    const int steps = static_cast<int>(min<double>(needed, most));
    if (totals_.steps_to_adaptation < steps) {
      const double dt = min(step_length(), (until - start) / steps);
      const int served = most_steps - most_steps % steps;
      const double horizon = served * (steps > 1 ? dt : min(step_length(), most_steps * dt));
      while (adapt(false, horizon) && forest_.ranks().max(flagger_.is_urgent() ? 1 : 0) != 0) {
      }
      totals_.steps_to_adaptation = most_steps;
    }

    const std::int64_t steps_before = totals_.steps;
    const bool must_adapt =
        stepper_.advance(exec_, until, most, longest_step(), maps_.recorder(), totals_);
    totals_.rain += rain_ * (time() - start);
    if (fields().lost.size() > 0) totals_.infiltration = integral({fields().lost});
    totals_.steps_to_adaptation =
        positive_part(totals_.steps_to_adaptation - (totals_.steps - steps_before));
    const bool is_at_event = event != events_.end() && *event <= time() * just_after;
    if (must_adapt || is_at_event) totals_.steps_to_adaptation = 0;
    const bool has_moved = bed_.move_to(exec_, time() * just_after);
    if ((is_at_event && change_rain()) || has_moved) {
      maps_.keep(exec_, sites(), fields());
      if (has_moved) lay_bed(true);
      load();
    }
  }

  /// The times on which steps end, since the rain, a region or the movement of the bed changes.
  void list_events() {
    events_ = setup_.rain.times;
    events_.insert(events_.end(), setup_.movement.times.begin(), setup_.movement.times.end());
    for (const RefinementRegion& region : setup_.regions) {
      events_.push_back(region.from);
      if (std::isfinite(region.until)) events_.push_back(region.until);
    }
    std::sort(events_.begin(), events_.end());
  }

  /// Takes up the present rain, and returns whether that is another.
  bool change_rain() {
    const std::vector<double>& times = setup_.rain.times;
    const auto begun =
        std::upper_bound(times.begin(), times.end(), time() * just_after) - times.begin();
    if (std::exchange(rains_begun_, begun) == begun) return false;
    const Surface& rate = setup_.rain.rates[begun - 1];
    surfaces_.rain = rain_terrain_.emplace(setup_).pyramid_of(exec_, rate);
    heaviest_rain_ = *std::max_element(rate.values.begin(), rate.values.end());
    return true;
  }

  /// In a longer step, a current would turn too far, or the rain on dry ground would make waves
  /// that cross a quarter of a cell.
  double longest_step() const {
    const Metrics& metrics = sites().metrics;
    const double per_width =
        std::ldexp(metrics.per_width + metrics.per_height, setup_.domain.max_level);
    double rain = std::cbrt(squared(0.25 / per_width) / (setup_.gravity * heaviest_rain_));
    // Without friction, a film also gathers speed down a slope for all of a step.
    if (heaviest_rain_ > 0 && sites().roughness.is_zero() && initial().bed.varies())
      rain = min(rain,
                 (setup_.takes_local_steps() ? 0.25 : 1) / std::sqrt(setup_.gravity * per_width));
    const double turn =
        (setup_.takes_local_steps() ? 0.2 / most_steps : 0.2) / std::fabs(setup_.coriolis);
    return min(setup_.max_step, max(min(rain, turn), setup_.min_step));
  }

  double step_length() const { return min(stepper_.stable_step(), longest_step()); }

  Initial initial() const { return first_water_.over(bed_.view()); }

  /// Gives the cells the present bed, and the initial water unless it `keeps_water`.
  void lay_bed(bool keeps_water) {
    point_beds_.clear();
    bed_.hold(exec_, forest_);
    set_initial(exec_, forest_, initial(), constants_, keeps_water);
  }

  /// They are those after any movement, so that a map does not depend on when it is read.
  const Vector<double, Exec>& pixel_beds() const {
    if (pixel_beds_.size() == 0) pixel_beds_ = bed_.last_means(exec_, setup_.pixel_level());
    return pixel_beds_;
  }

  /// After the mesh, the bed or the rain has changed. Fences.
  void load() {
    forest_.timers.time(exec_, Phase::remap, [&] {
      bed_.hold(exec_, forest_);
      site_store_.describe(exec_, setup_, forest_, initial(), surfaces_, fixtures_);
      maps_.start(exec_, forest_.owned());
      stepper_.load(exec_, sites(), time());
      rain_ = heaviest_rain_ > 0 ? integral(sites().rain) : 0;
    });
  }

  /// Splits and merges once, for the next `horizon` seconds. Returns whether anything changed.
  bool adapt(bool is_start, double horizon) {
    if (setup_.domain.max_level == 0) return false;
    if (std::isinf(horizon)) horizon = 0;
    forest_.exchange(exec_, stepper_.water().columns());
    forest_.timers.time(exec_, Phase::flagging, [&] {
      // A bore crosses about two thirds of the cells that the Courant number allows.
      const int reach = max(static_cast<int>(std::lround(most_steps * setup_.courant * 2 / 3)), 2);
      flagger_.flag(exec_, forest_,
                    {sites(), constants_, fixtures_, stepper_.water(), setup_.criterion, tolerance_,
                     time(), horizon, horizon > 0 ? reach : 2},
                    {sites(), initial(), constants_, fixtures_, stepper_.water(), regions_,
                     is_start, setup_.criterion, tolerance_, time() * just_after});
    });
    const Fields old = fields();
    const bool has_changed =
        adapter_.adapt(exec_, forest_, [&](std::int64_t count, const auto& remap) {
          maps_.keep(exec_, sites(), old);
          std::vector<Span<double>> columns;
          std::vector<Span<double>> next(infiltrated + 1);
          for (auto& field : forest_.partition.fields) {
            next[columns.size()] = field.spare(exec_, count);
            columns.push_back(field.now);
          }
          forest_.exchange(exec_, columns);
          remap(ConservativeRemap{forest_.topology(),
                                  bed_.view(),
                                  sites().metrics,
                                  constants_,
                                  old,
                                  {next[0], next[1], next[2], next[3], next[4]}});
        });
    if (!has_changed) return false;
    if (is_start) lay_bed(false);
    load();
    return true;
  }

  /// Over the domain, of a value in metres or m/s.
  double integral(const Property& value) {
    return integral_of(exec_, forest_, sites().metrics, value);
  }

  Fixtures fixtures_of(const Communicator& ranks) {
    const char* label = "skerry::shallow_water::fixtures";
    FixtureTables<HostTable> made;
    ranks.together([&] {
      made = lay_out_fixtures(setup_, [&](const std::vector<Cell>& cells) {
        const std::vector<double> beds = bed_.means_at(exec_, cells);
        const std::vector<double> manning = means_of(exec_, surfaces_.manning, cells);
        std::vector<FinestGround> ground(cells.size());
        for (std::size_t k = 0; k < cells.size(); ++k) ground[k] = {beds[k], manning[k]};
        return ground;
      });
    });
    const auto sent = [&](auto& view, const auto& table) {
      return span(view = upload(exec_, label, table));
    };
    return {{sent(tables_.fixtures, made.fixtures), sent(tables_.forcings, made.forcings),
             sent(tables_.rows, made.rows), sent(tables_.stages, made.stages),
             sent(tables_.probes, made.probes), sent(tables_.culverts, made.culverts)},
            static_cast<int>(4 + setup_.stretches.size()),
            setup_.domain.max_level};
  }

  Forest<Exec> forest_of(const Options& options) const {
    const Communicator& ranks = options.ranks;
    const mesh::Options hashing{mesh::Hash::automatic, options.is_timed};
    const bool has_losses = setup_.infiltration.kind != InfiltrationKind::none;
    if (options.restart == nullptr)
      return {exec_, ranks, setup_.domain, has_losses ? infiltrated + 1 : infiltrated, hashing};
    const State& saved = options.restart->state;
    const auto sent = [&](const auto& column) {
      return upload(exec_, "skerry::shallow_water::restart", column);
    };
    const mesh::Cells<Exec> cells{sent(saved.i), sent(saved.j), sent(saved.level)};
    const auto h = sent(saved.h);
    std::vector<mesh::Column<Exec, const double>> values = {h, sent(saved.qx), sent(saved.qy), h};
    if (has_losses) values.push_back(sent(saved.infiltrated));
    return {exec_, ranks, setup_.domain, cells, values, hashing};
  }

  std::int64_t pixels() const { return setup_.pixels().columns * setup_.pixels().rows; }
  Fields fields() const { return fields_of(forest_); }
  const Sites& sites() const { return site_store_.sites(); }

  template <class T, class Choose>
  static void join(std::vector<T>& all, const std::vector<T>& other, const Choose& choose) {
    for_each_block(all.size(), 1 << 15, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t k = first; k < last; ++k) all[k] = choose(all[k], other[k]);
    });
  }

  /// Joins the ranks' values on rank 0, one rank at a time. Empty on the others.
  template <class T, class Choose>
  std::vector<T> on_root(std::vector<T> values, const Choose& choose) const {
    forest_.ranks().for_each_share(values, [&](int from, const std::vector<T>& other) {
      if (from != 0) join(values, other, choose);
    });
    if (forest_.ranks().rank() != 0) values.clear();
    return values;
  }

  /// The same points as last time cost nothing.
  Span<const Cell> finest_cells_at(const std::vector<Point>& points) const {
    if (points == points_) return head(point_cells_, points.size());
    std::vector<Cell> cells;
    for (const auto& [x, y] : points) {
      SKERRY_REQUIRE(setup_.extent.contains(x, y),
                     "the point x = " << x << ", y = " << y << " lies outside the domain");
      const auto [i, j] = cell_at(setup_, {x, y});
      cells.push_back(
          {static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j), setup_.domain.max_level});
    }
    refill(exec_, point_cells_, "skerry::shallow_water::points", cells);
    points_ = points;
    point_beds_.clear();
    return head(point_cells_, cells.size());
  }

  template <class T>
  using DeviceTable = Vector<T, Exec>;

  Exec exec_;
  Constants constants_;
  Terrain<Exec> terrain_;
  mutable BedStore<Exec> bed_;  ///< reads on demand
  Vector<PatchView, Exec> patches_;
  Initial first_water_;  ///< without its bed
  SiteSurfaces surfaces_;
  Vector<Primitive, Exec> far_faces_;
  FarField far_field_;
  double tolerance_;
  Vector<RegionView, Exec> regions_;
  FixtureTables<DeviceTable> tables_;
  Fixtures fixtures_;
  mutable Forest<Exec> forest_;  ///< for the workspace of cells()
  Stepper<Exec> stepper_;
  MapRecorder<Exec> maps_;
  SiteStore<Exec> site_store_;
  Flagger<Exec> flagger_;
  mesh::detail::Adapter<Exec> adapter_;
  std::vector<double> events_;

  std::optional<Terrain<Exec>> rain_terrain_;
  std::ptrdiff_t rains_begun_ = 0;
  double heaviest_rain_ = 0;  ///< [m/s]
  double rain_ = 0;           ///< on the whole domain [m^3/s]

  mutable std::vector<Point> points_;
  mutable Vector<Cell, Exec> point_cells_;
  mutable std::vector<double> point_beds_;
  mutable Vector<double, Exec> pixel_beds_;
  Kokkos::View<Sample<double>*, HostVisibleSpace<Exec>> point_samples_;
  Vector<Sample<float>, Exec> raster_;
};

template <class Exec>
std::unique_ptr<Model> make_model_on(Case setup, const Options& options) {
  return std::make_unique<DeviceModel<Exec>>(std::move(setup), options);
}

template std::unique_ptr<Model> make_model_on<SKERRY_EXEC>(Case, const Options&);

}  // namespace skerry::shallow_water
