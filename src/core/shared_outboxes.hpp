#pragma once

// Messages between the ranks of one host, without a copy: a rank packs into its outbox in shared
// memory, and its partners unpack from there. MPI carries only the word that they may. It would
// move a halo of some 10 kB by a handshake and a system call, which cost more than the packing.

#include <skerry/core/communicator.hpp>

namespace skerry {

class SharedOutboxes {
 public:
  SharedOutboxes() = default;
  SharedOutboxes(const SharedOutboxes&) = delete;  // its messages point into it
  SharedOutboxes& operator=(const SharedOutboxes&) = delete;
  ~SharedOutboxes() = default;

  /// The items `first` to `first + count` of those received.
  struct Arrival {
    const char* data;
    std::int64_t first, count;
  };

  /// Takes the two lists of a CommunicationPlan, in which no rank sends to itself. Collective.
  void plan(const Communicator& ranks, const std::vector<std::int64_t>& sent,
            const std::vector<std::int64_t>& received, bool packs_on_host);

  /// Room for the items that this rank sends. Null on every rank if they are on several hosts, if
  /// one packs on a GPU or has too much to send, or if the host has no shared memory left.
  /// Collective.
  char* outbox(std::int64_t item_bytes);

  /// Tells the partners that the outbox is filled, and that this rank has read their last ones.
  void start();

  /// Waits for the partners. What arrived may be read until the next start().
  const std::vector<Arrival>& finish();

 private:
  void map(std::int64_t box_bytes);
  char* box_of(int rank) const { return memory_.get() + (2 * rank + turn_) * box_bytes_; }

  Communicator ranks_;
  bool is_possible_ = true;
  std::int64_t most_items_ = 0;  ///< that any rank sends
  std::int64_t item_bytes_ = 0;

  // A rank has two boxes, used in turn. When it comes back to one, each partner has started the
  // exchange between, and so has done with reading it.
  std::shared_ptr<char> memory_;
  std::int64_t box_bytes_ = 0;
  int turn_ = 0;

  // The word that a partner gets is the place of its items in the sender's box.
  std::vector<std::int64_t> own_places_, their_places_;
  std::vector<Communicator::Message> sends_, receives_;
  std::vector<Arrival> arrivals_;
  std::function<void()> wait_;
};

}  // namespace skerry
