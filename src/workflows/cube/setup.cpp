// The choices that a cube's options leave open: its beam, kernel and map.

#include "workflows/cube/setup.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace skerry::workflows {
namespace {

using grid::KernelShape;
using io::sky::Positions;
using io::sky::Vector3;

/// A Gaussian's full width at half maximum over its sigma.
const double fwhm_per_sigma = std::sqrt(8 * M_LN2);

/// The sigmas of the kernel's Gaussian factor, along its first axis and across it.
std::array<double, 2> taper_of(const grid::Kernel& kernel) {
  const auto& p = kernel.parameters();
  if (kernel.shape() == KernelShape::gauss1d) return {p[0], p[0]};
  if (kernel.shape() == KernelShape::gauss2d) return {p[0], p[1]};
  const double sigma =
      p[0] * p[1] / (kernel.shape() == KernelShape::tapered_sinc ? M_PI * M_SQRT2 : 1);
  return {sigma, sigma};
}

bool is_gaussian(const grid::Kernel& kernel) {
  return kernel.shape() == KernelShape::gauss1d || kernel.shape() == KernelShape::gauss2d;
}

double lobes_at(const grid::Kernel& kernel, double distance) {
  if (is_gaussian(kernel)) return 1;
  const double v = M_PI * distance / (kernel.parameters()[0] * kernel.parameters()[2]);
  return (kernel.shape() == KernelShape::tapered_sinc ? std::sin(v) : ::j1(v)) / v;
}

/// A point of the midpoint rule in polar coordinates over the kernel's support.
struct Node {
  std::array<double, 2> offset;
  double weight;
};

std::vector<Node> quadrature(const grid::Kernel& kernel, double radius) {
  constexpr int rings = 256;
  constexpr int spokes = 64;
  const auto [along, across] = taper_of(kernel);
  std::vector<Node> nodes;
  for (int ring = 0; ring < rings; ++ring) {
    const double distance = radius * (ring + 0.5) / rings;
    const double radial = distance * lobes_at(kernel, distance);
    for (int spoke = 0; spoke < spokes; ++spoke) {
      const double angle = 2 * M_PI * (spoke + 0.5) / spokes;
      const double x = distance * std::cos(angle);
      const double y = distance * std::sin(angle);
      nodes.push_back(
          {{x, y}, radial * std::exp(-(x * x / (along * along) + y * y / (across * across)) / 2)});
    }
  }
  return nodes;
}

/// The map's beam: the telescope's, a Gaussian of `fwhm` degrees, convolved with the kernel on a
/// flat sky (Mangum, Emerson & Greisen 2007, A&A 474, 679).
Beam convolved_beam(const grid::Kernel& kernel, double fwhm) {
  const std::array<double, 2> sigma = taper_of(kernel);
  const double radius = std::min(kernel.support(), 6 * std::max(sigma[0], sigma[1]));
  const double rate = 4 * M_LN2 / (fwhm * fwhm);
  const std::vector<Node> nodes = quadrature(kernel, radius);
  // At `offset` from a point source, along one of the kernel's axes.
  const auto response = [&](int axis, double offset) {
    double sum = 0;
    double total = 0;
    for (const Node& node : nodes) {
      const double along = node.offset[axis] - offset;
      const double across = node.offset[1 - axis];
      sum += node.weight * std::exp(-rate * (along * along + across * across));
      total += node.weight;
    }
    return sum / total;
  };
  const double peak = response(0, 0);
  const auto width = [&](int axis) {
    // A Gaussian that reaches about 3 sigma counts as whole.
    if (is_gaussian(kernel) && kernel.support() > 2.9 * sigma[axis])
      return std::hypot(fwhm, sigma[axis] * fwhm_per_sigma);
    double inside = 0;
    double outside = radius + 2 / std::sqrt(rate);
    for (int step = 0; step < 20; ++step) {
      const double middle = (inside + outside) / 2;
      (response(axis, middle) > peak / 2 ? inside : outside) = middle;
    }
    return inside + outside;
  };
  const double first = width(0);
  if (kernel.shape() != KernelShape::gauss2d) return {first, first, 0, peak};
  const double second = width(1);
  const double angle = kernel.parameters()[2] * 180 / M_PI + (first < second ? 90 : 0);
  return {std::max(first, second), std::min(first, second), std::remainder(angle, 180), peak};
}

constexpr double most_pixels = 1 << 28;

/// The samples' positions, batch by batch. Those of a survey of spectra fit in one, which spares a
/// second reading of its files.
class PointingReader {
 public:
  explicit PointingReader(const io::sky::Observation& observation) : observation(observation) {}

