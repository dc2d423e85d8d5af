#pragma once

#include "io/fits/header.hpp"
#include "workflows/cube/setup.hpp"

namespace skerry::workflows {

/// The headers of a job's images, but for their structural cards.
class CubeCards {
 public:
  CubeCards(const CubeOptions& options, const CubeSetup& setup, const std::string& origin);

  bool has_stokes_axis() const { return has_stokes_axis_; }

  io::fits::Header cube() const;
  io::fits::Header weights(bool is_own_file) const;

  /// For an image with one value a target.
  io::fits::Header map(const std::string& name, const std::string& unit) const;

 private:
  io::fits::Header coordinates_;
  io::fits::Header description_;  ///< the unit, the beam, the observation and the history
  bool has_stokes_axis_ = false;
};

/// The unit of a spectrum's integral over km/s, as FITS spells it; empty if `unit` is.
std::string times_velocity(std::string unit);

}  // namespace skerry::workflows
