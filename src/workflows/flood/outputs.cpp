#include "workflows/flood/outputs.hpp"

#include "core/host_threads.hpp"
#include "io/csv_writer.hpp"
#include "io/vtk.hpp"
#include "workflows/neighbours/files.hpp"
#include "workflows/neighbours/report.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using shallow_water::Box, shallow_water::Sample, shallow_water::State;

std::string frame_name(std::size_t number, FrameFormat format) {
  constexpr std::array<const char*, 3> suffixes = {"png", "vtu", "nc"};
  return fmt::format("frame_{:05}.{}", number, suffixes[static_cast<int>(format)]);
}

/// value(0) to value(count - 1), on all host threads.
template <class T, class Value>
std::vector<T> tabulate(std::int64_t count, const Value& value) {
  auto values = large_vector<T>(count);
  for_each_block(count, 1 << 15, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t k = first; k < last; ++k) values[k] = static_cast<T>(value(k));
  });
  return values;
}

std::vector<double> centres(double low, double high, std::int64_t count) {
  return tabulate<double>(count, [&](std::int64_t k) {
    return low + (high - low) * (static_cast<double>(k) + 0.5) / static_cast<double>(count);
  });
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
std::array<double, 6> values_of(const Sample<Real>& s) {
  return {s.eta(), s.h, s.bed, s.u(), s.v(), static_cast<double>(s.level)};
}

struct CellField {
  const char *name, *long_name, *units;
  std::vector<double> State::*values;
};

constexpr std::array<CellField, 4> cell_fields = {
    {{"h", "depth", "m", &State::h},
     {"qx", "discharge along x", "m2 s-1", &State::qx},
     {"qy", "discharge along y", "m2 s-1", &State::qy},
     {"bed", "height of the bed", "m", &State::bed}}};

netcdf::Definition doubles(const char* name, const netcdf::Dimension& along, const char* long_name,
                           const char* units) {
  return {name, {along}, netcdf::Type::float64, {{"long_name", long_name}, {"units", units}}};
}

netcdf::Attributes provenance(const std::string& title, const std::string& configuration) {
  return {{"Conventions", "CF-1.8"},
          {"title", title},
          {"history", "skerry mesh run"},
          {"configuration", configuration}};
}

}  // namespace

const State& FloodOutputs::state() {
  if (std::exchange(state_step_, model_.totals().steps) != model_.totals().steps) {
    state_ = {};  // frees first
    state_ = model_.state();
  }
  return state_;
}

Sample<double> FloodOutputs::sample_of(std::int64_t cell) const {
  return {state_.h[cell], state_.qx[cell], state_.qy[cell], state_.bed[cell], state_.level[cell]};
}

void FloodOutputs::claim_frames() {
  session_.on_root([&] {
    for (std::size_t k = 0; k < records_.frames.size(); ++k) {
      for (const FrameFormat format : {FrameFormat::png, FrameFormat::vtk, FrameFormat::netcdf}) {
        const std::string name = frame_name(k, format);
        if (std::filesystem::exists(files_.claim(name)) && format == FrameFormat::vtk)
          vtk_frames_.emplace_back(records_.frames[k], name);
      }
    }
    if (!vtk_frames_.empty()) files_.claim("frames.pvd");
  });
}

void FloodOutputs::add_frame() {
  records_.frames.push_back(model_.time());
  if (files_.has_folder() || config_.formats.empty()) return write_last_frame();
  std::vector<Layer> layers = frame_layers();
  for (std::size_t k = 0; k < kept_frames_.size(); ++k) {
    std::vector<float>& all = kept_frames_[k].values;
    all.insert(all.end(), layers[k].values.begin(), layers[k].values.end());
  }
  if (kept_frames_.empty()) kept_frames_ = std::move(layers);
  kept_times_.push_back(model_.time());
}

void FloodOutputs::write_last_frame() {
  for (const FrameFormat format : config_.formats) {
    const std::string name = frame_name(records_.frames.size() - 1, format);
    const std::string path = files_.path(name);
    session_.on_root([&] { files_.claim(name); });
    if (format == FrameFormat::png) write_picture(path);
    if (format == FrameFormat::netcdf) write_raster(path, frame_layers(), model_.time());
    if (format != FrameFormat::vtk) continue;
    write_vtk(path);
    session_.on_root([&] {
      if (vtk_frames_.empty() || vtk_frames_.back().second != name)
        vtk_frames_.emplace_back(model_.time(), name);
      // The list is rewritten once the new frames outweigh it, so its cost stays linear.
      unlisted_bytes_ += static_cast<std::int64_t>(std::filesystem::file_size(path));
      if (unlisted_bytes_ >= 128 * static_cast<std::int64_t>(vtk_frames_.size()))
        write_frame_list();
    });
  }
}

