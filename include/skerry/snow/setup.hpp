#pragma once

// What defines a run of the Utah Energy Balance model. Units are UEB's: metres of water, hours, kJ,
// kg, Pa and degrees Celsius, with wind in m/s. Comments start with UEB's own names.

#include <array>

namespace skerry::snow {

/// irad: which radiation is an input.
enum class Radiation {
  estimated,               ///< none: it follows from the day's range of temperature
  shortwave,               ///< Input::shortwave
  shortwave_and_longwave,  ///< Input::longwave too
  net                      ///< Input::net_radiation alone
};

/// The same for all cells.
struct Parameters {
  Radiation radiation = Radiation::estimated;
  bool albedo_is_input = false;          ///< ireadalb
  double all_rain_above = 3;             ///< tr [C]
  double all_snow_below = -1;            ///< ts [C]
  double snow_emissivity = 0.99;         ///< ems
  double soil_heat_capacity = 2.09;      ///< cg [kJ/kg/K]
  double measurement_height = 2;         ///< z, above the snow or the tree tops [m]
  double roughness_length = 0.01;        ///< zo [m]
  double snow_density = 337;             ///< rho [kg/m^3]
  double soil_density = 1700;            ///< rhog [kg/m^3]
  double liquid_capacity = 0.05;         ///< lc, as a share of the ice
  double hydraulic_conductivity = 20;    ///< ks [m/h]
  double soil_depth = 0.1;               ///< de, that shares the snow's heat [m]
  double visible_albedo = 0.85;          ///< avo, of new snow
  double infrared_albedo = 0.65;         ///< anir0, of new snow
  double snow_conductivity = 1;          ///< lans [kJ/m/K/h]
  double soil_conductivity = 4;          ///< lang [kJ/m/K/h]
  double low_frequency = 0.0654;         ///< wlf [rad/h]
  double damping_depths = 1;             ///< rd1, that a wave of temperature reaches
  double renewing_snowfall = 0.001;      ///< dnews, that makes the surface new [m]
  double canopy_emissivity = 0.98;       ///< emc
  double shortwave_scattering = 0.5;     ///< alpha, of leaves
  double longwave_scattering = 0;        ///< alphal, of leaves
  double leaf_orientation = 0.5;         ///< g
  double unloading_rate = 0.004626286;   ///< uc [1/h]
  double overcast_transmission = 0.25;   ///< as
  double clearing_transmission = 0.5;    ///< bs: that of a clear sky less that of an overcast one
  double clear_direct_share = 0.857143;  ///< lambda
  double largest_richardson = 0.16;      ///< rimax
  double wind_decay = 0.5;               ///< wcoeff
  double bristow_campbell_a = 0.8;       ///< a
  double bristow_campbell_c = 2.4;       ///< c

  /// False gives the original UEB's results, with its leaks of water and energy and the other
  /// faults that docs/snow.md lists.
  bool conserve_mass = true;
};

/// One cell. It is forest if canopy_cover * leaf_area_index is positive.
struct Site {
  double initial_energy = 0;               ///< USic; 0 for ice at 0 C [kJ/m^2]
  double initial_swe = 0;                  ///< WSis [m]
  double initial_surface_age = 0;          ///< Tic
  double initial_canopy_swe = 0;           ///< WCic [m]
  double initial_surface_temperature = 0;  ///< ts_last [C]
  double drift_factor = 1;                 ///< df
  double albedo_depth = 0.1;               ///< Aep: the ground shows through less snow [m]
  double canopy_cover = 0;                 ///< cc
  double canopy_height = 0;                ///< hcan [m]
  double leaf_area_index = 0;              ///< lai
  double branch_load = 6.6;                ///< Sbar [kg/m^2]
  double forest_structure = 1;             ///< ycage: 1 young pine, 2 deciduous, 3 old pine
  double slope = 0;                        ///< [degrees]
  double aspect = 0;                       ///< clockwise from north [degrees]
  double latitude = 0;                     ///< [degrees]
  double longitude = 0;                    ///< east [degrees]
  double substrate_albedo = 0.25;          ///< subalb
  bool is_glacier = false;                 ///< subtype 1 or 2
  double surface_runoff_share = 0;         ///< gsurf, of the melt at the surface
  /// b01 to b12: the mean daily range of temperature [K]
  std::array<double, 12> monthly_range = {5.712903, 4.35,    6.890322, 8.660001,
                                          8.93871,  10.01,   9.541936, 9.03871,
                                          7.160001, 8.10645, 5.923332, 5.058064};
};

/// The start of the first step on the forcing's clock, which has no summer time.
struct Clock {
  int year = 2000;
  int month = 1;
  int day = 1;
  double hour = 0;
  int steps_per_day = 24;
  double utc_offset = 0;  ///< hours by which the clock is ahead of UTC
};

/// The forcing, in the order of UEB's input control file.
enum class Input {
  precipitation,        ///< [m/h]
  temperature,          ///< [C]; without it, a sine between the next two
  lowest_temperature,   ///< of the day [C]
  highest_temperature,  ///< of the day [C]
  wind,                 ///< [m/s]
  relative_humidity,    ///< a fraction; without it, from the vapour pressure
  vapour_pressure,      ///< [Pa]
  pressure,             ///< [Pa]
  shortwave,            ///< on level ground; estimated where negative or NaN [kJ/m^2/h]
  longwave,             ///< [kJ/m^2/h]
  net_radiation,        ///< [kJ/m^2/h]
  ground_heat,          ///< 0 without it [kJ/m^2/h]
  albedo
};
inline constexpr int input_count = 13;

/// UEB's output variables after the four of the date, in its order and by its names.
// clang-format off
enum class Output {
  atff, HRI, Eacl, Ema, conZen, Ta, P, V, RH, Qsi, Qli, Qnet, Us, SWE, tausn, Pr, Ps, Alb, QHs, QEs,
  Es, SWIT, QMs, Q, FM, Tave, TSURFs, cump, cumes, cumMr, NetRads, smelt, refDepth, totalRefDepth,
  cf, Taufb, Taufd, Qsib, Qsid, Taub, Taud, Qsns, Qsnc, Qlns, Qlnc, Vz, Rkinsc, Rkinc, Inmax, intc,
  ieff, Ur, Wc, Tc, Tac, QHc, QEc, Ec, Qpc, Qmc, Mc, FMc, SWIGM, SWISM, SWIR, errMB
};
// clang-format on
inline constexpr int output_count = 66;

}  // namespace skerry::snow
