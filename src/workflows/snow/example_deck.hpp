#pragma once

#include "core/calendar.hpp"
#include "io/netcdf/writer.hpp"

namespace skerry::workflows {

/// A made-up round basin with weather every three hours.
struct ExampleDeck {
  int side = 40;  ///< in cells
  double cell_metres = 60;
  Date first = {2009, 10, 1};
  Date last = {2010, 7, 1};

  /// Unless it `may_replace` them, throws InputError if one of its files exists.
  void write(const std::string& folder, bool may_replace) const;

  struct Map {
    io::netcdf::Definition variable;  ///< without dimensions
    std::function<double(int row, int column)> value;
  };

  /// A file of maps on its grid.
  void write_maps(const std::string& path, const std::vector<Map>& maps) const;
};

}  // namespace skerry::workflows
