#pragma once

#include "io/ueb/records.hpp"

namespace skerry::io::ueb {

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
  std::vector<std::string> warnings() const;

 private:
  using Interval = Schedule::Interval;

  const std::vector<Interval>& intervals() const { return records_->schedule().intervals; }

  /// The hours since the deck's start that the value of this step covers.
  std::pair<double, double> hours_of(std::int64_t step) const;

  /// The first interval that ends after this time.
  std::size_t interval_after(double hours) const;

  std::string time_text(double hours) const;
  void choose_steps();
  void require_bridge(const Interval& before, const Interval& after, bool is_first);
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
  std::vector<double> mean_;
  std::vector<std::string> warnings_;
};

}  // namespace skerry::io::ueb
