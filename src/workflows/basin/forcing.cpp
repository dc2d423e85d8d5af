#include "workflows/basin/forcing.hpp"

#include "basin/sun.hpp"
#include "io/hydro/station_report.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <set>

namespace skerry::workflows::basins {
namespace {

bool is_temperature(Element element) {
  return element <= Element::temperature || element == Element::dew_point;
}

/// CAMELS-CH's percentages have gone round under a heading of hours.
void correct_sunshine(Record& record) {
  const auto hours = record.series.find(Element::sunshine_hours);
  if (hours == record.series.end()) return;
  const std::vector<float>& values = hours->second.values;
  if (std::none_of(values.begin(), values.end(), [](float value) { return value > 24; })) return;
  hours->second.source += ", as a percentage since it passes 24";
  record.series.emplace(Element::sunshine_share, hours->second);
  record.series.erase(hours);
}

Record read_record(const Session& session, const std::string& path, std::optional<double> height,
                   const RecordContext& context, bool is_told) {
  Record record = is_grid_file(path) ? read_grid(path, context) : read_table(path, context);
  correct_sunshine(record);
  const bool is_grid = record.heights.size() > 1;
  const std::string origin = height    ? fmt::format("{:.0f} m", *height)
                             : is_grid ? "the heights of its cells"
                             : record.has_own_height
                                 ? fmt::format("{:.0f} m, by its header", record.heights[0])
                                 : "the basin's mean height";
  if (height || record.heights.empty())
    record.heights = {height.value_or(context.terrain.mean_elevation())};
  record.has_own_height = record.has_own_height || height;
  for (const std::string& cause : record.unused) session.warn(cause + "; it is not used");
  std::vector<std::string> parts;
  for (const auto& [element, series] : record.series)
    parts.push_back(fmt::format("{} from {}", info_of(element).title, series.source));
  if (is_told)
    session.say(fmt::format("Weather   {}, at {}: {}", path, origin, fmt::join(parts, "; ")));
  return record;
}

/// Means over the records that have a value, each brought to the same height. Those that tell their
/// place count by their inverse squared distance, and otherwise all alike.
class Blender {
 public:
  /// There is one place for all units, unless the records differ between them or `by_unit` is set.
  Blender(const std::vector<Record>& records, const Config& config, const Terrain& terrain,
          bool by_unit)
      : records_(records), config_(config), terrain_(terrain) {
    const bool are_placed =
        records.size() > 1 && std::all_of(records.begin(), records.end(),
                                          [](const Record& record) { return record.position; });
    bool differ = are_placed || by_unit;
    for (const Record& record : records) {
      for (const auto& entry : record.series) differ = differ || entry.second.places > 1;
    }
    places_ = differ ? static_cast<int>(terrain.units.size()) : 1;
    for (const Record& record : records)
      weights_.push_back(are_placed ? weights_of(*record.position)
                                    : std::vector<double>(places_, 1));
  }

  int places() const { return places_; }

  /// By place, the mean height of the records that have one of these; empty if none has.
  std::vector<double> heights(Element first, Element last) const {
    std::vector<double> means(places_);
    std::vector<double> sums(places_);
    for (std::size_t k = 0; k < records_.size(); ++k) {
      const auto found = records_[k].series.lower_bound(first);
      if (found == records_[k].series.end() || found->first > last) continue;
      for (int place = 0; place < places_; ++place) {
        sums[place] += weights_[k][place];
        means[place] += weights_[k][place] / sums[place] * (height_of(k, place) - means[place]);
      }
    }
    return sums[0] > 0 ? means : std::vector<double>();
  }

  /// Empty if no record has the element.
  Series blend(Element element, Period period, const std::vector<double>& heights) const {
    Series mean{period.first, places_, {}, {}};
    std::vector<float> sums;
    for (std::size_t k = 0; k < records_.size(); ++k) {
      const auto found = records_[k].series.find(element);
      if (found == records_[k].series.end()) continue;
      mean.values.resize(static_cast<std::size_t>(period.days()) * places_, NAN);
      sums.resize(mean.values.size());
      const Period own = found->second.period();
      for (int place = 0; place < places_; ++place) {
        const io::Conversion raised = raising(element, heights[place] - height_of(k, place));
        const auto weight = static_cast<float>(weights_[k][place]);
        for (int day = max(own.first, period.first); day < min(own.end, period.end); ++day) {
          const auto value = static_cast<float>(raised(found->second.at(day, place)));
          if (std::isnan(value)) continue;
          const std::size_t at = static_cast<std::size_t>(day - period.first) * places_ + place;
          mean.values[at] = sums[at] > 0 ? mean.values[at] + weight / (sums[at] + weight) *
                                                                 (value - mean.values[at])
                                         : value;
          sums[at] += weight;
        }
      }
    }
    return mean;
  }

