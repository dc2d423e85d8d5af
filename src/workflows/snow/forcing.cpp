#include "workflows/snow/forcing.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

using snow::Input;
using Kind = io::ueb::Source::Kind;
using Record = io::ueb::Series::Record;

constexpr std::int64_t values_a_block = 1 << 14;

bool is_extreme(Input input) {
  return input == Input::lowest_temperature || input == Input::highest_temperature;
}

/// Widens `bound`, which has one value or `count` of them, by `values`. NaN changes no bound.
void widen(std::vector<double>& bound, bool is_lowest, const double* values, std::int64_t count) {
  if (bound.empty()) return bound.assign(values, values + count);
  if (count > 1) bound.resize(count, double{bound[0]});
  for_each_block(static_cast<std::int64_t>(bound.size()), values_a_block,
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t k = first; k < last; ++k) {
                     const double value = values[count == 1 ? 0 : k];
                     bound[k] = is_lowest ? std::min(bound[k], value) : std::max(bound[k], value);
                   }
                 });
}

void widen(DayExtremes& extremes, const double* values, std::int64_t count) {
  widen(extremes.lowest, true, values, count);
  widen(extremes.highest, false, values, count);
}

void check_values(const io::ueb::Series& series, snow::Input input, const Record& record) {
  for_each_block(series.width(), values_a_block, [&](std::int64_t from, std::int64_t to) {
    for (std::int64_t k = from; k < to; ++k) {
      if (const char* fault = snow::detail::input_fault(input, record.values[k])) {
        throw InputError(fmt::format("{}: {} is {:g}, {}", series.place(record.index, k),
                                     snow::detail::name_of(input), record.values[k], fault));
      }
    }
  });
}

/// Light precipitation in mm passes for m/h in any one record, but not in a month's sum.
class MonthlyPrecipitation {
 public:
  void add(const io::ueb::Series& series, const Record& record) {
    constexpr double month = 30 * 24;  // [h]
    constexpr double wettest = 10;     // [m]; the world's record is 9.3
    if (record.begin >= end_) {
      end_ = record.begin + month;
      sums_.assign(series.width(), 0);
    }
    const double hours = std::min(record.end - record.begin, month);
    for_each_block(series.width(), values_a_block, [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t k = from; k < to; ++k) {
        sums_[k] += hours * record.values[k];
        SKERRY_REQUIRE(sums_[k] <= wettest,
                       series.place(record.index, k)
                           << ": Prec passes " << wettest
                           << " m within a month, so it is in another unit than m/h, or is "
                              "accumulated; name its unit, such as (mm) in a heading");
      }
    });
  }

 private:
  double end_ = -HUGE_VAL;
  std::vector<double> sums_;  ///< by cell [m]
};

}  // namespace

DeckForcing::DeckForcing(const SnowCase& snow_case, io::ueb::Cells cells, const Span& span,
                         DayExtremes earlier, bool has_host)
    : case_(snow_case),
      cells_(std::move(cells)),
      span_(span),
      earlier_(std::move(earlier)),
      has_host_(has_host) {
  for (int index = 0; index < snow::input_count; ++index) {
    const auto input = static_cast<Input>(index);
    if (!is_used(input) || is_hosted(input)) continue;
    series_[index].emplace(case_.deck(), index, case_.watershed(), cells_);
    if (input != Input::net_radiation || case_.parameters().radiation == snow::Radiation::net)
      check(input);
  }
  choose_shapes();
}

/// Reads the records that the span needs. Throws InputError for one that is missing or impossible,
/// for precipitation that can only be in another unit, and for sunshine that can only be on another
/// clock.
void DeckForcing::check(Input input) {
  std::int64_t first = span_.first;
  std::int64_t last = span_.last;
  if (input == Input::temperature) {  // whole days, for their range
    first = std::max(span_.day_start(span_.timeline[first].day), span_.deck_start);
    last = std::min(span_.day_start(span_.timeline[last - 1].day + 1), span_.deck_end);
  }
  const io::ueb::Deck& deck = case_.deck();
  const io::ueb::Source& source = deck.sources[static_cast<int>(input)];
  const io::ueb::Cells& own = case_.own();
  const snow::Site site =
      cells_.empty()
          ? snow::Site{}
          : case_.site(std::lower_bound(own.begin(), own.end(), cells_[0]) - own.begin());
  snow::detail::NightSunshine sunshine(deck.start, deck.utc_offset, site.latitude, site.longitude);
  const bool follows_sun =
      input == Input::shortwave && !cells_.empty() && source.is_series() && !deck.has_daily_records;
  MonthlyPrecipitation precipitation;
  series(input)->require(
      first - span_.deck_start, last - span_.deck_start, [&](const Record& record) {
        check_values(*series(input), input, record);
        if (input == Input::precipitation) precipitation.add(*series(input), record);
        if (follows_sun) sunshine.add(record.begin, record.end - record.begin, record.values[0]);
      });
  if (const auto fault = sunshine.fault()) throw InputError(source.place + ": " + *fault);
}

