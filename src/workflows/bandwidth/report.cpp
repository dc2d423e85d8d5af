#include "workflows/bandwidth/report.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skerry::workflows {
namespace {

using Json = StreamReport;

/// A text without its quotes, a number as JSON has it, and nothing for null.
std::string plain(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

struct PrintedColumn {
  const char* heading;
  const char* key;
  int width;
  const char* format = nullptr;  ///< of a number; a text is aligned left
  double scale = 1;
};

std::string printed_table(const Json& rows, const std::vector<PrintedColumn>& columns) {
  std::string text = "\n";
  const auto add = [&](const PrintedColumn& column, const std::string& cell) {
    text += fmt::format(fmt::runtime(column.format ? "{:>{}}" : "{:{}}"), cell, column.width);
  };
  for (const PrintedColumn& column : columns) add(column, column.heading);
  for (const Json& row : rows) {
    text += '\n';
    for (const PrintedColumn& column : columns) {
      const Json& value = row[column.key];
      add(column, value.is_number()
                      ? fmt::format(fmt::runtime(column.format), column.scale * value.get<double>())
                  : value.is_null() ? "-"
                                    : plain(value));
    }
  }
  return text + '\n';
}

constexpr PrintedColumn sum_of_ranks = {"sum of ranks' best GB/s", "sum_of_best_gb_per_s", 25,
                                        "{:.1f}"};

std::string kernel_table(const Json& report) {
  std::vector<PrintedColumn> columns = {{"kernel", "kernel", 7},
                                        {"variant", "variant", 9},
                                        {"best GB/s", "best_gb_per_s", 11, "{:.1f}"},
                                        {"of peak", "percent_of_peak", 9, "{:.1f}%"},
                                        {"min ms", "min_s", 11, "{:.4f}", 1e3},
                                        {"median ms", "median_s", 11, "{:.4f}", 1e3},
                                        {"max ms", "max_s", 11, "{:.4f}", 1e3}};
  Json rows;
  Json headline;  // Triad if it ran, or else the first kernel
  for (const Json& row : report["results"]) {
    if (row["size"] != report["size"]) continue;
    rows.push_back(row);
    if (headline.is_null() || row["kernel"] == "triad" || row["kernel"] == headline["kernel"])
      headline = row;
  }
  if (report["ranks"] == 1) return printed_table(rows, columns);
  columns.push_back(sum_of_ranks);
  std::string text = printed_table(rows, columns);
  const auto rates = headline["rank_gb_per_s"].get<std::vector<double>>();
  const auto [low, high] = std::minmax_element(rates.begin(), rates.end());
  for (const auto& [name, rate] : {std::pair{"Slowest", low}, std::pair{"Fastest", high}}) {
    text += fmt::format("{} rank in {}: {} ({}), {:.1f} GB/s\n", name, plain(headline["kernel"]),
                        rate - rates.begin(), plain(report["rank_places"][rate - rates.begin()]),
                        *rate);
  }
  return text;
}

std::string sweep_table(const Json& report) {
  const double element_bytes = report["array_bytes"].get<double>() / report["size"].get<double>();
  std::vector<PrintedColumn> columns = {{"elements", "size", 12, "{:.0f}"},
                                        {"an array ", "array", 11, ""}};
  Json rows = Json::array();
  for (const Json& result : report["results"]) {
    if (rows.empty() || rows.back()["size"] != result["size"]) {
      const std::string array = format_bytes(element_bytes * result["size"].get<double>());
      rows.push_back(
          {{"size", result["size"]}, {"array", array + (result["fits_in_cache"] ? '*' : ' ')}});
    }
    const char* kernel = result["kernel"].get_ref<const std::string&>().c_str();
    if (rows.size() == 1 && !rows[0].contains(kernel))
      columns.push_back({kernel, kernel, 9, "{:.1f}"});
    rows.back()[kernel] =
        std::max(rows.back().value(kernel, 0.0), result["best_gb_per_s"].get<double>());
  }
  const Json& sweep = report["sweep"];
  return fmt::format(
      "\nGB/s by size, better variant (* fits in cache){}"
      "{} reaches half of its full rate at {} elements, and 90% at {}.\n",
      printed_table(rows, columns), plain(sweep["kernel"]), plain(sweep["size_at_50_percent"]),
      plain(sweep["size_at_90_percent"]));
}

std::string transfer_table(Json rows) {
  if (rows.empty()) return "\nTransfers: nothing to measure on a host backend.\n";
  for (Json& row : rows) row["bytes"] = format_bytes(row["bytes"].get<double>());
  return printed_table(rows, {{"transfer", "name", 28},
                              {"bytes", "bytes", 10, ""},
                              {"GB/s", "best_gb_per_s", 10, "{:.1f}"},
                              {"latency us", "latency_s", 12, "{:.1f}", 1e6}});
}

std::string scaling_table(const Json& rows) {
  return printed_table(rows, {{"ranks", "ranks", 5, "{:.0f}"},
                              {"triad GB/s", "triad_gb_per_s", 12, "{:.1f}"},
                              {"speed-up", "speedup", 10, "{:.2f}"},
                              {"efficiency", "efficiency", 12, "{:.0f}%", 100},
                              sum_of_ranks});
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
  const auto at = [&](const char* key) { return plain(report[key]); };
  std::string text = fmt::format(
      "skerry {} stream: {}.\nDevice     {}\nBackend    {}{}, {} rank(s), Kokkos {}\n"
      "Arrays     3 x {} elements in {} precision, {} each, a rank\n"
      "Repeats    {} (the first is dropped)\n{}",
      at("version"), at("benchmark"), at("device"), at("backend"),
      report["threads"] > 0 ? ", " + at("threads") + " thread(s)" : "", at("ranks"),
      at("kokkos_version"), at("size"), at("precision"),
      format_bytes(report["array_bytes"].get<double>()), at("repeats"), kernel_table(report));
  if (report.contains("sweep")) text += sweep_table(report);
  if (report.contains("transfers")) text += transfer_table(report["transfers"]);
  if (report.contains("scaling")) text += scaling_table(report["scaling"]);
  return text + "\nVerification passed.\n";
}

std::string as_csv(const StreamReport& report) {
  std::string names;
  std::string rows;
  for (Json row : report["results"]) {
    for (const char* key : {"precision", "backend", "ranks"}) row[key] = report[key];
    names.clear();
    for (const auto& [name, value] : row.items()) {
      if (value.is_array()) continue;
      names += name + ",";
      rows += plain(value) + ",";
    }
    names.back() = rows.back() = '\n';
  }
  return names + rows;
}

Result run_bandwidth(Session& session, const BandwidthOptions& options) {
  const Json json = measure_bandwidth(session, options);
  Result result;
  for (const auto& [name, entry] : json.items()) {
    if (entry.is_string()) result.attributes[name] = entry.get<std::string>();
    if (entry.is_number()) result.attributes[name] = entry.get<double>();
    if (session.is_root() && entry.is_array() && !entry.empty() && entry[0].is_object())
      add_columns(result, name, entry);
  }
  return result;
}

}  // namespace skerry::workflows
