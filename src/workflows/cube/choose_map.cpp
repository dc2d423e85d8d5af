#include "core/host_threads.hpp"
#include "workflows/cube/setup.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using io::sky::Positions;
using io::sky::Vector3;

constexpr double most_pixels = 1 << 28;

/// Combines what `summarise` makes of each run of the samples that have a pointing, by component
/// and in order, so that the threads change no bit. (0, 0) is no pointing.
template <class Summarise, class Combine>
Vector3 reduce_pointings(const io::sky::Observation& observation, const Summarise& summarise,
                         const Combine& combine) {
  constexpr std::int64_t run = 1 << 14;
  constexpr std::int64_t batch = 16 * run;
  std::vector<Vector3> parts(ceil_div(observation.rows(), run));
  std::vector<double> lon(std::min(batch, observation.rows()));
  std::vector<double> lat(lon.size());
  for (std::int64_t start = 0; start < observation.rows(); start += batch) {
    const std::int64_t count = std::min(batch, observation.rows() - start);
    observation.read<double>(start, count, 0, 0, {lon.data(), lat.data(), nullptr, nullptr});
    for_each_block(count, run, [&](std::int64_t first, std::int64_t last) {
      Positions pointed;
      for (std::int64_t i = first; i < last; ++i) {
        if (std::isnan(lon[i]) || (lon[i] == 0 && lat[i] == 0)) continue;
        pointed.lon.push_back(lon[i]);
        pointed.lat.push_back(lat[i]);
      }
      if (!pointed.lon.empty()) parts[(start + first) / run] = summarise(pointed);
    });
  }
  Vector3 all{};
  for (const Vector3& part : parts)
    std::transform(all.begin(), all.end(), part.begin(), all.begin(), combine);
  return all;
}

/// The direction of the mean unit vector, which is right across longitude 0 and at a pole.
std::vector<double> mean_position(const io::sky::Observation& observation) {
  const auto add_up = [](const Positions& run) {
    Vector3 sum{};
    for (std::size_t i = 0; i < run.lon.size(); ++i) {
      sum[0] += std::cos(run.lat[i] * degree) * std::cos(run.lon[i] * degree);
      sum[1] += std::cos(run.lat[i] * degree) * std::sin(run.lon[i] * degree);
      sum[2] += std::sin(run.lat[i] * degree);
    }
    return sum;
  };
  const Vector3 sum = reduce_pointings(observation, add_up, std::plus<>());
  SKERRY_REQUIRE(sum != Vector3{},
                 observation.tables()[0].place()
                     << ": no row has a pointing to centre a map on; pass --target");
  return {std::fmod(std::atan2(sum[1], sum[0]) / degree + 360, 360),
          std::atan2(sum[2], std::hypot(sum[0], sum[1])) / degree};
}

/// The farthest that a sample is from the pixel `origin`, along x and along y.
Vector3 reach(const io::sky::Observation& observation, const io::sky::SkyMap& map,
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
  return reduce_pointings(observation, measure, [](double a, double b) { return std::max(a, b); });
}

/// FITS has no celestial axes for every system that a telescope may name.
io::sky::Frame with_fits_axes(io::sky::Frame frame) {
  const std::string& name = frame.longitude;
  if (name == "AZ") frame.longitude = "ALON";
  if (name != "RA" && !(name.size() == 4 && name.substr(1) == "LON")) frame.longitude = "XLON";
  return frame;
}

}  // namespace

io::fits::Header choose_map(const CubeOptions& options, const io::sky::Observation& observation,
                            double pixel) {
  const std::vector<double> centre =
      options.centre.empty() ? mean_position(observation) : options.centre;
  SKERRY_REQUIRE(std::isfinite(centre[0]) && std::fabs(centre[1]) <= 90,
                 "--mapcenter: (" << centre[0] << ", " << centre[1] << ") is not on the sky");
  const io::sky::Frame frame = with_fits_axes(observation.frame());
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
  const Vector3 most = reach(observation, trial, trial.to_pixels({{centre[0]}, {centre[1]}}));
  // A sample may lie a quarter of a pixel beyond the last centre. Else jitter would add a pixel,
  // and move a single pointing, or a raster of the pixels' spacing, on to the corners.
  const double width = std::ceil(2 * most[0] - 0.5) + 1;
  const double height = std::ceil(2 * most[1] - 0.5) + 1;
  SKERRY_REQUIRE(width * height <= most_pixels,
                 observation.tables()[0].place()
                     << ": a " << options.projection << " map of all samples would have " << width
                     << " x " << height
                     << " pixels; select scans, or pass --size and --mapcenter, or --target");
  return header_for(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height));
}

}  // namespace skerry::workflows
