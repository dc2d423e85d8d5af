#pragma once

#include "core/communicator.hpp"

#include <skerry/core/error.hpp>

namespace skerry {

/// Runs `read`, and puts `place`, unless it is empty, before the message of its InputError.
template <class Read>
auto named_at(const std::string& place, const Read& read) {
  if (place.empty()) return read();
  try {
    return read();
  } catch (const Shared<InputError>& error) {
    throw Shared<InputError>(place + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace skerry
