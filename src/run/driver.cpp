#include "run/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace skerry::workflows {
namespace {

std::atomic<bool> got_stop_signal = false;
std::atomic<bool> got_save_signal = false;

}  // namespace

/// Catches the signals while it lives, and then puts back the handlers that it found.
class Driver::Signals {
 public:
  Signals() {
    got_stop_signal = got_save_signal = false;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      sigaction(numbers[k], nullptr, &earlier_[k]);
      if (numbers[k] == SIGHUP && earlier_[k].sa_handler == SIG_IGN) continue;  // as under nohup
      struct sigaction action {};
      action.sa_handler = [](int number) {
        (number == SIGUSR1 ? got_save_signal : got_stop_signal) = true;
      };
      // The others may come twice: from a batch system and from mpirun.
      action.sa_flags = SA_RESTART | (numbers[k] == SIGINT ? SA_RESETHAND : 0);
      sigaction(numbers[k], &action, nullptr);
    }
  }
  ~Signals() {
    for (std::size_t k = 0; k < numbers.size(); ++k) sigaction(numbers[k], &earlier_[k], nullptr);
  }

 private:
  static constexpr std::array<int, 5> numbers = {SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR1};
  std::array<struct sigaction, numbers.size()> earlier_ = {};
};

Driver::Driver(Session& session, RunFiles files)
    : session_(session), outputs_(session, std::move(files)) {
  if (session.options().handles_signals && !outputs_.checkpoint_path().empty())
    signals_ = std::make_unique<Signals>();
}

Driver::~Driver() = default;

void Driver::run(Simulation& simulation, const Schedule& schedule,
                 const std::vector<Observer>& observers) {
  std::optional<Progress> progress(std::in_place, session_, "Stepping",
                                   schedule.stop - simulation.time());
  end_ = schedule.is_early ? HUGE_VAL : schedule.stop;
  std::vector<double> due(observers.size());
  Occasion wanted = Occasion::none;
  while (simulation.time() < schedule.stop) {
    const double before = simulation.time();
    double limit = HUGE_VAL;
    for (std::size_t k = 0; k < due.size(); ++k)
      limit = std::min(limit, due[k] = observers[k].next_time(before));
    simulation.advance(limit);
    const double now = simulation.time();
    for (std::size_t k = 0; k < due.size(); ++k) {
      if (now >= due[k] * (1 - time_slack)) observers[k].observe();
    }
    progress->advance(now - before);
    if (now >= schedule.stop) break;

    if ((signals_ && got_save_signal.exchange(false)) ||
        since_save_.seconds() >= 60 * schedule.minutes_between_checkpoints ||
        now >= next_multiple(before, schedule.checkpoint_every))
      wanted = std::max(wanted, Occasion::routine);
    if (is_asked_to_stop()) wanted = Occasion::signal;
    wanted = static_cast<Occasion>(session_.ranks().max(static_cast<std::int64_t>(wanted)));
    if (wanted == Occasion::signal) stop(simulation);
    if (wanted == Occasion::none || !simulation.can_save()) continue;
    save(simulation);
    wanted = Occasion::none;
  }
  progress.reset();
  const bool saves_last = schedule.saves_last || schedule.is_early || has_saved();
  if (saves_last) save(simulation);
  try {
    simulation.finish();
  } catch (const Error& error) {
    const bool is_on_all_ranks =
        session_.ranks().size() == 1 || dynamic_cast<const SharedByRanks*>(&error) != nullptr;
    if (!is_on_all_ranks || outputs_.checkpoint_path().empty()) throw;
    if (!saves_last) save(simulation);
    throw Shared<Error>(fmt::format("{}; to finish, run the same command with --restart {}",
                                    error.what(), outputs_.checkpoint_path()));
  }
  session_.on_root([&] { outputs_.commit(has_saved()); });
  session_.end_phase("write");
}

void Driver::report_files() const {
  const RunFiles& files = outputs_.files();
  std::vector<std::string> paths(files.outputs.size());
  for (std::size_t k = 0; k < paths.size(); ++k) paths[k] = outputs_.path(files.outputs[k]);
  if (outputs_.has_folder() && paths.size() > 10)
    paths = {fmt::format("{} files in {}", paths.size(), files.folder)};
  if (has_saved()) paths.push_back(outputs_.checkpoint_path());
  paths.insert(paths.end(), files.elsewhere.begin(), files.elsewhere.end());
  for (const std::string& path : paths) {
    if (!path.empty()) session_.say("Wrote     " + path);
  }
}

bool Driver::is_asked_to_stop() const {
  return (signals_ && got_stop_signal) || session_.is_stop_requested();
}

void Driver::stop_if_asked(Simulation& simulation) {
  if (session_.ranks().max(is_asked_to_stop() ? 1 : 0) != 0) stop(simulation);
}

void Driver::save(Simulation& simulation, Occasion occasion) {
  if (outputs_.checkpoint_path().empty()) return;
  const io::netcdf::StoredFormat& format = outputs_.files().format;
  CheckpointWriter checkpoint;
  checkpoint.texts = {{"format", format.name}, {"source", session_.origin()}};
  checkpoint.numbers = {{"format_version", format.version},
                        {"finished", simulation.time() >= end_}};
  simulation.save(checkpoint);
  // A checkpoint follows the outputs that it counts on to the disk, unless SIGKILL is near.
  BackgroundWork outputs_to_disk;
  session_.on_root([&] {
    checkpoint.texts.emplace_back("outputs", outputs_.keep_partial());
    if (occasion != Occasion::signal) outputs_to_disk = outputs_.sync_partial();
  });
  checkpoint.write(session_, outputs_.checkpoint_path(), outputs_to_disk);
  if (occasion == Occasion::signal) session_.on_root([&] { outputs_.sync_partial().wait(); });
  saved_at_ = simulation.time_text();
  since_save_.lap();
  session_.end_phase("write restart");
}

void Driver::stop(Simulation& simulation) {
  if (simulation.can_save()) save(simulation, Occasion::signal);
  if (!has_saved()) throw Shared<Error>("interrupted at " + simulation.time_text());
  session_.on_root([&] { outputs_.set_aside_stale(true); });
  throw Shared<Error>(
      fmt::format("interrupted at {}; to continue, run the same command with --restart {}",
                  saved_at_, outputs_.checkpoint_path()));
}

std::int64_t BatchSizer::next(const Communicator& ranks, std::int64_t most) {
  constexpr double wanted_seconds = 0.1;
  const double growth = std::min(wanted_seconds / (watch_.lap() + 1e-9), 2.0);
  const auto own = static_cast<std::int64_t>(std::round(static_cast<double>(size_) * growth));
  return size_ = ranks.min(std::clamp<std::int64_t>(own, 1, most));
}

}  // namespace skerry::workflows
