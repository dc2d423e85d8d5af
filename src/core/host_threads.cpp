#include "core/host_threads.hpp"

#include <skerry/core/launch.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <cstring>
#include <exception>
#include <mutex>

namespace skerry {

void for_each_block(std::int64_t count, std::int64_t block,
                    const std::function<void(std::int64_t, std::int64_t)>& body) {
  // Kokkos's launches cannot nest, on Serial either.
  static thread_local bool is_in_block = false;
  if (count <= block || is_in_block) {
    for (std::int64_t first = 0; first < count; first += block)
      body(first, min(first + block, count));
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_at = count;
  Kokkos::parallel_for("skerry::core::host_blocks",
                       range(Kokkos::DefaultHostExecutionSpace(), ceil_div(count, block)),
                       [&](std::int64_t index) {
                         const std::int64_t first = index * block;
                         is_in_block = true;
                         try {
                           body(first, min(first + block, count));
                         } catch (...) {
                           const std::lock_guard<std::mutex> lock(mutex);
                           if (first < failed_at) failure = std::current_exception();
                           failed_at = min(first, failed_at);
                         }
                         is_in_block = false;
                       });
  if (failure) std::rethrow_exception(failure);
}

bool inside_parallel_region() {
#ifdef _OPENMP
  return omp_get_level() > 0;
#else
  return false;
#endif
}

void copy_in_parallel(void* to, const void* from, std::int64_t bytes) {
  for_each_block(bytes, std::int64_t{1} << 18, [&](std::int64_t first, std::int64_t last) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                last - first);
  });
}

}  // namespace skerry
