#include "core/text.hpp"
#include "io/text_series.hpp"
#include "io/ueb/series.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace skerry::io::ueb {
namespace {

constexpr double missing_value = -9999;

/// UEB's unit for an input, or that of its total over a record if `written` is of such a kind: mm
/// for precipitation, or J/m2 for radiation.
struct InputUnit {
  InputUnit(int input, const std::string& written) : name(input_units.at(input)) {
    const std::size_t per_hour = name.rfind("/h");
    is_total = per_hour != std::string::npos && find_conversion(written, name.substr(0, per_hour));
    if (is_total) name.resize(per_hour);
  }

  std::string name;
  bool is_total = false;
};

/// Whether a relative humidity that is said to be in per cent is a fraction after all, as in UEB's
/// own test case. No air is this dry throughout.
constexpr bool is_fraction(double highest_percent) { return highest_percent <= 1.5; }

/// The records of a text series, all in memory.
class TextRecords : public Records {
 public:
  TextRecords(const Deck& deck, int input) : path_(deck.sources.at(input).files.at(0)) {
    DeckFile file(path_);
    const double last_step = hours_between({}, deck.end) - 24.0 / deck.steps_per_day;
    TextSeries series(file, input_codes.at(input), 1, false, last_step - 1e-2);
    SKERRY_REQUIRE(!series.rows.empty(),
                   path_ << ": no line holds year, month, day, hour and a value");
    const std::size_t named = series.heading.find(input_codes.at(input)).value_or(0);
    const std::size_t column =
        named > series.value_column && series.is_filled(named) ? named : series.value_column;
    set_times(times(series, deck), deck);
    for (const TextSeries::Row& row : series.rows) {
      lines_.push_back(row.line);
      values_.push_back(series.number(row, column));
    }
    errors_ = std::move(series.errors);
    convert(series, column, input);
  }

  const double* operator[](std::int64_t record) override { return &values_[record]; }

  std::string place(std::int64_t record, std::optional<std::int64_t> /*cell*/) override {
    return fmt::format("{}, line {}", path_, lines_[record]);
  }

  void require_value(std::int64_t record) const override {
    const auto found = errors_.find(lines_[record]);
    if (found != errors_.end() && std::isnan(values_[record])) throw InputError(found->second);
  }

 private:
  /// Hours that run from 1 to 24 mark the end of their records.
  static std::vector<RecordTime> times(const TextSeries& series, const Deck& deck) {
    const std::vector<TextSeries::Row>& rows = series.rows;
    const double spacing = rows.size() > 1 ? rows[1].hours - rows[0].hours : 0;
    const Time first = time_at(0, rows[0].hours);
    const bool marks_ends = series.has_hour_24 && !series.has_hour_0 &&
                            std::fabs(first.hour - spacing) < 1e-2 &&
                            std::fabs(hours_between(deck.start, first)) > 1e-2;
    TimeZone zone = series.heading.zone();
    std::vector<RecordTime> all;
    all.reserve(rows.size());
    for (const TextSeries::Row& row : rows)
      all.push_back(
          {row.hours - (marks_ends ? spacing : 0), zone.offset_at(time_at(0, row.hours))});
    return all;
  }

  void convert(const TextSeries& series, std::size_t column, int input) {
    const auto suits = [&](const std::string& text) {
      return find_conversion(text, InputUnit(input, text).name).has_value();
    };
    const bool is_last = !series.is_filled(column + 1);
    std::string written = series.heading.unit(column, is_last, suits);
    if (written.empty()) written = series.title.unit(column, is_last, suits);
    if (written.empty()) return;
    const InputUnit unit(input, written);
    const std::string place = series.heading_place + ": " + input_codes.at(input);
    const Conversion convert = conversion(written, unit.name, place);
    const auto is_small = [](double value) { return !std::isfinite(value) || is_fraction(value); };
    if (input == humidity_input && std::all_of(values_.begin(), values_.end(), is_small)) return;
    for (std::size_t row = 0; row < values_.size(); ++row) {
      if (values_[row] == missing_value) continue;
      values_[row] = convert(values_[row]) / (unit.is_total ? hours_[row] : 1);
    }
    if (convert.changes_values()) {
      warnings.push_back(fmt::format("{} is converted from {} to {}{}", place, excerpt(written),
                                     unit.name, unit.is_total ? " a record" : ""));
    }
  }

