#pragma once

// The daily series that one file holds: a table's for one place, or a grid's for each unit.

#include "io/units.hpp"
#include "workflows/basin/terrain.hpp"

namespace skerry::workflows::basins {

enum class Element {
  highest,  ///< the extremes come first, since their names often go with the mean's
  lowest,
  temperature,
  precipitation,
  pet,
  daylight_shortwave,  ///< the mean over the hours of daylight, as Daymet's
  shortwave,
  sunshine_share,
  sunshine_hours,
  vapour_pressure,
  humidity,
  dew_point,
  wind,
  swe,
  depth,
  cover
};
inline constexpr int weather_elements = static_cast<int>(Element::swe);

struct ElementInfo {
  const char* title;
  std::vector<std::string> names;  ///< of columns and variables, and CF's standard names
  std::vector<std::string> units;  ///< the first is that of a Series; a second is its daily rate
  bool is_amount;                  ///< the first unit is then a total over a record's step
  basin::Interval possible;        ///< for a day
};

const ElementInfo& info_of(Element element);

/// Whether a basin cannot do without it, so that a unit which is not understood is an error.
inline bool is_essential(Element element) { return element <= Element::precipitation; }

struct Series {
  int first_day = 0;
  int places = 1;
  std::vector<float> values;  ///< [day][place]; NaN if missing
  std::string source;         ///< the column or the variable

  Period period() const {
    return {first_day, first_day + static_cast<int>(values.size() / places)};
  }
  float at(int day, int place) const {
    return values[std::int64_t{day - first_day} * places + min(place, places - 1)];
  }
};

struct Record {
  std::string path;
  std::map<Element, Series> series;
  std::vector<double> heights;  ///< that it is valid at: none, one, or one for each unit [m]
  bool has_own_height = false;  ///< else it takes those of the ground under it
  std::optional<std::array<double, 2>> position;  ///< longitude and latitude
  std::vector<std::string> unused;  ///< what it has of the weather in a unit that is not understood
};

/// What the readers need to know.
struct RecordContext {
  const Terrain& terrain;
  double utc_offset;  ///< of the days

  /// Days, in order, before which nothing may depend on what is recorded from then on.
  std::vector<int> issues;
};

/// Gathers records at any times, daily or finer, into days.
class DailyValues {
 public:
  /// `hours` count from 1970 on the days' clock. `place` starts a message. Throws InputError for
  /// times that repeat, or are over a day apart.
  DailyValues(const std::vector<double>& hours, int places, std::string place);

  bool is_daily() const { return records_a_day_ == 1; }

  void add(std::size_t record, const double* values);

  /// Sets an element, and for a temperature that is finer than a day also the extremes. `is_rate`
  /// says that an amount was added in its second unit. Throws InputError for a running total.
  void put(Element element, bool is_rate, const std::string& source, Record& record) const;

 private:
  struct Sums {
    double sum = 0, lowest = HUGE_VAL, highest = -HUGE_VAL;
    int count = 0;
  };

  std::vector<int> days_;  ///< by record, from first_day_
  int places_, first_day_ = 0;
  double step_hours_ = 24, records_a_day_ = 1;
  std::string place_;
  std::vector<Sums> sums_;         ///< [day][place]
  double last_ = NAN, total_ = 0;  ///< of the first place
  std::int64_t rises_ = 0, falls_ = 0;
};

/// Whether the file is NetCDF.
bool is_grid_file(const std::string& path);

/// The weather of a table, or of a report of the NRCS. Throws InputError.
Record read_table(const std::string& path, const RecordContext& context);

/// The weather of a NetCDF file, or else just the `snow`. Throws InputError.
Record read_grid(const std::string& path, const RecordContext& context,
                 std::optional<Element> snow = {});

}  // namespace skerry::workflows::basins
