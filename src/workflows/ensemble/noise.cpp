#include "workflows/ensemble/noise.hpp"

#include <skerry/core/require.hpp>

namespace skerry::workflows {
namespace {

constexpr io::netcdf::StoredFormat noise_format{"skerry snow noise file", 1};

}  // namespace

EnsembleNoise::EnsembleNoise(const Communicator& ranks, const EnsembleCase& inputs, Ensemble& snow)
    : ranks_(ranks), case_(inputs), ensemble_(snow) {
  for (const std::uint32_t stream : inputs.config.perturbation.noise_model().streams)
    fields_.emplace_back(snow::detail::perturbed_names[stream]);
  if (inputs.config.replay_noise.empty()) return;
  const io::netcdf::Reader& file = replayed_.emplace(case_.config.replay_noise);
  noise_format.require(file);
  const io::netcdf::Variable time = file.require("time");
  const auto units = io::parse_time_units(time.units);
  SKERRY_REQUIRE(units, file.path() << ": time lacks units such as \"hours since 2009-10-01\"");
  const Time origin = io::on_clock({units->origin, units->zone}, case_.clock.utc_offset);
  const std::vector<double> times = file.read(time);
  for (std::size_t record = 0; record < times.size(); ++record) {
    record_of_step_[std::llround(
        (hours_between(case_.time(0), origin) + times[record] * units->hours) / case_.hours(1))] =
        record;
  }
  for (const std::string& name : fields_) {
    const std::vector<io::netcdf::Dimension> shape = file.require(name).dimensions;
    if (name == fields_[0] && shape.size() == 3 && case_.deck) {
      const io::ueb::Watershed& grid = case_.deck->watershed();
      if (shape[1].length - places() == grid.rows() * grid.columns() - case_.cells())
        extra_places_ = shape[1].length - places();
    }
    SKERRY_REQUIRE(
        shape.size() == 3 && shape[0].length == static_cast<std::int64_t>(times.size()) &&
            shape[1].length == places() + extra_places_ && shape[2].length == case_.members(),
        file.path() << ": " << name << " must have the dimensions time, " << places()
                    << " places and " << case_.members() << " members");
  }
  for (std::int64_t step = case_.period.first; step < case_.period.last; ++step) {
    if (!case_.config.perturbation.is_time_invariant || case_.starts_water_year(step))
      record_of(step);
  }
}

void EnsembleNoise::open_file(const Session& session, OutputSet& files) {
  if (case_.config.save_noise.empty()) return;
  GrowingDataset::Layout layout{"The noise of a snow ensemble", 0, {}};
  layout.texts = {{"format", noise_format.name}};
  layout.numbers = {{"format_version", noise_format.version}};
  for (const std::string& name : fields_) {
    layout.variables.push_back(
        {name,
         {growing_time, {"place", places()}, {"member", case_.members()}},
         io::netcdf::Type::float32,
         {{"long_name", "standard normal noise of " + name}, {"units", "1"}}});
  }
  saved_.emplace(session, case_, files, case_.config.save_noise, layout).extend();
}

std::size_t EnsembleNoise::record_of(std::int64_t step) const {
  const auto found = record_of_step_.find(step);
  SKERRY_REQUIRE(found != record_of_step_.end(), replayed_->path()
                                                     << ": it has no noise for "
                                                     << io::format_time(case_.time(step)));
  return found->second;
}

void EnsembleNoise::supply(std::int64_t first, int count, bool starts_afresh) {
  if (fields_.empty()) return;
  ensemble_.noise().draw(first, count, starts_afresh);
  if (replayed_) {
    ranks_.together([&] { replay(first, count); });
  } else {
    for (const Ensemble::Group& group : ensemble_.groups()) group.packs->sample_noise();
  }
}

void EnsembleNoise::replay(std::int64_t first, int count) {
  const auto members = static_cast<std::size_t>(case_.members());
  for (const Ensemble::Group& group : ensemble_.groups()) {
    if (group.cells == 0) continue;
    std::vector<std::size_t> own(group.cells);  // places in the file
    for (std::int64_t cell = 0; cell < group.cells; ++cell) {
      const std::int64_t index = ensemble_.own_cells().first + cell;
      own[cell] = !group.is_grid()    ? case_.cells() + extra_places_ + group.station(cell)
                  : extra_places_ > 0 ? case_.deck->simulated()[index]
                                      : index;
    }
    const std::size_t from = *std::min_element(own.begin(), own.end());
    const std::size_t width = *std::max_element(own.begin(), own.end()) + 1 - from;
    std::vector<float> noise(group.cells * count * fields_.size() * members);
    for (std::size_t line = 0; line < count * fields_.size(); ++line) {
      const std::int64_t step = first + static_cast<std::int64_t>(line / fields_.size());
      const std::string& name = fields_[line % fields_.size()];
      const std::vector<double> values = replayed_->read(
          replayed_->require(name), {record_of(step), from, 0}, {1, width, members});
      SKERRY_REQUIRE(
          std::all_of(values.begin(), values.end(), [](double z) { return std::fabs(z) < 100; }),
          replayed_->path() << ": " << name << " is missing or far from standard normal at "
                            << io::format_time(case_.time(step)));
      for (std::int64_t cell = 0; cell < group.cells; ++cell) {
        std::copy_n(&values[(own[cell] - from) * members], members,
                    &noise[(cell * count * fields_.size() + line) * members]);
      }
    }
    group.packs->set_noise(count, noise.data());
  }
}

void EnsembleNoise::save(std::int64_t first, int count) {
  if (case_.config.save_noise.empty()) return;
  const int members = case_.members();
  const std::int64_t lines = count * static_cast<std::int64_t>(fields_.size());
  std::vector<float> all = ranks_.gather(
      ensemble_.grid() != nullptr ? ensemble_.grid()->noise(count) : std::vector<float>{});
  ranks_.together([&] {
    if (!saved_) return;
    all.resize(places() * lines * members);
    for (const Ensemble::Group& group : ensemble_.groups()) {
      if (group.is_grid()) continue;
      const std::vector<float> own = group.packs->noise(count);
      for (std::size_t k = 0; k < group.stations.size(); ++k) {
        std::copy_n(&own[k * lines * members], lines * members,
                    &all[(case_.cells() + group.stations[k]) * lines * members]);
      }
    }
    for (std::int64_t step = first, line = 0; step < first + count; ++step) {
      std::vector<Variable::Values> record;
      for (; record.size() < fields_.size(); ++line) {
        std::vector<float> field(places() * members);
        for (std::int64_t place = 0; place < places(); ++place)
          std::copy_n(&all[(place * lines + line) * members], members, &field[place * members]);
        record.emplace_back(std::move(field));
      }
      saved_->add(step, record);
    }
  });
}

}  // namespace skerry::workflows
