#include "io/ueb/deck_file.hpp"
#include "io/ueb/heading.hpp"
#include "io/ueb/records.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace skerry::io::ueb {
namespace {

constexpr std::size_t date_and_hour = 4;  ///< columns

/// Lines of `year month day hour [minute [second]] value`. All are held in memory.
class TextRecords : public Records {
 public:
  TextRecords(const Deck& deck, int input) : path_(deck.sources.at(input).files.at(0)) {
    DeckFile file(path_);
    const Heading heading = read_heading(file);
    read_rows(file, deck, std::max(heading.columns(), date_and_hour + 3));
    SKERRY_REQUIRE(!lines_.empty(), path_ << ": no line holds year, month, day, hour and a value");
    std::size_t column = date_and_hour;
    for (const double hours : {1.0 / 60, 1.0 / 3600}) {
      if (!holds_part_of_time(heading, column, input_codes.at(input))) break;
      for (std::size_t row = 0; row < rows(); ++row) {
        const double part = number(row, column);
        if (is_part_of_time(part)) stamps_[row] += hours * part;
      }
      ++column;
    }
    const std::size_t named = heading.find(input_codes.at(input)).value_or(0);
    if (named > column && is_filled(named)) column = named;
    set_times(times(heading.zone(), deck), deck);
    for (std::size_t row = 0; row < rows(); ++row) values_.push_back(number(row, column));
    convert(heading, column, input);
    numbers_ = std::vector<double>();
  }

  const double* operator[](std::int64_t record) override { return &values_[record]; }

  std::string place(std::int64_t record, std::optional<std::int64_t> /*cell*/) override {
    return fmt::format("{}, line {}", path_, lines_[record]);
  }

  void require_value(std::int64_t record) const override {
    const auto found = problems_.find(record);
    if (found != problems_.end() && std::isnan(values_[record])) throw InputError(found->second);
  }

 private:
  std::size_t rows() const { return lines_.size(); }

  /// NaN if the line ends before that column.
  double number(std::size_t row, std::size_t column) const {
    const std::size_t at = starts_[row] + column - date_and_hour;
    return at < starts_[row + 1] ? numbers_[at] : NAN;
  }

  /// In most rows.
  bool is_filled(std::size_t column) const {
    std::size_t filled = 0;
    for (std::size_t row = 0; row < rows(); ++row)
      filled += starts_[row + 1] - starts_[row] > column - date_and_hour ? 1 : 0;
    return 2 * filled > rows();
  }

  /// Hours since 1970. Empty if the line does not start with a time.
  std::optional<double> read_stamp(DeckFile& file) {
    static const std::array<std::string, 4> names = {"the year", "the month", "the day",
                                                     "the hour"};
    std::array<double, date_and_hour> parts{};
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = file.number(names[k]);
    const auto is_count = [](double part) {
      return part >= 1 && part < 1e4 && part == std::floor(part);
    };
    if (!std::all_of(parts.begin(), parts.end() - 1, is_count)) return std::nullopt;
    const Date date{static_cast<int>(parts[0]), static_cast<int>(parts[1]),
                    static_cast<int>(parts[2])};
    if (!is_valid(date) || !(parts[3] >= 0 && parts[3] <= 24)) return std::nullopt;
    has_hour_0_ = has_hour_0_ || parts[3] == 0;
    has_hour_24_ = has_hour_24_ || parts[3] == 24;
    return 24.0 * day_number(date) + parts[3];
  }

  /// The last line before the records that names columns, or else the title. Leaves the file before
  /// the first record, which is on line 1 if there is no title.
  Heading read_heading(DeckFile& file) {
    Heading heading("");
    for (file.hold_line(); file.next_line();) {
      const bool is_title = file.line_number() == 1;
      try {
        if (file.has_number() && (!is_title || (read_stamp(file) && file.has_number()))) break;
      } catch (
          const InputError&) {  // NOLINT(bugprone-empty-catch): a title may start with a number
      }
      const Heading line(file.line());
      if (is_title || line.columns() > 0) {
        title_ = std::exchange(heading, line);
        heading_line_ = file.line_number();
      }
    }
    file.hold_line();
    return heading;
  }

