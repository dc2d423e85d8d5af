#pragma once

// CMake compiles this file once for each SKERRY_EXEC.

#include "core/host_threads.hpp"
#include "shallow_water/maps.hpp"
#include "shallow_water/refinement.hpp"
#include "shallow_water/remap.hpp"
#include "shallow_water/stepper.hpp"

namespace skerry::shallow_water {

/// Of two ranks' samples of one place, that of the rank that owns it.
inline constexpr auto the_owned = [](const auto& a, const auto& b) { return b.level >= 0 ? b : a; };

template <class Exec>
class DeviceModel final : public Model {
 public:
  DeviceModel(Case setup, const std::vector<double>& crests, const Options& options)
      : Model(std::move(setup)),
        constants_{setup_.gravity, setup_.dry_depth},
        terrain_(setup_),
        patches_(upload(exec_, "skerry::shallow_water::patches", setup_.patches)),
        initial_{terrain_.bed_of(exec_, setup_.bed, crests),
                 terrain_.pyramid_of(exec_, setup_.level), terrain_.pyramid_of(exec_, setup_.u),
                 terrain_.pyramid_of(exec_, setup_.v), patches_},
        far_field_(far_field_of(exec_, setup_, initial_, constants_, far_faces_)),
        tolerance_(tolerance_of(exec_, setup_, initial_, constants_, far_field_)),
        regions_(upload(exec_, "skerry::shallow_water::regions", setup_.regions)),
        forest_(forest_of(options)),
        stepper_(setup_, forest_, step_parameters()) {
    for (int side = 0; side < 4; ++side) {
      const Boundary& boundary = setup_.boundaries[side];
      highest_given_[side] =
          boundary.times.empty() ? -HUGE_VAL : highest_level(boundary, boundary.times[0], HUGE_VAL);
    }
    const Checkpoint* restart = options.restart;
    do {
      forest_.timers.time(exec_, Phase::update, [&] {
        set_initial(exec_, forest_, initial_, constants_, restart != nullptr);
      });
    } while (restart == nullptr && adapt<true>(0));
    totals_ = restart != nullptr ? restart->totals : Totals{0, 0, 0, 0, volume(), 0};
    if (!setup_.keeps_maps) return;
    maps_.emplace(exec_, initial_.bed, setup_.pixel_level());
    restart != nullptr ? maps_->load(exec_, restart->maps) : record_peaks(0);
  }
  ~DeviceModel() override { exec_.fence(); }

  std::int64_t total_cells() const override { return forest_.total(); }
  mesh::HashReport hash_report() const override { return forest_.report(); }
  double tolerance() const override { return tolerance_; }

  double volume() override {
    return forest_.sum(exec_, forest_.field(depth), true) * setup_.coarse_width() *
           setup_.coarse_height();
  }

  State state() const override {
    const mesh::Cells<Exec> cells = forest_.cells(exec_);
    const auto own = [&](const auto& all) { return download(exec_, head(all, forest_.owned())); };
    const auto field = [&](Field which) { return own(forest_.partition.fields[which].now); };
    return {own(cells.i),       own(cells.j),       own(cells.level), field(depth),
            field(discharge_x), field(discharge_y), field(bed)};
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
    auto samples = sample(finest_cells_at(points), points.size(), point_samples_);
    for (const auto& other : forest_.ranks().gather_all(samples)) join(samples, other, the_owned);
    return samples;
  }

  std::vector<double> bed_at(const std::vector<Point>& points) const override {
    return bed_heights(finest_cells_at(points), points.size());
  }

  std::vector<Sample<float>> raster() override {
    Vector<Sample<float>, Exec> samples;
    return on_root(sample({}, pixels(), samples), the_owned);
  }

  Maps maps() override {
    if (!maps_) return {};
    Maps own = maps_->read(exec_);
    return {on_root(std::move(own.max_depth), [](double a, double b) { return max(a, b); }),
            on_root(std::move(own.arrival_time), [](double a, double b) { return min(a, b); })};
  }

