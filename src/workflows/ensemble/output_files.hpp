#pragma once

// The two forms of an ensemble's outputs. Each is a file of the run or, if the run has no folder,
// arrays in its result that are named after the file's stem. They live on rank 0.

#include "io/csv_writer.hpp"
#include "io/netcdf/writer.hpp"
#include "run/output_set.hpp"
#include "workflows/ensemble/case.hpp"

namespace skerry::workflows {

/// Unlimited, so that an unfinished file holds just what was written.
inline const io::netcdf::Dimension growing_time{"time", 0};

inline constexpr float missing_value = -9999;
inline constexpr const char* swe_standard_name = "lwe_thickness_of_surface_snow_amount";

/// A NetCDF-4 file that is written one time after another.
class GrowingDataset : public GrowingOutput {
 public:
  struct Layout {
    std::string title;
    std::int64_t records;  ///< that this run adds
    std::vector<io::netcdf::Definition> variables;
    /// An interval's start and end, in steps from its time; none for instants.
    std::optional<std::array<std::int64_t, 2>> bounds = {};
    io::netcdf::Attributes texts = {};
    io::netcdf::Numbers numbers = {};
    io::netcdf::Netcdf4 copied = {};
  };

  /// Adds the time, its bounds and the provenance to the layout, and numbers any `member`.
  GrowingDataset(const Session& session, const EnsembleCase& inputs, OutputSet& files,
                 std::string name, Layout layout);

  /// Has the file kept with each checkpoint, and starts it with what the run before the restart
  /// wrote, if that is there. Returns whether it is.
  bool extend();

  /// A variable that has no time.
  void set(const std::string& name, Variable::Values values);

  /// The variables that have a time, in their order and type. NaN becomes the fill value.
  void add(std::int64_t step, std::vector<Variable::Values> record);

  Written keep_partial() override;
  void commit() override;

 private:
  using Record = std::vector<Variable::Values>;

  void allocate(const Layout& layout, const io::netcdf::Attributes& texts);
  void read(const std::string& path, std::int64_t records,
            const std::function<void(Record&)>& take) const;
  void count(Record& record, Written& written) const;
  void write(Record& record);

  const EnsembleCase& case_;
  OutputSet& files_;
  std::string name_, prefix_;
  std::optional<std::array<std::int64_t, 2>> bounds_;
  std::vector<io::netcdf::Definition> timed_;
  std::optional<io::netcdf::Writer> file_;
  Written written_;
};

/// A CSV file.
class TableOutput : public GrowingOutput {
 public:
  /// In the result the columns lie along `dimension`.
  TableOutput(OutputSet& files, std::string name, std::vector<std::string> columns,
              std::string dimension = "row");

  bool extend();  ///< as for a GrowingDataset
  void add(const std::vector<std::variant<double, std::string>>& row);
  Written keep_partial() override;
  void commit() override;

 private:
  OutputSet& files_;
  std::string name_, dimension_;
  std::vector<std::string> columns_;
  std::optional<io::CsvWriter> file_;
  std::vector<std::vector<double>> numbers_;  ///< by column, for the result
  std::vector<std::vector<std::string>> texts_;
};

/// Whether the file at `path` is an output that starts before the run's first step.
bool holds_earlier_steps(const EnsembleCase& inputs, const std::string& path);

}  // namespace skerry::workflows
