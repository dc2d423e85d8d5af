#include "stream/benchmark.hpp"

#include "core/text.hpp"
#include "stream/verified_arrays.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/runtime.hpp>

#include <algorithm>
#include <optional>

namespace skerry::stream {
namespace {

constexpr int cache_multiple = 4;  // McCalpin's run rules
constexpr int min_clock_ticks = 20;

double clock_tick_seconds() {
  double tick = 1;
  for (int trial = 0; trial < 20; ++trial) {
    const Stopwatch watch;
    double elapsed = 0;
    while (elapsed == 0) elapsed = watch.seconds();
    tick = std::min(tick, elapsed);
  }
  return tick;
}

/// Throws InputError for bad options, or arrays that do not fit.
void require_valid(const Options& options, const Processor& processor) {
  SKERRY_REQUIRE(options.size > 0, "the size must be positive, got " << options.size);
  SKERRY_REQUIRE(options.repeats >= 2, "repeats must be at least 2, got " << options.repeats);
  SKERRY_REQUIRE(!options.kernels.empty() && !options.variants.empty(),
                 "at least one kernel and one variant are needed");
  const double needed = 3.0 * static_cast<double>(options.size) * element_bytes(options.precision);
  const auto free = static_cast<double>(processor.free_bytes);
  SKERRY_REQUIRE(needed <= free, "three arrays of " << options.size << " elements need "
                                                    << format_bytes(needed) << ", but "
                                                    << format_bytes(free) << " are free on "
                                                    << processor.name);
}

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
    arrays = VerifiedArrays<Exec, Real>{exec, options.size};
  });

  std::vector<Timing> timings;
  for (const Variant variant : options.variants) {
    const std::size_t first = timings.size();
    for (const Kernel kernel : options.kernels) {
      ranks.together([&] { arrays->check_kernel(kernel, variant); });
      const int words = kernel == Kernel::add || kernel == Kernel::triad ? 3 : 2;
      const std::int64_t bytes = options.size * words * element_bytes(options.precision);
      timings.push_back({kernel, variant, options.size, bytes, {}});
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

/// Floating-point operations a second in a loop of independent multiply-adds.
template <class Real, class Exec>
double best_flops(const Exec& exec) {
  using Shape = tuning::Stream<Exec, Real>;
  using Work = MultiplyAdds<Real, Shape::fma_chains>;
  const std::int64_t items = std::int64_t{exec.concurrency()} * Shape::fma_items_per_thread;
  const auto results = uninitialized<Vector<Real, Exec>>("skerry::stream::results", items);
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    const double seconds = seconds_of(exec, [&] {
      Kokkos::parallel_for("skerry::stream::multiply_adds", range(exec, items),
                           Work{span(results), Real(0.999), Real(0.001)});
    });
    best = max(best, 2.0 * Shape::fma_chains * Work::steps * items / seconds);
  }
  return best;
}

template <class Exec, class To, class From>
std::vector<double> time_copies(const Exec& exec, const To& to, const From& from, int repeats) {
  std::vector<double> seconds;
  for (int pass = 0; pass < repeats; ++pass) {
    const double elapsed = seconds_of(exec, [&] { Kokkos::deep_copy(exec, to, from); });
    if (pass > 0) seconds.push_back(elapsed);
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

const char* to_string(Kernel kernel) {
  return std::array{"copy", "scale", "add", "triad", "dot"}.at(static_cast<int>(kernel));
}

const char* to_string(Variant variant) { return variant == Variant::range ? "range" : "strided"; }

double Timing::best_bytes_per_s() const {
  if (seconds.empty()) return 0;
  return static_cast<double>(bytes) / *std::min_element(seconds.begin(), seconds.end());
}

std::vector<Timing> measure_together(Backend backend, const Options& options,
                                     const Communicator& ranks, int launches) {
  return with_backend(backend, [&](const auto& exec) {
    return options.precision == Precision::float32
               ? time_kernels<float>(exec, options, ranks, launches)
               : time_kernels<double>(exec, options, ranks, launches);
  });
}

std::vector<Transfer> measure_transfers(Backend backend, std::int64_t bytes, int repeats) {
  if (!is_gpu_backend(backend)) return {};
  return time_directions(Kokkos::DefaultExecutionSpace(), ceil_div(bytes, 8), repeats);
}

std::vector<Timing> measure(Backend backend, const Options& options) {
  const Runtime runtime;
  Options sized = options;
  if (sized.size == 0) sized.size = default_size(describe(backend), options.precision);
  return measure_together(backend, sized, Communicator());
}

Roofline measure_roofline(Backend backend) {
  const Runtime runtime;
  double triad = 0;
  for (const Timing& timing : measure(backend, {0, Precision::float64, 6, {Kernel::triad}}))
    triad = std::max(triad, timing.best_bytes_per_s());
  return with_backend(backend, [&](const auto& exec) {
    return Roofline{triad, best_flops<float>(exec), best_flops<double>(exec)};
  });
}

std::int64_t default_size(const Processor& processor, Precision precision) {
  const std::int64_t bytes = element_bytes(precision);
  std::int64_t size = std::int64_t{1} << 28;
  if (processor.device < 0 && processor.cache_bytes > 0) {
    const std::int64_t enough = std::max(cache_multiple * processor.cache_bytes, bytes << 25);
    while (size / 2 * bytes >= enough) size /= 2;
  }
  while (size > 1024 && 3 * size * bytes > processor.free_bytes / 2) size /= 2;
  return size;
}

std::vector<Timing> sweep_sizes(Backend backend, const Options& options,
                                const Communicator& ranks) {
  const Processor processor = processor_share(backend, ranks);
  ranks.together([&] { require_valid(options, processor); });
  std::vector<Timing> sweep;
  Options step = options;
  for (std::int64_t size = 4096 / element_bytes(options.precision);; size *= 2) {
    step.size = std::min(size, options.size);
    // Small launches go in batches, to outlast the clock's tick and the fence.
    const auto launches = std::clamp<std::int64_t>((1 << 22) / step.size, 1, 64);
    const auto timings = measure_together(backend, step, ranks, static_cast<int>(launches));
    sweep.insert(sweep.end(), timings.begin(), timings.end());
    if (step.size == options.size) return sweep;
  }
}

std::int64_t size_reaching(const std::vector<Timing>& sweep, Kernel kernel, double fraction) {
  double full = 0;
  for (const Timing& timing : sweep) {
    if (timing.kernel == kernel && timing.size == sweep.back().size) {
      full = std::max(full, timing.best_bytes_per_s());
    }
  }
  for (const Timing& timing : sweep) {
    if (timing.kernel == kernel && timing.best_bytes_per_s() >= fraction * full) return timing.size;
  }
  return sweep.back().size;
}

Total add_up(const std::vector<Timing>& by_rank) {
  Total total{by_rank.front(), 0, {}};
  total.slowest.bytes *= static_cast<std::int64_t>(by_rank.size());
  for (const Timing& timing : by_rank) {
    total.rank_bytes_per_s.push_back(timing.best_bytes_per_s());
    total.sum_of_best_bytes_per_s += timing.best_bytes_per_s();
    for (std::size_t pass = 0; pass < timing.seconds.size(); ++pass) {
      total.slowest.seconds[pass] = std::max(total.slowest.seconds[pass], timing.seconds[pass]);
    }
  }
  return total;
}

std::vector<Total> add_up(const std::vector<Timing>& own, const Communicator& ranks) {
  std::vector<Total> totals;
  for (const Timing& timing : own) {
    std::vector<Timing> by_rank;
    for (auto& seconds : ranks.gather_all(timing.seconds)) {
      by_rank.push_back(timing);
      by_rank.back().seconds = std::move(seconds);
    }
    totals.push_back(add_up(by_rank));
  }
  return totals;
}

std::vector<std::string> diagnose(const Processor& processor, const Options& options,
                                  const std::vector<Total>& totals) {
  std::vector<std::string> warnings;
  const std::int64_t array_bytes = options.size * element_bytes(options.precision);
  if (array_bytes < cache_multiple * processor.cache_bytes) {
    warnings.push_back("each array (" + format_bytes(static_cast<double>(array_bytes)) +
                       ") is under four times the last-level cache (" +
                       format_bytes(static_cast<double>(processor.cache_bytes)) +
                       "), so the rates may be the cache's");
  }
  const double tick = clock_tick_seconds();
  bool too_short = false;
  std::string unsteady;
  for (const Total& total : totals) {
    const Timing& timing = total.slowest;
    if (timing.size != options.size) continue;
    const double best = *std::min_element(timing.seconds.begin(), timing.seconds.end());
    too_short = too_short || best < min_clock_ticks * tick;
    if (median(timing.seconds) > 1.2 * best) unsteady = to_string(timing.kernel);
  }
  if (too_short) warnings.emplace_back("a timing lasts under 20 clock ticks; use a larger size");
  if (!unsteady.empty()) {
    warnings.push_back("the median time of " + unsteady +
                       " is over 20% above the best; the machine may be busy");
  }
  if (!processor.threads_bound) {
    warnings.emplace_back("threads are not bound; set OMP_PROC_BIND=spread OMP_PLACES=threads");
  }
  if (const int cores = survey_cpu().usable_cores; processor.threads > cores) {
    warnings.push_back("more threads (" + std::to_string(processor.threads) + ") than cores (" +
                       std::to_string(cores) + ")");
  }
  if (this_build().debug) warnings.emplace_back("this is a debug build");
  return warnings;
}

}  // namespace skerry::stream
