#pragma once

#include <skerry/core/error.hpp>
#include <skerry/core/machine.hpp>

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace skerry {

class Ranks;

/// Marks an error that every rank has thrown.
struct SharedByRanks {};

template <class Kind>
struct Shared : Kind, SharedByRanks {
  using Kind::Kind;
};

/// A group of MPI ranks, or this process alone. Its interface is the same with and without MPI.
class Communicator {
 public:
  /// This process alone. Never touches MPI.
  Communicator() = default;

  /// All ranks of the launch. Starts MPI if a launcher started this process and the host program
  /// has not, and then stops it with the last copy. Throws Error if several ranks were launched
  /// from a build without MPI.
  static Communicator world();

  /// A duplicate of the communicator with this Fortran handle. Throws Error in a build without MPI.
  static Communicator of(int fortran_handle);

  static const Communicator& of(const Ranks& ranks);

  int rank() const { return rank_; }
  int size() const { return size_; }
  int node_rank() const { return node_rank_; }  ///< among the ranks of this host
  int node_size() const { return node_size_; }

  /// Whether a Message may lie in the memory of this build's GPU: what MPI says, unless
  /// SKERRY_GPU_AWARE_MPI is 0 or 1. `is_pooled` memory is not offered to MPI unasked.
  bool takes_gpu_memory(bool is_pooled) const;

  // Every rank must make the calls below, in the same order.

  /// Ranks 0 to `count` - 1 get a group of those; the others get themselves alone.
  Communicator first_ranks(int count) const;

  void barrier() const;

  /// A barrier that sleeps, leaving the core to ranks that are being timed.
  void idle_barrier() const;

  /// Each rank's bytes, by rank.
  std::vector<std::string> gather_all(const std::string& bytes) const;

  template <class T>
  std::vector<std::vector<T>> gather_all(const std::vector<T>& values) const {
    static_assert(std::is_trivially_copyable_v<T>, "skerry: only plain data can be sent");
    std::vector<std::vector<T>> result;
    for (const std::string& bytes : gather_all(std::string(
             reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)))) {
      result.emplace_back(bytes.size() / sizeof(T));
      if (!bytes.empty()) std::memcpy(result.back().data(), bytes.data(), bytes.size());
    }
    return result;
  }

  /// On rank 0, all ranks' values in the order of the ranks. Empty on the others.
  template <class T>
  std::vector<T> gather(std::vector<T> values) const {
    static_assert(std::is_trivially_copyable_v<T>, "skerry: only plain data can be sent");
    auto count = static_cast<std::int64_t>(values.size());
    if (rank_ != 0) {
      send(0, &count, sizeof count);
      send(0, values.data(), count * sizeof(T));
      return {};
    }
    for (int from = 1; from < size_; ++from) {
      receive(from, &count, sizeof count);
      values.resize(values.size() + count);
      receive(from, values.data() + values.size() - count, count * sizeof(T));
    }
    return values;
  }

  std::int64_t sum(std::int64_t value) const;
  std::int64_t min(std::int64_t value) const;
  std::int64_t max(std::int64_t value) const { return -min(-value); }

  /// Gives each rank its one of `values`, and returns what each gave to this one.
  std::vector<std::int64_t> all_to_all(const std::vector<std::int64_t>& values) const;

  /// Calls take(rank, values) on rank 0 with one rank's values after another's, so that it never
  /// holds them all. If that throws, every rank does.
  template <class T, class Take>
  void for_each_share(const std::vector<T>& own, const Take& take) const {
    const auto counts = gather_all(std::vector{own.size()});
    for (int from = 0; from < size_; ++from) {
      std::vector<T> arrived(rank_ == 0 && from != 0 ? counts[from][0] : 0);
      if (from != 0 && rank_ == from) send(0, own.data(), own.size() * sizeof(T));
      if (from != 0 && rank_ == 0) receive(from, arrived.data(), arrived.size() * sizeof(T));
      together([&] {
        if (rank_ == 0) take(from, from == 0 ? own : arrived);
      });
    }
  }

  /// Runs `work`, which must not wait for a rank that may have failed. If it throws on any rank,
  /// every rank throws the error of the lowest such rank, so that none is left waiting.
  void together(const std::function<void()>& work) const;

  /// Ends every rank at once, from one: for an error that is not SharedByRanks.
  [[noreturn]] void abort(int status) const;

  // Between ranks that agree on the sizes.

  struct Message {
    int rank;
    void* data;
    std::int64_t bytes;
  };

  /// Returns at once, with a function that waits until all have gone and come.
  std::function<void()> start(const std::vector<Message>& sends,
                              const std::vector<Message>& receives) const;

  void send(int to, const void* data, std::int64_t bytes) const {
    start({{to, const_cast<void*>(data), bytes}}, {})();
  }
  void receive(int from, void* data, std::int64_t bytes) const {
    start({}, {{from, data, bytes}})();
  }

 private:
  struct Handle;
  explicit Communicator(std::shared_ptr<const Handle> handle);

  std::shared_ptr<const Handle> handle_;
  int rank_ = 0;
  int size_ = 1;
  int node_rank_ = 0;
  int node_size_ = 1;
};

/// describe(), with the free memory divided among the ranks that share the processor. Collective.
Processor processor_share(Backend backend, const Communicator& ranks);

/// Runs `read`, and puts `place`, unless it is empty, before the message of its InputError.
template <class Read>
auto named_at(const std::string& place, const Read& read) {
  if (place.empty()) return read();
  try {
    return read();
  } catch (const Shared<InputError>& error) {
    throw Shared<InputError>(place + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace skerry