  /// Combines what `summarise` makes of each run of the samples that have a pointing, by component
  /// and in order, so that the threads change no bit. (0, 0) is no pointing.
  template <class Summarise, class Combine>
  Vector3 reduce(const Summarise& summarise, const Combine& combine) {
    std::vector<Vector3> parts(ceil_div(observation.rows(), run));
    for (std::int64_t start = 0; start < observation.rows(); start += batch) {
      const std::int64_t count = std::min(batch, observation.rows() - start);
      if (std::exchange(start_, start) != start) {
        lon_.resize(count);
        lat_.resize(count);
        observation.read<double>(start, count, {}, {lon_.data(), lat_.data(), nullptr, nullptr});
      }
      for_each_block(count, run, [&](std::int64_t first, std::int64_t last) {
        Positions pointed;
        for (std::int64_t i = first; i < last; ++i) {
          if (std::isnan(lon_[i]) || (lon_[i] == 0 && lat_[i] == 0)) continue;
          pointed.lon.push_back(lon_[i]);
          pointed.lat.push_back(lat_[i]);
        }
        if (!pointed.lon.empty()) parts[(start + first) / run] = summarise(pointed);
      });
    }
    Vector3 all{};
    for (const Vector3& part : parts)
      std::transform(all.begin(), all.end(), part.begin(), all.begin(), combine);
    return all;
  }

  const io::sky::Observation& observation;

 private:
  static constexpr std::int64_t run = 1 << 14;
  static constexpr std::int64_t batch = 128 * run;

  std::int64_t start_ = -1;  ///< of the batch that is held
  std::vector<double> lon_, lat_;
};

/// The direction of the mean unit vector, which is right across longitude 0 and at a pole.
std::vector<double> mean_position(PointingReader& pointings) {
  const auto add_up = [](const Positions& run) {
    Vector3 sum{};
    for (std::size_t i = 0; i < run.lon.size(); ++i) {
      sum[0] += std::cos(run.lat[i] * degree) * std::cos(run.lon[i] * degree);
      sum[1] += std::cos(run.lat[i] * degree) * std::sin(run.lon[i] * degree);
      sum[2] += std::sin(run.lat[i] * degree);
    }
    return sum;
  };
  const Vector3 sum = pointings.reduce(add_up, std::plus<>());
  SKERRY_REQUIRE(sum != Vector3{},
                 pointings.observation.tables[0].place()
                     << ": no row has a pointing to centre a map on; pass --target");
  return {std::fmod(std::atan2(sum[1], sum[0]) / degree + 360, 360),
          std::atan2(sum[2], std::hypot(sum[0], sum[1])) / degree};
}

/// The farthest that a sample is from the pixel `origin`, along x and along y.
Vector3 reach(PointingReader& pointings, const io::sky::SkyMap& map,
              const std::vector<double>& origin) {
  const auto measure = [&](const Positions& run) {
    Vector3 most{};
    const auto pixels = map.to_pixels(run);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const double offset = std::fabs(pixels[i] - origin[i % 2]);
      most[i % 2] = std::max(most[i % 2], std::isnan(offset) ? HUGE_VAL : offset);
    }
    return most;
  };
  return pointings.reduce(measure, [](double a, double b) { return std::max(a, b); });
}

