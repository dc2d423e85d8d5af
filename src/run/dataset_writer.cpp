#include "run/dataset_writer.hpp"

#include "core/host_threads.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using netcdf::Type;

Attributes attributes_of(const netcdf::Attributes& texts) {
  Attributes attributes;
  for (const auto& [name, text] : texts) {
    if (!text.empty()) attributes[name] = text;
  }
  return attributes;
}

Variable::Values zeros(const netcdf::Definition& variable) {
  std::size_t count = 1;
  for (const netcdf::Dimension& dimension : variable.dimensions) count *= dimension.length;
  const auto of_type = [&](auto zero) -> Variable::Values {
    require_result_memory(static_cast<double>(count) * sizeof zero);
    return std::vector<decltype(zero)>(count);
  };
  return variable.type == Type::float64   ? of_type(0.0)
         : variable.type == Type::float32 ? of_type(0.0F)
         : variable.type == Type::int32   ? of_type(std::int32_t{})
                                          : of_type(std::int8_t{});
}

/// Puts in a Result what a file would hold under that definition.
void add_variable(Result& result, const netcdf::Definition& variable, Variable::Values values,
                  const std::string& prefix = "") {
  std::vector<std::pair<std::string, std::int64_t>> shape;
  shape.reserve(variable.dimensions.size());
  for (const auto& [name, length] : variable.dimensions) shape.emplace_back(prefix + name, length);
  result.add(prefix + variable.name, shape, std::move(values), attributes_of(variable.attributes));
}

void write_whole(netcdf::Writer& file, const std::string& name, const Variable::Values& values) {
  const auto* texts = std::get_if<std::vector<std::string>>(&values);
  if (texts == nullptr)
    return std::visit([&](const auto& all) { file.write(name, 0, all.size(), all.data()); },
                      values);
  for (std::size_t k = 0; k < texts->size(); ++k) {
    const char* text = (*texts)[k].c_str();
    file.write(name, static_cast<std::int64_t>(k), 1, &text);
  }
}

}  // namespace

DatasetWriter::DatasetWriter(const std::string& path,
                             const std::vector<netcdf::Definition>& variables,
                             const netcdf::Attributes& texts, const netcdf::Numbers& numbers) {
  result_.attributes = attributes_of(texts);
  for (const netcdf::Number& number : numbers) result_.attributes[number.name] = number.value;
  if (path.empty()) {
    for (const auto& variable : variables) add_variable(result_, variable, zeros(variable));
  } else {
    file_.emplace(path, variables, texts, numbers);
  }
}

void DatasetWriter::write(const std::string& name, std::int64_t first, std::int64_t count,
                          const void* values) {
  if (file_) return file_->write(name, first, count, values);
  const std::vector<std::int64_t>& shape = result_.at(name).shape;
  std::int64_t stride = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) stride *= shape[axis];
  copy(name, first * stride, count * stride, values);
}

void DatasetWriter::write_in_row(const std::string& name, std::int64_t row, std::int64_t first,
                                 std::int64_t count, const void* values) {
  if (file_) return file_->write_in_row(name, row, first, count, values);
  copy(name, row * result_.at(name).shape[1] + first, count, values);
}

void DatasetWriter::copy(const std::string& name, std::int64_t first, std::int64_t count,
                         const void* values) {
  std::visit(
      [&](auto& all) {
        std::copy_n(static_cast<decltype(std::as_const(all).data())>(values), count, &all[first]);
      },
      result_.variables.at(name).values);
}

Result DatasetWriter::commit() {
  if (file_) file_->commit();
  return std::move(result_);
}

