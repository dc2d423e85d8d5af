#pragma once

#include "io/wrf/inventory.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::wrf {

/// A file of atmospheric columns: the scheme's fields by name, or one time of a wrfout or wrfinput
/// file.
class Columns {
 public:
  /// Without `time_index`, takes the first record, or a later one if that is cloudless. With
  /// `as_is`, takes the fields exactly as stored. Throws InputError if a variable is missing or has
  /// the wrong shape or unit.
  Columns(const std::string& path, std::optional<std::int64_t> time_index, bool as_is)
      : file_(path), inventory_(file_, time_index, as_is), as_is_(as_is) {}

  std::int64_t nx() const { return file_.nx(); }
  std::int64_t nz() const { return file_.nz(); }
  std::int64_t ny() const { return file_.ny(); }

  const Inventory& inventory() const { return inventory_; }

  /// The model's own [s].
  std::optional<double> time_step() const;

  /// Fills the fields for `rows` rows, with level 0 at the ground. Throws InputError, naming the
  /// variable and the index, for values that are missing, impossible or at odds with one another.
  template <class Real>
  void read(std::int64_t first_row, std::int64_t rows, const Fields<Real>& to) const;

  /// XLAT or XLONG as [j][i]; empty unless the file has all of it.
  std::vector<double> coordinate(const std::string& name) const {
    return file_.coordinate(name, inventory_.time);
  }

 private:
  FieldFile file_;
  Inventory inventory_;
  bool as_is_;
};

}  // namespace skerry::io::wrf
