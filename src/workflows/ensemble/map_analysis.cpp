#include "workflows/ensemble/map_analysis.hpp"

namespace skerry::workflows {
namespace {

/// The cell with a value that is nearest to a fixed place in the block from `first` up to `last`;
/// -1 if there is none. Offsets by the golden ratio keep the places from lining up in one column.
std::int64_t sampled_cell(const std::vector<double>& values, std::int64_t block, std::int64_t first,
                          std::int64_t last) {
  const std::int64_t middle = first + (last - first) * (block * 618034 % 1000000) / 1000000;
  for (std::int64_t distance = 0; distance < last - first; ++distance) {
    for (const std::int64_t cell : {middle + distance, middle - distance}) {
      if (cell >= first && cell < last && !std::isnan(values[cell])) return cell;
    }
  }
  return -1;
}

}  // namespace

MapComparison::MapComparison(const EnsembleCase& inputs, const Ensemble& snow, std::int64_t step)
    : case_(inputs), snow_(snow) {
  const auto [first, last] = inputs.map_records.equal_range(step);
  if (first == last) return;
  snow.ranks().together([&, first = first, last = last] {
    for (auto at = first; at != last; ++at)
      maps_.push_back({&at->second, at->second.maps->read(at->second.record).values});
  });
  const auto stations = static_cast<int>(inputs.config.observe.size() * inputs.stations.size());
  for (const Map& map : maps_) {
    for (std::int64_t block = 0; block < sample_size; ++block) {
      const std::int64_t cell =
          sampled_cell(map.values, block, block * inputs.cells() / sample_size,
                       (block + 1) * inputs.cells() / sample_size);
      if (cell < 0) continue;
      sample_.push_back({cell, observation(map, cell), {}});
      sample_.back().observed.series =
          stations + static_cast<int>(map.record->source * sample_size + block);
    }
  }
  refresh();
}

SnowObservation MapComparison::observation(const Map& map, std::int64_t cell) const {
  const ObserveConfig& observe = case_.config.observe[map.record->source];
  return {-1,
          map.record->source,
          observe.variable,
          map.values[cell],
          observe.error.sigma(map.values[cell]),
          case_.swe_per_unit(observe),
          map.record->is_assimilated};
}

MemberSnow MapComparison::members(std::int64_t cell) const {
  const auto part = [&](const std::vector<double>& all) {
    if (all.empty()) return all;
    const auto first = all.begin() + (cell - snow_.own_cells().first) * case_.members();
    return std::vector(first, first + case_.members());
  };
  return {part(own_.swe), part(own_.depth)};
}

void MapComparison::refresh() {
  own_ = {snow_.grid()->swe(),
          case_.observes_depth() ? snow_.grid()->depth() : std::vector<double>{}};
  std::vector<double> mine;  // of each pixel, its place in the sample and then its members
  for (std::size_t k = 0; k < sample_.size(); ++k) {
    const std::int64_t own = sample_[k].cell - snow_.own_cells().first;
    if (own < 0 || own >= snow_.own_cells().count) continue;
    mine.push_back(static_cast<double>(k));
    for (const double value : sample_[k].observed.predicted(members(sample_[k].cell)))
      mine.push_back(value);
  }
  for (const std::vector<double>& part : snow_.ranks().gather_all(mine)) {
    for (auto at = part.begin(); at != part.end(); at += 1 + case_.members())
      sample_[static_cast<std::size_t>(*at)].predicted.assign(at + 1, at + 1 + case_.members());
  }
}

void MapComparison::for_each_pixel(const Visit& visit) const {
  const CellRange cells = snow_.own_cells();
  for (const Map& map : maps_) {
    for (std::int64_t cell = cells.first; cell < cells.first + cells.count; ++cell) {
      if (!map.record->is_assimilated || std::isnan(map.values[cell])) continue;
      const MemberSnow snow = members(cell);
      CellObservation pixel{cell, observation(map, cell), {}};
      pixel.predicted = pixel.observed.predicted(snow);
      visit(pixel, pixel.observed.swe_per_unit_of(snow));
    }
  }
}

ensemble::Analysis with_own_observations(const EnsembleCase& inputs, CellRange cells,
                                         ensemble::Analysis shared,
                                         std::vector<OwnObservations> own) {
  if (own.empty()) return shared;
  // Such a cell is analysed at a place beyond the reach of all others, with its observations.
  constexpr double widest = 1e5;  // [km], whose taper is 1 over any basin
  shared.localisation.radius = min(shared.localisation.radius, widest);
  if (shared.method == ensemble::Analysis::Method::enkf)  // which knows no places
    shared.method = ensemble::Analysis::Method::letkf;
  for (std::int64_t k = 0; k < cells.count; ++k) {
    const assim::Position apart{3 * widest * static_cast<double>(k + 1), 0, 0};
    shared.places.push_back(
        own[k].observations.empty() ? inputs.geography->positions[cells.first + k] : apart);
    for (assim::Observation& observation : own[k].observations) {
      observation.position = apart;
      shared.observations.push_back(std::move(observation));
    }
  }
  return shared;
}

}  // namespace skerry::workflows
