#include "io/ueb/series.hpp"

#include "io/time_text.hpp"
#include "io/ueb/deck_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace skerry::io::ueb {
namespace {

class Constant : public Series {
 public:
  Constant(const Deck& deck, const Source& source, std::int64_t records)
      : Series(deck, records, 1, 4096), source_(source) {}

  std::string place(std::int64_t /*record*/, std::int64_t /*cell*/) override {
    return source_.place;
  }

 private:
  void read(std::int64_t /*first*/, std::int64_t count, double* to) override {
    std::fill_n(to, count, source_.value);
  }

  Source source_;
};

class TextSeries : public Series {
 public:
  TextSeries(const Deck& deck, const Source& source, std::int64_t records)
      : Series(deck, records, 1, 4096 + deck.steps_per_day), file_(source.files.at(0)) {}

  std::string place(std::int64_t record, std::int64_t /*cell*/) override {
    go_to(record);
    return file_.place();
  }

 private:
  void go_to(std::int64_t record) {
    if (record < lines_read_) {
      file_.rewind();
      lines_read_ = 0;
    }
    for (; lines_read_ <= record; ++lines_read_) {
      if (!file_.next_line()) fail_for_length(file_.place(), lines_read_);
    }
  }

  std::optional<Time> read_stamp() {
    static const std::array<std::string, 4> names = {"the year", "the month", "the day",
                                                     "the hour"};
    std::array<double, 4> parts{};
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = file_.number(names[k]);
    if (!std::all_of(parts.begin(), parts.end(),
                     [](double part) { return part >= 0 && part < 1e4; })) {
      return std::nullopt;
    }
    const Date date{static_cast<int>(parts[0]), static_cast<int>(parts[1]),
                    static_cast<int>(parts[2])};
    return is_valid(date) ? std::optional(time_at(day_number(date), parts[3])) : std::nullopt;
  }

  void read(std::int64_t first, std::int64_t count, double* to) override {
    static const std::string what = "the value after year, month, day and hour";
    for (std::int64_t k = 0; k < count; ++k) {
      go_to(first + k);
      const std::optional<Time> stamp = read_stamp();
      to[k] = file_.number(what);
      if (const auto wrong = first_wrong_stamp(first + k, stamp))
        warn(file_.place() + ": " + *wrong);
    }
  }

  DeckFile file_;
  std::int64_t lines_read_ = 0;
};

class NetcdfSeries : public Series {
 public:
  NetcdfSeries(const Deck& deck, const Source& source, const char* unit, std::int64_t records,
               const Watershed& watershed, const Cells& cells)
      : Series(deck, records, static_cast<std::int64_t>(cells.size()), window(watershed, cells)),
        source_(source),
        unit_(unit),
        watershed_(watershed),
        cells_(cells) {
    for (std::size_t index = 0; index < source.files.size() && starts_.back() < records; ++index) {
      const GridVariable& variable = open_file(index);
      check_stamps(variable);
      if (const auto wrong = variable.misplacement(); wrong && index == 0) warn(*wrong);
      starts_.push_back(starts_.back() + variable.records());
    }
    if (starts_.back() < records)
      fail_for_length(source.place + ": " + source.files.back(), starts_.back());
  }

  bool is_by_cell() const override { return true; }

  std::string place(std::int64_t record, std::int64_t cell) override {
    const std::size_t index = file_of(record);
    return fmt::format("{}, {} at {} {}, {}", source_.files[index], source_.variable, source_.time,
                       record - starts_[index], watershed_.describe(cells_[cell]));
  }

 private:
  /// Large, because a variable whose time varies fastest is read in pieces of this many values.
  static std::int64_t window(const Watershed& watershed, const Cells& cells) {
    const std::int64_t span = cells.empty() ? 0 : cells.back() - cells.front();
    return std::clamp<std::int64_t>((1 << 23) / (span + watershed.columns()), 1, 2048);
  }

  std::size_t file_of(std::int64_t record) const {
    return std::upper_bound(starts_.begin(), starts_.end(), record) - starts_.begin() - 1;
  }

  const GridVariable& open_file(std::size_t index) {
    if (!variable_ || file_->path() != source_.files[index]) {
      variable_.reset();
      named_at(source_.place, [&] {
        file_ = std::make_unique<netcdf::Reader>(source_.files[index]);
        variable_ =
            std::make_unique<GridVariable>(*file_, source_.variable, watershed_, source_.time);
      });
      const auto remark = variable_->convert_to(unit_);
      if (remark && units_seen_.insert(file_->require(source_.variable).units).second)
        warn(*remark);
    }
    return *variable_;
  }

