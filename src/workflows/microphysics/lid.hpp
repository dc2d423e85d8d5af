#pragma once

// WSM5's fall loses what is in a column's two highest layers. WRF has no cloud there, but a file
// that was cut off, or comes from a model with a low lid, does.

#include "wsm5/runner.hpp"

#include <memory>

namespace skerry::workflows {

/// The layers of dry air that keep all water clear of the scheme's top.
inline constexpr std::int64_t empty_layers = 2;

/// Steps rows whose top is within reach of clouds under those layers, and the others as WRF does.
template <class Real>
class RaisedLid {
 public:
  /// `block` is packed. With `is_cut_off`, every row gets the layers.
  void run(wsm5::detail::Runner<Real>& runner, const wsm5::detail::Tile<Real>& block,
           const wsm5::detail::Request& request, bool is_cut_off);

 private:
  void run_raised(wsm5::detail::Runner<Real>& runner, const wsm5::detail::Tile<Real>& rows,
                  const wsm5::detail::Request& request);

  std::unique_ptr<Real[]> buffer_;
  std::int64_t capacity_ = 0;
};

}  // namespace skerry::workflows
