#pragma once

// Analyser's members. CMake compiles this file once for each SKERRY_EXEC.

#include "assim/letkf.hpp"

#include <skerry/assim/analyser.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::assim {
namespace detail {

template <class View>
int members_of(const View& ensemble) {
  SKERRY_REQUIRE(ensemble.extent(1) > 0 && ensemble.span_is_contiguous(),
                 "an ensemble must have members, and no gaps between its rows");
  return ensemble.extent_int(1);
}

/// Puts the parts one after another in the memory of `exec`. Fences before the copy, not after.
template <class Exec>
Span<const double> send(const Exec& exec, const std::vector<const std::vector<double>*>& parts,
                        StagingBuffer<double, Exec>& to) {
  std::int64_t size = 0;
  for (const std::vector<double>* part : parts) size += static_cast<std::int64_t>(part->size());
  exec.fence();
  const auto room = static_cast<std::int64_t>(to.host(0).size());
  if (size > room) to.reserve("skerry::assim::table", size + size / 4, size + size / 4, 1);
  double* next = to.host(0).data();
  for (const std::vector<double>* part : parts) next = std::copy(part->begin(), part->end(), next);
  if (size > 0) to.send(exec, 0, size);
  return span(to.device(0), 0, size);
}

/// Still without values.
template <class Exec>
LocalObservations seen_from(const Ensemble<Exec>& rows, const Positions<Exec>& positions,
                            const Localisation& localisation) {
  SKERRY_REQUIRE(
      is_global(localisation) || positions.extent(0) == rows.extent(0),
      "there are " << positions.extent(0) << " positions for " << rows.extent(0) << " rows");
  return {{},
          0,
          members_of(rows),
          localisation,
          is_global(localisation) ? Positions<Exec>() : positions};
}

template <class Exec>
void apply(const Exec& exec, const Transform& transform, const Ensemble<Exec>& state,
           const Spreading& spreading, StagingBuffer<double, Exec>& table,
           Vector<double, Exec>& work) {
  if (transform.rank == 0) return;
  const Span<const double> values = send(exec, {&transform.values}, table);
  const auto half = static_cast<std::int64_t>(values.size() / 2);
  const ApplyTransform body{span(values, 0, half),
                            span(values, half, half),
                            transform.rank,
                            members_of(state),
                            spreading,
                            span(state)};
  for_each_row("skerry::assim::transform", exec, state.extent(0), work, body);
}

}  // namespace detail

template <class Exec>
void Analyser<Exec>::letkf(const Exec& exec, const Ensemble<Exec>& state,
                           const Positions<Exec>& positions,
                           const std::vector<Observation>& observations,
                           const Localisation& localisation, const Spreading& spreading) {
  filter_blocks(exec, state, positions, &observations, 1, localisation, spreading);
}

template <class Exec>
void Analyser<Exec>::letkf_by_block(const Exec& exec, const Ensemble<Exec>& state,
                                    const Positions<Exec>& positions,
                                    const std::vector<std::vector<Observation>>& observations,
                                    const Localisation& localisation, const Spreading& spreading) {
  SKERRY_REQUIRE(
      !observations.empty() && state.extent(0) % observations.size() == 0,
      state.extent(0) << " rows cannot be cut into " << observations.size() << " equal blocks");
  filter_blocks(exec, state, positions, observations.data(), observations.size(), localisation,
                spreading);
}

template <class Exec>
void Analyser<Exec>::filter_blocks(const Exec& exec, const Ensemble<Exec>& state,
                                   const Positions<Exec>& positions,
                                   const std::vector<Observation>* blocks, std::int64_t count,
                                   const Localisation& localisation, const Spreading& spreading) {
  const Region region("skerry::assim::letkf");
  const int members = detail::members_of(state);
  const auto rows = static_cast<std::int64_t>(state.extent(0));
  if (detail::is_global(localisation) && localisation.radius > 0 && localisation.vertical > 0) {
    std::vector<detail::Transform> transforms(count);
    for (std::int64_t k = 0; k < count; ++k)
      transforms[k] = detail::etkf_transform(blocks[k], members, spreading);
    for (std::int64_t k = 0; k < count; ++k) {
      const Ensemble<Exec> block(state.data() + k * rows / count * members, rows / count, members);
      detail::apply(exec, transforms[k], block, spreading, table_, work_);
    }
    return;
  }
  std::vector<detail::LocalTable> tables(count);
  std::vector<double> directory(2 * count);
  std::vector<const std::vector<double>*> parts = {&directory};
  int max_nearby = 0;
  for (std::int64_t k = 0, offset = 2 * count; k < count; ++k) {
    tables[k] = detail::kalman_table(blocks[k], members, localisation, spreading);
    directory[2 * k] = static_cast<double>(offset);
    directory[2 * k + 1] = tables[k].count;
    offset += static_cast<std::int64_t>(parts.emplace_back(&tables[k].values)->size());
    max_nearby = max(max_nearby, tables[k].max_nearby);
  }
  detail::LocalObservations records = detail::seen_from<Exec>(state, positions, localisation);
  if (rows == 0 || max_nearby == 0) return;
  if (rules_.size() == 0) rules_ = upload(exec, "skerry::assim::rules", detail::root_rules());
  records.values = detail::send(exec, parts, table_);
  detail::launch(
      exec,
      detail::Letkf<Exec>{records, rows, rows / count, max_nearby, rules_, spreading, span(state)},
      work_);
}

template <class Exec>
void Analyser<Exec>::enkf(const Exec& exec, const Ensemble<Exec>& state,
                          const std::vector<Observation>& observations,
                          const std::vector<double>& normals, const Spreading& spreading) {
  const Region region("skerry::assim::enkf");
  detail::apply(exec,
                detail::enkf_transform(observations, detail::members_of(state), normals, spreading),
                state, spreading, table_, work_);
}

template <class Exec>
void Analyser<Exec>::weigh(const Exec& exec, const Ensemble<Exec>& weights,
                           const Positions<Exec>& positions,
                           const std::vector<Observation>& observations,
                           const Localisation& localisation) {
  const Region region("skerry::assim::weigh");
  const int members = detail::members_of(weights);
  const detail::LocalTable table = detail::likelihood_table(observations, members, localisation);
  auto records = detail::seen_from<Exec>(weights, positions, localisation);
  records.values = detail::send(exec, {&table.values}, table_);
  records.count = table.count;
  par_for(
      "skerry::assim::weigh", exec, weights.extent(0), KOKKOS_LAMBDA(std::int64_t row) {
        records.weigh(row, span(weights, row * members, members));
      });
}

template <class Exec>
void Analyser<Exec>::resample(const Exec& exec, const Ensemble<Exec>& weights, double offset,
                              const Parents<Exec>& parents) {
  const int members = detail::members_of(weights);
  SKERRY_REQUIRE(offset >= 0 && offset < 1,
                 "the offset is " << offset << ", but must be at least 0 and below 1");
  SKERRY_REQUIRE(parents.extent(0) == weights.extent(0) && detail::members_of(parents) == members,
                 "the parents must have the extents of the weights");
  par_for(
      "skerry::assim::resample", exec, weights.extent(0), KOKKOS_LAMBDA(std::int64_t row) {
        detail::resample_systematically(span(weights, row * members, members), members, offset,
                                        span(parents, row * members, members));
      });
}

template class Analyser<SKERRY_EXEC>;

}  // namespace skerry::assim
