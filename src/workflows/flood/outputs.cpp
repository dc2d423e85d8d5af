#include "workflows/flood/outputs.hpp"

#include "io/csv_writer.hpp"
#include "io/vtk.hpp"
#include "workflows/neighbours/picture.hpp"

#include <skerry/core/machine.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
namespace water = mesh::water;

std::string frame_name(std::size_t number, const char* suffix) {
  return fmt::format("frame_{:05}.{}", number, suffix);
}

std::vector<float> narrowed(const std::vector<double>& values) {
  auto floats = large_vector<float>(values.size());
  fill(floats, [&](std::int64_t k) { return values[k]; });
  return floats;
}

/// On rank 0, each from the rank that owns it.
template <class Real>
std::vector<water::Sample<Real>> joined(const Communicator& ranks,
                                        std::vector<water::Sample<Real>> samples) {
  ranks.for_each_share(samples, [&](int from, const auto& part) {
    if (from != 0)
      fill(samples, [&](std::int64_t k) { return part[k].level >= 0 ? part[k] : samples[k]; });
  });
  if (ranks.rank() != 0) samples.clear();
  return samples;
}

/// The outputs' values of one cell.
constexpr std::array<std::array<const char*, 3>, 6> quantities = {
    {{"eta", "height of the surface", "m"},
     {"h", "depth", "m"},
     {"bed", "height of the bed", "m"},
     {"u", "velocity along x", "m s-1"},
     {"v", "velocity along y", "m s-1"},
     {"level", "times that the cell was split", "1"}}};

template <class Real>
std::array<double, 6> values_of(const water::Sample<Real>& s) {
  return {s.h + s.b,
          s.h,
          s.b,
          s.h > 0 ? s.qx / s.h : 0,
          s.h > 0 ? s.qy / s.h : 0,
          static_cast<double>(s.level)};
}

/// A cell's surface and velocity over a gauge's own ground, which does not change with the mesh.
water::Sample<double> on_ground(const water::Sample<double>& cell, double ground,
                                double dry_depth) {
  const double h = cell.h + (cell.b - ground);
  if (cell.h <= dry_depth || h <= dry_depth) return {0, 0, 0, ground, cell.level};
  return {h, cell.qx * (h / cell.h), cell.qy * (h / cell.h), ground, cell.level};
}

}  // namespace

netcdf::Attributes WaterOutputs::provenance() const {
  return {
      {"Conventions", "CF-1.8"}, {"source", session_.origin()}, {"configuration", config_.text}};
}

const WaterOutputs::State& WaterOutputs::state() const {
  if (!state_) {
    state_ = {model_.cells(),
              {model_.field(water::depth), model_.field(water::discharge_x),
               model_.field(water::discharge_y), model_.field(water::bed)}};
  }
  return *state_;
}

void WaterOutputs::write_frame(WaterHistory& history) const {
  const std::size_t number = history.frames.size();
  history.frames.push_back(history.time);
  for (const FrameFormat format : config_.formats) {
    if (format == FrameFormat::png) write_picture(path(frame_name(number, "png")), history.time);
    if (format == FrameFormat::netcdf) write_raster_frame(frame_name(number, "nc"), history.time);
    if (format != FrameFormat::vtk) continue;
    write_vtk(frame_name(number, "vtu"));
    session_.on_root([&] {
      std::vector<std::pair<double, std::string>> frames;
      for (std::size_t k = 0; k <= number; ++k) {
        if (std::filesystem::exists(path(frame_name(k, "vtu"))))
          frames.emplace_back(history.frames[k], frame_name(k, "vtu"));
      }
      io::write_vtk_series(path("frames.pvd"), frames);
    });
  }
}

void WaterOutputs::read_gauges(WaterHistory& history) const {
  for (const water::Sample<double>& s : joined(ranks_, model_.at(config_.gauges))) {
    history.records.insert(history.records.end(),
                           {history.time, s.h, s.qx, s.qy, s.b, static_cast<double>(s.level)});
  }
}

