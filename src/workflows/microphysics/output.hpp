#pragma once

#include <skerry/workflows/microphysics.hpp>
#include "io/wrf/columns.hpp"
#include "microphysics/tile.hpp"
#include "run/dataset_writer.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace skerry::workflows {

/// Whether the options have this array written. The fields that the scheme only reads are too, so
/// that a run can go on from its output.
bool is_output(const MicrophysicsOptions& options, int array);

/// The output and its plot, which rank 0 fills a block of rows at a time.
class MicrophysicsOutput {
 public:
  MicrophysicsOutput(const MicrophysicsOptions& options, const io::wrf::Columns& input, double dt,
                     std::string origin);

  /// `block` is packed.
  template <class Real>
  void write(std::int64_t first_row, const microphysics::Tile<Real>& block) {
    for (int array = 0; array < microphysics::array_count; ++array) {
      if (is_output(options_, array))
        file_->write(microphysics::name_of(array), first_row, block.ny, block.data[array]);
    }
    const Real* rain = block.data[microphysics::rain];
    if (plot_) std::copy(rain, rain + block.nx * block.ny, rain_.begin() + first_row * block.nx);
  }

  Result commit();

 private:
  const MicrophysicsOptions& options_;
  const io::wrf::Columns& input_;
  double dt_;
  std::string origin_;
  std::optional<DatasetWriter> file_;
  std::optional<io::OutputFile> plot_;
  std::vector<double> rain_;
};

}  // namespace skerry::workflows