  /// Gives each unit that never has a value, as under a grid's lake or border, those of the nearest
  /// unit that has some. Returns their share of the basin, and leaves them if it is over the limit.
  double fill_masked(Series& series, Element element, const std::vector<double>& heights) const {
    std::vector<bool> is_known(places_);
    for (std::size_t at = 0; at < series.values.size(); ++at) {
      if (!std::isnan(series.values[at])) is_known[at % places_] = true;
    }
    std::vector<int> known;
    std::vector<int> masked;
    for (int place = 0; place < places_; ++place)
      (is_known[place] ? known : masked).push_back(place);
    if (known.empty()) return 1;
    double share = 0;
    for (const int place : masked) share += terrain_.units[place].area_km2 / terrain_.area_km2();
    if (masked.empty() || share > most_masked) return share;
    const std::vector<std::array<double, 2>> centres = unit_centres_km();
    for (const int place : masked) {
      const auto distance = [&](int other) {
        return squared(centres[other][0] - centres[place][0]) +
               squared(centres[other][1] - centres[place][1]);
      };
      const int nearest = *std::min_element(
          known.begin(), known.end(), [&](int a, int b) { return distance(a) < distance(b); });
      const io::Conversion raised = raising(element, heights[place] - heights[nearest]);
      for (std::size_t day = 0; day < series.values.size(); day += places_)
        series.values[day + place] = static_cast<float>(raised(series.values[day + nearest]));
    }
    return share;
  }

  static constexpr double most_masked = 0.5;  ///< of the basin's area

 private:
  /// Brings an element to a height that is `metres` greater.
  io::Conversion raising(Element element, double metres) const {
    const double km = metres / 1000;
    return {element == Element::precipitation ? std::exp(config_.precipitation_gradient * km) : 1,
            is_temperature(element) ? config_.lapse_rate * km : 0};
  }

  std::vector<std::array<double, 2>> unit_centres_km() const {
    constexpr int samples = basin::UnitTerrain::samples;
    std::vector<std::array<double, 2>> centres(places_);
    for (std::size_t k = 0; k < terrain_.points.size(); ++k) {
      const auto [x, y] =
          terrain_.offset_km(terrain_.points[k].longitude, terrain_.points[k].latitude);
      centres[k / samples][0] += x / samples;
      centres[k / samples][1] += y / samples;
    }
    return centres;
  }

  double height_of(std::size_t record, int place) const {
    const std::vector<double>& own = records_[record].heights;
    return own[min<std::size_t>(place, own.size() - 1)];
  }

  std::vector<double> weights_of(std::array<double, 2> position) const {
    const auto [east, north] = terrain_.offset_km(position[0], position[1]);
    std::vector<double> weights(places_);
    for (std::size_t k = 0; k < terrain_.points.size(); ++k) {
      const auto [x, y] =
          terrain_.offset_km(terrain_.points[k].longitude, terrain_.points[k].latitude);
      weights[k / basin::UnitTerrain::samples] += 1 / (squared(x - east) + squared(y - north) + 1);
    }
    return weights;
  }

  const std::vector<Record>& records_;
  const Config& config_;
  const Terrain& terrain_;
  int places_ = 1;
  std::vector<std::vector<double>> weights_;  ///< [record][place]
};

/// The blended elements. One that no file has is NaN.
struct Elements {
  float at(Element element, int day, int place) const {
    const Series& own = series[static_cast<int>(element)];
    return own.values.empty() ? NAN : own.at(day, place);
  }
  Series& operator[](Element element) { return series[static_cast<int>(element)]; }

