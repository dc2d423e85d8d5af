#pragma once

#include "io/fits/writer.hpp"
#include "workflows/cube/passes.hpp"
#include "workflows/cube/setup.hpp"

#include <memory>
#include <optional>

namespace skerry::workflows {

class Preview;

/// The output file or the arrays to return, and the plot, which rank 0 fills block by block.
class CubeOutput {
 public:
  /// Throws if a file cannot be written or the disk or the memory is too small.
  CubeOutput(const CubeOptions& options, const CubeSetup& setup, int pixel_bytes,
             std::string origin);
  ~CubeOutput();

  /// `values` is [channel][target] for `block`, of the mean or the weight.
  template <class Real>
  void write(grid::Quantity quantity, const Pass& block, const Real* values);

  /// Whether no target has a value.
  bool is_blank() const { return images_[0].low > images_[0].high; }

  Result commit();

  std::vector<std::int64_t> axes;  ///< NAXIS1, NAXIS2, ...

 private:
  struct Image {
    std::optional<io::fits::ImageWriter> writer;
    Variable* array = nullptr;  ///< in its place
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
  };

  void make_arrays(const CubeSetup& setup, int pixel_bytes);

  std::int64_t targets_;
  std::string origin_;
  std::string title_;
  std::string unit_;
  std::optional<io::OutputFile> file_;
  Result result_;
  std::vector<Image> images_;
  std::optional<io::OutputFile> plot_;
  std::unique_ptr<Preview> preview_;
};

/// Copies the input's two images, with the rows in HCGrid's HEALPix order for a Gaussian of width
/// `sigma` [degrees].
void write_sorted_input(const io::OutputFile& output, const std::string& input, Backend backend,
                        double sigma);

}  // namespace skerry::workflows
