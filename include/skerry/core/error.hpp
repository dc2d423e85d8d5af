#pragma once

#include <stdexcept>

namespace skerry {

/// What the library throws. It never prints and never exits.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's arguments or data are wrong, as opposed to the machine having failed.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace skerry
