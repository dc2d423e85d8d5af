#pragma once

// The sums that last between calls. They are held in Real, and short runs of terms are added to
// them. In float that is precise enough for a few runs. A target that gets more also keeps what
// each addition rounds off, in a second array that exists only once some target needs it.

#include <skerry/core/launch.hpp>

#include <cstdint>

namespace skerry::grid::detail {

/// Each plain addition may cost 6e-8, so these together cost under 2e-6.
inline constexpr std::int64_t max_plain_runs = 32;

/// A kernel's handle on a table indexed [target][column].
template <class Real>
struct SumTable {
  Real* rounded;
  Real* remainder;
  const std::int64_t* runs;  ///< by target, those of the present batch included
  std::int64_t columns;

  KOKKOS_FORCEINLINE_FUNCTION bool keeps_remainder(std::int64_t target) const {
    return sizeof(Real) == 4 && runs[target] > max_plain_runs;
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add_with_remainder(std::int64_t at, Value value) const {
    const double total = double{rounded[at]} + remainder[at] + value;
    rounded[at] = static_cast<Real>(total);
    remainder[at] = static_cast<Real>(total - static_cast<Real>(total));
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t target, std::int64_t column,
                                       Value value) const {
    const std::int64_t at = target * columns + column;
    if (keeps_remainder(target)) return add_with_remainder(at, value);
    rounded[at] = static_cast<Real>(rounded[at] + value);
  }
};

template <class Exec, class Real>
struct SumStorage {
  std::int64_t columns = 0;
  Vector<Real, Exec> rounded;
  Vector<Real, Exec> remainder;

  SumStorage() = default;
  SumStorage(const Exec& exec, std::int64_t targets, std::int64_t columns)
      : columns(columns), rounded(zeros<Real>(exec, "skerry::grid::sums", targets * columns)) {}

  SumTable<Real> table(const std::int64_t* runs) const {
    return {rounded.data(), remainder.data(), runs, columns};
  }

  void keep_remainders(const Exec& exec) {
    if (remainder.size() == rounded.size()) return;
    remainder = zeros<Real>(exec, "skerry::grid::remainders", rounded.size());
  }

  void clear(const Exec& exec) const {
    fill_with_zeros(exec, rounded);
    fill_with_zeros(exec, remainder);
  }

  /// Sets every column to the single column of `plane`.
  void spread(const Exec& exec, const SumStorage& plane) {
    const bool remainders = plane.remainder.size() > 0;
    if (remainders) keep_remainders(exec);
    const SumTable<Real> to = table(nullptr);
    const SumTable<Real> from = plane.table(nullptr);
    Kokkos::parallel_for(
        "skerry::grid::spread", range(exec, rounded.size()), KOKKOS_LAMBDA(std::int64_t i) {
          const std::int64_t target = to.columns == 1 ? i : i / to.columns;
          to.rounded[i] = from.rounded[target];
          if (to.remainder) to.remainder[i] = remainders ? from.remainder[target] : Real(0);
        });
  }
};

}  // namespace skerry::grid::detail
