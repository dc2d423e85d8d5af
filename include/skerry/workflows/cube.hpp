#pragma once

#include <skerry/core/precision.hpp>
#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>

namespace skerry::workflows {

/// The flags of `skerry grid`. Angles are in degrees, and what is empty is chosen from the data.
struct CubeOptions {
  std::vector<std::string> inputs;  ///< SDFITS, tables of LON, LAT and DATA, or HCGrid's images
  std::string output;               ///< FITS; empty to return the arrays
  std::string plot;                 ///< PNG
  bool no_weight = false;           ///< leave the weights out

  /// FITS files for the moment maps and the noise map; an empty name returns the arrays.
  std::optional<std::string> moments, noise;
  std::optional<double> moment_clip;  ///< moments take only values above this
  std::string noise_channels;         ///< of the output, such as "1:18,44:64"; empty for all

  std::string channels;                              ///< "A:B", from 1, with both ends
  std::int64_t average = 1;                          ///< channels that make one
  std::string scans, windows, polarisations, feeds;  ///< lists such as "1:4,7,-2"
  std::string stokes;                                ///< such as "XX,YY"; empty for total intensity
  std::optional<double> min_tsys, max_tsys;          ///< [K]
  bool equal_weights = false;
  std::vector<std::string> flag_files;  ///< GBTIDL's

  std::optional<int> baseline;    ///< the degree of a polynomial to subtract from each spectrum
  std::string baseline_channels;  ///< of the input, such as "1:18,44:64"; empty for all

  std::string spectral_axis;  ///< "target", "TYPE" or "TYPE,START,STEP,COUNT" in MHz or km/s
  std::string specsys;        ///< TOPOCENT, GEOCENTR, BARYCENT, HELIOCEN or LSRK
  std::optional<double> rest_mhz;
  bool no_align = false;  ///< combine spectra by channel number

  std::string target;              ///< a map's FITS header, or a FITS file
  std::string targets;             ///< a table of sight lines; either excludes the next four
  std::string projection;          ///< SFL (the default), TAN, SIN, ZEA or ARC
  std::vector<double> centre;      ///< longitude and latitude
  std::vector<std::int64_t> size;  ///< width and height [pixels]
  std::optional<double> pixel_arcsec;
  std::string frame;  ///< ICRS, FK5, FK4 or GALACTIC, for such a map, or sight lines that name none

  std::string kernel;  ///< gauss1d, gauss2d, tapered_sinc, gaussbessel, gauss or nearest
  std::vector<double> kernel_parameters;
  std::optional<double> support;
  std::optional<double> beam_fwhm;
  std::optional<double> diameter;  ///< of the dish [m], in place of the beam
  bool no_beam_scale = false;      ///< leave Jy/beam per telescope beam

  bool as_hcgrid = false;   ///< three axes, all of the target's cards, and no weights
  std::string sorted_file;  ///< with that: also write the input here, in HEALPix order

  /// Write OUTPUT_cube.fits and OUTPUT_weight.fits, with a Stokes axis. An empty `output` is then
  /// OBJECT_RESTFREQ_MHz.
  bool as_gbtgridder = false;
  bool clobber = false;  ///< with that: replace those files if they exist

  std::optional<Precision> precision;  ///< by default the data's
  std::int64_t memory_limit = 0;       ///< bytes a rank, beside returned arrays; 0 for what is free
  std::string command;                 ///< for the output's history
};

/// Grids telescope samples into a map, a cube or spectra. Without an output, returns `data` and
/// `weights` by (channel, y, x), (y, x) or (channel, target), with `lon`, `lat` and `channel`, and
/// the FITS cards as the attribute `header`. The other maps are `mom0`, `mom1`, `mom2` and `noise`.
/// Collective. Throws InputError for bad options or data.
Result run_cube(Session& session, const CubeOptions& options);

/// Writes a simulated raster scan of a few hydrogen clouds as SDFITS.
void write_demo_observation(const std::string& path);

}  // namespace skerry::workflows
