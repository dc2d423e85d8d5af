#include "io/hydro/usgs.hpp"

#include "core/text.hpp"
#include "io/units.hpp"

#include <skerry/core/require.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace skerry::io::hydro {
namespace {

using Json = nlohmann::json;

/// Readings as they are written. Whether their times are dates shows only once all are known.
class UsgsReadings {
 public:
  struct Texts {
    std::string site, series, time, zone, value;
  };

  void add(const Texts& texts, double factor, const std::string& place, std::int64_t line) {
    constexpr double no_data = -999999;
    std::optional<Stamp> stamp = parse_stamp(texts.time);
    SKERRY_REQUIRE(stamp, place << ": the time is " << excerpt(texts.time)
                                << ", not one such as 2010-04-01 or 2010-04-01 06:00");
    if (!stamp->zone) stamp->zone = TimeZone::named(texts.zone, place).offset_at(stamp->time);
    const double value = parse_number(texts.value).value_or(NAN);
    SKERRY_REQUIRE(std::isfinite(value) || is_usgs_remark(texts.value),
                   place << ": the discharge is " << excerpt(texts.value) << ", not a number");
    all_[{texts.site, texts.series}].push_back(
        {*stamp, value == no_data ? NAN : factor * value, line});
  }

  GaugeSeries on(UtcOffset clock) const {
    GaugeSeries result;
    for (const auto& [key, entries] : all_) {
      const bool holds_dates = std::all_of(entries.begin(), entries.end(), [](const Entry& one) {
        return one.stamp.time.hour == 0;
      });
      const UtcOffset own = clock ? clock : entries[0].stamp.zone;
      for (const auto& [stamp, value, line] : entries)
        result[key].push_back(
            {own && !holds_dates ? on_clock(stamp, *own) : stamp.time, value, line});
    }
    return result;
  }

 private:
  struct Entry {
    Stamp stamp;
    double value;
    std::int64_t line;
  };

