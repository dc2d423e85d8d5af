#include "baseline.hpp"
#include "cases.hpp"
#include "core/backend/gpu.hpp"
#include "core/text.hpp"
#include "core/timers.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/machine.hpp>
#include <skerry/core/runtime.hpp>
#include <skerry/stream/stream.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace skerry::perf {
namespace {

using Json = nlohmann::ordered_json;
using Case = std::vector<Measurement> (*)(const Settings&);

const std::vector<std::pair<std::string, Case>> cases = {
    {"stream", stream_case},       {"map-1e7", map_case}, {"cube", cube_case},
    {"conus", conus_case},         {"basin", basin_case}, {"ensemble", ensemble_case},
    {"river", river_case},         {"rings", rings_case}, {"halo", halo_case},
    {"dam-break", dam_break_case}, {"flood", flood_case}};

Json to_json(const std::string& name, const Measurement& measurement, double triad_bytes_per_s) {
  const double seconds = median(measurement.seconds);
  Json row = {{"case", name},
              {"name", measurement.name},
              {"median_s", seconds},
              {"min_s", *std::min_element(measurement.seconds.begin(), measurement.seconds.end())},
              {"least_bytes", measurement.least_bytes},
              {"gb_per_s", measurement.least_bytes / seconds / 1e9},
              {"share_of_triad", measurement.least_bytes / seconds / triad_bytes_per_s},
              {"samples_s", measurement.seconds}};
  if (measurement.first_seconds) row["first_s"] = *measurement.first_seconds;
  if (measurement.cell_steps) row["cell_steps_per_s"] = *measurement.cell_steps / seconds;
  if (measurement.added_share) row["added_share"] = *measurement.added_share;
  if (measurement.ghosts) row["s_per_ghost"] = seconds / *measurement.ghosts;
  if (measurement.memory) {
    row["memory_bytes"] = measurement.memory->bytes;
    if (measurement.memory->budget_bytes > 0)
      row["memory_budget_bytes"] = measurement.memory->budget_bytes;
  }
  return row;
}

void print_row(const Json& row) {
  fmt::print("{:9} {:20} {:10.3f} {:10.3f} {:8.1f} {:7.1f}%", row["case"].get<std::string>(),
             row["name"].get<std::string>(), 1e3 * row["median_s"].get<double>(),
             1e3 * row["min_s"].get<double>(), row["gb_per_s"].get<double>(),
             100 * row["share_of_triad"].get<double>());
  if (row.contains("cell_steps_per_s"))
    fmt::print("  {:.3g} cell-steps/s", row["cell_steps_per_s"].get<double>());
  if (row.contains("first_s")) fmt::print("  first {:.1f} ms", 1e3 * row["first_s"].get<double>());
  if (row.contains("added_share"))
    fmt::print("  adds {:.1f}%", 100 * row["added_share"].get<double>());
  if (row.contains("s_per_ghost"))
    fmt::print("  {:.4f} us a ghost", 1e6 * row["s_per_ghost"].get<double>());
  if (row.contains("memory_bytes")) fmt::print(", memory {}", format_bytes(row["memory_bytes"]));
  if (row.contains("memory_budget_bytes"))
    fmt::print(" of {}", format_bytes(row["memory_budget_bytes"]));
  if (row.contains("change")) {
    fmt::print("  {:+.1f}% (noise {:.0f}%){}", 100 * row["change"].get<double>(),
               100 * row["noise"].get<double>(), row["regression"].get<bool>() ? "  SLOWER" : "");
  }
  fmt::print("\n");
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  std::vector<std::string> names(cases.size());
  std::transform(cases.begin(), cases.end(), names.begin(), [](const auto& c) { return c.first; });
  std::string earlier;
  std::string backend = to_string(built_backends().front());
  RuntimeOptions options;
  Settings settings;
  bool is_small_gpu = false;
  bool json = false;

  CLI::App app("skerry's benchmarks. Each makes its input, warms up and checks its answer.");
  app.add_option("CASE", names, "Default: all")->check(CLI::IsMember(std::vector(names)));
  app.add_option("--backend", backend, "cuda, hip, openmp or serial")->capture_default_str();
  app.add_option("--threads", options.threads, "OpenMP threads");
  app.add_option("--device", options.device, "GPU number");
  app.add_flag("--quick", settings.quick, "Small inputs: checks the answers, measures little");
  app.add_flag("--small-gpu", is_small_gpu, "Launch with a T4's scratch and teams");
  app.add_option("--scale", settings.scale, "This many times the elements, samples or cells")
      ->check(CLI::Range(1, 100));
  app.add_option("--compare", earlier, "An earlier --json report. Exits with 1 if a case is slower")
      ->type_name("OLD.json");
  app.add_flag("--json", json, "Print JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  settings.backend = parse_backend(backend);
  settings.ranks = Ranks::world();
  const bool is_root = settings.ranks.rank() == 0;
  const bool prints_table = is_root && !json;
  const Runtime runtime(options);
  if (is_small_gpu) lower_gpu_limits();
  const Processor processor = describe(settings.backend);
  Json report = {{"schema_version", 1},
                 {"skerry", version()},
                 {"kokkos", this_build().kokkos_version},
                 {"backend", to_string(settings.backend)},
                 {"device", processor.name},
                 {"threads", processor.threads},
                 {"ranks", settings.ranks.size()},
                 {"quick", settings.quick},
                 {"scale", settings.scale}};
  std::optional<Baseline> baseline;
  if (!earlier.empty()) baseline.emplace(earlier, report);
  const stream::Roofline roofline = stream::measure_roofline(settings.backend);
  report["triad_gb_per_s"] = roofline.triad_bytes_per_s / 1e9;
  report["single_gflop_per_s"] = roofline.float32_flops / 1e9;
  report["double_gflop_per_s"] = roofline.float64_flops / 1e9;
  if (prints_table) {
    fmt::print("{}, {}{}: triad {:.1f} GB/s, {:.0f} GFLOP/s single, {:.0f} double\n",
               processor.name, backend,
               processor.threads > 0 ? fmt::format(", {} thread(s)", processor.threads) : "",
               roofline.triad_bytes_per_s / 1e9, roofline.float32_flops / 1e9,
               roofline.float64_flops / 1e9);
    fmt::print("{:30} {:>10} {:>10} {:>8} {:>8}\n", settings.quick ? "case (quick sizes)" : "case",
               "median ms", "best ms", "GB/s", "of triad");
  }
  int compared = 0;
  int slower = 0;
  for (const std::string& name : names) {
    const auto found =
        std::find_if(cases.begin(), cases.end(), [&](const auto& c) { return c.first == name; });
    for (const Measurement& measurement : found->second(settings)) {
      Json row = to_json(name, measurement, roofline.triad_bytes_per_s);
      if (const auto change = baseline
                                  ? baseline->compare(name, measurement.name, measurement.seconds)
                                  : std::nullopt) {
        row["change"] = change->slower;
        row["noise"] = change->noise;
        row["regression"] = change->is_regression();
        ++compared;
        slower += change->is_regression() ? 1 : 0;
      }
      if (prints_table) print_row(row);
      report["results"].push_back(row);
    }
  }
  if (!is_root) return 0;
  if (json) fmt::print("{}\n", report.dump(2));
  if (baseline && compared == 0) throw InputError(earlier + " holds none of these measurements");
  if (slower > 0)
    throw Error(
        fmt::format("{} of {} measurements are slower than in {}", slower, compared, earlier));
  return 0;
}

}  // namespace
}  // namespace skerry::perf

int main(int argc, char** argv) {
  try {
    return skerry::perf::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skerry-perf: %s\n", error.what());
    return dynamic_cast<const skerry::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
