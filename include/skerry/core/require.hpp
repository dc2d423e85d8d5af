#pragma once

#include <skerry/core/error.hpp>

#include <sstream>

/// Throws skerry::InputError unless `condition` holds. `message` is a chain of `<<` operands.
#define SKERRY_REQUIRE(condition, message)                                         \
  do {                                                                             \
    if (!(condition)) {                                                            \
      std::ostringstream skerry_message;                                           \
      skerry_message.precision(10);                                                \
      skerry_message << message; /* NOLINT(bugprone-macro-parentheses): a chain */ \
      throw ::skerry::InputError(skerry_message.str());                            \
    }                                                                              \
  } while (false)
