#include "workflows/flood/outputs.hpp"

#include "workflows/neighbours/files.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

/// Not bed.tif, which is what users call their own.
constexpr const char* mean_bed = "mean_bed";

const Layer& layer_named(const std::vector<Layer>& layers, const std::string& name) {
  return *std::find_if(layers.begin(), layers.end(),
                       [&](const Layer& own) { return own.name == name; });
}

}  // namespace

FloodOutputs::FloodOutputs(const Session& session, const FloodConfig& config,
                           shallow_water::Model& model, FloodHistory history,
                           const FloodOptions& options)
    : session_(session),
      config_(config),
      model_(model),
      history_(std::move(history)),
      options_(options) {
  std::vector<double> beds;
  ranks_.together([&] {
    if (!config.gauges.empty()) beds = model.bed_at(config.gauge_points);
    for (std::size_t k = 0; k < beds.size(); ++k)
      SKERRY_REQUIRE(!std::isnan(beds[k]), config.gauges[k].place << " lies where there is no bed");
    rasters_.emplace(session, config, setup_);
  });
  if (std::exchange(history_.has_cells_as_gauges, false)) {
    const FloodRecords cells = history_.records;
    history_.records.gauges.values.clear();
    for (std::size_t k = 0; k < cells.gauges.size(); ++k)
      history_.records.add_reading(*cells.gauges[k],
                                   cells.reading(k).over(beds[k % beds.size()], setup_.dry_depth));
  }
  if (!options.plot.empty() || (!options.output_dir.empty() && config.writes(FrameFormat::png)))
    pictures_.emplace(session, config, model);
}

std::vector<std::string> FloodOutputs::geotiff_names() const {
  if (!config_.writes_geotiff) return {};
  std::vector<std::string> names;
  for (std::size_t k = 0; k <= history_.maps; ++k)
    names.push_back(std::string(k < history_.maps ? map_fields[k].name : mean_bed) + ".tif");
  return names;
}

/// Of the maps.
std::vector<std::string> FloodOutputs::picture_names() const {
  if (!pictures_ || !config_.writes(FrameFormat::png) || !setup_.keeps_maps) return {};
  if (history_.maps == first_maps) return {"max_depth.png"};
  return {pictures_->picture() == Picture::depth ? "max_depth.png" : "max_eta.png", "hazard.png"};
}

void FloodOutputs::list_files(RunFiles& files) const {
  files.outputs = {"final.nc"};
  if (setup_.keeps_maps) files.outputs.emplace_back("maps.nc");
  for (const auto& names : {geotiff_names(), picture_names(), FloodTables::names(config_)})
    files.outputs.insert(files.outputs.end(), names.begin(), names.end());
  if (has_chart()) files.outputs.emplace_back("gauges.png");
  if (config_.writes(FrameFormat::vtk)) files.outputs.emplace_back("frames.pvd");
  files.elsewhere = {options_.plot};
  files.series = R"(frame_\d{5,}\.(vtu|nc|png))";
  files.others = {"maps.nc",    "gauges.csv",    "sections.csv",
                  "frames.pvd", "max_depth.png", "max_eta.png",
                  "hazard.png", "gauges.png",    std::string(mean_bed) + ".tif"};
  for (const MapField& field : map_fields) files.others.push_back(std::string(field.name) + ".tif");
  // In a folder that has held no run, files of these names are the user's.
  const std::filesystem::path folder = options_.output_dir;
  std::error_code ignored;
  if (!exists(folder / "checkpoint.nc", ignored) && !exists(folder / "final.nc", ignored))
    files.others = {"maps.nc", "gauges.csv", "frames.pvd"};
  // A GIS would show an earlier map's overviews and statistics as those of the new one.
  for (const std::string& name : geotiff_names()) {
    for (const char* suffix : {".ovr", ".aux.xml"}) files.others.push_back(name + suffix);
  }
}

bool FloodOutputs::has_chart() const {
  const auto wants = [&](const Site& site) {
    return site.observed || config_.writes(FrameFormat::png);
  };
  return std::any_of(config_.gauges.begin(), config_.gauges.end(), wants) ||
         std::any_of(config_.sections.begin(), config_.sections.end(), wants);
}