bool DeckForcing::is_used(Input input) const {
  const io::ueb::Deck& deck = case_.deck();
  const auto source = [&](Input of) -> const auto& { return deck.sources[static_cast<int>(of)]; };
  if (input == Input::temperature) return !deck.has_daily_records;
  if (is_extreme(input))
    return deck.has_daily_records || source(input).is_series() || source(input).kind == Kind::host;
  if (input == Input::relative_humidity || input == Input::ground_heat) {
    return source(input).kind != Kind::none;
  }
  const bool is_only_reported = input == Input::net_radiation &&
                                source(input).kind == Kind::constant &&
                                source(input).problem.empty() && std::isfinite(source(input).value);
  return is_only_reported ||
         snow::detail::is_needed(input, case_.parameters(),
                                 source(Input::relative_humidity).kind != Kind::none);
}

bool DeckForcing::is_hosted(Input input) const {
  const io::ueb::Source& source = case_.deck().sources[static_cast<int>(input)];
  return has_host_ && ((source.kind == Kind::host && is_used(input)) ||
                       (is_extreme(input) && !source.is_series() && is_hosted(Input::temperature)));
}

void DeckForcing::choose_shapes() {
  const int day = span_.timeline.steps_per_day;
  for (int index = 0; index < snow::input_count; ++index) {
    const auto& given = series_[index];
    auto& shape = shapes_[index];
    if (given)
      shape = {given->is_by_cell(), given->steps_per_value(), given->steps_done(-span_.deck_start)};
    const auto input = static_cast<Input>(index);
    if (is_hosted(input)) shape = {true, 1, 0};
    if (!series(Input::temperature) || !is_extreme(input) || is_hosted(input)) continue;
    const std::int64_t midnight = span_.day_start(span_.timeline.start.day + 1);
    if (!shape) shape = {false, day, static_cast<int>((day - midnight % day) % day)};
    shape->by_cell =
        shape->by_cell || series(Input::temperature)->is_by_cell() || earlier_.lowest.size() > 1;
  }
}

std::vector<std::string> DeckForcing::warnings() const {
  std::vector<std::string> all;
  for (const auto& given : series_) {
    if (!given) continue;
    for (const std::string& warning : given->warnings()) all.push_back(warning);
  }
  return all;
}

bool DeckForcing::widen_if_known(DayExtremes& extremes, std::int64_t step) {
  io::ueb::Series& air = *series(Input::temperature);
  if (!case_.parameters().conserve_mass || !air.has(step - span_.deck_start)) return false;
  const double* values = air[step - span_.deck_start];
  std::vector<double> sound(values, values + air.width());
  const auto is_faulty = [](double value) {
    return snow::detail::input_fault(Input::temperature, value) != nullptr;
  };
  std::replace_if(sound.begin(), sound.end(), is_faulty, NAN);
  widen(extremes, sound.data(), air.width());
  return air.is_by_cell() || !std::isnan(sound[0]);  // ranks must agree, whatever their cells
}

std::pair<DayExtremes, int> DeckForcing::known_extremes(int day) {
  const std::int64_t start = span_.day_start(day);
  const std::int64_t end = span_.day_start(day + 1);
  const std::int64_t first = std::max(start, span_.deck_start);
  const std::int64_t last = std::min(end, span_.deck_end);
  DayExtremes extremes = start < first ? earlier_ : DayExtremes{};
  io::ueb::Series& air = *series(Input::temperature);
  air.prefer(first - span_.deck_start, last - span_.deck_start);
  for (std::int64_t step = first; step < last; ++step)
    widen(extremes, air[step - span_.deck_start], air.width());
  for (std::int64_t step = start; step < first; ++step) widen_if_known(extremes, step);
  int unknown = 0;
  for (std::int64_t step = last; step < end; ++step)
    unknown += widen_if_known(extremes, step) ? 0 : 1;
  return {std::move(extremes), unknown};
}

const DayExtremes& DeckForcing::day_range(std::int64_t step) {
  const int day = span_.timeline[step].day;
  if (day_ == day) return range_;
  day_ = day;
  int unknown = 0;
  std::tie(range_, unknown) = known_extremes(day);
  // A morning's range alone would pass for an overcast sky, so the evening before fills in.
  for (; unknown > 0; --unknown) widen_if_known(range_, span_.day_start(day) - unknown);
  return range_;
}

const double* DeckForcing::values(Input input, std::int64_t step) {
  auto& given = series(input);
  const std::int64_t own_step = step - span_.deck_start;
  if (!series(Input::temperature)) return (*given)[own_step];
  const DayExtremes& day = day_range(step);  // first, since it reads ahead
  if (!is_extreme(input)) return (*given)[own_step];
  const bool is_lowest = input == Input::lowest_temperature;
  const auto cells = static_cast<std::int64_t>(cells_.size());
  merged_ = is_lowest ? day.lowest : day.highest;
  if (merged_.size() == 1 && shapes_[static_cast<int>(input)]->by_cell)
    merged_.resize(cells, double{merged_[0]});
  if (given && cells > 0) widen(merged_, is_lowest, (*given)[own_step], given->width());
  return merged_.data();
}

void DeckForcing::read(std::int64_t first, std::int64_t count,
                       const std::function<void(Input, int, const double*)>& set) {
  for (std::int64_t step = first; step < first + count; ++step) {
    for (int index = 0; index < snow::input_count; ++index) {
      const auto& shape = shapes_[index];
      if (!shape || (step > first && shape->steps_done(step) != 0)) continue;
      const auto input = static_cast<Input>(index);
      if (is_hosted(input)) continue;
      set(input,
          static_cast<int>((step - first + shape->steps_done(first)) / shape->steps_per_record),
          values(input, step));
    }
  }
}

}  // namespace skerry::workflows
