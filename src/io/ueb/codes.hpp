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

inline constexpr std::array<const char*, 70> column_symbols = {
    "Year", "Month", "Day", "dHour", "atff", "HRI", "Eacl", "Ema", "conZen", "Ta", "P", "V", "RH",
    "Qsi", "Qli", "Qnet", "Us", "SWE", "tausn", "Pr", "Ps", "Alb", "QHs", "QEs", "Es", "SWIT", "QMs",
    "Q", "FM", "Tave", "TSURFs", "cump", "cumes", "cumMr", "NetRads", "smelt", "refDepth",
    "totalRefDepth", "cf", "Taufb", "Taufd", "Qsib", "Qsid", "Taub", "Taud", "Qsns", "Qsnc", "Qlns",
    "Qlnc", "Vz", "Rkinsc", "Rkinc", "Inmax", "intc", "ieff", "Ur", "Wc", "Tc", "Tac", "QHc", "QEc",
    "Ec", "Qpc", "Qmc", "Mc", "FMc", "SWIGM", "SWISM", "SWIR", "errMB"};

/// Empty for the date, and for pure numbers.
inline constexpr std::array<const char*, 70> column_units = {
    "", "", "", "", "", "", "", "", "", "degC", "m/h", "m/s", "1",
    "kJ/m2/h", "kJ/m2/h", "kJ/m2/h", "kJ/m2", "m", "", "m/h", "m/h", "1", "kJ/m2/h", "kJ/m2/h", "m/h", "m/h", "kJ/m2/h",
    "kJ/m2/h", "m/h", "degC", "degC", "m", "m", "m", "kJ/m2/h", "m/h", "m",
    "m", "1", "", "", "kJ/m2/h", "kJ/m2/h", "", "", "kJ/m2/h", "kJ/m2/h", "kJ/m2/h",
    "kJ/m2/h", "m/s", "m/h", "m/h", "m", "m/h", "", "m/h", "m", "degC", "degC", "kJ/m2/h", "kJ/m2/h",
    "m/h", "kJ/m2/h", "kJ/m2/h", "m/h", "m/h", "m/h", "m/h", "m/h", "m"};
// clang-format on

inline constexpr int date_columns = 4;

/// Places among `input_codes`.
inline constexpr int precipitation_input = 0, lowest_input = 2, highest_input = 3;
inline constexpr int humidity_input = 5, shortwave_input = 8, net_radiation_input = 10;

}  // namespace skerry::io::ueb