  std::array<Series, weather_elements> series;
};

/// Where the mean temperature is missing, it lies midway between the extremes.
void complete_temperature(Elements& elements, Period period, int places) {
  Series& mean = elements[Element::temperature];
  mean.values.resize(static_cast<std::size_t>(period.days()) * places, NAN);
  auto value = mean.values.begin();
  for (int day = period.first; day < period.end; ++day) {
    for (int place = 0; place < places; ++place, ++value) {
      if (std::isnan(*value))
        *value =
            (elements.at(Element::lowest, day, place) + elements.at(Element::highest, day, place)) /
            2;
    }
  }
}

/// The mean of the values that are known among `count` earlier ones, `stride` days apart.
float earlier_mean(const Series& series, int day, int place, double stride, int count) {
  float sum = 0;
  float known = 0;
  for (int k = 1; k <= count && day - std::lround(k * stride) >= series.first_day; ++k) {
    const float value = series.at(day - static_cast<int>(std::lround(k * stride)), place);
    sum += std::isnan(value) ? 0 : value;
    known += std::isnan(value) ? 0 : 1;
  }
  return known > 0 ? sum / known : NAN;
}

/// Fills short gaps from earlier days alone: precipitation with the last month's mean, and
/// temperature with the last day's or, for up to a month, with the earlier years' mean.
void fill_gaps(const Session& session, Series& series, Element element, Forcing& forcing) {
  constexpr int month = 31;
  const bool is_water = element == Element::precipitation;
  std::set<int> filled;
  std::set<std::pair<int, int>> left;
  for (int place = 0; place < series.places; ++place) {
    for (int first = forcing.period.first, end = first; first < forcing.period.end; first = ++end) {
      while (end < forcing.period.end && std::isnan(series.at(end, place))) ++end;
      const bool is_short = end - first <= io::hydro::short_gap;
      // Daymet's years have 365 days.
      const bool is_expected = end == first + 1 && day_of_year(first) == 366;
      for (int day = first; day < end; ++day) {
        float value = is_short ? earlier_mean(series, first, place, 1, is_water ? month : 1)
                      : !is_water && end - first <= month
                          ? earlier_mean(series, day, place, 365.25, 30)
                          : NAN;
        if (std::isnan(value) && !is_water && end - first <= month)
          value = earlier_mean(series, first, place, 1, 7);  // in the first year
        series.values[static_cast<std::size_t>(day - series.first_day) * series.places + place] =
            value;
        if (std::isnan(value)) left.emplace(first, end);
        if (!std::isnan(value) && !is_expected) filled.insert(day);
      }
    }
  }
  for (const auto& [first, end] : left)
    forcing.gaps.push_back({{first, end}, info_of(element).title});
  if (filled.empty()) return;
  session.warn(fmt::format("{}: {} day(s) without {} are filled from earlier days; the first is {}",
                           forcing.name, filled.size(), info_of(element).title,
                           day_text(*filled.begin())));
}

/// `shares` are those of the basin in which each element never has a value.
void report_masked(const Session& session, const std::string& name,
                   const std::array<double, weather_elements>& shares) {
  const auto of = [&](Element element) { return shares[static_cast<int>(element)]; };
  const double rain = of(Element::precipitation);
  const double warmth =
      min(of(Element::temperature), max(of(Element::lowest), of(Element::highest)));
  const double share = max(rain, warmth);
  if (share == 0) return;
  const std::string fault =
      fmt::format("{} has no possible {} on any day in {:.3g}% of the basin", name,
                  rain >= warmth ? "precipitation" : "temperature", 100 * share);
  SKERRY_REQUIRE(share <= Blender::most_masked,
                 fault << "; check the units, and if its cells there are masked, add a file that "
                          "covers them");
  session.warn(fault + ", where its cells are masked; the nearest weather is used there");
}

/// Inverts Tetens' formula. The vapour pressure is in Pa.
double dew_point_of(double vapour) {
  const double ratio = std::log(vapour / 611) / 17.27;
  return 237.3 * ratio / (1 - ratio);
}

/// Estimates what is not given, after MTCLIM (Thornton & Running 1999; Bohn et al. 2013).
class Estimator {
 public:
  Estimator(const Elements& elements, int place, double elevation)
      : elements_(elements), place_(place), clear_(0.75 + 2e-5 * elevation) {}

