#include "cli/commands.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <regex>
#include <set>

namespace skerry::cli {
namespace {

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

}  // namespace

Command with_session(CLI::App* flags, const std::function<void(Session&)>& work) {
  return {flags, [work](const CommonOptions& common, const Communicator& ranks) {
            SessionOptions options = common.session;
            options.handles_signals = true;
            options.on_warning = print_to(stderr, "skerry: warning: ");
            if (common.timings) options.on_timing = print_to(stderr);
            if (!common.quiet) options.on_message = print_to(stdout);
            if (!common.quiet && isatty(STDERR_FILENO) != 0) options.on_progress = ProgressBar();
            Session session(options, ranks);
            work(session);
            session.report_timings();
          }};
}

std::string full_name(const CLI::App& flags) {
  return (flags.get_parent() != nullptr ? full_name(*flags.get_parent()) + " " : "") +
         flags.get_name();
}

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

void add_restart_every(CLI::App& command, double& minutes) {
  command.add_option("--restart-every", minutes, "Write a restart this often, by the wall clock")
      ->type_name("MINUTES")
      ->capture_default_str();
}

CLI::Validator byte_size() {
  return {[](std::string& text) -> std::string {
            static const std::regex pattern(R"(([0-9.]+(E\d+)?) *(([KMGT])(I?))?B?)");
            const std::string upper = upper_case(text);
            std::smatch parts;
            double bytes = std::regex_match(upper, parts, pattern)
                               ? io::parse_number(parts.str(1)).value_or(0)
                               : 0;
            if (bytes > 0 && parts[4].matched) {
              bytes *= std::pow(parts.length(5) > 0 ? 1024 : 1000,
                                1 + std::string("KMGT").find(parts.str(4)));
            }
            if (bytes < 1 || bytes > 0x1p62)
              return io::excerpt(text) + " is not a size such as 512MB or 2GiB";
            text = std::to_string(static_cast<std::int64_t>(bytes));
            return "";
          },
          ""};
}

}  // namespace skerry::cli
