#pragma once

#include "workflows/runoff/inputs.hpp"

#include <map>

namespace skerry::workflows {

/// A run's even intervals of output.
struct Intervals {
  io::UtcOffset clock;
  Time start;
  double hours;
  std::int64_t count;
};

/// Observed discharge [m^3/s], as means over one interval or, if the record is coarser, several.
class Gauge {
 public:
  struct Mean {
    std::int64_t first;  ///< interval
    double value;
  };

  Gauge() = default;

  /// Throws InputError. Warns of values that cannot be used.
  Gauge(const std::string& path, const Intervals& intervals, double area_km2, Warnings& warnings);

  /// The mean that spans this interval; NaN if there is none.
  double operator[](std::int64_t interval) const;

  std::optional<Mean> ending_with(std::int64_t interval) const;

  /// The most intervals that a mean can span.
  std::int64_t longest() const { return longest_; }

 private:
  std::map<std::int64_t, Mean> by_last_;
  std::int64_t longest_ = 1;
};

/// Averages the particles' discharge over the spans of a gauge's means.
class GaugePairing {
 public:
  struct Pair {
    Gauge::Mean observed;
    std::vector<double> simulated;  ///< by particle
  };

  GaugePairing(const Gauge& gauge, int particles);

  /// Takes each interval in turn. Returns a pair if one of the gauge's means ends with it, and all
  /// of that mean's intervals were taken.
  std::optional<Pair> add(std::int64_t interval, const std::vector<double>& discharge);

  /// For a restart within a mean's span.
  ensemble::Table state();

 private:
  const Gauge& gauge_;
  int particles_;
  std::vector<double> recent_;  ///< [interval modulo the longest span][particle]; -1 if not taken
};

}  // namespace skerry::workflows
