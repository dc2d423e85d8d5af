#include "cli/snow/forcing.hpp"

#include "core/host_threads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::cli {
namespace {

using snow::Input;
using Kind = io::ueb::Source::Kind;

constexpr std::int64_t values_a_block = 1 << 14;

bool is_extreme(Input input) {
  return input == Input::lowest_temperature || input == Input::highest_temperature;
}

/// Widens `bound`, which has one value or `count` of them, by `values`.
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

}  // namespace

DeckForcing::DeckForcing(const SnowCase& snow_case, io::ueb::Cells cells, const Span& span,
                         DayExtremes earlier)
    : case_(snow_case), cells_(std::move(cells)), span_(span), earlier_(std::move(earlier)) {
  for (int index = 0; index < snow::input_count; ++index) {
    const auto input = static_cast<Input>(index);
    if (!is_used(input)) continue;
    std::int64_t first = span.first;
    std::int64_t last = span.last;
    if (input == Input::temperature) {  // whole days, for their range
      first = std::max(span.day_start(span.timeline[first].day), span.deck_start);
      last = std::min(span.day_start(span.timeline[last - 1].day + 1), span.deck_end);
    }
    series_[index] = io::ueb::Series::open(case_.deck(), index, record_of(last - 1) + 1,
                                           case_.watershed(), cells_);
    check(input, record_of(first), record_of(last - 1) + 1);
  }
  choose_shapes();
}

bool DeckForcing::is_used(Input input) const {
  const io::ueb::Deck& deck = case_.deck();
  const auto source = [&](Input of) -> const auto& { return deck.sources[static_cast<int>(of)]; };
  if (input == Input::temperature) return !deck.has_daily_records;
  if (is_extreme(input)) return deck.has_daily_records || source(input).is_series();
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

std::int64_t DeckForcing::record_of(std::int64_t step) const {
  return (step - span_.deck_start) /
         (case_.deck().has_daily_records ? span_.timeline.steps_per_day : 1);
}

void DeckForcing::check(Input input, std::int64_t first, std::int64_t last) {
  if (input == Input::net_radiation && case_.parameters().radiation != snow::Radiation::net) return;
  io::ueb::Series& records = *series(input);
  const std::int64_t width = records.is_by_cell() ? static_cast<std::int64_t>(cells_.size()) : 1;
  for (std::int64_t record = first; record < last; ++record) {
    const double* values = records[record];
    for_each_block(width, values_a_block, [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t k = from; k < to; ++k) {
        if (const char* fault = snow::detail::input_fault(input, values[k])) {
          throw InputError(fmt::format("{}: {} is {:g}, {}", records.place(record, k),
                                       snow::detail::name_of(input), values[k], fault));
        }
      }
    });
  }
}

void DeckForcing::choose_shapes() {
  const int day = span_.timeline.steps_per_day;
  const auto daily_from = [&](std::int64_t step, bool by_cell) {
    return snow::detail::InputShape{by_cell, day, static_cast<int>((day - step % day) % day)};
  };
  for (int index = 0; index < snow::input_count; ++index) {
    const bool is_given = series_[index] != nullptr;
    const bool by_cell = is_given && series_[index]->is_by_cell();
    if (case_.deck().has_daily_records) {
      if (is_given) shapes_[index] = daily_from(span_.deck_start, by_cell);
    } else if (is_extreme(static_cast<Input>(index))) {
      const bool varies =
          by_cell || series(Input::temperature)->is_by_cell() || earlier_.lowest.size() > 1;
      shapes_[index] = is_given ? snow::detail::InputShape{varies}
                                : daily_from(span_.day_start(span_.timeline.start.day + 1), varies);
    } else if (is_given) {
      shapes_[index] = {by_cell};
    }
  }
}

std::vector<std::string> DeckForcing::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const auto& records : series_) {
    if (records) all.insert(all.end(), records->warnings().begin(), records->warnings().end());
  }
  return all;
}

const DayExtremes& DeckForcing::extremes(std::int64_t step) {
  const int day = span_.timeline[step].day;
  if (day_ == day || case_.deck().has_daily_records) return extremes_;
  day_ = day;
  extremes_ = span_.day_start(day) < span_.deck_start ? earlier_ : DayExtremes{};
  const std::int64_t first = record_of(std::max(span_.day_start(day), span_.deck_start));
  const std::int64_t last = record_of(std::min(span_.day_start(day + 1), span_.deck_end));
  io::ueb::Series& air = *series(Input::temperature);
  const std::int64_t width = air.is_by_cell() ? static_cast<std::int64_t>(cells_.size()) : 1;
  air.prefer(first, last);
  for (std::int64_t record = first; record < last; ++record) {
    widen(extremes_.lowest, true, air[record], width);
    widen(extremes_.highest, false, air[record], width);
  }
  return extremes_;
}

const double* DeckForcing::values(Input input, std::int64_t step) {
  io::ueb::Series* given = series(input);
  if (case_.deck().has_daily_records) return (*given)[record_of(step)];
  const DayExtremes& day = extremes(step);  // first, since it reads ahead
  if (!is_extreme(input)) return (*given)[record_of(step)];
  const bool is_lowest = input == Input::lowest_temperature;
  const auto cells = static_cast<std::int64_t>(cells_.size());
  merged_ = is_lowest ? day.lowest : day.highest;
  if (merged_.size() == 1 && shapes_[static_cast<int>(input)]->by_cell)
    merged_.resize(cells, double{merged_[0]});
  if (given != nullptr && cells > 0) {
    widen(merged_, is_lowest, (*given)[record_of(step)], given->is_by_cell() ? cells : 1);
  }
  return merged_.data();
}

void DeckForcing::read(std::int64_t first, std::int64_t count,
                       const std::function<void(Input, int, const double*)>& set) {
  for (std::int64_t step = first; step < first + count; ++step) {
    for (int index = 0; index < snow::input_count; ++index) {
      const auto& shape = shapes_[index];
      if (!shape || (step > first && shape->steps_done(step) != 0)) continue;
      const auto input = static_cast<Input>(index);
      set(input,
          static_cast<int>((step - first + shape->steps_done(first)) / shape->steps_per_record),
          values(input, step));
    }
  }
}

}  // namespace skerry::cli
