#pragma once

// Moves items between ranks, through host memory if the execution space is a GPU.

#include "mesh/workspace.hpp"

#include <skerry/core/communicator.hpp>

#include <numeric>

namespace skerry::mesh::detail {

/// Where each rank's items start among those sent and those received, with one more for the end.
struct CommunicationPlan {
  std::vector<std::int64_t> sent, received;

  /// Collective.
  static CommunicationPlan plan(const Communicator& ranks, const std::vector<std::int64_t>& sent) {
    std::vector<std::int64_t> counts(ranks.size());
    for (int rank = 0; rank < ranks.size(); ++rank) counts[rank] = sent[rank + 1] - sent[rank];
    counts = ranks.all_to_all(counts);
    CommunicationPlan route{sent, {0}};
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(route.received));
    return route;
  }
};

template <class Exec>
class Distributor {
 public:
  /// Sends one message to each partner. Fences. `from` and `to` must live until finish().
  void start(const Exec& exec, const Communicator& ranks, const CommunicationPlan& route,
             std::int64_t item_bytes, const void* from, void* to) {
    const auto own = [&](const std::vector<std::int64_t>& starts) {
      return Stretch{item_bytes * starts[ranks.rank()], item_bytes * starts[ranks.rank() + 1],
                     item_bytes * starts.back()};
    };
    const Stretch out = own(route.sent);
    arriving_ = own(route.received);
    to_ = static_cast<char*>(to);
    const char* source = static_cast<const char*>(from);
    copy<Device, Device>(exec, to_ + arriving_.first, source + out.first, out.last - out.first);
    char* target = to_;
    if constexpr (is_gpu<Exec>) {
      grow(exec, outbox_, "skerry::mesh::outbox", out.end);
      grow(exec, inbox_, "skerry::mesh::inbox", arriving_.end);
      copy_around<Host, Device>(exec, outbox_.data(), source, out);
      source = outbox_.data();
      target = inbox_.data();
    }
    exec.fence();
    std::vector<Communicator::Message> sends;
    std::vector<Communicator::Message> receives;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      if (rank == ranks.rank()) continue;
      sends.push_back({rank, const_cast<char*>(source) + item_bytes * route.sent[rank],
                       item_bytes * (route.sent[rank + 1] - route.sent[rank])});
      receives.push_back({rank, target + item_bytes * route.received[rank],
                          item_bytes * (route.received[rank + 1] - route.received[rank])});
    }
    wait_ = ranks.start(sends, receives);
  }

  /// What arrived is there for the next kernel on `exec`.
  void finish(const Exec& exec) {
    std::exchange(wait_, nullptr)();
    if constexpr (is_gpu<Exec>) copy_around<Device, Host>(exec, to_, inbox_.data(), arriving_);
  }

  template <class T>
  void deliver(const Exec& exec, const Communicator& ranks, const CommunicationPlan& route,
               const T* from, T* to) {
    start(exec, ranks, route, sizeof(T), from, to);
    finish(exec);
  }

 private:
  using Device = typename Exec::memory_space;
  using Host = HostVisibleSpace<Exec>;

  /// The bytes that stay with this rank, and the end of all.
  struct Stretch {
    std::int64_t first, last, end;
  };

  template <class To, class From>
  static void copy(const Exec& exec, char* to, const char* from, std::int64_t bytes) {
    if (bytes > 0)
      Kokkos::deep_copy(exec, Kokkos::View<char*, To>(to, bytes),
                        Kokkos::View<const char*, From>(from, bytes));
  }

  template <class To, class From>
  static void copy_around(const Exec& exec, char* to, const char* from, const Stretch& own) {
    copy<To, From>(exec, to, from, own.first);
    copy<To, From>(exec, to + own.last, from + own.last, own.end - own.last);
  }

  Kokkos::View<char*, Host> outbox_, inbox_;
  char* to_ = nullptr;
  Stretch arriving_ = {};
  std::function<void()> wait_;
};

/// to[k * stride] = from[order[k]].
template <class T, class Index>
struct Gather {
  const T* from;
  const Index* order;
  T* to;
  std::int64_t stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    to[k * stride] = from[order[k]];
  }
};

template <class Exec, class T, class Index>
void gather(const Exec& exec, std::int64_t count, const T* from, const Index* order, T* to,
            std::int64_t stride = 1) {
  Kokkos::parallel_for("skerry::mesh::gather", range(exec, count),
                       Gather<T, Index>{from, order, to, stride});
}

template <class T>
struct FindBounds {
  const T* sorted;
  std::int64_t count;
  T* bounds;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    bounds[k] = static_cast<T>(partition_point<std::int64_t>(
        0, count, [&](std::int64_t at) { return sorted[at] < bounds[k]; }));
  }
};

/// The route that sends sorted values to ranks, which start at `bounds`. Collective.
template <class Exec, class T>
CommunicationPlan route_by(const Exec& exec, const Communicator& ranks, const T* sorted,
                           std::int64_t count, const std::vector<T>& bounds,
                           Vector<T, Exec>& workspace) {
  refill(exec, workspace, "skerry::mesh::bounds", bounds);
  Kokkos::parallel_for("skerry::mesh::find_bounds", range(exec, ranks.size()),
                       FindBounds<T>{sorted, count, workspace.data()});
  const std::vector<T> found = download(exec, head(workspace, ranks.size()));
  std::vector<std::int64_t> sent(found.begin(), found.end());
  sent.push_back(count);
  return CommunicationPlan::plan(ranks, sent);
}

}  // namespace skerry::mesh::detail
