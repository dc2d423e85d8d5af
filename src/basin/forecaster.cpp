#include "basin/forecaster.hpp"

#include "assim/scores.hpp"
#include "assim/tables.hpp"
#include "runoff/checks.hpp"

#include <skerry/core/random.hpp>

#include <algorithm>
#include <numeric>

namespace skerry::basin {
namespace {

/// Of values as [row][member].
template <class T>
std::vector<T> chosen_members(const std::vector<T>& values, int members,
                              const std::vector<int>& parents) {
  std::vector<T> chosen;
  chosen.reserve(values.size() / members * parents.size());
  for (std::size_t first = 0; first < values.size(); first += members) {
    for (const int parent : parents) chosen.push_back(values[first + parent]);
  }
  return chosen;
}

std::vector<double> row_of(const std::vector<double>& values, int row, int members) {
  return {values.begin() + row * members, values.begin() + (row + 1) * members};
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Multiplies values as [outer][k][inner] by a lower triangular matrix over k.
void mix(std::vector<double>& values, const std::vector<double>& lower, std::size_t order,
         std::size_t inner) {
  for (std::size_t outer = 0; outer < values.size(); outer += order * inner) {
    for (std::size_t item = outer; item < outer + inner; ++item) {
      for (std::size_t i = order; i-- > 0;) {
        double sum = 0;
        for (std::size_t j = 0; j <= i; ++j) sum += lower[i * order + j] * values[item + j * inner];
        values[item + i * inner] = sum;
      }
    }
  }
}

double shown_by(const Snowpack& pack, SnowObservation::Kind kind) {
  if (kind == SnowObservation::Kind::cover) return pack.patch.swe > 0 ? pack.cover : 0;
  return kind == SnowObservation::Kind::swe ? pack.swe() : pack.depth;
}

}  // namespace

Forecaster::Forecaster(Model& model, const Setup& setup, const Parameters& parameters,
                       const Filter& filter)
    : model_(model), setup_(setup), parameters_(parameters), filter_(filter) {
  std::vector<double> correlations;
  for (const assim::Position& a : filter.positions) {
    for (const assim::Position& b : filter.positions) {
      const double distance = std::hypot(a.x - b.x, a.y - b.y);
      // Just below 1 between gauges that coincide, so that the matrix has a factor.
      correlations.push_back(&a == &b ? 1 : (1 - 1e-6) * std::exp(-distance / filter.length_km));
    }
  }
  spatial_mixing_ = assim::detail::cholesky_factor(correlations, setup.gauges);
}

Ensemble Forecaster::start_at(int row) const {
  return {row,
          std::vector<Snowpack>(setup_.units.size()),
          initial_river(setup_, {parameters_}),
          {},
          std::vector<assim::detail::ErrorCorrection>(setup_.gauges)};
}

void Forecaster::simulate(Ensemble& single, int row) const {
  if (row == single.row) return;
  model_.melt({parameters_}, {single.row}, row - single.row, {}, single.packs, nullptr);
  model_.drain({parameters_}, 0, row - single.row, single.river, nullptr);
  single.row = row;
}

Ensemble Forecaster::copies_of(const Ensemble& from, const std::vector<int>& parents) const {
  const int members = from.river.members;
  return {from.row,
          chosen_members(from.packs, members, parents),
          {static_cast<int>(parents.size()), from.river.past_days,
           chosen_members(from.river.values, members, parents)},
          chosen_members(from.noise, members, parents),
          from.corrections};
}

double Forecaster::normal(Stream stream, int row, std::size_t index, int member) const {
  const auto [first, second] = uniform_pair(
      filter_.seed,
      {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(member),
       static_cast<std::uint32_t>(filter_.first_day + row), static_cast<std::uint32_t>(stream)});
  return std::sqrt(-2 * std::log(first)) * std::cos(2 * M_PI * second);
}

/// The noise is autoregressive in time.
std::vector<Anomaly> Forecaster::draw_anomalies(Ensemble& members, int days, Stream stream) const {
  using snow::detail::Perturbed;
  const int count = members.river.members;
  if (filter_.members == 1) return {};
  const std::size_t items = setup_.gauges * count;
  std::vector<Anomaly> anomalies;
  anomalies.reserve(days * items);
  std::vector<double> fresh(snow::detail::perturbed_count * items);
  for (int day = 0; day < days; ++day) {
    for (std::size_t k = 0; k < fresh.size(); ++k)
      fresh[k] = normal(stream, members.row + day, k / count, static_cast<int>(k % count));
    mix(fresh, filter_.mixing, snow::detail::perturbed_count, items);
    mix(fresh, spatial_mixing_, setup_.gauges, count);
    const double memory = members.noise.empty() ? 0 : std::exp(-24 / filter_.time_hours);
    members.noise.resize(fresh.size());
    for (std::size_t k = 0; k < fresh.size(); ++k)
      members.noise[k] = memory * members.noise[k] + std::sqrt(1 - squared(memory)) * fresh[k];
    for (std::size_t item = 0; item < items; ++item) {
      const auto of = [&](Perturbed variable) {
        const auto k = static_cast<std::size_t>(variable);
        const double spread = filter_.spreads[k], noise = members.noise[k * items + item];
        return static_cast<float>(variable == Perturbed::temperature ||
                                          variable == Perturbed::longwave
                                      ? spread * noise
                                      : lognormal_factor(lognormal_scale(spread), noise));
      };
      anomalies.push_back({of(Perturbed::temperature), of(Perturbed::precipitation),
                           of(Perturbed::shortwave), of(Perturbed::longwave), of(Perturbed::wind),
                           of(Perturbed::humidity)});
    }
  }
  return anomalies;
}

void Forecaster::assimilate(Ensemble& members, int row) const {
  const std::vector<Parameters> parameters(filter_.members, parameters_);
  const bool updates = filter_.method != Filter::Method::none && filter_.members > 1;
  while (members.row < row) {
    if (updates) update_snow(members);
    const auto next = std::find_if(filter_.snow.begin(), filter_.snow.end(),
                                   [&](const auto& seen) { return seen.row > members.row; });
    const int days = (next == filter_.snow.end() ? row : min(next->row, row)) - members.row;
    model_.melt(parameters, std::vector<int>(filter_.members, members.row), days,
                draw_anomalies(members, days, Stream::weather), members.packs, nullptr);
    for (int day = 0; day < days; ++day, ++members.row) {
      const std::vector<double> flow = model_.drain(parameters, day, 1, members.river, nullptr);
      if (updates) update_river(members, flow);
    }
  }
}

std::vector<double> Forecaster::predict(const Ensemble& members, const std::vector<int>& first_rows,
                                        int days) const {
  std::vector<int> parents(first_rows.size());
  for (std::size_t k = 0; k < parents.size(); ++k)
    parents[k] = static_cast<int>(k) % filter_.members;
  Ensemble traces = copies_of(members, parents);
  const std::vector<Parameters> parameters(parents.size(), parameters_);
  model_.melt(parameters, first_rows, days, draw_anomalies(traces, days, Stream::traces),
              traces.packs, nullptr);
  std::vector<double> flow = model_.drain(parameters, 0, days, traces.river, nullptr);
  const auto count = static_cast<std::ptrdiff_t>(parents.size());
  auto next = flow.begin();
  for (int day = 0; day < days; ++day) {
    for (const assim::detail::ErrorCorrection& correction : members.corrections) {
      const std::vector<double> own(next, next + count);
      const std::vector<double> corrected =
          correction.applied(own, mean_of(own), members.row + day);
      next = std::copy(corrected.begin(), corrected.end(), next);
    }
  }
  return flow;
}

bool Forecaster::add_observation(Analysis& analysis, assim::Observation observation) const {
  const assim::detail::Distribution predicted(observation.predicted);
  if (squared(observation.value - predicted.mean()) >
      squared(filter_.reject_sigma) * (squared(observation.sigma) + predicted.variance()))
    return false;
  analysis.observations.push_back(std::move(observation));
  return true;
}

void Forecaster::analyse(std::vector<double>& state, Analysis& analysis, Stream stream,
                         int row) const {
  analysis.spreading = filter_.spreading;
  for (std::size_t k = 0; k < analysis.observations.size(); ++k) {
    for (int member = 0; member < filter_.members && filter_.method == Filter::Method::enkf;
         ++member)
      analysis.normals.push_back(normal(stream, row, k, member));
  }
  model_.analyse(state, filter_.members, analysis);
}

void Forecaster::update_river(Ensemble& members, const std::vector<double>& flow) const {
  constexpr double store_noise = 0.05;  // a day, for the soil model's own errors
  const int count = filter_.members;
  Analysis analysis;
  std::vector<int> used;
  for (int gauge = 0; gauge < setup_.gauges; ++gauge) {
    const double seen = filter_.flow[members.row * setup_.gauges + gauge];
    const GaugeError& error = filter_.errors[gauge];
    if (!(seen >= 0) || !error.is_assimilated) continue;
    const std::vector<double> own = row_of(flow, gauge, count);
    // An error that followed the reading alone would trust the low readings most.
    const double scale = (seen + mean_of(own)) / 2;
    if (add_observation(analysis, {{}, seen, max(error.least, error.relative * scale), own}))
      used.push_back(gauge);
  }
  if (analysis.observations.empty()) return;
  std::vector<double>& values = members.river.values;
  values.insert(values.begin(), flow.begin(), flow.end());  // to learn what error the update leaves
  analyse(values, analysis, Stream::flow, members.row);
  for (std::size_t k = 0; k < used.size(); ++k) {
    const assim::Observation& seen = analysis.observations[k];
    members.corrections[used[k]].add(members.row, seen.value - mean_of(seen.predicted),
                                     seen.value - mean_of(row_of(values, used[k], count)));
  }
  values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(flow.size()));

