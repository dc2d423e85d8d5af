#include "cli/commands.hpp"
#include "workflows/cube/request.hpp"

#include <memory>

namespace skerry::cli {
namespace {

struct Flags {
  GridRequest request;
  std::string scans, windows, polarisations, feeds, stokes;
};

void add_target_flags(CLI::App& command, GridRequest& request) {
  command.option_defaults()->group("Targets (default: a map that covers the samples)");
  auto* target =
      command
          .add_option("--target,--clonecube", request.target, "A map's FITS header, or a FITS file")
          ->type_name("T.hdr");
  auto* targets =
      command.add_option("--targets", request.targets, "Sight lines: columns lon and lat")
          ->type_name("T.csv")
          ->excludes(target);
  for (CLI::Option* option :
       {command.add_option("--mapcenter", request.centre, "Longitude and latitude [deg]")
            ->expected(2)
            ->delimiter(',')
            ->allow_extra_args(false),
        command.add_option("--size", request.size, "Width and height [pixels]")
            ->expected(2)
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(positive()),
        command
            .add_option("--pixelwidth", request.pixel_arcsec,
                        "[arcsec] (default: a third of the beam)")
            ->check(positive()),
        command.add_option("--projection,--proj", request.projection)
            ->transform(CLI::IsMember({"SFL", "TAN", "SIN", "ZEA", "ARC"}, CLI::ignore_case))
            ->capture_default_str()}) {
    option->excludes(target, targets);
  }
}

void add_kernel_flags(CLI::App& command, GridRequest& request) {
  command.option_defaults()->group("Kernel (default: a Gaussian that suits the beam)");
  command.add_option("--kernel", request.kernel,
                     "gauss1d, gauss2d, tapered_sinc or gaussbessel; without parameters, gauss, "
                     "gaussbessel or nearest");
  command
      .add_option("--kernel-params", request.kernel_parameters,
                  "Widths in degrees, the angle in radians")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A[,B,C]");
  command.add_option("--support", request.support, "The kernel's radius [deg]");
  auto* beam =
      command
          .add_option("--beam-fwhm,--beam_fwhm", request.beam_fwhm, "The telescope's beam [deg]")
          ->check(positive());
  command.add_option("--diameter", request.diameter, "The dish's diameter [m]")
      ->check(positive())
      ->excludes(beam);
  command.add_flag("--no-beam-scale", request.no_beam_scale,
                   "Leave a map in Jy/beam per telescope beam, not per map beam");
}

void add_spectral_flags(CLI::App& command, GridRequest& request) {
  command.option_defaults()->group("Spectral axis (default: the first row's frequencies)");
  command
      .add_option("--spectral-axis", request.spectral_axis,
                  "FREQ, VRAD or VOPT, alone or with channels in MHz or km/s; or target")
      ->type_name("TYPE[,START,STEP,COUNT]");
  command.add_option("--specsys", request.specsys, "The frame of the frequencies")
      ->transform(CLI::IsMember({"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK"},
                                CLI::ignore_case));
  command.add_option("--restfreq", request.rest_mhz, "In place of every row's [MHz]")
      ->check(positive());
  command.add_flag("--no-align", request.no_align, "Combine spectra by channel number");
}

void add_selection_flags(CLI::App& command, Flags& flags) {
  io::sky::Selection& selection = flags.request.selection;
  command.option_defaults()->group("Selection");
  command.add_option("--channels", selection.channels, "From 1, with both ends")->type_name("A:B");
  command.add_option("--average", selection.average, "Channels to average into one");
  command.add_option("--scans", flags.scans, "Such as 1:4,7,-2, where -2 leaves scan 2 out")
      ->type_name("LIST");
  command.add_option("--ifnum", flags.windows, "Spectral windows")->type_name("LIST");
  command.add_option("--plnum", flags.polarisations, "Polarisations")->type_name("LIST");
  command.add_option("--stokes", flags.stokes, "Such as XX,YY or V (default: total intensity)")
      ->type_name("LIST");
  command.add_option("--fdnum", flags.feeds, "Feeds")->type_name("LIST");
  command.add_option("--mintsys", selection.min_tsys, "Lowest system temperature [K]");
  command.add_option("--maxtsys", selection.max_tsys, "Highest system temperature [K]");
  command.add_flag("--equalweight", selection.equal_weights, "Ignore EXPOSURE / TSYS^2 and WEIGHT");
}

}  // namespace

Command add_grid(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("grid", "Turn telescope samples into a map, a cube or spectra");
  const auto flags = std::make_shared<Flags>();
  GridRequest& request = flags->request;
  command
      ->add_option("IN.fits", request.inputs,
                   "SDFITS, tables of LON, LAT and DATA, or HCGrid's images")
      ->required();
  command->add_option("-o,--output", request.output)->required()->type_name("OUT.fits");
  command->add_option("--plot", request.plot, "Draw the result")->type_name("FILE.png");
  add_precision(*command, request.precision, "Of the sums and the output (default: as DATA)");
  command
      ->add_option("--memory-limit", request.memory_limit,
                   "For each rank, such as 2GB (default: most of what is free)")
      ->transform(byte_size())
      ->type_name("SIZE");
  add_target_flags(*command, request);
  add_kernel_flags(*command, request);
  add_spectral_flags(*command, request);
  add_selection_flags(*command, *flags);

  return with_session(command, [flags, command](Session& session) {
    GridRequest parsed = flags->request;
    parsed.command = recorded_command(*command);
    session.ranks().together([&] {
      parsed.selection.scans = io::sky::NumberSet(flags->scans, "--scans");
      parsed.selection.windows = io::sky::NumberSet(flags->windows, "--ifnum");
      parsed.selection.polarisations = io::sky::NumberSet(flags->polarisations, "--plnum");
      parsed.selection.feeds = io::sky::NumberSet(flags->feeds, "--fdnum");
      parsed.selection.stokes = io::sky::StokesSet(flags->stokes);
    });
    run_grid(session, parsed);
  });
}

}  // namespace skerry::cli