  std::string path_;
  std::vector<std::int64_t> lines_;
  std::vector<double> values_;
  std::map<std::int64_t, std::string> errors_;  ///< by line
};

/// Holds only a window of one file's records, and is fastest when they are asked for in order.
class NetcdfRecords : public Records {
 public:
  NetcdfRecords(const Deck& deck, int input, const Watershed& watershed, const Cells& cells)
      : source_(deck.sources.at(input)), input_(input), watershed_(watershed), cells_(cells) {
    std::vector<RecordTime> times;
    for (std::size_t index = 0; index < source_.files.size(); ++index) {
      named_at(source_.place, [&] {
        open_variable(index);
        add_times(deck, times);
      });
      starts_.push_back(static_cast<std::int64_t>(times.size()));
    }
    SKERRY_REQUIRE(!times.empty(), source_.place << ": " << source_.files[0] << ": "
                                                 << source_.variable << " has no records");
    set_times(times, deck);
    const double deck_hours = hours_between(deck.start, deck.end);
    for (const Schedule::Interval& interval : schedule.intervals) {
      if (interval.end > 0 && interval.begin < deck_hours)
        needed_ = std::max(needed_, interval.record + 1);
    }
  }

  const double* operator[](std::int64_t record) override {
    if (record < first_ || record >= last_) {
      select_file(file_of(record));
      const bool goes_back = record == first_ - 1;  // as in a file whose times fall
      move_window(goes_back ? std::max(starts_[index_], record + 1 - window_) : record, record);
    }
    return values_.data() + (record - first_) * width();
  }

  void prefer(std::int64_t first, std::int64_t last) override {
    if ((first >= first_ && last <= last_) || file_of(first) != file_of(last - 1)) return;
    select_file(file_of(first));
    if (last - first <= window_) move_window(first, last - 1);
  }

  std::string place(std::int64_t record, std::optional<std::int64_t> cell) override {
    const std::size_t index = file_of(record);
    return fmt::format("{}, {} at {} {}{}", source_.files[index], source_.variable, source_.time,
                       record - starts_[index],
                       cell ? ", " + watershed_.describe(cells_[*cell]) : "");
  }

 private:
  std::int64_t width() const { return static_cast<std::int64_t>(cells_.size()); }

  std::size_t file_of(std::int64_t record) const {
    return std::upper_bound(starts_.begin(), starts_.end(), record) - starts_.begin() - 1;
  }

  void open_variable(std::size_t index) {
    selection_.reset();
    variable_.reset();
    file_ = std::make_unique<netcdf::Reader>(source_.files[index]);
    for (const netcdf::Dimension& dimension : file_->require(source_.variable).dimensions) {
      if (source_.time.empty() && netcdf::read_time_axis(*file_, dimension.name))
        source_.time = dimension.name;
    }
    SKERRY_REQUIRE(!source_.time.empty() || input_ == pressure_input,
                   file_->path() << ": " << source_.variable
                                 << " has no dimension with times; name one with the tag T");
    variable_.emplace(*file_, source_.variable, watershed_, source_.time);
    index_ = index;
  }

