#pragma once

// CMake compiles this file once for each SKERRY_EXEC.

#include "shallow_water/maps.hpp"
#include "shallow_water/readout.hpp"
#include "shallow_water/refinement.hpp"
#include "shallow_water/remap.hpp"
#include "shallow_water/stepper.hpp"
#include "shallow_water/tolerance.hpp"

namespace skerry::mesh::water {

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
        forest_(forest_of(ranks, saved, {Hash::automatic, is_timed})),
        stepper_(setup, terrain_, far_field_, forest_) {
    for (int side = 0; side < 4; ++side) {
      const Boundary& boundary = setup.boundaries[side];
      highest_given_[side] =
          boundary.times.empty() ? -HUGE_VAL : highest_level(boundary, boundary.times[0], HUGE_VAL);
    }
    do {
      forest_.timers.time(exec_, Phase::update, [&] {
        par_for("skerry::mesh::set_initial", exec_, forest_.owned(),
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
    const Step taken = stepper_.advance(exec_, time, longest, shortest);
    if (maps_) record_peaks(time + taken.seconds);
    adapt<false>(time + taken.seconds);
    return taken;
  }

  double volume() override {
    return forest_.sum(exec_, forest_.field(depth), true) * setup_.coarse_width() *
           setup_.coarse_height();
  }

  detail::HostCells cells() override {
    const Cells<Exec> all = forest_.cells(exec_);
    const auto own = [&](const auto& column) {
      return download(exec_, head(column, forest_.owned()));
    };
    return {own(all.i), own(all.j), own(all.level)};
  }

  std::vector<double> field(Field which) const override {
    return download(exec_, head(forest_.partition.fields[which].now, forest_.owned()));
  }

  std::vector<std::int32_t> neighbours(int side) override {
    const auto indices = uninitialized<Column<Exec>>("skerry::mesh::indices", forest_.size());
    const auto found = uninitialized<Column<Exec>>("skerry::mesh::neighbours", forest_.owned());
    par_for("skerry::mesh::count_cells", exec_, forest_.owned(),
            detail::CountFrom<std::int32_t>{indices, forest_.first_index()});
    forest_.exchange(exec_, std::vector{span(indices)});
    par_for("skerry::mesh::global_neighbours", exec_, forest_.owned(),
            GlobalNeighbours{forest_.topology(), indices.data(), side, found.data()});
    return download(exec_, found);
  }

  std::vector<Sample<double>> at(const std::vector<std::array<double, 2>>& points) override {
    return sample(keys_of(points), points.size(), point_samples_);
  }

  std::vector<double> bed_at(const std::vector<std::array<double, 2>>& points) override {
    const auto heights = uninitialized<Vector<double, Exec>>("skerry::mesh::bed", points.size());
    par_for("skerry::mesh::bed_at_points", exec_, points.size(),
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
    par_for("skerry::mesh::list_bed", exec_, pixels(),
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
  State state() const { return state_of(forest_); }
  double* spare(Field field, std::int64_t count) {
    return forest_.partition.fields[field].spare(exec_, count).data();
  }

  const detail::Key* keys_of(const std::vector<std::array<double, 2>>& points) {
    const int finest = setup_.domain.max_level;
    const Frame& frame = terrain_.frame;
    const auto position = [&](double coarse, std::int64_t cells) {
      return detail::spread(clamp<std::int64_t>(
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

  template <bool IsStart>
  void set_flags(double time) {
    if (setup_.criterion == Criterion::wave) {
      grow(exec_, marks_, "skerry::mesh::marks", forest_.size());
      par_for("skerry::mesh::mark_waves", exec_, forest_.size(),
              MarkWaves{forest_.topology(), terrain_.initial, constants_, state(), tolerance_,
                        marks_.data()});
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
    par_for("skerry::mesh::set_flags", exec_, forest_.owned(), kernel);
  }

  template <bool IsStart>
  bool adapt(double time) {
    if (setup_.domain.max_level == 0) return false;
    const State old = state();
    forest_.exchange(exec_, std::vector{forest_.field(depth), forest_.field(discharge_x),
                                        forest_.field(discharge_y), forest_.field(bed)});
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
      par_for("skerry::mesh::record_peaks", exec_, forest_.owned(),
              RecordPeaks{maps_->pyramids(), forest_.topology(), terrain_.initial, constants_,
                          state(), time, setup_.arrival_change});
    });
  }

  template <class Real>
  std::vector<Sample<Real>> sample(const detail::Key* keys, std::int64_t count,
                                   Vector<Sample<Real>, Exec>& samples) const {
    reserve(samples, "skerry::mesh::samples", count);
    par_for("skerry::mesh::take_samples", exec_, count,
            TakeSamples<Real>{forest_.curve(), forest_.topology(), state(), keys, terrain_.frame,
                              setup_.raster_level, samples.data()});
    return download(exec_, head(samples, count));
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
  Stepper<Exec> stepper_;
  detail::Adapter<Exec> adapter_;
  std::optional<MapKeeper<Exec>> maps_;
  Vector<Flag, Exec> marks_;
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