  /// Call it for each day in turn.
  basin::Weather on(int day, const basin::Daylight& light) {
    constexpr double overcast = 0.25;  // its transmission, by Angstrom's formula
    constexpr double usual_wind = 2;   // [m/s]
    const auto given = [&](Element element) { return double{elements_.at(element, day, place_)}; };
    const double temperature = given(Element::temperature);
    const double wetness =
        -std::expm1(-given(Element::precipitation) / 2);  // drizzle is not a wet day
    double range = std::fabs(given(Element::highest) - given(Element::lowest));
    if (range > 0) mean_range_ += (range - mean_range_) / (days_ = min(days_ + 1, 15.0));

    const double shortwave = std::isnan(given(Element::shortwave))
                                 ? given(Element::daylight_shortwave) * light.hours / 24
                                 : given(Element::shortwave);
    const double sunshine = std::isnan(given(Element::sunshine_share))
                                ? given(Element::sunshine_hours) / light.hours
                                : given(Element::sunshine_share) / 100;
    double transmission = overcast + (clear_ - overcast) * 0.75 * (1 - wetness);
    double least_cloud = wetness;
    if (shortwave >= 0 && light.watts > 20) {
      transmission = min(shortwave / light.watts, 0.9);
    } else if (sunshine >= 0) {
      transmission = overcast + (clear_ - overcast) * min(sunshine, 1.0);
      least_cloud = 0;
    } else if (range > 0) {
      const double b = 0.031 + 0.201 * std::exp(-0.185 * mean_range_);
      transmission =
          clear_ * (1 - 0.9 * std::exp(-b * range * std::sqrt(range))) * (1 - 0.25 * wetness);
    }
    const double cloud = clamp((clear_ - transmission) / (clear_ - overcast), least_cloud, 1.0);
    // From 2 K under cloud to 6 K under a clear sky without sun, and 13 K in midsummer.
    if (!(range > 0)) range = 2 + (1 - cloud) * (4 + 7 * light.watts / 480);

    double dew_point = given(Element::dew_point);
    if (std::isnan(dew_point)) dew_point = dew_point_of(given(Element::vapour_pressure));
    if (std::isnan(dew_point))
      dew_point = dew_point_of(given(Element::humidity) / 100 *
                               snow::detail::tetens_saturation(temperature));
    // Dry air cools to its dew point at night, and wet air is nearly saturated.
    const double depression = std::isnan(dew_point) ? (1 - wetness) * range / 2 + wetness * 0.6
                                                    : positive_part(temperature - dew_point);
    const double wind = given(Element::wind) >= 0 ? given(Element::wind) : usual_wind;
    const auto single = [](double value) { return static_cast<float>(value); };
    return {single(given(Element::precipitation)),
            single(temperature),
            single(range),
            single(depression),
            single(transmission),
            single(cloud),
            single(wind),
            single(given(Element::pet))};
  }