/// The header of a map of `pixel` degree pixels that covers the samples.
io::fits::Header choose_map(const CubeOptions& options, const io::sky::Observation& observation,
                            double pixel) {
  PointingReader pointings(observation);
  const std::vector<double> centre =
      options.centre.empty() ? mean_position(pointings) : options.centre;
  SKERRY_REQUIRE(std::isfinite(centre[0]) && std::fabs(centre[1]) <= 90,
                 "--mapcenter: (" << centre[0] << ", " << centre[1] << ") is not on the sky");
  // FITS has no celestial axes for every system that a telescope may name.
  io::sky::Frame frame = observation.frame;
  std::string& name = frame.longitude;
  if (name == "AZ") name = "ALON";
  if (name != "RA" && !(name.size() == 4 && name.substr(1) == "LON")) name = "XLON";
  const auto header_for = [&](std::int64_t width, std::int64_t height) {
    const bool equatorial_origin = options.projection == "SFL";
    io::fits::Header header("the chosen map");
    header.set_integer("NAXIS1", width);
    header.set_integer("NAXIS2", height);
    header.set_text("CTYPE1", fmt::format("{:-<5}{}", frame.longitude, options.projection));
    header.set_text("CTYPE2", fmt::format("{:-<5}{}", frame.latitude(), options.projection));
    header.set_text("CUNIT1", "deg");
    header.set_text("CUNIT2", "deg");
    header.set_number("CRVAL1", centre[0]);
    header.set_number("CRVAL2", equatorial_origin ? 0 : centre[1]);
    // With --size, gbtgridder's reference pixel, which is half a pixel from the middle.
    const double off_middle = options.size.empty() ? 0 : 0.5;
    header.set_number("CRPIX1", static_cast<double>(width + 1) / 2 - off_middle);
    header.set_number("CRPIX2",
                      static_cast<double>(height + 1) / 2 +
                          (equatorial_origin ? off_middle - centre[1] / pixel : -off_middle));
    header.set_number("CDELT1", -pixel);
    header.set_number("CDELT2", pixel);
    if (!frame.radesys.empty()) header.set_text("RADESYS", frame.radesys);
    if (frame.equinox > 0) header.set_number("EQUINOX", frame.equinox);
    return header;
  };
  if (!options.size.empty()) return header_for(options.size[0], options.size[1]);

  const io::sky::SkyMap trial(header_for(1, 1));
  const Vector3 most = reach(pointings, trial, trial.to_pixels({{centre[0]}, {centre[1]}}));
  // A sample may lie a quarter of a pixel beyond the last centre. Else jitter would add a pixel,
  // and move a single pointing, or a raster of the pixels' spacing, on to the corners.
  const double width = std::ceil(2 * most[0] - 0.5) + 1;
  const double height = std::ceil(2 * most[1] - 0.5) + 1;
  SKERRY_REQUIRE(width * height <= most_pixels,
                 observation.tables[0].place()
                     << ": a " << options.projection << " map of all samples would have " << width
                     << " x " << height
                     << " pixels; select scans, or pass --size and --mapcenter, or --target");
  return header_for(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height));
}

/// gbtgridder's Gaussian kernel has this fraction of the beam's FWHM.
const double kernel_per_beam = 2 * std::sqrt(M_LN2) / 3;

/// The illuminated diameter [m] by TELESCOP.
std::optional<double> known_diameter(const std::string& telescope) {
  const std::map<std::string, double> diameters = {
      {"NRAO_GBT", 100}, {"GBT", 100},     {"EFFELSBERG", 100}, {"FAST", 300},   {"LOVELL", 76.2},
      {"PARKES", 64},    {"SRT", 64},      {"NRO45M", 45},      {"IRAM30M", 30}, {"APEX", 12},
      {"ATPKSMB", 64},   {"ATPKSHOH", 64}, {"ATMOPRA", 22}};
  const auto found = diameters.find(upper_case(telescope));
  return found == diameters.end() ? std::nullopt : std::optional(found->second);
}

/// The telescope's beam [degrees] and how it is known, if it is.
std::optional<std::pair<double, std::string>> find_beam(const CubeOptions& options,
                                                        const io::sky::Observation& observation) {
  if (options.beam_fwhm) return {{*options.beam_fwhm, "as given"}};
  const io::sky::Description& description = observation.description;
  const auto diameter = options.diameter ? options.diameter : known_diameter(description.telescope);
  if (diameter && observation.spectral.axis) {
    const double middle = observation.spectral.middle_frequency();
    if (middle > 0) {
      return {{1.2 * io::sky::speed_of_light / (*diameter * middle) * 180 / M_PI,
               fmt::format("a {:g} m dish at {:.6g} MHz", *diameter, middle / 1e6)}};
    }
  }
  if (!(description.beam_major > 0)) return std::nullopt;
  if (description.beam_minor > 0 && description.beam_minor != description.beam_major) {
    // A round beam of the same area keeps the flux.
    return {
        {std::sqrt(description.beam_major * description.beam_minor), "the input's BMAJ and BMIN"}};
  }
  return {{description.beam_major, "the input's BMAJ"}};
}

