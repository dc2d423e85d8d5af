#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace skerry::perf {

/// Runs `work` and returns the most bytes that its Views held at once, in the GPU's memory or
/// else in all.
template <class Work>
std::int64_t peak_view_bytes(const Work& work, bool on_gpu = false) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::int64_t held = 0;  // the callbacks are plain functions
  static std::int64_t peak = 0;
  static std::string only;
  held = peak = 0;
  only = on_gpu ? Kokkos::DefaultExecutionSpace::memory_space::name() : "";
  tools::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle in, const char*, const void*, std::uint64_t bytes) {
        if (only.empty() || only == in.name) held += static_cast<std::int64_t>(bytes);
        peak = std::max(peak, held);
      });
  tools::set_deallocate_data_callback(
      [](Kokkos::Tools::SpaceHandle in, const char*, const void*, std::uint64_t bytes) {
        if (only.empty() || only == in.name) held -= static_cast<std::int64_t>(bytes);
      });
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return peak;
}

}  // namespace skerry::perf
