#include "io/time_text.hpp"
#include "workflows/bmi/model.hpp"
#include "workflows/snow/forcing.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

using snow::Input;

class SnowBmi : public BmiModel {
 public:
  SnowBmi(const std::string& control_file, const std::string& backend)
      : case_(control_file, 0, 1, false),
        deck_(case_.deck()),
        cells_(case_.simulated()),
        backend_(backend_for(backend, cells_.size())),
        timeline_{deck_.start, deck_.steps_per_day} {
    SKERRY_REQUIRE(!cells_.empty(), control_file << ": no cell is simulated");
    step_seconds = 3600 * timeline_.dt();
    last_step_ = timeline_.step_from(deck_.end);
    end_seconds = static_cast<double>(last_step_) * step_seconds;
    // NextGen may go past the deck's end, which only a series forbids.
    if (std::none_of(deck_.sources.begin(), deck_.sources.end(),
                     [](const auto& one) { return one.is_series(); }))
      last_step_ = (std::int64_t{1} << (64 - snow::detail::Health::item_bits)) - 1;
    forcing_.emplace(case_, cells_, Span{timeline_, 0, last_step_, 0, last_step_}, DayExtremes{},
                     true);
    y = case_.watershed().y().values;
    x = case_.watershed().x().values;
    warnings = case_.warnings();
    for (const std::string& warning : forcing_->warnings()) warnings.push_back(warning);
    add_inputs();
    add_outputs();
    add_parameters();
  }

  const Variable& variable_to_set(const std::string& name) override {
    const Variable& found = BmiModel::variable_to_set(name);
    for (const char* other : {name == "RH" ? "qair" : "", name == "v" ? "uebu2d" : ""}) {
      if (has(other)) std::fill_n(&variable(other)[0], found.values->size(), NAN);
    }
    return found;
  }

 private:
  static constexpr int first_settable_parameter = 2;  ///< irad and ireadalb choose the inputs

  void add_inputs() {
    for (int index = 0; index < snow::input_count; ++index) {
      if (deck_.sources[index].kind != io::ueb::Source::Kind::host) continue;
      // NextGen's forcing has specific humidity and the wind's components, under these names.
      const auto input = static_cast<Input>(index);
      const bool has_other_form = input == Input::wind || input == Input::relative_humidity;
      given_[index] =
          &add(io::ueb::input_codes[index], io::ueb::input_units[index],
               has_other_form ? Role::other_input : Role::input, 1, deck_.sources[index].value);
      if (input == Input::relative_humidity) add("qair", "kg/kg", Role::input, 1, NAN);
      if (input != Input::wind) continue;
      add("uebu2d", "m/s", Role::input, 1, NAN);
      add("uebv2d", "m/s", Role::input, 1, NAN);
    }
  }

