#pragma once

// Analyser's members. CMake compiles this file once for each SKERRY_EXEC.

#include "assim/filters.hpp"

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

template <class Exec>
LocalObservations send(const Exec& exec, const LocalTable& table, const Ensemble<Exec>& rows,
                       const Positions<Exec>& positions, const Localisation& localisation,
                       Vector<double, Exec>& to) {
  SKERRY_REQUIRE(
      is_global(localisation) || positions.extent(0) == rows.extent(0),
      "there are " << positions.extent(0) << " positions for " << rows.extent(0) << " rows");
  refill(exec, to, "skerry::assim::table", table.values);
  return {head(to, table.values.size()), table.count, members_of(rows), localisation,
          is_global(localisation) ? Positions<Exec>() : positions};
}

template <class Exec>
void apply(const Exec& exec, const Transform& transform, const Ensemble<Exec>& state,
           const Spreading& spreading, Vector<double, Exec>& table, Vector<double, Exec>& work) {
  if (transform.rank == 0) return;
  refill(exec, table, "skerry::assim::table", transform.values);
  const auto half = static_cast<std::int64_t>(transform.values.size() / 2);
  const ApplyTransform body{
      span(table, 0, half), span(table, half, half), transform.rank, members_of(state), spreading,
      span(state)};
  for_each_row("skerry::assim::transform", exec, state.extent(0), work, body);
}

}  // namespace detail

template <class Exec>
void Analyser<Exec>::letkf(const Exec& exec, const Ensemble<Exec>& state,
                           const Positions<Exec>& positions,
                           const std::vector<Observation>& observations,
                           const Localisation& localisation, const Spreading& spreading) {
  const Region region("skerry::assim::letkf");
  const int members = detail::members_of(state);
  if (detail::is_global(localisation) && localisation.radius > 0 && localisation.vertical > 0) {
    return detail::apply(exec, detail::etkf_transform(observations, members, spreading), state,
                         spreading, table_, work_);
  }
  const auto table = detail::kalman_table(observations, members, localisation, spreading);
  const detail::Letkf body{detail::send(exec, table, state, positions, localisation, table_),
                           table.max_nearby, table.nodes, spreading, span(state)};
  detail::for_each_row("skerry::assim::letkf", exec, state.extent(0), work_, body);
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
  const auto records = detail::send(exec, table, weights, positions, localisation, table_);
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
