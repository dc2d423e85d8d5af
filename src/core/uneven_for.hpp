#pragma once

#include "core/launch.hpp"

#include <atomic>

namespace skerry {

/// parallel_for over the indices 0 to `count` - 1, whose costs differ. A host thread takes its own
/// share first, which its cache holds, and then helps with the others. Kokkos's dynamic schedule
/// does so too, but costs too much for launches of under a millisecond. `Traits` are for a GPU's
/// policy.
template <class... Traits, class Exec, class Body>
void uneven_for(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_gpu<Exec>) {
    using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Traits...>;
    Kokkos::parallel_for(label, light_weight(Policy(exec, 0, count)), body);
  } else {
    struct alignas(128) Share {  // on cache lines of its own
      std::atomic<std::int64_t> taken = 0;
    };
    const std::int64_t threads = exec.concurrency();
    const std::int64_t length = ceil_div(count, threads);
    const auto chunk = clamped<std::int64_t>(length / 16, 32, 1024);
    std::vector<Share> shares(threads);
    Kokkos::parallel_for(label, range(exec, threads), [&](std::int64_t own) {
      for (std::int64_t turn = 0; turn < threads; ++turn) {
        const std::int64_t share = (own + turn) % threads;
        const std::int64_t end = smaller((share + 1) * length, count);
        std::atomic<std::int64_t>& taken = shares[share].taken;
        while (share * length + taken.load(std::memory_order_relaxed) < end) {
          const std::int64_t first = share * length + taken.fetch_add(chunk);
          const std::int64_t last = smaller(first + chunk, end);
          for (std::int64_t index = first; index < last; ++index) body(index);
        }
      }
    });
    exec.fence();
  }
}

}  // namespace skerry
