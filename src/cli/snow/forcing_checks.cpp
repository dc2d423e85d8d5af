#include "cli/snow/forcing_checks.hpp"

#include "core/host_threads.hpp"
#include "core/require.hpp"
#include "snow/checks.hpp"

#include <fmt/format.h>

#include <complex>

namespace skerry::cli {
namespace {

using Record = io::ueb::Series::Record;

constexpr std::int64_t values_a_block = 1 << 14;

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

/// How much of the measured sunshine falls in the night, where the model has none.
class NightSunshine {
 public:
  NightSunshine(const io::ueb::Deck& deck, const snow::Site& site) : deck_(deck), site_(site) {}

  void add(const Record& record) {
    constexpr double sensor_offset = 72;  // [kJ/m^2/h], 20 W/m^2
    constexpr double twilight = 0.5;      // [h]
    const double hours = record.end - record.begin;
    const double energy = (record.values[0] - sensor_offset) * hours;
    if (!(energy > 0) || hours >= 24) return;
    const Time solar = time_at(deck_.start.day, deck_.start.hour + record.begin + hours / 2 +
                                                    site_.longitude / 15 - deck_.utc_offset);
    const double declination =
        23.5 * degree * std::sin(2 * M_PI * (day_of_year(solar.day) - 82) / 365);
    const double sunset =
        std::acos(clamped(-std::tan(site_.latitude * degree) * std::tan(declination), -1.0, 1.0));
    const double angle = (solar.hour - 12) * 15 * degree;
    all_ += energy;
    if (std::fabs(angle) - (hours / 2 + twilight) * 15 * degree > sunset) at_night_ += energy;
    direction_ += std::polar(energy, angle);
  }

  /// Records that are an hour late, as by summer time or a stamp at their end, stay below this.
  void require_little(const std::string& place) const {
    SKERRY_REQUIRE(
        at_night_ <= 0.02 * all_ + 1000,
        fmt::format("{}: {:.0f}% of Qsi comes with the sun down, and its peak is {:+.1f} h "
                    "from noon at the longitude {:g}; check that, and the offset from "
                    "UTC, which is {:g} h in {}",
                    place, 100 * at_night_ / all_, std::arg(direction_) / degree / 15,
                    site_.longitude, deck_.utc_offset, deck_.files[0]));
  }

 private:
  const io::ueb::Deck& deck_;
  snow::Site site_;
  double all_ = 0, at_night_ = 0;   ///< [kJ/m^2]
  std::complex<double> direction_;  ///< the sum of energies, each at its hour angle
};

}  // namespace

void check_forcing(io::ueb::Series& series, snow::Input input, std::int64_t first,
                   std::int64_t last, const io::ueb::Deck& deck,
                   const std::optional<snow::Site>& site) {
  const io::ueb::Source& source = deck.sources[static_cast<int>(input)];
  MonthlyPrecipitation precipitation;
  NightSunshine sunshine(deck, site.value_or(snow::Site{}));
  series.require(first, last, [&](const Record& record) {
    check_values(series, input, record);
    if (input == snow::Input::precipitation) precipitation.add(series, record);
    if (input == snow::Input::shortwave && site && source.is_series() && !deck.has_daily_records)
      sunshine.add(record);
  });
  sunshine.require_little(source.place);
}

}  // namespace skerry::cli
