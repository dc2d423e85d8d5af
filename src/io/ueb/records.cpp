#include "io/ueb/records.hpp"

#include <fmt/format.h>

namespace skerry::io::ueb {

void Records::set_times(const std::vector<RecordTime>& times, const Deck& deck) {
  schedule_ = schedule_of(times, deck);
  hours_.resize(times.size());
  for (const Schedule::Interval& interval : schedule_.intervals)
    hours_[interval.record] = interval.end - interval.begin;
  for (const auto& [record, kept] : schedule_.repeats) hours_[record] = hours_[kept.record];
  const double zone = times[0].zone.value_or(deck.utc_offset);
  if (zone != deck.utc_offset && schedule_.spacing < 24) {
    clock_note_ =
        fmt::format(" (times are moved from the file's zone, UTC{:+g}, to the deck's, UTC{:+g})",
                    zone, deck.utc_offset);
  }
}

InputUnit::InputUnit(int input, const std::string& written) : name(input_units.at(input)) {
  const std::size_t per_hour = name.rfind("/h");
  is_total = per_hour != std::string::npos && find_conversion(written, name.substr(0, per_hour));
  if (is_total) name.resize(per_hour);
}

}  // namespace skerry::io::ueb
