#include "workflows/bandwidth/report.hpp"
#include "core/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace skerry::workflows {
namespace {

using Json = nlohmann::ordered_json;
using stream::Timing;
using stream::Total;

constexpr const char* disclaimer =
    "a variant of McCalpin's STREAM; these are not official STREAM benchmark results";

const char* precision_name(const StreamReport& report) {
  return report.options.precision == Precision::float32 ? "single" : "double";
}

double fastest(const Timing& timing) {
  return *std::min_element(timing.seconds.begin(), timing.seconds.end());
}

double slowest(const Timing& timing) {
  return *std::max_element(timing.seconds.begin(), timing.seconds.end());
}

/// Nothing where the peak is unknown, as on a CPU.
std::optional<double> percent_of_peak(const StreamReport& report, const Timing& timing) {
  const std::set<std::string> devices(report.rank_places.begin(), report.rank_places.end());
  const double peak = report.processor.peak_bytes_per_s * static_cast<double>(devices.size());
  if (peak == 0) return std::nullopt;
  return 100 * timing.best_bytes_per_s() / peak;
}

/// The kernel that stands for the run: Triad, if it ran.
stream::Kernel headline_kernel(const StreamReport& report) {
  const auto& kernels = report.options.kernels;
  const bool has_triad = std::count(kernels.begin(), kernels.end(), stream::Kernel::triad) > 0;
  return has_triad ? stream::Kernel::triad : kernels.front();
}

std::int64_t size_reaching(const StreamReport& report, double fraction) {
  std::vector<Timing> sweep;
  for (const Total& total : report.totals) sweep.push_back(total.slowest);
  return stream::size_reaching(sweep, headline_kernel(report), fraction);
}

std::string bytes_text(std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string kernel_table(const StreamReport& report) {
  const bool many = report.rank_places.size() > 1;
  std::string text = fmt::format("\n{:7}{:9}{:>11}{:>9}{:>11}{:>11}{:>11}{}\n", "kernel", "variant",
                                 "best GB/s", "of peak", "min ms", "median ms", "max ms",
                                 many ? "  sum of ranks' best GB/s" : "");
  const Total* headline = nullptr;
  for (const Total& total : report.totals) {
    const Timing& timing = total.slowest;
    if (timing.size != report.options.size) continue;
    const auto percent = percent_of_peak(report, timing);
    text +=
        fmt::format("{:7}{:9}{:11.1f}{:>9}{:11.4f}{:11.4f}{:11.4f}{}\n", to_string(timing.kernel),
                    to_string(timing.variant), timing.best_bytes_per_s() / 1e9,
                    percent ? fmt::format("{:.1f}%", *percent) : "-", 1e3 * fastest(timing),
                    1e3 * median(timing.seconds), 1e3 * slowest(timing),
                    many ? fmt::format("{:25.1f}", total.sum_of_best_bytes_per_s / 1e9) : "");
    if (timing.kernel == headline_kernel(report)) headline = &total;
  }
  if (!many || !headline) return text;
  const auto& rates = headline->rank_bytes_per_s;
  const auto [low, high] = std::minmax_element(rates.begin(), rates.end());
  for (const auto& [name, rate] : {std::pair{"Slowest", low}, std::pair{"Fastest", high}}) {
    text += fmt::format("{} rank in {}: {} ({}), {:.1f} GB/s\n", name,
                        to_string(headline->slowest.kernel), rate - rates.begin(),
                        report.rank_places[rate - rates.begin()], *rate / 1e9);
  }
  return text;
}

std::string sweep_table(const StreamReport& report) {
  const stream::Options& options = report.options;
  std::string text = fmt::format("\nGB/s by size, better variant (* fits in cache)\n{:>12}{:>10} ",
                                 "elements", "an array");
  for (const stream::Kernel kernel : options.kernels)
    text += fmt::format("{:>9}", to_string(kernel));
  const std::size_t kernels = options.kernels.size();
  for (std::size_t row = 0; row < report.totals.size(); row += kernels * options.variants.size()) {
    const std::int64_t size = report.totals[row].slowest.size;
    text += fmt::format("\n{:12}{:>10}{}", size, bytes_text(report.array_bytes(size)),
                        size <= report.cache_resident_size() ? '*' : ' ');
    for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
      double best = 0;
      for (std::size_t variant = 0; variant < options.variants.size(); ++variant) {
        best = std::max(best,
                        report.totals[row + variant * kernels + kernel].slowest.best_bytes_per_s());
      }
      text += fmt::format("{:9.1f}", best / 1e9);
    }
  }
  return text + fmt::format("\n{} reaches half of its full rate at {} elements, and 90% at {}.\n",
                            to_string(headline_kernel(report)), size_reaching(report, 0.5),
                            size_reaching(report, 0.9));
}

std::string transfer_table(const StreamReport& report) {
  if (report.transfers.empty()) return "\nTransfers: nothing to measure on a host backend.\n";
  std::string text =
      fmt::format("\n{:28}{:>10}{:>10}{:>12}\n", "transfer", "bytes", "GB/s", "latency us");
  for (const stream::Transfer& transfer : report.transfers) {
    text += fmt::format("{:28}{:>10}{:10.1f}{:12.1f}\n", transfer.name, bytes_text(transfer.bytes),
                        static_cast<double>(transfer.bytes) / transfer.best_seconds / 1e9,
                        1e6 * transfer.latency_seconds);
  }
  return text;
}

double speedup(const StreamReport& report, const ScalingRow& row) {
  return row.bytes_per_s / report.scaling.front().bytes_per_s;
}

std::string scaling_table(const StreamReport& report) {
  std::string text = fmt::format("\n{:>5}{:>12}{:>10}{:>12}{:>25}\n", "ranks", "triad GB/s",
                                 "speed-up", "efficiency", "sum of ranks' best GB/s");
  for (const ScalingRow& row : report.scaling) {
    text += fmt::format("{:5}{:12.1f}{:10.2f}{:11.0f}%{:25.1f}\n", row.ranks, row.bytes_per_s / 1e9,
                        speedup(report, row), 100 * speedup(report, row) / row.ranks,
                        row.sum_of_best_bytes_per_s / 1e9);
  }
  return text;
}

Json result_row(const StreamReport& report, const Total& total) {
  const Timing& timing = total.slowest;
  const auto percent = percent_of_peak(report, timing);
  return {{"kernel", to_string(timing.kernel)},
          {"variant", to_string(timing.variant)},
          {"size", timing.size},
          {"bytes", timing.bytes},
          {"best_gb_per_s", timing.best_bytes_per_s() / 1e9},
          {"sum_of_best_gb_per_s", total.sum_of_best_bytes_per_s / 1e9},
          {"percent_of_peak", percent ? Json(*percent) : Json()},
          {"min_s", fastest(timing)},
          {"median_s", median(timing.seconds)},
          {"max_s", slowest(timing)},
          {"fits_in_cache", timing.size <= report.cache_resident_size()}};
}

Json json_of(const StreamReport& report) {
  const stream::Options& options = report.options;
  Json json = {{"schema_version", 1},
               {"benchmark", disclaimer},
               {"version", version()},
               {"kokkos_version", this_build().kokkos_version},
               {"device", report.processor.name},
               {"backend", to_string(report.backend)},
               {"threads", report.processor.threads},
               {"ranks", report.rank_places.size()},
               {"rank_places", report.rank_places},
               {"precision", precision_name(report)},
               {"size", options.size},
               {"array_bytes", report.array_bytes(options.size)},
               {"repeats", options.repeats},
               {"verified", true},  // a failed check throws, and there is no report
               {"warnings", report.warnings}};
  for (const Total& total : report.totals) {
    Json row = result_row(report, total);
    row["samples_s"] = total.slowest.seconds;
    for (const double rate : total.rank_bytes_per_s) row["rank_gb_per_s"].push_back(rate / 1e9);
    json["results"].push_back(row);
  }
  if (report.asked.sweep) {
    json["sweep"] = {{"kernel", to_string(headline_kernel(report))},
                     {"size_at_50_percent", size_reaching(report, 0.5)},
                     {"size_at_90_percent", size_reaching(report, 0.9)}};
  }
  if (report.asked.transfers) json["transfers"] = Json::array();
  for (const stream::Transfer& transfer : report.transfers) {
    json["transfers"].push_back(
        {{"name", transfer.name},
         {"bytes", transfer.bytes},
         {"best_gb_per_s", static_cast<double>(transfer.bytes) / transfer.best_seconds / 1e9},
         {"latency_s", transfer.latency_seconds}});
  }
  for (const ScalingRow& row : report.scaling) {
    json["scaling"].push_back({{"ranks", row.ranks},
                               {"triad_gb_per_s", row.bytes_per_s / 1e9},
                               {"sum_of_best_gb_per_s", row.sum_of_best_bytes_per_s / 1e9},
                               {"speedup", speedup(report, row)},
                               {"efficiency", speedup(report, row) / row.ranks}});
  }
  return json;
}

/// Turns JSON's rows into a variable for each key. null becomes NaN, and a list a second dimension.
void add_columns(Result& result, const std::string& table, const Json& rows) {
  for (const auto& [key, first] : rows[0].items()) {
    std::vector<std::pair<std::string, std::int64_t>> dimensions = {{table, rows.size()}};
    if (first.is_array())
      dimensions.emplace_back(key == "samples_s" ? "pass" : "rank", first.size());
    Json column;
    for (const Json& row : rows) {
      for (const Json& value : row[key].is_array() ? row[key] : Json::array({row[key]}))
        column.push_back(value.is_null()      ? Json(NAN)
                         : value.is_boolean() ? Json(value ? 1 : 0)
                                              : value);
    }
    using Values = Variable::Values;
    result.add(table == "results" ? key : fmt::format("{}_{}", table, key), dimensions,
               first.is_string()             ? Values(column.get<std::vector<std::string>>())
               : column[0].is_number_float() ? Values(column.get<std::vector<double>>())
                                             : Values(column.get<std::vector<std::int64_t>>()));
  }
}

}  // namespace

