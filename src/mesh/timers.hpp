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
  std::vector<PhaseTime> summary(const Communicator& ranks) const {
    constexpr std::array<const char*, phases> names = {
        "sorting",      "validation",    "hash set-up", "hash query",      "ghost layers",
        "halo plan",    "halo exchange", "flagging",    "balance",         "remap",
        "load balance", "time step",     "update",      "input and output"};
    const auto seconds = ranks.gather_all(std::vector(seconds_.begin(), seconds_.end()));
    const auto calls = ranks.gather_all(std::vector(calls_.begin(), calls_.end()));
    std::vector<PhaseTime> times;
    for (int phase = 0; phase < phases; ++phase) {
      PhaseTime time{names[phase], 0, seconds[0][phase], 0, 0};
      for (int rank = 0; rank < ranks.size(); ++rank) {
        time.calls = std::max(time.calls, calls[rank][phase]);
        time.least = std::min(time.least, seconds[rank][phase]);
        time.mean += seconds[rank][phase] / ranks.size();
        time.most = std::max(time.most, seconds[rank][phase]);
      }
      if (time.calls > 0) times.push_back(time);
    }
    return times;
  }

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