void FloodOutputs::write_frame_list() {
  if (!vtk_frames_.empty()) io::write_vtk_series(files_.path("frames.pvd"), vtk_frames_);
  unlisted_bytes_ = 0;
}

void FloodOutputs::read_gauges() {
  if (config_.gauges.empty()) return;
  for (const Sample<double>& s : model_.cells_at(config_.gauges)) {
    if (!session_.is_root()) return;
    records_.readings.insert(records_.readings.end(),
                             {model_.time(), s.h, s.qx, s.qy, s.bed, static_cast<double>(s.level)});
  }
}

/// Calls take(time, gauge, its water) for each reading.
template <class Take>
void FloodOutputs::for_each_reading(const Take& take) const {
  const std::vector<double> grounds = model_.bed_at(config_.gauges);
  for (std::size_t k = 0; k < records_.readings.size() / FloodRecords::values_per_reading; ++k) {
    const double* r = &records_.readings[k * FloodRecords::values_per_reading];
    const Sample<double> cell{r[1], r[2], r[3], r[4], static_cast<std::int32_t>(r[5])};
    take(r[0], k % grounds.size(), cell.over(grounds[k % grounds.size()], setup_.dry_depth));
  }
}

void FloodOutputs::write_gauges(const std::string& path) const {
  if (config_.gauges.empty()) return;
  io::CsvWriter table(
      path, {"time_s", "gauge", "eta_m", "depth_m", "bed_m", "u_m_s", "v_m_s", "level", "dry"});
  for_each_reading([&](double time, std::size_t gauge, const Sample<double>& water) {
    table << time << config_.gauge_names[gauge];
    for (const double value : values_of(water)) table << value;
    table << (water.h == 0 ? 1 : 0);
  });
  table.commit();
}

void FloodOutputs::write_picture(const std::string& path) {
  const Box& box = setup_.extent;
  const HostCells cells{state().i, state_.j, state_.level};
  const double aspect = (box.east - box.west) / (box.north - box.south);
  const std::string unit = " [" + config_.coordinates.unit() + "]";
  const auto painted = [&](const std::function<double(std::int64_t)>& value,
                           const std::string& title, const char* value_title, bool outlines) {
    io::plot::Raster raster = paint(ranks_, setup_.domain, aspect, cells, value, outlines);
    raster.title = title;
    raster.value_title = value_title;
    raster.x = io::plot::linear_axis("x" + unit, box.west, box.east);
    raster.y = io::plot::linear_axis("y" + unit, box.south, box.north);
    return raster;
  };
  io::plot::Raster surface = painted(
      [&](std::int64_t k) { return state_.h[k] > setup_.dry_depth ? sample_of(k).eta() : NAN; },
      fmt::format("t = {:.6g} s", model_.time()), "surface [m]", false);
  io::plot::Raster levels = painted([&](std::int64_t k) { return cells.level[k]; },
                                    fmt::format("{} cells", model_.total_cells()), "level", true);
  surface.span = config_.colours;
  levels.span = {-0.9, setup_.domain.max_level + 0.9};
  session_.on_root([&] {
    io::plot::Canvas canvas = io::plot::draw(surface);
    if (setup_.domain.max_level > 0)
      canvas = aspect > 1.3 ? canvas.above(io::plot::draw(levels))
                            : canvas.beside(io::plot::draw(levels));
    io::OutputFile file(path);
    canvas.write_png(file, session_.origin() + ": skerry mesh run " + config_.inputs[0]);
    file.commit();
  });
}

void FloodOutputs::write_vtk(const std::string& path) {
  std::optional<io::VtkRectangles> file;
  session_.on_root([&] {
    std::vector<std::string> names(quantities.size());
    for (std::size_t k = 0; k < names.size(); ++k) names[k] = quantities[k][0];
    file.emplace(path, model_.total_cells(), names);
  });
  const auto write = [&](const auto& own, auto... which) {
    std::int64_t first = 0;
    ranks_.for_each_share(own, [&](int, const auto& part) {
      file->write(std::exchange(first, first + part.size()), which..., part);
    });
  };
  const auto count = static_cast<std::int64_t>(state().h.size());
  write(tabulate<io::VtkRectangles::Rectangle>(count, [&](std::int64_t k) {
    const Box box = setup_.box_of(state_.i[k], state_.j[k], state_.level[k]);
    return io::VtkRectangles::Rectangle{box.west, box.east, box.south, box.north};
  }));
  for (std::size_t which = 0; which < quantities.size(); ++which)
    write(tabulate<float>(count, [&](std::int64_t k) { return values_of(sample_of(k))[which]; }),
          which);
  session_.on_root([&] { file->commit(); });
}

