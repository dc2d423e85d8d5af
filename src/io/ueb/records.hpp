#pragma once

#include "io/ueb/schedule.hpp"
#include "io/ueb/watershed.hpp"

namespace skerry::io::ueb {

/// The records of one input in the order of its files, in UEB's unit. Every call throws InputError
/// for what it cannot read.
class Records {
 public:
  virtual ~Records() = default;

  const Schedule& schedule() const { return schedule_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// One value, or one for each cell. Valid until the next call.
  virtual const double* operator[](std::int64_t record) = 0;

  /// Says that these records are wanted next, more than once.
  virtual void prefer(std::int64_t /*first*/, std::int64_t /*last*/) {}

  /// Where a value stands, to start a message with.
  virtual std::string place(std::int64_t record, std::optional<std::int64_t> cell) = 0;

  /// Throws InputError if the record's line holds no number.
  virtual void require_value(std::int64_t /*record*/) const {}

  /// Why its times are not as the file writes them, to end a message with. Mostly empty.
  const std::string& clock_note() const { return clock_note_; }

 protected:
  void set_times(const std::vector<RecordTime>& times, const Deck& deck);

  /// For which a record holds.
  double hours_of(std::int64_t record) const { return hours_[record]; }

  void warn(const std::string& warning) { warnings_.push_back(warning); }

 private:
  Schedule schedule_;
  std::vector<double> hours_;
  std::vector<std::string> warnings_;
  std::string clock_note_;
};

/// Of an input that is a series. `cells` and `watershed` must outlive the result.
std::unique_ptr<Records> open_records(const Deck& deck, int input, const Watershed& watershed,
                                      const Cells& cells);

}  // namespace skerry::io::ueb
