#include "workflows/snow/output_files.hpp"

#include "core/host_threads.hpp"
#include "io/netcdf/coordinates.hpp"
#include "io/ueb/codes.hpp"
#include "io/ueb/deck_file.hpp"
#include "run/dataset_writer.hpp"
#include "run/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
namespace ueb = io::ueb;

Written nothing_of(const std::string& meaning) {
  Written written;
  written.add(meaning.data(), static_cast<std::int64_t>(meaning.size()));
  return written;
}

}  // namespace

bool may_hold_steps_before(const std::string& path, Time time) {
  const double limit = 24.0 * time.day + time.hour - 0.001;  // point files round the hour
  try {
    if (io::InputFile(path).read_text(1, 3) == "HDF") {
      const auto axis = netcdf::read_time_axis(netcdf::Reader(path), "time");
      return !axis || (!axis->times.empty() && axis->times[0] < limit);
    }
    ueb::DeckFile file(path);
    file.hold_line();
    file.require_line("");
    const auto next = [&] { return static_cast<int>(file.integer("", 1, 9999)); };
    const Date date{next(), next(), next()};
    return 24.0 * day_number(date) + file.number("") < limit;
  } catch (const InputError&) {
    return true;
  }
}

PointFile::PointFile(OutputSet& outputs, const std::string& name, std::int64_t row,
                     std::int64_t column)
    : written_(nothing_of(fmt::format("{} {}", row, column))),
      result_(outputs.result()),
      variable_(fmt::format("point_{}_{}", row, column)) {
  outputs.add(name, *this);
  if (!outputs.has_folder()) return;
  const auto first = outputs.find_first_part(
      name,
      [&](const std::string& path, std::int64_t bytes) { return written_.with_text(path, bytes); });
  file_.emplace(outputs.path(name));
  if (!first) return;
  file_->write(0, io::InputFile(first->path).map().get(), first->amount);
  written_ = written_.with_text(first->path, first->amount);
}

void PointFile::add(Time time, const double* values) {
  constexpr std::size_t width = 16;
  constexpr std::array<double, ueb::output_columns.size() - ueb::date_columns> zeros{};
  const double* row = values != nullptr ? values : zeros.data();
  const Date date = date_of(time.day);
  if (!file_) {
    rows_.insert(rows_.end(), {1.0 * date.year, 1.0 * date.month, 1.0 * date.day, time.hour});
    rows_.insert(rows_.end(), row, row + zeros.size());
    return;
  }
  pending_ += fmt::format("{} {} {} {:8.3f}", date.year, date.month, date.day, time.hour);
  std::array<char, 320> digits{};  // for the largest double
  for (std::size_t column = 0; column < zeros.size(); ++column) {
    const double value = std::fabs(row[column]) <= 5e-7 ? 0 : row[column];
    const std::size_t length =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 6).ptr -
        digits.begin();
    pending_.append(1 + width - std::min(length, width), ' ').append(digits.data(), length);
  }
  pending_ += '\n';
  if (pending_.size() > 1 << 15) flush();
}

void PointFile::flush() {
  file_->write(written_.amount, pending_);
  written_.amount += static_cast<std::int64_t>(pending_.size());
  written_.add(pending_.data(), static_cast<std::int64_t>(pending_.size()));
  pending_.clear();
}

Written PointFile::keep_partial() {
  flush();
  file_->keep_partial();
  return written_;
}

void PointFile::commit() {
  if (file_) {
    flush();
    return file_->commit();
  }
  const std::vector<std::string> symbols(ueb::column_symbols.begin(), ueb::column_symbols.end());
  const std::size_t steps = rows_.size() / symbols.size();
  result_.add("column", {{"column", symbols.size()}}, symbols);
  result_.add(variable_, {{"step", steps}, {"column", symbols.size()}}, std::move(rows_));
}

template <class T>
std::vector<T> RecordFile::arranged(T time, std::vector<T> space) const {
  if (layout_.is_transposed) std::reverse(space.begin(), space.end());
  space.insert(space.begin() + layout_.time_axis, time);
  return space;
}

