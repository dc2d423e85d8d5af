#pragma once

#include "io/fits/writer.hpp"
#include "workflows/cube/cards.hpp"
#include "workflows/cube/passes.hpp"
#include "workflows/cube/setup.hpp"

#include <array>
#include <list>
#include <memory>
#include <optional>

namespace skerry::workflows {

class Preview;

/// The output files or the arrays to return, and the plot, which rank 0 fills block by block.
class CubeOutput {
 public:
  /// Throws if a file cannot be written or the disk or the memory is too small.
  CubeOutput(const CubeOptions& options, const CubeSetup& setup, int pixel_bytes,
             std::string origin);
  ~CubeOutput();

  /// `values` is [channel][target] for `block`, of the mean or the weight.
  template <class Real>
  void write(grid::Quantity quantity, const Pass& block, const Real* values);

  /// `maps` is [measure][target] for the pass.
  template <class Real>
  void write_maps(const Pass& pass, const std::vector<double>& maps);

  /// Whether no target has a value.
  bool is_blank() const { return mean_.low > mean_.high; }

  Result commit();

  std::vector<std::int64_t> axes;  ///< NAXIS1, NAXIS2, ...

 private:
  struct Image {
    std::optional<io::fits::ImageWriter> writer;
    Variable* array = nullptr;  ///< in its place
    double low = HUGE_VAL;
    double high = -HUGE_VAL;

    bool is_wanted() const { return writer || array; }
  };

  using Dimensions = std::vector<std::pair<std::string, std::int64_t>>;

  /// Into a file of its own, or with an empty `path`, after the last image of the last file.
  void add_to_file(Image& image, const std::string& path, const std::vector<std::int64_t>& shape,
                   const io::fits::Header& cards);
  void add_array(Image& image, const std::string& name, const Dimensions& dimensions,
                 const std::string& unit);
  void add_cube(const CubeOptions& options, const CubeSetup& setup, const CubeCards& cards);
  void add_maps(const CubeOptions& options, const CubeSetup& setup, const CubeCards& cards);

  template <class Real>
  void write(Image& image, const Pass& block, const Real* values);

  int pixel_bytes_;
  Dimensions sky_;
  std::int64_t targets_;
  std::string origin_;
  std::string title_;
  std::string unit_;
  std::list<io::OutputFile> files_;
  std::int64_t end_ = 0;  ///< of the last file
  Result result_;
  Image mean_, weights_;
  std::array<Image, grid::detail::measures> maps_;
  std::optional<io::OutputFile> plot_;
  std::unique_ptr<Preview> preview_;
};

/// Copies the input's two images, with the rows in HCGrid's HEALPix order for a Gaussian of width
/// `sigma` [degrees].
void write_sorted_input(const io::OutputFile& output, const std::string& input, Backend backend,
                        double sigma);

}  // namespace skerry::workflows
