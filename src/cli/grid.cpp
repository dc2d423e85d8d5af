#include <skerry/workflows/cube.hpp>
#include "cli/commands.hpp"

#include <memory>

namespace skerry::cli {
namespace {

void add_target_flags(CLI::App& command, CubeOptions& options) {
  command.option_defaults()->group("Targets (default: a map that covers the samples)");
  command.add_option("--target,--clonecube", options.target, "A map's FITS header, or a FITS file")
      ->type_name("T.hdr");
  command.add_option("--targets", options.targets, "Sight lines: columns lon and lat")
      ->type_name("T.csv");
  const auto add_pair = [&](const char* name, auto& values, const char* help) {
    command.add_option(name, values, help)->expected(2)->delimiter(',')->allow_extra_args(false);
  };
  add_pair("--mapcenter", options.centre, "Longitude and latitude [deg]");
  add_pair("--size", options.size, "Width and height [pixels]");
  command.add_option("--pixelwidth", options.pixel_arcsec,
                     "[arcsec] (default: a third of the beam)");
  command.add_option("--projection,--proj", options.projection,
                     "SFL (default), TAN, SIN, ZEA or ARC");
}

void add_kernel_flags(CLI::App& command, CubeOptions& options) {
  command.option_defaults()->group("Kernel (default: a Gaussian that suits the beam)");
  command.add_option("--kernel", options.kernel,
                     "gauss1d, gauss2d, tapered_sinc or gaussbessel; without parameters, gauss, "
                     "gaussbessel or nearest");
  command
      .add_option("--kernel-params", options.kernel_parameters,
                  "Widths in degrees, the angle in radians")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A[,B,C]");
  command.add_option("--support", options.support, "The kernel's radius [deg]");
  command.add_option("--beam-fwhm,--beam_fwhm", options.beam_fwhm, "The telescope's beam [deg]");
  command.add_option("--diameter", options.diameter, "The dish's diameter [m]");
  command.add_flag("--no-beam-scale", options.no_beam_scale,
                   "Leave a map in Jy/beam per telescope beam, not per map beam");
}

void add_spectral_flags(CLI::App& command, CubeOptions& options) {
  command.option_defaults()->group("Spectral axis (default: the first row's frequencies)");
  command
      .add_option("--spectral-axis", options.spectral_axis,
                  "FREQ, VRAD or VOPT, alone or with channels in MHz or km/s; or target")
      ->type_name("TYPE[,START,STEP,COUNT]");
  command.add_option("--specsys", options.specsys,
                     "TOPOCENT, GEOCENTR, BARYCENT, HELIOCEN or LSRK");
  command.add_option("--restfreq", options.rest_mhz, "In place of every row's [MHz]");
  command.add_flag("--no-align", options.no_align, "Combine spectra by channel number");
}

void add_selection_flags(CLI::App& command, CubeOptions& options) {
  command.option_defaults()->group("Selection");
  command.add_option("--channels", options.channels, "From 1, with both ends")->type_name("A:B");
  command.add_option("--average", options.average, "Channels to average into one");
  command.add_option("--scans", options.scans, "Such as 1:4,7,-2, where -2 leaves scan 2 out")
      ->type_name("LIST");
  command.add_option("--ifnum", options.windows, "Spectral windows")->type_name("LIST");
  command.add_option("--plnum", options.polarisations, "Polarisations")->type_name("LIST");
  command.add_option("--stokes", options.stokes, "Such as XX,YY or V (default: total intensity)")
      ->type_name("LIST");
  command.add_option("--fdnum", options.feeds, "Feeds")->type_name("LIST");
  command.add_option("--mintsys", options.min_tsys, "Lowest system temperature [K]");
  command.add_option("--maxtsys", options.max_tsys, "Highest system temperature [K]");
  command.add_flag("--equalweight", options.equal_weights, "Ignore EXPOSURE / TSYS^2 and WEIGHT");
}

}  // namespace

Command add_grid(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("grid", "Turn telescope samples into a map, a cube or spectra");
  const auto flags = std::make_shared<CubeOptions>();
  CubeOptions& options = *flags;
  command
      ->add_option("IN.fits", options.inputs,
                   "SDFITS, tables of LON, LAT and DATA, or HCGrid's images")
      ->required();
  command->add_option("-o,--output", options.output)->required()->type_name("OUT.fits");
  command->add_option("--plot", options.plot, "Draw the result")->type_name("FILE.png");
  add_precision(*command, options.precision, "Of the sums and the output (default: as DATA)");
  command
      ->add_option("--memory-limit", options.memory_limit,
                   "For each rank, such as 2GB (default: most of what is free)")
      ->transform(byte_size())
      ->type_name("SIZE");
  add_target_flags(*command, options);
  add_kernel_flags(*command, options);
  add_spectral_flags(*command, options);
  add_selection_flags(*command, options);

  return with_job(command, flags, run_cube);
}

}  // namespace skerry::cli
