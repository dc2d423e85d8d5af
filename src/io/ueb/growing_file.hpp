#pragma once

#include "core/calendar.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace skerry::io::ueb {

/// How much an output holds, and a checksum of that. A restart notes it, so that the run that
/// continues can tell whether a file is the one to extend.
struct Written {
  std::int64_t amount = 0;  ///< bytes or records
  std::uint32_t checksum = 0;

  /// Nothing yet, of an output with this meaning.
  static Written start(const std::string& meaning);

  void add(const void* data, std::int64_t bytes);

  bool operator==(const Written& other) const {
    return amount == other.amount && checksum == other.checksum;
  }
};

/// Whether there is a file that may hold an output's steps from before `time`. It does not if it is
/// empty, or is an output that starts later.
bool may_hold_steps_before(const std::string& path, Time time);

/// An output that grows with the run, and appears on commit().
class GrowingFile {
 public:
  virtual ~GrowingFile() = default;

  Written written() const { return written_; }

  /// Leaves what it has so far under OutputFile::partial_name().
  virtual void keep_partial() = 0;
  virtual void commit() = 0;

 protected:
  explicit GrowingFile(const std::string& meaning) : written_(Written::start(meaning)) {}

  /// Which of the two names of `path` holds `earlier`, if any. `measure` reads that much of a file
  /// into a Written, and throws InputError if it cannot.
  std::optional<std::string> find_earlier(
      const std::string& path, const Written& earlier,
      const std::function<void(const std::string&, Written&)>& measure) const;

  Written written_;
};

}  // namespace skerry::io::ueb
