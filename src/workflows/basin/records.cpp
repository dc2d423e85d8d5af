#include "workflows/basin/records.hpp"

#include "io/input_file.hpp"
#include "io/time_text.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::workflows::basins {

const ElementInfo& info_of(Element element) {
  constexpr basin::Interval air = {-90, 60};
  // clang-format off
  static const std::vector<ElementInfo> all = {
      {"highest temperature",
       {"tmax", "t_max", "tasmax", "tx", "tmmx", "tmaxd", "mx2t", "temp_max", "max_temp",
        "temperature_max", "max_temperature", "maximum_temperature", "temperature_2m_max",
        "air_temperature_maximum"},
       {"degC"}, false, air},
      {"lowest temperature",
       {"tmin", "t_min", "tasmin", "tn", "tmmn", "tmind", "mn2t", "temp_min", "min_temp",
        "temperature_min", "min_temperature", "minimum_temperature", "temperature_2m_min",
        "air_temperature_minimum"},
       {"degC"}, false, air},
      {"temperature",
       {"temperature", "temperature_mean", "mean_temperature", "air_temperature", "temp", "tas",
        "t2m", "tmean", "t_mean", "temp_mean", "mean_temp", "tavg", "tair", "ta", "tg", "tabsd",
        "temperature_2m", "temperature_2m_mean", "tmp_2maboveground", "t"},
       {"degC"}, false, air},
      {"precipitation",
       {"precipitation", "precipitation_sum", "precipitation_amount", "precipitation_flux",
        "lwe_thickness_of_precipitation_amount", "lwe_precipitation_rate", "total_precipitation",
        "total_precipitation_sum", "total_precip", "precip", "prcp", "prec", "ppt", "pr", "tp",
        "rr", "rhiresd",
        "rainf", "apcp_surface", "p", "rainfall", "rain"},
       {"mm", "mm/day"}, true, {-0.5, 2000}},
      {"PET",
       {"pet", "pet_sim", "potential_evaporation", "potential_evapotranspiration", "et0", "eto",
        "et0_fao_evapotranspiration", "water_potential_evaporation_amount",
        "water_potential_evaporation_flux"},
       {"mm", "mm/day"}, true, {-2, 30}},
      {"shortwave by daylight", {}, {"W m-2"}, false, {0, 1400}},
      {"shortwave",
       {"shortwave", "shortwave_radiation", "solar_radiation", "srad", "rsds", "swdown", "qq",
        "surface_downwelling_shortwave_flux_in_air"},
       {"W m-2"}, false, {0, 600}},
      {"sunshine", {"rel_sun_dur", "relative_sunshine", "sreld"}, {"%"}, false, {0, 110}},
      {"sunshine", {"sunshine", "sunshine_dur", "sunshine_duration", "duration_of_sunshine"},
       {"h"}, true, {0, 110}},
      {"vapour pressure",
       {"vp", "vapour_pressure", "vapor_pressure", "water_vapor_partial_pressure_in_air"},
       {"Pa"}, false, {0.01, 8000}},
      {"humidity", {"rh", "relative_humidity", "humidity", "hurs", "relative_humidity_2m"},
       {"%"}, false, {1, 110}},
      {"dew point", {"dew_point", "dewpoint", "dew_point_temperature", "d2m", "tdew", "tdmean"},
       {"degC"}, false, air},
      {"wind", {"wind", "wind_speed", "windspeed", "sfcwind"}, {"m/s"}, false, {0, 60}},
      {"SWE",
       {"swe", "snow_water_equivalent", "lwe_thickness_of_surface_snow_amount", "surface_snow_amount"},
       {"mm"}, false, {0, 2e4}},
      {"snow depth", {"snow_depth", "depth", "hs", "surface_snow_thickness"}, {"m"}, false, {0, 50}},
      {"snow cover", {"snow_cover", "cover", "fsca", "scf", "surface_snow_area_fraction"},
       {"1"}, false, {0, 1}}};
  // clang-format on
  return all[static_cast<int>(element)];
}

