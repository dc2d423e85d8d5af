#pragma once

#include "io/ueb/series.hpp"
#include "snow/runner.hpp"
#include "workflows/snow/case.hpp"

namespace skerry::workflows {

/// Which steps to take. They count from the start of the first run, across restarts.
struct Span {
  snow::detail::Timeline timeline;
  std::int64_t deck_start, deck_end;
  std::int64_t first, last;  ///< the step `last` is not taken

  /// The first step that starts on this calendar day or later.
  std::int64_t day_start(int day) const { return timeline.step_from({day, 0}); }
};

/// The lowest and the highest air temperature of a calendar day: one value each, or by cell.
struct DayExtremes {
  std::vector<double> lowest, highest;
};

/// A deck's forcing for some of its cells, as the model takes it.
class DeckForcing {
 public:
  /// Reads all the records that the span needs. Throws InputError, naming file and place, for the
  /// first that is missing or impossible. `earlier` is of the first day's steps before the deck's.
  DeckForcing(const SnowCase& snow_case, io::ueb::Cells cells, const Span& span,
              DayExtremes earlier = {}, bool has_host = false);

  /// Whether the deck leaves an input to the host, so that read() does not give it. With Ta go
  /// the day's extremes, unless they are series.
  bool is_hosted(snow::Input input) const;

  const snow::detail::InputShapes& shapes() const { return shapes_; }
  std::vector<std::string> warnings() const;

  /// Calls set(input, record, values) for each record that these steps read. Records count from the
  /// first step's.
  void read(std::int64_t first, std::int64_t count,
            const std::function<void(snow::Input, int, const double*)>& set);

  /// The extremes of the day of a step, as far as its records go. Not with daily records.
  DayExtremes extremes(std::int64_t step) { return known_extremes(span_.timeline[step].day).first; }

 private:
  bool is_used(snow::Input input) const;
  std::optional<io::ueb::Series>& series(snow::Input input) {
    return series_[static_cast<int>(input)];
  }
  void check(snow::Input input);
  void choose_shapes();

  /// Takes in the temperature of a step outside the deck's period, if it has one. UEB does not.
  bool widen_if_known(DayExtremes& extremes, std::int64_t step);

  /// The day's extremes, and the number of its last steps that have no temperature.
  std::pair<DayExtremes, int> known_extremes(int day);

  const DayExtremes& day_range(std::int64_t step);
  const double* values(snow::Input input, std::int64_t step);

  const SnowCase& case_;
  io::ueb::Cells cells_;
  Span span_;
  DayExtremes earlier_;
  bool has_host_;
  std::array<std::optional<io::ueb::Series>, snow::input_count> series_;
  snow::detail::InputShapes shapes_;
  std::optional<int> day_;
  DayExtremes range_;  ///< of that day
  std::vector<double> merged_;
};

}  // namespace skerry::workflows