void FloodOutputs::write_to(OutputSet& files) {
  files_ = &files;
  frames_.emplace(session_, config_, files, model_, *rasters_, pictures_);
}

const Snapshot& FloodOutputs::present() {
  if (!present_.state || present_.totals.time != model_.time()) {
    present_ = {};  // frees first
    present_ = {model_.totals(), model_.total_cells(),
                std::make_shared<shallow_water::State>(model_.state())};
  }
  return present_;
}

void FloodOutputs::add_frame() {
  history_.records.frames.values.push_back(model_.time());
  if (files_->has_folder() || config_.formats.empty()) return rewrite_present_frame();
  std::vector<Layer> layers = frame_layers(model_.raster(), setup_.dry_depth);
  for (std::size_t k = 0; k < kept_frames_.size(); ++k) {
    std::vector<float>& all = kept_frames_[k].values;
    all.insert(all.end(), layers[k].values.begin(), layers[k].values.end());
  }
  if (kept_frames_.empty()) kept_frames_ = std::move(layers);
  kept_times_.push_back(model_.time());
}

void FloodOutputs::rewrite_present_frame() {
  const std::vector<double>& times = history_.records.frames.values;
  if (!config_.formats.empty() && !times.empty() && times.back() == model_.time())
    frames_->add(times.size() - 1, present());
}

void FloodOutputs::take_readings() {
  const shallow_water::Totals& totals = model_.totals();
  std::vector<shallow_water::Sample<double>> cells;
  std::vector<double> discharges;
  if (!config_.gauges.empty()) cells = model_.cells_at(config_.gauge_points);
  if (!config_.sections.empty()) discharges = model_.discharges();
  const double volume = model_.volume();
  if (!session_.is_root()) return;
  FloodRecords& records = history_.records;
  const std::vector<double> beds =
      cells.empty() ? std::vector<double>() : model_.bed_at(config_.gauge_points);
  for (std::size_t k = 0; k < cells.size(); ++k)
    records.add_reading(totals.time, cells[k].over(beds[k], setup_.dry_depth));
  for (std::size_t k = 0; k < discharges.size(); ++k)
    records.sections.values.insert(records.sections.values.end(),
                                   {totals.time, discharges[k], totals.sections[k]});
  records.add_balance(totals, volume);
}

void FloodOutputs::save(CheckpointWriter& file, double stop) {
  const Snapshot& water = frames_->failed() ? *frames_->failed() : present();
  FloodRecords& records = history_.records;
  for (TimedRows* rows : {&records.frames, &records.gauges, &records.sections, &records.balance})
    rows->drop_after(water.totals.time);
  const auto maps = std::make_shared<const shallow_water::Maps>(model_.maps());
  if (model_.time() >= stop) last_maps_ = maps;
  add_checkpoint(file, config_, model_, water, maps, history_, stop);
}

void FloodOutputs::write_partial() {
  if (!files_->has_folder()) return;
  session_.on_root([&] {
    for (const std::string& name : FloodTables::names(config_))
      tables_.write(name, io::OutputFile::partial_name(files_->path(name)));
  });
}

void FloodOutputs::write_final() {
  const double volume = model_.volume();
  if (session_.is_root()) history_.records.add_balance(model_.totals(), volume);
  std::vector<Layer> maps = last_maps();
  BackgroundWork work;
  if (!options_.plot.empty()) {
    std::function<void()> plot = pictures_->frame(options_.plot, present());
    if (session_.is_root()) work.add(std::move(plot));
  }
  files_->has_folder() ? write_last_files(maps, work) : collect_arrays(maps);
  session_.on_root([&] { work.wait(); });
}

/// On rank 0.
std::vector<Layer> FloodOutputs::last_maps() {
  if (!setup_.keeps_maps) return {};
  if (!last_maps_) last_maps_ = std::make_shared<const shallow_water::Maps>(model_.maps());
  std::vector<Layer> layers;
  session_.on_root([&] { layers = map_layers(*last_maps_, history_.maps, model_.raster_bed()); });
  last_maps_.reset();
  return layers;
}