[[noreturn]] void ask_for_beam(const io::sky::Observation& observation) {
  const std::string& telescope = observation.description.telescope;
  const bool has_frequencies = observation.spectral.axis.has_value();
  const std::string cause = !has_frequencies ? "the file gives no beam (BMAJ) and no frequencies"
                            : telescope.empty()
                                ? "the file names no telescope"
                                : "the telescope " + io::excerpt(telescope) + " is not known";
  throw InputError(fmt::format(
      "{}: choosing a kernel needs the beam, but {}; pass --beam-fwhm DEG{}, or "
      "--kernel with --kernel-params and --support",
      observation.tables[0].place(), cause, has_frequencies ? " or --diameter METRES" : ""));
}

grid::Kernel given_kernel(const CubeOptions& options) {
  SKERRY_REQUIRE(!options.kernel.empty(), "--kernel-params needs --kernel");
  const KernelShape shape =
      grid::parse_kernel_shape(options.kernel == "gauss" ? "gauss1d" : options.kernel);
  SKERRY_REQUIRE(options.support,
                 "--kernel-params needs --support, the kernel's radius in degrees");
  return {shape, options.kernel_parameters, *options.support};
}

grid::Kernel kernel_for_beam(const CubeOptions& options, double beam, double pixel) {
  if (options.kernel == "gaussbessel" || options.kernel == "nearest") {
    return {KernelShape::gaussbessel,
            {beam / 3, 2.52, 1.55},
            options.support.value_or(options.kernel == "nearest" ? pixel / 2 : beam)};
  }
  const double width = kernel_per_beam * beam;
  return {KernelShape::gauss1d, {width / fwhm_per_sigma}, options.support.value_or(3 * width)};
}

/// The beam that gbtgridder would have chosen this kernel for.
double beam_implied_by(const grid::Kernel& kernel) {
  if (!is_gaussian(kernel)) return 3 * kernel.parameters()[0];
  const auto [along, across] = taper_of(kernel);
  return std::min(along, across) * fwhm_per_sigma / kernel_per_beam;
}

/// It names nothing without --frame.
io::sky::Frame chosen_frame(const CubeOptions& options) {
  if (options.frame.empty()) return {};
  return io::sky::Frame::of(options.frame == "GALACTIC" ? "GLON" : "RA", options.frame);
}

/// The middle and the width of each channel [km/s]: optical on an axis that is, else radio.
void find_velocities(const CubeSetup& setup, grid::detail::Measurements& to) {
  const io::sky::Observation& observation = setup.observation;
  std::optional<io::sky::SpectralAxis> axis = observation.spectral.axis;
  if (!axis && setup.map && io::sky::SpectralCode::matches(setup.map->header.text("CTYPE3"))) {
    // Rows without frequencies are on the target's channels.
    io::fits::Header header = setup.map->header;
    header.set_integer("NAXIS3", observation.tables[0].channels);
    io::sky::SpectralOptions target;
    target.set_axis(header);
    axis = target.axis;
    axis->start = target.axis.at(observation.channels().input_pixel(0) - 1);
    axis->step *= static_cast<double>(observation.channels().average);
  }
  SKERRY_REQUIRE(axis, observation.tables[0].place()
                           << ": --moments needs velocities, but the rows give no frequencies");
  if (axis->is_velocity()) axis->rest = 1;
  SKERRY_REQUIRE(axis->rest > 0, observation.tables[0].place()
                                     << ": --moments needs a rest frequency; pass --restfreq");
  io::sky::SpectralAxis shown = *axis;
  if (shown.type != io::sky::SpectralType::optical) shown.type = io::sky::SpectralType::radio;
  const auto velocity = [&](double channel) {
    return shown.value_of(axis->frequency_at(channel)) / 1e3;
  };
  for (std::int64_t k = 0; k < setup.channels(); ++k) {
    const auto middle = static_cast<double>(k);
    to.velocities.push_back(velocity(middle));
    to.widths.push_back(std::fabs(velocity(middle + 0.5) - velocity(middle - 0.5)));
  }
}

