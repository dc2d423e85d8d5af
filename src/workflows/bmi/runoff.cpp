#include "core/text.hpp"
#include "io/setting.hpp"
#include "runoff/checks.hpp"
#include "workflows/bmi/model.hpp"
#include "workflows/runoff/inputs.hpp"

#include <skerry/core/require.hpp>

#include <filesystem>

namespace skerry::workflows {
namespace {

class RunoffBmi : public BmiModel {
 public:
  RunoffBmi(const std::string& config, const std::string& backend) {
    setup_.step_hours = 1;
    setup_.keeps_history = true;
    const bool is_toml = upper_case(std::filesystem::path(config).extension().string()) == ".TOML";
    const std::optional<double> area = is_toml ? read_config(config) : read_soil(config, setup_);
    if (area) setup_.area_km2 = *area;
    backend_ = backend_for(backend, cells_.size());
    step_seconds = 3600 * setup_.step_hours;
    end_seconds = std::numeric_limits<double>::max();

    const int grid = setup_.network ? 1 : 0;
    const auto add_by_cell = [&](const char* name, const char* units, double value) {
      const Variable& added = add(name, units, Role::output, grid, NAN);
      for (const std::int64_t cell : cells_) added[cell] = value;
    };
    add("water_input", "mm/h", Role::input, grid, 0);
    add("pet", "mm/h", Role::input, 0, 0);
    add_by_cell("runoff", "mm/h", 0);
    add_by_cell("et", "mm/h", 0);
    add("flow", "m", Role::output, 0, 0);
    if (area || setup_.network) add("discharge", "m3/s", Role::output, 0, 0);
    for (const auto& store : runoff::detail::soil_stores)
      add_by_cell(store.name, "mm", setup_.initial.*store.member);
    for (const auto& entry : runoff::detail::soil_parameters)
      add(entry.name, "none", Role::parameter, 0, setup_.soil.*entry.member);
    for (const auto& entry : runoff::detail::gamma_parameters) {
      if (setup_.unit) add(entry.name, "none", Role::parameter, 0, *setup_.unit.*entry.member);
    }
  }

 private:
  /// Returns the area of a lumped basin, if it is known.
  std::optional<double> read_config(const std::string& path) {
    const io::Setting section = io::Setting::read(path).with_keys({"runoff"})["runoff"];
    section.with_keys({"params", "step_hours", "area_km2", "network", "d8", "dem", "outlet",
                       "substep_seconds", "reaches"});
    const std::optional<double> area = read_soil(section["params"].path(), setup_);
    setup_.step_hours = section["step_hours"].number_or(setup_.step_hours, {1.0 / 60, 24});
    const auto network = read_network(section, nullptr, {}, setup_, warnings);
    if (!network)
      return section["area_km2"] ? section["area_km2"].number(io::Range::above(0)) : area;
    y = network->y;
    x = network->x;
    cells_ = network->active;
    setup_.positions.resize(cells_.size());
    return std::nullopt;
  }

  /// With the parameters as the host has left them. Each store stays as full as it was.
  void start() {
    ensemble::CatchmentSetup setup = setup_;
    for (const auto& entry : runoff::detail::soil_parameters)
      setup.soil.*entry.member = variable(entry.name)[0];
    for (const auto& entry : runoff::detail::gamma_parameters) {
      if (setup.unit) *setup.unit.*entry.member = variable(entry.name)[0];
    }
    const auto fault = runoff::detail::fault_of(setup.soil);
    SKERRY_REQUIRE(!fault, "the parameter " << fault->cause);
    for (const auto& store : runoff::detail::soil_stores) {
      setup.initial.*store.member *= runoff::detail::capacities(setup.soil).*store.member /
                                     runoff::detail::capacities(setup_.soil).*store.member;
    }
    catchment_ = make_for<ensemble::Catchment>(backend_, setup);
  }

  /// [mm in the step]
  double total_of(const char* name, std::int64_t cell) const {
    constexpr double most = 1000;  // [mm/h]; more than has ever fallen
    const double rate = variable(name)[cell];
    SKERRY_REQUIRE(rate > -1e-6 && rate <= most, "at " << time() << " s, " << name << " is " << rate
                                                       << ", but must be from 0 to " << most
                                                       << " mm/h");
    return positive_part(rate) * setup_.step_hours;
  }

  void take_step() override {
    std::vector<double> water;
    for (const std::int64_t cell : cells_) water.push_back(total_of("water_input", cell));
    const double demand = total_of("pet", 0);
    if (steps() == 0) start();
    const double discharge = catchment_->advance(
        1, {water.data(), static_cast<std::int64_t>(water.size()), true}, {demand})[0];
    variable("flow")[0] = discharge / setup_.discharge_per_mm() / 1000;
    if (has("discharge")) variable("discharge")[0] = discharge;
    const ensemble::SoilHistory soil = catchment_->history();
    const auto fill = [&](const char* name, const auto& value_of) {
      const Variable& output = variable(name);
      for (std::size_t k = 0; k < cells_.size(); ++k) output[cells_[k]] = value_of(k);
    };
    fill("runoff",
         [&](std::size_t k) { return (soil.fast[k] + soil.slow[k]) / setup_.step_hours; });
    fill("et", [&](std::size_t k) { return soil.evaporation[k] / setup_.step_hours; });
    for (std::size_t store = 0; store < runoff::store_count; ++store) {
      fill(runoff::detail::soil_stores[store].name,
           [&](std::size_t k) { return soil.stores[store * cells_.size() + k]; });
    }
  }

  ensemble::CatchmentSetup setup_;
  io::ueb::Cells cells_ = {0};
  Backend backend_;
  std::unique_ptr<ensemble::Catchment> catchment_;
};

}  // namespace

std::unique_ptr<BmiModel> BmiModel::runoff(const std::string& config, const std::string& backend) {
  return std::make_unique<RunoffBmi>(config, backend);
}

}  // namespace skerry::workflows