  std::map<std::pair<std::string, std::string>, std::vector<Entry>> all_;
};

bool is_rdb_comment(std::string_view line) { return trimmed(line).empty() || line[0] == '#'; }

bool is_rdb_header(std::string_view line) { return line.rfind("agency_cd\t", 0) == 0; }

/// `lines` stands on the first header.
void read_rdb(LineReader& lines, UsgsReadings& readings) {
  std::vector<std::string_view> names;
  do {
    if (is_rdb_comment(lines.line())) continue;
    const std::vector<std::string_view> fields = split(lines.line(), '\t');
    if (is_rdb_header(lines.line())) names = fields;
    if (fields == names || fields[0] == "5s") continue;  // the columns' widths follow their names
    const auto field = [&](std::string_view name) {
      const std::size_t k = std::find(names.begin(), names.end(), name) - names.begin();
      return std::string(k < std::min(names.size(), fields.size()) ? trimmed(fields[k]) : "");
    };
    for (const std::string_view name : names) {
      if (!names_usgs_discharge(name)) continue;
      readings.add(
          {field("site_no"), std::string(name), field("datetime"), field("tz_cd"), field(name)},
          cubic_foot, lines.place(), lines.number());
    }
  } while (lines.next());
}

/// Empty if there is nothing at the path.
std::string json_text(const Json& object, const char* path) {
  const Json::json_pointer pointer(path);
  if (!object.contains(pointer) || !object[pointer].is_primitive() || object[pointer].is_null())
    return "";
  return object[pointer].is_string() ? object[pointer].get<std::string>() : object[pointer].dump();
}

double factor_to_m3s(const std::string& unit, const std::string& place) {
  return unit.empty() ? cubic_foot : conversion(unit, "m3/s", place + ": the discharge").factor;
}

/// WaterML 1.1, as NWIS writes it.
void read_time_series(const Json& all, const std::string& path, UsgsReadings& readings) {
  for (const Json& series : all) {
    if (!is_usgs_discharge(json_text(series, "/variable/variableCode/0/value"),
                           json_text(series, "/variable/options/option/0/optionCode")))
      continue;
    const std::string site = json_text(series, "/sourceInfo/siteCode/0/value");
    const std::string place = path + ", site " + excerpt(site);
    const double factor = factor_to_m3s(json_text(series, "/variable/unit/unitCode"), place);
    for (const Json& sensor : series.at("values")) {
      const std::string method = json_text(sensor, "/method/0/methodID");
      for (const Json& one : sensor.at("value")) {
        readings.add({site, method, json_text(one, "/dateTime"), "", json_text(one, "/value")},
                     factor, place, 0);
      }
    }
  }
}

/// GeoJSON with a feature for each reading, as the Water Data APIs write it.
void read_features(const Json& all, const std::string& path, UsgsReadings& readings) {
  std::map<std::string, double> factors;  // by unit, which is slow to parse
  for (const Json& feature : all) {
    const Json& one = feature.at("properties");
    if (!is_usgs_discharge(json_text(one, "/parameter_code"), json_text(one, "/statistic_id")))
      continue;
    const std::string site = json_text(one, "/monitoring_location_id");
    const std::string place = path + ", site " + excerpt(site);
    const auto [unit, is_new] = factors.try_emplace(json_text(one, "/unit_of_measure"));
    if (is_new) unit->second = factor_to_m3s(unit->first, place);
    readings.add({site, json_text(one, "/time_series_id"), json_text(one, "/time"), "",
                  json_text(one, "/value")},
                 unit->second, place, 0);
  }
}

/// `lines` stands on the first that is not blank.
void read_json(LineReader& lines, UsgsReadings& readings) {
  std::string text(lines.number() - 1, '\n');
  do {
    text.append(lines.line()) += '\n';
  } while (lines.next());
  try {
    const Json file = Json::parse(text);
    file.contains("features")
        ? read_features(file["features"], lines.path(), readings)
        : read_time_series(file.at("value").at("timeSeries"), lines.path(), readings);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(lines.path() + ": it is damaged, or not the JSON of the USGS:" +
                     printable(cause.substr(cause.find(']') + 1, 200)));
  }
}

}  // namespace

bool is_usgs_discharge(std::string_view parameter, std::string_view statistic) {
  // Spreadsheets drop the leading zeros. Statistic 3 is the mean, and 0 and 11 are instants.
  const double code = statistic.empty() ? 0 : parse_number(statistic).value_or(-1);
  return parse_number(parameter) == 60.0 &&
         (code == 0 || code == 3 || code == 11 || upper_case(statistic) == "MEAN");
}

bool names_usgs_discharge(std::string_view column) {
  const std::vector<std::string_view> words = split(column, '_');
  const auto after = words.rend() - std::find(words.rbegin(), words.rend(), "00060");
  const auto left = static_cast<std::ptrdiff_t>(words.size()) - after;
  return after > 0 && left <= 1 && is_usgs_discharge("60", left == 1 ? words.back() : "");
}

bool is_usgs_remark(std::string_view text) {
  return text.size() <= 4 && text.find_first_of(decimal_digits) == std::string::npos;
}

std::optional<GaugeSeries> read_usgs(LineReader lines, UtcOffset clock) {
  while (lines.next() && is_rdb_comment(lines.line())) continue;
  const bool is_json = trimmed(lines.line()).substr(0, 1) == "{";
  if (!is_json && !is_rdb_header(lines.line())) return std::nullopt;
  UsgsReadings readings;
  is_json ? read_json(lines, readings) : read_rdb(lines, readings);
  GaugeSeries all = readings.on(clock);
  SKERRY_REQUIRE(!all.empty(), lines.path() << ": it has no mean or instantaneous discharge, which "
                                               "is the USGS's parameter 00060");
  return all;
}

}  // namespace skerry::io::hydro