  std::vector<double> raster_bed() const override { return bed_heights({}, pixels()); }

  void time_output(const std::function<void()>& work) override {
    forest_.timers.time(exec_, Phase::output, work);
  }
  std::vector<mesh::PhaseTime> timings() override {
    return forest_.timers.summary(forest_.ranks());
  }

  // These two are of the `listed` cells, or else of the pixels. They are public for nvcc, since
  // they hold device lambdas.

  std::vector<double> bed_heights(const Span<const Cell>& listed, std::int64_t count) const {
    const auto heights = uninitialized<Vector<double, Exec>>("skerry::shallow_water::bed", count);
    const Bed ground = initial_.bed;
    const int level = setup_.pixel_level();
    par_for(
        "skerry::shallow_water::list_bed", exec_, count, KOKKOS_LAMBDA(std::int64_t k) {
          heights[k] =
              ground.mean(listed.size() > 0 ? listed[k] : ground.geometry.in_grid(k, level));
        });
    return download(exec_, heights);
  }

  /// Of this rank's cells; the others have the level -1.
  template <class Real>
  std::vector<Sample<Real>> sample(const Span<const Cell>& listed, std::int64_t count,
                                   Vector<Sample<Real>, Exec>& samples) const {
    reserve(samples, "skerry::shallow_water::samples", count);
    const mesh::detail::Curve curve = forest_.curve();
    const Topology topology = forest_.topology();
    const Geometry geometry = initial_.bed.geometry;
    const Fields water = fields();
    const int level = setup_.pixel_level();
    par_for(
        "skerry::shallow_water::take_samples", exec_, count, KOKKOS_LAMBDA(std::int64_t k) {
          const Cell c = listed.size() > 0 ? listed[k] : geometry.in_grid(k, level);
          const auto id = mesh::detail::id_of(c.i, c.j, curve.grid.max_level - c.level);
          const auto key = mesh::detail::first_key(id) + mesh::detail::area_of(id) / 4 * 3;
          samples[k] = {0, 0, 0, 0, -1};
          if (curve.owned == 0 || key < curve.first || key > curve.last) return;
          std::int64_t uncounted = 0;
          const std::int32_t cell = curve.locate(key, uncounted);
          samples[k] = {Real(water.h[cell]), Real(water.qx[cell]), Real(water.qy[cell]),
                        Real(water.b[cell]), topology.level(cell)};
        });
    return download(exec_, head(samples, count));
  }

 private:
  double take_step(double longest) override {
    const Region region("skerry::shallow_water::step");
    const double seconds = stepper_.advance(exec_, longest, totals_);
    if (maps_) record_peaks(time() + seconds);
    adapt<false>(time() + seconds);
    return seconds;
  }

  Forest<Exec> forest_of(const Options& options) const {
    const Communicator& ranks = options.ranks;
    const mesh::Options hashing{mesh::Hash::automatic, options.is_timed};
    if (options.restart == nullptr) return {exec_, ranks, setup_.domain, field_count, hashing};
    const State& saved = options.restart->state;
    const auto sent = [&](const auto& column) {
      return upload(exec_, "skerry::shallow_water::restart", column);
    };
    const mesh::Cells<Exec> cells{sent(saved.i), sent(saved.j), sent(saved.level)};
    const auto h = sent(saved.h);
    return {exec_, ranks, setup_.domain, cells, {h, sent(saved.qx), sent(saved.qy), h}, hashing};
  }

  StepParameters step_parameters() {
    const Pyramid manning = terrain_.pyramid_of(exec_, setup_.manning);
    const double per_dx = 1 / setup_.coarse_width();
    const double per_dy = 1 / setup_.coarse_height();
    return {{}, initial_.bed, constants_, manning, far_field_, {}, per_dx, per_dy};
  }

  std::int64_t pixels() const { return setup_.pixels().columns * setup_.pixels().rows; }
  Fields fields() const { return fields_of(forest_); }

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

