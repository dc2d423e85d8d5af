#include "io/ueb/record_file.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>

namespace skerry::io::ueb {
namespace {

std::string meaning_of(const RecordLayout& layout) {
  std::string meaning = layout.time_units;
  for (const auto& [name, attributes] : layout.variables) {
    meaning += " " + name;
    for (const auto& attribute : attributes) meaning += " " + attribute.second;
  }
  return meaning;
}

}  // namespace

template <class T>
std::vector<T> RecordFile::arranged(T time, const std::vector<T>& space) const {
  std::vector<T> all = space;
  if (layout_.is_transposed) std::reverse(all.begin(), all.end());
  all.insert(all.begin() + layout_.time_axis, time);
  return all;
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

RecordFile::RecordFile(const std::string& path, RecordLayout layout, std::int64_t records,
                       const Written& earlier)
    : GrowingFile(meaning_of(layout)), layout_(std::move(layout)) {
  for (const netcdf::Dimension& dimension : layout_.space) cells_ *= dimension.length;
  record_size_ = cells_ * static_cast<std::int64_t>(layout_.variables.size());
  // Where time is not the first dimension, longer blocks make a cell's series quicker to read.
  const std::int64_t values = layout_.time_axis == 0 ? 1 << 18 : 1 << 22;
  block_ = std::clamp<std::int64_t>(values / (record_size_ + 1), 1, 1024);
  const auto found = find_earlier(path, earlier, [&](const std::string& name, Written& written) {
    read_start(name, earlier.amount,
               [&](double time, const float* record) { count(time, record, written); });
  });
  create(path, records + (found ? earlier.amount : 0));
  if (found)
    read_start(*found, earlier.amount,
               [&](double time, const float* record) { add(time, record); });
}

void RecordFile::create(const std::string& path, std::int64_t records) {
  const netcdf::Dimension time{"time", records};
  std::vector<std::size_t> chunks;
  if (layout_.time_axis != 0 && records > block_) {
    for (const auto& dimension : layout_.space)
      chunks.push_back(std::min<std::int64_t>(dimension.length, 128));
    chunks = arranged<std::size_t>(block_, chunks);
  }
  std::vector<netcdf::Definition> definitions;
  for (const auto& [name, attributes] : layout_.variables) {
    definitions.push_back({name, arranged(time, layout_.space), netcdf::Type::float32, attributes,
                           fill_value, chunks});
  }
  definitions.push_back(
      {"time",
       {time},
       netcdf::Type::float64,
       {{"units", layout_.time_units}, {"long_name", "time"}, {"calendar", "standard"}}});
  definitions.insert(definitions.end(), layout_.others.begin(), layout_.others.end());
  writer_ = std::make_unique<netcdf::Writer>(path, definitions, layout_.attributes,
                                             netcdf::Numbers{}, layout_.copied);
}

void RecordFile::read_start(const std::string& path, std::int64_t records, const Take& take) const {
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
            std::isnan(box[in_box]) ? fill_value : static_cast<float>(box[in_box]);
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
  if (written_.amount % block_ == 0) flush();
}

void RecordFile::flush() {
  const auto count = static_cast<std::int64_t>(times_.size());
  if (count == 0) return;
  const bool is_arranged =
      layout_.time_axis == 0 && !layout_.is_transposed && cells_ == record_size_;
  std::vector<float> box(is_arranged ? 0 : count * cells_);
  for (std::size_t index = 0; index < layout_.variables.size(); ++index) {
    if (!is_arranged) {
      for_each_value(count, [&](std::int64_t in_records, std::int64_t in_box) {
        box[in_box] = values_[index * cells_ + in_records];
      });
    }
    writer_->write(layout_.variables[index].first, written_.amount - count, count,
                   is_arranged ? values_.data() : box.data(), layout_.time_axis);
  }
  writer_->write("time", written_.amount - count, count, times_.data());
  times_.clear();
}

void RecordFile::keep_partial() {
  flush();
  writer_->keep_partial();
}

void RecordFile::commit() {
  flush();
  writer_->commit();
}

}  // namespace skerry::io::ueb