std::string as_text(const StreamReport& report) {
  const stream::Options& options = report.options;
  const int threads = report.processor.threads;
  std::string text = fmt::format(
      "skerry {} stream: {}.\nDevice     {}\nBackend    {}{}, {} rank(s), Kokkos {}\n"
      "Arrays     3 x {} elements in {} precision, {} each, a rank\n"
      "Repeats    {} (the first is dropped)\n",
      version(), disclaimer, report.processor.name, to_string(report.backend),
      threads > 0 ? fmt::format(", {} thread(s)", threads) : "", report.rank_places.size(),
      this_build().kokkos_version, options.size, precision_name(report),
      bytes_text(report.array_bytes(options.size)), options.repeats);
  text += kernel_table(report);
  if (report.asked.sweep) text += sweep_table(report);
  if (report.asked.transfers) text += transfer_table(report);
  if (report.asked.scaling) text += scaling_table(report);
  return text + "\nVerification passed.\n";
}

std::string as_json(const StreamReport& report) { return json_of(report).dump(2) + "\n"; }

Result run_bandwidth(Session& session, const BandwidthOptions& options) {
  const Json json = json_of(measure_bandwidth(session, options));
  Result result;
  for (const auto& [name, entry] : json.items()) {
    if (entry.is_string()) result.attributes[name] = entry.get<std::string>();
    if (entry.is_number()) result.attributes[name] = entry.get<double>();
    if (session.is_root() && entry.is_array() && !entry.empty() && entry[0].is_object())
      add_columns(result, name, entry);
  }
  return result;
}

std::string as_csv(const StreamReport& report) {
  std::string names;
  std::string rows;
  for (const Total& total : report.totals) {
    Json row = result_row(report, total);
    row["precision"] = precision_name(report);
    row["backend"] = to_string(report.backend);
    row["ranks"] = report.rank_places.size();
    names.clear();
    for (const auto& [name, value] : row.items()) {
      names += name + ",";
      rows += (value.is_string() ? value.get<std::string>()
               : value.is_null() ? ""
                                 : value.dump()) +
              ",";
    }
    names.back() = rows.back() = '\n';
  }
  return names + rows;
}

}  // namespace skerry::workflows
