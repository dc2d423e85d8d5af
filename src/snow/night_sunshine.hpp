#pragma once

#include "core/calendar.hpp"

#include <complex>
#include <optional>
#include <string>

namespace skerry::snow::detail {

/// How much of the measured sunshine falls in the night, where the model has none.
class NightSunshine {
 public:
  /// `start` is on a clock that is `utc_offset` hours ahead of UTC. Angles are in degrees.
  NightSunshine(Time start, double utc_offset, double latitude, double longitude)
      : start_(start), utc_offset_(utc_offset), latitude_(latitude), longitude_(longitude) {}

  /// A record of Qsi [kJ/m^2/h] that holds for `hours`, from `begin` hours after the start.
  void add(double begin, double hours, double shortwave);

  /// Says so if the clock or the longitude must be wrong. Records that are an hour late, by summer
  /// time or a stamp at their end, pass.
  std::optional<std::string> fault() const;

 private:
  Time start_;
  double utc_offset_, latitude_, longitude_;
  double all_ = 0, at_night_ = 0;   ///< [kJ/m^2]
  std::complex<double> direction_;  ///< the sum of the energies, each at its hour angle
};

}  // namespace skerry::snow::detail
