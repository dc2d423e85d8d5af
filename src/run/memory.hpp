#pragma once

#include "core/text.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/machine.hpp>

namespace skerry::workflows {

/// Throws Error, before the work starts, unless `bytes` are free. `what` is in the plural.
inline void require_memory(const Processor& processor, double bytes, const std::string& what,
                           const std::string& remedy) {
  const auto free = static_cast<double>(processor.free_bytes);
  if (bytes <= free) return;
  throw Error(what + " need " + format_bytes(bytes) + " of memory, but " + format_bytes(free) +
              " is free; " + remedy);
}

inline void require_host_memory(double bytes, const std::string& what, const std::string& remedy) {
  Processor host;
  host.free_bytes = free_host_bytes();
  require_memory(host, bytes, what, remedy);
}

inline void require_result_memory(double bytes) {
  require_host_memory(bytes, "the arrays to return", "name an output file");
}

}  // namespace skerry::workflows
