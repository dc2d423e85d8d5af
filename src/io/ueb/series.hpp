#pragma once

// A deck's forcing: the records of a series, when each holds, and their values on the steps.

#include "io/ueb/deck.hpp"

#include <cmath>

namespace skerry::io::ueb {

inline constexpr double instant = 1e-5;  ///< [h], within which two times are the same

/// The longest gap that is interpolated [h]. Longer ones would lose the day's cycle, or the passing
/// of a storm.
inline double longest_gap(double spacing) { return spacing < 24 ? 12 : 72; }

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

/// The records of one input in the order of its files, in UEB's unit. Every call throws InputError
/// for what it cannot read.
class Records {
 public:
  virtual ~Records() = default;

  /// One value, or one for each cell. Valid until the next call.
  virtual const double* operator[](std::int64_t record) = 0;

  /// Says that these records are wanted next, more than once.
  virtual void prefer(std::int64_t /*first*/, std::int64_t /*last*/) {}

  /// Where a value stands, to start a message with.
  virtual std::string place(std::int64_t record, std::optional<std::int64_t> cell) = 0;

  /// Throws InputError if the record's line holds no number.
  virtual void require_value(std::int64_t /*record*/) const {}

  Schedule schedule;
  std::vector<std::string> warnings;

  /// Why its times are not as the file writes them, to end a message with. Mostly empty.
  std::string clock_note;

 protected:
  void set_times(const std::vector<RecordTime>& times, const Deck& deck);

  std::vector<double> hours_;  ///< for which each record holds
};

/// The input must be a series. `cells` and `watershed` must outlive the result.
std::unique_ptr<Records> open_records(const Deck& deck, int input, const Watershed& watershed,
                                      const Cells& cells);

/// One input on the deck's steps, which count from its start. A value is the mean of the records
/// over its steps; Tmin and Tmax take the extreme. Every call throws InputError for what it cannot
/// read.
class Series {
 public:
  /// `deck`, `cells` and `watershed` must outlive the series.
  Series(const Deck& deck, int input, const Watershed& watershed, const Cells& cells);

  bool is_by_cell() const { return source_.kind == Source::Kind::netcdf; }
  std::int64_t width() const { return width_; }

  /// Above 1 with daily records, and for radiation whose records are longer than a step.
  int steps_per_value() const { return steps_per_value_; }

  /// How many earlier steps have had the value that holds in this one.
  int steps_done(std::int64_t step) const;

  /// One value, or one for each cell. Valid until the next call.
  const double* operator[](std::int64_t step);

  /// Whether records cover the whole step, which may lie outside the deck's period.
  bool has(std::int64_t step) const;

  /// Keeps the records of these steps in memory together, if they fit.
  void prefer(std::int64_t first, std::int64_t last);

  struct Record {
    std::int64_t index;
    double begin, end;  ///< [h since the deck's start]
    const double* values;
  };

  /// Calls `check` for each record that these steps need, and throws InputError if one is missing,
  /// or two of one time differ. A short gap is interpolated instead, with a warning.
  void require(std::int64_t first, std::int64_t last,
               const std::function<void(const Record&)>& check);

  /// Where a value stands, to start a message with.
  std::string place(std::int64_t record, std::int64_t cell) const;

  /// Warnings about the records read so far.
  std::vector<std::string> warnings() const {
    return records_ ? records_->warnings : std::vector<std::string>{};
  }

 private:
  using Interval = Schedule::Interval;

  const std::vector<Interval>& intervals() const { return records_->schedule.intervals; }

  /// The hours since the deck's start that the value of this step covers.
  std::pair<double, double> hours_of(std::int64_t step) const;

  /// The first interval that ends after this time.
  std::size_t interval_after(double hours) const;

  std::string time_text(double hours) const;
  void choose_steps();
  void require_bridge(const Interval& before, const Interval& after);
  void require_equal_repeats(double begin, double end);
  void add(std::int64_t record, double weight, bool is_first);

  const Deck& deck_;
  const Source& source_;
  int input_;
  std::int64_t width_;
  double dt_;                         ///< [h]
  std::unique_ptr<Records> records_;  ///< null for a constant
  int steps_per_value_ = 1;
  std::int64_t origin_ = 0;  ///< a step at which a value starts
  bool has_gap_ = false;
  std::vector<double> mean_;
};

}  // namespace skerry::io::ueb
