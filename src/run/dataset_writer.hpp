#pragma once

// NetCDF outputs, which go to arrays in a Result if they have no path.

#include "io/netcdf/writer.hpp"
#include "run/output_set.hpp"

namespace skerry::workflows {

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

/// The dimension along which a RecordFile grows.
inline const io::netcdf::Dimension growing_time{"time", 0};

struct RecordLayout {
  std::int64_t records = 0;  ///< that this run adds

  /// Those along `growing_time` make up a record, and are of float or double.
  std::vector<io::netcdf::Definition> variables;
  std::map<std::string, Variable::Values> values;  ///< of the others, by name
  io::netcdf::Attributes texts;
  io::netcdf::Numbers numbers;
  io::netcdf::Netcdf4 copied;

  bool is_unlimited = false;   ///< time is, so that an unfinished file holds just what was written
  bool is_transposed = false;  ///< a record has the dimensions after time before those before it
  std::string meaning = {};    ///< starts the checksum, so no file of other variables is continued
  std::string prefix = {};     ///< of the names in a Result
};

/// A NetCDF-4 file of a run that is written one time after another. Only rank 0 makes one.
class RecordFile : public GrowingOutput {
 public:
  RecordFile(OutputSet& outputs, std::string name, RecordLayout layout);

  /// Adds to the layout's `values`. Call it before the file is opened.
  void set(const std::string& name, Variable::Values all) { layout_.values[name] = std::move(all); }

  /// Opens a file that checkpoints do not count on, with room for `earlier` records more.
  void open(std::int64_t earlier = 0);

  /// Opens a file that is kept with each checkpoint, and starts it with what the run before the
  /// restart wrote, if that is there. Returns whether it is.
  bool extend();

  /// The values of each of a record's variables, in their order and type. NaN is a missing value.
  void add(const std::vector<const void*>& record);

  Written keep_partial() override;
  void commit() override;

 private:
  /// A variable's records that are not yet written.
  struct Buffer {
    std::size_t variable, time_axis;
    std::int64_t outer = 1, inner = 1;  ///< the values in the dimensions before and after time
    std::variant<std::vector<double>, std::vector<float>> values = {};
  };

  template <class Visit>
  void for_each_value(const Buffer& buffer, std::int64_t records, std::int64_t box_records,
                      const Visit& visit) const;
  std::vector<std::size_t> chunks_of(const Buffer& buffer, std::int64_t records) const;
  void rewind();
  void read(const std::string& path, std::int64_t records);
  void count_record();
  void flush();

  OutputSet& outputs_;
  std::string name_, path_;
  RecordLayout layout_;
  std::vector<Buffer> buffers_;
  std::int64_t block_ = 1;  ///< records that are written together
  std::optional<io::netcdf::Writer> file_;
  Written written_;
  std::int64_t flushed_ = 0;  ///< records
};

}  // namespace skerry::workflows
