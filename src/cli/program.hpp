#pragma once

#include "run/session.hpp"

#include <skerry/core/precision.hpp>

#include <CLI/CLI.hpp>

#include <filesystem>
#include <functional>

namespace skerry::cli {

using namespace workflows;
using Folder = std::filesystem::path;

/// Each module adds its subcommands, with what they do once their flags are parsed, and its demo.
struct Program {
  CLI::App app{"Science kernels for GPUs and CPUs.", "skerry"};
  std::map<CLI::App*, std::function<void(Session&)>> work;
  std::vector<std::pair<std::string, std::function<void(Session&, const Folder&)>>> demos;
};

void add_stream(Program& program);
void add_grid(Program& program);
void add_microphysics(Program& program);  ///< `wsm5` and `wsm6`
void add_snow(Program& program);
void add_ensemble(Program& program);  ///< under `snow`, and `runoff`
void add_basin(Program& program);
void add_mesh(Program& program);

/// Needs no Session: Kokkos cannot start in a GPU build without a GPU.
void print_info(bool as_json);

/// The parsed subcommand for an output's history, without the flags that leave its content alone.
std::string recorded_command(const CLI::App& flags);

/// The work of a subcommand that is one job, whose output records the command.
template <class Options>
auto job(const CLI::App* flags, const std::shared_ptr<Options>& options,
         Result (*run)(Session&, const Options&)) {
  return [=](Session& session) {
    require_option(!options->output.empty(), "--output: the name is empty");
    options->command = recorded_command(*flags);
    run(session, *options);
  };
}

/// Adds an option as the help shows it: its names and then, after a blank, any word for its value.
template <class Value>
CLI::Option* add(CLI::App* command, const std::string& usage, Value& value, const char* help = "") {
  const std::size_t blank = usage.find(' ');
  CLI::Option* option = command->add_option(usage.substr(0, blank), value, help);
  return blank == std::string::npos ? option : option->type_name(usage.substr(blank + 1));
}

/// `precision` keeps its value unless the flag is given.
template <class Target>
void add_precision(CLI::App* command, Target& precision, const char* help) {
  const auto set = [&precision](const std::string& name) {
    precision = name == "single" ? Precision::float32 : Precision::float64;
  };
  command->add_option_function<std::string>("--precision", set, help)
      ->check(CLI::IsMember({"single", "double"}));
}

/// Starts the group of the flags for restarts, which go to the file of this `name`.
void add_restarts(CLI::App* command, const std::string& name, std::string& from, double& minutes);

}  // namespace skerry::cli