  Span<const Cell> finest_cells_at(const std::vector<Point>& points) const {
    const int finest = setup_.domain.max_level;
    const Geometry& geometry = initial_.bed.geometry;
    const auto position = [&](double coarse, std::int64_t count) {
      const auto last = static_cast<double>((count << finest) - 1);
      return static_cast<std::uint32_t>(clamp(std::ldexp(coarse, finest), 0.0, last));
    };
    std::vector<Cell> cells;
    for (const auto& [x, y] : points) {
      SKERRY_REQUIRE(setup_.extent.contains(x, y),
                     "the point x = " << x << ", y = " << y << " lies outside the domain");
      cells.push_back({position((x - geometry.west) / geometry.dx, geometry.nx),
                       position((y - geometry.south) / geometry.dy, geometry.ny), finest});
    }
    refill(exec_, point_cells_, "skerry::shallow_water::points", cells);
    return head(point_cells_, cells.size());
  }

  template <bool IsStart>
  void flag_cells(double now) {
    const Topology topology = forest_.topology();
    if (setup_.criterion == Criterion::wave) {
      grow(exec_, marks_, "skerry::shallow_water::marks", forest_.size());
      par_for("skerry::shallow_water::mark_waves", exec_, forest_.size(),
              MarkWaves{topology, initial_, constants_, fields(), tolerance_, marks_});
    }
    FlagCells<IsStart> kernel{topology,   initial_, constants_, fields(), setup_.criterion,
                              tolerance_, marks_,   regions_,   now,      forest_.flags()};
    for (int side = 0; side < 4; ++side) {
      kernel.boundaries[side] = boundary_at(setup_.boundaries[side], now);
      kernel.highest_given[side] = highest_given_[side];
    }
    par_for("skerry::shallow_water::flag_cells", exec_, forest_.owned(), kernel);
  }

  template <bool IsStart>
  bool adapt(double now) {
    if (setup_.domain.max_level == 0) return false;
    const Fields old = fields();
    forest_.exchange(exec_, std::vector{old.h, old.qx, old.qy, old.b});
    forest_.timers.time(exec_, Phase::flagging, [&] { flag_cells<IsStart>(now); });
    return adapter_.adapt(exec_, forest_, [&](std::int64_t count, const auto& remap) {
      const auto spare = [&](Field k) { return forest_.partition.fields[k].spare(exec_, count); };
      const Fields next{spare(depth), spare(discharge_x), spare(discharge_y), spare(bed)};
      remap(ConservativeRemap{forest_.topology(), initial_.bed, constants_, old, next});
    });
  }

  void record_peaks(double now) {
    forest_.timers.time(exec_, Phase::output, [&] {
      par_for("skerry::shallow_water::record_peaks", exec_, forest_.owned(),
              RecordPeaks{maps_->pyramids(), forest_.topology(), initial_, constants_, fields(),
                          now, setup_.arrival_change});
    });
  }

  Exec exec_;
  Constants constants_;
  Terrain<Exec> terrain_;
  Vector<Patch, Exec> patches_;
  Initial initial_;
  Vector<Primitive, Exec> far_faces_;
  FarField far_field_;
  std::array<double, 4> highest_given_ = {};
  double tolerance_;
  Vector<RefinementRegion, Exec> regions_;
  mutable Forest<Exec> forest_;  ///< for the workspace of cells()
  Stepper<Exec> stepper_;
  mesh::detail::Adapter<Exec> adapter_;
  std::optional<MapRecorder<Exec>> maps_;
  Vector<Flag, Exec> marks_;
  mutable Vector<Cell, Exec> point_cells_;
  Vector<Sample<double>, Exec> point_samples_;
};

template <class Exec>
std::unique_ptr<Model> make_model_on(Case setup, const std::vector<double>& crests,
                                     const Options& options) {
  return std::make_unique<DeviceModel<Exec>>(std::move(setup), crests, options);
}

template std::unique_ptr<Model> make_model_on<SKERRY_EXEC>(Case, const std::vector<double>&,
                                                           const Options&);

}  // namespace skerry::shallow_water