  void check_stamps(const GridVariable& variable) {
    const auto axis = file_->find(variable.time_name());
    const auto units =
        axis && axis->dimensions.size() == 1 ? parse_time_units(axis->units) : std::nullopt;
    if (!axis || !units) return;
    const std::int64_t used = std::min(axis->dimensions[0].length, records() - starts_.back());
    const std::vector<double> values = file_->read(*axis, {0}, {static_cast<std::size_t>(used)});
    for (std::int64_t k = 0; k < used; ++k) {
      const double hours = units->origin.hour + values[k] * units->hours;
      const auto stamp =
          std::fabs(hours) < 1e8 ? std::optional(time_at(units->origin.day, hours)) : std::nullopt;
      if (const auto wrong = first_wrong_stamp(starts_.back() + k, stamp)) {
        warn(fmt::format("{}, {} {}: {}", file_->path(), axis->name, k, *wrong));
      }
    }
  }

  void read(std::int64_t first, std::int64_t count, double* to) override {
    for (std::int64_t record = first; record < first + count;) {
      const std::size_t index = file_of(record);
      const std::int64_t now = std::min(first + count, starts_[index + 1]) - record;
      open_file(index).read(cells_, record - starts_[index], now,
                            to + (record - first) * cells_.size());
      record += now;
    }
  }

  Source source_;
  std::string unit_;
  std::set<std::string> units_seen_;
  const Watershed& watershed_;
  const Cells& cells_;
  std::vector<std::int64_t> starts_ = {0};  ///< the first record of each file, and the end
  std::unique_ptr<netcdf::Reader> file_;
  std::unique_ptr<GridVariable> variable_;
};

}  // namespace

std::unique_ptr<Series> Series::open(const Deck& deck, int input, std::int64_t records,
                                     const Watershed& watershed, const Cells& cells) {
  const Source& source = deck.sources.at(input);
  if (!source.problem.empty()) throw InputError(source.problem);
  switch (source.kind) {
    case Source::Kind::constant: return std::make_unique<Constant>(deck, source, records);
    case Source::Kind::text:
      return named_at(source.place,
                      [&] { return std::make_unique<TextSeries>(deck, source, records); });
    case Source::Kind::netcdf:
      return std::make_unique<NetcdfSeries>(deck, source, input_units.at(input), records, watershed,
                                            cells);
    default:
      throw InputError(source.place + ": " + input_codes.at(input) +
                       " has the flag -1, but this run needs it");
  }
}

Series::Series(const Deck& deck, std::int64_t records, std::int64_t width, std::int64_t window)
    : start_(deck.start),
      spacing_(deck.has_daily_records ? 24 : 24.0 / deck.steps_per_day),
      records_(records),
      width_(width),
      window_(window) {}

void Series::move_window(std::int64_t first) {
  const std::int64_t count = std::min(window_, records_ - first);
  const std::int64_t kept = first >= first_ ? positive_part(last_ - first) : 0;
  if (kept > 0 && first > first_) {
    std::copy_n(values_.data() + (first - first_) * width_, kept * width_, values_.data());
  }
  values_.resize(std::min(window_, records_) * width_);
  last_ = first_;  // empty, should the reading fail
  read(first + kept, count - kept, values_.data() + kept * width_);
  first_ = first;
  last_ = first + count;
}

const double* Series::operator[](std::int64_t record) {
  if (record < first_ || record >= last_) move_window(record);
  return values_.data() + (record - first_) * width_;
}

void Series::prefer(std::int64_t first, std::int64_t last) {
  if (last - first <= window_ && (first < first_ || last > last_)) move_window(first);
}

std::optional<std::string> Series::first_wrong_stamp(std::int64_t record,
                                                     std::optional<Time> stamp) {
  const Time due = time_at(start_.day, start_.hour + static_cast<double>(record) * spacing_);
  const bool suits =
      stamp && (spacing_ == 24 ? stamp->day == due.day
                               : std::fabs(hours_between(due, *stamp)) < spacing_ / 4);
  if (suits || std::exchange(has_wrong_stamp_, true)) return std::nullopt;
  return fmt::format("this record is stamped {}, but by its position it is used for {}",
                     stamp ? format_time(*stamp) : "with no valid time", format_time(due));
}

void Series::fail_for_length(const std::string& place, std::int64_t found) const {
  throw InputError(
      fmt::format("{}: there are only {} records, but the run needs {}", place, found, records_));
}

}  // namespace skerry::io::ueb
