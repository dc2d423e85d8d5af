#include "cli/commands.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <cmath>
#include <regex>
#include <set>

namespace skerry::cli {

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
      ->check(positive())
      ->type_name("MINUTES")
      ->capture_default_str();
}

CLI::Validator positive() {
  return {[](const std::string& text) {
            const auto number = io::parse_number(text);
            return number > 0 && std::isfinite(*number)
                       ? ""
                       : io::excerpt(text) + " is not a positive number";
          },
          ""};
}

CLI::Validator up_to(int most) {
  return {[most](const std::string& text) {
            const auto number = io::parse_number(text);
            return number >= 0 && number <= most
                       ? ""
                       : io::excerpt(text) + " is not a number from 0 to " + std::to_string(most);
          },
          ""};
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
