#include "workflows/bandwidth/report.hpp"

#include "io/plot/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace skerry::workflows {
namespace {

constexpr std::int64_t largest_transfer_bytes = 1 << 28;

std::vector<ScalingRow> measure_scaling(const Session& session, stream::Options options) {
  const Communicator& ranks = session.ranks();
  options.kernels = {stream::Kernel::triad};
  std::vector<ScalingRow> rows;
  for (int count = 1;; count = std::min(2 * count, ranks.size())) {
    const Communicator active = ranks.first_ranks(count);
    ScalingRow& row = rows.emplace_back(ScalingRow{count, 0, 0});
    std::exception_ptr failure;
    try {
      const auto timings = ranks.rank() < count
                               ? stream::measure_together(session.backend(), options, active)
                               : std::vector<stream::Timing>();
      for (const stream::Total& total : stream::add_up(timings, active)) {
        row.bytes_per_s = std::max(row.bytes_per_s, total.slowest.best_bytes_per_s());
        row.sum_of_best_bytes_per_s =
            std::max(row.sum_of_best_bytes_per_s, total.sum_of_best_bytes_per_s);
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    ranks.idle_barrier();
    ranks.together([&] {
      if (failure) std::rethrow_exception(failure);
    });
    if (count == ranks.size()) return rows;
  }
}

io::plot::Canvas draw_rates(const StreamReport& report) {
  io::plot::Chart chart;
  chart.title =
      fmt::format("Memory bandwidth: {}, {}", report.processor.name, to_string(report.backend));
  chart.x_title = "bytes in each array";
  chart.y_title = "GB/s";
  chart.log_x = true;
  chart.shaded_below_x = static_cast<double>(report.array_bytes(report.cache_resident_size()));
  chart.shade_title = "fits in cache";
  for (const stream::Total& total : report.totals) {
    const stream::Timing& timing = total.slowest;
    const std::string name =
        fmt::format("{} {}", to_string(timing.kernel), to_string(timing.variant));
    auto series = std::find_if(chart.series.begin(), chart.series.end(),
                               [&](const io::plot::Series& other) { return other.name == name; });
    if (series == chart.series.end()) series = chart.series.insert(series, {name, {}});
    series->points.push_back(
        {static_cast<double>(report.array_bytes(timing.size)), timing.best_bytes_per_s() / 1e9});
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
  const auto is_unwanted = [&](stream::Kernel kernel) {
    return !names.empty() && names.count(to_string(kernel)) == 0;
  };
  options.kernels.erase(std::remove_if(options.kernels.begin(), options.kernels.end(), is_unwanted),
                        options.kernels.end());
  return options;
}

}  // namespace

StreamReport measure_bandwidth(Session& session, const BandwidthOptions& asked) {
  StreamReport report;
  stream::Options& options = report.options = validated(asked);
  const Communicator& ranks = session.ranks();
  std::optional<io::OutputFile> plot;
  if (!asked.plot.empty()) session.on_root([&] { plot.emplace(asked.plot); });

  report.asked = asked;
  report.asked.sweep = asked.sweep || !asked.plot.empty();
  report.backend = session.backend();
  const Processor& processor = report.processor = processor_share(report.backend, ranks);
  if (options.size == 0)
    options.size = ranks.min(stream::default_size(processor, options.precision));
  report.rank_places = ranks.gather_all(
      host_name() + (processor.device < 0 ? "" : fmt::format(", GPU {}", processor.device)));

  report.totals =
      stream::add_up(report.asked.sweep ? stream::sweep_sizes(report.backend, options, ranks)
                                        : stream::measure_together(report.backend, options, ranks),
                     ranks);
  session.end_phase("kernels");
  session.stop_if_requested();
  if (asked.scaling) {
    report.scaling = measure_scaling(session, options);
    session.end_phase("scaling");
  }
  if (asked.transfers) {
    session.on_root([&] {
      report.transfers = stream::measure_transfers(
          report.backend, std::min(report.array_bytes(options.size), largest_transfer_bytes),
          options.repeats);
    });
    session.end_phase("transfers");
  }

  report.warnings = stream::diagnose(processor, options, report.totals);
  const auto ids = ranks.gather_all(processor.id);
  if (processor.device >= 0 && std::set(ids.begin(), ids.end()).size() < ids.size()) {
    report.warnings.emplace_back("ranks share a GPU, so the sum of their best rates overstates it");
  }
  for (const std::string& warning : report.warnings) session.warn(warning);
  ranks.together([&] {
    if (!plot) return;
    draw_rates(report).write_png(*plot, session.origin());
    plot->commit();
  });
  return report;
}

}  // namespace skerry::workflows
