#include "cli/commands.hpp"
#include "io/text_file.hpp"
#include "workflows/bandwidth/run.hpp"

#include <skerry/core/require.hpp>

#include <cmath>
#include <cstdio>
#include <memory>

namespace skerry::cli {
namespace {

struct Flags {
  StreamRequest request;
  std::string size;
  std::string variant = "all";
  std::vector<std::string> kernels;
  bool json = false;
  bool csv = false;
};

/// Such as 1000000, 1e6 or 2^28.
std::int64_t parse_size(const std::string& text) {
  const bool is_power = text.rfind("2^", 0) == 0;
  const double number = io::parse_number(text.substr(is_power ? 2 : 0)).value_or(NAN);
  const double size = is_power ? std::exp2(number) : number;
  SKERRY_REQUIRE(size >= 1 && size <= 0x1p60 && size == std::floor(size),
                 "--size: " << io::excerpt(text) << " is not a whole number from 1 to 2^60");
  return static_cast<std::int64_t>(size);
}

StreamRequest to_request(const Flags& flags) {
  StreamRequest request = flags.request;
  stream::Options& options = request.options;
  if (!flags.size.empty()) options.size = parse_size(flags.size);
  if (flags.variant != "all") {
    options.variants = {flags.variant == "range" ? stream::Variant::range
                                                 : stream::Variant::strided};
  }
  const auto unwanted = [&](stream::Kernel kernel) {
    return !flags.kernels.empty() &&
           std::count(flags.kernels.begin(), flags.kernels.end(), to_string(kernel)) == 0;
  };
  options.kernels.erase(std::remove_if(options.kernels.begin(), options.kernels.end(), unwanted),
                        options.kernels.end());
  return request;
}

}  // namespace

Command add_stream(CLI::App& app) {
  CLI::App* command = app.add_subcommand("stream", "Measure memory bandwidth");
  const auto flags = std::make_shared<Flags>();
  StreamRequest& request = flags->request;
  command->add_option("--size", flags->size, "Elements an array and rank, such as 1e8 or 2^28")
      ->type_name("N");
  add_precision(*command, request.options.precision, "Default: double");
  command->add_option("--repeats", request.options.repeats, "Passes; the first is dropped")
      ->check(CLI::Range(2, 1'000'000))
      ->capture_default_str();
  command->add_option("--kernels", flags->kernels, "Parted by commas (default: all)")
      ->delimiter(',')
      ->transform(CLI::IsMember({"copy", "scale", "add", "triad", "dot"}, CLI::ignore_case));
  command->add_option("--variant", flags->variant)
      ->check(CLI::IsMember({"range", "strided", "all"}))
      ->capture_default_str();
  command->add_flag("--sweep", request.sweep, "Also run sizes that double from 4 kB an array");
  command->add_option("--plot", request.plot, "Run the sweep and draw it")->type_name("FILE.png");
  auto* transfers =
      command->add_flag("--transfers", request.transfers, "Also time copies to and from the GPU");
  auto* scaling =
      command->add_flag("--scaling", request.scaling, "Also run Triad on 1, 2, 4, ... ranks");
  auto* json = command->add_flag("--json", flags->json, "Print JSON");
  command->add_flag("--csv", flags->csv, "Print a row for each kernel, variant and size")
      ->excludes(json, transfers, scaling);

  return with_session(command, [flags](Session& session) {
    StreamRequest parsed;
    session.ranks().together([&] { parsed = to_request(*flags); });
    const StreamReport report = run_stream(session, parsed);
    if (!session.is_root()) return;
    const auto format = flags->json ? as_json : (flags->csv ? as_csv : as_text);
    std::fputs(format(report).c_str(), stdout);
  });
}

}  // namespace skerry::cli
