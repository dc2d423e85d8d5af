#include "workflows/ensemble/maps.hpp"

#include "core/text.hpp"
#include "io/file_part.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows {
namespace {

/// What a variable says that it holds, by its standard name or else by its own.
std::optional<Observed> observed_by(const io::netcdf::Reader& file,
                                    const io::netcdf::Variable& map) {
  static const std::map<std::string, Observed> names = {
      {"LWE_THICKNESS_OF_SURFACE_SNOW_AMOUNT", Observed::swe},
      {"SURFACE_SNOW_AMOUNT", Observed::swe},
      {"SWE", Observed::swe},
      {"SURFACE_SNOW_THICKNESS", Observed::depth},
      {"SNOW_DEPTH", Observed::depth},
      {"DEPTH", Observed::depth},
      {"HS", Observed::depth},
      {"SURFACE_SNOW_AREA_FRACTION", Observed::cover},
      {"SNOW_COVER", Observed::cover},
      {"COVER", Observed::cover},
      {"FSCA", Observed::cover}};
  for (const std::string& name : {file.text(map, "standard_name"), map.name}) {
    if (const auto found = names.find(upper_case(name)); found != names.end()) return found->second;
  }
  return std::nullopt;
}

io::netcdf::Variable variable_of_maps(const io::netcdf::Reader& file, const std::string& named,
                                      Observed wanted) {
  std::vector<std::string> all, suited;
  for (const std::string& name : file.names()) {
    const io::netcdf::Variable variable = file.require(name);
    if (variable.dimensions.size() != 3) continue;
    all.push_back(name);
    if (observed_by(file, variable) == wanted) suited.push_back(name);
  }
  SKERRY_REQUIRE(!all.empty(), file.path() << ": no variable has the dimensions time, y and x");
  if (suited.empty()) suited = all;
  SKERRY_REQUIRE(!named.empty() || suited.size() == 1,
                 file.path() << ": pick one of " << fmt::to_string(fmt::join(suited, ", "))
                             << " as FILE:VARIABLE");
  io::netcdf::Variable variable = file.require(named.empty() ? suited[0] : named);
  const Observed own = observed_by(file, variable).value_or(wanted);
  SKERRY_REQUIRE(own == wanted, file.path() << ": " << variable.name << " holds "
                                            << observed_names[static_cast<int>(own)]
                                            << ", but the variable of its [[observe]] is "
                                            << observed_names[static_cast<int>(wanted)]);
  return variable;
}

}  // namespace

bool SnowMaps::are_in(const ObserveConfig& observe) {
  if (observe.file.empty()) return false;
  const std::string start = io::InputFile(io::FilePart(observe.file).path).read_text(0, 4);
  return start == "\x89HDF" || (start.rfind("CDF", 0) == 0 && start.back() < '\t');
}

SnowMaps::SnowMaps(const ObserveConfig& observe, const SnowCase& deck, double utc_offset)
    : observed_(observe.variable),
      file_(io::FilePart(observe.file).path),
      cells_(deck.simulated().size()) {
  const io::netcdf::Variable own =
      variable_of_maps(file_, io::FilePart(observe.file).part, observed_);
  name_ = own.name;
  for (const io::netcdf::Dimension& dimension : own.dimensions) {
    const auto axis = io::netcdf::read_time_axis(file_, dimension.name);
    if (!axis || variable_) continue;
    variable_.emplace(file_, name_, deck.watershed(), dimension.name);
    const bool holds_dates = std::all_of(axis->times.begin(), axis->times.end(),
                                         [](double hours) { return time_at(0, hours).hour == 0; });
    for (const double hours : axis->times)
      times_.push_back(
          io::on_clock({time_at(0, hours), holds_dates ? std::nullopt : axis->zone}, utc_offset));
  }
  SKERRY_REQUIRE(variable_, path() << ": no dimension of " << name_
                                   << " has times, with units such as \"days since 2010-01-01\"");
  const std::string& unit = observed_units[static_cast<int>(observed_)];
  SKERRY_REQUIRE(unit.empty() || !variable_->units().empty(),
                 path() << ": " << name_ << " needs the attribute units, such as " << unit);
  is_fraction_ = !variable_->convert_to(unit.empty() ? "1" : unit) && unit.empty();
  io::ueb::Cells cells;
  for (std::size_t k = 0; k < cells_; ++k) {
    if (!variable_->covers(deck.simulated()[k])) continue;
    covered_.push_back(k);
    cells.push_back(deck.simulated()[k]);
  }
  selection_ = variable_->select(cells.empty() ? deck.simulated() : cells);  // which then throws
}

SnowMaps::Map SnowMaps::read(std::int64_t record) const {
  const double most = largest_observed[static_cast<int>(observed_)];
  Map map{std::vector<double>(cells_, NAN)};
  const std::vector<double> values =
      variable_->read_screened(selection_, record, [&](double value) {
        // Packed values may miss a bound by a rounding.
        if (!(value < -1e-6 || value > most * (1 + 1e-6)))
          return std::isnan(value) ? value : clamp(value, 0.0, most);
        SKERRY_REQUIRE(
            !is_fraction_ || value < 0 || value > 100,
            path() << ": " << name_ << " is " << value << " at " << io::format_time(times_[record])
                   << ", so it is no fraction; if it is in per cent, set its units to %");
        if (map.impossible++ == 0) map.first_impossible = value;
        return double{NAN};
      });
  for (std::size_t k = 0; k < values.size(); ++k) {
    map.values[covered_[k]] = values[k];
    map.missing += std::isnan(values[k]) ? 1 : 0;
  }
  return map;
}

}  // namespace skerry::workflows