  /// Lines that start with no number are remarks. What follows the deck's end need not be sound.
  void read_rows(DeckFile& file, const Deck& deck, std::size_t most_columns) {
    static const std::string what = "the value after the time";
    const double last_step = 24.0 * deck.end.day + deck.end.hour - 24.0 / deck.steps_per_day;
    while (file.next_line()) {
      if (!file.has_number()) continue;
      try {
        const std::optional<double> stamp = read_stamp(file);
        if (!stamp)
          file.fail(excerpt(file.line()) + " does not start with year, month, day and hour");
        stamps_.push_back(*stamp);
      } catch (const InputError&) {
        if (stamps_.empty() || stamps_.back() < last_step - 1e-2) throw;
        continue;
      }
      lines_.push_back(file.line_number());
      try {
        for (std::size_t column = date_and_hour; column < most_columns; ++column) {
          if (column > date_and_hour && !file.has_number()) break;
          numbers_.push_back(file.number(what));
        }
      } catch (const InputError& error) {
        problems_[static_cast<std::int64_t>(rows()) - 1] = error.what();
      }
      starts_.push_back(numbers_.size());
    }
  }

  static bool is_part_of_time(double value) {
    return value >= 0 && value < 60 && value == std::floor(value);
  }

  /// Without a name, minutes show by a further column, and by staying the same or telling apart the
  /// rows of one hour.
  bool holds_part_of_time(const Heading& heading, std::size_t column, const char* code) const {
    const bool is_named = heading.names_part_of_time(column);
    if (!is_named && (!is_filled(column + 1) || heading.find(code) == column)) return false;
    bool varies = false;
    std::size_t others = 0;
    std::size_t repeats = 0;
    for (std::size_t row = 0; row < rows(); ++row) {
      const double value = number(row, column);
      if (std::isnan(value)) continue;
      others += is_part_of_time(value) ? 0 : 1;
      varies = varies || value != number(0, column);
      repeats += row > 0 && stamps_[row] == stamps_[row - 1] ? 1 : 0;
    }
    if (100 * others > rows()) return false;
    if (is_named) return true;
    const bool is_like_time = !varies || 10 * repeats >= rows();
    const bool has_other_name = heading.columns() > column + 1;
    SKERRY_REQUIRE(is_like_time != has_other_name,
                   path_ << ": column " << column + 1
                         << " could be the value or a part of the time; name the columns in line 1,"
                            " as in 'Year Month Day Hour Minute "
                         << code << "'");
    return is_like_time;
  }

  /// Hours that run from 1 to 24 mark the end of their records.
  std::vector<RecordTime> times(UtcOffset zone, const Deck& deck) const {
    const double spacing = rows() > 1 ? stamps_[1] - stamps_[0] : 0;
    const Time first = time_at(0, stamps_[0]);
    const bool marks_ends = has_hour_24_ && !has_hour_0_ &&
                            std::fabs(first.hour - spacing) < 1e-2 &&
                            std::fabs(hours_between(deck.start, first)) > 1e-2;
    std::vector<RecordTime> all;
    all.reserve(rows());
    for (const double stamp : stamps_) all.push_back({stamp - (marks_ends ? spacing : 0), zone});
    return all;
  }

  void convert(const Heading& heading, std::size_t column, int input) {
    const auto suits = [&](const std::string& text) {
      return find_conversion(text, InputUnit(input, text).name).has_value();
    };
    const bool is_last = !is_filled(column + 1);
    std::string written = heading.unit(column, is_last, suits);
    if (written.empty()) written = title_.unit(column, is_last, suits);
    if (written.empty()) return;
    const InputUnit unit(input, written);
    const std::string place =
        fmt::format("{}, line {}: {}", path_, heading_line_, input_codes.at(input));
    const Conversion convert = conversion(written, unit.name, place);
    const auto is_small = [](double value) { return !std::isfinite(value) || is_fraction(value); };
    if (input == humidity_input && std::all_of(values_.begin(), values_.end(), is_small)) return;
    for (std::size_t row = 0; row < rows(); ++row) {
      if (values_[row] == missing_value) continue;
      values_[row] =
          convert(values_[row]) / (unit.is_total ? hours_of(static_cast<std::int64_t>(row)) : 1);
    }
    if (convert.changes_values()) {
      warn(fmt::format("{} is converted from {} to {}{}", place, excerpt(written), unit.name,
                       unit.is_total ? " a record" : ""));
    }
  }

  static constexpr double missing_value = -9999;

  std::string path_;
  Heading title_{""};  ///< if a later line names the columns
  std::int64_t heading_line_ = 1;
  bool has_hour_0_ = false, has_hour_24_ = false;

  // By row.
  std::vector<std::int64_t> lines_;
  std::vector<double> stamps_, values_;
  std::vector<std::size_t> starts_ = {0};  ///< among `numbers_`, and the end
  std::map<std::int64_t, std::string> problems_;

  std::vector<double> numbers_;  ///< that follow the hour
};

}  // namespace

std::unique_ptr<Records> text_records(const Deck& deck, int input) {
  return std::make_unique<TextRecords>(deck, input);
}

}  // namespace skerry::io::ueb
