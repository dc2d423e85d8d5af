#pragma once

// Spectral axes, after Greisen, Calabretta, Valdes & Allen (2006, A&A 446, 747).

#include "io/fits/header.hpp"
#include "io/sky/frames.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace skerry::io::sky {

/// Frequency [Hz], or one of the three definitions of velocity [m/s].
enum class SpectralType { frequency, radio, optical, relativistic };

/// FITS's CTYPE.
const char* to_string(SpectralType type);

inline const char* unit_of(SpectralType type) {
  return type == SpectralType::frequency ? "Hz" : "m/s";
}

/// Linear in its type. Channel k, from 0, has its middle at `start` + k `step`.
struct SpectralAxis {
  SpectralType type = SpectralType::frequency;
  double start = NAN;
  double step = NAN;
  double rest = NAN;  ///< the frequency at velocity 0; NaN if not known

  bool is_velocity() const { return type != SpectralType::frequency; }
  bool is_valid() const { return std::isfinite(start) && std::isfinite(step) && step != 0; }
  double at(double channel) const { return start + channel * step; }
  double frequency_at(double channel) const;
  double value_of(double frequency) const;
  double channel_of(double frequency) const { return (value_of(frequency) - start) / step; }

  bool operator==(const SpectralAxis& other) const {
    return type == other.type && start == other.start && step == other.step &&
           (!is_velocity() || rest == other.rest);
  }

  /// Multiplies every channel's frequency.
  void shift(double factor);
};

/// What a CTYPE says, in the standard's spelling or in AIPS's.
struct SpectralCode {
  SpectralType type = SpectralType::frequency;
  bool is_linear_in_frequency = false;  ///< a velocity, as FELO is
  std::optional<RestFrame> frame;

  /// Whether `ctype` is of a frequency or a velocity.
  static bool matches(const std::string& ctype);

  /// `definition` is what VELO means. Throws InputError, starting with `place`, for an unknown end.
  static SpectralCode of(const std::string& ctype, SpectralType definition,
                         const std::string& place);

  /// From CRVAL and CDELT in Hz or m/s, and CRPIX.
  SpectralAxis axis(double value, double step, double pixel, double rest) const;
};

/// The definition of velocity by SDFITS's VELDEF, else by AIPS's VELREF, else the standard's.
SpectralType velocity_definition(const std::string& veldef, double velref);

/// What the user asks of the output's spectral axis.
struct SpectralOptions {
  SpectralAxis axis;       ///< only the type, unless `count` is above 0
  std::int64_t count = 0;  ///< of channels
  bool is_chosen = false;
  std::optional<RestFrame> specsys;
  std::optional<RestFrame> target_frame;
  std::optional<double> rest;  ///< [Hz], for every row
  bool aligns = true;

  /// From "TYPE" or "TYPE,START,STEP,COUNT", in MHz or km/s. Throws InputError.
  void set_axis(const std::string& text);

  /// From a cube's header. Throws InputError.
  void set_axis(const fits::Header& target);
};

}  // namespace skerry::io::sky
