#include "cli/commands.hpp"
#include "core/config.hpp"
#include "io/descriptor.hpp"

#include <skerry/core/error.hpp>

#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace skerry::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_input = 2;

void add_common_options(CLI::App& command, CommonOptions& options) {
  SessionOptions& session = options.session;
  command.option_defaults()->group("Common options");
  command.add_option("--backend", session.backend,
                     "cuda, openmp or serial (default: the fastest built)");
  command.add_option("--threads", session.threads, "Host threads (default: all cores)")
      ->check(CLI::Range(1, 4096));
  command.add_option("--device", session.device, "GPU number (default: by rank on its host)")
      ->check(CLI::Range(0, 1023));
  command.add_flag("--timings", options.timings, "Print the time of each phase");
  command.add_flag("--quiet", options.quiet, "Print only results, warnings and errors");
}

std::vector<Command> add_commands(CLI::App& app) {
  std::vector<Command> commands = {add_info(app), add_demo(app)};
#if SKERRY_ENABLE_STREAM
  commands.push_back(add_stream(app));
#endif
#if SKERRY_ENABLE_GRID
  commands.push_back(add_grid(app));
  commands.push_back(add_hcgrid(app));
#endif
#if SKERRY_ENABLE_WSM5
  commands.push_back(add_wsm5(app));
#endif
#if SKERRY_ENABLE_SNOW
  for (const Command& command : add_snow(app)) commands.push_back(command);
#endif
#if SKERRY_HAS_ENSEMBLE
  commands.push_back(add_runoff(app));
#endif
#if SKERRY_ENABLE_MESH
  for (const Command& command : add_mesh(app)) commands.push_back(command);
#endif
  return commands;
}

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, with a message
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;  // every input stays open
  setrlimit(RLIMIT_NOFILE, &files);
}

int run(int argc, char** argv, const Communicator& ranks) {
  CLI::App app("Science kernels for NVIDIA GPUs and CPUs.", "skerry");
  app.set_version_flag("--version", std::string("skerry ") + version());
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = add_commands(app);
  CommonOptions options;
  for (const Command& command : commands) add_common_options(*command.flags, options);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
  } catch (const CLI::ParseError& error) {
    const bool is_help = error.get_exit_code() == 0;
    if (ranks.rank() == 0 && is_help) app.exit(error);
    if (ranks.rank() == 0 && !is_help) {
      const CLI::App* chosen = &app;
      while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands()[0];
      std::fprintf(stderr, "skerry: %s (see %s --help)\n", error.what(),
                   full_name(*chosen).c_str());
    }
    return is_help ? 0 : wrong_input;
  }
  for (const Command& command : commands) {
    if (command.flags->parsed()) command.run(options, ranks);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write to standard output: " + io::system_cause());
  }
  return 0;
}

int report(const std::exception& error, const Communicator& ranks) {
  const int status = dynamic_cast<const InputError*>(&error) ? wrong_input : failed;
  const bool shared = dynamic_cast<const SharedByRanks*>(&error) != nullptr;
  if (ranks.rank() == 0 || !shared) {
    std::fprintf(stderr, "skerry: %s\n",
                 dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what());
  }
  if (ranks.size() > 1 && !shared) ranks.abort(status);
  return status;
}

int status_of_run(int argc, char** argv) {
  Communicator ranks;  // outlives the report, which stopping MPI could cut short
  try {
    prepare_process();
    ranks = Communicator::world();
    return run(argc, argv, ranks);
  } catch (const std::exception& error) {
    return report(error, ranks);
  }
}

}  // namespace
}  // namespace skerry::cli

int main(int argc, char** argv) {
  const int status = skerry::cli::status_of_run(argc, argv);
  if (status == 0) return 0;
  std::fflush(nullptr);
  std::_Exit(status);  // after a failed write, HDF5's exit handler crashes
}