void FloodOutputs::write_last_files(const std::vector<Layer>& maps, BackgroundWork& work) {
  const auto start = [&](const std::string& name, const auto& write) {
    if (session_.is_root()) work.add([write, path = files_->path(name)] { write(path); });
  };
  using Path = const std::string&;
  for (const std::string& name : picture_names()) {
    start(name, [this, &maps, stem = name.substr(0, name.find('.'))](Path path) {
      const Layer& layer = layer_named(maps, stem);
      stem == "hazard" ? pictures_->write_hazard(path, layer, maps[0])
                       : pictures_->write_peaks(path, layer);
    });
  }
  if (has_chart())
    start("gauges.png", [this, note = picture_note(session_, config_)](Path path) {
      write_picture(path, tables_.draw(), note);
    });
  if (setup_.keeps_maps)
    start("maps.nc",
          [this, &maps](Path path) { rasters_->write_netcdf(path, maps, std::nullopt); });
  const std::vector<std::string> tiffs = geotiff_names();
  for (std::size_t k = 0; k < tiffs.size(); ++k)
    start(tiffs[k], [this, &maps, k](Path path) { rasters_->write_geotiff(path, maps[k]); });
  for (const std::string& name : FloodTables::names(config_))
    start(name, [this, name](Path path) { tables_.write(name, path); });

  CheckpointWriter cells;
  cells.texts = {{"source", session_.origin()}};
  add_cells(cells, "The last mesh of a flood", config_, setup_, present());
  const std::vector<io::netcdf::Definition> variables = mesh_variables(model_.total_cells());
  for (int side = 0; side < 4; ++side)
    cells.add_partitioned(variables[3 + side], [this, side] { return model_.neighbours(side); });
  cells.write(session_, files_->path("final.nc"));
}

void FloodOutputs::collect_arrays(std::vector<Layer>& maps) {
  using Shape = std::vector<std::pair<std::string, std::int64_t>>;
  const auto add = [&](const std::string& name, const Shape& shape, Variable::Values values,
                       const std::string& long_name, const std::string& units) {
    if (session_.is_root())
      arrays_.add(name, shape, std::move(values), {{"long_name", long_name}, {"units", units}});
  };
  const shallow_water::State& state = *present().state;
  const Shape::value_type cell{"cell", model_.total_cells()};
  for (const auto& [name, long_name, units, values] : cell_fields)
    add(std::string("cell_") + name, {cell}, ranks_.gather(state.*values), long_name, units);
  if (setup_.infiltration.kind != shallow_water::InfiltrationKind::none)
    add("cell_infiltrated", {cell}, ranks_.gather(state.infiltrated), "depth lost to the soil",
        "m");
  add("cell_level", {cell}, ranks_.gather(state.level), cell_quantities[5].long_name, "1");

  Shape shape;
  for (const FloodRasters::Axis& axis : rasters_->axes()) {
    const bool is_x = shape.empty();
    std::vector<double> centres(state.h.size());
    for (std::size_t k = 0; k < centres.size(); ++k) {
      const shallow_water::Box box = setup_.box_of(state.i[k], state.j[k], state.level[k]);
      centres[k] = is_x ? box.x() : box.y();
    }
    add(is_x ? "cell_x" : "cell_y", {cell}, ranks_.gather(std::move(centres)),
        axis.name + " of the cell's centre", axis.units);
    shape.insert(shape.begin(), {axis.name, axis.centres.size()});
    add(axis.name, {shape[0]}, axis.centres, axis.name, axis.units);
  }
  for (auto& [name, long_name, units, values] : maps)
    add(name == std::string("bed") ? mean_bed : name, shape, std::move(values), long_name, units);
  shape.insert(shape.begin(), {"time", kept_times_.size()});
  add("time", {shape[0]}, kept_times_, "time since the start", "s");
  for (auto& [name, long_name, units, values] : kept_frames_)
    add(name, shape, std::move(values), long_name, units);
  if (!rasters_->wkt().empty()) arrays_.attributes["crs_wkt"] = rasters_->wkt();
  if (session_.is_root()) tables_.add_arrays(arrays_);
}

}  // namespace skerry::workflows
