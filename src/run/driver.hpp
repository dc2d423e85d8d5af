#pragma once

// What every long run needs, once: the loop, checkpoints, signals, agreement between the ranks,
// progress and the set of outputs.

#include "run/checkpoint.hpp"
#include "run/output_set.hpp"

#include <cmath>

namespace skerry::workflows {

/// What is particular to one model. Times are in its own unit, such as seconds or steps, and are
/// the same on all ranks. The last three calls are collective.
class Simulation {
 public:
  virtual ~Simulation() = default;

  virtual double time() const = 0;

  /// The present for a message, such as "t = 12 s".
  virtual std::string time_text() const = 0;

  /// Whether a run could be continued from the present state.
  virtual bool can_save() const { return true; }

  /// Goes some way towards `limit`, which may be infinite, and not past it. Signals wait for this
  /// call, and mpirun grants a second after SIGTERM, so it should take a small part of one.
  virtual void advance(double limit) = 0;

  /// Describes the checkpoint. The outputs must then hold all steps so far.
  virtual void save(CheckpointWriter& /*checkpoint*/) {}

  /// Writes what is due only at the end. If that fails, the last checkpoint is of the end.
  virtual void finish() {}
};

/// Something that is done at times of its own, on which the steps end. Both calls are collective.
struct Observer {
  std::function<double(double)> next_time;  ///< after the given one; infinite if there is none
  std::function<void()> observe;
};

/// Times that differ by rounding alone, such as 3 * 0.1 and 0.3, are the same.
inline constexpr double time_slack = 1e-12;

/// The first multiple of `every`, which may be infinite, after `time`.
inline double next_multiple(double time, double every) {
  return std::isinf(every) ? every : (std::floor(time / every * (1 + time_slack)) + 1) * every;
}

struct Schedule {
  double stop = 0;         ///< the run ends with the first step that reaches this time
  bool is_early = false;   ///< that is before the model's end, so the run stays unfinished
  bool saves_last = true;  ///< else the end gets a checkpoint only if an earlier time got one
  double minutes_between_checkpoints = 10;  ///< by the wall clock
  double checkpoint_every = HUGE_VAL;       ///< by the model's; the steps do not end on these
};

/// Where the session allows it, SIGINT, SIGTERM, SIGHUP and SIGXCPU stop a run that keeps
/// checkpoints after it has written one, and SIGUSR1 asks for one. A second SIGINT ends the
/// process. Signals are caught for as long as the Driver lives. All calls are collective.
class Driver {
 public:
  /// Claims the files. Make it when the input has been checked and before any output is opened.
  Driver(Session& session, RunFiles files);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  OutputSet& outputs() { return outputs_; }

  /// Steps to the end, writes the last checkpoint and completes the outputs. Observers that are due
  /// together are called in their order. If the run is stopped, throws an Error that says how to
  /// continue it. A simulation that is at the end already is only finished.
  void run(Simulation& simulation, const Schedule& schedule,
           const std::vector<Observer>& observers = {});

  /// Says which of the files named beforehand have been written.
  void report_files() const;

  /// For a simulation to call often within a long piece of work, and save() before one in which it
  /// cannot be saved.
  void stop_if_asked(Simulation& simulation);
  void save(Simulation& simulation) { save(simulation, Occasion::routine); }

 private:
  enum class Occasion { none, routine, signal };
  class Signals;

  bool has_saved() const { return !saved_at_.empty(); }
  bool is_asked_to_stop() const;
  void save(Simulation& simulation, Occasion occasion);
  [[noreturn]] void stop(Simulation& simulation);

  Session& session_;
  OutputSet outputs_;
  std::unique_ptr<Signals> signals_;
  Stopwatch since_save_;
  std::string saved_at_;
  double end_ = HUGE_VAL;  ///< from this time on, a checkpoint is that of a finished run
};

/// Sizes batches of steps so that each takes about a tenth of a second.
class BatchSizer {
 public:
  /// The size of the next batch, given that the last has been done since the last call. The same on
  /// all ranks. Collective.
  std::int64_t next(const Communicator& ranks, std::int64_t most);

 private:
  std::int64_t size_ = 1;
  Stopwatch watch_;
};

}  // namespace skerry::workflows