/// Calls visit(place among the records of all variables, place in the file's box of the first).
template <class Visit>
void RecordFile::for_each_value(std::int64_t records, const Visit& visit) const {
  struct Axis {
    std::int64_t length, stride;
  };
  std::vector<Axis> space = {{layout_.space.back().length, 1}};
  if (layout_.space.size() == 2)
    space.insert(space.begin(), {layout_.space[0].length, space[0].length});
  std::vector<Axis> axes = arranged(Axis{records, record_size_}, space);
  if (axes.size() == 2) axes.insert(axes.begin(), {1, 0});
  std::int64_t in_box = 0;
  for (std::int64_t i = 0; i < axes[0].length; ++i) {
    for (std::int64_t j = 0; j < axes[1].length; ++j) {
      const std::int64_t start = i * axes[0].stride + j * axes[1].stride;
      for (std::int64_t k = 0; k < axes[2].length; ++k) visit(start + k * axes[2].stride, in_box++);
    }
  }
}

RecordFile::RecordFile(OutputSet& outputs, const std::string& name, RecordLayout layout,
                       std::int64_t records)
    : result_(outputs.result()), layout_(std::move(layout)), written_(nothing_of(layout_.meaning)) {
  outputs.add(name, *this);
  for (const netcdf::Dimension& dimension : layout_.space) cells_ *= dimension.length;
  record_size_ = cells_ * static_cast<std::int64_t>(layout_.variables.size());
  // Where time is not the first dimension, longer blocks make a cell's series quicker to read.
  const std::int64_t values = layout_.time_axis == 0 ? 1 << 18 : 1 << 22;
  block_ = std::clamp<std::int64_t>(values / (record_size_ + 1), 1, 1024);
  if (!outputs.has_folder()) {
    // Twice, since commit() arranges them in a copy.
    require_result_memory(2.0 * sizeof(float) * static_cast<double>(records * record_size_));
    values_.resize(records * record_size_);
    return;
  }
  const auto first = outputs.find_first_part(name, [&](const std::string& path, std::int64_t some) {
    Written found = written_;
    read_start(path, some, [&](double time, const float* record) { count(time, record, found); });
    return found;
  });
  create(outputs.path(name), records + (first ? first->amount : 0));
  if (!first) return;
  read_start(first->path, first->amount,
             [&](double time, const float* record) { add(time, record); });
}

netcdf::Definition RecordFile::time_variable(std::int64_t records) const {
  return {"time",
          {{"time", records}},
          netcdf::Type::float64,
          {{"units", layout_.time_units},
           {"standard_name", "time"},
           {"long_name", "time"},
           {"calendar", "standard"}}};
}

void RecordFile::create(const std::string& path, std::int64_t records) {
  std::vector<std::size_t> chunks;
  if (layout_.time_axis != 0 && records > block_) {
    for (const auto& dimension : layout_.space)
      chunks.push_back(std::min<std::int64_t>(dimension.length, 128));
    chunks = arranged<std::size_t>(block_, chunks);
  }
  std::vector<netcdf::Definition> definitions;
  for (const auto& [name, attributes] : layout_.variables) {
    definitions.push_back({name, arranged({"time", records}, layout_.space), netcdf::Type::float32,
                           attributes, RecordLayout::fill, chunks});
  }
  definitions.push_back(time_variable(records));
  for (const auto& coordinate : layout_.coordinates) definitions.push_back(coordinate.first);
  file_.emplace(path, definitions, layout_.attributes, netcdf::Numbers{}, layout_.copied);
  for (const auto& [variable, values] : layout_.coordinates) {
    file_->write(variable.name, 0, variable.dimensions[0].length,
                 std::visit([](const auto& all) -> const void* { return all.data(); }, values));
  }
}

