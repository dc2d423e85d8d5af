#include "cli/commands.hpp"
#include "io/text_file.hpp"
#include "workflows/bandwidth/report.hpp"

#include <cmath>
#include <cstdio>
#include <memory>

namespace skerry::cli {
namespace {

struct StreamFlags {
  BandwidthOptions options;
  std::string size;
  bool json = false;
  bool csv = false;
};

/// Such as 1000000, 1e6 or 2^28.
std::int64_t parse_size(const std::string& text) {
  const bool is_power = text.rfind("2^", 0) == 0;
  const double number = io::parse_number(text.substr(is_power ? 2 : 0)).value_or(NAN);
  const double size = is_power ? std::exp2(number) : number;
  require_option(size >= 1 && size <= 0x1p60 && size == std::floor(size),
                 "--size: " + io::excerpt(text) + " is not a whole number from 1 to 2^60");
  return static_cast<std::int64_t>(size);
}

}  // namespace

Command add_stream(CLI::App& app) {
  CLI::App* command = app.add_subcommand("stream", "Measure memory bandwidth");
  const auto flags = std::make_shared<StreamFlags>();
  BandwidthOptions& options = flags->options;
  command->add_option("--size", flags->size, "Elements an array and rank, such as 1e8 or 2^28")
      ->type_name("N");
  add_precision(*command, options.precision, "Default: double");
  command->add_option("--repeats", options.repeats, "Passes; the first is dropped")
      ->capture_default_str();
  command
      ->add_option("--kernels", options.kernels,
                   "Of copy, scale, add, triad and dot (default: all)")
      ->delimiter(',');
  command->add_option("--variant", options.variant, "range, strided or all")->capture_default_str();
  command->add_flag("--sweep", options.sweep, "Also run sizes that double from 4 kB an array");
  command->add_option("--plot", options.plot, "Run the sweep and draw it")->type_name("FILE.png");
  auto* transfers =
      command->add_flag("--transfers", options.transfers, "Also time copies to and from the GPU");
  auto* scaling =
      command->add_flag("--scaling", options.scaling, "Also run Triad on 1, 2, 4, ... ranks");
  auto* json = command->add_flag("--json", flags->json, "Print JSON");
  command->add_flag("--csv", flags->csv, "Print a row for each kernel, variant and size")
      ->excludes(json, transfers, scaling);

  return with_session(command, [flags](Session& session) {
    if (!flags->size.empty()) flags->options.size = parse_size(flags->size);
    const StreamReport report = measure_bandwidth(session, flags->options);
    if (!session.is_root()) return;
    const auto format = flags->json ? as_json : (flags->csv ? as_csv : as_text);
    std::fputs(format(report).c_str(), stdout);
  });
}

}  // namespace skerry::cli
