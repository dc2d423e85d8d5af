#pragma once

// Moves items between ranks. A GPU's go through host memory, unless MPI can reach them.

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/workspace.hpp>

#include <numeric>

namespace skerry {

/// Where each rank's items start among those sent and those received, with one more for the end.
struct CommunicationPlan {
  std::vector<std::int64_t> sent, received;

  /// From the starts of what this rank sends to each. Collective.
  static CommunicationPlan create(const Communicator& ranks,
                                  const std::vector<std::int64_t>& sent) {
    std::vector<std::int64_t> counts(ranks.size());
    for (int rank = 0; rank < ranks.size(); ++rank) counts[rank] = sent[rank + 1] - sent[rank];
    counts = ranks.all_to_all(counts);
    CommunicationPlan plan{sent, {0}};
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(plan.received));
    return plan;
  }
};

/// Sends each rank its part of a View. What arrives is in the order of the senders, and each
/// sender's items keep their order.
template <class Exec>
class Distributor {
 public:
  /// Sends one message to each partner. An item is `width` consecutive elements. Both Views must be
  /// in the memory of `exec`, and live until finish(). Throws InputError if one is too short.
  /// Collective; fences.
  template <class From, class To>
  void start(const Exec& exec, const Communicator& ranks, const CommunicationPlan& plan,
             const From& from, const To& to, std::int64_t width = 1) {
    static_assert(std::is_same_v<typename From::non_const_value_type, typename To::value_type>,
                  "skerry::Distributor: both Views must have one type, and the second be writable");
    SKERRY_REQUIRE(static_cast<std::int64_t>(from.size()) >= width * plan.sent.back() &&
                       static_cast<std::int64_t>(to.size()) >= width * plan.received.back(),
                   "the plan moves " << width * plan.sent.back() << " elements out and "
                                     << width * plan.received.back() << " in, but the Views have "
                                     << from.size() << " and " << to.size());
    const std::int64_t item_bytes = width * sizeof(typename To::value_type);
    const auto own = [&](const std::vector<std::int64_t>& starts) {
      return ByteRange{item_bytes * starts[ranks.rank()], item_bytes * starts[ranks.rank() + 1],
                       item_bytes * starts.back()};
    };
    const ByteRange out = own(plan.sent);
    arriving_ = own(plan.received);
    to_ = reinterpret_cast<char*>(to.data());
    const char* source = reinterpret_cast<const char*>(from.data());
    copy<Device, Device>(exec, to_ + arriving_.first, source + out.first, out.last - out.first);
    char* target = to_;
    is_staged_ = is_gpu<Exec> && ranks.size() > 1 && !ranks.takes_gpu_memory(has_pooled_gpu_memory);
    if (is_staged_) {
      grow(exec, send_buffer_, "skerry::core::send_buffer", out.end);
      grow(exec, receive_buffer_, "skerry::core::receive_buffer", arriving_.end);
      copy_around<Host, Device>(exec, send_buffer_.data(), source, out);
      source = send_buffer_.data();
      target = receive_buffer_.data();
    }
    exec.fence();
    std::vector<Communicator::Message> sends;
    std::vector<Communicator::Message> receives;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      if (rank == ranks.rank()) continue;
      sends.push_back({rank, const_cast<char*>(source) + item_bytes * plan.sent[rank],
                       item_bytes * (plan.sent[rank + 1] - plan.sent[rank])});
      receives.push_back({rank, target + item_bytes * plan.received[rank],
                          item_bytes * (plan.received[rank + 1] - plan.received[rank])});
    }
    wait_ = ranks.start(sends, receives);
  }

  /// What arrived is there for the next kernel on `exec`.
  void finish(const Exec& exec) {
    std::exchange(wait_, nullptr)();
    if (is_staged_) copy_around<Device, Host>(exec, to_, receive_buffer_.data(), arriving_);
  }

  /// start() and finish().
  template <class From, class To>
  void migrate(const Exec& exec, const Communicator& ranks, const CommunicationPlan& plan,
               const From& from, const To& to) {
    start(exec, ranks, plan, from, to);
    finish(exec);
  }

 private:
  using Device = typename Exec::memory_space;
  using Host = HostVisibleSpace<Exec>;

  /// The bytes that stay with this rank, and the end of all.
  struct ByteRange {
    std::int64_t first, last, end;
  };

  template <class To, class From>
  static void copy(const Exec& exec, char* to, const char* from, std::int64_t bytes) {
    if (bytes > 0)
      Kokkos::deep_copy(exec, Kokkos::View<char*, To>(to, bytes),
                        Kokkos::View<const char*, From>(from, bytes));
  }

  template <class To, class From>
  static void copy_around(const Exec& exec, char* to, const char* from, const ByteRange& own) {
    copy<To, From>(exec, to, from, own.first);
    copy<To, From>(exec, to + own.last, from + own.last, own.end - own.last);
  }

  Kokkos::View<char*, Host> send_buffer_, receive_buffer_;
  bool is_staged_ = false;
  char* to_ = nullptr;
  ByteRange arriving_ = {};
  std::function<void()> wait_;
};

namespace detail {

template <class T, class Index>
struct Gather {
  Span<const T> from;
  Span<const Index> order;
  Span<T> to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const { to[k] = from[order[k]]; }
};

template <class T>
struct FindSplitters {
  Span<const T> sorted;
  Span<T> splitters;  ///< each becomes its place among the sorted

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    splitters[k] = static_cast<T>(partition_point<std::int64_t>(
        0, sorted.size(), [&](std::int64_t at) { return sorted[at] < splitters[k]; }));
  }
};

}  // namespace detail

/// to[k] = from[order[k]] for all of `order`, such as KeySorter::indices(). Does not fence.
template <class Exec, class From, class Order, class To>
void gather(const Exec& exec, const From& from, const Order& order, const To& to) {
  using Gather = detail::Gather<typename To::value_type, typename Order::non_const_value_type>;
  par_for("skerry::core::gather", exec, order.size(), Gather{from, order, to});
}

/// The plan that sends rank r those of the `sorted` integer keys from splitters[r] up to the next
/// splitter. No key may be below splitters[0]. Collective; fences.
template <class Exec, class Keys, class T>
CommunicationPlan plan_by_splitters(const Exec& exec, const Communicator& ranks, const Keys& sorted,
                                    const std::vector<T>& splitters, Vector<T, Exec>& workspace) {
  SKERRY_REQUIRE(static_cast<int>(splitters.size()) == ranks.size(),
                 "there are " << splitters.size() << " splitters for " << ranks.size() << " ranks");
  refill(exec, workspace, "skerry::core::splitters", splitters);
  par_for("skerry::core::find_splitters", exec, ranks.size(),
          detail::FindSplitters<T>{sorted, workspace});
  const std::vector<T> found = download(exec, head(workspace, ranks.size()));
  std::vector<std::int64_t> sent(found.begin(), found.end());
  sent.push_back(sorted.size());
  return CommunicationPlan::create(ranks, sent);
}

}  // namespace skerry
