#include "mesh/timers.hpp"

namespace skerry::mesh::detail {

std::vector<PhaseTime> Timers::summary(const Communicator& ranks) const {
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

}  // namespace skerry::mesh::detail
