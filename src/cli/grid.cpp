#include "cli/program.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/runtime.hpp>
#include <skerry/workflows/cube.hpp>

#include <cmath>
#include <regex>

namespace skerry::cli {
namespace {

/// Turns a size such as 512MB or 2GiB into bytes. Returns what is wrong with it, if anything.
std::string to_bytes(std::string& text) {
  static const std::regex pattern(R"(([0-9.]+(E\d+)?) *(([KMGT])(I?))?B?)");
  const std::string upper = upper_case(text);
  std::smatch parts;
  double bytes =
      std::regex_match(upper, parts, pattern) ? io::parse_number(parts.str(1)).value_or(0) : 0;
  if (bytes > 0 && parts[4].matched)
    bytes *=
        std::pow(parts.length(5) > 0 ? 1024 : 1000, 1 + std::string("KMGT").find(parts.str(4)));
  if (bytes < 1 || bytes > 0x1p62)
    return io::excerpt(text) + " is not a size such as 512MB or 2GiB";
  text = std::to_string(static_cast<std::int64_t>(bytes));
  return "";
}

void add_memory_limit(CLI::App* command, CubeOptions& options) {
  add(command, "--memory-limit SIZE", options.memory_limit,
      "For each rank, such as 2GB (default: most of what is free)")
      ->transform(CLI::Validator(to_bytes, ""));
}

void add_target_flags(CLI::App* command, CubeOptions& options) {
  command->option_defaults()->group("Targets (default: a map that covers the samples)");
  add(command, "--target,--clonecube T.hdr", options.target, "A map's FITS header, or a FITS file");
  add(command, "--targets T.csv", options.targets, "Sight lines: columns lon and lat");
  const auto add_pair = [&](const char* name, auto& values, const char* help) {
    add(command, name, values, help)->expected(2)->delimiter(',')->allow_extra_args(false);
  };
  add_pair("--mapcenter", options.centre, "Longitude and latitude [deg]");
  add_pair("--size", options.size, "Width and height [pixels]");
  add(command, "--pixelwidth", options.pixel_arcsec, "[arcsec] (default: a third of the beam)");
  add(command, "-p,--projection,--proj", options.projection, "SFL (default), TAN, SIN, ZEA or ARC");
  add(command, "--frame", options.frame, "icrs, fk5, fk4 or galactic (default: the first row's)");
}

void add_kernel_flags(CLI::App* command, CubeOptions& options) {
  command->option_defaults()->group("Kernel (default: a Gaussian that suits the beam)");
  add(command, "-k,--kernel", options.kernel,
      "gauss1d, gauss2d, tapered_sinc or gaussbessel; without parameters, gauss, "
      "gaussbessel or nearest");
  add(command, "--kernel-params A[,B,C]", options.kernel_parameters,
      "Widths in degrees, the angle in radians")
      ->delimiter(',')
      ->allow_extra_args(false);
  add(command, "--support", options.support, "The kernel's radius [deg]");
  add(command, "--beam-fwhm,--beam_fwhm", options.beam_fwhm, "The telescope's beam [deg]");
  add(command, "--diameter", options.diameter, "The dish's diameter [m]");
  command->add_flag("--no-beam-scale", options.no_beam_scale,
                    "Leave a map in Jy/beam per telescope beam, not per map beam");
}

void add_spectral_flags(CLI::App* command, CubeOptions& options) {
  command->option_defaults()->group("Spectral axis (default: the first row's frequencies)");
  add(command, "--spectral-axis TYPE[,START,STEP,COUNT]", options.spectral_axis,
      "FREQ, VRAD or VOPT, alone or with channels in MHz or km/s; or target");
  add(command, "--specsys", options.specsys, "TOPOCENT, GEOCENTR, BARYCENT, HELIOCEN or LSRK");
  add(command, "--restfreq", options.rest_mhz, "In place of every row's [MHz]");
  command->add_flag("--no-align", options.no_align, "Combine spectra by channel number");
}

void add_selection_flags(CLI::App* command, CubeOptions& options) {
  command->option_defaults()->group("Selection");
  add(command, "-c,--channels A:B", options.channels, "From 1, with both ends");
  add(command, "-a,--average", options.average, "Channels to average into one");
  add(command, "-s,--scans LIST", options.scans, "Such as 1:4,7,-2, where -2 leaves scan 2 out");
  add(command, "--ifnum LIST", options.windows, "Spectral windows");
  add(command, "--plnum LIST", options.polarisations, "Polarisations");
  add(command, "--stokes LIST", options.stokes, "Such as XX,YY or V (default: total intensity)");
  add(command, "--fdnum LIST", options.feeds, "Feeds");
  add(command, "-z,--mintsys", options.min_tsys, "Lowest system temperature [K]");
  add(command, "-m,--maxtsys", options.max_tsys, "Highest system temperature [K]");
  command->add_flag("--equalweight", options.equal_weights, "Ignore EXPOSURE / TSYS^2 and WEIGHT");
  add(command, "--flag-file F.flag", options.flag_files, "GBTIDL's flags; repeat it for several")
      ->allow_extra_args(false);
}

void add_product_flags(CLI::App* command, CubeOptions& options) {
  command->option_defaults()->group("Baselines and further outputs");
  add(command, "--baseline N", options.baseline,
      "Subtract a polynomial of this degree from each spectrum");
  add(command, "--baseline-channels A:B[,C:D]", options.baseline_channels,
      "The input's channels to fit, from 1 (default: all)");
  const auto add_file = [&](const char* flag, std::optional<std::string>& path, const char* help) {
    const auto set = [&path, flag](const std::string& name) {
      if (name.empty()) throw CLI::ValidationError(flag, "the name is empty");
      path = name;
    };
    command->add_option_function<std::string>(flag, set, help)->type_name("FILE.fits");
  };
  add_file("--moments", options.moments, "Write the moment maps 0, 1 and 2");
  add(command, "--moment-clip X", options.moment_clip, "Moments take only values above this");
  add_file("--noise", options.noise, "Write each pixel's noise in a channel");
  add(command, "--noise-channels A:B[,C:D]", options.noise_channels,
      "The output's channels to measure it in, from 1 (default: all)");
  command->add_flag("--noweight", options.no_weight, "Leave the weights out");
}

/// `grid` and `gbtgridder` take the same flags, and differ in their outputs' names.
void add_cube_command(Program& program, CLI::App* command, bool is_gbtgridder) {
  const auto options = std::make_shared<CubeOptions>();
  add(command, "IN.fits", options->inputs,
      "SDFITS, tables of LON, LAT and DATA, or HCGrid's images")
      ->required();
  if (is_gbtgridder) {
    add(command, "-o,--output NAME", options->output,
        "Write NAME_cube.fits and NAME_weight.fits (default: OBJECT_RESTFREQ_MHz)");
    command->set_version_flag("-V,--version", std::string("skerry ") + version());
  } else {
    add(command, "-o,--output OUT.fits", options->output,
        "Required, unless gbtgridder's flags are given");
  }
  add(command, "--plot FILE.png", options->plot, "Draw the result");
  add_precision(command, options->precision, "Of the sums and the output (default: as DATA)");
  add_memory_limit(command, *options);
  add_target_flags(command, *options);
  add_kernel_flags(command, *options);
  add_spectral_flags(command, *options);
  add_selection_flags(command, *options);
  add_product_flags(command, *options);
  command->option_defaults()->group("gbtgridder's flags");
  command->add_flag("--clobber", options->clobber, "Replace NAME_cube.fits and NAME_weight.fits");
  const CLI::Option* confirms = command->add_flag("--autoConfirm", "skerry never asks");
  command->add_option("-v,--verbose", "Ignored; see --quiet")->type_name("INT")->check(CLI::Number);

  program.work[command] = [=](Session& session) {
    static const std::regex fits_name(R"(\.(FITS?|FTS)$)");
    options->as_gbtgridder =
        is_gbtgridder || ((options->clobber || *confirms) &&
                          !std::regex_search(upper_case(options->output), fits_name));
    const bool is_named = command->count("--output") > 0;
    require_option(is_named || options->as_gbtgridder,
                   "--output is required (see skerry grid --help)");
    require_option(!is_named || !options->output.empty(), "--output: the name is empty");
    options->command = recorded_command(*command);
    run_cube(session, *options);
  };
}

void add_hcgrid(Program& program) {
  struct Flags {
    std::string folder, id, input, target, output, sorted;
    double beam_arcsec = 300;
    CubeOptions options;
  };
  CLI::App* command = program.app.add_subcommand("hcgrid", "Grid with HCGrid's flags and files");
  const auto flags = std::make_shared<Flags>();
  add(command, "--fits_path", flags->folder, "A file's name is this + stem + id + .fits");
  add(command, "--fits_id", flags->id, "The id");
  add(command, "--input_file", flags->input, "Stem of the samples")->required();
  add(command, "--target_file", flags->target, "Stem of the target map")->required();
  add(command, "--output_file", flags->output, "Stem of the map to write")->required();
  add(command, "--sorted_file", flags->sorted, "Stem: also write the input in HEALPix order");
  add(command, "--beam_size", flags->beam_arcsec, "The kernel's FWHM [arcsec]")
      ->capture_default_str();
  add(command, "--plot FILE.png", flags->options.plot, "Draw the map");
  add_memory_limit(command, flags->options);
  for (const char* name :
       {"--order_arg", "--block_num", "--register_num", "--sp_num", "--coarsening_factor"})
    command->add_option(name)->type_name("INT")->group(
        "HCGrid's tuning flags, accepted and ignored");

  program.work[command] = [flags, command](Session& session) {
    const auto file = [&](const std::string& stem) {
      return stem.empty() ? "" : flags->folder + stem + flags->id + ".fits";
    };
    require_positive("--beam_size", flags->beam_arcsec);
    const double sigma = flags->beam_arcsec / 3600 / std::sqrt(8 * M_LN2);  // from the FWHM
    CubeOptions options = flags->options;
    options.inputs = {file(flags->input)};
    options.target = file(flags->target);
    options.output = file(flags->output);
    options.kernel = "gauss1d";
    options.kernel_parameters = {sigma};
    options.support = 5 * sigma;
    options.equal_weights = true;
    options.precision = Precision::float64;
    options.no_beam_scale = true;
    options.as_hcgrid = true;
    options.command = recorded_command(*command);
    options.sorted_file = file(flags->sorted);
    run_cube(session, options);
  };
}

void demo_grid(Session& session, const Folder& folder) {
  CubeOptions options;
  options.inputs = {folder / "grid_input.fits"};
  options.output = folder / "grid_cube.fits";
  options.plot = folder / "grid.png";
  options.command = "skerry demo grid";
  session.on_root([&] { write_demo_observation(options.inputs[0]); });
  session.end_phase("simulate");
  session.say("Simulated " + options.inputs[0]);
  run_cube(session, options);
}

}  // namespace

void add_grid(Program& program) {
  program.demos.emplace_back("grid", demo_grid);
  CLI::App& app = program.app;
  add_cube_command(
      program, app.add_subcommand("grid", "Turn telescope samples into a map, a cube or spectra"),
      false);
  add_cube_command(
      program, app.add_subcommand("gbtgridder", "Grid with gbtgridder's flags and files"), true);
  add_hcgrid(program);
}

}  // namespace skerry::cli
