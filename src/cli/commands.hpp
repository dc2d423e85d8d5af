#pragma once

#include "run/session.hpp"

#include <skerry/core/precision.hpp>

#include <CLI/CLI.hpp>

#include <functional>

namespace skerry::cli {

using namespace workflows;

/// The flags that every subcommand takes.
struct CommonOptions {
  SessionOptions session;
  bool timings = false;
  bool quiet = false;
};

/// A subcommand's flags, and what to do once they are parsed.
struct Command {
  CLI::App* flags;
  std::function<void(const CommonOptions&, const Communicator&)> run;
};

/// For a subcommand that runs kernels.
Command with_session(CLI::App* flags, const std::function<void(Session&)>& work);

/// Such as "skerry snow run".
std::string full_name(const CLI::App& flags);

/// The parsed subcommand for an output's history, without the flags that leave its content alone.
std::string recorded_command(const CLI::App& flags);

/// For a subcommand that is one job, whose outputs record the command.
template <class Options>
Command with_job(CLI::App* flags, const std::shared_ptr<Options>& options,
                 Result (*run)(Session&, const Options&)) {
  return with_session(flags, [=](Session& session) {
    require_option(!options->output.empty(), "--output: the name is empty");
    options->command = recorded_command(*flags);
    run(session, *options);
  });
}

/// Adds --precision. `precision` keeps its value unless the flag is given.
template <class Target>
CLI::Option* add_precision(CLI::App& command, Target& precision, const std::string& help) {
  const auto set = [&precision](const std::string& name) {
    precision = name == "single" ? Precision::float32 : Precision::float64;
  };
  return command.add_option_function<std::string>("--precision", set, help)
      ->check(CLI::IsMember({"single", "double"}));
}

void add_restart_every(CLI::App& command, double& minutes);

/// Turns a size such as 512MB or 2GiB into bytes.
CLI::Validator byte_size();

Command add_info(CLI::App& app);
Command add_demo(CLI::App& app);
Command add_stream(CLI::App& app);
Command add_grid(CLI::App& app);
Command add_hcgrid(CLI::App& app);
Command add_wsm5(CLI::App& app);
Command add_runoff(CLI::App& app);
std::vector<Command> add_snow(CLI::App& app);
std::vector<Command> add_mesh(CLI::App& app);

}  // namespace skerry::cli