void WaterOutputs::write_gauges(const WaterHistory& history, const std::string& name) const {
  if (config_.gauges.empty()) return;
  session_.on_root([&] {
    io::CsvWriter table(path(name), {"time_s", "gauge", "eta_m", "depth_m", "bed_m", "u_m_s",
                                     "v_m_s", "level", "dry"});
    const std::vector<double> grounds = model_.bed_at(config_.gauges);
    for (std::size_t k = 0; k < history.records.size() / WaterHistory::values_a_record; ++k) {
      const double* r = &history.records[k * WaterHistory::values_a_record];
      const water::Sample<double> own =
          on_ground({r[1], r[2], r[3], r[4], static_cast<std::int32_t>(r[5])},
                    grounds[k % grounds.size()], config_.setup.dry_depth);
      table << r[0] << config_.gauge_names[k % grounds.size()];
      for (const double value : values_of(own)) table << value;
      table << (own.h == 0 ? 1 : 0);
    }
    table.commit();
  });
}

void WaterOutputs::write_picture(const std::string& to, double time) const {
  const water::Case& setup = config_.setup;
  const water::Box& box = setup.extent;
  const mesh::detail::HostCells& cells = state().cells;
  const std::vector<double>& h = state().fields[water::depth];
  const std::vector<double>& bed = state().fields[water::bed];
  const double aspect = (box.east - box.west) / (box.north - box.south);
  const auto painted = [&](const std::function<double(std::int64_t)>& value,
                           const std::string& title, const char* unit, bool outlines) {
    io::plot::Raster raster = paint(ranks_, setup.domain, aspect, cells, value, outlines);
    raster.title = title;
    raster.value_title = unit;
    raster.x = io::plot::linear_axis("x [" + config_.coordinates.unit() + "]", box.west, box.east);
    raster.y =
        io::plot::linear_axis("y [" + config_.coordinates.unit() + "]", box.south, box.north);
    return raster;
  };
  io::plot::Raster surface =
      painted([&](std::int64_t k) { return h[k] > setup.dry_depth ? h[k] + bed[k] : NAN; },
              fmt::format("t = {:.6g} s", time), "surface [m]", false);
  io::plot::Raster levels = painted([&](std::int64_t k) { return cells.level[k]; },
                                    fmt::format("{} cells", model_.total_cells()), "level", true);
  surface.span = config_.colours;
  levels.span = {-0.9, setup.domain.max_level + 0.9};
  session_.on_root([&] {
    io::plot::Canvas canvas = io::plot::draw(surface);
    if (setup.domain.max_level > 0)
      canvas = aspect > 1.3 ? canvas.above(io::plot::draw(levels))
                            : canvas.beside(io::plot::draw(levels));
    io::OutputFile file(to);
    canvas.write_png(file, session_.origin() + ": skerry mesh run " + config_.inputs[0]);
    file.commit();
  });
}

void WaterOutputs::write_vtk(const std::string& name) const {
  std::optional<io::VtkRectangles> file;
  session_.on_root([&] {
    std::vector<std::string> names(quantities.size());
    for (std::size_t k = 0; k < names.size(); ++k) names[k] = quantities[k][0];
    file.emplace(path(name), model_.total_cells(), names);
  });
  const auto write = [&](const auto& own, auto... which) {
    std::int64_t first = 0;
    ranks_.for_each_share(own, [&](int, const auto& part) {
      file->write(std::exchange(first, first + part.size()), which..., part);
    });
  };
  const mesh::detail::HostCells& cells = state().cells;
  const water::Box& box = config_.setup.extent;
  using Rectangle = io::VtkRectangles::Rectangle;
  auto rectangles = large_vector<Rectangle>(cells.i.size());
  fill(rectangles, [&](std::int64_t k) {
    const double dx =
        (box.east - box.west) / static_cast<double>(config_.setup.domain.nx << cells.level[k]);
    const double dy =
        (box.north - box.south) / static_cast<double>(config_.setup.domain.ny << cells.level[k]);
    return Rectangle{box.west + cells.i[k] * dx, box.west + (cells.i[k] + 1.0) * dx,
                     box.south + cells.j[k] * dy, box.south + (cells.j[k] + 1.0) * dy};
  });
  write(rectangles);
  const auto& fields = state().fields;
  auto values = large_vector<float>(cells.i.size());
  for (std::size_t which = 0; which < quantities.size(); ++which) {
    fill(values, [&](std::int64_t k) {
      return values_of(water::Sample<double>{fields[0][k], fields[1][k], fields[2][k], fields[3][k],
                                             cells.level[k]})[which];
    });
    write(values, which);
  }
  session_.on_root([&] { file->commit(); });
}

