#pragma once

// Files that are written while the model steps on.

#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace skerry::workflows {

/// Pieces of work that run at once, each on a thread of its own. They must not use Kokkos, MPI or
/// the Session. The last copy of the object waits for them when it goes.
class BackgroundWork {
 public:
  /// What `work` has captured is freed as soon as it is done. Where no thread can be had, it runs
  /// in wait().
  std::shared_future<void> add(std::function<void()> work) {
    return pieces_.emplace_back(
        std::async(std::launch::async | std::launch::deferred,
                   [work = std::move(work)]() mutable { std::exchange(work, nullptr)(); }));
  }

  bool is_running() const {
    bool is_any = false;
    for (const auto& piece : pieces_)
      is_any = is_any || piece.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
    return is_any;
  }

  /// Waits for all, and then rethrows the exception of the first that failed.
  void wait() const {
    for (const auto& piece : pieces_) piece.wait();
    for (const auto& piece : pieces_) piece.get();
  }

 private:
  std::vector<std::shared_future<void>> pieces_;
};

}  // namespace skerry::workflows