RecordFile::RecordFile(OutputSet& outputs, std::string name, RecordLayout layout)
    : outputs_(outputs),
      name_(std::move(name)),
      path_(outputs.path(name_)),
      layout_(std::move(layout)) {
  std::int64_t record_size = 0;
  std::int64_t block_size = 1 << 18;
  for (std::size_t k = 0; k < layout_.variables.size(); ++k) {
    const std::vector<netcdf::Dimension>& dimensions = layout_.variables[k].dimensions;
    const auto time = std::find_if(dimensions.begin(), dimensions.end(),
                                   [](const auto& dimension) { return dimension.length == 0; });
    if (time == dimensions.end()) continue;
    Buffer buffer{k, static_cast<std::size_t>(time - dimensions.begin())};
    for (auto d = dimensions.begin(); d != time; ++d) buffer.outer *= d->length;
    for (auto d = time + 1; d != dimensions.end(); ++d) buffer.inner *= d->length;
    if (layout_.variables[k].type == Type::float32) buffer.values = std::vector<float>();
    buffers_.push_back(buffer);
    record_size += buffer.outer * buffer.inner;
    // Where time is not the first dimension, longer blocks make a cell's series quicker to read.
    if (buffer.time_axis > 0) block_size = 1 << 22;
  }
  // Each write costs the library as much as some 100 kB do, and a longer one would stall a GPU.
  if (layout_.is_unlimited) block_size = 1 << 15;
  block_ = std::clamp<std::int64_t>(block_size / std::max<std::int64_t>(record_size, 1), 1, 1024);
}

/// Calls visit(place in the buffer, place in a box of the variable that has `box_records`).
template <class Visit>
void RecordFile::for_each_value(const Buffer& buffer, std::int64_t records,
                                std::int64_t box_records, const Visit& visit) const {
  const std::int64_t stride = layout_.is_transposed ? buffer.outer : 1;
  for (std::int64_t i = 0; i < buffer.outer; ++i) {
    for (std::int64_t record = 0; record < records; ++record) {
      const std::int64_t start =
          record * buffer.outer * buffer.inner + (layout_.is_transposed ? i : i * buffer.inner);
      for (std::int64_t k = 0; k < buffer.inner; ++k)
        visit(start + k * stride, (i * box_records + record) * buffer.inner + k);
    }
  }
}

/// Chunks that suit writing one block after another; none if a contiguous variable does.
std::vector<std::size_t> RecordFile::chunks_of(const Buffer& buffer, std::int64_t records) const {
  if (!layout_.is_unlimited && (buffer.time_axis == 0 || records <= block_)) return {};
  const std::vector<netcdf::Dimension>& dimensions = layout_.variables[buffer.variable].dimensions;
  std::vector<std::size_t> chunks(dimensions.size());
  std::int64_t values = 1;  // in a chunk
  for (std::size_t d = chunks.size(); d-- > 0;) {
    const std::int64_t most = layout_.is_unlimited ? (1 << 20) / values : 128;
    chunks[d] = std::max<std::int64_t>(std::min(most, dimensions[d].length), 1);
    values *= static_cast<std::int64_t>(chunks[d]);
  }
  chunks[buffer.time_axis] =
      layout_.is_unlimited ? std::clamp<std::int64_t>(4096 / values, 1, 256) : block_;
  return chunks;
}

void RecordFile::open(std::int64_t earlier) {
  rewind();
  const std::int64_t records = earlier + layout_.records;
  std::vector<netcdf::Definition> variables = layout_.variables;
  for (const Buffer& buffer : buffers_) {
    netcdf::Definition& variable = variables[buffer.variable];
    variable.chunks = chunks_of(buffer, records);
    if (path_.empty() || !layout_.is_unlimited)
      variable.dimensions[buffer.time_axis].length = records;
  }
  if (!path_.empty()) {
    file_.emplace(path_, variables, layout_.texts, layout_.numbers, layout_.copied);
    for (const auto& [name, values] : layout_.values) write_whole(*file_, name, values);
    return;
  }
  for (const netcdf::Definition& variable : variables) {
    const auto given = layout_.values.find(variable.name);
    add_variable(outputs_.result(), variable,
                 given != layout_.values.end() ? given->second : zeros(variable), layout_.prefix);
  }
}

bool RecordFile::extend() {
  outputs_.add(name_, *this);
  const auto first = outputs_.find_first_part(name_, [&](const auto& path, std::int64_t records) {
    read(path, records);  // which only counts them, as no file is open yet
    return written_;
  });
  open(first ? first->amount : 0);
  if (first) read(first->path, first->amount);
  return first.has_value();
}

void RecordFile::rewind() {
  written_ = Written::of_nothing(layout_.meaning);
  flushed_ = 0;
}