 private:
  const Elements& elements_;
  int place_;
  double clear_;                      ///< the transmission of a clear sky (Allen et al. 1998)
  double mean_range_ = 0, days_ = 0;  ///< a mean that fades, as old on average as the last month's
};

/// From the first to the last day that has both precipitation and temperature everywhere.
Period known_period(const Elements& elements, Period all, int places) {
  const auto is_known = [&](int day) {
    for (int place = 0; place < places; ++place) {
      if (std::isnan(elements.at(Element::precipitation, day, place) +
                     elements.at(Element::temperature, day, place)))
        return false;
    }
    return true;
  };
  while (all.days() > 0 && !is_known(all.first)) ++all.first;
  while (all.days() > 0 && !is_known(all.end - 1)) --all.end;
  return all;
}

}  // namespace

Forcing::Forcing(const Session& session, const Config& config,
                 const std::vector<std::string>& files, const RecordContext& context,
                 const Forcing* base) {
  SKERRY_REQUIRE(!files.empty(),
                 config.path << ": it has no weather; name some as files under [weather]");
  name = files.size() == 1 ? files[0] : "the weather";
  const Terrain& terrain = context.terrain;
  std::vector<Record> records;
  Period all{INT_MAX, INT_MIN};
  for (std::size_t k = 0; k < files.size(); ++k) {
    const std::vector<double>& stated = config.weather_elevations;
    std::optional<double> height;
    if (!stated.empty() && !base) height = stated[min(k, stated.size() - 1)];
    Record& record = records.emplace_back(read_record(session, files[k], height, context, !base));
    if (base && !record.has_own_height &&
        record.heights.size() == 1) {  // a table like the basin's own
      record.heights = {0};
      for (std::size_t unit = 0; unit < terrain.units.size(); ++unit)
        record.heights[0] +=
            base->heights.temperature[unit] * terrain.units[unit].area_km2 / terrain.area_km2();
    }
    if (record.has_own_height && record.series.count(Element::precipitation) != 0)
      keeps_total = false;
    for (const auto& entry : record.series)
      all = {min(all.first, entry.second.first_day), max(all.end, entry.second.period().end)};
  }
  if (!base)
    all = {max(all.first, config.start.value_or(INT_MIN)),
           min(all.end, config.end.value_or(INT_MAX))};
  SKERRY_REQUIRE(all.first < all.end, name << " has no day between the start and the end of [run]");

  const Blender blender(records, config, terrain, base != nullptr);
  const int places = blender.places();
  heights = {blender.heights(Element::precipitation, Element::precipitation),
             blender.heights(Element::highest, Element::temperature)};
  SKERRY_REQUIRE(!heights.precipitation.empty(),
                 name << " has no precipitation, such as precip (mm/day) or pr");
  const auto has = [&](Element element) { return !blender.heights(element, element).empty(); };
  SKERRY_REQUIRE(has(Element::temperature) || (has(Element::lowest) && has(Element::highest)),
                 name << " has no temperature, such as temp (degC), tas, or both tmin and tmax");
  if (base) heights = base->heights;
  Elements elements;
  std::array<double, weather_elements> masked = {};
  for (int k = 0; k < weather_elements; ++k) {
    const auto element = static_cast<Element>(k);
    const std::vector<double>& own =
        element == Element::precipitation ? heights.precipitation : heights.temperature;
    elements[element] = blender.blend(element, all, own);
    masked[k] = blender.fill_masked(elements[element], element, own);
  }
  if (places > 1) report_masked(session, name, masked);
  complete_temperature(elements, all, places);
  period = known_period(elements, all, places);
  SKERRY_REQUIRE(period.days() > 0, name << " has no day with a possible precipitation and "
                                            "temperature for all of the basin; check the units");
  for (const Element element : {Element::precipitation, Element::temperature})
    fill_gaps(session, elements[element], element, *this);
  std::stable_sort(gaps.begin(), gaps.end(),
                   [](const Gap& a, const Gap& b) { return a.period.first < b.period.first; });

  const std::size_t units = terrain.units.size();
  std::vector<Estimator> estimators;
  estimators.reserve(places);
  for (int place = 0; place < places; ++place)
    estimators.emplace_back(elements, place, heights.temperature[place]);
  values.reserve(period.days() * units);
  for (int day = period.first; day < period.end; ++day) {
    const basin::Daylight light(terrain.latitude, day_of_year(day));
    for (Estimator& estimator : estimators)
      values.insert(values.end(), units / places, estimator.on(day, light));
  }
  heights.precipitation.resize(units, heights.precipitation[0]);
  heights.temperature.resize(units, heights.temperature[0]);
}

bool Forcing::is_whole(Period days) const {
  return days.first >= period.first && days.end <= period.end &&
         std::none_of(gaps.begin(), gaps.end(), [&](const Gap& gap) {
           return gap.period.first < days.end && gap.period.end > days.first;
         });
}

std::string Forcing::describe(const Gap& gap) const {
  return fmt::format("{} has no {} from {} to {}, which is too long to fill", name, gap.element,
                     day_text(gap.period.first), day_text(gap.period.end - 1));
}

void Forcing::require(Period days, const std::string& remedy) const {
  SKERRY_REQUIRE(days.first >= period.first && days.end <= period.end,
                 name << " runs from " << day_text(period.first) << " to "
                      << day_text(period.end - 1) << ", but is needed from " << day_text(days.first)
                      << " to " << day_text(days.end - 1));
  for (const Gap& gap : gaps)
    SKERRY_REQUIRE(gap.period.first >= days.end || gap.period.end <= days.first,
                   describe(gap) << "; " << remedy);
}

Period Forcing::stretch_around(int day) const {
  Period stretch = period;
  for (const Gap& gap : gaps) {
    if (gap.period.end <= day) stretch.first = max(stretch.first, gap.period.end);
    if (gap.period.first > day) stretch.end = min(stretch.end, gap.period.first);
  }
  return stretch;
}

}  // namespace skerry::workflows::basins