std::optional<io::sky::SkyMap> read_map(const CubeOptions& options) {
  if (options.target.empty()) return std::nullopt;
  return io::sky::SkyMap(io::sky::read_target_header(options.target));
}

io::sky::Selection selection_of(const CubeOptions& options) {
  return {options.channels,
          options.average,
          options.equal_weights,
          {options.scans, "--scans"},
          {options.windows, "--ifnum"},
          {options.polarisations, "--plnum"},
          {options.feeds, "--fdnum"},
          io::sky::stokes_codes(options.stokes),
          options.min_tsys,
          options.max_tsys,
          options.flag_files};
}

io::sky::SpectralOptions spectral_options(const CubeOptions& options,
                                          const std::optional<io::sky::SkyMap>& map) {
  io::sky::SpectralOptions spectral;
  spectral.aligns = !options.no_align;
  spectral.specsys = io::sky::parse_rest_frame(options.specsys);
  if (options.rest_mhz) spectral.rest = *options.rest_mhz * 1e6;
  if (upper_case(options.spectral_axis) == "TARGET") {
    SKERRY_REQUIRE(map, "--spectral-axis target needs --target");
    spectral.set_axis(map->header);
  } else if (!options.spectral_axis.empty()) {
    spectral.set_axis(options.spectral_axis);
  }
  return spectral;
}

}  // namespace

CubeSetup::CubeSetup(const CubeOptions& options)
    : map(read_map(options)),
      observation(options.inputs, selection_of(options), map ? map->frame : chosen_frame(options),
                  spectral_options(options, map)),
      warnings(observation.warnings) {
  std::set<std::filesystem::path> seen;
  for (const std::string& input : options.inputs) {
    std::error_code error;
    if (!seen.insert(std::filesystem::canonical(input, error)).second && !error)
      warnings.push_back(input + ": this input is given again, so its samples count again");
  }
  choose_files(options);
  choose_targets(options);
  if (options.baseline) observation.set_baseline(*options.baseline, options.baseline_channels);
  choices = observation.choices;

  const auto beam = find_beam(options, observation);
  if (beam)
    choices.push_back(fmt::format("Beam      {:.6g} deg FWHM ({})", beam->first, beam->second));
  const std::set<std::string> follow_beam = {"", "gauss", "gauss1d", "gaussbessel", "nearest"};
  if (!options.kernel_parameters.empty()) {
    kernel = given_kernel(options);
  } else if (follow_beam.count(options.kernel) == 0) {
    throw InputError(fmt::format("--kernel {} needs --kernel-params and --support",
                                 to_string(grid::parse_kernel_shape(options.kernel))));
  } else if (!beam) {
    ask_for_beam(observation);
  }
  const double beam_width = beam ? beam->first : beam_implied_by(*kernel);
  double pixel = beam_width / (options.kernel == "nearest" ? 2 : 3);
  if (options.pixel_arcsec) pixel = *options.pixel_arcsec / 3600;
  if (map) pixel = map->pixel_size();
  if (!kernel) kernel = kernel_for_beam(options, beam_width, pixel);
  choices.push_back(fmt::format("Kernel    {} ({:.6g}), support {:.6g} deg",
                                to_string(kernel->shape()), fmt::join(kernel->parameters(), ", "),
                                kernel->support()));

  if (!map && options.targets.empty()) map.emplace(choose_map(options, observation, pixel));
  if (beam) choose_map_beam(options, beam_width);
  if (options.moments || options.noise) choose_measurements(options);
  if (!map) {
    choices.push_back(fmt::format("Targets   {} sight line(s)", target_count()));
    return;
  }
  const auto centre = map->to_sky(
      {static_cast<double>(map->width - 1) / 2, static_cast<double>(map->height - 1) / 2});
  choices.push_back(
      fmt::format("Map       {} x {} pixels of {:.4g} arcsec, {} {}, centre ({:.4f}, {:.4f})",
                  map->width, map->height, 3600 * pixel, map->header.text("CTYPE1"),
                  map->header.text("CTYPE2"), centre.lon[0], centre.lat[0]));
}

