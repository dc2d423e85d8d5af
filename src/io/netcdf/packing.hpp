#pragma once

#include "io/units.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace skerry::io::netcdf {

/// How a variable's stored values stand for numbers, by the CF conventions.
class Packing {
 public:
  struct Description {
    int type;  ///< a numeric nc_type
    bool is_big_endian;
    bool is_unsigned;  ///< despite its type, since the classic formats have only signed ones
    std::optional<double> fill;
    std::vector<double> missing;
    double scale, offset;
    Conversion conversion;
  };

  explicit Packing(Description description);

  std::int64_t value_bytes() const { return value_bytes_; }

  /// Fill values and missing ones become NaN.
  void unpack(const char* stored, std::int64_t count, double* to) const;

 private:
  Description description_;  ///< with the fill value among the missing
  std::int64_t value_bytes_ = 0;
};

}  // namespace skerry::io::netcdf