void RecordFile::read_start(const std::string& path, std::int64_t records,
                            const std::function<void(double, const float*)>& take) const {
  const netcdf::Reader file(path);
  const auto variable = [&](const std::string& name, std::size_t rank) {
    netcdf::Variable found = file.require(name);
    SKERRY_REQUIRE(found.dimensions.size() == rank, path << ": " << name << " has another shape");
    return found;
  };
  std::vector<std::size_t> space(layout_.space.size());
  for (std::size_t d = 0; d < space.size(); ++d) space[d] = layout_.space[d].length;
  std::vector<float> values(block_ * record_size_);
  for (std::int64_t first = 0; first < records; first += block_) {
    const std::int64_t count = std::min(block_, records - first);
    for (std::size_t index = 0; index < layout_.variables.size(); ++index) {
      const std::vector<double> box =
          file.read(variable(layout_.variables[index].first, space.size() + 1),
                    arranged<std::size_t>(first, std::vector<std::size_t>(space.size())),
                    arranged<std::size_t>(count, space));
      for_each_value(count, [&](std::int64_t in_records, std::int64_t in_box) {
        values[index * cells_ + in_records] =
            std::isnan(box[in_box]) ? RecordLayout::fill : static_cast<float>(box[in_box]);
      });
    }
    const std::vector<double> times = file.read(
        variable("time", 1), {static_cast<std::size_t>(first)}, {static_cast<std::size_t>(count)});
    for (std::int64_t k = 0; k < count; ++k) take(times[k], values.data() + k * record_size_);
  }
}

void RecordFile::count(double time, const float* values, Written& written) const {
  ++written.amount;
  written.add(&time, sizeof time);
  written.add(values, record_size_ * std::int64_t{sizeof(float)});
}

void RecordFile::add(double time, const float* values) {
  times_.push_back(time);
  values_.resize(std::max(values_.size(), times_.size() * record_size_));
  float* record = values_.data() + (times_.size() - 1) * record_size_;
  for_each_block(record_size_, 1 << 14, [&](std::int64_t first, std::int64_t last) {
    // The sign of a zero would not survive reading back.
    for (std::int64_t k = first; k < last; ++k) record[k] = values[k] + 0.0F;
  });
  count(time, record, written_);
  if (file_ && written_.amount % block_ == 0) flush();
}

/// A variable's records that are not yet written, in the order of the file.
std::vector<float> RecordFile::pending_box(std::size_t variable) const {
  std::vector<float> box(times_.size() * cells_);
  for_each_value(static_cast<std::int64_t>(times_.size()),
                 [&](std::int64_t in_records, std::int64_t in_box) {
                   box[in_box] = values_[variable * cells_ + in_records];
                 });
  return box;
}

void RecordFile::flush() {
  const auto count = static_cast<std::int64_t>(times_.size());
  if (count == 0) return;
  const bool is_arranged =
      layout_.time_axis == 0 && !layout_.is_transposed && cells_ == record_size_;
  for (std::size_t index = 0; index < layout_.variables.size(); ++index) {
    file_->write(layout_.variables[index].first, written_.amount - count, count,
                 is_arranged ? values_.data() : pending_box(index).data(), layout_.time_axis);
  }
  file_->write("time", written_.amount - count, count, times_.data());
  times_.clear();
}

Written RecordFile::keep_partial() {
  flush();
  file_->keep_partial();
  return written_;
}

void RecordFile::commit() {
  if (file_) {
    flush();
    return file_->commit();
  }
  for (std::size_t index = 0; index < layout_.variables.size(); ++index) {
    const auto& [name, attributes] = layout_.variables[index];
    std::vector<float> box = pending_box(index);
    std::replace(box.begin(), box.end(), RecordLayout::fill, NAN);
    add_variable(result_,
                 {name, arranged({"time", written_.amount}, layout_.space), netcdf::Type::float32,
                  attributes},
                 std::move(box));
  }
  values_ = std::vector<float>();
  add_variable(result_, time_variable(written_.amount), times_);
  for (const auto& [variable, values] : layout_.coordinates)
    add_variable(result_, variable, values);
}

}  // namespace skerry::workflows
