#include "workflows/ensemble/output_files.hpp"

#include "io/csv_table.hpp"
#include "io/netcdf/coordinates.hpp"
#include "run/memory.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

std::string stem_of(const std::string& name) { return std::filesystem::path(name).stem(); }

/// The rank of the variable if it has no time.
std::size_t time_axis(const netcdf::Definition& variable) {
  return std::find_if(variable.dimensions.begin(), variable.dimensions.end(),
                      [](const netcdf::Dimension& dimension) { return dimension.length == 0; }) -
         variable.dimensions.begin();
}

/// Chunks that suit writing one time after another.
std::vector<std::size_t> record_chunks(const netcdf::Definition& variable) {
  std::vector<std::size_t> chunks(variable.dimensions.size());
  std::int64_t values = 1;  // in a chunk
  for (std::size_t d = chunks.size(); d-- > 0;) {
    const std::int64_t length = max<std::int64_t>(variable.dimensions[d].length, 1);
    chunks[d] = clamp<std::int64_t>((1 << 20) / values, 1, length);
    values *= static_cast<std::int64_t>(chunks[d]);
  }
  chunks[time_axis(variable)] = clamp<std::int64_t>(4096 / values, 1, 256);
  return chunks;
}

/// Calls `work` with the values, which are float or double.
template <class Work>
void with_reals(Variable::Values& values, const Work& work) {
  if (auto* floats = std::get_if<std::vector<float>>(&values)) return work(*floats);
  work(std::get<std::vector<double>>(values));
}

Written measure_bytes(const std::string& path, std::int64_t bytes) {
  const io::InputFile file(path);
  Written written{min(bytes, file.size())};
  written.add(file.map().get(), written.amount);
  return written;
}

}  // namespace

GrowingDataset::GrowingDataset(const Session& session, const EnsembleCase& inputs, OutputSet& files,
                               std::string name, Layout layout)
    : case_(inputs),
      files_(files),
      name_(std::move(name)),
      prefix_(name_ == "snow.nc" ? "" : stem_of(name_) + "_"),
      bounds_(layout.bounds) {
  std::vector<netcdf::Definition>& variables = layout.variables;
  const bool has_members = std::any_of(variables.begin(), variables.end(), [](const auto& other) {
    return std::any_of(other.dimensions.begin(), other.dimensions.end(),
                       [](const auto& dimension) { return dimension.name == "member"; });
  });
  if (has_members) {
    variables.push_back({"member",
                         {{"member", inputs.members()}},
                         netcdf::Type::int32,
                         {{"standard_name", "realization"}, {"units", "1"}}});
  }
  variables.push_back({"time",
                       {growing_time},
                       netcdf::Type::float64,
                       {{"standard_name", "time"},
                        {"units", io::hours_since(inputs.time(0), inputs.clock.utc_offset)},
                        {"calendar", "proleptic_gregorian"},
                        {"bounds", bounds_ ? "time_bounds" : ""}}});
  if (bounds_)
    variables.push_back({"time_bounds", {growing_time, {"bound", 2}}, netcdf::Type::float64, {}});
  for (netcdf::Definition& variable : variables) {
    if (time_axis(variable) == variable.dimensions.size()) continue;
    variable.chunks = record_chunks(variable);
    timed_.push_back(variable);
  }
  const netcdf::Attributes provenance = {{"Conventions", "CF-1.8"},
                                         {"history", "skerry snow ensemble"},
                                         {"source", session.origin()},
                                         {"version", version()},
                                         {"seed", std::to_string(inputs.config.perturbation.seed)},
                                         {"configuration", inputs.config.file.text()}};
  layout.texts.insert(layout.texts.end(), provenance.begin(), provenance.end());
  layout.texts.emplace_back("title", layout.title);
  if (files.path(name_).empty()) {
    allocate(layout, provenance);
  } else {
    file_.emplace(files.path(name_), variables, layout.texts, layout.numbers, layout.copied);
  }
  std::vector<std::int32_t> members(inputs.members());
  std::iota(members.begin(), members.end(), 0);
  if (has_members) set("member", members);
}

void GrowingDataset::allocate(const Layout& layout, const netcdf::Attributes& texts) {
  Result& result = files_.result();
  result.attributes.insert(texts.begin(), texts.end());
  for (const netcdf::Definition& definition : layout.variables) {
    Variable& variable = result.variables[prefix_ + definition.name];
    std::size_t size = 1;
    for (const auto& [dimension, length] : definition.dimensions) {
      variable.dimensions.push_back(prefix_ + dimension);
      size *= variable.shape.emplace_back(length == 0 ? layout.records : length);
    }
    require_result_memory(static_cast<double>(size) * sizeof(double));
    if (definition.type == netcdf::Type::float32) variable.values = std::vector<float>();
    std::visit([&](auto& values) { values.resize(size); }, variable.values);
    for (const auto& [key, text] : definition.attributes) {
      const bool names_variables = key == "bounds" || key == "coordinates" || key == "grid_mapping";
      if (!text.empty() && !names_variables) variable.attributes[key] = text;
    }
  }
}

