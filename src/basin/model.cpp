#include "basin/sun.hpp"
#include "basin/tables.hpp"

namespace skerry::basin {

River initial_river(const Setup& setup, const std::vector<Parameters>& members) {
  constexpr double baseflow = 0.05;  // [mm a day]
  River river{static_cast<int>(members.size()), 1, {}};
  for (const Parameters& parameters : members) {
    for (const Link& link : setup.links)
      river.past_days = max(river.past_days, static_cast<int>(delay_of(link, parameters)) + 1);
  }
  const std::size_t items = setup.zones * members.size();
  river.values.resize((River::store_rows + river.past_days) * items);
  for (std::size_t item = 0; item < items; ++item) {
    const Parameters& p = members[item % members.size()];
    std::size_t row = 0;
    for (const double store : {p.uztwm / 2, 0.0, p.lztwm / 2, 0.0,
                               min(baseflow / p.lzpk, p.lzfpm / 2), (p.uztwm + p.lztwm) / 2})
      river.values[row++ * items + item] = store;
  }
  return river;
}

std::vector<Sunlight> sunlight_table(const Setup& setup) {
  const int hours = 24 / setup.steps_per_day;
  std::vector<Sunlight> table;
  for (int day = 1; day <= 366; ++day) {
    const double declination = declination_on(day);
    const double place = (declination / tilt + 1) / 2 * (declinations - 1);
    const int below = min(static_cast<int>(place), declinations - 2);
    const double scale = beam_on(day) / hours;
    std::vector<double> level(setup.steps_per_day);
    for (int quarter = 0; quarter < 96; ++quarter) {
      const SunDirection sun(setup.latitude, declination, (quarter + 0.5) / 4);
      level[quarter / 4 / hours] += scale * positive_part(sun.up) / 4;
    }
    for (std::size_t unit = 0; unit < setup.units.size(); ++unit) {
      const float* shares = &setup.illumination[(unit * declinations + below) * 24];
      for (int step = 0; step < setup.steps_per_day; ++step) {
        double direct = 0;
        for (int hour = step * hours; hour < (step + 1) * hours; ++hour)
          direct += shares[hour] + (place - below) * (shares[24 + hour] - shares[hour]);
        table.push_back({static_cast<float>(scale * direct), static_cast<float>(level[step])});
      }
    }
  }
  return table;
}

std::vector<double> oudin_table(double latitude) {
  constexpr double heat_of_vaporisation = 2.45e6;  // [J/kg]
  std::vector<double> table;
  for (int day = 1; day <= 366; ++day)
    table.push_back(Daylight(latitude, day).watts * 86400 / heat_of_vaporisation / 100);
  return table;
}

snow::detail::Coefficients<double> snow_coefficients(const Setup& setup) {
  snow::Parameters ueb;
  ueb.radiation = snow::Radiation::shortwave_and_longwave;
  return snow::detail::coefficients<double>(ueb, setup.steps_per_day);
}

SnowMember snow_member(const Setup& setup, const Parameters& parameters, int first_row) {
  snow::Site ground;
  ground.drift_factor = parameters.snowfall_factor;
  snow::Site ice = ground;
  ice.is_glacier = true;
  ice.substrate_albedo = parameters.ice_albedo;

  double area = 0;
  double weighted = 0;
  for (const Unit& unit : setup.units) {
    area += unit.area_km2;
    weighted +=
        unit.area_km2 * std::exp(parameters.precipitation_gradient * unit.precipitation_rise);
  }
  return {parameters, snow::detail::site_terms<double>(ground, {}, 0),
          snow::detail::site_terms<double>(ice, {}, 0),
          parameters.precipitation_factor * (setup.keeps_total ? area / weighted : 1), first_row};
}

}  // namespace skerry::basin