void CubeSetup::choose_files(const CubeOptions& options) {
  cube_file = options.output;
  if (!options.as_gbtgridder) return;
  std::string root = options.output;
  if (root.empty()) {
    const io::sky::Description& first = observation.description;
    root = fmt::format("{}_{:.0f}_MHz", io::printable(first.object),
                       first.rest > 0 ? first.rest / 1e6 : 0);
    std::replace(root.begin(), root.end(), '/', '_');
  }
  cube_file = root + "_cube.fits";
  const std::string weights = root + "_weight.fits";
  (options.no_weight ? stale_weight_file : weight_file) = weights;
  for (const std::string& file : {cube_file, weights}) {
    std::error_code ignored;
    SKERRY_REQUIRE(options.clobber || !std::filesystem::exists(file, ignored),
                   file << ": it exists; to replace it, pass --clobber");
  }
}

void CubeSetup::choose_targets(const CubeOptions& options) {
  const io::sky::Frame chosen = chosen_frame(options);
  if (map) {
    observation.set_frame(map->frame, options.target);
    const std::int64_t stored = observation.tables[0].channels;
    const auto planes = map->header.integer("NAXIS3");
    if (planes > 1 && planes != stored && options.spectral_axis.empty()) {
      warnings.push_back(fmt::format(
          "{}: NAXIS3 is {}, but the data have {} channel(s), and all are kept{}",
          map->header.place(), *planes, stored,
          observation.spectral.axis ? "; --spectral-axis target takes the target's" : ""));
    }
  } else if (!options.targets.empty()) {
    sight_lines = io::sky::read_sight_lines(options.targets,
                                            options.frame.empty() ? observation.frame : chosen);
    SKERRY_REQUIRE(sight_lines.frame.agrees_with(chosen),
                   options.targets << ": the sight lines are in the frame "
                                   << sight_lines.frame.describe() << ", but --frame says "
                                   << chosen.describe());
    sight_lines.frame.complete_from(chosen);
    observation.set_frame(sight_lines.frame, options.targets);
  } else {
    observation.set_frame(chosen, "--frame");
  }
}

void CubeSetup::choose_measurements(const CubeOptions& options) {
  grid::detail::Measurements& wanted = measurements.emplace();
  wanted.scale = scale;
  wanted.clip = options.moment_clip.value_or(-HUGE_VAL);
  if (options.moments) find_velocities(*this, wanted);
  if (!options.noise) return;
  wanted.is_noise =
      io::sky::listed_channels(options.noise_channels, "--noise-channels", channels());
  SKERRY_REQUIRE(std::count(wanted.is_noise.begin(), wanted.is_noise.end(), true) > 1,
                 "--noise measures the scatter among channels, so it needs more than one");
}

void CubeSetup::choose_map_beam(const CubeOptions& options, double beam) {
  // A kernel that finds only one pointing does not dilute its flux.
  const bool is_one_pointing = map && options.target.empty() && options.size.empty() &&
                               target_count() == 1 && map->pixel_size() <= beam;
  if (options.kernel == "nearest" || (is_one_pointing && observation.unit.is_per_beam())) {
    map_beam = {beam, beam, 0};
    return;
  }
  map_beam = convolved_beam(*kernel, beam);
  if (!map || !observation.unit.is_per_beam() || options.no_beam_scale) return;
  SKERRY_REQUIRE(map_beam->peak > 0 && std::isfinite(map_beam->peak),
                 "the kernel leaves a point source no positive peak, so a map in "
                     << observation.unit.name << " cannot be scaled; pass --no-beam-scale");
  scale = 1 / map_beam->peak;
  choices.push_back(fmt::format("Scaled    by {:.4f}, to {} of the map's beam of {:.6g} deg", scale,
                                observation.unit.name, map_beam->major));
}

std::int64_t CubeSetup::target_count() const {
  return map ? map->width * map->height
             : static_cast<std::int64_t>(sight_lines.positions.lon.size());
}

grid::Targets CubeSetup::targets(std::int64_t first, std::int64_t count) const {
  if (map) {
    io::sky::Positions centres = map->centres(first, count);
    const bool whole_rows = first % map->width == 0 && count % map->width == 0;
    return {std::move(centres.lon), std::move(centres.lat), whole_rows ? map->width : 0};
  }
  const auto piece = [&](const std::vector<double>& all) {
    return std::vector<double>(all.begin() + first, all.begin() + first + count);
  };
  return {piece(sight_lines.positions.lon), piece(sight_lines.positions.lat), 0};
}

}  // namespace skerry::workflows
