#include "snow/night_sunshine.hpp"

#include <sstream>

namespace skerry::snow::detail {
namespace {

constexpr double angle_an_hour = 15 * degree;

}  // namespace

void NightSunshine::add(double begin, double hours, double shortwave) {
  constexpr double sensor_offset = 72;  // [kJ/m^2/h], 20 W/m^2
  constexpr double twilight = 0.5;      // [h]
  const double energy = (shortwave - sensor_offset) * hours;
  if (!(energy > 0) || hours >= 24) return;
  const Time solar =
      time_at(start_.day, start_.hour + begin + hours / 2 + longitude_ / 15 - utc_offset_);
  const double declination =
      23.5 * degree * std::sin(2 * M_PI * (day_of_year(solar.day) - 82) / 365);
  const double sunset =
      std::acos(clamp(-std::tan(latitude_ * degree) * std::tan(declination), -1.0, 1.0));
  const double angle = (solar.hour - 12) * angle_an_hour;
  all_ += energy;
  if (std::fabs(angle) - (hours / 2 + twilight) * angle_an_hour > sunset) at_night_ += energy;
  direction_ += std::polar(energy, angle);
}

std::optional<std::string> NightSunshine::fault() const {
  constexpr double spike = 1000;  // [kJ/m^2], so that one stray record does not decide
  if (at_night_ <= 0.02 * all_ + spike) return std::nullopt;
  std::ostringstream text;
  text << std::lround(100 * at_night_ / all_)
       << "% of Qsi comes with the sun down, and its peak is "
       << std::round(10 * std::arg(direction_) / angle_an_hour) / 10
       << " h after noon; check the longitude, " << longitude_ << ", and the offset from UTC, "
       << utc_offset_ << " h";
  return text.str();
}

}  // namespace skerry::snow::detail
