#include "run/interrupts.hpp"

#include <atomic>

namespace skerry::workflows {
namespace {

std::atomic<bool> is_asked_to_stop = false;
std::atomic<bool> is_asked_to_save = false;

}  // namespace

Interrupts::Interrupts(double minutes_between_saves)
    : seconds_between_saves_(60 * minutes_between_saves) {
  is_asked_to_stop = false;
  is_asked_to_save = false;
  for (std::size_t k = 0; k < signals.size(); ++k) {
    sigaction(signals[k], nullptr, &earlier_[k]);
    if (signals[k] == SIGHUP && earlier_[k].sa_handler == SIG_IGN) continue;  // as under nohup
    struct sigaction action {};
    action.sa_handler = [](int number) {
      (number == SIGUSR1 ? is_asked_to_save : is_asked_to_stop) = true;
    };
    // The others may come twice: from a batch system and from mpirun.
    action.sa_flags = SA_RESTART | (signals[k] == SIGINT ? SA_RESETHAND : 0);
    sigaction(signals[k], &action, nullptr);
  }
}

Interrupts::~Interrupts() {
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &earlier_[k], nullptr);
}

Interrupts::Action Interrupts::poll(const Communicator& ranks) {
  const bool is_due =
      is_asked_to_save.exchange(false) || since_save_.seconds() >= seconds_between_saves_;
  const Action own = is_asked_to_stop ? Action::save_and_stop
                     : is_due         ? Action::save
                                      : Action::go_on;
  const auto agreed = static_cast<Action>(-ranks.min(-static_cast<std::int64_t>(own)));
  if (agreed == Action::save) since_save_.lap();
  return agreed;
}

bool Interrupts::is_stopping(const Communicator& ranks) {
  return ranks.sum(is_asked_to_stop ? 1 : 0) > 0;
}

}  // namespace skerry::workflows