DailyValues::DailyValues(const std::vector<double>& hours, int places, std::string place)
    : places_(places), place_(std::move(place)) {
  SKERRY_REQUIRE(!hours.empty(), place_ << ": it has no records");
  std::vector<double> sorted = hours;
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> steps;
  std::vector<double> repeats;
  for (std::size_t k = 1; k < sorted.size(); ++k) {
    const double step = sorted[k] - sorted[k - 1];
    step > 1e-4 ? steps.push_back(step) : repeats.push_back(sorted[k]);
  }
  std::sort(steps.begin(), steps.end());
  const double step = steps.empty() ? 24 : steps[steps.size() / 2];
  records_a_day_ = step > 22 ? 1 : 24 / step;
  // A clock with summer time repeats an hour a year.
  const double allowed = is_daily() ? 0 : static_cast<double>(hours.size()) / 1000;
  SKERRY_REQUIRE(static_cast<double>(repeats.size()) <= allowed,
                 place_ << ": the time " << io::format_time(time_at(0, repeats[0]))
                        << " comes twice, but a file must be of one place");
  first_day_ = time_at(0, sorted.front()).day;
  const int days = time_at(0, sorted.back()).day - first_day_ + 1;
  SKERRY_REQUIRE(days < 400000, place_ << ": it runs from " << day_text(first_day_) << " to "
                                       << day_text(first_day_ + days - 1) << ", over 1000 years");
  for (const double hour : hours) days_.push_back(time_at(0, hour).day - first_day_);
  sums_.resize(static_cast<std::size_t>(days) * places);
  step_hours_ = step;
}

void DailyValues::add(std::size_t record, const double* values) {
  rises_ += values[0] > last_ ? 1 : 0;
  falls_ += values[0] < last_ ? 1 : 0;
  last_ = values[0];
  total_ += values[0] > 0 ? values[0] : 0;
  for (int place = 0; place < places_; ++place) {
    if (std::isnan(values[place])) continue;
    Sums& own = sums_[static_cast<std::size_t>(days_[record]) * places_ + place];
    own = {own.sum + values[place], min(own.lowest, values[place]), max(own.highest, values[place]),
           own.count + 1};
  }
}

void DailyValues::put(Element element, bool is_rate, const std::string& source,
                      Record& record) const {
  constexpr double least_share = 0.8;  // of a day's records
  SKERRY_REQUIRE(step_hours_ < 26 || element >= Element::swe,
                 place_ << ": its records are " << step_hours_ / 24
                        << " days apart, but must be daily or finer");
  // Amounts rise about as often as they fall. Daily totals that run on also pass any climate's
  // rain.
  const bool runs_on = rises_ >= 100 + 3 * falls_ &&
                       (!is_daily() || total_ > 30.0 * static_cast<double>(days_.size()));
  SKERRY_REQUIRE(element != Element::precipitation || !runs_on,
                 place_ << ": " << source
                        << " mostly rises, so it is a running total; give the amount of each step");
  const auto set = [&](Element to, const auto& value_of) {
    const auto [low, high] = info_of(to).possible;
    Series series{first_day_, places_, {}, source};
    series.values.reserve(sums_.size());
    for (const Sums& own : sums_) {
      const bool is_whole = own.count >= (to >= Element::swe ? 1 : least_share * records_a_day_);
      const double value = is_whole ? value_of(own) : NAN;
      series.values.push_back(static_cast<float>(!(value >= low && value <= high) ? NAN
                                                 : info_of(to).is_amount ? positive_part(value)
                                                                         : value));
    }
    record.series.emplace(to, std::move(series));
  };
  const auto lowest = [](const Sums& own) { return own.lowest; };
  const auto highest = [](const Sums& own) { return own.highest; };
  if (element == Element::lowest) return set(element, lowest);
  if (element == Element::highest) return set(element, highest);
  const bool is_total = info_of(element).is_amount && !is_rate;
  set(element, [&](const Sums& own) {
    return is_total ? own.sum * max(records_a_day_ / own.count, 1.0) : own.sum / own.count;
  });
  if (element != Element::temperature || records_a_day_ < 4) return;
  set(Element::lowest, lowest);
  set(Element::highest, highest);
}

bool is_grid_file(const std::string& path) {
  const std::string start = io::InputFile(path).read_text(0, 4);
  return start.rfind("CDF", 0) == 0 || start.rfind("\x89HDF", 0) == 0;
}

}  // namespace skerry::workflows::basins
