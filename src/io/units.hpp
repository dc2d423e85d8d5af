#pragma once

// Units as people write them: "mm/day", "kg m-2 s-1", "W/m^2", "deg C", "cfs". Letter case is
// ignored, and a kilogram of water on a square metre is a millimetre.

#include <optional>
#include <string>
#include <string_view>

namespace skerry::io {

struct Conversion {
  double factor = 1;
  double offset = 0;

  double operator()(double value) const { return (value + offset) * factor; }
  bool changes_values() const { return factor != 1 || offset != 0; }
};

/// Empty if `from` is not understood, or measures something else than `to`.
std::optional<Conversion> find_conversion(std::string_view from, std::string_view to);

/// Throws InputError instead, which starts with `place`.
Conversion conversion(std::string_view from, std::string_view to, const std::string& place);

/// Whether the text is understood as a unit, of whatever kind.
bool is_unit(std::string_view text);

/// Whether the text is empty, or is what programs write when they were told no unit.
bool names_no_unit(std::string_view text);

}  // namespace skerry::io
