#include "cli/program.hpp"
#include "core/config.hpp"
#include "core/text.hpp"
#include "io/output_file.hpp"

#include <skerry/core/error.hpp>

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>

namespace skerry::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_input = 2;

/// Draws a bar with the time left on stderr, and erases it when the task ends.
class ProgressBar {
 public:
  void operator()(const std::string& task, double fraction) {
    constexpr int width = 30;
    if (fraction >= 1 || !first_) {
      std::fputs("\r\033[K", stderr);
      first_ = fraction < 1 ? std::optional(fraction) : std::nullopt;
      watch_.lap();
    } else if (fraction > *first_) {
      const auto left = static_cast<long>(watch_.seconds() * (1 - fraction) / (fraction - *first_));
      fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}%, {}:{:02} left\033[K", task,
                 std::string(static_cast<std::size_t>(fraction * width), '='), width,
                 100 * fraction, left / 60, left % 60);
    }
  }

 private:
  std::optional<double> first_;  // the fraction at which the watch started
  Stopwatch watch_;
};

SessionOptions::LineCallback print_to(std::FILE* stream, const char* prefix = "") {
  return [=](const std::string& line) {
    std::fputs((prefix + line + '\n').c_str(), stream);
    std::fflush(stream);
  };
}

/// The flags that every subcommand takes.
struct CommonFlags {
  SessionOptions session;
  bool timings = false;
  bool quiet = false;

  void add_to(CLI::App* command) {
    command->option_defaults()->group("Common options");
    add(command, "--backend", session.backend,
        "cuda, hip, openmp or serial (default: by the job's size)");
    add(command, "--threads", session.threads, "Host threads (default: the idle cores)")
        ->check(CLI::Range(1, 4096));
    add(command, "--device", session.device, "GPU number (default: by rank on its host)")
        ->check(CLI::Range(0, 1023));
    command->add_flag("--timings", timings, "Print the time of each phase");
    command->add_flag("--quiet", quiet, "Print only results, warnings and errors");
  }

  SessionOptions session_options() const {
    SessionOptions options = session;
    options.handles_signals = true;
    options.defers_gpu = true;
    options.on_warning = print_to(stderr, "skerry: warning: ");
    if (timings) options.on_timing = print_to(stderr);
    if (!quiet) options.on_message = print_to(stdout);
    if (!quiet && isatty(STDERR_FILENO) != 0) options.on_progress = ProgressBar();
    return options;
  }
};

/// Such as "skerry snow run".
std::string full_name(const CLI::App& flags) {
  return (flags.get_parent() != nullptr ? full_name(*flags.get_parent()) + " " : "") +
         flags.get_name();
}

/// Also adds the subcommand `demo`, ahead of those of the modules.
void add_modules(Program& program) {
  CLI::App* command = program.app.add_subcommand("demo", "Run each module on a generated example");
#if SKERRY_ENABLE_STREAM
  add_stream(program);
#endif
#if SKERRY_ENABLE_GRID
  add_grid(program);
#endif
#if SKERRY_ENABLE_WSM5
  add_microphysics(program);
#endif
#if SKERRY_ENABLE_SNOW
  add_snow(program);
#endif
#if SKERRY_HAS_ENSEMBLE
  add_ensemble(program);
  add_basin(program);
#endif
#if SKERRY_ENABLE_MESH
  add_mesh(program);
#endif
  const auto module = std::make_shared<std::string>();
  const auto folder = std::make_shared<std::string>("skerry-demo");
  add(command, "MODULE", *module, "Default: all")->check(CLI::IsMember(program.demos));
  add(command, "--output-dir DIR", *folder)->capture_default_str();
  program.work[command] = [module, folder, demos = program.demos](Session& session) {
    session.on_root([&] { io::make_folder(*folder); });
    for (const auto& [name, demo] : demos) {
      if (!module->empty() && *module != name) continue;
      session.say("\n== " + name + " ==");
      demo(session, *folder);
    }
  };
}

