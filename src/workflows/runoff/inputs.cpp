#include "workflows/runoff/inputs.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "runoff/checks.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <set>

namespace skerry::workflows {
namespace {

namespace detail = runoff::detail;

/// The unit of a parameter or a store, by its name in capitals.
const char* unit_of(const std::string& name) {
  if (name == "UNIT_SCALE") return "day";
  if (name.back() == 'K') return "day-1";
  return name[1] == 'Z' || name == "ADIMC" ? "mm" : "1";
}

struct SoilRow {
  double value;
  std::int64_t line;
};

/// By name in capitals.
std::map<std::string, SoilRow> read_soil_rows(const std::string& path) {
  std::set<std::string> known;
  for (const auto& entry : detail::soil_parameters) known.insert(upper_case(entry.name));
  for (const auto& entry : detail::soil_stores) known.insert(upper_case(entry.name));
  for (const auto& entry : detail::gamma_parameters) known.insert(upper_case(entry.name));
  io::CsvTable table(path, {"name", "value"});
  SKERRY_REQUIRE(table.unit(table.column("value")).empty(),
                 table.place() << ": value has one unit for all parameters; give each its own "
                                  "in a column unit");
  std::map<std::string, SoilRow> rows;
  while (table.next_row()) {
    const std::string name = table.text(table.column("name"));
    SKERRY_REQUIRE(known.count(upper_case(name)) != 0, table.place()
                                                           << ": name is " << io::excerpt(name)
                                                           << ", which is an unknown parameter");
    const double value = named_at(name, [&] {
      const auto convert = io::row_conversion(table, unit_of(upper_case(name)));
      return convert.value_or(io::Conversion{})(table.number(table.column("value")));
    });
    const auto [earlier, is_new] = rows.emplace(upper_case(name), SoilRow{value, table.line()});
    SKERRY_REQUIRE(is_new, table.place() << ": the name " << name << " is repeated from line "
                                         << earlier->second.line);
  }
  return rows;
}

}  // namespace

void read_soil(const std::string& path, ensemble::CatchmentSetup& setup) {
  const auto rows = read_soil_rows(path);
  const auto has = [&](const char* name) { return rows.count(upper_case(name)) != 0; };
  const auto read = [&](const auto& table, auto& to, bool needs_all) {
    for (const auto& entry : table) {
      SKERRY_REQUIRE(has(entry.name) || !needs_all,
                     path << ": the parameter " << entry.name << " is missing");
      if (has(entry.name)) to.*entry.member = rows.at(upper_case(entry.name)).value;
    }
  };
  const auto refuse = [&](const std::optional<detail::Fault>& fault) {
    SKERRY_REQUIRE(!fault, path << ", line " << rows.at(upper_case(fault->name)).line
                                << ": the value of " << fault->cause);
  };
  read(detail::soil_parameters, setup.soil, true);
  refuse(detail::fault_of(setup.soil));
  for (const auto& store : detail::soil_stores)
    setup.initial.*store.member = detail::capacities(setup.soil).*store.member / 2;
  read(detail::soil_stores, setup.initial, false);
  setup.has_initial_stores =
      has("uztwc") && has("uzfwc") && has("lztwc") && has("lzfsc") && has("lzfpc");
  if (!has("adimc")) setup.initial.adimc = setup.initial.uztwc + setup.initial.lztwc;
  refuse(detail::fault_of(setup.initial, setup.soil));
  if (!has("unit_shape") && !has("unit_scale")) return;
  read(detail::gamma_parameters, setup.unit.emplace(), true);
  refuse(detail::fault_of(*setup.unit));
}

Demand::Demand(const std::string& path, io::UtcOffset clock) : path_(path) {
  constexpr double most_a_day = 25;  // [mm]
  const io::Quantity demand{{"pet"}, {"mm", "mm/day"}};
  io::CsvTable table(
      path,
      [&](const io::CsvTable& t) {
        return demand.is_in(t) && (io::TimeColumns::are_in(t) || t.find_column("month"));
      },
      "time and pet_mm, or month and pet_mm");
  if (io::TimeColumns::are_in(table)) {
    series_ = io::hydro::read_step_totals(path, {"pet"}, clock);
    return;
  }
  const io::Column column = demand.find(table).value();
  by_month_.fill(NAN);
  while (table.next_row()) {
    const double month = table.number(table.column("month"));
    const double rate = column.convert(table.number(column.index));
    SKERRY_REQUIRE(month >= 1 && month <= 12 && month == std::floor(month) &&
                       std::isnan(by_month_[static_cast<int>(month) - 1]),
                   table.place() << ": month is " << month << ", but must be each of 1 to 12 once");
    SKERRY_REQUIRE(rate >= 0 && rate <= most_a_day,
                   table.place() << ": pet_mm is " << rate << ", but must be from 0 to "
                                 << most_a_day << ": it is in mm a day");
    by_month_[static_cast<int>(month) - 1] = rate;
  }
  for (int month = 0; month < 12; ++month)
    SKERRY_REQUIRE(!std::isnan(by_month_[month]), path << ": month " << month + 1 << " is missing");
}

double Demand::over(Time from, double hours) const {
  if (!series_) return by_month_[date_of(from.day).month - 1] * hours / 24;
  const double first = hours_between(series_->start, from) / series_->step_hours;
  const double last = first + hours / series_->step_hours;
  SKERRY_REQUIRE(first > -1e-6 && last < static_cast<double>(series_->steps()) + 1e-6,
                 path_ << ": it runs from " << io::format_time(series_->start) << " to "
                       << io::format_time(series_->time(series_->steps()))
                       << ", but is needed from " << io::format_time(from) << " to "
                       << io::format_time(time_at(from.day, from.hour + hours)));
  double total = 0;
  for (auto k = static_cast<std::int64_t>(first);
       k < series_->steps() && static_cast<double>(k) < last; ++k) {
    const auto start = static_cast<double>(k);
    total += series_->columns[0][k] * (min(last, start + 1) - max(first, start));
  }
  return total;
}

}  // namespace skerry::workflows