  /// A file without times has a record a step, or a day, from where the files before it end.
  void add_times(const Deck& deck, std::vector<RecordTime>& times) const {
    if (source_.time.empty()) {  // a map that always holds
      const double start = 24.0 * (deck.start.day - 1);
      return times.push_back({start, {}, start, 24.0 * (deck.end.day + 2)});
    }
    const auto axis = netcdf::read_time_axis(*file_, variable_->time_name());
    const double spacing = deck.has_daily_records ? 24 : 24.0 / deck.steps_per_day;
    const RecordTime next = times.empty()
                                ? RecordTime{24.0 * deck.start.day + deck.start.hour, {}}
                                : RecordTime{times.back().stamp + spacing, times.back().zone};
    for (std::int64_t k = 0; k < variable_->records(); ++k) {
      times.push_back(axis ? RecordTime{axis->times[k], axis->zone}
                           : RecordTime{next.stamp + static_cast<double>(k) * spacing, next.zone});
      if (axis && !axis->bounds.empty())
        std::tie(times.back().begin, times.back().end) =
            std::minmax(axis->bounds[2 * k], axis->bounds[2 * k + 1]);
    }
  }

  /// Judges by the first record of the whole watershed, so that every rank decides alike.
  bool holds_fractions() const {
    const std::vector<double> values = variable_->read(watershed_.cells_inside());
    const auto higher = [](double a, double b) { return std::fmax(a, b); };
    return is_fraction(std::accumulate(values.begin(), values.end(), double{NAN}, higher));
  }

  void set_unit() {
    const std::string name = upper_case(file_->text(file_->require(source_.variable), "long_name"));
    SKERRY_REQUIRE(name.rfind("DAYLIGHT AVERAGE", 0) != 0 || input_ != shortwave_input,
                   file_->path() << ": " << source_.variable
                                 << " is a mean over daylight, but must be one over the whole day;"
                                    " multiply Daymet's srad by dayl / 86400");
    const std::string units = variable_->units();
    const InputUnit unit(input_, units);
    is_total_ = unit.is_total;
    const bool is_percent = find_conversion(units, "1").value_or(Conversion{}).changes_values();
    if (input_ == humidity_input && is_percent && holds_fractions()) return;
    const auto remark = variable_->convert_to(unit.name);
    if (remark && units_seen_.insert(units).second)
      warnings.push_back(*remark + (is_total_ ? " a record" : ""));
  }

  void select_file(std::size_t index) {
    if (selection_ && index == index_) return;
    named_at(source_.place, [&] {
      open_variable(index);
      set_unit();
      selection_ = variable_->select(cells_);
    });
    // Large, because a variable whose time varies fastest is read in pieces of this many values.
    const std::int64_t values = std::max(selection_->box.size(), width());
    window_ = std::clamp<std::int64_t>((1 << 23) / values, 1, 2048);
  }

  /// Reads the selected file from `first` on, at least to `wanted`.
  void move_window(std::int64_t first, std::int64_t wanted) {
    const std::int64_t last =
        std::min({first + window_, starts_[index_ + 1], std::max(needed_, wanted + 1)});
    const std::int64_t kept = first >= first_ ? positive_part(std::min(last_, last) - first) : 0;
    if (kept > 0 && first > first_)
      std::copy_n(values_.data() + (first - first_) * width(), kept * width(), values_.data());
    values_.resize(std::max<std::size_t>(values_.size(), (last - first) * width()));
    last_ = first_;  // empty, should the reading fail
    variable_->read(*selection_, first + kept - starts_[index_], last - first - kept,
                    values_.data() + kept * width());
    for (std::int64_t record = first + kept; record < last && is_total_; ++record) {
      double* totals = values_.data() + (record - first) * width();
      std::transform(totals, totals + width(), totals,
                     [hours = hours_[record]](double total) { return total / hours; });
    }
    first_ = first;
    last_ = last;
  }

  Source source_;
  int input_;
  const Watershed& watershed_;
  const Cells& cells_;
  std::vector<std::int64_t> starts_ = {0};  ///< the first record of each file, and the end
  std::int64_t needed_ = 0;                 ///< no later record falls within the deck's period
  std::set<std::string> units_seen_;

  // The open file.
  std::size_t index_ = 0;
  std::unique_ptr<netcdf::Reader> file_;
  std::optional<netcdf::GridVariable> variable_;
  std::optional<netcdf::GridVariable::Selection> selection_;
  bool is_total_ = false;
  std::int64_t window_ = 1;  ///< the most records to hold

