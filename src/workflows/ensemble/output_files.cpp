#include "workflows/ensemble/output_files.hpp"

#include "io/csv_table.hpp"
#include "io/netcdf/coordinates.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace skerry::workflows {
namespace {

std::string stem_of(const std::string& name) { return std::filesystem::path(name).stem(); }

RecordLayout completed(const Session& session, const EnsembleCase& inputs, OutputSet& files,
                       const std::string& name, const GrowingDataset::Layout& own) {
  RecordLayout layout{own.records, own.variables, {}, own.texts, own.numbers, own.copied};
  layout.is_unlimited = true;
  layout.prefix = name == "snow.nc" ? "" : stem_of(name) + "_";
  std::vector<io::netcdf::Definition>& variables = layout.variables;
  const bool has_members = std::any_of(variables.begin(), variables.end(), [](const auto& other) {
    return std::any_of(other.dimensions.begin(), other.dimensions.end(),
                       [](const auto& dimension) { return dimension.name == "member"; });
  });
  if (has_members) {
    variables.push_back({"member",
                         {{"member", inputs.members()}},
                         io::netcdf::Type::int32,
                         {{"standard_name", "realization"}, {"units", "1"}}});
    std::vector<std::int32_t> members(inputs.members());
    std::iota(members.begin(), members.end(), 0);
    layout.values["member"] = members;
  }
  variables.push_back({"time",
                       {growing_time},
                       io::netcdf::Type::float64,
                       {{"standard_name", "time"},
                        {"units", io::hours_since(inputs.time(0), inputs.clock.utc_offset)},
                        {"calendar", "proleptic_gregorian"},
                        {"bounds", own.bounds ? "time_bounds" : ""}}});
  if (own.bounds)
    variables.push_back(
        {"time_bounds", {growing_time, {"bound", 2}}, io::netcdf::Type::float64, {}});
  const io::netcdf::Attributes provenance = {
      {"Conventions", "CF-1.8"},
      {"history", "skerry snow ensemble"},
      {"source", session.origin()},
      {"version", version()},
      {"seed", std::to_string(inputs.config.perturbation.seed)},
      {"configuration", inputs.config.file.text()}};
  layout.texts.insert(layout.texts.end(), provenance.begin(), provenance.end());
  layout.texts.emplace_back("title", own.title);
  if (!files.path(name).empty()) return layout;
  files.result().attributes.insert(provenance.begin(), provenance.end());
  for (io::netcdf::Definition& variable : variables) {  // in a result, variables have other names
    for (auto& [key, text] : variable.attributes) {
      if (key == "bounds" || key == "coordinates" || key == "grid_mapping") text.clear();
    }
  }
  return layout;
}

}  // namespace

GrowingDataset::GrowingDataset(const Session& session, const EnsembleCase& inputs, OutputSet& files,
                               const std::string& name, const Layout& layout)
    : RecordFile(files, name, completed(session, inputs, files, name, layout)),
      case_(inputs),
      bounds_(layout.bounds) {}

void GrowingDataset::add(std::int64_t step, const std::vector<Variable::Values>& record) {
  const auto [begin, end] = bounds_.value_or(std::array<std::int64_t, 2>{});
  const std::array times = {case_.hours(step), case_.hours(step + begin), case_.hours(step + end)};
  const auto address = [](const auto& values) -> const void* { return values.data(); };
  std::vector<const void*> all;
  all.reserve(record.size());
  for (const Variable::Values& values : record) all.push_back(std::visit(address, values));
  all.push_back(times.data());
  if (bounds_) all.push_back(&times[1]);
  RecordFile::add(all);
}

TableOutput::TableOutput(OutputSet& files, std::string name, std::vector<std::string> columns,
                         std::string dimension)
    : files_(files),
      name_(std::move(name)),
      dimension_(std::move(dimension)),
      columns_(std::move(columns)),
      numbers_(columns_.size()),
      texts_(columns_.size()) {
  if (files.has_folder()) file_.emplace(files.path(name_), columns_);
}

bool TableOutput::extend() {
  files_.add(name_, *this);
  const auto first = files_.find_first_part(
      name_, [](const auto& path, std::int64_t bytes) { return Written{}.with_text(path, bytes); });
  if (first) file_->start_with(io::InputFile(first->path).read_text(0, first->amount));
  return first.has_value();
}

void TableOutput::add(const std::vector<std::variant<double, std::string>>& row) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (file_) {
      std::visit([&](const auto& field) { *file_ << field; }, row[k]);
    } else if (const double* number = std::get_if<double>(&row[k])) {
      numbers_[k].push_back(*number);
    } else {
      texts_[k].push_back(std::get<std::string>(row[k]));
    }
  }
}

Written TableOutput::keep_partial() {
  file_->keep_partial();
  return Written{}.with_text(io::OutputFile::partial_name(files_.path(name_)), INT64_MAX);
}

void TableOutput::commit() {
  if (file_) return file_->commit();
  const std::string prefix = stem_of(name_) + "_";
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    // A NetCDF file of the same stem may have given the column already.
    if (files_.result().variables.count(prefix + columns_[k]) != 0) continue;
    files_.result().add(prefix + columns_[k],
                        {{prefix + dimension_, numbers_[k].size() + texts_[k].size()}},
                        texts_[k].empty() ? Variable::Values(numbers_[k]) : texts_[k]);
  }
}

bool holds_earlier_steps(const EnsembleCase& inputs, const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  const auto starts_with = [&](const char* start) { return name.rfind(start, 0) == 0; };
  try {
    Time first{0, 0};
    if (starts_with("stations.csv") || starts_with("discharge.csv")) {
      io::CsvTable table(path, {"time"});
      if (!table.next_row()) return false;
      first = table.stamp(table.column("time")).time;
    } else {
      const auto axis = io::netcdf::read_time_axis(io::netcdf::Reader(path), "time");
      if (!axis || axis->times.empty()) return false;
      first.hour = axis->times[0];
    }
    // Discharge and noise are dated by the start of their interval, and the rest by its end.
    const std::int64_t lag = starts_with("discharge.csv") ? inputs.output_steps
                             : starts_with("snow.nc") || starts_with("stations.") ? 0
                                                                                  : 1;
    return hours_between(first, inputs.time(inputs.period.first)) > inputs.hours(lag) - 1e-3;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace skerry::workflows