bool GrowingDataset::extend() {
  if (!file_) return false;
  files_.add(name_, *this);
  const auto first = files_.find_first_part(name_, [&](const std::string& path, std::int64_t n) {
    Written written;
    read(path, n, [&](Record& record) { count(record, written); });
    return written;
  });
  if (first) read(first->path, first->amount, [&](Record& record) { write(record); });
  return first.has_value();
}

void GrowingDataset::read(const std::string& path, std::int64_t records,
                          const std::function<void(Record&)>& take) const {
  const netcdf::Reader file(path);
  for (std::int64_t index = 0; index < records; ++index) {
    Record record;
    for (const netcdf::Definition& definition : timed_) {
      const netcdf::Variable variable = file.require(definition.name);
      netcdf::Box box;
      for (const netcdf::Dimension& dimension : definition.dimensions) {
        box.start.push_back(dimension.length == 0 ? index : 0);
        box.count.push_back(dimension.length == 0 ? 1 : dimension.length);
      }
      SKERRY_REQUIRE(variable.dimensions.size() == box.start.size(),
                     path << ": " << variable.name << " has another shape");
      const std::vector<double> values = file.read(variable, box.start, box.count);
      record.emplace_back(values);
      if (definition.type == netcdf::Type::float32)
        record.back() = std::vector<float>(values.begin(), values.end());
    }
    take(record);
  }
}

void GrowingDataset::set(const std::string& name, Variable::Values values) {
  if (!file_) {
    files_.result().variables.at(prefix_ + name).values = std::move(values);
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&values)) {
    for (std::size_t k = 0; k < texts->size(); ++k) {
      const char* text = (*texts)[k].c_str();
      file_->write(name, k, 1, &text);
    }
  } else {
    std::visit([&](const auto& all) { file_->write(name, 0, all.size(), all.data()); }, values);
  }
}

void GrowingDataset::add(std::int64_t step, std::vector<Variable::Values> record) {
  record.emplace_back(std::vector{case_.hours(step)});
  if (bounds_) {
    record.emplace_back(
        std::vector{case_.hours(step + (*bounds_)[0]), case_.hours(step + (*bounds_)[1])});
  }
  if (file_) return write(record);
  for (std::size_t k = 0; k < timed_.size(); ++k) {
    Variable& all = files_.result().variables.at(prefix_ + timed_[k].name);
    const auto time = all.shape.begin() + time_axis(timed_[k]);
    const auto inner = std::accumulate(time + 1, all.shape.end(), 1LL, std::multiplies());
    with_reals(record[k], [&](auto& values) {
      auto& to = std::get<std::decay_t<decltype(values)>>(all.values);
      for (std::size_t at = 0; at < values.size(); at += inner)
        std::copy_n(&values[at], inner, &to[at * *time + written_.amount * inner]);
    });
  }
  ++written_.amount;
}

/// Also gives the values the form in which they are stored.
void GrowingDataset::count(Record& record, Written& written) const {
  for (std::size_t k = 0; k < timed_.size(); ++k) {
    with_reals(record[k], [&, fill = timed_[k].fill.value_or(NAN)](auto& values) {
      // The sign of a zero would not survive reading back.
      for (auto& value : values) value = std::isnan(value) ? fill : value + 0;
      written.add(values.data(), values.size() * sizeof values[0]);
    });
  }
  ++written.amount;
}

void GrowingDataset::write(Record& record) {
  const std::int64_t index = written_.amount;
  count(record, written_);
  for (std::size_t k = 0; k < timed_.size(); ++k) {
    with_reals(record[k], [&](const auto& values) {
      file_->write(timed_[k].name, index, 1, values.data(), static_cast<int>(time_axis(timed_[k])));
    });
  }
}

Written GrowingDataset::keep_partial() {
  file_->keep_partial();
  return written_;
}

void GrowingDataset::commit() {
  if (file_) file_->commit();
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
  const auto first = files_.find_first_part(name_, measure_bytes);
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
  return measure_bytes(io::OutputFile::partial_name(files_.path(name_)), INT64_MAX);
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
      const auto axis = netcdf::read_time_axis(netcdf::Reader(path), "time");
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
