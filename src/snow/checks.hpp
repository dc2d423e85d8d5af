#pragma once

// Which parameters, sites and inputs are possible, and their places in UEB's files.

#include "core/calendar.hpp"

#include <skerry/snow/setup.hpp>

#include <complex>
#include <optional>
#include <string>

namespace skerry::snow::detail {

/// The 32 numbers of a parameter file or a site file, in its order.
using Entries = std::array<double, 32>;

Entries entries_of(const Parameters& parameters);
Entries entries_of(const Site& site);

/// The entries must have no fault.
Parameters parameters_from(const Entries& entries);
Site site_from(const Entries& entries);

inline constexpr int subtype_entry = 16;
inline constexpr int accumulation_zone = 3;  ///< the subtype that is not simulated

struct Fault {
  int entry;          ///< from 0
  std::string cause;  ///< with the entry's name and value
};

std::optional<Fault> parameter_fault(const Entries& entries);

/// Values that the site does not need, such as the height of a canopy that is absent, may be NaN.
std::optional<Fault> site_fault(const Entries& entries, const Parameters& parameters);

/// What is wrong with this value of an input, or null.
const char* input_fault(Input input, double value);

/// Throws InputError for an impossible clock.
void require_valid(const Clock& clock);

/// Whether a run cannot do without this input.
bool is_needed(Input input, const Parameters& parameters, bool has_humidity);

/// UEB's name for an input.
const char* name_of(Input input);

/// How much of the measured sunshine falls in the night, where the model has none.
class NightSunshine {
 public:
  /// `start` is on a clock that is `utc_offset` hours ahead of UTC. Angles are in degrees.
  NightSunshine(Time start, double utc_offset, double latitude, double longitude)
      : start_(start), utc_offset_(utc_offset), latitude_(latitude), longitude_(longitude) {}

  /// A record of Qsi [kJ/m^2/h] that holds for `hours`, from `begin` hours after the start.
  void add(double begin, double hours, double shortwave);

  /// A message if the clock or the longitude must be wrong. Records that are an hour late, by
  /// summer time or a stamp at their end, pass.
  std::optional<std::string> fault() const;

 private:
  Time start_;
  double utc_offset_, latitude_, longitude_;
  double all_ = 0, at_night_ = 0;   ///< [kJ/m^2]
  std::complex<double> direction_;  ///< the sum of the energies, each at its hour angle
};

}  // namespace skerry::snow::detail
