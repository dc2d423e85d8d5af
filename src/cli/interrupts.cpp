#include "cli/interrupts.hpp"

#include <atomic>

namespace skerry::cli {
namespace {

std::atomic<bool> is_asked_to_stop = false;

void catch_signal(int number, int flags, struct sigaction& earlier) {
  struct sigaction action {};
  action.sa_handler = [](int) { is_asked_to_stop = true; };
  action.sa_flags = SA_RESTART | flags;
  sigaction(number, &action, &earlier);
}

}  // namespace

Interrupts::Interrupts(double minutes_between_saves)
    : seconds_between_saves_(60 * minutes_between_saves) {
  is_asked_to_stop = false;
  catch_signal(SIGINT, SA_RESETHAND, earlier_interrupt_);
  catch_signal(SIGTERM, 0, earlier_terminate_);  // a batch system and mpirun may each send one
}

Interrupts::~Interrupts() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
}

Interrupts::Action Interrupts::poll(const Communicator& ranks) {
  const Action own = is_asked_to_stop                                  ? Action::save_and_stop
                     : since_save_.seconds() >= seconds_between_saves_ ? Action::save
                                                                       : Action::go_on;
  const auto agreed = static_cast<Action>(-ranks.min(-static_cast<std::int64_t>(own)));
  if (agreed == Action::save) since_save_.lap();
  return agreed;
}

bool Interrupts::is_stopping(const Communicator& ranks) {
  return ranks.sum(is_asked_to_stop ? 1 : 0) > 0;
}

}  // namespace skerry::cli
