#pragma once

#include "io/plot/canvas.hpp"
#include "workflows/cube/passes.hpp"
#include "workflows/cube/setup.hpp"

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
  io::plot::Canvas draw_map(const std::string& title, const std::string& unit,
                            std::vector<double> means) const;

  const CubeSetup& setup_;
  std::int64_t shrink_ = 1;  ///< pixels a side that make one cell
  std::int64_t width_;
  std::int64_t height_;
  std::vector<double> sums_;
  std::vector<double> counts_;
};

}  // namespace skerry::workflows
