#pragma once

// The two forms of an ensemble's outputs. Each is a file of the run or, if the run has no folder,
// arrays in its result that are named after the file's stem. They live on rank 0.

#include "io/csv_writer.hpp"
#include "run/dataset_writer.hpp"
#include "workflows/ensemble/case.hpp"

namespace skerry::workflows {

inline constexpr float missing_value = -9999;
inline constexpr const char* swe_standard_name = "lwe_thickness_of_surface_snow_amount";

/// A NetCDF-4 file on the ensemble's clock.
class GrowingDataset : public RecordFile {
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
                 const std::string& name, const Layout& layout);

  /// The variables that have a time, in their order and type.
  void add(std::int64_t step, const std::vector<Variable::Values>& record);

 private:
  const EnsembleCase& case_;
  std::optional<std::array<std::int64_t, 2>> bounds_;
};

/// A CSV file.
class TableOutput : public GrowingOutput {
 public:
  /// In the result the columns lie along `dimension`.
  TableOutput(OutputSet& files, std::string name, std::vector<std::string> columns,
              std::string dimension = "row");

  bool extend();  ///< as for a RecordFile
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
