#pragma once

#include <mutex>

namespace skerry::io::netcdf {

/// The NetCDF library allows one thread at a time, even on different files.
class Lock {
  static std::recursive_mutex& mutex() {
    static std::recursive_mutex only;
    return only;
  }

  std::lock_guard<std::recursive_mutex> guard_{mutex()};
};

}  // namespace skerry::io::netcdf
