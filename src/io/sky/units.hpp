#pragma once

#include <string>

namespace skerry::io::sky {

/// What turns a number in `unit` into one in `wanted`, such as "deg", "Hz", "m/s" or "s"; 1 if
/// either is empty. Throws InputError, starting with `place`, for a unit of another kind.
double factor_to(const std::string& wanted, const std::string& unit, const std::string& place);

/// The unit of the data, as a FITS header should spell it.
struct BrightnessUnit {
  std::string name;   ///< BUNIT; empty if not known
  std::string scale;  ///< TEMPSCAL, such as TMB; empty if not known

  /// From a file's spelling, such as "Ta*" or "JY". `scale` is the file's TEMPSCAL, if it has one.
  static BrightnessUnit of(const std::string& text, const std::string& scale = "");

  /// Such as "K (TMB)".
  std::string describe() const;
  bool is_per_beam() const;

  /// False if both name a unit, or a scale, and the two differ.
  bool agrees_with(const BrightnessUnit& other) const;

  /// Takes from `other` what this one does not name.
  void complete_from(const BrightnessUnit& other);

  bool operator==(const BrightnessUnit& other) const {
    return name == other.name && scale == other.scale;
  }
};

}  // namespace skerry::io::sky
