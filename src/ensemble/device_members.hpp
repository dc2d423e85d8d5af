#pragma once

#include "ensemble/members.hpp"

#include <skerry/core/transfer.hpp>
#include <skerry/core/parallel.hpp>

namespace skerry::ensemble {

template <class Exec>
Table table_of(const Exec& exec, std::string name, std::string units,
               const Vector<double, Exec>& view, int members) {
  return {std::move(name), std::move(units), static_cast<std::int64_t>(view.size()) / members,
          [=] { return download(exec, view); },
          [=](const double* values) { overwrite(exec, view, values); }};
}

struct GatherMembers {
  Span<const double> from;
  Span<const int> parents;  ///< [group][member]
  std::int64_t rows_per_group;
  int members;
  Span<double> to;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t row = item / members;
    to[item] = from[row * members + parents[row / rows_per_group * members + item % members]];
  }
};

/// Replaces each member of `values` by its parent. A group of rows shares parents. Does not fence.
template <class Exec>
void gather_members(const Exec& exec, const Vector<double, Exec>& values,
                    const Span<const int>& parents, std::int64_t rows_per_group, int members,
                    Vector<double, Exec>& scratch) {
  reserve(scratch, "skerry::ensemble::scratch", values.size());
  Kokkos::deep_copy(exec, head(scratch, values.size()), values);
  par_for(
      "skerry::ensemble::gather_members", exec, values.size(),
      GatherMembers{head(scratch, values.size()), parents, rows_per_group, members, values});
}

}  // namespace skerry::ensemble
