#pragma once

#include <skerry/core/backend.hpp>
#include <skerry/core/communicator.hpp>
#include <skerry/core/runtime.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace skerry::workflows {

/// Where jobs run, and who hears from them. Any callback may be empty. All are called on the thread
/// that runs the job, those that report only on rank 0, and none may throw.
struct SessionOptions {
  using LineCallback = std::function<void(const std::string& line)>;

  /// "cuda", "hip", "openmp" or "serial". If empty, $SKERRY_BACKEND counts; or else each job takes
  /// the GPU if it is large enough to repay its start, and says so.
  std::string backend;
  int threads = 0;  ///< as in RuntimeOptions; ranks on one host share its cores
  int device = -1;  ///< GPU number; -1 chooses by the rank on its host

  LineCallback on_message;  ///< what was read, done and written
  LineCallback on_warning;  ///< if empty, warnings are found only in Session::warnings()
  LineCallback on_timing;   ///< rows of the table of times; setting it turns on the finer timers

  /// The share of `task` that is done, from 0 to 1, at most five times a second. After any such
  /// call, a last one with 1 says that the task has ended, completed or not.
  std::function<void(const std::string& task, double fraction)> on_progress;

  /// Polled between pieces of work. Once it is true on any rank, the job writes its checkpoint, if
  /// it keeps one, and throws Error.
  std::function<bool()> should_stop;

  /// Whether a long run may catch SIGINT, SIGTERM, SIGHUP, SIGXCPU and SIGUSR1 to write its
  /// checkpoint. Otherwise the program's signal handlers are left alone.
  bool handles_signals = false;

  /// Whether the GPU is left alone until a job needs it, for a program that does not use it itself.
  bool defers_gpu = false;
};

/// The backend, ranks and callbacks that any number of jobs share, one job at a time.
class Session {
 public:
  /// Starts Kokkos, unless the program has; threads and device count only then. Kokkos cannot start
  /// twice, so a program that makes one Session after another keeps a Runtime alive across them.
  /// `ranks` is this process alone, Communicator::world() or Communicator::of(). Collective. Throws
  /// InputError for a backend, thread count or device that cannot be had.
  explicit Session(SessionOptions options = {}, Communicator ranks = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const SessionOptions& options() const { return options_; }

  /// That of the present or the last job, ready for use. Throws Error if its GPU cannot be had.
  Backend backend() const;

  const Communicator& ranks() const { return ranks_; }
  bool is_root() const { return ranks_.rank() == 0; }

  /// The warnings of all jobs so far, on rank 0.
  const std::vector<std::string>& warnings() const;

  /// Gives on_timing the time of each phase since the last report.
  void report_timings();

  // The rest is for those who write a job.

  /// Whether the user has left the backend to each job.
  bool has_free_backend() const { return has_free_backend_; }

  /// Takes this one from now on, if the choice is free. A GPU starts while the caller goes on.
  void use_backend(Backend backend);

  /// backend(), without waiting for that start.
  Backend chosen_backend() const { return backend_; }

  bool is_timed() const { return static_cast<bool>(options_.on_timing); }

  /// Runs `work` on rank 0. If it throws, every rank does. Collective.
  void on_root(const std::function<void()>& work) const;

  /// Such as "skerry 0.1.0, backend cuda", for outputs to record.
  std::string origin() const;

  // Only rank 0's lines reach the callbacks.
  void say(const std::string& line) const;
  void warn(const std::string& line) const;
  void say_timing(const std::string& line) const;

  /// Warns of the lines of all ranks, each once. Collective.
  void warn_all(const std::vector<std::string>& lines) const;

  /// Whether should_stop is true on this rank.
  bool is_stop_requested() const { return options_.should_stop && options_.should_stop(); }

  /// Throws Error on every rank if a stop is requested on any. Collective.
  void stop_if_requested() const;

  /// Counts the time since the last call towards `phase`.
  void end_phase(const std::string& phase);

 private:
  struct State;

  SessionOptions options_;
  Communicator ranks_;
  Backend backend_ = Backend::serial;
  bool has_free_backend_ = false;
  std::unique_ptr<State> state_;
};

}  // namespace skerry::workflows
