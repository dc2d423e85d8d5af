#include "run/checkpoint.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace skerry::workflows {

namespace netcdf = io::netcdf;

void CheckpointWriter::set_parameters(const RunParameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += fmt::format("{} = {}\n", name, value);
  texts.emplace_back("parameters", text);
}

void CheckpointWriter::define(const netcdf::Definition& variable) {
  // A dimension of length 0 would be unlimited, and a file can have only one such.
  const bool is_empty = std::any_of(variable.dimensions.begin(), variable.dimensions.end(),
                                    [](const netcdf::Dimension& d) { return d.length == 0; });
  const bool is_known = std::any_of(variables_.begin(), variables_.end(),
                                    [&](const auto& other) { return other.name == variable.name; });
  if (!is_empty && !is_known) variables_.push_back(variable);
}

void CheckpointWriter::File::start(std::function<void()> write) {
  constexpr std::size_t most = 3;
  for (; unfinished.size() >= most; unfinished.pop_front()) unfinished.front().get();
  unfinished.push_back(writes.add(std::move(write)));
}

void CheckpointWriter::write(const Session& session, const std::string& path,
                             const BackgroundWork& before) const {
  File file;
  session.on_root([&] {
    file.writer.emplace(path, variables_, texts, numbers);
    for (const auto& write : whole_) write(session, file);
  });
  for (const auto& write : partitioned_) write(session, file);
  session.on_root([&] {
    file.writes.wait();
    before.wait();
    file.writer->commit();
  });
}

CheckpointReader::CheckpointReader(const std::string& path, const netcdf::StoredFormat& format)
    : file_(path) {
  format.require(file_);
}

std::vector<double> CheckpointReader::list(const std::string& name) const {
  const auto variable = file_.find(name);
  return variable ? file_.read(*variable) : std::vector<double>{};
}

std::vector<double> CheckpointReader::rows(const std::string& name, std::optional<int> slot,
                                           const std::vector<std::int64_t>& rows,
                                           std::int64_t columns) const {
  if (rows.empty()) return {};
  const netcdf::Variable variable = file_.require(name);
  netcdf::Box box;
  const auto extend = [&](std::int64_t start, std::int64_t count) {
    box.start.push_back(start);
    box.count.push_back(count);
  };
  if (slot) extend(*slot, 1);
  extend(rows[0], rows.back() + 1 - rows[0]);
  if (columns > 0) extend(0, columns);
  SKERRY_REQUIRE(variable.dimensions.size() == box.start.size() &&
                     (columns == 0 || variable.dimensions.back().length == columns),
                 path() << ": " << name << " has the wrong shape");
  std::vector<double> values = file_.read(variable, box.start, box.count);
  const std::int64_t width = std::max<std::int64_t>(columns, 1);
  std::size_t kept = 0;
  for (const std::int64_t row : rows) {
    for (std::int64_t column = 0; column < width; ++column) {
      const double value = values[kept++] = values[(row - rows[0]) * width + column];
      SKERRY_REQUIRE(std::isfinite(value),
                     path() << ", row " << row << ": " << name << " is not finite");
    }
  }
  values.resize(kept);
  return values;
}

void CheckpointReader::require_parameters(const Session& session, const RunParameters& parameters,
                                          bool allow_changes) const {
  std::vector<std::string> changes;
  std::istringstream lines(file_.text("parameters"));
  for (std::string line; std::getline(lines, line);) {
    // A name or a value may hold " = " too, so the longest name that starts the line is its own.
    std::size_t at = line.rfind(" = ");
    while (at != std::string::npos && parameters.count(line.substr(0, at)) == 0)
      at = at > 0 ? line.rfind(" = ", at - 1) : std::string::npos;
    if (at == std::string::npos) continue;
    const auto& [name, value] = *parameters.find(line.substr(0, at));
    if (value != line.substr(at + 3))
      changes.push_back(fmt::format("{} was {} and is now {}", name, line.substr(at + 3), value));
  }
  if (changes.empty()) return;
  constexpr std::size_t most = 6;
  if (const std::size_t count = changes.size(); count > most) {
    changes.resize(most);
    changes.back() = fmt::format("and {} more", count + 1 - most);
  }
  const std::string message =
      fmt::format("{}: its run had other parameters: {}", path(), fmt::join(changes, ", "));
  SKERRY_REQUIRE(allow_changes, message << "; to go on with the new ones, add --allow-changes");
  session.warn(message);
}

}  // namespace skerry::workflows
