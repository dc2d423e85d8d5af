#pragma once

#include "core/timers.hpp"

#include <skerry/core/communicator.hpp>

#include <array>
#include <csignal>

namespace skerry::workflows {

/// Tells a long run when to write a restart. While it lives, SIGINT, SIGTERM, SIGHUP and SIGXCPU
/// ask the run to stop instead of ending the process, and SIGUSR1 to save and go on. A second
/// SIGINT ends it.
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
  static constexpr std::array<int, 5> signals = {SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR1};

  double seconds_between_saves_;
  Stopwatch since_save_;
  std::array<struct sigaction, signals.size()> earlier_ = {};
};

}  // namespace skerry::workflows
