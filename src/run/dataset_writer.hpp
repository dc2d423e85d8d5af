#pragma once

#include "io/netcdf/writer.hpp"

#include <skerry/workflows/result.hpp>

#include <optional>

namespace skerry::workflows {

/// Puts in a Result what a file would hold under that definition.
void add_variable(Result& result, const io::netcdf::Definition& variable, Variable::Values values);

/// A netcdf::Writer for numbers in fixed dimensions, which fills a Result if the path is empty.
class DatasetWriter {
 public:
  /// Throws Error if the disk or the memory is too small.
  DatasetWriter(const std::string& path, const std::vector<io::netcdf::Definition>& variables,
                const io::netcdf::Attributes& texts, const io::netcdf::Numbers& numbers);

  void write(const std::string& name, std::int64_t first, std::int64_t count, const void* values);
  void write_in_row(const std::string& name, std::int64_t row, std::int64_t first,
                    std::int64_t count, const void* values);

  /// The global attributes, and the arrays unless the file took them.
  Result commit();

 private:
  void copy(const std::string& name, std::int64_t first, std::int64_t count, const void* values);

  std::optional<io::netcdf::Writer> file_;
  Result result_;
};

}  // namespace skerry::workflows
