#include "cli/program.hpp"
#include "core/text.hpp"

#include <skerry/core/machine.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace skerry::cli {
namespace {

void print_json(const Build& build, const Cpu& cpu, const GpuSurvey& survey,
                const std::vector<std::string>& backends) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json gpus = Json::array();
  for (const Gpu& gpu : survey.gpus) {
    gpus.push_back({{"name", gpu.name},
                    {"architecture", gpu.architecture},
                    {"compute_capability", gpu.capability},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes},
                    {"peak_gb_per_s", gpu.peak_bytes_per_s / 1e9},
                    {"problem", or_null(gpu.problem)}});
  }
  const Json info = {{"schema_version", 1},
                     {"version", version()},
                     {"kokkos_version", build.kokkos_version},
                     {"compiler", build.compiler},
                     {"debug", build.debug},
                     {"mpi", build.mpi},
                     {"backends", backends},
                     {"default_backend", backends.front()},
                     {"cpu_arch", or_null(build.cpu_arch)},
                     {"gpu_arch", or_null(build.gpu_arch)},
                     {"cuda_arch", build.cuda_arch != 0 ? Json(build.cuda_arch) : Json()},
                     {"cpu",
                      {{"name", cpu.name},
                       {"usable_cores", cpu.usable_cores},
                       {"cache_bytes", cpu.cache_bytes},
                       {"free_memory_bytes", free_host_bytes()}}},
                     {"gpus", gpus},
                     {"gpu_problem", or_null(survey.problem)}};
  fmt::print("{}\n", info.dump(2));
}

void print_text(const Build& build, const Cpu& cpu, const GpuSurvey& survey,
                const std::vector<std::string>& backends) {
  const auto bytes = [](std::int64_t count) { return format_bytes(static_cast<double>(count)); };
  fmt::print("skerry {}{}\n", version(), build.debug ? " (debug build)" : "");
  fmt::print("Backends  {} (the first is the default)\n", fmt::join(backends, ", "));
  fmt::print("Kokkos    {}\n", build.kokkos_version);
  fmt::print("Compiler  {}{}{}\n", build.compiler,
             build.cpu_arch.empty() ? "" : ", " + build.cpu_arch,
             build.gpu_arch.empty() ? "" : ", " + build.gpu_arch);
  fmt::print("MPI       {}\n", build.mpi ? "yes" : "no");
  fmt::print("CPU       {}, {} usable cores, {} cache, {} of memory free\n", cpu.name,
             cpu.usable_cores, bytes(cpu.cache_bytes), bytes(free_host_bytes()));
  int device = 0;
  for (const Gpu& gpu : survey.gpus) {
    fmt::print("GPU {:<5} {}, {}, {}, {:.0f} GB/s peak{}\n", device++, gpu.name, gpu.architecture,
               bytes(gpu.memory_bytes), gpu.peak_bytes_per_s / 1e9,
               gpu.problem.empty() ? "" : "; unusable: " + gpu.problem);
  }
  if (device > 0) return;
  fmt::print("GPU       {}\n", survey.problem.empty()
                                   ? "not built; configure with -DKokkos_ENABLE_CUDA=ON or _HIP=ON"
                                   : "none: " + survey.problem);
}

}  // namespace

void print_info(bool as_json) {
  std::vector<std::string> backends;
  for (const Backend backend : built_backends()) backends.emplace_back(to_string(backend));
  (as_json ? print_json : print_text)(this_build(), survey_cpu(), survey_gpus(), backends);
}

}  // namespace skerry::cli
