#include "core/shared_outboxes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <utility>

namespace skerry {

void SharedOutboxes::plan(const Communicator& ranks, const std::vector<std::int64_t>& sent,
                          const std::vector<std::int64_t>& received, bool packs_on_host) {
  ranks_ = ranks;
  is_possible_ = is_possible_ && ranks.node_size() == ranks.size();
  if (!is_possible_) return;
  most_items_ = ranks.max(packs_on_host ? sent.back() : INT64_MAX);
  is_possible_ = most_items_ != INT64_MAX;
  own_places_ = sent;
  their_places_.resize(ranks.size());
  sends_.clear();
  receives_.clear();
  arrivals_.clear();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::int64_t count = received[rank + 1] - received[rank];
    if (count == 0 && sent[rank + 1] == sent[rank]) continue;
    sends_.push_back({rank, &own_places_[rank], sizeof(std::int64_t)});
    receives_.push_back({rank, &their_places_[rank], sizeof(std::int64_t)});
    arrivals_.push_back({nullptr, received[rank], count});
  }
}

char* SharedOutboxes::outbox(std::int64_t item_bytes) {
  constexpr std::int64_t least_bytes = 1 << 16;
  constexpr std::int64_t most_bytes = 1 << 19;  // a container may have only 64 MB to share
  if (!is_possible_ || most_items_ * item_bytes > most_bytes) return nullptr;
  std::int64_t room = least_bytes;
  while (room < most_items_ * item_bytes) room *= 2;
  if (room > box_bytes_) map(room);
  if (!is_possible_) return nullptr;
  item_bytes_ = item_bytes;
  turn_ = 1 - turn_;
  return box_of(ranks_.rank());
}

// An MPI window would do, but freeing one waits for all ranks, so an error on one would hang.
void SharedOutboxes::map(std::int64_t box_bytes) {
  const bool is_root = ranks_.rank() == 0;
  std::string path = "/dev/shm/skerry-XXXXXX";
  int file = is_root ? mkostemp(path.data(), O_CLOEXEC) : -1;
  path = ranks_.gather_all(file < 0 ? std::string() : path)[0];
  if (!is_root) file = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  const std::int64_t own_bytes = 2 * box_bytes;
  const std::int64_t bytes = own_bytes * ranks_.size();
  // Pages that are taken now cannot be lacking later, and lie near the rank that writes them.
  void* const address =
      file >= 0 && posix_fallocate(file, own_bytes * ranks_.rank(), own_bytes) == 0
          ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
          : MAP_FAILED;
  is_possible_ = ranks_.sum(address == MAP_FAILED ? 1 : 0) == 0;
  if (is_root && file >= 0) unlink(path.c_str());
  if (file >= 0) close(file);
  if (address != MAP_FAILED)
    memory_.reset(static_cast<char*>(address), [bytes](char* start) { munmap(start, bytes); });
  if (!is_possible_) memory_.reset();
  box_bytes_ = box_bytes;
}

void SharedOutboxes::start() {
  std::atomic_thread_fence(std::memory_order_release);
  wait_ = ranks_.start(sends_, receives_);
}

const std::vector<SharedOutboxes::Arrival>& SharedOutboxes::finish() {
  std::exchange(wait_, nullptr)();
  std::atomic_thread_fence(std::memory_order_acquire);
  for (std::size_t k = 0; k < arrivals_.size(); ++k) {
    const int rank = receives_[k].rank;
    arrivals_[k].data = box_of(rank) + their_places_[rank] * item_bytes_;
  }
  return arrivals_;
}

}  // namespace skerry