/// A viewer that goes by the name could not open a PNG that is called FILE.pdf.
std::string check_plot_name(const std::string& name) {
  const std::set<std::string> other_formats = {".PDF",  ".SVG", ".EPS", ".PS",  ".JPG",
                                               ".JPEG", ".GIF", ".TIF", ".TIFF"};
  const std::string extension = upper_case(std::filesystem::path(name).extension().string());
  return other_formats.count(extension) == 0 ? "" : name + " would hold a PNG; name it FILE.png";
}

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, with a message
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;  // every input stays open
  setrlimit(RLIMIT_NOFILE, &files);
}

int run(int argc, char** argv, const Communicator& ranks) {
  Program program;
  CLI::App& app = program.app;
  app.set_version_flag("--version", std::string("skerry ") + version());
  app.require_subcommand(0, 1);
  CLI::App* info =
      app.add_subcommand("info", "Show this build's backends and this machine's devices");
  const CLI::Option* json = info->add_flag("--json", "Print JSON");
  add_modules(program);
  CommonFlags common;
  common.add_to(info);
  for (const auto& [command, work] : program.work) {
    common.add_to(command);
    if (CLI::Option* plot = command->get_option_no_throw("--plot")) plot->check(check_plot_name);
  }
  const auto chosen = [&] {
    CLI::App* command = &app;
    while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
    return command;
  };
  try {
    app.parse(argc, argv);
    if (chosen() == &app) throw CLI::RequiredError("A subcommand");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return ranks.rank() == 0 ? app.exit(error) : 0;  // help
    throw Shared<InputError>(fmt::format("{} (see {} --help)", error.what(), full_name(*chosen())));
  }
  if (chosen() == info) {
    ranks.together([&] {
      if (!common.session.backend.empty()) parse_backend(common.session.backend);
      if (ranks.rank() == 0) print_info(static_cast<bool>(*json));
    });
  } else {
    Session session(common.session_options(), ranks);
    program.work.at(chosen())(session);
    session.report_timings();
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error("cannot write to standard output: " + io::system_cause());
  return 0;
}

int status_of_run(int argc, char** argv) {
  Communicator ranks;  // outlives the message, which stopping MPI could cut short
  try {
    prepare_process();
    ranks = Communicator::world();
    return run(argc, argv, ranks);
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InputError*>(&error) ? wrong_input : failed;
    const bool shared = dynamic_cast<const SharedByRanks*>(&error) != nullptr;
    if (ranks.rank() == 0 || !shared) {
      std::fprintf(stderr, "skerry: %s\n",
                   dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what());
    }
    if (ranks.size() > 1 && !shared) ranks.abort(status);
    return status;
  }
}

}  // namespace

std::string recorded_command(const CLI::App& flags) {
  const std::set<std::string> unrecorded = {
      "--output",  "--output_file", "--output-dir", "--restart-every", "--plot",
      "--threads", "--device",      "--timings",    "--quiet",         "--backend"};
  std::string command = full_name(flags);
  for (const CLI::Option* option : flags.get_options()) {
    if (option->count() == 0 || unrecorded.count(option->get_name()) != 0) continue;
    if (option->nonpositional()) command += " " + option->get_name();
    if (option->get_expected_max() == 0) continue;
    for (const std::string& value : option->results()) command += " " + value;
  }
  return command;
}

void add_restarts(CLI::App* command, const std::string& name, std::string& from, double& minutes) {
  command->option_defaults()->group("Restarts (written to DIR/" + name + ")");
  add(command, "--restart FILE.nc", from, "Continue from this file");
  add(command, "--restart-every MINUTES", minutes, "Write a restart this often, by the wall clock")
      ->capture_default_str();
}

}  // namespace skerry::cli

int main(int argc, char** argv) {
  const int status = skerry::cli::status_of_run(argc, argv);
  if (status == 0) return 0;
  std::fflush(nullptr);
  std::_Exit(status);  // after a failed write, HDF5's exit handler crashes
}
