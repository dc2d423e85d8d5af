#pragma once

#include "core/communicator.hpp"
#include "core/timers.hpp"

#include <csignal>

namespace skerry::cli {

/// Tells a long run when to write a restart. While it lives, SIGINT and SIGTERM ask the run to stop
/// instead of ending the process; a second SIGINT ends it.
class Interrupts {
 public:
  enum class Action { go_on, save, save_and_stop };

  explicit Interrupts(double minutes_between_saves);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  /// Collective, and the same on every rank.
  Action poll(const Communicator& ranks);

  /// Whether that would say to stop. Collective.
  static bool is_stopping(const Communicator& ranks);

 private:
  double seconds_between_saves_;
  Stopwatch since_save_;
  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
};

}  // namespace skerry::cli
