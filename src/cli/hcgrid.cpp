#include "cli/commands.hpp"

#include <skerry/workflows/cube.hpp>

#include <cmath>
#include <memory>

namespace skerry::cli {
namespace {

struct HcgridFlags {
  std::string folder, id, input, target, output, sorted;
  double beam_arcsec = 300;
  CubeOptions options;

  std::string file(const std::string& stem) const {
    return stem.empty() ? "" : folder + stem + id + ".fits";
  }
};

void run_hcgrid(Session& session, const HcgridFlags& flags, const std::string& command) {
  require_positive("--beam_size", flags.beam_arcsec);
  const double sigma = flags.beam_arcsec / 3600 / std::sqrt(8 * M_LN2);  // from the FWHM
  CubeOptions options = flags.options;
  options.inputs = {flags.file(flags.input)};
  options.target = flags.file(flags.target);
  options.output = flags.file(flags.output);
  options.kernel = "gauss1d";
  options.kernel_parameters = {sigma};
  options.support = 5 * sigma;
  options.equal_weights = true;
  options.precision = Precision::float64;
  options.no_beam_scale = true;
  options.as_hcgrid = true;
  options.command = command;
  options.sorted_file = flags.file(flags.sorted);
  run_cube(session, options);
}

}  // namespace

Command add_hcgrid(CLI::App& app) {
  CLI::App* command = app.add_subcommand("hcgrid", "Grid with HCGrid's flags and files");
  const auto flags = std::make_shared<HcgridFlags>();
  command->add_option("--fits_path", flags->folder, "A file's name is this + stem + id + .fits");
  command->add_option("--fits_id", flags->id, "The id");
  command->add_option("--input_file", flags->input, "Stem of the samples")->required();
  command->add_option("--target_file", flags->target, "Stem of the target map")->required();
  command->add_option("--output_file", flags->output, "Stem of the map to write")->required();
  command->add_option("--sorted_file", flags->sorted,
                      "Stem: also write the input in HEALPix order");
  command->add_option("--beam_size", flags->beam_arcsec, "The kernel's FWHM [arcsec]")
      ->capture_default_str();
  command->add_option("--plot", flags->options.plot, "Draw the map")->type_name("FILE.png");
  command->add_option("--memory-limit", flags->options.memory_limit, "For each rank, such as 2GB")
      ->transform(byte_size())
      ->type_name("SIZE");
  for (const char* name :
       {"--order_arg", "--block_num", "--register_num", "--sp_num", "--coarsening_factor"}) {
    command->add_option(name)->type_name("INT")->group(
        "HCGrid's tuning flags, accepted and ignored");
  }
  return with_session(command, [flags, command](Session& session) {
    run_hcgrid(session, *flags, recorded_command(*command));
  });
}

}  // namespace skerry::cli
