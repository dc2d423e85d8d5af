#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>

namespace skerry::perf {

/// Runs `work` and returns the most bytes that its Views held at once, in all memory spaces.
template <class Work>
std::int64_t peak_view_bytes(const Work& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::int64_t held = 0;  // the callbacks are plain functions
  static std::int64_t peak = 0;
  held = peak = 0;
  tools::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        held += static_cast<std::int64_t>(bytes);
        peak = std::max(peak, held);
      });
  tools::set_deallocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        held -= static_cast<std::int64_t>(bytes);
      });
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return peak;
}

}  // namespace skerry::perf
