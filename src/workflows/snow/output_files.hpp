#pragma once

// UEB's two kinds of output file. Each continues the first part that a restart has noted, and goes
// to OutputSet::result() if the run has no folder. Only rank 0 makes them.

#include "core/calendar.hpp"
#include "io/netcdf/writer.hpp"
#include "run/output_set.hpp"

namespace skerry::workflows {

/// False if the file is an output, of either kind, that starts at `time` or later.
bool may_hold_steps_before(const std::string& path, Time time);

/// The text table of all 70 columns of one cell.
class PointFile : public GrowingOutput {
 public:
  PointFile(OutputSet& outputs, const std::string& name, std::int64_t row, std::int64_t column);

  /// `values` are the columns after the date, or null for zeros.
  void add(Time time, const double* values);

  Written keep_partial() override;
  void commit() override;

 private:
  void flush();

  std::optional<io::OutputFile> file_;
  std::string pending_;
  Written written_;

  Result& result_;
  std::string variable_;
  std::vector<double> rows_;  ///< for the result
};

/// Float variables of one shape that share a time axis.
struct RecordLayout {
  static constexpr float fill = -9999;

  std::vector<io::netcdf::Dimension> space;  ///< one or two, in the order of a record's values
  int time_axis = 0;                         ///< time's place among the file's dimensions
  bool is_transposed = false;  ///< the file has the two of `space` the other way round
  std::string time_units;
  std::vector<std::pair<std::string, io::netcdf::Attributes>> variables;
  std::vector<std::pair<io::netcdf::Definition, Variable::Values>> coordinates;  ///< but time
  io::netcdf::Attributes attributes;
  io::netcdf::Netcdf4 copied;
  std::string meaning;  ///< starts the checksum, so that no file of other variables is continued
};

/// A NetCDF-4 file that is written one time after another.
class RecordFile : public GrowingOutput {
 public:
  /// Has room for `records` after the first part.
  RecordFile(OutputSet& outputs, const std::string& name, RecordLayout layout,
             std::int64_t records);

  /// `values` are [variable][cell].
  void add(double time, const float* values);

  Written keep_partial() override;
  void commit() override;

 private:
  /// Something of each dimension, in the order of the file.
  template <class T>
  std::vector<T> arranged(T time, std::vector<T> space) const;
  template <class Visit>
  void for_each_value(std::int64_t records, const Visit& visit) const;
  void read_start(const std::string& path, std::int64_t records,
                  const std::function<void(double, const float*)>& take) const;
  void count(double time, const float* values, Written& written) const;
  io::netcdf::Definition time_variable(std::int64_t records) const;
  void create(const std::string& path, std::int64_t records);
  std::vector<float> pending_box(std::size_t variable) const;
  void flush();

  Result& result_;
  RecordLayout layout_;
  std::int64_t cells_ = 1;
  std::int64_t record_size_;
  std::int64_t block_;  ///< records that are written together
  std::optional<io::netcdf::Writer> file_;
  Written written_;
  std::vector<double> times_;  ///< not yet written
  std::vector<float> values_;
};

}  // namespace skerry::workflows
