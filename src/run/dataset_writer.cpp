#include "run/dataset_writer.hpp"

#include "run/memory.hpp"

#include <algorithm>

namespace skerry::workflows {
namespace {

using io::netcdf::Type;

Attributes attributes_of(const io::netcdf::Attributes& texts) {
  Attributes attributes;
  for (const auto& [name, text] : texts) {
    if (!text.empty()) attributes[name] = text;
  }
  return attributes;
}

template <class T>
Variable::Values zeros(std::size_t count) {
  require_result_memory(static_cast<double>(count) * sizeof(T));
  return std::vector<T>(count);
}

}  // namespace

void add_variable(Result& result, const io::netcdf::Definition& variable, Variable::Values values) {
  std::vector<std::pair<std::string, std::int64_t>> dimensions;
  dimensions.reserve(variable.dimensions.size());
  for (const auto& [name, length] : variable.dimensions) dimensions.emplace_back(name, length);
  result.add(variable.name, dimensions, std::move(values), attributes_of(variable.attributes));
}

DatasetWriter::DatasetWriter(const std::string& path,
                             const std::vector<io::netcdf::Definition>& variables,
                             const io::netcdf::Attributes& texts,
                             const io::netcdf::Numbers& numbers) {
  result_.attributes = attributes_of(texts);
  for (const io::netcdf::Number& number : numbers) result_.attributes[number.name] = number.value;
  if (!path.empty()) {
    file_.emplace(path, variables, texts, numbers);
    return;
  }
  for (const io::netcdf::Definition& variable : variables) {
    std::size_t count = 1;
    for (const io::netcdf::Dimension& dimension : variable.dimensions) count *= dimension.length;
    add_variable(result_, variable,
                 variable.type == Type::float64   ? zeros<double>(count)
                 : variable.type == Type::float32 ? zeros<float>(count)
                 : variable.type == Type::int32   ? zeros<std::int32_t>(count)
                                                  : zeros<std::int8_t>(count));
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

}  // namespace skerry::workflows