/// Starts anew with the first records of another file.
void RecordFile::read(const std::string& path, std::int64_t records) {
  const netcdf::Reader file(path);
  for (rewind(); written_.amount < records;) {
    const std::int64_t count = std::min(block_, records - written_.amount);
    for (Buffer& buffer : buffers_) {
      const netcdf::Definition& own = layout_.variables[buffer.variable];
      const netcdf::Variable variable = file.require(own.name);
      SKERRY_REQUIRE(variable.dimensions.size() == own.dimensions.size(),
                     path << ": " << own.name << " has another shape");
      netcdf::Box box;
      for (const netcdf::Dimension& dimension : own.dimensions) {
        box.start.push_back(dimension.length == 0 ? written_.amount : 0);
        box.count.push_back(dimension.length == 0 ? count : dimension.length);
      }
      const std::vector<double> found = file.read(variable, box.start, box.count);
      const auto take = [&](auto& held) {
        held.resize(found.size());
        for_each_value(buffer, count, count, [&](std::int64_t in_buffer, std::int64_t in_box) {
          held[in_buffer] = std::isnan(found[in_box]) ? own.fill.value_or(NAN) : found[in_box];
        });
      };
      std::visit(take, buffer.values);
    }
    for (std::int64_t k = 0; k < count; ++k) count_record();
  }
}

void RecordFile::add(const std::vector<const void*>& record) {
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    const std::int64_t size = buffers_[k].outer * buffers_[k].inner;
    const std::int64_t start = (written_.amount - flushed_) * size;
    const auto take = [&](auto& held) {
      using Real = typename std::decay_t<decltype(held)>::value_type;
      const Real fill = file_ ? layout_.variables[buffers_[k].variable].fill.value_or(NAN) : NAN;
      held.resize(std::max<std::size_t>(held.size(), start + size));
      const auto* values = static_cast<const Real*>(record[k]);
      for_each_block(size, 1 << 14, [&](std::int64_t first, std::int64_t last) {
        // The sign of a zero would not survive reading back.
        std::transform(values + first, values + last, &held[start + first],
                       [fill](Real value) { return std::isnan(value) ? fill : value + 0; });
      });
    };
    std::visit(take, buffers_[k].values);
  }
  count_record();
}

/// Takes the next record in the buffers into the checksum.
void RecordFile::count_record() {
  for (const Buffer& buffer : buffers_) {
    const std::int64_t size = buffer.outer * buffer.inner;
    const auto count = [&](const auto& held) {
      written_.add(&held[(written_.amount - flushed_) * size], size * sizeof held[0]);
    };
    std::visit(count, buffer.values);
  }
  if (++written_.amount % block_ == 0) flush();
}

void RecordFile::flush() {
  const std::int64_t first = std::exchange(flushed_, written_.amount);
  const std::int64_t count = flushed_ - first;
  if (count == 0 || (!file_ && !path_.empty())) return;
  for (const Buffer& buffer : buffers_) {
    const std::string& name = layout_.variables[buffer.variable].name;
    const auto write = [&](const auto& held) {
      using Reals = std::decay_t<decltype(held)>;
      const auto arrange = [&](auto* box, std::int64_t box_records) {
        for_each_value(buffer, count, box_records,
                       [&](auto in_buffer, auto in_box) { box[in_box] = held[in_buffer]; });
      };
      if (!file_) {
        auto& all = std::get<Reals>(outputs_.result().variables.at(layout_.prefix + name).values);
        return arrange(&all[first * buffer.inner], layout_.records);
      }
      const bool is_arranged = buffer.outer == 1 || (count == 1 && !layout_.is_transposed);
      Reals box(is_arranged ? 0 : count * buffer.outer * buffer.inner);
      if (!is_arranged) arrange(box.data(), count);
      file_->write(name, first, count, (is_arranged ? held : box).data(),
                   static_cast<int>(buffer.time_axis));
    };
    std::visit(write, buffer.values);
  }
}

Written RecordFile::keep_partial() {
  flush();
  file_->keep_partial();
  return written_;
}

void RecordFile::commit() {
  flush();
  if (file_) file_->commit();
}

}  // namespace skerry::workflows
