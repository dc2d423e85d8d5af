#define CATCH_CONFIG_RUNNER
#include "core/backend/gpu.hpp"
#include "support/catch.hpp"

#include <skerry/core/machine.hpp>
#include <skerry/core/runtime.hpp>

#include <algorithm>
#include <iostream>

namespace skerry::testing {
namespace {

constexpr int skipped = 77;  // CTest's SKIP_RETURN_CODE

Ranks world;

std::vector<Backend>& chosen() {
  static std::vector<Backend> list = built_backends();
  return list;
}

int run(int argc, char** argv) {
#if SKERRY_CATCH_VERSION >= 3
  using Catch::Clara::Opt;
#else
  using Catch::clara::Opt;
#endif
  Catch::Session session;
#if SKERRY_CATCH_VERSION >= 3
  session.configData().runOrder =
      Catch::TestRunOrder::Declared;  // ranks would each shuffle their own
#endif
  std::string name;
  bool is_small = false;
  session.cli(session.cli() |
              Opt(name, "cuda|hip|openmp|serial")["--backend"]("test this one alone") |
              Opt(is_small)["--small-gpu"]("with a T4's scratch and teams"));
  if (const int status = session.applyCommandLine(argc, argv); status != 0) return status;
  const auto& config = session.configData();
  if (config.showHelp || config.listTests || config.listTags) return session.run();

  const auto is_named = [&](Backend backend) { return name == to_string(backend); };
  const bool absent = std::any_of(all_backends.begin(), all_backends.end(), is_named) &&
                      std::none_of(chosen().begin(), chosen().end(), is_named);
  const std::string problem =
      absent ? "this build has no " + name + " backend" : survey_gpus().problem;
  if (!problem.empty()) {
    std::cout << "skipped: " << problem << '\n';
    return skipped;
  }
  if (!name.empty()) chosen() = {parse_backend(name)};
  const Ranks keeps_mpi = world = Ranks::world();
  const Runtime runtime;
  if (is_small) lower_gpu_limits();
  const int failures = session.run();
  world = {};
  return failures == 0 ? 0 : 1;
}

}  // namespace

const std::vector<Backend>& backends() { return chosen(); }

const Ranks& ranks() { return world; }

}  // namespace skerry::testing

int main(int argc, char** argv) {
  try {
    return skerry::testing::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
