#pragma once

// What jobs use beside the Session: progress, and the checks of their options.

#include "core/timers.hpp"

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>
#include <string>

namespace skerry::workflows {

/// Feeds SessionOptions::on_progress. The task ends when the object does.
class Progress {
 public:
  Progress(const Session& session, std::string task, double total)
      : session_(session), task_(std::move(task)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(double amount);

 private:
  const Session& session_;
  std::string task_;
  double total_;
  double done_ = 0;
  std::optional<Stopwatch> since_report_;
};

// These name the option by its flag, and pass one that is not set. All ranks hold the same options,
// so their InputError is SharedByRanks.

/// A finite number above 0.
void require_positive(const char* flag, std::optional<double> value);
void require_within(const char* flag, std::optional<double> value, double least, double most);

/// One of `choices` in any letter case, returned as spelt there. Empty text stays empty.
std::string require_choice(const char* flag, const std::string& value,
                           const std::vector<std::string>& choices);

/// Throws `message` unless `holds`: for an option that is required, or needs or excludes another.
void require_option(bool holds, const std::string& message);

}  // namespace skerry::workflows
