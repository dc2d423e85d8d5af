#pragma once

#include "core/timers.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/mesh/setup.hpp>

#include <array>

namespace skerry::mesh::detail {

enum class Phase {
  sorting,
  validation,
  hash_set_up,
  hash_query,
  ghost_layers,
  halo_plan,
  halo_exchange,
  flagging,
  balance,
  remap,
  load_balance,
  time_step,
  update,
  output
};

/// Time by phase. Phases nest, and an outer one does not count the time of those within it.
class Timers {
 public:
  explicit Timers(bool is_on = false) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }

  /// Runs `work`. If timing is on, `exec` is fenced before each look at the clock.
  template <class Exec, class Work>
  void time(const Exec& exec, Phase phase, const Work& work) {
    if (!is_on_) return work();
    exec.fence();
    const int outer = enter(static_cast<int>(phase));
    ++calls_[static_cast<int>(phase)];
    work();
    exec.fence();
    enter(outer);
  }

  /// Of the phases that ran. Collective.
  std::vector<PhaseTime> summary(const Communicator& ranks) const;

 private:
  static constexpr int phases = static_cast<int>(Phase::output) + 1;

  int enter(int phase) {
    seconds_[present_] += watch_.lap();
    return std::exchange(present_, phase);
  }

  bool is_on_;
  int present_ = phases;  ///< none
  Stopwatch watch_;
  std::array<double, phases + 1> seconds_ = {};
  std::array<std::int64_t, phases> calls_ = {};
};

}  // namespace skerry::mesh::detail
