#include "workflows/ensemble/noise_source.hpp"

#include "io/time_text.hpp"
#include "workflows/ensemble/layouts.hpp"

#include <skerry/core/require.hpp>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

constexpr StoredFormat noise_format{"skerry snow noise file", 1};

}  // namespace

std::int64_t next_water_year(const Scene& scene, std::int64_t step) {
  const Date date = date_of(scene.time(step).day);
  return scene.period.timeline.step_from(
      {day_number({date.year + (date.month >= 10 ? 1 : 0), 10, 1}), 0});
}

NoiseSource::NoiseSource(const Session& session, const Scene& scene, Population& population)
    : ranks_(session.ranks()), scene_(scene), population_(population) {
  for (const std::uint32_t stream : scene.config.perturbation.noise_model().streams)
    fields_.emplace_back(snow::detail::perturbed_names[stream]);
  if (!scene.config.replay_noise.empty()) open_replay();
  if (scene.config.save_noise.empty() || !session.is_root()) return;
  std::vector<netcdf::Definition> variables = {time_variable(scene),
                                               member_variable(scene.members())};
  for (const std::string& name : fields_) {
    variables.push_back(
        record_variable(name, {growing_time, {"place", places()}, {"member", scene.members()}},
                        netcdf::Type::float32,
                        {{"long_name", "standard normal noise of " + name}, {"units", "1"}}));
  }
  netcdf::Attributes attributes = provenance(session, scene);
  attributes.emplace_back("format", noise_format.name);
  saved_.emplace(scene.config.save_noise, variables, attributes,
                 netcdf::Numbers{{"format_version", noise_format.version}}, netcdf::Netcdf4{});
  write_members(*saved_, scene.members());
}

void NoiseSource::open_replay() {
  const netcdf::Reader& file = replayed_.emplace(scene_.config.replay_noise);
  noise_format.require(file);
  const netcdf::Variable time = file.require("time");
  const auto units = io::parse_time_units(time.units);
  SKERRY_REQUIRE(units, file.path() << ": time lacks units such as \"hours since 2009-10-01\"");
  const Time origin = io::on_clock({units->origin, units->zone}, scene_.clock.utc_offset);
  const std::vector<double> times = file.read(time);
  for (std::size_t record = 0; record < times.size(); ++record) {
    record_of_step_[std::llround(
        (hours_between(scene_.time(0), origin) + times[record] * units->hours) / scene_.hours(1))] =
        record;
  }
  for (const std::string& name : fields_) {
    const std::vector<netcdf::Dimension> shape = file.require(name).dimensions;
    if (name == fields_[0] && shape.size() == 3 && scene_.deck) {
      const io::ueb::Watershed& grid = scene_.deck->watershed();
      if (shape[1].length - places() == grid.rows() * grid.columns() - scene_.cells())
        extra_places_ = shape[1].length - places();
    }
    SKERRY_REQUIRE(
        shape.size() == 3 && shape[0].length == static_cast<std::int64_t>(times.size()) &&
            shape[1].length == places() + extra_places_ && shape[2].length == scene_.members(),
        file.path() << ": " << name << " must have the dimensions time, " << places()
                    << " places and " << scene_.members() << " members");
  }
  for (std::int64_t step = scene_.period.first; step < scene_.period.last; ++step) {
    if (!scene_.config.perturbation.is_time_invariant || starts_water_year(scene_, step))
      record_of(step);
  }
}

std::size_t NoiseSource::record_of(std::int64_t step) const {
  const auto found = record_of_step_.find(step);
  SKERRY_REQUIRE(found != record_of_step_.end(), replayed_->path()
                                                     << ": it has no noise for "
                                                     << io::format_time(scene_.time(step)));
  return found->second;
}

void NoiseSource::supply(std::int64_t first, int count, bool starts_afresh) {
  if (fields_.empty()) return;
  population_.noise().draw(first, count, starts_afresh);
  if (replayed_) {
    ranks_.together([&] { replay(first, count); });
  } else {
    for (const Population::Group& group : population_.groups()) group.packs->sample_noise();
  }
  if (!scene_.config.save_noise.empty()) save(first, count);
}

std::int64_t NoiseSource::place_of(const Population::Group& group, std::int64_t cell) const {
  if (!group.is_grid())
    return scene_.cells() + extra_places_ + group.stations[cell % group.stations.size()];
  const std::int64_t index = population_.own_cells().first + cell;
  return extra_places_ > 0 ? scene_.deck->simulated()[index] : index;
}

void NoiseSource::replay(std::int64_t first, int count) {
  const auto members = static_cast<std::size_t>(scene_.members());
  for (const Population::Group& group : population_.groups()) {
    std::vector<std::size_t> own(group.cells);
    for (std::int64_t cell = 0; cell < group.cells; ++cell) own[cell] = place_of(group, cell);
    const std::size_t from = own.empty() ? 0 : *std::min_element(own.begin(), own.end());
    const std::size_t width =
        own.empty() ? 0 : *std::max_element(own.begin(), own.end()) + 1 - from;
    std::vector<float> noise(group.cells * count * fields_.size() * members);
    for (std::size_t line = 0; line < count * fields_.size() && width > 0; ++line) {
      const std::int64_t step = first + static_cast<std::int64_t>(line / fields_.size());
      const std::string& name = fields_[line % fields_.size()];
      const std::vector<double> values = replayed_->read(
          replayed_->require(name), {record_of(step), from, 0}, {1, width, members});
      SKERRY_REQUIRE(
          std::all_of(values.begin(), values.end(), [](double z) { return std::fabs(z) < 100; }),
          replayed_->path() << ": " << name << " is missing or far from standard normal at "
                            << io::format_time(scene_.time(step)));
      for (std::int64_t cell = 0; cell < group.cells; ++cell) {
        std::copy_n(&values[(own[cell] - from) * members], members,
                    &noise[(cell * count * fields_.size() + line) * members]);
      }
    }
    group.packs->set_noise(count, noise.data());
  }
}

void NoiseSource::save(std::int64_t first, int count) {
  const int members = scene_.members();
  const std::int64_t lines = count * static_cast<std::int64_t>(fields_.size());
  std::vector<float> all = ranks_.gather(
      population_.grid() != nullptr ? population_.grid()->noise(count) : std::vector<float>{});
  ranks_.together([&] {
    if (!saved_) return;
    all.resize(places() * lines * members);
    for (const Population::Group& group : population_.groups()) {
      const std::vector<float> own =
          group.is_grid() ? std::vector<float>{} : group.packs->noise(count);
      for (std::size_t k = 0; k < group.stations.size(); ++k) {
        std::copy_n(&own[k * lines * members], lines * members,
                    &all[(scene_.cells() + group.stations[k]) * lines * members]);
      }
    }
    std::vector<float> record(places() * members);
    for (std::int64_t step = first, line = 0; step < first + count; ++step, ++records_saved_) {
      write_time(*saved_, records_saved_, scene_, step);
      for (const std::string& name : fields_) {
        for (std::int64_t place = 0; place < places(); ++place)
          std::copy_n(&all[(place * lines + line) * members], members, &record[place * members]);
        saved_->write(name, records_saved_, 1, record.data());
        ++line;
      }
    }
  });
}

void NoiseSource::keep_partial() {
  if (saved_) saved_->keep_partial();
}

void NoiseSource::commit() {
  if (saved_) saved_->commit();
}

}  // namespace skerry::workflows
