#include "workflows/neighbours/report.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"

#include <skerry/core/arithmetic.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

io::plot::Raster unpainted(double aspect) {
  io::plot::Raster raster;
  std::tie(raster.width, raster.height) = io::plot::raster_pixels(aspect);
  raster.values.assign(raster.width * raster.height, -HUGE_VAL);
  return raster;
}

void paint_cell(io::plot::Raster& raster, const mesh::Domain& domain, const HostCells& cells,
                std::int64_t k, const std::function<double(std::int64_t)>& value, bool outlines) {
  const int level = cells.level[k];
  // The first pixel whose centre lies beyond an edge.
  const auto pixel = [&](double edge, std::int64_t coarse, std::int64_t count) {
    return static_cast<std::int64_t>(
        std::ceil(edge / static_cast<double>(coarse << level) * static_cast<double>(count) - 0.5));
  };
  const std::int64_t left = pixel(cells.i[k], domain.nx, raster.width);
  const std::int64_t right = pixel(cells.i[k] + 1.0, domain.nx, raster.width);
  const std::int64_t bottom = pixel(cells.j[k], domain.ny, raster.height);
  const std::int64_t top = pixel(cells.j[k] + 1.0, domain.ny, raster.height);
  if (left == right || bottom == top) return;
  const bool is_outlined =
      outlines && min(raster.width / domain.nx, raster.height / domain.ny) >> level >= 4;
  const double colour = value(k);
  for (std::int64_t y = bottom; y < top; ++y) {
    for (std::int64_t x = left; x < right; ++x)
      raster.values[y * raster.width + x] =
          is_outlined && (x == left || y == bottom) ? NAN : colour;
  }
}

}  // namespace

void report_mesh(const Session& session, const mesh::Domain& domain, std::int64_t cells) {
  session.say(fmt::format("Mesh      {} cells on {} x {}, with max_level {}", cells, domain.nx,
                          domain.ny, domain.max_level));
}

void report_hash(const Session& session, const mesh::HashReport& report) {
  if (report.method.empty()) return;
  session.say(fmt::format(
      "Hash      {}, {} slots in {}, load {:.3g}{}{}", report.method, report.slots,
      format_bytes(static_cast<double>(report.bytes)), report.load,
      report.probes > 0 ? fmt::format(", {:.2f} probes a neighbour", report.probes) : "",
      session.ranks().size() > 1 ? ", on rank 0" : ""));
}

void report_phases(const Session& session, const std::vector<mesh::PhaseTime>& times) {
  session.say_timing(fmt::format("{:18} {:>8} {:>10} {:>10} {:>10}", "mesh phase", "calls",
                                 "least s", "mean s", "most s"));
  for (const mesh::PhaseTime& time : times)
    session.say_timing(fmt::format("{:18} {:8} {:10.4f} {:10.4f} {:10.4f}", time.name, time.calls,
                                   time.least, time.mean, time.most));
}

io::plot::Raster paint(const Communicator& ranks, const mesh::Domain& domain, double aspect,
                       const HostCells& own, const std::function<double(std::int64_t)>& value,
                       bool outlines) {
  io::plot::Raster raster = unpainted(aspect);
  // No two cells share a pixel.
  for_each_block(static_cast<std::int64_t>(own.i.size()), 1 << 14,
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t k = first; k < last; ++k)
                     paint_cell(raster, domain, own, k, value, outlines);
                 });
  ranks.for_each_share(raster.values, [&](int rank, const std::vector<double>& part) {
    for (std::size_t k = 0; rank > 0 && k < part.size(); ++k) {
      if (part[k] != -HUGE_VAL) raster.values[k] = part[k];
    }
  });
  return raster;
}

io::plot::Raster paint_alone(const mesh::Domain& domain, double aspect, const HostCells& cells,
                             const std::function<double(std::int64_t)>& value, bool outlines) {
  io::plot::Raster raster = unpainted(aspect);
  for (std::int64_t k = 0; k < static_cast<std::int64_t>(cells.i.size()); ++k)
    paint_cell(raster, domain, cells, k, value, outlines);
  return raster;
}

}  // namespace skerry::workflows