  std::int64_t first_ = 0, last_ = 0;
  std::vector<double> values_;
};

/// As in UEBFortran, the last value within a range stands in for one outside it. That is so only
/// for as long as a gap would be bridged.
class RangedRecords : public Records {
 public:
  RangedRecords(std::unique_ptr<Records> all, const Deck& deck, int input, std::size_t width)
      : all_(std::move(all)), range_(*deck.sources.at(input).range), input_(input), values_(width) {
    schedule = all_->schedule;
    clock_note = all_->clock_note;
    for (std::size_t k = 0; k < schedule.intervals.size(); ++k)
      places_.emplace(schedule.intervals[k].record, k);
    for (const auto& [repeat, kept] : schedule.repeats) places_[repeat] = places_[kept.record];
  }

  const double* operator[](std::int64_t record) override {
    std::copy_n((*all_)[record], values_.size(), values_.begin());
    for (std::string& warning : std::exchange(all_->warnings, {}))
      warnings.push_back(std::move(warning));
    const auto is_outside = [&](double value) {
      return !(value >= range_[0] && value <= range_[1]);
    };
    const double longest = input_ == precipitation_input ? 0 : longest_gap(schedule.spacing);
    const std::int64_t own = places_.at(record);
    for (std::int64_t earlier = own - 1;; --earlier) {
      const auto found = std::find_if(values_.begin(), values_.end(), is_outside);
      if (found == values_.end()) return values_.data();
      const std::string fault = fmt::format("{}: {} is {:g}, outside its range of {:g} to {:g}",
                                            place(record, found - values_.begin()),
                                            input_codes.at(input_), *found, range_[0], range_[1]);
      SKERRY_REQUIRE(
          earlier >= 0 &&
              schedule.intervals[own].begin - schedule.intervals[earlier].begin <= longest,
          fault << ", and no earlier value can stand in");
      if (!std::exchange(has_warned_, true))
        warnings.push_back(fault + "; the last value within it is taken, here and later");
      const double* before = (*all_)[schedule.intervals[earlier].record];
      for (std::size_t k = 0; k < values_.size(); ++k) {
        if (is_outside(values_[k]) && !is_outside(before[k])) values_[k] = before[k];
      }
    }
  }

  void prefer(std::int64_t first, std::int64_t last) override { all_->prefer(first, last); }

  std::string place(std::int64_t record, std::optional<std::int64_t> cell) override {
    return all_->place(record, cell);
  }

 private:
  std::unique_ptr<Records> all_;
  std::array<double, 2> range_;
  int input_;
  std::vector<double> values_;
  std::map<std::int64_t, std::int64_t> places_;  ///< of the records among the intervals
  bool has_warned_ = false;
};

}  // namespace

void Records::set_times(const std::vector<RecordTime>& times, const Deck& deck) {
  schedule = schedule_of(times, deck);
  hours_.resize(times.size());
  for (const Schedule::Interval& interval : schedule.intervals)
    hours_[interval.record] = interval.end - interval.begin;
  for (const auto& [record, kept] : schedule.repeats) hours_[record] = hours_[kept.record];
  const double zone = times[0].zone.value_or(deck.utc_offset);
  if (zone != deck.utc_offset && schedule.spacing < 24) {
    clock_note =
        fmt::format(" (times are moved from the file's zone, UTC{:+g}, to the deck's, UTC{:+g})",
                    zone, deck.utc_offset);
  }
}

std::unique_ptr<Records> open_records(const Deck& deck, int input, const Watershed& watershed,
                                      const Cells& cells) {
  if (deck.sources.at(input).kind == Source::Kind::text)
    return std::make_unique<TextRecords>(deck, input);
  auto records = std::make_unique<NetcdfRecords>(deck, input, watershed, cells);
  if (!deck.sources.at(input).range) return records;
  return std::make_unique<RangedRecords>(std::move(records), deck, input, cells.size());
}

}  // namespace skerry::io::ueb