  void add_outputs() {
    const io::ueb::Cells inside = case_.watershed().cells_inside();
    for (int index = 0; index < snow::output_count; ++index) {
      const io::ueb::OutputColumn& column = io::ueb::output_columns[io::ueb::date_columns + index];
      if (has(column.symbol)) continue;  // as an input
      outputs_[index] =
          &add(column.symbol, *column.units != 0 ? column.units : "1", Role::output, 1, NAN);
      for (const std::int64_t cell : inside) (*outputs_[index])[cell] = 0;
    }
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      const snow::Site site = case_.site(static_cast<std::int64_t>(k));
      variable("Us")[cells_[k]] = site.initial_energy;
      variable("SWE")[cells_[k]] = site.initial_swe;
      variable("tausn")[cells_[k]] = site.initial_surface_age;
      variable("Wc")[cells_[k]] = site.initial_canopy_swe;
    }
  }

  void add_parameters() {
    for (std::size_t k = first_settable_parameter; k < deck_.parameters.size(); ++k)
      add(io::ueb::parameter_codes[k], "none", Role::parameter, 0, deck_.parameters[k].value);
    for (std::size_t k = 0; k < site_.size(); ++k) {
      const std::string code = io::ueb::site_codes[k];
      if (code == "apr" || code == "subtype")
        continue;  // they have chosen the forcing and the cells
      const char* unit = io::ueb::site_units[k];
      site_[k] = &add(code, *unit != 0 ? unit : "none", Role::parameter, 1, NAN);
    }
    for (std::size_t index = 0; index < cells_.size(); ++index) {
      const snow::detail::Entries entries = case_.entries(static_cast<std::int64_t>(index));
      for (std::size_t k = 0; k < site_.size(); ++k) {
        if (site_[k] != nullptr) (*site_[k])[cells_[index]] = entries[k];
      }
    }
  }

  snow::detail::Entries site_entries(std::int64_t index) const {
    snow::detail::Entries entries = case_.entries(index);
    for (std::size_t k = 0; k < site_.size(); ++k) {
      if (site_[k] != nullptr) entries[k] = (*site_[k])[cells_[index]];
    }
    return entries;
  }

  /// With the parameters as the host has left them.
  void start() {
    snow::detail::Entries values = snow::detail::entries_of(case_.parameters());
    for (std::size_t k = first_settable_parameter; k < values.size(); ++k)
      values[k] = variable(io::ueb::parameter_codes[k])[0];
    const auto fault = snow::detail::parameter_fault(values);
    SKERRY_REQUIRE(!fault, "the parameter " << fault->cause);
    const auto [year, month, day] = date_of(deck_.start.day);
    snow::detail::Run run{
        snow::detail::parameters_from(values),
        {year, month, day, deck_.start.hour, deck_.steps_per_day, deck_.utc_offset},
        static_cast<std::int64_t>(cells_.size()),
        [&](std::int64_t index) { return snow::detail::site_from(site_entries(index)); },
        forcing_->shapes(),
        {}};
    for (std::int64_t index = 0; index < run.cells; ++index) {
      const auto wrong = snow::detail::site_fault(site_entries(index), run.parameters);
      SKERRY_REQUIRE(!wrong, case_.watershed().describe(cells_[index]) << ": " << wrong->cause);
      run.outputs.probes.push_back(index);
    }
    runner_ = snow::detail::make_runner(backend_, Precision::float64, run);
    runner_->reserve_batches(1);
  }

  double weather(Input input, std::size_t k) const {
    const std::vector<double>& values = weather_[static_cast<int>(input)];
    return values[values.size() == 1 ? 0 : k];
  }

  /// Of a simulated cell, from the form in which the host gives it.
  double hosted_value(Input input, std::size_t k) const {
    const std::int64_t cell = cells_[k];
    if (input == Input::wind && !std::isnan(variable("uebu2d")[cell]))
      return std::hypot(variable("uebu2d")[cell], variable("uebv2d")[cell]);
    if (input != Input::relative_humidity || std::isnan(variable("qair")[cell]))
      return (*given_[static_cast<int>(input)])[cell];
    constexpr double wettest = 0.1;  // [kg/kg]; more can only be a relative humidity
    const double specific = variable("qair")[cell];
    SKERRY_REQUIRE(specific <= wettest, place(k) << ": qair is " << specific
                                                 << ", but must be a specific humidity in kg/kg");
    const double vapour = specific * weather(Input::pressure, k) / (0.622 + 0.378 * specific);
    const double air =
        deck_.has_daily_records
            ? (weather(Input::lowest_temperature, k) + weather(Input::highest_temperature, k)) / 2
            : weather(Input::temperature, k);
    return min(vapour / snow::detail::tetens_saturation(air), 1.0);
  }

  std::string place(std::size_t k) const {
    return "the step from " + io::format_time(timeline_[steps()]) + ", " +
           case_.watershed().describe(cells_[k]);
  }

  void read_from_host(Input input) {
    std::vector<double>& values = weather_[static_cast<int>(input)];
    values.resize(cells_.size());
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      values[k] = hosted_value(input, k);
      const char* fault = snow::detail::input_fault(input, values[k]);
      SKERRY_REQUIRE(fault == nullptr, place(k) << ": " << snow::detail::name_of(input) << " is "
                                                << values[k] << ", " << fault);
    }
  }

  /// A host does not tell the rest of the day, so the extremes are those of the last 24 h. Until
  /// there are that many, they span the month's usual range.
  void take_recent_extreme(Input input) {
    const int day = deck_.steps_per_day;
    const bool is_lowest = input == Input::lowest_temperature;
    const int month = date_of(timeline_[steps()].day).month;
    const auto january =
        std::find(io::ueb::site_codes.begin(), io::ueb::site_codes.end(), std::string("b01"));
    const Variable& usual_range = *site_.at(january - io::ueb::site_codes.begin() + month - 1);
    recent_air_.resize(cells_.size() * day);
    std::vector<double>& values = weather_[static_cast<int>(input)];
    values.resize(cells_.size());
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      double* recent = &recent_air_[k * day];
      const double air = recent[steps() % day] = weather(Input::temperature, k);
      const auto [lowest, highest] = std::minmax_element(recent, recent + day);
      values[k] = steps() + 1 < day || day == 1
                      ? air + (is_lowest ? -0.5 : 0.5) * usual_range[cells_[k]]
                  : is_lowest ? *lowest
                              : *highest;
    }
  }

  void read_weather() {
    forcing_->read(steps(), 1, [&](Input input, int /*record*/, const double* values) {
      const auto index = static_cast<int>(input);
      weather_[index].assign(values,
                             values + (forcing_->shapes()[index]->by_cell ? cells_.size() : 1));
    });
    for (int index = 0; index < snow::input_count; ++index) {
      const auto input = static_cast<Input>(index);
      if (!forcing_->is_hosted(input) || input == Input::relative_humidity) continue;
      given_[index] != nullptr ? read_from_host(input) : take_recent_extreme(input);
    }
    // Last, since it may need the pressure.
    if (forcing_->is_hosted(Input::relative_humidity)) read_from_host(Input::relative_humidity);
  }

  void take_step() override {
    SKERRY_REQUIRE(steps() < last_step_,
                   deck_.files[0] << ": it ends at " << io::format_time(deck_.end));
    read_weather();
    if (steps() == 0) start();
    for (int index = 0; index < snow::input_count; ++index) {
      if (forcing_->shapes()[index])
        runner_->set_input(0, static_cast<Input>(index), 0, weather_[index].data());
    }
    runner_->start(0, 1);
    if (const snow::detail::Health health = runner_->finish(); health.has_fault())
      throw Error(place(health.faulty_item()) + ": the state is not finite");
    const std::vector<double> rows = runner_->rows(0);
    for (std::size_t k = 0; k < cells_.size(); ++k) {
      for (int index = 0; index < snow::output_count; ++index) {
        if (outputs_[index] != nullptr)
          (*outputs_[index])[cells_[k]] = rows[k * snow::output_count + index];
      }
    }
  }

  SnowCase case_;
  const io::ueb::Deck& deck_;
  const io::ueb::Cells& cells_;
  Backend backend_;
  snow::detail::Timeline timeline_;
  std::int64_t last_step_;
  std::optional<DeckForcing> forcing_;
  std::unique_ptr<snow::detail::Runner> runner_;
  // Null for what is no variable.
  std::array<const Variable*, snow::input_count> given_ = {};
  std::array<const Variable*, snow::output_count> outputs_ = {};
  std::array<const Variable*, io::ueb::site_codes.size()> site_ = {};
  std::array<std::vector<double>, snow::input_count> weather_;  ///< of the step: one, or by cell
  std::vector<double> recent_air_;                              ///< [cell][step of the day]
};

}  // namespace

std::unique_ptr<BmiModel> BmiModel::snow(const std::string& control_file,
                                         const std::string& backend) {
  // Series are read as they are needed, when the host may be in another folder.
  return std::make_unique<SnowBmi>(std::filesystem::absolute(control_file), backend);
}

}  // namespace skerry::workflows
