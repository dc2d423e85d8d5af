#include "workflows/cube/setup.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace skerry::workflows {
namespace {

using grid::KernelShape;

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
  const io::sky::Description& description = observation.description();
  const auto diameter = options.diameter ? options.diameter : known_diameter(description.telescope);
  if (diameter && observation.spectral().axis) {
    const double middle = observation.spectral().middle_frequency();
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
  const io::sky::Description& description = observation.description();
  const bool has_frequencies = observation.spectral().axis.has_value();
  const std::string cause =
      !has_frequencies ? "the file gives no beam (BMAJ) and no frequencies"
      : description.telescope.empty()
          ? "the file names no telescope"
          : "the telescope " + io::excerpt(description.telescope) + " is not known";
  throw InputError(fmt::format(
      "{}: choosing a kernel needs the beam, but {}; pass --beam-fwhm DEG{}, or "
      "--kernel with --kernel-params and --support",
      observation.tables()[0].place(), cause, has_frequencies ? " or --diameter METRES" : ""));
}

grid::Kernel given_kernel(const CubeOptions& options) {
  SKERRY_REQUIRE(!options.kernel.empty(), "--kernel-params needs --kernel");
  const KernelShape shape =
      grid::parse_kernel_shape(options.kernel == "gauss" ? "gauss1d" : options.kernel);
  SKERRY_REQUIRE(options.support,
                 "--kernel-params needs --support, the kernel's radius in degrees");
  return {shape, options.kernel_parameters, *options.support};
}

bool follows_beam(const std::string& name) {
  return name.empty() || name == "gauss" || name == "gauss1d" || name == "gaussbessel" ||
         name == "nearest";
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
  const auto& parameters = kernel.parameters();
  if (kernel.shape() == KernelShape::gauss1d)
    return parameters[0] * fwhm_per_sigma / kernel_per_beam;
  if (kernel.shape() != KernelShape::gauss2d) return 3 * parameters[0];
  return std::min(parameters[0], parameters[1]) * fwhm_per_sigma / kernel_per_beam;
}

void require_same_frame(const io::sky::Observation& observation, const io::sky::Frame& targets,
                        const std::string& path) {
  SKERRY_REQUIRE(observation.frame().agrees_with(targets),
                 path << ": the targets are in the frame " << targets.describe()
                      << ", but the samples of " << observation.tables()[0].place() << " are in "
                      << observation.frame().describe()
                      << "; skerry does not convert between frames");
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
          io::sky::StokesSet(options.stokes),
          options.min_tsys,
          options.max_tsys};
}

io::sky::SpectralOptions spectral_options(const CubeOptions& options,
                                          const std::optional<io::sky::SkyMap>& map) {
  io::sky::SpectralOptions spectral;
  spectral.aligns = !options.no_align;
  spectral.specsys = io::sky::parse_rest_frame(options.specsys);
  if (options.rest_mhz) spectral.rest = *options.rest_mhz * 1e6;
  if (upper_case(options.spectral_axis) == "TARGET") {
    SKERRY_REQUIRE(map, "--spectral-axis target needs --target");
    spectral.set_axis(map->header());
  } else if (!options.spectral_axis.empty()) {
    spectral.set_axis(options.spectral_axis);
  }
  return spectral;
}

}  // namespace

CubeSetup::CubeSetup(const CubeOptions& options)
    : map(read_map(options)),
      observation(options.inputs, selection_of(options), map ? map->frame() : io::sky::Frame(),
                  spectral_options(options, map)),
      choices(observation.choices()),
      warnings(observation.warnings()) {
  if (map) {
    require_same_frame(observation, map->frame(), options.target);
    const std::int64_t stored = observation.tables()[0].channels;
    const auto planes = map->header().integer("NAXIS3");
    if (planes > 1 && planes != stored && options.spectral_axis.empty()) {
      warnings.push_back(fmt::format(
          "{}: NAXIS3 is {}, but the data have {} channel(s), and all are kept{}",
          map->header().place(), *planes, stored,
          observation.spectral().axis ? "; --spectral-axis target takes the target's" : ""));
    }
  } else if (!options.targets.empty()) {
    sight_lines = io::sky::read_sight_lines(options.targets, observation.frame());
    require_same_frame(observation, sight_lines.frame, options.targets);
  }

  const auto beam = find_beam(options, observation);
  if (beam)
    choices.push_back(fmt::format("Beam      {:.6g} deg FWHM ({})", beam->first, beam->second));
  if (!options.kernel_parameters.empty()) {
    kernel = given_kernel(options);
  } else if (!follows_beam(options.kernel)) {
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
  if (!map) {
    choices.push_back(fmt::format("Targets   {} sight line(s)", target_count()));
    return;
  }
  const auto centre = map->to_sky(
      {static_cast<double>(map->width() - 1) / 2, static_cast<double>(map->height() - 1) / 2});
  choices.push_back(
      fmt::format("Map       {} x {} pixels of {:.4g} arcsec, {} {}, centre ({:.4f}, {:.4f})",
                  map->width(), map->height(), 3600 * pixel, map->header().text("CTYPE1"),
                  map->header().text("CTYPE2"), centre.lon[0], centre.lat[0]));
}

void CubeSetup::choose_map_beam(const CubeOptions& options, double beam) {
  // A kernel that finds only one pointing does not dilute its flux.
  const bool is_one_pointing = map && options.target.empty() && options.size.empty() &&
                               target_count() == 1 && map->pixel_size() <= beam;
  if (options.kernel == "nearest" || (is_one_pointing && observation.unit().is_per_beam())) {
    map_beam = {beam, beam, 0};
    return;
  }
  map_beam = convolved_beam(*kernel, beam);
  if (!map || !observation.unit().is_per_beam() || options.no_beam_scale) return;
  SKERRY_REQUIRE(map_beam->peak > 0 && std::isfinite(map_beam->peak),
                 "the kernel leaves a point source no positive peak, so a map in "
                     << observation.unit().name << " cannot be scaled; pass --no-beam-scale");
  scale = 1 / map_beam->peak;
  choices.push_back(fmt::format("Scaled    by {:.4f}, to {} of the map's beam of {:.6g} deg", scale,
                                observation.unit().name, map_beam->major));
}

std::int64_t CubeSetup::target_count() const {
  return map ? map->width() * map->height()
             : static_cast<std::int64_t>(sight_lines.positions.lon.size());
}

grid::Targets CubeSetup::targets(std::int64_t first, std::int64_t count) const {
  if (map) {
    io::sky::Positions centres = map->centres(first, count);
    const bool whole_rows = first % map->width() == 0 && count % map->width() == 0;
    return {std::move(centres.lon), std::move(centres.lat), whole_rows ? map->width() : 0};
  }
  const auto piece = [&](const std::vector<double>& all) {
    return std::vector<double>(all.begin() + first, all.begin() + first + count);
  };
  return {piece(sight_lines.positions.lon), piece(sight_lines.positions.lat), 0};
}

}  // namespace skerry::workflows
