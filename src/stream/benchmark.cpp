#include "stream/benchmark.hpp"

#include "core/text.hpp"
#include "core/timers.hpp"

#include <skerry/core/require.hpp>
#include <skerry/core/runtime.hpp>

#include <algorithm>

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

}  // namespace

const char* to_string(Kernel kernel) {
  switch (kernel) {
    case Kernel::copy: return "copy";
    case Kernel::scale: return "scale";
    case Kernel::add: return "add";
    case Kernel::triad: return "triad";
    default: return "dot";
  }
}

const char* to_string(Variant variant) { return variant == Variant::range ? "range" : "strided"; }

double Timing::best_bytes_per_s() const {
  if (seconds.empty()) return 0;
  return static_cast<double>(bytes) / *std::min_element(seconds.begin(), seconds.end());
}

std::vector<Timing> measure(Backend backend, const Options& options) {
  const Runtime runtime;
  Options sized = options;
  if (sized.size == 0) sized.size = default_size(describe(backend), options.precision);
  return measure_together(backend, sized, Communicator());
}

Roofline measure_roofline(Backend backend) {
  const Runtime runtime;
  Options options;
  options.kernels = {Kernel::triad};
  options.repeats = 6;
  Roofline roofline;
  for (const Timing& timing : measure(backend, options)) {
    roofline.triad_bytes_per_s = std::max(roofline.triad_bytes_per_s, timing.best_bytes_per_s());
  }
  roofline.float32_flops = measure_flops(backend, Precision::float32);
  roofline.float64_flops = measure_flops(backend, Precision::float64);
  return roofline;
}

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
