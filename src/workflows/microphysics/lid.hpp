#pragma once

// WSM5's fall loses what is in a column's two highest layers. WRF has no cloud there, but a file
// that was cut off, or comes from a model with a low lid, does.

#include "wsm5/tile.hpp"

#include <functional>
#include <memory>

namespace skerry::workflows {

/// The layers of dry air that keep all water clear of the scheme's top.
inline constexpr std::int64_t empty_layers = 2;

/// Steps rows whose top is within reach of clouds under those layers, and the others as WRF does.
template <class Real>
class RaisedLid {
 public:
  using Step = std::function<void(const wsm5::detail::Tile<Real>&)>;

  /// `block` is packed. With `is_cut_off`, every row gets the layers.
  void run(const wsm5::detail::Tile<Real>& block, bool is_cut_off, const Step& step);

 private:
  void run_raised(const wsm5::detail::Tile<Real>& rows, const Step& step);

  std::unique_ptr<Real[]> buffer_;
  std::int64_t capacity_ = 0;
};

}  // namespace skerry::workflows
