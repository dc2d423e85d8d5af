#pragma once

#include "io/fits/writer.hpp"
#include "io/plot/canvas.hpp"
#include "workflows/cube/passes.hpp"
#include "workflows/cube/setup.hpp"

#include <optional>

namespace skerry::workflows {

/// The picture of a result, gathered as the result goes by: a map's mean over its channels, the
/// spectra of the first sight lines, or the value of each.
class Preview {
 public:
  explicit Preview(const CubeSetup& setup);

  /// `values` is [channel][target] for `block`.
  template <class Real>
  void add(const Pass& block, const Real* values);

  io::plot::Canvas draw(const std::string& title, const std::string& unit) const;

 private:
  const CubeSetup& setup_;
  std::int64_t shrink_ = 1;  ///< pixels a side that make one cell
  std::int64_t width_;
  std::int64_t height_;
  std::vector<double> sums_;
  std::vector<double> counts_;
};

/// The output file or the arrays to return, and the plot, which rank 0 fills block by block.
class CubeOutput {
 public:
  /// Throws if a file cannot be written or the disk or the memory is too small.
  CubeOutput(const CubeOptions& options, const CubeSetup& setup, int pixel_bytes,
             std::string origin);

  /// `values` is [channel][target] for `block`, of the mean or the weight.
  template <class Real>
  void write(grid::Quantity quantity, const Pass& block, const Real* values);

  /// Whether no target has a value.
  bool is_blank() const { return images_[0].low > images_[0].high; }

  const std::vector<std::int64_t>& axes() const { return axes_; }

  Result commit();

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
  std::vector<std::int64_t> axes_;
  std::optional<io::OutputFile> file_;
  Result result_;
  std::vector<Image> images_;
  std::optional<io::OutputFile> plot_;
  std::optional<Preview> preview_;
};

}  // namespace skerry::workflows
