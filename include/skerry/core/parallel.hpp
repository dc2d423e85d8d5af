#pragma once

// Kokkos's parallel_for, parallel_reduce and parallel_scan over the indices 0 to count - 1. On a
// CPU, a launch that is too short to repay the wait for other threads runs on the calling one.

#include <skerry/core/launch.hpp>

#include <atomic>
#include <chrono>
#include <functional>

namespace skerry {
namespace detail {

/// Chooses between one thread and all for a launch, and learns from the time that it takes.
class HostLaunch {
 public:
  /// `seconds_an_item` is the kernel's own record, infinite at first.
  HostLaunch(double& seconds_an_item, std::int64_t count, int threads);
  HostLaunch(const HostLaunch&) = delete;
  HostLaunch& operator=(const HostLaunch&) = delete;
  ~HostLaunch();

  int blocks() const { return blocks_; }

  template <class Work>
  void time(std::int64_t block, const Work& work) const {
    if (blocks_ == 1) return work();
    const Clock::time_point start = Clock::now();
    work();
    busy_[block].seconds += std::chrono::duration<double>(Clock::now() - start).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct alignas(128) Busy {  // on cache lines of its own
    double seconds = 0;
  };

  double& seconds_an_item_;
  std::int64_t count_;
  bool has_choice_;
  int blocks_ = 1;
  Busy* busy_ = nullptr;
  Clock::time_point start_;
};

/// A kernel's loop behind a pointer, so that one thread and many run the same machine code.
template <class... Arguments>
struct Blocks {
  const HostLaunch* launch;
  std::function<void(std::int64_t, std::int64_t, Arguments...)> work;

  void operator()(std::int64_t block, Arguments... arguments) const {
    launch->time(block, [&] { work(block, launch->blocks(), arguments...); });
  }
};

/// Calls start(policy, functor) so that it runs work(block, blocks, arguments...) for each block.
template <class... Arguments, class Exec, class Work, class Start>
void launch_blocks(const Exec& exec, std::int64_t count, const Work& work, const Start& start) {
  static thread_local double seconds_an_item = HUGE_VAL;
  const HostLaunch launch(seconds_an_item, count, exec.concurrency());
  const Blocks<Arguments...> blocks{&launch, std::cref(work)};
#ifdef KOKKOS_ENABLE_SERIAL
  if (launch.blocks() == 1) return start(range(Kokkos::Serial(), 1), blocks);
#endif
  start(range(exec, launch.blocks()), blocks);
  exec.fence();
}

/// The work of equal blocks.
template <class Body>
struct EqualBlocks {
  const Body& body;
  std::int64_t count;

  template <class... Arguments>
  void operator()(std::int64_t block, std::int64_t blocks, Arguments&&... arguments) const {
    const std::int64_t length = ceil_div(count, blocks);
    const std::int64_t last = min((block + 1) * length, count);
    for (std::int64_t index = block * length; index < last; ++index) body(index, arguments...);
  }
};

/// The same for a reduction or scan, whose running value stays in a register.
template <class Body, class Value>
struct AccumulatingBlocks {
  EqualBlocks<Body> each;

  template <class... IsFinal>
  void operator()(std::int64_t block, std::int64_t blocks, Value& value, IsFinal... pass) const {
    Value own = value;
    each(block, blocks, own, pass...);
    value = own;
  }
};

template <class... Traits, class Exec>
auto range_with(const Exec& exec, std::int64_t count) {
  return light_weight(
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Traits...>(exec, 0, count));
}

}  // namespace detail

/// Calls body(index). `Traits` are for a GPU's policy, such as LaunchBounds. Does not fence.
template <class... Traits, class Exec, class Body>
void par_for(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_gpu<Exec>) {
    Kokkos::parallel_for(label, detail::range_with<Traits...>(exec, count), body);
  } else {
    detail::launch_blocks(exec, count, detail::EqualBlocks<Body>{body, count},
                          [&](const auto& policy, const auto& blocks) {
                            Kokkos::parallel_for(label, policy, blocks);
                          });
  }
}

/// Calls body(index, value) to fill a `reducer` on the host, such as Kokkos::Max. Fences. The order
/// of the terms varies, so sum floating-point numbers with ExactReducer.
template <class Exec, class Body, class Reducer>
void par_reduce(const char* label, const Exec& exec, std::int64_t count, const Body& body,
                const Reducer& reducer) {
  if constexpr (is_gpu<Exec>) {
    Kokkos::parallel_reduce(label, range(exec, count), body, reducer);
    exec.fence();
  } else {
    using Value = typename Reducer::value_type;
    detail::launch_blocks<Value&>(exec, count,
                                  detail::AccumulatingBlocks<Body, Value>{{body, count}},
                                  [&](const auto& policy, const auto& blocks) {
                                    Kokkos::parallel_reduce(label, policy, blocks, reducer);
                                  });
  }
}

/// Calls body(index, sum, is_final) for a prefix sum of integers of type `Value`. Does not fence.
template <class Value, class Exec, class Body>
void par_scan(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_gpu<Exec>) {
    Kokkos::parallel_scan(label, range(exec, count), body);
  } else {
    detail::launch_blocks<Value&, bool>(exec, count,
                                        detail::AccumulatingBlocks<Body, Value>{{body, count}},
                                        [&](const auto& policy, const auto& blocks) {
                                          Kokkos::parallel_scan(label, policy, blocks);
                                        });
  }
}

/// par_for over items whose costs differ. A host thread takes its own block first, which its cache
/// holds, and then helps with the others. Kokkos's dynamic schedule does so too, but costs too much
/// for launches of under a millisecond.
template <class... Traits, class Exec, class Body>
void dynamic_for(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_gpu<Exec>) {
    par_for<Traits...>(label, exec, count, body);
  } else {
    struct alignas(128) Progress {  // on cache lines of its own
      std::atomic<std::int64_t> taken = 0;
    };
    std::vector<Progress> progress(exec.concurrency());
    const auto work = [&](std::int64_t own, std::int64_t blocks) {
      const std::int64_t length = ceil_div(count, blocks);
      const auto chunk = clamp<std::int64_t>(length / 16, 32, 1024);
      for (std::int64_t turn = 0; turn < blocks; ++turn) {
        const std::int64_t block = (own + turn) % blocks;
        const std::int64_t end = min((block + 1) * length, count);
        std::atomic<std::int64_t>& taken = progress[block].taken;
        while (block * length + taken.load(std::memory_order_relaxed) < end) {
          const std::int64_t first = block * length + taken.fetch_add(chunk);
          const std::int64_t last = min(first + chunk, end);
          for (std::int64_t index = first; index < last; ++index) body(index);
        }
      }
    };
    detail::launch_blocks(exec, count, work, [&](const auto& policy, const auto& blocks) {
      Kokkos::parallel_for(label, policy, blocks);
    });
  }
}

/// Does not fence. Unlike deep_copy, it is labelled and uses all of a host backend's threads.
template <class Exec, class View>
static void fill_with_zeros(const Exec& exec, const View& view) {
  const auto values = span(view);
  par_for(
      "skerry::core::fill_with_zeros", exec, values.size(),
      KOKKOS_LAMBDA(std::int64_t i) { values(i) = 0; });
}

/// Does not fence.
template <class T, class Exec>
Vector<T, Exec> zeros(const Exec& exec, const char* label, std::int64_t count) {
  auto view = uninitialized<Vector<T, Exec>>(label, count);
  fill_with_zeros(exec, view);
  return view;
}

}  // namespace skerry
