#pragma once

// A basin as code without Kokkos sees it. UEB's snow lies on units, SAC-SMA's soil under zones of
// several units, and the NWS's lag and K takes each zone's runoff to the gauges below it. Time goes
// in days, water is in mm, and members are always the last index.

#include "basin/parameters.hpp"
#include "core/facade.hpp"
#include "snow/state.hpp"

#include <skerry/assim/observation.hpp>
#include <skerry/core/arithmetic.hpp>

namespace skerry::basin {

/// A day's weather at the height that it is valid at.
struct Weather {
  float precipitation;   ///< [mm]
  float temperature;     ///< the mean [C]
  float range;           ///< of the temperature [K]
  float dew_depression;  ///< the dew point below the mean temperature [K]
  float transmission;    ///< the share of the sunlight that passes the atmosphere
  float cloud;           ///< the share of the sky
  float wind;            ///< [m/s]
  float pet;             ///< [mm]; NaN for Oudin's
};

/// A member's departure from a day's weather.
struct Anomaly {
  float temperature = 0;                                           ///< [K]
  float precipitation = 1, shortwave = 1, longwave = 0, wind = 1;  ///< factors, and W/m^2
  float humidity = 1;
};

struct Unit {
  int gauge;  ///< the first downstream
  int zone;
  double area_km2, elevation;
  double precipitation_rise, temperature_rise;  ///< above the weather's height [km]
  double sky_view;
  bool is_ice;
};

/// A zone that lies upstream of a gauge.
struct Link {
  int zone, gauge;
  double area_km2, distance_km;
};

struct Setup {
  int steps_per_day = 4;  ///< of the snow
  double latitude = 0;
  std::vector<Unit> units;
  int zones = 0, gauges = 0;
  std::vector<Link> links;
  bool keeps_total = false;  ///< the gradient only moves precipitation between the units
  bool tracks_depth = false;

  /// The direct beam's share on a unit's map area, [unit][declination][hour]; see sun.hpp.
  std::vector<float> illumination;

  std::vector<Weather> weather;  ///< [row][unit]; a row is a day
  std::vector<int> day_of_year;  ///< by row
};

inline constexpr int max_steps_per_day = 24;

/// The snow of one member of one unit.
struct Snowpack {
  snow::detail::Pack<double> patch = {};  ///< where there is snow
  double cover = 0;                       ///< the patch's share of the area
  double depth = 0;                       ///< the mean over the unit, if it is tracked [m]
  double increment = 0;                   ///< from an analysis, for the next day to add [m]
  double last_record = 0,
         late_part = 0;  ///< the last day's precipitation, and what is yet to fall [mm]
  float surface[max_steps_per_day] = {}, bulk[max_steps_per_day] = {};  ///< the last day's [C]

  double swe() const { return 1000 * (cover * patch.swe + increment); }
};

/// A day on a unit. The last two are those of its end.
struct SnowDay {
  float temperature, precipitation, pet, sublimation, ice_melt, swe, cover;
};

/// A day in a zone. `storage` is that of its end, without the water that lags in the channels.
struct SoilDay {
  double evaporation, deep_loss, outflow, storage;
};

/// The water of all members below the snow, as [row][zone][member]. The rows are runoff::Stores,
/// the reservoir that attenuates, and the outflows of the last days with the latest last.
struct River {
  static constexpr int store_rows = runoff::store_count + 1;

  int members = 0, past_days = 0;
  std::vector<double> values;
};

/// The days that water takes along a link.
inline double delay_of(const Link& link, const Parameters& parameters) {
  return parameters.lag + link.distance_km / (86.4 * parameters.celerity);
}

/// Half-full tension stores and a small baseflow.
River initial_river(const Setup& setup, const std::vector<Parameters>& members);

/// The water that a candidate's soil gets: that of the snow's member 0, plus `weight` times the
/// departure of `member` from it for each term.
struct BlendTerm {
  int member;
  float weight;
};

/// Over the days that have an observation.
struct FlowSums {
  SKERRY_ANYWHERE void add(double flow, double observed) {
    simulated += flow;
    squares += flow * flow;
    products += flow * observed;
  }

  double simulated = 0, squares = 0, products = 0;
};

struct Analysis {
  std::vector<assim::Observation> observations;
  std::vector<assim::Position> positions;  ///< by row of the state
  assim::Localisation localisation;
  assim::Spreading spreading;
  std::vector<double> normals;  ///< for the stochastic EnKF; with none it is the LETKF
};

/// Each call fences. How a run is cut into calls does not change its result.
class Model {
 public:
  /// For make_for(). The setup must outlive the model.
  template <class Exec>
  static std::unique_ptr<Model> make_on(const Setup& setup);
  virtual ~Model() = default;

  /// Takes the snow of each member through `days` days from its own row of the weather, and keeps
  /// the water that reaches the soil. `packs` are [unit][member], `anomalies` [day][gauge][member]
  /// or none, and any `history` becomes [day][unit][member].
  virtual void melt(const std::vector<Parameters>& members, const std::vector<int>& first_rows,
                    int days, const std::vector<Anomaly>& anomalies, std::vector<Snowpack>& packs,
                    std::vector<SnowDay>* history) = 0;

  /// Takes the same members' soils through `days` of those days from `first` on. Returns the flow
  /// as [day][gauge][member] [m^3/s]. Any `history` becomes [day][zone][member].
  virtual std::vector<double> drain(const std::vector<Parameters>& members, int first, int days,
                                    River& river, std::vector<SoilDay>* history) = 0;

  /// The flow for score(), as [day][gauge] over the days of melt(); NaN where it does not count.
  virtual void set_observed(const std::vector<double>& flow) = 0;

  /// Takes each candidate from initial_river() through all those days. `blend` is
  /// [term][candidate]. Returns [gauge][candidate].
  virtual std::vector<FlowSums> score(const std::vector<Parameters>& candidates,
                                      const std::vector<BlendTerm>& blend) = 0;

  /// The same, but returns the flow as drain() does.
  virtual std::vector<double> flow_of(const std::vector<Parameters>& candidates,
                                      const std::vector<BlendTerm>& blend) = 0;

  /// Updates a state, [row][member], by a Kalman filter.
  virtual void analyse(std::vector<double>& state, int members, const Analysis& analysis) = 0;
};

}  // namespace skerry::basin
