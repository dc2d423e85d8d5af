#pragma once

#include "io/netcdf/reader.hpp"
#include "io/output_file.hpp"

#include <string>
#include <utility>
#include <vector>

namespace skerry::io::netcdf {

/// Names and texts. Empty texts are left out.
using Attributes = std::vector<std::pair<std::string, std::string>>;

struct Definition {
  std::string name;
  std::vector<Dimension> dimensions;
  int real_bytes;
  Attributes attributes;
};

/// A classic NetCDF file of real variables, which appears on commit(). The same content gives the
/// same bytes. It has 64-bit offsets, and is CDF-5 if a variable passes 4 GB.
class Writer {
 public:
  /// Throws if the file cannot be written or the disk is too small.
  Writer(const std::string& path, const std::vector<Definition>& variables, const Attributes& texts,
         const std::vector<std::pair<std::string, double>>& numbers);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// Fills `count` indices of a variable's first dimension from `first` on. Real is its own type.
  template <class Real>
  void write(const std::string& name, std::int64_t first, std::int64_t count, const Real* values) {
    write_bytes(name, first, count, values);
  }

  void commit();

 private:
  void define(const Definition& variable);
  void put(int variable, const Attributes& texts) const;
  void write_bytes(const std::string& name, std::int64_t first, std::int64_t count,
                   const void* values);
  void check(int status) const;

  OutputFile file_;
  int id_ = -1;
};

}  // namespace skerry::io::netcdf
