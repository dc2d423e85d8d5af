#pragma once

// UEB's names for the entries of its files and for its outputs, in their order.

#include <array>

namespace skerry::io::ueb {

// clang-format off
inline constexpr std::array<const char*, 32> parameter_codes = {
    "irad", "ireadalb", "tr", "ts", "ems", "cg", "z", "zo", "rho", "rhog", "lc", "ks", "de", "avo",
    "anir0", "lans", "lang", "wlf", "rd1", "dnews", "emc", "alpha", "alphal", "g", "uc", "as", "Bs",
    "lambda", "rimax", "wcoeff", "a", "c"};

inline constexpr std::array<const char*, 32> site_codes = {
    "USic", "WSis", "Tic", "WCic", "df", "apr", "Aep", "cc", "hcan", "lai", "Sbar", "ycage", "slope",
    "aspect", "latitude", "subalb", "subtype", "gsurf", "b01", "b02", "b03", "b04", "b05", "b06",
    "b07", "b08", "b09", "b10", "b11", "b12", "ts_last", "longitude"};

/// Empty for what is never converted: codes, differences of temperature, and sentinels.
inline constexpr std::array<const char*, 32> site_units = {
    "kJ/m2", "m", "", "m", "", "Pa", "m", "1", "m", "", "", "", "degrees",
    "degrees", "degrees", "1", "", "", "", "", "", "", "", "",
    "", "", "", "", "", "", "", "degrees"};

inline constexpr std::array<const char*, 13> input_codes = {
    "Prec", "Ta", "Tmin", "Tmax", "v", "RH", "Vp", "AP", "Qsi", "Qli", "Qnet", "Qg", "Snowalb"};

inline constexpr std::array<const char*, 13> input_units = {
    "m/h", "degC", "degC", "degC", "m/s", "1", "Pa", "Pa", "kJ/m2/h", "kJ/m2/h", "kJ/m2/h", "kJ/m2/h", "1"};
// clang-format on

struct OutputColumn {
  const char* symbol;
  const char* units;  ///< empty for the date, and for pure numbers
  const char* long_name;
};

inline constexpr std::array<OutputColumn, 70> output_columns = {{
    {"Year", "", "year of the step's start"},
    {"Month", "", "month of the step's start"},
    {"Day", "", "day of the step's start"},
    {"dHour", "", "hour of the step's start"},
    {"atff", "", "atmospheric transmission factor"},
    {"HRI", "", "radiation index"},
    {"Eacl", "", "emissivity of a clear sky"},
    {"Ema", "", "emissivity of the atmosphere"},
    {"conZen", "", "cosine of the solar illumination angle"},
    {"Ta", "degC", "air temperature"},
    {"P", "m/h", "precipitation"},
    {"V", "m/s", "wind speed"},
    {"RH", "1", "relative humidity"},
    {"Qsi", "kJ/m2/h", "incoming shortwave radiation"},
    {"Qli", "kJ/m2/h", "incoming longwave radiation"},
    {"Qnet", "kJ/m2/h", "given net radiation"},
    {"Us", "kJ/m2", "energy content of snow and soil"},
    {"SWE", "m", "snow water equivalent"},
    {"tausn", "", "age of the snow's surface"},
    {"Pr", "m/h", "rainfall"},
    {"Ps", "m/h", "snowfall"},
    {"Alb", "1", "albedo"},
    {"QHs", "kJ/m2/h", "sensible heat flux at the surface"},
    {"QEs", "kJ/m2/h", "latent heat flux at the surface"},
    {"Es", "m/h", "sublimation at the surface"},
    {"SWIT", "m/h", "total outflow"},
    {"QMs", "kJ/m2/h", "heat removed by the outflow"},
    {"Q", "kJ/m2/h", "net energy flux at the surface"},
    {"FM", "m/h", "net mass flux at the surface"},
    {"Tave", "degC", "mean temperature of the snow"},
    {"TSURFs", "degC", "temperature of the surface"},
    {"cump", "m", "cumulative precipitation"},
    {"cumes", "m", "cumulative sublimation at the surface"},
    {"cumMr", "m", "cumulative outflow"},
    {"NetRads", "kJ/m2/h", "net radiation at the surface"},
    {"smelt", "m/h", "melt at the surface"},
    {"refDepth", "m", "depth of the refreezing front"},
    {"totalRefDepth", "m", "total depth of refreezing"},
    {"cf", "1", "cloud fraction"},
    {"Taufb", "", "atmospheric transmission of direct sunlight"},
    {"Taufd", "", "atmospheric transmission of diffuse sunlight"},
    {"Qsib", "kJ/m2/h", "direct shortwave radiation"},
    {"Qsid", "kJ/m2/h", "diffuse shortwave radiation"},
    {"Taub", "", "canopy transmission of direct sunlight"},
    {"Taud", "", "canopy transmission of diffuse sunlight"},
    {"Qsns", "kJ/m2/h", "shortwave radiation absorbed at the surface"},
    {"Qsnc", "kJ/m2/h", "shortwave radiation absorbed in the canopy"},
    {"Qlns", "kJ/m2/h", "net longwave radiation at the surface"},
    {"Qlnc", "kJ/m2/h", "net longwave radiation in the canopy"},
    {"Vz", "m/s", "wind speed below the canopy"},
    {"Rkinsc", "m/h", "turbulent conductance at the surface"},
    {"Rkinc", "m/h", "turbulent conductance of the canopy"},
    {"Inmax", "m", "interception capacity"},
    {"intc", "m/h", "interception"},
    {"ieff", "", "fraction of precipitation that is intercepted"},
    {"Ur", "m/h", "unloading from the canopy"},
    {"Wc", "m", "snow water equivalent in the canopy"},
    {"Tc", "degC", "temperature of the canopy"},
    {"Tac", "degC", "air temperature in the canopy"},
    {"QHc", "kJ/m2/h", "sensible heat flux to the canopy"},
    {"QEc", "kJ/m2/h", "latent heat flux to the canopy"},
    {"Ec", "m/h", "sublimation from the canopy"},
    {"Qpc", "kJ/m2/h", "heat that precipitation brings to the canopy"},
    {"Qmc", "kJ/m2/h", "heat removed by melt from the canopy"},
    {"Mc", "m/h", "melt from the canopy"},
    {"FMc", "m/h", "net mass flux to the canopy"},
    {"SWIGM", "m/h", "outflow from glacier melt"},
    {"SWISM", "m/h", "outflow from snowmelt"},
    {"SWIR", "m/h", "outflow from rain"},
    {"errMB", "m", "error in the balance of water"},
}};

inline constexpr auto column_symbols = [] {
  std::array<const char*, output_columns.size()> symbols{};
  for (std::size_t k = 0; k < symbols.size(); ++k) symbols[k] = output_columns[k].symbol;
  return symbols;
}();

inline constexpr int date_columns = 4;

/// Places among `input_codes`.
inline constexpr int precipitation_input = 0, lowest_input = 2, highest_input = 3;
inline constexpr int humidity_input = 5, pressure_input = 7, shortwave_input = 8,
                     net_radiation_input = 10;

}  // namespace skerry::io::ueb
