#pragma once

// The records of a series, and when each holds.

#include "io/time_text.hpp"
#include "io/ueb/watershed.hpp"

#include <cmath>

namespace skerry::io::ueb {

inline constexpr double instant = 1e-5;  ///< [h], within which two times are the same

/// A record's time as its file has it, in hours since 1970.
struct RecordTime {
  double stamp;
  UtcOffset zone;                 ///< none for the deck's clock
  double begin = NAN, end = NAN;  ///< its bounds, if the file gives them
};

/// Times are hours since the deck's start, on its clock.
struct Schedule {
  struct Interval {
    double begin, end;
    std::int64_t record;
  };

  std::vector<Interval> intervals;  ///< in order, and none overlaps the next
  double spacing = 0;               ///< the most usual length of one [h]

  /// Records that are left out because that of an interval has the same time.
  std::vector<std::pair<std::int64_t, Interval>> repeats;
};

/// A record holds from its stamp until the next is due, and a daily one for its date. The day that
/// a year of 365 days lacks repeats the day before. `times` must not be empty.
Schedule schedule_of(const std::vector<RecordTime>& times, const Deck& deck);

/// The first step, from the deck's start, that starts on the deck's first date. Not above 0.
std::int64_t first_step_of_date(const Deck& deck);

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

  /// The hours for which a record holds.
  double hours_of(std::int64_t record) const { return hours_[record]; }

  void warn(const std::string& warning) { warnings_.push_back(warning); }

 private:
  Schedule schedule_;
  std::vector<double> hours_;
  std::vector<std::string> warnings_;
  std::string clock_note_;
};

/// The input must be a series. `cells` and `watershed` must outlive the result.
std::unique_ptr<Records> open_records(const Deck& deck, int input, const Watershed& watershed,
                                      const Cells& cells);

}  // namespace skerry::io::ueb