  const std::size_t items = setup_.zones * count;
  const runoff::Stores capacity = runoff::detail::capacities(parameters_);
  for (double& value : values) value = positive_part(value);
  for (std::size_t k = 0; k < runoff::store_count * items; ++k) {
    const auto store = runoff::detail::soil_stores[k / items].member;
    if (store == &runoff::Stores::uzfwc || store == &runoff::Stores::lzfsc ||
        store == &runoff::Stores::lzfpc) {
      values[k] *= lognormal_factor(
          store_noise, normal(Stream::stores, members.row, k / count, static_cast<int>(k % count)));
    }
    values[k] = min(values[k], capacity.*store);
    if (store == &runoff::Stores::adimc)
      values[k] = clamp(values[k], values[k % items], values[k % items] + capacity.lztwc);
  }
}

void Forecaster::update_snow(Ensemble& members) const {
  const int count = filter_.members;
  const auto position_of = [&](const Unit& unit) {
    return assim::Position{filter_.positions[unit.gauge].x, filter_.positions[unit.gauge].y,
                           unit.elevation};
  };
  Analysis analysis;
  for (const SnowObservation& seen : filter_.snow) {
    if (seen.row != members.row) continue;
    assim::Observation observation{{}, seen.value, seen.sigma, std::vector<double>(count)};
    double area = 0;
    for (std::size_t k = 0; k < setup_.units.size(); ++k) {
      if (seen.unit != SnowObservation::whole_basin && seen.unit != static_cast<int>(k)) continue;
      area += setup_.units[k].area_km2;
      const auto add = [share = setup_.units[k].area_km2 / area](double& mean, double value) {
        mean += share * (value - mean);
      };
      const assim::Position own = position_of(setup_.units[k]);
      add(observation.position.x, own.x);
      add(observation.position.y, own.y);
      add(observation.position.elevation, own.elevation);
      for (int member = 0; member < count; ++member)
        add(observation.predicted[member], shown_by(members.packs[k * count + member], seen.kind));
    }
    add_observation(analysis, std::move(observation));
  }
  if (analysis.observations.empty()) return;
  analysis.localisation = filter_.localisation;
  for (const Unit& unit : setup_.units) analysis.positions.push_back(position_of(unit));
  std::vector<double> swe;
  swe.reserve(members.packs.size());
  for (const Snowpack& pack : members.packs) swe.push_back(pack.swe());
  analyse(swe, analysis, Stream::snow, members.row);
  for (std::size_t k = 0; k < swe.size(); ++k)
    members.packs[k].increment += (positive_part(swe[k]) - members.packs[k].swe()) / 1000;
}

}  // namespace skerry::basin
