#include "workflows/bandwidth/report.hpp"

#include "io/plot/charts.hpp"
#include "stream/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace skerry::workflows {
namespace {

constexpr std::int64_t largest_transfer_bytes = 1 << 28;

/// Triad on 1, 2, 4, ... ranks while the others sleep.
StreamReport measure_scaling(const Session& session, stream::Options options) {
  const Communicator& ranks = session.ranks();
  options.kernels = {stream::Kernel::triad};
  StreamReport rows;
  for (int count = 1;; count = std::min(2 * count, ranks.size())) {
    const Communicator active = ranks.first_ranks(count);
    double rate = 0;  // [GB/s]: all bytes over the slowest rank's time
    double sum_of_best = 0;
    std::exception_ptr failure;
    try {
      const auto timings = ranks.rank() < count
                               ? stream::measure_together(session.backend(), options, active)
                               : std::vector<stream::Timing>();
      for (const stream::Total& total : stream::add_up(timings, active)) {
        rate = std::max(rate, total.slowest.best_bytes_per_s() / 1e9);
        sum_of_best = std::max(sum_of_best, total.sum_of_best_bytes_per_s / 1e9);
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    ranks.idle_barrier();
    ranks.together([&] {
      if (failure) std::rethrow_exception(failure);
    });
    const double speedup = rows.empty() ? 1 : rate / rows[0]["triad_gb_per_s"].get<double>();
    rows.push_back({{"ranks", count},
                    {"triad_gb_per_s", rate},
                    {"sum_of_best_gb_per_s", sum_of_best},
                    {"speedup", speedup},
                    {"efficiency", speedup / count}});
    if (count == ranks.size()) return rows;
  }
}

StreamReport measure_transfers(Backend backend, std::int64_t bytes, int repeats) {
  StreamReport rows = StreamReport::array();
  for (const stream::Transfer& copy :
       stream::measure_transfers(backend, std::min(bytes, largest_transfer_bytes), repeats)) {
    rows.push_back({{"name", copy.name},
                    {"bytes", copy.bytes},
                    {"best_gb_per_s", static_cast<double>(copy.bytes) / copy.best_seconds / 1e9},
                    {"latency_s", copy.latency_seconds}});
  }
  return rows;
}

/// `peak` is that of all devices [B/s], or 0 if it is unknown, as on a CPU.
StreamReport result_row(const stream::Total& total, double peak, std::int64_t cache_resident_size) {
  const stream::Timing& timing = total.slowest;
  const double rate = timing.best_bytes_per_s();
  StreamReport row = {
      {"kernel", to_string(timing.kernel)},
      {"variant", to_string(timing.variant)},
      {"size", timing.size},
      {"bytes", timing.bytes},
      {"best_gb_per_s", rate / 1e9},
      {"sum_of_best_gb_per_s", total.sum_of_best_bytes_per_s / 1e9},
      {"percent_of_peak", peak > 0 ? StreamReport(100 * rate / peak) : StreamReport()},
      {"min_s", *std::min_element(timing.seconds.begin(), timing.seconds.end())},
      {"median_s", median(timing.seconds)},
      {"max_s", *std::max_element(timing.seconds.begin(), timing.seconds.end())},
      {"fits_in_cache", timing.size <= cache_resident_size},
      {"samples_s", timing.seconds}};
  for (const double own : total.rank_bytes_per_s) row["rank_gb_per_s"].push_back(own / 1e9);
  return row;
}

/// The sizes at which Triad, or else the first kernel, nears its full rate.
StreamReport sweep_summary(const std::vector<stream::Total>& totals) {
  stream::Kernel kernel = totals[0].slowest.kernel;
  std::vector<stream::Timing> sweep;
  for (const stream::Total& total : totals) {
    sweep.push_back(total.slowest);
    if (total.slowest.kernel == stream::Kernel::triad) kernel = stream::Kernel::triad;
  }
  return {{"kernel", to_string(kernel)},
          {"size_at_50_percent", stream::size_reaching(sweep, kernel, 0.5)},
          {"size_at_90_percent", stream::size_reaching(sweep, kernel, 0.9)}};
}

io::plot::Canvas draw_rates(const std::vector<stream::Total>& totals, const std::string& place,
                            std::int64_t element_bytes, std::int64_t cache_resident_size) {
  io::plot::Chart chart{"Memory bandwidth: " + place, "bytes in each array", "GB/s", {}};
  chart.log_x = true;
  chart.shaded_below_x = static_cast<double>(element_bytes * cache_resident_size);
  chart.shade_title = "fits in cache";
  for (const stream::Total& total : totals) {
    const stream::Timing& timing = total.slowest;
    const std::string name =
        fmt::format("{} {}", to_string(timing.kernel), to_string(timing.variant));
    auto series = std::find_if(chart.series.begin(), chart.series.end(),
                               [&](const io::plot::Series& other) { return other.name == name; });
    if (series == chart.series.end()) series = chart.series.insert(series, {name, {}});
    series->points.push_back(
        {static_cast<double>(element_bytes * timing.size), timing.best_bytes_per_s() / 1e9});
  }
  return draw(chart);
}

stream::Options validated(const BandwidthOptions& asked) {
  if (asked.size != 0) require_within("--size", asked.size, 1, 0x1p60);
  require_within("--repeats", asked.repeats, 2, 1e6);
  stream::Options options{asked.size, asked.precision, asked.repeats};
  const std::string variant =
      require_choice("--variant", asked.variant, {"range", "strided", "all"});
  if (variant == "range") options.variants = {stream::Variant::range};
  if (variant == "strided") options.variants = {stream::Variant::strided};
  std::set<std::string> names;
  for (const std::string& name : asked.kernels)
    names.insert(require_choice("--kernels", name, {"copy", "scale", "add", "triad", "dot"}));
  for (const stream::Kernel kernel : std::exchange(options.kernels, {})) {
    if (names.empty() || names.count(to_string(kernel)) != 0) options.kernels.push_back(kernel);
  }
  return options;
}

}  // namespace

StreamReport measure_bandwidth(Session& session, const BandwidthOptions& asked) {
  stream::Options options = validated(asked);
  session.use_backend(built_backends().front());
  const Backend backend = session.backend();
  const Communicator& ranks = session.ranks();
  std::optional<io::OutputFile> plot;
  if (!asked.plot.empty()) session.on_root([&] { plot.emplace(asked.plot); });

  const Processor processor = processor_share(backend, ranks);
  if (options.size == 0)
    options.size = ranks.min(stream::default_size(processor, options.precision));
  const std::int64_t element_bytes = stream::element_bytes(options.precision);
  const std::int64_t cache_resident_size = processor.cache_bytes / (3 * element_bytes);  // 3 arrays
  const auto places = ranks.gather_all(
      host_name() + (processor.device < 0 ? "" : fmt::format(", GPU {}", processor.device)));
  const auto devices = static_cast<double>(std::set(places.begin(), places.end()).size());

  const bool sweeps = asked.sweep || !asked.plot.empty();
  const std::vector<stream::Total> totals =
      stream::add_up(sweeps ? stream::sweep_sizes(backend, options, ranks)
                            : stream::measure_together(backend, options, ranks),
                     ranks);
  session.end_phase("kernels");
  session.stop_if_requested();
  std::vector<std::string> warnings = stream::diagnose(processor, options, totals);
  const auto ids = ranks.gather_all(processor.id);
  if (processor.device >= 0 && std::set(ids.begin(), ids.end()).size() < ids.size())
    warnings.emplace_back("ranks share a GPU, so the sum of their best rates overstates it");

  StreamReport report = {
      {"schema_version", 1},
      {"benchmark",
       "a variant of McCalpin's STREAM; these are not official STREAM benchmark results"},
      {"version", version()},
      {"kokkos_version", this_build().kokkos_version},
      {"device", processor.name},
      {"backend", to_string(backend)},
      {"threads", processor.threads},
      {"ranks", places.size()},
      {"rank_places", places},
      {"precision", options.precision == Precision::float32 ? "single" : "double"},
      {"size", options.size},
      {"array_bytes", element_bytes * options.size},
      {"repeats", options.repeats},
      {"verified", true},  // a failed check throws, and there is no report
      {"warnings", warnings}};
  for (const stream::Total& total : totals)
    report["results"].push_back(
        result_row(total, processor.peak_bytes_per_s * devices, cache_resident_size));
  if (sweeps) report["sweep"] = sweep_summary(totals);
  if (asked.scaling) {
    report["scaling"] = measure_scaling(session, options);
    session.end_phase("scaling");
  }
  if (asked.transfers) {
    session.on_root([&] {
      report["transfers"] =
          measure_transfers(backend, element_bytes * options.size, options.repeats);
    });
    session.end_phase("transfers");
  }
  for (const std::string& warning : warnings) session.warn(warning);
  ranks.together([&] {
    if (!plot) return;
    const std::string place = processor.name + ", " + to_string(backend);
    draw_rates(totals, place, element_bytes, cache_resident_size)
        .write_png(*plot, session.origin());
    plot->commit();
  });
  return report;
}

}  // namespace skerry::workflows
