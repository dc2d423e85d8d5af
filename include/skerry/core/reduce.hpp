#pragma once

// Sums that do not depend on the order of their terms, so neither on threads nor on ranks.

#include <skerry/core/atomics.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/workspace.hpp>

namespace skerry {
namespace detail {

template <class Term>
struct FindLargestTerm {
  Term term;
  Span<std::uint64_t> largest;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    raise_to(&largest[0], same_bits<std::uint64_t>(math::fabs(double(term(index)))));
  }
};

template <class Exec, class Term>
struct AddTerms {
  static constexpr bool interleaves = is_gpu<Exec>;  ///< so that loads coalesce
  static constexpr std::int64_t terms_a_thread = interleaves ? 32 : 4096;

  Term term;
  std::int64_t count, threads;
  double scale;
  Span<ExactSum> total;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    ExactSum sum;
    for (std::int64_t k = 0; k < terms_a_thread; ++k) {
      const std::int64_t index = interleaves ? k * threads + thread : thread * terms_a_thread + k;
      if (index < count) sum.add(scale * term(index));
    }
    add_atomically(&total[0], sum);
  }
};

}  // namespace detail

/// The sum of all ranks' sums. Collective.
inline double total_of(const Communicator& ranks, const ExactSum& own) {
  ExactSum total;
  for (const auto& other : ranks.gather_all(std::vector{own})) total.add(other[0]);
  return total.value();
}

/// Sums terms of any magnitude to the same bits on any number of threads and ranks.
template <class Exec>
class ExactReducer {
 public:
  /// The sum over all ranks of term(0) to term(count - 1), where `term` is a View or a function
  /// for kernels. NaN if a term is not finite. Collective; fences.
  template <class Term>
  double sum(const Exec& exec, const Communicator& ranks, std::int64_t count, const Term& term) {
    par_for("skerry::core::find_largest_term", exec, count,
            detail::FindLargestTerm<Term>{term, largest_.reset(exec)});
    const auto largest =
        same_bits<double>(ranks.max(static_cast<std::int64_t>(largest_.read(exec))));
    if (!std::isfinite(largest) || largest == 0) return largest == 0 ? 0 : NAN;
    // The largest term gets 2^32, which leaves 112 bits below it.
    const double scale = std::ldexp(1.0, min(32 - std::ilogb(largest), 1000));
    using Add = detail::AddTerms<Exec, Term>;
    const std::int64_t threads = ceil_div(count, Add::terms_a_thread);
    par_for("skerry::core::add_terms", exec, threads,
            Add{term, count, threads, scale, total_.reset(exec)});
    return total_of(ranks, total_.read(exec)) / scale;
  }

 private:
  DeviceScalar<std::uint64_t, Exec> largest_;
  DeviceScalar<ExactSum, Exec> total_;
};

}  // namespace skerry
