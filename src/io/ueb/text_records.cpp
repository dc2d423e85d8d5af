#include "io/text_series.hpp"
#include "io/ueb/deck_file.hpp"
#include "io/ueb/records.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::io::ueb {
namespace {

constexpr double missing_value = -9999;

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
      values_[row] =
          convert(values_[row]) / (unit.is_total ? hours_of(static_cast<std::int64_t>(row)) : 1);
    }
    if (convert.changes_values()) {
      warn(fmt::format("{} is converted from {} to {}{}", place, excerpt(written), unit.name,
                       unit.is_total ? " a record" : ""));
    }
  }

  std::string path_;
  std::vector<std::int64_t> lines_;
  std::vector<double> values_;
  std::map<std::int64_t, std::string> errors_;  ///< by line
};

}  // namespace

std::unique_ptr<Records> text_records(const Deck& deck, int input) {
  return std::make_unique<TextRecords>(deck, input);
}

}  // namespace skerry::io::ueb