std::vector<FloodOutputs::Layer> FloodOutputs::frame_layers() {
  const std::vector<Sample<float>> samples = model_.raster();
  std::vector<Layer> layers;
  for (const auto& [name, long_name, units] : quantities) {
    const auto value = [&](std::int64_t k) {  // dry land has no surface
      return layers.empty() && samples[k].h <= setup_.dry_depth
                 ? NAN
                 : values_of(samples[k])[layers.size()];
    };
    layers.push_back({name, long_name, units, tabulate<float>(samples.size(), value)});
  }
  return layers;
}

std::vector<FloodOutputs::Layer> FloodOutputs::map_layers() {
  const shallow_water::Maps maps = model_.maps();
  if (maps.max_depth.empty()) return {};
  const auto narrowed = [](const std::vector<double>& values) {
    return tabulate<float>(values.size(),
                           [&](std::int64_t k) { return std::isinf(values[k]) ? NAN : values[k]; });
  };
  return {{"max_depth", "greatest depth so far", "m", narrowed(maps.max_depth)},
          {"arrival_time", "when the depth first differed from that at the start by arrival_change",
           "s", narrowed(maps.arrival_time)},
          {"bed", "height of the bed", "m", narrowed(model_.raster_bed())}};
}

/// A CF file on the case's raster, in its coordinate system. A frame has a `time`.
void FloodOutputs::write_raster(const std::string& path, std::vector<Layer> layers,
                                std::optional<double> time) const {
  constexpr float missing = -9999;
  const std::optional<io::Crs>& crs = config_.coordinates.crs();
  const std::string unit = config_.coordinates.unit();
  const netcdf::Dimension x{"x", setup_.pixels().columns};
  const netcdf::Dimension y{"y", setup_.pixels().rows};
  const auto axis = [&](const netcdf::Dimension& own, const char* letter) {
    const std::string name = "projection_" + own.name + "_coordinate";
    const netcdf::Attributes about = {{"standard_name", name}, {"units", unit}, {"axis", letter}};
    return netcdf::Definition{own.name, {own}, netcdf::Type::float64, about};
  };
  session_.on_root([&] {
    std::vector<netcdf::Definition> variables = {axis(x, "X"), axis(y, "Y")};
    if (crs) variables.push_back(crs->grid_mapping("crs"));
    std::vector<netcdf::Dimension> shape = {y, x};
    if (time) {
      shape.insert(shape.begin(), {"time", 1});
      // CF needs a date for the start, which a case does not have.
      const netcdf::Attributes about = {{"standard_name", "time"},
                                        {"long_name", "time since the start"},
                                        {"units", "seconds since 1970-01-01"},
                                        {"calendar", "standard"}};
      variables.push_back({"time", {shape[0]}, netcdf::Type::float64, about});
    }
    for (const Layer& layer : layers) {
      const netcdf::Attributes about = {{"long_name", layer.long_name},
                                        {"units", layer.units},
                                        {"grid_mapping", crs ? "crs" : ""}};
      variables.push_back({layer.name, shape, netcdf::Type::float32, about, missing});
    }
    netcdf::Attributes texts = provenance(time ? "Shallow water" : "Maps of a flood", config_.text);
    texts.emplace_back("source", session_.origin());
    netcdf::Writer file(path, variables, texts, {});
    const Box& box = setup_.extent;
    file.write("x", 0, x.length, centres(box.west, box.east, x.length).data());
    file.write("y", 0, y.length, centres(box.south, box.north, y.length).data());
    if (time) file.write("time", 0, 1, &*time);
    for (Layer& layer : layers) {
      for (float& value : layer.values) value = std::isnan(value) ? missing : value;
      file.write(layer.name, 0, shape[0].length, layer.values.data());
    }
    file.commit();
  });
}

void FloodOutputs::add_cells(CheckpointWriter& file, const std::string& title) {
  const std::vector<netcdf::Definition> places = mesh_variables(model_.total_cells());
  const auto add = [&](const netcdf::Definition& variable, auto member) {
    file.add_partitioned(
        variable, [ this, member ]() -> const auto& { return state().*member; });
  };
  add(places[0], &State::i);
  add(places[1], &State::j);
  add(places[2], &State::level);
  for (const auto& [name, long_name, units, values] : cell_fields)
    add(doubles(name, places[0].dimensions[0], long_name, units), values);
  for (const auto& text : provenance(title, config_.text)) file.texts.push_back(text);
  for (const netcdf::Number& number : domain_attributes(setup_.domain))
    file.numbers.push_back(number);
  const Box& box = setup_.extent;
  file.numbers.insert(file.numbers.end(), {{"x_min", box.west},
                                           {"x_max", box.east},
                                           {"y_min", box.south},
                                           {"y_max", box.north},
                                           {"time", model_.time()}});
}

