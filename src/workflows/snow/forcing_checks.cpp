#include "workflows/snow/forcing_checks.hpp"

#include "core/host_threads.hpp"
#include "snow/checks.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

using Record = io::ueb::Series::Record;

constexpr std::int64_t values_a_check = 1 << 14;

void check_values(const io::ueb::Series& series, snow::Input input, const Record& record) {
  for_each_block(series.width(), values_a_check, [&](std::int64_t from, std::int64_t to) {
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
    for_each_block(series.width(), values_a_check, [&](std::int64_t from, std::int64_t to) {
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

void check_forcing(io::ueb::Series& series, snow::Input input, std::int64_t first,
                   std::int64_t last, const io::ueb::Deck& deck,
                   const std::optional<snow::Site>& site) {
  const io::ueb::Source& source = deck.sources[static_cast<int>(input)];
  MonthlyPrecipitation precipitation;
  const snow::Site place = site.value_or(snow::Site{});
  snow::detail::NightSunshine sunshine(deck.start, deck.utc_offset, place.latitude,
                                       place.longitude);
  series.require(first, last, [&](const Record& record) {
    check_values(series, input, record);
    if (input == snow::Input::precipitation) precipitation.add(series, record);
    if (input == snow::Input::shortwave && site && source.is_series() && !deck.has_daily_records)
      sunshine.add(record.begin, record.end - record.begin, record.values[0]);
  });
  if (const auto fault = sunshine.fault()) throw InputError(source.place + ": " + *fault);
}

}  // namespace skerry::workflows
