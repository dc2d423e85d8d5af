#pragma once

// Which parameters and sites are possible, and their places in UEB's files.

#include <skerry/snow/setup.hpp>

#include <optional>
#include <string>

namespace skerry::snow::detail {

/// The 32 numbers of a parameter file or a site file, in its order.
using Entries = std::array<double, 32>;

Entries entries_of(const Parameters& parameters);
Entries entries_of(const Site& site);

/// For entries without a fault.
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

/// Throws InputError.
void require_valid(const Clock& clock);

/// Whether a run cannot do without this input.
bool is_needed(Input input, const Parameters& parameters, bool has_humidity);

/// UEB's name for it.
const char* name_of(Input input);

}  // namespace skerry::snow::detail