void FloodOutputs::save(CheckpointWriter& file) {
  add_cells(file, "A checkpoint of a flood");
  const auto maps = std::make_shared<shallow_water::Maps>(model_.maps());
  const auto add = [&](const char* name, const char* dimension, const char* long_name,
                       const char* units, const std::vector<double>& values) {
    file.add(
        doubles(name, {dimension, static_cast<std::int64_t>(values.size())}, long_name, units),
        [ maps, &values ]() -> const auto& { return values; });  // which keeps the maps alive
  };
  add("frame_time", "frame", "time of the frame", "s", records_.frames);
  add("gauge_records", "gauge_value", "time, h, qx, qy, bed and level of each reading", "1",
      records_.readings);
  add("max_depth", "pixel", "greatest depth so far", "m", maps->max_depth);
  add("arrival_time", "pixel", "when the wave came", "s", maps->arrival_time);
}

void FloodOutputs::write_partial() {
  if (!files_.has_folder()) return;
  session_.on_root([&] {
    write_gauges(io::OutputFile::partial_name(files_.path("gauges.csv")));
    if (unlisted_bytes_ > 0) write_frame_list();
  });
}

void FloodOutputs::write_final(const std::string& plot) {
  files_.has_folder() ? write_last_files() : collect_arrays();
  if (!plot.empty()) write_picture(plot);
}

void FloodOutputs::write_last_files() {
  CheckpointWriter cells;
  cells.texts = {{"source", session_.origin()}};
  add_cells(cells, "The last mesh of a flood");
  const std::vector<netcdf::Definition> variables = mesh_variables(model_.total_cells());
  for (int side = 0; side < 4; ++side)
    cells.add_partitioned(variables[3 + side], [this, side] { return model_.neighbours(side); });
  cells.write(session_, files_.path("final.nc"));
  if (setup_.keeps_maps) write_raster(files_.path("maps.nc"), map_layers(), std::nullopt);
  session_.on_root([&] {
    write_gauges(files_.path("gauges.csv"));
    write_frame_list();
  });
}

void FloodOutputs::collect_arrays() {
  using Shape = std::vector<std::pair<std::string, std::int64_t>>;
  const auto add = [&](const std::string& name, const Shape& shape, Variable::Values values,
                       const std::string& long_name, const std::string& units) {
    if (session_.is_root())
      arrays_.add(name, shape, std::move(values), {{"long_name", long_name}, {"units", units}});
  };
  const std::string unit = config_.coordinates.unit();
  const Shape::value_type cell{"cell", model_.total_cells()};
  for (const auto& [name, long_name, units, values] : cell_fields)
    add(std::string("cell_") + name, {cell}, ranks_.gather(state().*values), long_name, units);
  add("cell_level", {cell}, ranks_.gather(state_.level), quantities[5][1], "1");
  for (const std::string axis : {"x", "y"}) {
    const auto centre = [&](std::int64_t k) {
      const Box box = setup_.box_of(state_.i[k], state_.j[k], state_.level[k]);
      return axis == "x" ? box.x() : box.y();
    };
    add("cell_" + axis, {cell}, ranks_.gather(tabulate<double>(state_.h.size(), centre)),
        axis + " of the cell's centre", unit);
  }

  const Shape::value_type x{"x", setup_.pixels().columns};
  const Shape::value_type y{"y", setup_.pixels().rows};
  const Shape::value_type time{"time", kept_times_.size()};
  add("x", {x}, centres(setup_.extent.west, setup_.extent.east, x.second), "x", unit);
  add("y", {y}, centres(setup_.extent.south, setup_.extent.north, y.second), "y", unit);
  add("time", {time}, kept_times_, "time since the start", "s");
  for (auto& [name, long_name, units, values] : kept_frames_)
    add(name, {time, y, x}, std::move(values), long_name, units);
  for (auto& [name, long_name, units, values] : map_layers())
    add(name == std::string("bed") ? "mean_bed" : name, {y, x}, std::move(values), long_name,
        units);
  if (const auto& crs = config_.coordinates.crs()) arrays_.attributes["crs_wkt"] = crs->wkt();

  if (config_.gauges.empty() || !session_.is_root()) return;
  std::vector<double> times;
  std::array<std::vector<double>, quantities.size()> series;
  for_each_reading([&](double at, std::size_t gauge, const Sample<double>& water) {
    if (gauge == 0) times.push_back(at);
    for (std::size_t k = 0; k < series.size(); ++k) series[k].push_back(values_of(water)[k]);
  });
  const Shape shape = {{"gauge_time", times.size()}, {"gauge", config_.gauges.size()}};
  add("gauge_time", {shape[0]}, times, "time since the start", "s");
  arrays_.add("gauge", {shape[1]}, config_.gauge_names);
  for (std::size_t k = 0; k < series.size(); ++k)
    add(std::string("gauge_") + quantities[k][0], shape, std::move(series[k]), quantities[k][1],
        quantities[k][2]);
}

}  // namespace skerry::workflows
