#include "cli/program.hpp"
#include "io/output_file.hpp"
#include "io/text_file.hpp"
#include "workflows/bandwidth/report.hpp"

#include <cmath>
#include <cstdio>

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

void demo_stream(Session& session, const Folder& folder) {
  BandwidthOptions options;
  options.repeats = 5;
  options.kernels = {"copy", "triad", "dot"};
  options.plot = folder / "stream.png";
  const StreamReport report = measure_bandwidth(session, options);
  session.on_root([&] { io::write_file(folder / "stream.json", as_json(report)); });
  session.say(as_text(report) + "Wrote     " + (folder / "stream.json").string() + "\nWrote     " +
              options.plot);
}

}  // namespace

void add_stream(Program& program) {
  program.demos.emplace_back("stream", demo_stream);
  CLI::App* command = program.app.add_subcommand("stream", "Measure memory bandwidth");
  const auto flags = std::make_shared<StreamFlags>();
  BandwidthOptions& options = flags->options;
  add(command, "--size N", flags->size, "Elements an array and rank, such as 1e8 or 2^28");
  add_precision(command, options.precision, "Default: double");
  add(command, "--repeats", options.repeats, "Passes; the first is dropped")->capture_default_str();
  add(command, "--kernels", options.kernels, "Of copy, scale, add, triad and dot (default: all)")
      ->delimiter(',');
  add(command, "--variant", options.variant, "range, strided or all")->capture_default_str();
  command->add_flag("--sweep", options.sweep, "Also run sizes that double from 4 kB an array");
  add(command, "--plot FILE.png", options.plot, "Run the sweep and draw it");
  auto* transfers =
      command->add_flag("--transfers", options.transfers, "Also time copies to and from the GPU");
  auto* scaling =
      command->add_flag("--scaling", options.scaling, "Also run Triad on 1, 2, 4, ... ranks");
  auto* json = command->add_flag("--json", flags->json, "Print JSON");
  command->add_flag("--csv", flags->csv, "Print a row for each kernel, variant and size")
      ->excludes(json, transfers, scaling);

  program.work[command] = [flags](Session& session) {
    if (!flags->size.empty()) flags->options.size = parse_size(flags->size);
    const StreamReport report = measure_bandwidth(session, flags->options);
    if (!session.is_root()) return;
    const auto format = flags->json ? as_json : (flags->csv ? as_csv : as_text);
    std::fputs(format(report).c_str(), stdout);
  };
}

}  // namespace skerry::cli
