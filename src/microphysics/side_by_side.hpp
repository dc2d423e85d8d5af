#pragma once

// Scalar code for neighbouring columns: the lanes of vectors on a CPU, and one column on a GPU. A
// CPU takes both sides of every branch, so no lane's result depends on another's.

#include "core/fast_math.hpp"

#include <utility>

// A loop is vectorised only if all that it calls is inlined. GCC gets flags for that instead.
#ifdef __clang__
#define SKERRY_FLATTEN __attribute__((flatten))
#else
#define SKERRY_FLATTEN
#endif

namespace skerry::microphysics {

/// A value for each lane.
template <class T, int Lanes>
struct PerLane {
  T lane[Lanes];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int l) { return lane[l]; }
  KOKKOS_FORCEINLINE_FUNCTION T operator[](int l) const { return lane[l]; }
};

template <int Lanes, class Body>
SKERRY_FLATTEN KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(const Body& body) {
  SKERRY_VECTORISE
  for (int l = 0; l < Lanes; ++l) body(l);
}

/// value(l) of each lane.
template <int Lanes, class Value>
SKERRY_FLATTEN KOKKOS_FORCEINLINE_FUNCTION auto per_lane(const Value& value) {
  PerLane<decltype(value(0)), Lanes> values;
  SKERRY_VECTORISE
  for (int l = 0; l < Lanes; ++l) values[l] = value(l);
  return values;
}

/// Whether test(l), which compares values of the type `Real`, holds in any lane.
template <class Real, int Lanes, class Test>
SKERRY_FLATTEN KOKKOS_FORCEINLINE_FUNCTION bool in_any_lane(const Test& test) {
  if constexpr (Lanes == 1) {
    return test(0);
  } else {
    using Bits = typename Ieee<Real>::Bits;  // as wide as the values, so that the loop vectorises
    Bits flags[Lanes];
    SKERRY_VECTORISE
    for (int l = 0; l < Lanes; ++l) flags[l] = test(l) ? ~Bits{0} : 0;
    return fast::is_any_set(flags);
  }
}

/// A `Record` for each lane, which holds nothing but values of its `value_type`. They are stored
/// member by member, so that a loop over the lanes loads whole vectors. All start at 0.
template <class Record, int Lanes>
class SideBySide {
 public:
  using Real = typename Record::value_type;

  /// Calls visit(record, lane).
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void with_lane(const Visit& visit) {
    SKERRY_VECTORISE
    for (int l = 0; l < Lanes; ++l) update(l, visit);
  }

  template <class Stage>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Stage& stage) {
    with_lane([&](Record& record, int /*lane*/) SKERRY_FLATTEN { stage(record); });
  }

  /// Calls stage(record) where is_needed(record). That costs little if no lane needs it.
  template <class IsNeeded, class Stage>
  KOKKOS_FORCEINLINE_FUNCTION void where(const IsNeeded& is_needed, const Stage& stage) {
    if (!in_any_lane<Real, Lanes>([&](int l) { return is_needed(get(l, Members())); })) return;
    with_lane([&](Record& record, int /*lane*/) SKERRY_FLATTEN {
      if (is_needed(record)) stage(record);
    });
  }

 private:
  static constexpr int members = sizeof(Record) / sizeof(Real);
  using Members = std::make_integer_sequence<int, members>;

  template <int... M>
  KOKKOS_FORCEINLINE_FUNCTION Record get(int l, std::integer_sequence<int, M...> /*all*/) const {
    Record record;
    (put(record, M, values_[M][l]), ...);
    return record;
  }

  template <int... M>
  KOKKOS_FORCEINLINE_FUNCTION void set(int l, const Record& record,
                                       std::integer_sequence<int, M...> /*all*/) {
    ((values_[M][l] = member(record, M)), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void put(Record& record, int m, Real value) {
    copy_bytes(reinterpret_cast<char*>(&record) + m * sizeof value, &value, sizeof value);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real member(const Record& record, int m) {
    Real value;
    copy_bytes(&value, reinterpret_cast<const char*>(&record) + m * sizeof value, sizeof value);
    return value;
  }

  /// The compiler leaves out the members that `visit` does not touch.
  template <class Visit>
  SKERRY_FLATTEN KOKKOS_FORCEINLINE_FUNCTION void update(int l, const Visit& visit) {
    Record record = get(l, Members());
    visit(record, l);
    set(l, record, Members());
  }

  alignas(32) Real values_[members][Lanes] = {};
};

template <class Record>
class SideBySide<Record, 1> {
 public:
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void with_lane(const Visit& visit) {
    visit(record_, 0);
  }

  template <class Stage>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Stage& stage) {
    stage(record_);
  }

  template <class IsNeeded, class Stage>
  KOKKOS_FORCEINLINE_FUNCTION void where(const IsNeeded& is_needed, const Stage& stage) {
    if (is_needed(record_)) stage(record_);
  }

 private:
  Record record_ = {};
};

}  // namespace skerry::microphysics
