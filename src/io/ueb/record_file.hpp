#pragma once

#include "io/netcdf/writer.hpp"
#include "io/ueb/growing_file.hpp"

#include <memory>

namespace skerry::io::ueb {

inline constexpr float fill_value = -9999;

/// Float variables of one shape that share a time axis.
struct RecordLayout {
  std::string time_units;
  std::vector<netcdf::Dimension> space;  ///< one or two, in the order of a record's values
  int time_axis = 0;                     ///< time's place among the file's dimensions
  bool is_transposed = false;            ///< the file has the two of `space` the other way round
  std::vector<std::pair<std::string, netcdf::Attributes>> variables;
  std::vector<netcdf::Definition> others;  ///< that have no time
  netcdf::Attributes attributes;
  netcdf::Netcdf4 copied;
};

/// A NetCDF-4 file that is written one time after another.
class RecordFile : public GrowingFile {
 public:
  /// Has room for `records`. It starts with `earlier` besides, if the file of this name holds it.
  RecordFile(const std::string& path, RecordLayout layout, std::int64_t records,
             const Written& earlier);

  /// For the variables that have no time.
  netcdf::Writer& writer() { return *writer_; }

  /// `values` are [variable][cell].
  void add(double time, const float* values);

  void keep_partial() override;
  void commit() override;

 private:
  using Take = std::function<void(double, const float*)>;

  /// Something of each dimension, in the order of the file.
  template <class T>
  std::vector<T> arranged(T time, const std::vector<T>& space) const;
  template <class Visit>
  void for_each_value(std::int64_t records, const Visit& visit) const;
  void read_start(const std::string& path, std::int64_t records, const Take& take) const;
  void count(double time, const float* values, Written& written) const;
  void create(const std::string& path, std::int64_t records);
  void flush();

  RecordLayout layout_;
  std::int64_t cells_ = 1;
  std::int64_t record_size_;
  std::int64_t block_;  ///< records that are written together
  std::unique_ptr<netcdf::Writer> writer_;
  std::vector<double> times_;  ///< not yet written
  std::vector<float> values_;
};

}  // namespace skerry::io::ueb
