#pragma once

#include "io/netcdf/reader.hpp"

#include <skerry/core/require.hpp>

#include <cmath>

namespace skerry::io::netcdf {

/// A global attribute. Throws InputError unless it is there and within these bounds.
inline double stored_number(const Reader& file, const std::string& name, double lowest,
                            double highest) {
  const double value = file.number(name).value_or(NAN);
  SKERRY_REQUIRE(value >= lowest && value <= highest,
                 file.path() << ": the attribute " << name << " is missing or damaged");
  return value;
}

/// The attributes `format` and `format_version` of a file that later releases must open too.
struct StoredFormat {
  const char* name;
  int version;

  /// Throws InputError for another kind of file, or a newer version.
  void require(const Reader& file) const {
    SKERRY_REQUIRE(file.text("format") == name, file.path() << ": not a " << name);
    const double found = stored_number(file, "format_version", 1, 1e9);
    SKERRY_REQUIRE(found <= version, file.path() << ": version " << found
                                                 << " needs a newer skerry; this one reads up to "
                                                 << version);
  }
};

}  // namespace skerry::io::netcdf
