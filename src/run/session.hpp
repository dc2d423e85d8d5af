#pragma once

#include "core/timers.hpp"

#include <skerry/core/backend.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/runtime.hpp>

#include <optional>
#include <string>

namespace skerry::workflows {

/// The flags that every subcommand takes.
struct CommonOptions {
  std::string backend;  ///< empty for the fastest
  int threads = 0;
  int device = -1;
  bool timings = false;
  bool quiet = false;
};

/// One run of a subcommand: its backend, its ranks, and its voice. Only rank 0 speaks.
class Session {
 public:
  /// Starts Kokkos. Collective.
  Session(CommonOptions options, Communicator ranks);

  Backend backend() const { return backend_; }
  const Communicator& ranks() const { return ranks_; }
  bool is_root() const { return ranks_.rank() == 0; }
  bool shows_progress() const;
  bool is_timed() const { return options_.timings; }

  /// Runs `work` on rank 0. If it throws, every rank does. Collective.
  void on_root(const std::function<void()>& work) const {
    ranks_.together([&] {
      if (is_root()) work();
    });
  }

  /// Such as "skerry 0.1.0, backend cuda", for outputs to record.
  std::string origin() const;

  /// A line on stdout, unless --quiet.
  void say(const std::string& line) const;
  void warn(const std::string& line) const;

  /// The lines of all ranks, each once. Collective.
  void warn_all(const std::vector<std::string>& lines) const;

  /// Counts the time since the last call towards `phase`.
  void end_phase(const std::string& phase) { times_.add(phase, watch_.lap()); }

  /// On stderr, if --timings.
  void report_timings() const;

 private:
  CommonOptions options_;
  Communicator ranks_;
  Backend backend_ = Backend::serial;
  Stopwatch watch_;
  PhaseTimes times_;
  std::optional<Runtime> runtime_;
};

/// A bar with the time left, on a terminal only. It goes when the object does.
class Progress {
 public:
  Progress(const Session& session, std::string title, double total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(double amount);

 private:
  bool enabled_;
  std::string title_;
  double total_;
  double done_ = 0;
  double drawn_at_ = 0;
  Stopwatch watch_;
};

}  // namespace skerry::workflows
