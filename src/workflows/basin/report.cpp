#include "workflows/basin/report.hpp"

#include "io/csv_writer.hpp"
#include "workflows/basin/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

namespace skerry::workflows::basins {
namespace {

std::string unit_of_column(const std::string& name) {
  static const std::map<std::string, std::string> by_end = {
      {"m3s", "m3 s-1"}, {"m3", "m3"},    {"mm", "mm"},        {"km2", "km2"},      {"m", "m"},
      {"c", "degC"},     {"days", "day"}, {"slope", "degree"}, {"aspect", "degree"}};
  const auto found = by_end.find(name.substr(name.rfind('_') + 1));
  return found == by_end.end() ? "" : found->second;
}

}  // namespace

Table& Table::operator<<(double value) {
  values_.emplace_back(value);
  return *this;
}

Table& Table::operator<<(const std::string& text) {
  values_.emplace_back(text);
  return *this;
}

Table& Table::operator<<(Day day) {
  values_.emplace_back(day);
  return *this;
}

void Table::write(const std::string& path) const {
  io::CsvWriter file(path, columns_);
  for (const auto& value : values_) {
    if (const auto* number = std::get_if<double>(&value)) {
      file << *number;
    } else {
      const auto* day = std::get_if<Day>(&value);
      file << (day ? day_text(day->number) : std::get<std::string>(value));
    }
  }
  file.commit();
}

void Table::add_to(Result& result) const {
  const auto rows = static_cast<std::int64_t>(values_.size() / columns_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    std::vector<double> numbers;
    std::vector<std::string> texts;
    std::string unit = unit_of_column(columns_[column]);
    for (std::size_t k = column; k < values_.size(); k += columns_.size()) {
      if (const auto* text = std::get_if<std::string>(&values_[k])) {
        texts.push_back(*text);
      } else if (const auto* day = std::get_if<Day>(&values_[k])) {
        numbers.push_back(day->number);
        unit = "days since 1970-01-01";
      } else {
        numbers.push_back(std::get<double>(values_[k]));
      }
    }
    result.add(name_ + "_" + columns_[column], {{name_, rows}},
               texts.empty() ? Variable::Values(numbers) : Variable::Values(texts),
               unit.empty() ? Attributes{} : Attributes{{"units", unit}});
  }
}

Report::Report(const Session& session, const Config& config, const BasinOptions& options,
               const std::vector<std::string>& names, const std::vector<std::string>& more_inputs)
    : session_(session),
      folder_(options.output_dir.empty() && options.uses_config_output ? config.output
                                                                       : options.output_dir) {
  std::vector<std::string> inputs = config.inputs();
  inputs.insert(inputs.end(), more_inputs.begin(), more_inputs.end());
  for (const char* name : {"basin.nc", "units.csv", "gauges.csv", calibration_file})
    inputs.push_back(config.in_folder(name));
  std::vector<std::string> outputs = {options.plot};
  for (const std::string& name : names) {
    if (!folder_.empty()) outputs.push_back(std::filesystem::path(folder_) / name);
  }
  io::require_distinct(outputs, inputs);
  if (!folder_.empty()) io::make_folder(folder_);
  for (std::size_t k = 1; k < outputs.size(); ++k) const io::OutputFile trial(outputs[k]);
  if (!options.plot.empty()) picture_.emplace(options.plot);
}

std::string Report::path(const std::string& name) {
  if (folder_.empty()) return "";
  written_.push_back(name);
  return std::filesystem::path(folder_) / name;
}

void Report::add(const Table& table) {
  folder_.empty() ? table.add_to(result_) : table.write(path(table.file_name()));
}

void Report::draw(const io::plot::Chart& chart) {
  canvas_ = canvas_ ? canvas_->above(io::plot::draw(chart)) : io::plot::draw(chart);
}

Result Report::finish() {
  if (!written_.empty())
    session_.say(fmt::format("Wrote     {} in {}", fmt::join(written_, ", "), folder_));
  if (canvas_) {
    canvas_->write_png(*picture_, session_.origin());
    picture_->commit();
    session_.say("Wrote     " + picture_->path());
  }
  return std::move(result_);
}

}  // namespace skerry::workflows::basins