void WaterOutputs::write_raster_frame(const std::string& name, double time) const {
  const std::vector<water::Sample<float>> samples = joined(ranks_, model_.raster());
  std::vector<Layer> layers;
  for (const auto& [key, meaning, units] : quantities) {
    auto values = large_vector<float>(samples.size());
    fill(values, [&](std::int64_t k) {
      const bool has_none =
          layers.empty() && samples[k].h <= config_.setup.dry_depth;  // dry land has no surface
      return has_none ? NAN : values_of(samples[k])[layers.size()];
    });
    layers.push_back({key, meaning, units, std::move(values)});
  }
  write_raster(name, std::move(layers), time);
}

void WaterOutputs::write_raster(const std::string& name, std::vector<Layer> layers,
                                std::optional<double> time) const {
  session_.on_root(
      [&] { write_raster_file(path(name), config_, provenance(), std::move(layers), time); });
}

water::Maps WaterOutputs::maps() const {
  water::Maps all = model_.maps();
  ranks_.for_each_share(all.deepest, [&](int from, const std::vector<double>& part) {
    if (from != 0) fill(all.deepest, [&](std::int64_t k) { return max(all.deepest[k], part[k]); });
  });
  ranks_.for_each_share(all.arrival, [&](int from, const std::vector<double>& part) {
    if (from != 0) fill(all.arrival, [&](std::int64_t k) { return min(all.arrival[k], part[k]); });
  });
  return all;
}

void WaterOutputs::write_maps() const {
  if (!config_.setup.keeps_maps) return;
  const water::Maps all = maps();
  std::vector<Layer> layers;
  layers.push_back({"max_depth", "greatest depth so far", "m", narrowed(all.deepest)});
  layers.push_back({"arrival_time",
                    "when the depth first differed from that at the start by arrival_change", "s",
                    narrowed(all.arrival)});
  layers.push_back({"bed", "height of the bed", "m", narrowed(model_.raster_bed())});
  write_raster("maps.nc", std::move(layers), std::nullopt);
}

void WaterOutputs::write_cells(std::optional<netcdf::Writer>& file, const std::string& name,
                               const std::vector<netcdf::Definition>& more,
                               const netcdf::Attributes& texts,
                               const netcdf::Numbers& numbers) const {
  constexpr std::array<std::array<const char*, 3>, water::field_count> fields = {
      {{"h", "depth", "m"},
       {"qx", "discharge along x", "m2 s-1"},
       {"qy", "discharge along y", "m2 s-1"},
       {"bed", "height of the bed", "m"}}};
  session_.on_root([&] {
    std::vector<netcdf::Definition> variables = cell_variables(model_.total_cells());
    for (const auto& [key, meaning, units] : fields)
      variables.push_back({key,
                           variables[0].dimensions,
                           netcdf::Type::float64,
                           {{"long_name", meaning}, {"units", units}}});
    variables.insert(variables.end(), more.begin(), more.end());
    netcdf::Attributes all_texts = provenance();
    all_texts.insert(all_texts.end(), texts.begin(), texts.end());
    netcdf::Numbers all_numbers = domain_attributes(config_.setup.domain);
    const water::Box& box = config_.setup.extent;
    all_numbers.insert(
        all_numbers.end(),
        {{"x_min", box.west}, {"x_max", box.east}, {"y_min", box.south}, {"y_max", box.north}});
    all_numbers.insert(all_numbers.end(), numbers.begin(), numbers.end());
    file.emplace(path(name), variables, all_texts, all_numbers);
  });
  workflows::write_cells(ranks_, file, state().cells);
  for (int field = 0; field < water::field_count; ++field)
    write_shares(ranks_, file, fields[field][0], state().fields[field]);
}

void WaterOutputs::write_final(double time) const {
  std::optional<netcdf::Writer> file;
  write_cells(file, "final.nc", neighbour_variables(model_.total_cells()), {}, {{"time", time}});
  for (int side = 0; side < 4; ++side)
    write_shares(ranks_, file, side_names[side], model_.neighbours(side));
  session_.on_root([&] { file->commit(); });
}

}  // namespace skerry::workflows
