#pragma once

// Sums that do not depend on the order of their terms, so neither on threads nor on ranks.

#include "mesh/forest.hpp"

#include <skerry/core/atomics.hpp>

namespace skerry::mesh::detail {

/// Collective.
inline double total_of(const Communicator& ranks, const ExactSum& own) {
  ExactSum total;
  for (const auto& other : ranks.gather_all(std::vector{own})) total.add(other[0]);
  return total.value();
}

struct Terms {
  Topology topology;
  const double* values;
  bool by_area;

  KOKKOS_FORCEINLINE_FUNCTION double operator[](std::int64_t cell) const {
    return values[cell] * (by_area ? squared(topology.width(cell)) : 1);
  }
};

struct FindLargest {
  Terms terms;
  Word* largest;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    raise_to(largest, same_bits<Word>(math::fabs(terms[cell])));
  }
};

template <class Shape>
struct AddTerms {
  Terms terms;
  std::int64_t count, threads;
  double scale;
  ExactSum* total;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    ExactSum sum;
    for (std::int64_t k = 0; k < Shape::terms_a_thread; ++k) {
      const std::int64_t cell =
          Shape::interleaves ? k * threads + thread : thread * Shape::terms_a_thread + k;
      if (cell < count) sum.add(scale * terms[cell]);
    }
    add_atomically(total, sum);
  }
};

template <class Exec>
class Summer {
 public:
  /// NaN if a term is not finite. Collective.
  double sum(const Exec& exec, const Forest<Exec>& forest, const double* values, bool by_area) {
    const Terms terms{forest.topology(), values, by_area};
    Kokkos::parallel_for("skerry::mesh::find_largest", range(exec, forest.owned()),
                         FindLargest{terms, largest_.reset(exec)});
    const auto largest =
        same_bits<double>(forest.ranks().max(static_cast<std::int64_t>(largest_.read(exec))));
    if (!std::isfinite(largest) || largest == 0) return largest == 0 ? 0 : NAN;
    // The largest term gets 2^32, which leaves 112 bits below it.
    const double scale = std::ldexp(1.0, min(32 - std::ilogb(largest), 1000));
    using Shape = tuning::Mesh<Exec>;
    const std::int64_t threads = ceil_div(forest.owned(), Shape::terms_a_thread);
    Kokkos::parallel_for(
        "skerry::mesh::add_terms", range(exec, threads),
        AddTerms<Shape>{terms, forest.owned(), threads, scale, total_.reset(exec)});
    return total_of(forest.ranks(), total_.read(exec)) / scale;
  }

 private:
  Mailbox<Word, Exec> largest_;
  Mailbox<ExactSum, Exec> total_;
};

}  // namespace skerry::mesh::detail
