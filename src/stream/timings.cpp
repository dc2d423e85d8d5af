// What runs on a backend: the STREAM kernels, multiply-adds and copies.

#include "stream/benchmark.hpp"
#include "stream/verified_arrays.hpp"

#include <skerry/core/dispatch.hpp>

#include <algorithm>
#include <optional>

namespace skerry::stream {
namespace {

// Some subsets of the kernels grow or decay, and an FMA may drift from the replay by one rounding
// a pass. Checking and refilling this often keeps a run of any length within 100 epsilon.
constexpr int passes_between_checks = 32;

template <class Real, class Exec>
std::vector<Timing> time_kernels(const Exec& exec, const Options& options,
                                 const Communicator& ranks, int launches) {
  const Processor processor = processor_share(backend_of<Exec>(), ranks);
  std::optional<VerifiedArrays<Exec, Real>> arrays;
  ranks.together([&] {
    require_valid(options, processor);
    arrays.emplace(exec, options.size);
  });

  std::vector<Timing> timings;
  for (const Variant variant : options.variants) {
    const std::size_t first = timings.size();
    for (const Kernel kernel : options.kernels) {
      ranks.together([&] { arrays->check_kernel(kernel, variant); });
      const int words = kernel == Kernel::add || kernel == Kernel::triad ? 3 : 2;
      timings.push_back({kernel,
                         variant,
                         options.size,
                         options.size * words * element_bytes(options.precision),
                         {}});
    }
    for (int pass = 0; pass < options.repeats; ++pass) {
      if (pass % passes_between_checks == 0) arrays->fill();
      for (std::size_t i = first; i < timings.size(); ++i) {
        ranks.barrier();
        const double seconds = arrays->time(timings[i].kernel, variant, launches);
        if (pass > 0) timings[i].seconds.push_back(seconds);
      }
      if ((pass + 1) % passes_between_checks == 0 || pass + 1 == options.repeats) {
        ranks.together([&] { arrays->check_replay(variant); });
      }
    }
  }
  return timings;
}

template <class Real, int Chains>
struct MultiplyAdds {
  static constexpr int steps = 1 << 14;

  Span<Real> results;
  Real factor;  // members, so that the compiler cannot fold the loop away
  Real term;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    using Values = Lanes<Real, Chains>;
    Real x[Chains];
    SKERRY_UNROLL
    for (int k = 0; k < Chains; ++k) x[k] = Real(item + k);
    Values chains = Values::load(x);
    for (int step = 0; step < steps; ++step) {
      Values next = Values::all(term);
      next.add_product(factor, chains);
      chains = next;
    }
    chains.store(x);
    Real sum = 0;
    SKERRY_UNROLL
    for (int k = 0; k < Chains; ++k) sum += x[k];
    results[item] = sum;
  }
};

template <class Real, class Exec>
double best_flops(const Exec& exec) {
  using Shape = tuning::Stream<Exec, Real>;
  using Work = MultiplyAdds<Real, Shape::fma_chains>;
  const std::int64_t items = std::int64_t{exec.concurrency()} * Shape::fma_items_per_thread;
  const auto results = uninitialized<Vector<Real, Exec>>("skerry::stream::results", items);
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    exec.fence();
    const Stopwatch watch;
    Kokkos::parallel_for("skerry::stream::multiply_adds", range(exec, items),
                         Work{span(results), Real(0.999), Real(0.001)});
    exec.fence();
    best = max(best, 2.0 * Shape::fma_chains * Work::steps * items / watch.seconds());
  }
  return best;
}

template <class Exec, class To, class From>
std::vector<double> time_copies(const Exec& exec, const To& to, const From& from, int repeats) {
  std::vector<double> seconds;
  for (int pass = 0; pass < repeats; ++pass) {
    exec.fence();
    const Stopwatch watch;
    Kokkos::deep_copy(exec, to, from);
    exec.fence();
    if (pass > 0) seconds.push_back(watch.seconds());
  }
  return seconds;
}

template <class Exec>
std::vector<Transfer> time_directions(const Exec& exec, std::int64_t count, int repeats) {
  const Kokkos::View<double*, Kokkos::HostSpace> pageable("skerry::stream::pageable", count);
  const Kokkos::View<double*, HostVisibleSpace<Exec>> pinned("skerry::stream::pinned", count);
  const Vector<double, Exec> first("skerry::stream::first", count);
  const Vector<double, Exec> second("skerry::stream::second", count);
  std::vector<Transfer> transfers;
  const auto run = [&](const char* name, const auto& to, const auto& from, int directions) {
    const auto seconds = time_copies(exec, to, from, repeats);
    transfers.push_back({name, directions * count * 8,
                         *std::min_element(seconds.begin(), seconds.end()),
                         median(time_copies(exec, head(to, 1), head(from, 1), 101))});
  };

  // The five copies form a chain, so data that return whole have passed through all of them.
  for (std::int64_t i = 0; i < count; ++i) pageable(i) = static_cast<double>(i + 1);
  run("host to device, pageable", first, pageable, 1);
  run("device to device", second, first, 2);
  run("device to host, pinned", pinned, second, 1);
  Kokkos::deep_copy(first, 0);
  Kokkos::deep_copy(pageable, 0);
  run("host to device, pinned", first, pinned, 1);
  run("device to host, pageable", pageable, first, 1);
  for (std::int64_t i = 0; i < count; ++i) {
    if (pageable(i) != static_cast<double>(i + 1)) {
      throw Error("verification of the transfers failed at element " + std::to_string(i));
    }
  }
  return transfers;
}

}  // namespace

std::vector<Timing> measure_together(Backend backend, const Options& options,
                                     const Communicator& ranks, int launches) {
  return with_backend(backend, [&](const auto& exec) {
    return options.precision == Precision::float32
               ? time_kernels<float>(exec, options, ranks, launches)
               : time_kernels<double>(exec, options, ranks, launches);
  });
}

double measure_flops(Backend backend, Precision precision) {
  return with_backend(backend, [&](const auto& exec) {
    return precision == Precision::float32 ? best_flops<float>(exec) : best_flops<double>(exec);
  });
}

std::vector<Transfer> measure_transfers(Backend backend, std::int64_t bytes, int repeats) {
  if (backend != Backend::cuda) return {};
  return time_directions(Kokkos::DefaultExecutionSpace(), ceil_div(bytes, 8), repeats);
}

}  // namespace skerry::stream
